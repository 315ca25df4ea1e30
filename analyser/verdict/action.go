package verdict

import (
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/internal/list"
)

// An Action is what the bot proposes.
type Action string

// The actions. A draft follows a lead; a revert is proven, and open for review.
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
	Proven      = "proven"
	NothingLeft = "nothing-left-behind"
)

// draftChecks are the conditions of any revert. A check may rely on those above it.
var draftChecks = []namedCheck{
	{"failed", decision.checkFailed},
	{"not-infrastructure", decision.checkInfrastructure},
	{"not-flake", decision.checkFlake},
	{"fresh-conditions", decision.checkConditions},
	{LogSeen, decision.checkLog},
	{"merged-code", decision.checkPresubmit},
	{HasWindow, decision.checkWindow},
	{"passed-before", decision.checkPassedBefore},
	{"has-suspect", decision.checkSuspect},
	{"linked", decision.checkLinked},
	{"established", decision.checkEstablished},
	{ChangesPin, decision.checkChangesPin},
	{PinLinked, decision.checkPinLinked},
	{"enough-of-a-lead", decision.checkLead},
	{"not-refuted", decision.checkRefuted},
	{OnBranch, decision.checkOnBranch},
	{"still-failing", decision.checkStillFailing},
}

// readyChecks are the further conditions of a revert that is ready for review.
var readyChecks = []namedCheck{
	{Proven, decision.checkProven},
	{NothingLeft, decision.checkLeftBehind},
	{"safe-to-downgrade", decision.checkDowngrade},
}

type namedCheck struct {
	name  string
	apply func(decision) Check
}

func (c namedCheck) on(d decision) Check {
	check := c.apply(d)
	check.Name = c.name
	return check
}

// act runs the checks, up to the first that allows not even a draft.
func (d decision) act() (Action, []Check) {
	var made []Check
	for _, c := range draftChecks {
		check := c.on(d)
		made = append(made, check)
		if !check.Passed {
			return None, made
		}
	}
	action := Revert
	for _, c := range readyChecks {
		check := c.on(d)
		made = append(made, check)
		if !check.Passed {
			action = Draft
		}
	}
	return action, made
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
