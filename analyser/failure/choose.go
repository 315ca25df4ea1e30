package failure

import (
	"cmp"
	"slices"
	"strings"
)

const (
	maxLines = 10
	// minScore is the least that a listed line scores, and maxLag how far it may trail the best.
	minScore = 36
	maxLag   = 48

	bonusShared   = 4 // for each further test that fails with the same line
	maxShared     = 3
	penaltyParent = 30 // for a line of a Go test whose subtest failed
	penaltyRepeat = 6  // for each better line from the same test

	// Lines that begin alike for variantPrefix bytes are variants of one message.
	variantPrefix = 48
	maxVariants   = 2
)

// explain makes a failure of the passages about one step, best source first.
// The outage is the one that ci-operator's reason stands for, if any.
func explain(step string, passages []passage, flaky *roster, stated *outage) Failure {
	tests := failedTests(passages, flaky)
	clues := choose(merge(passages, tests, flaky))
	f := Failure{Step: step, Lines: []Line{}}
	cause := stated
	if i := blame(clues); i >= 0 {
		if cause = clues[i].outage; stated == nil {
			clues[i].Kind = cause.kind
		}
	}
	if cause != nil {
		f.Infrastructure, f.Kind, f.Check = true, cause.kind, cause.check
	}
	for _, c := range clues {
		f.Lines = append(f.Lines, c.Line)
	}
	names := slices.DeleteFunc(slices.Clone(tests.names), func(name string) bool {
		return tests.isParent(name) && !slices.ContainsFunc(f.Lines, func(l Line) bool { return l.Test == name })
	})
	f.Tests = inOrderOf(f.Lines, names)
	return f
}

// failedTests lists each failed test once, by its name in JUnit if it has one.
func failedTests(passages []passage, flaky *roster) *roster {
	var reported roster
	for _, p := range passages {
		if p.origin == fromCase {
			reported.add(p.failed[0])
		}
	}
	all := roster{slices.Clone(reported.names), slices.Clone(reported.spellings)}
	for _, p := range passages {
		for _, name := range p.failed {
			_, isReported := reported.resembling(name)
			if _, isFlaky := flaky.resembling(name); !isReported && !isFlaky {
				all.add(name)
			}
		}
	}
	return &all
}

// merge makes one clue of each event, however often and wherever it was printed.
// The best source locates and scores it, but only JUnit is sure of its test.
func merge(passages []passage, tests, flaky *roster) []clue {
	var (
		clues   []clue
		sources []int
		index   = map[uint64]int{}
		sharers = map[uint64][]string{}
		outputs int
	)
	for source, p := range passages {
		for _, c := range p.clues {
			if c.Guess && outputs > 0 {
				continue
			}
			c = attribute(c, tests, flaky)
			if c.Test != "" && c.score > 0 && len(sharers[c.Shape]) <= maxShared {
				sharers[c.Shape] = appendNew(sharers[c.Shape], c.Test)
			}
			i, seen := index[c.Shape]
			switch {
			case !seen:
				index[c.Shape], clues, sources = len(clues), append(clues, c), append(sources, source)
			case sources[i] == source && beats(c, clues[i]):
				clues[i] = c
			case p.origin == fromCase && beats(c, clues[i]):
				if passages[sources[i]].origin != fromCase && (clues[i].Test == "" || clues[i].Test == c.Test) {
					c.Text, c.Path, c.Line.Line, c.Context = clues[i].Text, clues[i].Path, clues[i].Line.Line, clues[i].Context
				}
				clues[i] = c
			}
		}
		if p.hasOutput {
			outputs++
		}
	}
	for i, c := range clues {
		clues[i].score += bonusShared * max(len(sharers[c.Shape])-1, 0)
	}
	return clues
}

// beats prefers, among equals, the test whose name comes first, so that the choice does not depend on timing.
func beats(a, b clue) bool { return a.score > b.score || a.score == b.score && a.Test < b.Test }

// attribute gives a clue its test's name as the failure lists it.
func attribute(c clue, tests, flaky *roster) clue {
	if c.Test == "" {
		return c
	}
	name, ok := tests.resembling(c.Test)
	if _, isFlaky := flaky.resembling(c.Test); !ok && isFlaky {
		c.score = 0
	}
	if c.Test = name; tests.isParent(name) && !c.asserted {
		c.score -= penaltyParent
	}
	return c
}

// choose returns the clues worth listing, best first.
func choose(clues []clue) []clue {
	clues = slices.DeleteFunc(clues, func(c clue) bool { return c.score < minScore })
	if slices.ContainsFunc(clues, func(c clue) bool { return c.Test != "" || c.score >= scoreCrash }) {
		clues = slices.DeleteFunc(clues, func(c clue) bool { return c.Guess })
	}
	byScore := func(a, b clue) int { return cmp.Or(b.score-a.score, strings.Compare(a.shape, b.shape)) }
	slices.SortFunc(clues, byScore)
	// Each failed test gets a turn before any gets many.
	var listed []clue
	turns := map[string]int{}
	for _, c := range clues {
		if len(listed) == 10*maxLines {
			break
		}
		lag := min(clues[0].score, scoreAsserted+bonusFailedTest+bonusLast) - c.score
		isTestsBest := c.Test != "" && turns[c.Test] == 0 && c.score > scoreTrouble+bonusFailedTest
		if (lag <= maxLag || isTestsBest) && !repeats(c, listed) {
			if c.Test != "" {
				c.score -= penaltyRepeat * turns[c.Test]
			}
			turns[c.Test]++
			listed = append(listed, c)
		}
	}
	slices.SortFunc(listed, byScore)
	return listed[:min(len(listed), maxLines)]
}

// repeats reports whether c adds nothing to the better clues.
func repeats(c clue, better []clue) bool {
	variants := 0
	for _, b := range better {
		if strings.Contains(b.shape, c.shape) {
			return true
		}
		if len(c.shape) > variantPrefix && strings.HasPrefix(b.shape, c.shape[:variantPrefix]) && b.Test == c.Test {
			variants++
		}
	}
	return variants >= maxVariants
}

// blame returns the index of the clue that puts the failure down to infrastructure, or -1.
// That is the best one, or one close behind if those before it give no cause of their own.
func blame(clues []clue) int {
	for i, c := range clues {
		if clues[0].score-c.score > bonusCause || c.Test != clues[0].Test {
			break
		}
		if c.outage != nil {
			return i
		}
		if c.specific {
			break
		}
	}
	return -1
}
