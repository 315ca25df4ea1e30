package verdict

import (
	"fmt"
	"slices"

	"github.com/ci-analyser/ci-analyser/gitops"
)

// An Action is what the bot proposes.
type Action string

// The actions. A draft is an experiment; a revert is ready to merge.
const (
	None   Action = "none"
	Draft  Action = "draft"
	Revert Action = "revert"
)

// A Check is one condition of a revert, and how it turned out.
type Check struct {
	Name     string `json:"name"`
	Passed   bool   `json:"passed"`
	Sentence string `json:"sentence"`
	// Settle is the observation or deed that would settle a failed check.
	Settle string `json:"settle,omitempty"`
}

// The checks that other packages act on.
const (
	OnBranch    = "on-branch"
	LogSeen     = "log-seen"
	HasWindow   = "has-window"
	NothingLeft = "nothing-left-behind"
)

// A proposal is a weighing with the revert of its best suspect.
type proposal struct {
	*weighing
	revert gitops.Revert
}

// checks are the conditions of a ready revert, each with the most that the bot
// does when it fails. A check may rely on those above it that allow nothing.
var checks = []struct {
	name      string
	otherwise Action
	apply     func(proposal) Check
}{
	{"failed", None, proposal.checkFailed},
	{"not-infrastructure", None, proposal.checkInfrastructure},
	{"not-flake", None, proposal.checkFlake},
	{"fresh-conditions", None, proposal.checkConditions},
	{LogSeen, None, proposal.checkLog},
	{"merged-code", None, proposal.checkPresubmit},
	{HasWindow, None, proposal.checkWindow},
	{"passed-before", None, proposal.checkPassedBefore},
	{"has-suspect", None, proposal.checkSuspect},
	{"linked", None, proposal.checkLinked},
	{"established", None, proposal.checkEstablished},
	{"image-change", None, proposal.checkImage},
	{OnBranch, None, proposal.checkOnBranch},
	{"still-failing", None, proposal.checkStillFailing},
	{NothingLeft, Draft, proposal.checkLeftBehind},
	{"singled-out", Draft, proposal.checkSingledOut},
	{"deployed-here", Draft, proposal.checkEnvironment},
	{"steady-before", Draft, proposal.checkSteady},
	{"recorded-commits", Draft, proposal.checkRecorded},
	{"whole-history", Draft, proposal.checkHistory},
}

// Act completes v with its action. revert is that of the best suspect's images, if it has any.
func (v Verdict) Act(revert gitops.Revert) Verdict {
	v.Action, v.Checks = Revert, nil
	for _, c := range checks {
		check := c.apply(proposal{v.weighing, revert})
		check.Name = c.name
		v.Checks = append(v.Checks, check)
		if !check.Passed {
			v.Action = c.otherwise
		}
		if v.Action == None {
			break
		}
	}
	switch v.Action {
	case Revert:
		v.Next = fmt.Sprintf("Revert the images of %s.", v.Suspects[0].Name())
	case Draft:
		v.Next = fmt.Sprintf("Test a draft revert of %s. %s", v.Suspects[0].Name(), v.Objections()[0].Sentence)
	case None:
		v.Next = v.Objections()[0].Settle
	}
	return v
}

// Objections returns the checks that kept the action from being a ready revert.
func (v Verdict) Objections() []Check {
	return slices.DeleteFunc(slices.Clone(v.Checks), func(c Check) bool { return c.Passed })
}

// Failed reports whether the check of that name was made, and failed.
func (v Verdict) Failed(name string) bool {
	return slices.ContainsFunc(v.Objections(), func(c Check) bool { return c.Name == name })
}
