package incident

import (
	"fmt"
	"math"

	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/internal/prose"
)

const (
	// significance is how rarely chance may give something before it is taken as real.
	significance = 0.01
	// plausible is how often chance must give something for it to be allowed for.
	plausible = 0.05
)

// A Tally counts the builds that failed alike, among those that did so or passed.
type Tally struct {
	Failed int `json:"failed"`
	Ran    int `json:"ran"`
}

func (t Tally) String() string { return fmt.Sprintf("%d of %d", t.Failed, t.Ran) }

// Builds gives the tally as in "6 of 7 builds".
func (t Tally) Builds() string { return fmt.Sprintf("%d of %s", t.Failed, prose.Count(t.Ran, "build")) }

// Passed counts the builds that did not fail.
func (t Tally) Passed() int { return t.Ran - t.Failed }

// Plus counts the builds of two tallies together.
func (t Tally) Plus(other Tally) Tally { return Tally{t.Failed + other.Failed, t.Ran + other.Ran} }

// IsMostlyFailed reports whether over two thirds of the builds failed.
func (t Tally) IsMostlyFailed() bool { return t.Failed > 2*t.Passed() }

func (t Tally) rate() float64 { return float64(t.Failed) / float64(max(t.Ran, 1)) }

// Count tallies some builds.
func Count(runs []history.Run) Tally {
	var t Tally
	for _, r := range runs {
		if r.FailedAlike() {
			t.Failed++
		}
		if r.IsCounted() {
			t.Ran++
		}
	}
	return t
}

// Counts say how often the subject's job has failed alike, on both sides of its first failure in the incident.
type Counts struct {
	Before Tally `json:"before"`
	Since  Tally `json:"since"`
}

// String gives the counts as in "0 of 23 builds before, 6 of 7 since".
func (c Counts) String() string {
	if c.Before.Ran == 0 {
		return c.Since.Builds()
	}
	return c.Before.Builds() + " before, " + c.Since.String() + " since"
}

// Total counts both sides together.
func (c Counts) Total() Tally { return c.Before.Plus(c.Since) }

// ChanceOfRise returns how often at least that many of the failures would fall
// among the later builds if the rate had not changed. It is Fisher's one-sided exact test.
func ChanceOfRise(before, since Tally) float64 {
	failed := before.Failed + since.Failed
	all := logChoose(before.Ran+since.Ran, failed)
	chance := 0.0
	for later := since.Failed; later <= min(failed, since.Ran); later++ {
		chance += math.Exp(logChoose(since.Ran, later) + logChoose(before.Ran, failed-later) - all)
	}
	return chance
}

// HasRisen reports whether a failure has become more frequent, beyond chance.
func HasRisen(before, since Tally) bool {
	return since.Failed >= 2 && ChanceOfRise(before, since) < significance
}

// isTooLongForChance reports whether builds that fail at a tally's rate would hardly ever have such a streak.
func isTooLongForChance(streak int, all Tally) bool {
	return float64(all.Ran)*math.Pow(all.rate(), float64(streak)) < significance
}

// logChoose returns the logarithm of the binomial coefficient.
func logChoose(n, k int) float64 { return logFactorial(n) - logFactorial(k) - logFactorial(n-k) }

func logFactorial(n int) float64 {
	value, _ := math.Lgamma(float64(n + 1))
	return value
}

// isOneSpell reports whether builds can have failed at one rate throughout.
// A run of passes that is too long for that rate parts two incidents.
func isOneSpell(runs []history.Run) bool {
	longest, current := 0, 0
	for _, r := range runs {
		current++
		if r.FailedAlike() {
			current = 0
		}
		longest = max(longest, current)
	}
	return math.Pow(1-Count(runs).rate(), float64(longest)) >= significance
}

// chanceFailures returns how many failures in a row an old flake plausibly accounts for.
func chanceFailures(before Tally) int {
	n := 0
	for n < before.Ran && math.Pow(before.rate(), float64(n+1)) >= plausible {
		n++
	}
	return n
}
