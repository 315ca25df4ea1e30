package verdict

import (
	"math/rand/v2"
	"slices"
	"testing"
)

const (
	judgedNights = 50
	// histories is how many of each kind are drawn for each flake rate.
	histories = 100
)

// A simulation counts what the bot did over many invented histories of one job. The job
// fails by chance at a flake rate, naming a service that is bumped on half the days.
type simulation struct {
	// Of the histories that are merely flaky:
	flaky, drafted, readied int
	// Of those in which one bump breaks every later build. nights holds how long each took to establish.
	planted int
	nights  []int
}

// night adds a day's bump, perhaps, and its build. It returns the verdict if that failed.
func night(w *world, random *rand.Rand, failureRate float64, judged bool) (v Verdict) {
	if random.IntN(2) == 0 {
		w.bump("ledger-api")
	}
	if random.Float64() >= failureRate {
		w.run("nightly", passes)
		return v
	}
	w.run("nightly", fails)
	if judged {
		v = w.decide()
	}
	return v
}

func (s *simulation) runFlaky(random *rand.Rand, flakeRate float64, warmUp int) {
	w := newWorld()
	actions := map[Action]int{}
	for n := range warmUp + judgedNights {
		actions[night(w, random, flakeRate, n >= warmUp).Action] = 1
	}
	s.flaky++
	s.drafted += actions[Draft]
	s.readied += actions[Revert]
}

func (s *simulation) runPlanted(random *rand.Rand, flakeRate float64, warmUp int) {
	w := newWorld()
	// It lands early enough to leave the job twenty nights.
	goodNights := 1 + random.IntN(judgedNights-20)
	for range warmUp + goodNights {
		night(w, random, flakeRate, false)
	}
	culprit := w.bump("ledger-api")
	s.planted++
	for n := range judgedNights - goodNights {
		v := night(w, random, 1, true)
		isSuspected := slices.ContainsFunc(v.Suspects, func(s Suspect) bool { return slices.Contains(s.Commits, culprit) })
		isEstablished := slices.ContainsFunc(v.Checks, func(c Check) bool { return c.Name == "established" && c.Passed })
		if isSuspected && isEstablished {
			s.nights = append(s.nights, n+1)
			return
		}
	}
}

func (s *simulation) add(other simulation) {
	s.flaky += other.flaky
	s.drafted += other.drafted
	s.readied += other.readied
	s.planted += other.planted
	s.nights = append(s.nights, other.nights...)
}

func (s *simulation) log(t *testing.T, label any) {
	t.Helper()
	slices.Sort(s.nights)
	t.Logf("%v: of %d flaky histories %d got a ready revert and %d a draft; %d of %d regressions were established, in a median of %d nights",
		label, s.flaky, s.readied, s.drafted, len(s.nights), s.planted, s.nights[len(s.nights)/2])
}

// simulate returns the figures over all flake rates. With -v it prints them for each.
func simulate(t *testing.T, warmUp int) simulation {
	t.Helper()
	var pooled simulation
	for i, flakeRate := range []float64{0.05, 0.1, 0.2, 0.5} {
		var s simulation
		random := rand.New(rand.NewPCG(uint64(warmUp), uint64(i)))
		for range histories {
			s.runFlaky(random, flakeRate, warmUp)
			s.runPlanted(random, flakeRate, warmUp)
		}
		s.log(t, flakeRate)
		pooled.add(s)
	}
	pooled.log(t, "pooled")
	return pooled
}

func TestSimulatedFlakesAreNotRevertedAndRegressionsAreFound(t *testing.T) {
	t.Parallel()
	s := simulate(t, 50)
	if s.readied*100 >= s.flaky {
		t.Errorf("%d of %d flaky histories got a ready revert; want under 1%%", s.readied, s.flaky)
	}
	if len(s.nights)*10 < s.planted*9 {
		t.Errorf("%d of %d regressions were established; want 90%%", len(s.nights), s.planted)
	}
}

// With no history, a flake whose first two failures come together looks like a regression.
func TestSimulatedColdStart(t *testing.T) {
	t.Parallel()
	s := simulate(t, 0)
	if s.readied*10 >= s.flaky || len(s.nights)*10 < s.planted*8 {
		t.Errorf("%d of %d flaky histories got a ready revert, and %d of %d regressions were established", s.readied, s.flaky, len(s.nights), s.planted)
	}
}
