package failure

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/logs"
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

// choose makes the failure, leaving out what passing builds print unless there is nothing else.
func (s Shortlist) choose(passing passingBuilds) Failure {
	f := s.failureOf(s.place(passing), passing)
	if len(f.Lines) == 0 && len(passing) > 0 {
		f = s.failureOf(s.place(nil), passing)
	}
	tests := testSet{names: s.Tests}
	f.Tests = list.Where(s.Tests, func(name string) bool {
		return !tests.hasSubtestOf(name) || slices.ContainsFunc(f.Lines, func(l Line) bool { return l.Test == name })
	})
	f.IsConsequence = s.IsConsequence
	return f.withLines(f.Lines)
}

// chooseByTest makes a failure of each test's own lines.
func (s Shortlist) chooseByTest(tests []string, passing passingBuilds) (failures []Failure) {
	placed := s.place(passing)
	for _, test := range list.First(tests, maxExplained) {
		f := s.failureOf(list.Where(placed, func(c *ranked) bool { return c.Test == test }), passing)
		f.Tests = []string{test}
		failures = append(failures, f)
	}
	return failures
}

// place returns the candidates of all outputs that passing builds do not print.
func (s Shortlist) place(passing passingBuilds) (placed []*ranked) {
	sawOutput := false
	for i := range s.Outputs {
		output := &s.Outputs[i]
		sawLastLines := sawOutput && output.Source >= fromOperator
		for _, c := range output.place(passing) {
			if c.Severity > ordinary || c.isLast && !sawLastLines {
				placed = append(placed, c)
			}
		}
		sawOutput = sawOutput || output.HasOutput
	}
	return placed
}

// failureOf returns the failure, but for its tests, that the best of some candidates describe.
func (s Shortlist) failureOf(placed []*ranked, passing passingBuilds) Failure {
	chosen := chooseKeyLines(withoutMinorTestOutput(mergeCopies(placed), &testSet{names: s.Tests}))
	shown := outageShownBy(chosen)
	outage := cmp.Or(shown, s.Stated)
	f := Failure{Step: s.Step, Infrastructure: outage.Kind != "", Kind: outage.Kind, Check: outage.Check, Lines: []Line{}, Generic: true}
	for _, c := range chosen {
		line := c.Line
		line.Features = explainScore(c)
		line.Usual = passing.print(line.Shape)
		// An outage that ci-operator states stands whatever becomes of the lines.
		if c.Outage == shown && s.Stated.Kind == "" {
			line.Kind = shown.Kind
		}
		f.Lines = append(f.Lines, line)
	}
	f.Locations = chooseLocations(s.Outputs, chosen)
	if len(chosen) == 0 {
		f.OpenNext = s.Artifact
		return f
	}
	best := chosen[0]
	f.Generic = best.Generic || best.Guess
	f.TimedOut = best.IsTimeout
	if best.LastProgress != nil && !passing.print(best.LastProgress.Shape) {
		f.LastProgress, f.SilentFor = best.LastProgress, best.SilentFor
	}
	if (f.Generic || best.isOnlySymptom()) && s.Artifact != best.Path {
		f.OpenNext = s.Artifact
	}
	return f
}

// isOnlySymptom reports whether the line says what went wrong, or that time ran out, and not why.
func (c *Candidate) isOnlySymptom() bool {
	return c.Explanation == symptom || c.IsTimeout && c.Explanation != cause
}

// mergeCopies makes one candidate of each event, however often and wherever
// it was printed. The best source locates it, but only JUnit is sure of its test.
func mergeCopies(placed []*ranked) (merged []*ranked) {
	byShape := map[uint64]*ranked{}
	testsByShape := map[uint64][]string{}
	for _, c := range placed {
		if c.Test != "" && !c.IsDismissed {
			testsByShape[c.Shape] = appendNew(testsByShape[c.Shape], c.Test)
		}
		byShape[c.Shape] = betterCopy(byShape[c.Shape], new(*c))
	}
	for shape, c := range byShape {
		c.failedTestCount = len(testsByShape[shape])
		c.score = scoreOf(c)
		c.shape = logs.Shape(c.Text)
		if !c.IsDismissed {
			merged = append(merged, c)
		}
	}
	return merged
}

// betterCopy chooses between two printings of one event, of which held, if any, came first.
func betterCopy(held, c *ranked) *ranked {
	if held == nil {
		return c
	}
	// Among equals, the test whose name comes first wins, so that the choice does not depend on timing.
	scoresBetter := cmp.Or(cmp.Compare(c.score, held.score), strings.Compare(held.Test, c.Test)) > 0
	switch {
	case c.IsDismissed, !scoresBetter && !held.IsDismissed:
		return held
	case c.output == held.output:
		return c
	case c.output.Source != fromTestCase:
		return held
	}
	// JUnit's copy names the test, but the log's is the better place to link to.
	if held.output.Source != fromTestCase && (held.Test == "" || held.Test == c.Test) {
		c.Text, c.Context = held.Text, held.Context
		c.Path, c.Line.Line, c.ConsoleLine = held.Path, held.Line.Line, held.ConsoleLine
		c.LastProgress, c.SilentFor = held.LastProgress, held.SilentFor
	}
	return c
}

// withoutMinorTestOutput drops what a failed test printed that its other lines, or its subtests, say better.
func withoutMinorTestOutput(candidates []*ranked, tests *testSet) []*ranked {
	worst := map[string]severity{} // by test
	for _, c := range candidates {
		if c.Test != "" {
			worst[c.Test] = max(worst[c.Test], c.Severity)
		}
	}
	return list.Where(candidates, func(c *ranked) bool {
		switch {
		case c.Test == "", c.Severity >= message:
			return true
		case worst[c.Test] >= message, tests.hasSubtestOf(c.Test):
			isJustBefore := !c.afterFailure && c.linesToFailure <= leadInLines && !c.Guess
			return isJustBefore && (c.Explanation == cause || c.Severity == declaredError)
		}
		return worst[c.Test] < trouble || !c.Guess
	})
}

// chooseKeyLines returns the candidates worth listing, best first.
func chooseKeyLines(candidates []*ranked) (chosen []*ranked) {
	slices.SortFunc(candidates, func(a, b *ranked) int {
		return cmp.Or(cmp.Compare(b.score, a.score), strings.Compare(a.shape, b.shape))
	})
	for _, c := range list.First(candidates, 20*maxLines) {
		lag := min(candidates[0].score, topScore) - c.score
		keepsUp := lag <= maxLagOfGuess || !c.Guess && lag <= maxLag
		if keepsUp && !repeats(c, chosen) {
			chosen = append(chosen, c)
		}
	}
	return list.First(chosen, maxLines)
}

// repeats reports whether c adds nothing to the better lines.
func repeats(c *ranked, better []*ranked) bool {
	words, variants := strings.Fields(c.shape), 0
	for _, other := range better {
		if strings.Contains(other.shape, c.shape) {
			return true
		}
		shared := list.Where(words, func(word string) bool { return strings.Contains(other.shape, word) })
		if float64(len(shared)) >= variantShare*float64(len(words)) {
			variants++
		}
	}
	return variants >= maxVariants
}

// outageShownBy returns the outage that explains the key lines, if one does. That is the
// best line's outage, or one close behind if the lines before it give no cause of their own.
func outageShownBy(lines []*ranked) OutageKind {
	for _, c := range lines {
		isCloseBehind := lines[0].score-c.score <= maxLagOfOutage && c.Test == lines[0].Test
		hasOwnCause := c.Outage.Kind == "" && (c.Explanation == cause || c.Severity == crash)
		if !isCloseBehind || hasOwnCause {
			break
		}
		isLastRetry := c.Severity == warning && !c.afterFailure && c.linesToFailure <= lastStatements
		if c.Outage.Kind != "" && (!c.Guess || isLastRetry) {
			return c.Outage
		}
	}
	return OutageKind{}
}
