package verdict

import (
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/internal/list"
)

// An Action is what the bot proposes.
type Action string

// The actions. A draft still has to be tested; a revert is open for review.
const (
	None   Action = "none"
	Draft  Action = "draft"
	Revert Action = "revert"
)

// A Check is one condition of a revert, and how it turned out.
type Check struct {
	Name     string `json:"name" privacy:"own"`
	Passed   bool   `json:"passed"`
	Sentence string `json:"sentence" privacy:"own"`
	// Settle is what would settle a failed check.
	Settle string `json:"settle,omitempty" privacy:"own"`
}

// The checks that other packages act on.
const (
	OnBranch    = "on-branch"
	LogSeen     = "log-seen"
	HasWindow   = "has-window"
	ChangesPin  = "image-change"
	PinLinked   = "pin-linked"
	NothingLeft = "nothing-left-behind"
)

// checks are the conditions of a ready revert, each with the most that the bot
// does when it fails. A check may rely on those above it that allow nothing.
var checks = []struct {
	name      string
	otherwise Action
	apply     func(decision) Check
}{
	{"failed", None, decision.checkFailed},
	{"not-infrastructure", None, decision.checkInfrastructure},
	{"not-flake", None, decision.checkFlake},
	{"fresh-conditions", None, decision.checkConditions},
	{LogSeen, None, decision.checkLog},
	{"merged-code", None, decision.checkPresubmit},
	{HasWindow, None, decision.checkWindow},
	{"passed-before", None, decision.checkPassedBefore},
	{"has-suspect", None, decision.checkSuspect},
	{"linked", None, decision.checkLinked},
	{"established", None, decision.checkEstablished},
	{ChangesPin, None, decision.checkChangesPin},
	{PinLinked, None, decision.checkPinLinked},
	{"not-refuted", None, decision.checkRefuted},
	{OnBranch, None, decision.checkOnBranch},
	{"still-failing", None, decision.checkStillFailing},
	{NothingLeft, Draft, decision.checkLeftBehind},
	{"singled-out", Draft, decision.checkSingledOut},
	{"specific-error", Draft, decision.checkSpecific},
	{"new-failure", Draft, decision.checkNew},
	{"no-pass-inside", Draft, decision.checkPassInside},
	{"no-pass-elsewhere", Draft, decision.checkPassElsewhere},
	{"safe-to-downgrade", Draft, decision.checkDowngrade},
	{"deployed-here", Draft, decision.checkEnvironment},
	{"recorded-commits", Draft, decision.checkRecorded},
	{"whole-history", Draft, decision.checkHistory},
}

// act runs the checks, up to the first that allows nothing.
func (d decision) act() (Action, []Check) {
	action := Revert
	var made []Check
	for _, c := range checks {
		// The remaining checks only ask for the revert to be tested, so a proof skips them.
		if c.otherwise == Draft && d.revertIsProven() {
			return Revert, append(made, Check{Name: "proven", Passed: true, Sentence: d.best().Proof})
		}
		check := c.apply(d)
		check.Name = c.name
		made = append(made, check)
		if !check.Passed {
			action = c.otherwise
		}
		if action == None {
			break
		}
	}
	return action, made
}

// revertIsProven reports whether trials prove the best suspect with the very revert that is proposed.
func (d decision) revertIsProven() bool {
	best := d.best()
	revertedOnlyPins := slices.ContainsFunc(d.passingTrials(best), func(r history.Run) bool { return !r.Trial.Whole })
	return best.Proof != "" && (revertedOnlyPins || len(best.leftBehind(d.Subject.Paths)) == 0)
}

// revertIsInQuestion reports whether a reader could expect a revert.
func (d decision) revertIsInQuestion() bool {
	return d.hasLead() && d.best().Kind == suspect.CommitInput && len(d.best().Pins) > 0
}

// Objections returns the checks that kept the action from being a ready revert.
func (v Verdict) Objections() []Check {
	return list.Where(v.Checks, func(c Check) bool { return !c.Passed })
}

// Failed reports whether the check of that name was made, and failed.
func (v Verdict) Failed(name string) bool {
	return slices.ContainsFunc(v.Objections(), func(c Check) bool { return c.Name == name })
}
