// Package verdict decides what is to blame for a failure, and what to do about it.
//
// It is sure only with proof. Given an incident and what changed in its window, it asks:
//
//   - Which changes do other builds clear? The rest are ranked by their links to the failure.
//   - Is the best one proven: by a refusal, a quotation or a test? Then it is the culprit.
//     Anything less is a lead.
//   - What would undo it? A lead allows a draft revert, and a proof a ready one.
//
// For a job that passed five times, took a new image and failed twice with an
// error that names its service, [Decide] gives:
//
//	{"verdict": "suspects", "action": "draft",
//	 "history": {"counts": {"before": {"failed": 0, "ran": 5}, "since": {"failed": 2, "ran": 2}}},
//	 "suspects": [{"kind": "commit", "pull_request": 501, "link": "strong"}]}
//
// Once the draft's presubmit has passed and the job has failed again, it gives "culprit" and "revert".
//
// The package has no I/O and no clock, so a replay of history runs the very code
// that a live analysis does. Its sentences are free of log text, which appears only
// in a quote or in a finding's Detail.
package verdict

import (
	"fmt"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/incident"
	"github.com/ci-analyser/ci-analyser/analyser/link"
	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/prow"
)

// A Kind is the answer in one word.
type Kind string

// The kinds of verdict. The first that fits is given.
const (
	Passed         Kind = "passed"
	Infrastructure Kind = "infrastructure"
	Flake          Kind = "flake"
	Culprit        Kind = "culprit"
	Suspects       Kind = "suspects"
	Unexplained    Kind = "unexplained"
)

// A Verdict is what the evidence shows, and what to do.
type Verdict struct {
	Kind Kind `json:"verdict"`
	// Summary says it in a sentence, and Next says what to do.
	Summary string `json:"summary" privacy:"own"`
	Next    string `json:"next" privacy:"own"`

	History  incident.History `json:"history"`
	Window   *Window          `json:"window,omitempty"`
	Suspects []Suspect        `json:"suspects"` // best first
	Cleared  []Cleared        `json:"cleared"`
	Findings []Finding        `json:"findings"`
	// Presubmit is set for a presubmit that failed.
	Presubmit *PresubmitCause `json:"presubmit,omitempty"`

	Action Action  `json:"action"`
	Checks []Check `json:"checks"`
	// NoRevert says why there is no ready revert, if a linked suspect has pins to put back.
	NoRevert string `json:"no_revert,omitempty" privacy:"own"`
	// ToBeReady says what would make a draft ready.
	ToBeReady string `json:"to_be_ready,omitempty" privacy:"own"`
	TestPlan

	// Diagnosis is the evidence's, if a model has made one.
	Diagnosis *Diagnosis `json:"diagnosis,omitempty"`
	// NoDiagnosis is set by whoever has asked a model in vain, and says why.
	NoDiagnosis string `json:"no_diagnosis,omitempty" privacy:"own"`
}

// A decision is the evidence, and what has been worked out from it.
type decision struct {
	Evidence
	// window is nil if noWindow stands in the way.
	window   *Window
	noWindow obstacle
	// ranked are the evidence's suspects that no build clears, best first.
	ranked    []Suspect
	cleared   []Cleared
	findings  []Finding
	presubmit *PresubmitCause
	kind      Kind
	// isOnlyLikeliest says that the best suspect is first only because of a diagnosis of medium confidence.
	isOnlyLikeliest bool
}

// Decide returns the verdict on the evidence's subject. It changes nothing that it is given.
func Decide(e Evidence) Verdict {
	d := decision{Evidence: e}
	if d.failed() {
		d.window, d.noWindow = e.findWindow()
		d.ranked, d.cleared = d.narrow()
	}
	if d.failed() && e.Subject.Presubmit {
		d.presubmit = d.presubmitCause()
	}
	d.findings = d.find()
	d.kind = d.classify()
	d = d.withDiagnosis()

	v := Verdict{
		Kind:      d.kind,
		Summary:   sentences(d.summary(), d.caveat()),
		History:   d.History(e.Bounded),
		Window:    d.window,
		Suspects:  append([]Suspect{}, d.ranked...),
		Cleared:   append([]Cleared{}, d.cleared...),
		Findings:  append([]Finding{}, d.findings...),
		Presubmit: d.presubmit,
		Diagnosis: e.Diagnosis,
	}
	v.Action, v.Checks = d.act()
	v.Next = d.advice(v)
	v.TestPlan = d.planTests(v.Action)
	if v.Action == Draft {
		v.ToBeReady = d.toBeReady()
	}
	if v.Action != Revert && d.revertIsInQuestion() {
		v.NoRevert = v.Objections()[0].Sentence
	}
	return v
}

// narrow clears what it can, and ranks the rest. Cleared commits are newest first.
func (d decision) narrow() (suspects []Suspect, cleared []Cleared) {
	for _, s := range unweighed(d.Suspects) {
		switch c := d.clear(s); {
		case c == nil:
			suspects = append(suspects, s)
		case s.Kind == suspect.CommitInput:
			cleared = append(cleared, *c)
		}
	}
	for _, s := range unweighed(d.Undone) {
		cleared = append(cleared, *clearedBy(s, d.Bad, "It cancels out with another change, before the first failure."))
	}
	for _, s := range unweighed(d.Older) {
		if c := d.clear(s); c != nil && c.By.Outcome == history.PassedTest {
			c.BeforeWindow = true
			cleared = append(cleared, *c)
		}
	}
	slices.SortFunc(cleared, func(a, b Cleared) int { return d.Branch.Position(b.ID) - d.Branch.Position(a.ID) })
	return d.rank(suspects), cleared
}

func (d decision) classify() Kind {
	switch {
	case d.Subject.Result == prow.Success:
		return Passed
	case !d.failed():
		return Unexplained
	case d.presubmit != nil:
		return d.presubmit.kind()
	case d.isOutage():
		return Infrastructure
	case d.isFlake():
		return Flake
	case len(d.ranked) > 0 && d.best().ProvenBy != "":
		return Culprit
	case d.countInQuestion() > 0:
		return Suspects
	}
	return Unexplained
}

func (d decision) failed() bool { return d.Subject.Result == prow.Failure }

func (d decision) failure() *failure.Failure { return d.Subject.Record.Failure }

// best must be called only if there are suspects.
func (d decision) best() Suspect { return d.ranked[0] }

// hasLead reports whether the failure points to any suspect.
func (d decision) hasLead() bool { return len(d.ranked) > 0 && d.best().lead() != link.None }

// countInQuestion counts the suspects, without the other inputs that merely moved.
func (d decision) countInQuestion() int { return len(list.Where(d.ranked, Suspect.isInQuestion)) }

// isOutage reports whether infrastructure explains the failure. It does not if the error names what a suspect changed.
func (d decision) isOutage() bool { return d.failure().Infrastructure && !d.hasLead() && !d.isFlake() }

// isFlake is false for an outage that comes and goes, such as a quota, unless it is a service's 5xx.
func (d decision) isFlake() bool {
	mayBeFlaky := !d.failure().Infrastructure || d.failure().Kind == failure.KindService
	return d.IsFlake && mayBeFlaky && !d.isRefusedByName()
}

func (d decision) isRefusedByName() bool {
	return slices.ContainsFunc(d.ranked, Suspect.isRefusedByName)
}

var notFailed = map[prow.Result]string{
	prow.Success: "The build passed.",
	prow.Aborted: "The build was aborted, which says nothing about the code.",
	prow.Pending: "The build has not finished.",
	prow.Unknown: "The build's files do not say how it ended.",
}

// caveat warns of a verdict that a later run may overturn.
func (d decision) caveat() string {
	if d.failed() && d.Problems.HalfSeen() {
		return "Some evidence could not be read just now, so this may change."
	}
	return ""
}

func (d decision) summary() string {
	switch {
	case !d.failed():
		return notFailed[d.Subject.Result]
	case d.presubmit != nil:
		return d.presubmit.Summary
	case d.kind == Infrastructure:
		return fmt.Sprintf("Infrastructure failed (%s), and the error names nothing that changed.", d.failure().Kind)
	case d.kind == Flake:
		return "A flake: " + d.recurrence() + "."
	case d.kind == Culprit:
		return sentences(d.best().sayCause(), d.best().Proof)
	case d.hasLead() && d.countInQuestion() == 1:
		return fmt.Sprintf("%s is the only suspect, but is not proven.", d.best().Name())
	case d.hasLead():
		return fmt.Sprintf("%s is the best of %d suspects, but is not proven.", d.best().Name(), d.countInQuestion())
	case len(d.ranked) > 0 && d.best().Diagnosed != "":
		return fmt.Sprintf("%s is the model's suspect, on part of the evidence.", d.best().Name())
	case d.countInQuestion() == 1:
		return fmt.Sprintf("%s is the only suspect, but nothing in the failure points to it.", d.best().Name())
	case d.kind == Suspects:
		return fmt.Sprintf("%d changes could be the cause, but nothing in the failure points to any.", d.countInQuestion())
	case d.window == nil:
		return d.noWindow.why
	case d.window.Inferred:
		return "No commit seems to be to blame: going by the builds' times, " + d.whyNoCommit() + "."
	}
	return "No commit is to blame: " + d.whyNoCommit() + "."
}

// recurrence says how often a flake has struck.
func (d decision) recurrence() string {
	struck := d.Counts.Total().Builds()
	if d.Counts.Before.Failed == 0 {
		return fmt.Sprintf("it has come and gone in another job, and has struck %s here", struck)
	}
	return fmt.Sprintf("it has struck %s, and is no more frequent now than chance allows", struck)
}

func (d decision) whyNoCommit() string {
	switch {
	case d.window.From == d.window.To:
		return fmt.Sprintf("%s %s on %s and failed on %s", gitops.Short(d.window.To), d.successVerb(*d.Good), d.Good.Day(), d.Bad.Day())
	case len(d.window.Changes) == 0:
		return "the failure began on an older commit than the last good one"
	case slices.ContainsFunc(d.cleared, func(c Cleared) bool { return !c.BeforeWindow }):
		return "other builds clear every change since the last good build that this job deploys"
	}
	return "nothing that this job deploys has changed since the last good build"
}
