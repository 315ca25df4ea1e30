package failure

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	maxLines = 10
	// minScore is the least that a listed line scores.
	minScore = 32
	// A line may trail the best by no more than this.
	maxLag        = 48
	maxLagOfGuess = 20
	// minBeside is the least for a line beside its test's own failure message. What
	// else the test printed counts only if it gives a cause, and does so just before.
	minBeside = 86

	bonusShared   = 4 // for each further test that fails with the same line
	maxShared     = 3
	penaltyParent = 30 // for a line of a Go test whose subtest failed

	// Lines that share this much of their words are variants of one message.
	variantShare = 0.8
	maxVariants  = 2
)

var sourcePosition = regexp.MustCompile(`([\w./-]+\.go):(\d+)`)

// explain makes a failure of the passages about one step, best source first.
// The outage is the one that ci-operator's reason stands for, if any.
func explain(step string, passages []passage, flaky *roster, stated *outage) Failure {
	tests := failedTests(passages, flaky)
	clues := choose(merge(passages, tests, flaky))
	f := Failure{Step: step, Lines: []Line{}}
	if stated != nil && slices.ContainsFunc(clues, func(c clue) bool { return stated.unless.in(lowerBody(c.Text)) }) {
		stated = nil
	}
	cause := stated
	if i := blame(clues); i >= 0 {
		if cause = clues[i].outage; stated == nil {
			clues[i].Kind = cause.kind
		}
	}
	if cause != nil {
		f.Infrastructure, f.Kind, f.Check = true, cause.kind, cause.check
	}
	f.Generic = true
	for _, c := range clues {
		f.Lines = append(f.Lines, c.Line)
		f.Generic = f.Generic && (c.vague || c.Guess)
		for _, m := range sourcePosition.FindAllStringSubmatch(strings.Join(c.Context, " "), 4) {
			number, _ := strconv.Atoi(m[2])
			f.Locations = append(f.Locations, Location{File: m[1], Line: number, Test: c.Test})
		}
	}
	names := slices.DeleteFunc(slices.Clone(tests.names), func(name string) bool {
		return tests.isParent(name) && !slices.ContainsFunc(f.Lines, func(l Line) bool { return l.Test == name })
	})
	f.Tests = inOrderOf(f.Lines, names)
	return f
}

// failedTests lists each failed test once, by its name in JUnit if it has one.
func failedTests(passages []passage, flaky *roster) *roster {
	var all roster
	for _, p := range passages {
		if p.origin == fromCase {
			all.add(p.failed[0])
		}
	}
	reported := all
	for _, p := range passages {
		for _, name := range p.failed {
			_, isReported := reported.find(name)
			if _, isFlaky := flaky.find(name); !isReported && !isFlaky {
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
		clues     []clue
		sources   []int
		index     = map[uint64]int{}
		sharers   = map[uint64][]string{}
		sawOutput bool
	)
	for source, p := range passages {
		for _, c := range p.clues {
			if c.lastWord && sawOutput {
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
		sawOutput = sawOutput || p.hasOutput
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
	name, ok := tests.find(c.Test)
	if _, isFlaky := flaky.find(c.Test); !ok && isFlaky {
		c.score = 0
	}
	if c.Test = name; tests.isParent(name) && !c.asserted {
		c.score -= penaltyParent
	}
	return c
}

// choose returns the clues worth listing, best first.
func choose(clues []clue) []clue {
	hasMessage, hasBetter := map[string]bool{}, false
	for _, c := range clues {
		hasMessage[c.Test] = hasMessage[c.Test] || c.asserted && c.score > 0 && c.Test != ""
		hasBetter = hasBetter || !c.Guess && (!c.vague || c.Test != "") && c.score > scoreLastWord
	}
	clues = slices.DeleteFunc(clues, func(c clue) bool {
		return c.score < minScore || c.lastWord && hasBetter || hasMessage[c.Test] && c.score < minBeside
	})
	slices.SortFunc(clues, func(a, b clue) int { return cmp.Or(b.score-a.score, strings.Compare(a.shape, b.shape)) })
	var listed []clue
	for _, c := range clues[:min(len(clues), 20*maxLines)] {
		lag := min(clues[0].score, scoreAsserted+bonusFailedTest+bonusLast) - c.score
		keepsUp := c.lastWord || lag <= maxLagOfGuess || !c.Guess && lag <= maxLag
		if keepsUp && len(listed) < maxLines && !repeats(c, listed) {
			listed = append(listed, c)
		}
	}
	return listed
}

// repeats reports whether c adds nothing to the better clues.
func repeats(c clue, better []clue) bool {
	words, variants := strings.Fields(c.shape), 0
	for _, b := range better {
		if strings.Contains(b.shape, c.shape) {
			return true
		}
		shared := 0
		for _, word := range words {
			if strings.Contains(b.shape, word) {
				shared++
			}
		}
		if float64(shared) >= variantShare*float64(len(words)) {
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
		if c.outage != nil && (!c.Guess || c.lastWord) {
			return i
		}
		if c.specific {
			break
		}
	}
	return -1
}
