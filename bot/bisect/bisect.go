// Package bisect chooses the runs that find which of some suspects causes a failure.
//
// The suspects are numbered from 0. A run tests the branch with some of them reverted,
// and either passes or fails alike. [Search.Next] is pure: given the runs so far, it
// returns the next one or the conclusion. With eight suspects, of which 4 is the culprit:
//
//	reverts     result
//	nothing     failed    the first baseline
//	4, 5, 6, 7  passed
//	6, 7        failed
//	5           failed
//	4           passed
//	nothing     failed    so the failure had not simply ended
//
// A failure may be a flake, so it only moves the reverted suspects to the back of the
// queue. If no run is a flake, n suspects take at most ⌈log₂ n⌉ + 3 runs. A lead takes
// the place of the first baseline, so one that is right is proven in two.
package bisect

import (
	"slices"

	"github.com/ci-analyser/ci-analyser/internal/list"
)

// A Probe is the suspects that one run reverts: From up to, but not including, To.
// The zero Probe reverts nothing, and is the baseline.
type Probe struct {
	From int `json:"from"`
	To   int `json:"to"`
}

// Size returns how many suspects the probe reverts.
func (p Probe) Size() int { return p.To - p.From }

func (p Probe) reverts(suspect int) bool { return p.From <= suspect && suspect < p.To }

// A Result is how a run ended.
type Result string

// The results. Markers store them.
const (
	Passed       Result = "passed"
	Failed       Result = "failed-alike"
	Inconclusive Result = "says-nothing" // aborted, or failed in another way
)

// A Run is a probe that has ended.
type Run struct {
	Probe
	Result Result
}

// A Status says whether the search goes on and, if not, why.
type Status int

// The statuses.
const (
	// Searching asks for another run.
	Searching Status = iota
	// Proven has found the culprit.
	Proven
	// BaselinePassed means that the runs do not show the failure.
	BaselinePassed
	// NoAnswer means that a probe and its repetition were both inconclusive.
	NoAnswer
	// NoCulprit means that the failure stayed whichever suspect was reverted.
	NoCulprit
)

// A Step is what follows from the runs so far.
type Step struct {
	Status Status
	// Probe is the one to run while Searching. Once Proven, it reverts the culprit alone.
	Probe Probe
}

// The search gives up when each candidate has been reverted in this many failed
// runs. It tries longer after a pass, which shows that a revert does cure the failure.
const (
	maxFailures          = 2
	maxFailuresAfterPass = 3
)

// A Search is for the culprit among some suspects.
type Search struct {
	Suspects int
	// Lead says that the last suspect is the likeliest, and is tried first.
	Lead bool
	// Passes is how many passes with one suspect reverted a proof takes, if more than one.
	Passes int
}

// Next returns the step that follows runs, given oldest first.
func (s Search) Next(runs []Run) Step {
	if n := len(runs); n > 0 && runs[n-1].Result == Inconclusive {
		if n > 1 && runs[n-2].Result == Inconclusive {
			return Step{Status: NoAnswer}
		}
		return Step{Searching, runs[n-1].Probe}
	}
	runs = slices.DeleteFunc(slices.Clone(runs), func(r Run) bool { return r.Result == Inconclusive })
	switch {
	case len(runs) == 0 && s.Lead:
		return Step{Searching, Probe{s.Suspects - 1, s.Suspects}}
	case len(runs) == 0:
		return Step{Searching, Probe{}}
	case slices.Contains(runs, Run{Probe{}, Passed}):
		return Step{Status: BaselinePassed}
	}

	// The culprit is among those that the last pass reverted.
	candidates := Probe{0, s.Suspects}
	lastPass := -1
	for i, r := range runs {
		if r.Result == Passed {
			candidates = r.Probe
			lastPass = i
		}
	}
	passes := list.Where(runs, func(r Run) bool { return r == Run{candidates, Passed} })
	if candidates.Size() == 1 && len(passes) >= max(s.Passes, 1) {
		// A pass proves nothing until a failure follows it: the cause may have gone by itself.
		if lastPass == len(runs)-1 {
			return Step{Searching, Probe{}}
		}
		return Step{Proven, candidates}
	}

	limit := maxFailures
	if lastPass >= 0 {
		limit = maxFailuresAfterPass
	}
	likeliest, failures := leastFailed(candidates, runs[lastPass+1:])
	isRefutedLead := s.Lead && s.Suspects == 1 && failures > 0
	if failures >= limit || isRefutedLead {
		return Step{Status: NoCulprit}
	}
	newerHalf := Probe{likeliest.To - max(likeliest.Size()/2, 1), likeliest.To}
	return Step{Searching, newerHalf}
}

// leastFailed returns the candidates that the fewest of the failed runs reverted,
// and that number of runs. They are adjacent, because each probe takes the newer end of them.
func leastFailed(candidates Probe, failed []Run) (Probe, int) {
	counts := make([]int, candidates.Size())
	for i := range counts {
		for _, r := range failed {
			if r.reverts(candidates.From + i) {
				counts[i]++
			}
		}
	}
	fewest := slices.Min(counts)
	size := 1
	for size < len(counts) && counts[size] == fewest {
		size++
	}
	return Probe{candidates.From, candidates.From + size}, fewest
}
