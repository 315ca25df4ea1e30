// Package verdict decides what is to blame for a failure, and what to do about it.
//
// It tries to clear a change before accusing it: a change is a suspect only if it
// landed between the last pass and the first failure, is deployed by the job, and
// has no pass to speak for it. It is a culprit only if the failure points to it and
// to nothing else.
//
// [Weigh] and [Verdict.Act] are pure, with no I/O and no clock, so a replay of
// history runs the very code that a live analysis does. Every sentence that they
// write is free of log text, which appears only in a [Quote] or a finding's Detail.
package verdict

import (
	"fmt"
	"path"
	"slices"

	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/prose"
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

// A Verdict is what the evidence shows.
type Verdict struct {
	Kind Kind `json:"verdict"`
	// Summary says it in a sentence, and Next says what to do.
	Summary string `json:"summary"`
	Next    string `json:"next"`

	History  History   `json:"history"`
	Window   *Window   `json:"window,omitempty"`
	Suspects []Suspect `json:"suspects"` // best first
	Cleared  []Cleared `json:"cleared"`
	Findings []Finding `json:"findings"`

	// Act fills the rest.

	Action Action  `json:"action"`
	Checks []Check `json:"checks"`

	weighing *weighing
}

// A weighing is the evidence, and what has been worked out from it so far.
type weighing struct {
	Evidence
	trace
	clues     []clue
	charts    map[string]bool // folders with a Chart.yaml
	umbrellas map[string]bool

	window   *Window
	noWindow obstacle
	healed   []streak
	flaky    *streak
	suspects []Suspect
	cleared  []Cleared
	findings []Finding
}

// Weigh returns the verdict on the evidence's subject. [Verdict.Act] completes it.
func Weigh(e Evidence) Verdict {
	w := &weighing{Evidence: e.sorted(), trace: e.trace(), clues: e.clues(), charts: map[string]bool{}}
	for _, file := range e.Files {
		if path.Base(file) == "Chart.yaml" {
			w.charts[path.Dir(file)] = true
		}
	}
	if w.failed() && !w.infrastructure() {
		w.umbrellas = w.findUmbrellas()
		w.healed = w.selfHealed()
		if w.window, w.noWindow = w.trace.window(w.Evidence); w.window != nil {
			w.narrow()
		}
		w.flaky = w.flake()
	}
	w.findings = w.find()
	v := Verdict{
		History: w.history(e), Window: w.window, Action: None, weighing: w,
		Suspects: append([]Suspect{}, w.suspects...), Cleared: append([]Cleared{}, w.cleared...), Findings: append([]Finding{}, w.findings...),
	}
	v.Kind, v.Summary = w.conclude()
	if v.Kind == Flake {
		v.Suspects = []Suspect{}
	}
	return v
}

func (w *weighing) conclude() (Kind, string) {
	switch {
	case w.Subject.Result == prow.Success:
		return Passed, "The build passed."
	case !w.failed():
		return Unexplained, notFailed[w.Subject.Result]
	case w.infrastructure():
		return Infrastructure, fmt.Sprintf("Infrastructure failed (%s), so no change is to blame.", w.Subject.Record.Failure.Kind)
	case w.flaky != nil:
		return Flake, "A flake: " + w.recurrence() + "."
	case w.Subject.Presubmit:
		return Unexplained, "The build tested unmerged code, so landed changes were not weighed."
	case w.window == nil:
		return Unexplained, w.noWindow.why
	case len(w.suspects) == 0 && w.window.Inferred:
		return Unexplained, "No change seems to blame: going by the builds' times, " + w.whyNoSuspect() + "."
	case len(w.suspects) == 0:
		return Unexplained, "No change is to blame: " + w.whyNoSuspect() + "."
	}
	best := w.suspects[0]
	switch {
	case w.established() && w.strongSuspects() == 1 && w.ranBefore():
		return Culprit, fmt.Sprintf("The evidence points to %s alone. %s", best.Name(), best.For[0].Text)
	case best.Link == Unlinked:
		return Suspects, fmt.Sprintf("%s could be the cause, but nothing in the failure points to any.", prose.Count(len(w.suspects), "change"))
	case len(w.suspects) == 1:
		return Suspects, fmt.Sprintf("%s is the only suspect, but is not proven.", best.Name())
	}
	return Suspects, fmt.Sprintf("%s is the best of %d suspects, but is not proven.", best.Name(), len(w.suspects))
}

var notFailed = map[prow.Result]string{
	prow.Aborted: "The build was aborted, which says nothing about the code.",
	prow.Pending: "The build has not finished.",
	prow.Unknown: "The build's files do not say how it ended.",
}

func (w *weighing) failed() bool { return w.Subject.Result == prow.Failure }

func (w *weighing) infrastructure() bool {
	return w.failed() && w.Subject.Record.Failure.Infrastructure
}

func (w *weighing) established() bool {
	return len(w.incident()) >= 2 || slices.ContainsFunc(w.suspects, Suspect.namedInFull)
}

// ranBefore is false for a test or step that has failed ever since it first ran.
func (w *weighing) ranBefore() bool { return w.current.before.Outcome == PassedTest }

func (w *weighing) strongSuspects() (n int) {
	for _, s := range w.suspects {
		if s.Link == Strong {
			n++
		}
	}
	return n
}

// recurrence says how often a flake has struck, and since when.
func (w *weighing) recurrence() string {
	var failures []Run
	builds := 0
	for _, r := range w.runs {
		if r.Outcome == SameFailure {
			failures = append(failures, r)
		}
		if len(failures) > 0 && (r.Outcome == SameFailure || r.Outcome == PassedTest || !r.Read && r.Result == prow.Success) {
			builds++
		}
	}
	return fmt.Sprintf("it struck %d of %d builds since %s, and went away on %s with no related change",
		len(failures), builds, failures[0].Day(), w.flaky.after.Day())
}

func (w *weighing) whyNoSuspect() string {
	landed := len(w.window.Changes)
	switch {
	case w.window.From == w.window.To:
		return fmt.Sprintf("%s passed on %s and failed on %s", gitops.Short(w.window.To), w.current.before.Day(), w.current.failures[0].Day())
	case landed == 0:
		return "the failure began on an older commit than the one that last passed"
	case slices.ContainsFunc(w.cleared, func(c Cleared) bool { return slices.Contains(w.window.Changes, c.Commit) }):
		return "other builds clear every change since the last pass that this job deploys"
	}
	return "nothing that this job deploys has changed since the last pass"
}
