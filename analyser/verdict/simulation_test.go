package verdict

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ci-analyser/ci-analyser/fixtures/seeded"
)

const (
	judgedNights = 50
	warmUp       = 50
	// nightsToFind is how long a regression is left in place.
	nightsToFind = 20
	// bumpRate is the share of the days on which the service is bumped.
	bumpRate = 0.5
)

// histories is how many of each kind are drawn, for each flake rate if it has one.
var histories = flag.Int("histories", 50, "how many histories each simulation draws")

var flakeRates = []float64{0.05, 0.1, 0.2, 0.5}

// A team has one nightly job, and a bot that acts on each verdict. Every failure names the service that is bumped.
type team struct {
	*world
	random *rand.Rand
	// flakeRate is how often any build fails by chance.
	flakeRate      float64
	hasExperiments bool

	// isDown says that an outage fails every build. culprit is the commit that does, or "".
	isDown  bool
	culprit string

	// ready is the first ready revert, and withdrawn the first commits of the drafts that were.
	ready     *Suspect
	hadDraft  bool
	withdrawn map[string]bool
	trials    int
}

func newTeam(seed, n int, flakeRate float64) *team {
	return &team{world: newWorld(), random: rand.New(rand.NewPCG(uint64(seed), uint64(n))), flakeRate: flakeRate, withdrawn: map[string]bool{}}
}

// ending draws how a build ends that has some commits reverted.
func (m *team) ending(reverts []string) string {
	isBroken := m.culprit != "" && !slices.Contains(reverts, m.culprit)
	if m.isDown || isBroken || m.random.Float64() < m.flakeRate {
		return fails
	}
	return passes
}

// night adds a day's bump, perhaps, and its build. It reports whether that failed.
func (m *team) night() bool {
	if m.random.Float64() < bumpRate {
		m.bump("ledger-api")
	}
	return m.run("nightly", m.ending(nil)).IsRed()
}

// act does what the bot would after a red night: it asks for the runs that the verdict wants, until it wants none.
func (m *team) act() {
	for range 4 {
		v := m.decide()
		if len(v.Suspects) == 0 || m.withdrawn[v.Suspects[0].Commits[0]] {
			return
		}
		best := v.Suspects[0]
		m.hadDraft = m.hadDraft || v.Action == Draft
		isExperiment := m.hasExperiments && v.TestFirst != ""
		switch {
		case v.Action == Revert:
			m.ready = cmp.Or(m.ready, &best)
			return
		case best.Refuted != "":
			m.withdrawn[best.Commits[0]] = true
			return
		case isExperiment && v.WantsBaseline:
			m.trial(m.ending(nil), nil)
		case isExperiment || v.WantsTrial:
			m.trial(m.ending(undoneBy(best)), best.Commits)
		default:
			return
		}
		m.trials++
	}
}

// watch plays up to n nights with the bot, and returns how many passed until a revert was ready.
func (m *team) watch(n int) int {
	for i := range n {
		if m.night() {
			m.act()
		}
		if m.ready != nil {
			return i + 1
		}
	}
	return n
}

// quietNights plays n nights with no bot.
func (m *team) quietNights(n int) {
	for range n {
		m.night()
	}
}

// regress lands a bump that breaks every later build, and reports whether the right revert became ready.
// That is one which undoes the bump, and goes back to a version that has passed.
func (m *team) regress() (isRight bool, nights int) {
	m.culprit = m.bump("ledger-api")
	nights = m.watch(nightsToFind)
	return m.ready != nil && slices.Contains(undoneBy(*m.ready), m.culprit), nights
}

// undoneBy returns the commits whose versions a suspect's revert takes back.
func undoneBy(s Suspect) []string { return slices.Concat(s.Commits, s.LaterIDs()) }

// blamesInnocent reports whether the ready revert singles out a commit that is not the culprit.
func (m *team) blamesInnocent() bool {
	if m.ready == nil {
		return false
	}
	blamed, isSingledOut := m.ready.Blamed()
	return isSingledOut && blamed.ID != m.culprit
}

// A share counts the histories in which something happened.
type share struct{ some, all int }

func (s *share) add(happened bool) {
	s.all++
	if happened {
		s.some++
	}
}

func (s share) percent() float64 { return 100 * float64(s.some) / float64(s.all) }

func (s share) String() string { return fmt.Sprintf("%d of %d (%.1f%%)", s.some, s.all, s.percent()) }

func TestSimulatedOutagesAreNeverReverted(t *testing.T) {
	t.Parallel()
	for nights := 1; nights <= 3; nights++ {
		var ready, drafts share
		for n := range seeded.Draws(*histories) {
			m := newTeam(nights, n, 0)
			m.hasExperiments = n%2 == 0
			m.quietNights(20)
			m.bump("ledger-api")
			m.isDown = true
			m.watch(nights - 1)
			m.night()
			// The outage ends before the last day's presubmits, or after them.
			m.isDown = n%4 < 2
			m.act()
			m.isDown = false
			m.watch(3)
			ready.add(m.ready != nil)
			drafts.add(m.hadDraft)
		}
		t.Logf("an outage of %d nights: ready reverts in %v, drafts in %v", nights, ready, drafts)
		if ready.some > 0 {
			t.Errorf("an outage of %d nights gave a ready revert in %v", nights, ready)
		}
	}
}

func TestSimulatedFlakesAreHardlyEverReverted(t *testing.T) {
	for name, tc := range map[string]struct {
		warmUp int
		under  float64
	}{"warm": {warmUp, 0.5}, "cold": {0, 1}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var ready, drafts share
			for i, rate := range flakeRates {
				for n := range seeded.Draws(*histories) {
					m := newTeam(tc.warmUp+i, n, rate)
					m.quietNights(tc.warmUp)
					m.watch(judgedNights)
					ready.add(m.ready != nil)
					drafts.add(m.hadDraft)
				}
			}
			t.Logf("ready reverts in %v, drafts in %v", ready, drafts)
			if ready.percent() >= tc.under {
				t.Errorf("ready reverts in %v; want under %g%%", ready, tc.under)
			}
		})
	}
}

func TestSimulatedRegressionsAreRevertedThoughThePinIsBumpedAgain(t *testing.T) {
	for name, tc := range map[string]struct {
		rates []float64
		least float64
	}{"steady": {[]float64{0}, 98}, "flaky": {flakeRates, 62}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var right, wrong, misnamed share
			var waits []int
			for i, rate := range tc.rates {
				for n := range seeded.Draws(*histories) {
					m := newTeam(100+i, n, rate)
					m.quietNights(warmUp)
					isRight, nights := m.regress()
					right.add(isRight)
					wrong.add(!isRight && m.ready != nil)
					misnamed.add(m.blamesInnocent())
					if isRight {
						waits = append(waits, nights)
					}
				}
			}
			slices.Sort(waits)
			t.Logf("the right revert in %v, after a median of %d nights; a wrong one in %v; an innocent bump named in %v", right, waits[len(waits)/2], wrong, misnamed)
			if wrong.some > 0 || misnamed.percent() >= 1 {
				t.Errorf("a wrong revert in %v, and an innocent bump named in %v", wrong, misnamed)
			}
			if right.percent() < tc.least {
				t.Errorf("the right revert in %v; want %g%%", right, tc.least)
			}
		})
	}
}

func TestASimulatedExperimentSettlesARegressionInOneNightAndTwoRuns(t *testing.T) {
	m := newTeam(0, 0, 0)
	m.hasExperiments = true
	m.quietNights(20)
	if isRight, nights := m.regress(); !isRight || nights != 1 || m.trials != 2 {
		t.Errorf("the revert is right: %t, after %d nights and %d runs", isRight, nights, m.trials)
	}
}
