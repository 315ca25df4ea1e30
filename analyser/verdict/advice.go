package verdict

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/read/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/internal/inert"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/prow"
)

const revertWhole = "To undo all of it, comment `/ci-analyser revert --whole` on its pull request."

// advice says what to do, starting with the best lead. v has its action and checks.
func (d decision) advice(v Verdict) string {
	stale := d.finding(conditions.StaleCondition)
	switch {
	case !d.failed():
		return d.adviceWithoutFailure()
	case d.presubmit != nil:
		return d.presubmit.next
	case d.kind == Infrastructure:
		return sentences(d.failure().Check, d.adviceOnRerun(), d.weekdayAdvice())
	case d.kind == Flake && v.History.IsFailingRepeatedly():
		return sentences(fmt.Sprintf("%d failures in a row may be more than the old flake.", d.Counts.Since.Failed), d.digging())
	case d.kind == Flake:
		return sentences("Track the flake, or mend it.", d.weekdayAdvice(), d.digging())
	case stale != nil:
		return stale.Next
	case d.logIsMissing():
		return d.adviceOnMissingLog()
	case d.Recovery != nil:
		return "Nothing needs doing unless it fails again. " + d.saySuccess(*d.Recovery) + "."
	case v.Action == Revert:
		return fmt.Sprintf("Revert the %s of %s.", d.best().PinNoun(), d.best().Name())
	case v.Action == Draft:
		return sentences(fmt.Sprintf("Test a draft revert of %s.", d.best().Name()), d.notAppliedAdvice())
	case d.hasLead():
		return d.adviceOnLead(v.Objections()[0])
	}
	return d.adviceWithoutLead()
}

// sentences joins those that are not empty.
func sentences(all ...string) string {
	return strings.Join(list.Where(all, func(s string) bool { return s != "" }), " ")
}

func (d decision) adviceWithoutFailure() string {
	if d.Subject.Result != prow.Success {
		return "Analyse a build that ran to its end."
	}
	if others := d.Subject.Record.Others; len(others) > 0 {
		return fmt.Sprintf("Look at %s, which failed although the build is green.", others[0].Step)
	}
	if finding := d.finding(ErrorInPassingBuild); finding != nil {
		return finding.Next
	}
	return "Nothing needs doing."
}

// isRecurring reports whether the failure is in its second build, or struck another job that night.
func (d decision) isRecurring() bool {
	return len(d.Failures) > 1 || slices.ContainsFunc(d.SameNight(), history.BuildRef.FailedAlike)
}

// adviceOnRerun follows the advice on an outage.
func (d decision) adviceOnRerun() string {
	switch {
	case d.Recovery != nil:
		return ""
	case d.isRecurring():
		return "It has struck more than this build, so a rerun alone is unlikely to help."
	}
	return "Then run the job again."
}

// adviceOnMissingLog asks for another run only after the first failure. The next would lose its log too.
func (d decision) adviceOnMissingLog() string {
	if d.isRecurring() {
		return "Find out why the failing step's log is missing. A scanner removes one in which it finds a secret."
	}
	return "Rerun the job to get a log that can be read."
}

// adviceOnLead sends the reader to the best suspect. objection is why it is not reverted.
func (d decision) adviceOnLead(objection Check) string {
	best := d.best()
	blamed, _ := best.Blamed()
	read := "Read " + blamed.Name()
	if blamed.Author != "" {
		read += ", by " + blamed.Author
	}
	if best.Kind != suspect.CommitInput {
		read = "Look at what changed in " + best.Name()
	}
	// The summary of a culprit gives its reason already.
	reason := ""
	if d.kind != Culprit && len(best.For) > 0 {
		reason = best.For[0].Text
	}
	if notApplied := d.notAppliedAdvice(); notApplied != "" {
		return sentences(read+".", reason, notApplied)
	}
	if best.Kind != suspect.CommitInput {
		return sentences(read+".", reason, best.Advice)
	}
	remedy := objection.Settle
	switch {
	case d.kind == Culprit && !d.RanBefore():
		remedy = revertWhole // it added the failing test
	case d.kind != Culprit && remedy == revertWhole:
		remedy = "" // an unproven change is to be read, not undone
	}
	return sentences(read+".", reason, remedy)
}

// adviceWithoutLead ends with a command that digs further, as no change is linked to the error.
func (d decision) adviceWithoutLead() string {
	if tag := d.finding(MutableTag); tag != nil {
		return tag.Next
	}
	switch {
	case d.window == nil:
		return sentences(d.noWindow.settle, d.digging())
	case !d.RanBefore():
		return "Look at the change that added " + d.failingPart() + ": it has never been seen to pass."
	}
	return sentences(d.notAppliedAdvice(), d.weekdayAdvice(), d.digging())
}

// digging gives the command that is likeliest to show more. No full stop follows it, so that it can be copied.
func (d decision) digging() string {
	build := inert.ShellWord(d.Subject.Location)
	if d.LastPass == nil {
		return "For the other errors, run `ci-analyser grep " + build + " 'error|fail'`"
	}
	return "For what differs from the last pass, run `ci-analyser compare " + build + "`"
}

// failingPart names what raised the error. The names of steps and tests are never private.
func (d decision) failingPart() string {
	f := d.failure()
	switch {
	case len(f.Tests) > 0:
		return "the failing test"
	case d.Subject.Signature.Step != "":
		return "the step " + d.Subject.Signature.Step
	}
	return "the job"
}

// notAppliedAdvice is for a standing environment that fails while a fresh one passes with the same commits.
func (d decision) notAppliedAdvice() string {
	if !d.Subject.Standing || len(d.ranked) == 0 || d.best().Kind != suspect.CommitInput {
		return ""
	}
	passedFresh := slices.ContainsFunc(slices.Concat(d.Others...), func(r history.Run) bool {
		return r.Passed() && !r.Standing && d.best().isIn(r)
	})
	if !passedFresh {
		return ""
	}
	return "A fresh environment passes with the same commits, so a change may not have been applied to this standing one."
}

func (d decision) weekdayAdvice() string {
	if finding := d.finding(WeekdayPattern); finding != nil {
		return finding.Next
	}
	return ""
}
