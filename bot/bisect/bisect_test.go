package bisect

import (
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"
)

// search runs a whole search against a presubmit, and returns its end and its runs.
func search(t *testing.T, suspects int, presubmit func(Probe) Result) (Step, []Run) {
	t.Helper()
	var runs []Run
	for range 100 {
		step := Next(suspects, runs)
		if step.Status != Searching {
			return step, runs
		}
		runs = append(runs, Run{Probe: step.Probe, Result: presubmit(step.Probe)})
	}
	t.Fatalf("the search does not end: %v", runs)
	return Step{}, nil
}

// brokenBy is a presubmit that fails unless the culprit is reverted, and then whenever flakes says so.
func brokenBy(culprit int, flakes func() bool) func(Probe) Result {
	return func(p Probe) Result {
		if p.reverts(culprit) && !flakes() {
			return Passed
		}
		return Failed
	}
}

func run(from, to int, result Result) Run { return Run{Probe: Probe{from, to}, Result: result} }

func never() bool { return false }

func TestWithoutFlakesEveryCulpritIsProvenWithinTheBound(t *testing.T) {
	for suspects := 2; suspects <= 64; suspects++ {
		bound := bits.Len(uint(suspects-1)) + 2 // ⌈log₂ n⌉ + 2
		for culprit := range suspects {
			end, runs := search(t, suspects, brokenBy(culprit, never))
			if end != (Step{Proven, Probe{culprit, culprit + 1}}) || len(runs) > bound {
				t.Errorf("suspect %d of %d: %+v after %v", culprit, suspects, end, runs)
			}
		}
	}
}

func TestNext(t *testing.T) {
	baseline := run(0, 0, Failed)
	for name, test := range map[string]struct {
		runs []Run
		want Step
	}{
		"starts with the baseline":     {nil, Step{Searching, Probe{}}},
		"stops if the baseline passes": {[]Run{run(0, 0, Passed)}, Step{Status: BaselinePassed}},
		"halves":                       {[]Run{baseline}, Step{Searching, Probe{2, 4}}},
		"repeats a silent run":         {[]Run{baseline, run(2, 4, Inconclusive)}, Step{Searching, Probe{2, 4}}},
		"repeats it only once":         {[]Run{baseline, run(2, 4, Inconclusive), run(2, 4, Inconclusive)}, Step{Status: NoAnswer}},
		"goes back when the proof fails": {
			[]Run{baseline, run(2, 4, Failed), run(1, 2, Failed), run(0, 1, Failed)}, Step{Searching, Probe{2, 4}},
		},
		"checks the baseline when every probe passed": {
			[]Run{baseline, run(2, 4, Passed), run(3, 4, Passed)}, Step{Searching, Probe{}},
		},
		"checks the baseline when the branch has moved": {
			[]Run{baseline, run(2, 4, Failed), {Probe{1, 2}, Passed, "a later commit"}}, Step{Searching, Probe{}},
		},
		"convicts nobody if that passes too": {
			[]Run{baseline, run(2, 4, Passed), run(3, 4, Passed), run(0, 0, Passed)}, Step{Status: BaselinePassed},
		},
	} {
		if got := Next(4, test.runs); got != test.want {
			t.Errorf("%s: got %+v, want %+v", name, got, test.want)
		}
	}
}

func TestACauseOutsideTheSuspectsConvictsNobody(t *testing.T) {
	end, runs := search(t, 16, func(Probe) Result { return Failed })
	if end.Status != NoCulprit || len(runs) > 11 {
		t.Errorf("%+v after %d runs", end, len(runs))
	}
}

// TestSimulation logs, with -v, the figures for the measurements page. Beside
// planted culprits it tries presubmits that cannot see the failure and only flake.
func TestSimulation(t *testing.T) {
	const searches = 15_000
	for _, flakeRate := range []float64{0, 0.05, 0.1, 0.2} {
		random := rand.New(rand.NewPCG(1, 2))
		flakes := func() bool { return random.Float64() < flakeRate }
		var wrong, unsolved, wrongWhenBlind int
		var lengths []int
		for i := range searches {
			suspects := 2 + i%15
			culprit := random.IntN(suspects)
			end, runs := search(t, suspects, brokenBy(culprit, flakes))
			lengths = append(lengths, len(runs))
			switch {
			case end.Status != Proven:
				unsolved++
			case end.Probe.From != culprit:
				wrong++
			}
			end, _ = search(t, suspects, func(Probe) Result {
				if flakes() {
					return Failed
				}
				return Passed
			})
			if end.Status == Proven {
				wrongWhenBlind++
			}
		}
		percent := func(n int) float64 { return 100 * float64(n) / searches }
		slices.Sort(lengths)
		t.Logf("flake rate %2.0f%%: %.1f%% wrong, %.1f%% unsolved, median %d runs, 95th percentile %d; %.1f%% wrong when the presubmit cannot see the failure",
			100*flakeRate, percent(wrong), percent(unsolved), lengths[searches/2], lengths[searches*95/100], percent(wrongWhenBlind))
		if percent(wrong) >= 1 || percent(unsolved) > 10 {
			t.Errorf("at a flake rate of %v, %d searches are wrong and %d unsolved", flakeRate, wrong, unsolved)
		}
	}
}
