package verdict

import (
	"math/bits"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/link"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/internal/list"
)

// A TestPlan says which runs of the presubmit would settle a verdict.
type TestPlan struct {
	// WantsTrial says that one more pass with the proposed revert would count towards making it ready.
	WantsTrial bool `json:"-"`
	// WantsBaseline says that the best suspect has its passes, and lacks only an alike failure after them.
	WantsBaseline bool `json:"-"`
	// PassesToProve is how many passes without the best suspect its proof takes in all.
	PassesToProve int `json:"-"`
	// TestFirst is the newest commit of a strong lead that an experiment should test before any other.
	TestFirst string `json:"test_first,omitempty" privacy:"own"`
	// Tied are the newest commits of the suspects that only an experiment can tell
	// apart, oldest first. RunsToSettle is how many presubmit runs that would take.
	Tied         []string `json:"tied,omitempty" privacy:"own"`
	RunsToSettle int      `json:"runs_to_settle,omitempty"`
}

func (d decision) planTests(action Action) TestPlan {
	if len(d.ranked) == 0 {
		return TestPlan{}
	}
	best := d.best()
	hasPasses := d.missingPasses() == 0
	plan := TestPlan{
		WantsTrial:    action != None && !d.revertIsProvenByTest() && (!hasPasses || !d.revertHasPassed()),
		WantsBaseline: hasPasses && best.ProvenBy != ByTest && action != Revert && d.isWorthTesting(),
		PassesToProve: d.passesToProve(best),
		Tied:          list.Map(d.tied(), func(s Suspect) string { return s.ID }),
	}
	if d.hasStrongLead() && d.isWorthTesting() && (!d.SeenEarlier || slices.Contains(plan.Tied, best.ID)) {
		plan.TestFirst = best.ID
	}
	if n := len(plan.Tied); n > 0 {
		// A baseline, a probe for each halving, the culprit alone, and a baseline again.
		plan.RunsToSettle = bits.Len(uint(n-1)) + 3
	}
	return plan
}

// isWorthTesting reports whether the job still fails, and a presubmit without the best suspect could tell why.
func (d decision) isWorthTesting() bool {
	isOpen := d.Recovery == nil && d.window != nil && d.RanBefore()
	return isOpen && d.kind != Flake && d.kind != Infrastructure && d.best().Kind == suspect.CommitInput && d.best().Refuted == ""
}

// hasStrongLead reports whether the best suspect is unproven, and strongly pointed to by more than a test's title.
func (d decision) hasStrongLead() bool {
	return d.kind == Suspects && d.best().lead() == link.Strong && d.best().allowsDraft()
}

// missingPasses counts the passes without the best suspect that its proof by a test still lacks.
func (d decision) missingPasses() int {
	return max(0, d.passesToProve(d.best())-len(d.passesWithout(d.best(), d.ranked)))
}

// revertHasPassed reports whether a trial has passed with just what the revert of the best suspect's pins undoes.
func (d decision) revertHasPassed() bool {
	best := d.best()
	isAllOfIt := len(best.leftBehind(d.Subject.Paths)) == 0
	return slices.ContainsFunc(d.passesWithout(best, d.ranked), func(r history.Run) bool {
		return r.Trial != nil && (isAllOfIt || !r.Trial.Whole)
	})
}

// revertIsProvenByTest reports whether a test proves the best suspect, with a pass that had no more undone than its revert undoes.
func (d decision) revertIsProvenByTest() bool {
	best := d.best()
	return best.ProvenBy == ByTest && (len(best.leftBehind(d.Subject.Paths)) == 0 || d.revertHasPassed())
}

// tied returns the commits of the suspects that only an experiment can tell apart,
// oldest first. There are none unless the failure strikes every build.
func (d decision) tied() []Suspect {
	isSteady := d.IsEstablished() && d.Counts.Since.Passed() == 0
	if d.kind != Suspects || !isSteady || d.window == nil {
		return nil
	}
	tied := list.Where(d.ranked, func(s Suspect) bool { return s.Kind == suspect.CommitInput })
	// One strong link may be wrong, and a weak one is too little to leave the others out.
	if strong := list.Where(tied, func(s Suspect) bool { return s.lead() == link.Strong }); len(strong) > 1 {
		tied = strong
	}
	if len(tied) < 2 {
		return nil
	}
	slices.SortFunc(tied, func(a, b Suspect) int { return d.Branch.Position(a.ID) - d.Branch.Position(b.ID) })
	return tied
}

// toBeReady says what would make the draft of the best suspect ready.
func (d decision) toBeReady() string {
	if d.Presubmit == "" {
		return "No presubmit is configured to test it, so a person must decide."
	}
	failure := "the job, which lacks the revert, fails alike again"
	if d.needsBaseline() {
		failure = "the presubmit fails alike with nothing reverted, which only `experiments` asks for"
	}
	if d.mayBeCoincidence(d.best()) {
		failure += ", too often for chance"
	}
	switch missing := d.missingPasses(); {
	case missing > 1:
		return "It is ready once the presubmit has passed twice with this revert, and then " + failure + "."
	case missing == 1:
		return "It is ready once the presubmit passes with this revert, and then " + failure + "."
	case d.best().ProvenBy == ByTest:
		return "It is ready once the presubmit passes with just this revert."
	}
	return "It has passed without the change, as it would if an outage had ended. It is ready once " + failure + "."
}
