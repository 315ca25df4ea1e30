package failure

import (
	"cmp"
	"slices"
	"strings"
)

const (
	maxLines = 10
	// A lag is how many points a line scores below the best. A key line may
	// lag by maxLag, and a guess by maxLagOfGuess.
	maxLag        = 48
	maxLagOfGuess = 26
	// No lag is measured from higher than this, so that a crash does not hide every other line.
	topScore = 126
	// maxLagOfOutage is how far an outage may trail a line that gives no cause, and still explain the failure.
	maxLagOfOutage = 18

	// Lines that share variantShare of their words are variants of one message, of which maxVariants are listed.
	variantShare = 0.8
	maxVariants  = 2
)

// explain makes a failure of the sections about one step, best source first.
// The stated outage is the one that ci-operator's reason stands for, if any.
func (b *build) explain(step string, sections []*section, stated *outage) Failure {
	tests := b.failedTests(sections)
	chosen := chooseKeyLines(withoutMinorTestOutput(b.mergeCandidates(sections, tests), tests))
	f := Failure{Step: step}
	if o := markOutage(chosen, stated); o != nil {
		f.Infrastructure, f.Kind, f.Check = true, o.Kind, o.Check
	}
	lines := []Line{}
	for _, c := range chosen {
		c.Features = explainScore(c)
		c.ConsoleLine = consoleLineOf(c, sections)
		lines = append(lines, c.Line)
	}
	f.Tests = filter(tests.names, func(name string) bool {
		return !tests.hasSubtestOf(name) || slices.ContainsFunc(lines, func(l Line) bool { return l.Test == name })
	})
	f = f.withLines(lines)
	f.Locations = chooseLocations(sections, chosen, tests)
	if len(chosen) > 0 {
		f.LastProgress, f.SilentFor = chosen[0].lastProgress, chosen[0].silentFor
	}
	if f.Generic || chosen[0].isOnlySymptom() {
		f.OpenNext = b.artifactToOpen(f)
	}
	return f
}

// consoleLineOf returns where the console log has a key line, or ci-operator's copy of it, or 0.
func consoleLineOf(c *candidate, sections []*section) int {
	if RoleOf(c.Path) == ConsoleLog {
		return c.Line.Line
	}
	for _, s := range filter(sections, func(s *section) bool { return RoleOf(s.path) == ConsoleLog }) {
		if i := slices.IndexFunc(s.candidates, func(other *candidate) bool { return other.Text == c.Text }); i >= 0 {
			return s.candidates[i].sectionLine
		}
	}
	return 0
}

// isOnlySymptom reports whether the line says what went wrong, or that time ran out, and not why.
func (c *candidate) isOnlySymptom() bool {
	return c.explanation == symptom || c.isTimeout && c.explanation != cause
}

// failedTests lists each failed test once, by its name in JUnit if it has one.
func (b *build) failedTests(sections []*section) *testSet {
	var inJUnit, all testSet
	for _, s := range filter(sections, func(s *section) bool { return s.source == fromTestCase }) {
		for _, name := range s.failedTests {
			inJUnit.add(name)
			all.add(name)
		}
	}
	for _, s := range sections {
		for _, name := range s.failedTests {
			_, isInJUnit := inJUnit.find(name)
			if _, isExcused := b.excusedTests.find(name); !isInJUnit && !isExcused {
				all.add(name)
			}
		}
	}
	return &all
}

// mergeCandidates makes one scored candidate of each event, however often and wherever
// it was printed. The best source locates it, but only JUnit is sure of its test.
func (b *build) mergeCandidates(sections []*section, tests *testSet) []*candidate {
	byShape := map[uint64]*candidate{}
	testsByShape := map[uint64][]string{}
	sawOutput := false
	for _, s := range sections {
		for _, original := range s.candidates {
			if sawOutput && s.source >= fromOperator && original.severity == ordinary {
				continue // the step's real last lines have been seen
			}
			c := b.withTestResolved(*original, tests)
			if c.Test != "" && !c.isDismissed {
				testsByShape[c.Shape] = appendNew(testsByShape[c.Shape], c.Test)
			}
			byShape[c.Shape] = betterCopy(byShape[c.Shape], c)
		}
		sawOutput = sawOutput || s.hasOutput
	}
	var merged []*candidate
	for shape, c := range byShape {
		c.failedTestCount = len(testsByShape[shape])
		c.score = scoreOf(c)
		if !c.isDismissed {
			merged = append(merged, c)
		}
	}
	return merged
}

// withTestResolved returns a scored copy of a candidate, whose test is named as the failure
// lists it. If a report says that the test passed on a retry, the candidate is dismissed.
func (b *build) withTestResolved(c candidate, tests *testSet) *candidate {
	if c.Test != "" {
		name, hasFailed := tests.find(c.Test)
		if _, isExcused := b.excusedTests.find(c.Test); !hasFailed && isExcused {
			c.isDismissed = true
		}
		c.Test = name
	}
	c.score = scoreOf(&c)
	return &c
}

// betterCopy chooses between two printings of one event, of which held, if any, came first.
func betterCopy(held, c *candidate) *candidate {
	if held == nil {
		return c
	}
	// Among equals, the test whose name comes first wins, so that the choice does not depend on timing.
	scoresBetter := cmp.Or(cmp.Compare(c.score, held.score), strings.Compare(held.Test, c.Test)) > 0
	switch {
	case c.isDismissed, !scoresBetter && !held.isDismissed:
		return held
	case c.section == held.section:
		return c
	case c.section.source != fromTestCase:
		return held
	}
	// JUnit's copy names the test, but the log's is the better place to link to.
	if held.section.source != fromTestCase && (held.Test == "" || held.Test == c.Test) {
		c.Text, c.Context = held.Text, held.Context
		c.Path, c.Line.Line = held.Path, held.Line.Line
		c.lastProgress, c.silentFor = held.lastProgress, held.silentFor
	}
	return c
}

// withoutMinorTestOutput drops what a failed test printed that its other lines, or its subtests, say better.
func withoutMinorTestOutput(candidates []*candidate, tests *testSet) []*candidate {
	worst := map[string]severity{} // by test
	for _, c := range candidates {
		if c.Test != "" {
			worst[c.Test] = max(worst[c.Test], c.severity)
		}
	}
	return filter(candidates, func(c *candidate) bool {
		switch {
		case c.Test == "", c.severity >= message:
			return true
		case worst[c.Test] >= message, tests.hasSubtestOf(c.Test):
			isJustBefore := !c.afterFailure && c.linesToFailure <= leadInLines && !c.Guess
			return isJustBefore && (c.explanation == cause || c.severity == declaredError)
		}
		return worst[c.Test] < trouble || !c.Guess
	})
}

// chooseKeyLines returns the candidates worth listing, best first.
func chooseKeyLines(candidates []*candidate) (chosen []*candidate) {
	slices.SortFunc(candidates, func(a, b *candidate) int {
		return cmp.Or(cmp.Compare(b.score, a.score), strings.Compare(a.shape, b.shape))
	})
	for _, c := range atMost(20*maxLines, candidates) {
		lag := min(candidates[0].score, topScore) - c.score
		keepsUp := lag <= maxLagOfGuess || !c.Guess && lag <= maxLag
		if keepsUp && !repeats(c, chosen) {
			chosen = append(chosen, c)
		}
	}
	return atMost(maxLines, chosen)
}

// repeats reports whether c adds nothing to the better lines.
func repeats(c *candidate, better []*candidate) bool {
	words, variants := strings.Fields(c.shape), 0
	for _, other := range better {
		if strings.Contains(other.shape, c.shape) {
			return true
		}
		shared := filter(words, func(word string) bool { return strings.Contains(other.shape, word) })
		if float64(len(shared)) >= variantShare*float64(len(words)) {
			variants++
		}
	}
	return variants >= maxVariants
}

// markOutage returns the outage that explains the key lines, or nil, and sets the Kind
// of the lines that show it. That is the best line's outage, or one close behind if
// the lines before it give no cause of their own, or else the stated one.
func markOutage(lines []*candidate, stated *outage) *outage {
	if stated != nil && slices.ContainsFunc(lines, func(c *candidate) bool { return stated.unless.match(newSearchText(c.Text)) }) {
		stated = nil
	}
	for _, c := range lines {
		isCloseBehind := lines[0].score-c.score <= maxLagOfOutage && c.Test == lines[0].Test
		hasOwnCause := c.outage == nil && (c.explanation == cause || c.severity == crash)
		if !isCloseBehind || hasOwnCause {
			break
		}
		isLastRetry := c.severity == warning && !c.afterFailure && c.linesToFailure <= lastStatements
		if c.outage == nil || c.Guess && !isLastRetry {
			continue
		}
		for _, line := range lines {
			// An outage that ci-operator states stands whatever becomes of the lines.
			if line.outage == c.outage && stated == nil {
				line.Kind = c.outage.Kind
			}
		}
		return c.outage
	}
	return stated
}
