package verdict

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/link"
	"github.com/ci-analyser/ci-analyser/analyser/read/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/prose"
)

func pass(format string, args ...any) Check {
	return Check{Passed: true, Sentence: fmt.Sprintf(format, args...)}
}

func stop(sentence, settle string) Check { return Check{Sentence: sentence, Settle: settle} }

func (d decision) checkFailed() Check {
	if d.failed() {
		return pass("The build failed.")
	}
	return stop(notFailed[d.Subject.Result], "")
}

func (d decision) checkInfrastructure() Check {
	if d.kind == Infrastructure {
		return stop("Infrastructure failed, not the product.", d.failure().Check)
	}
	return pass("No outage explains the failure.")
}

func (d decision) checkFlake() Check {
	if d.kind == Flake {
		return stop("The failure has come and gone before.", "If it strikes clearly more often, it will count as new.")
	}
	return pass("The failure is not a known flake.")
}

func (d decision) checkConditions() Check {
	if stale := d.finding(conditions.StaleCondition); stale != nil {
		return stop("The failing condition is stale, so it shows no broken cluster.", stale.Next)
	}
	return pass("No condition is known to be stale.")
}

func (d decision) checkLog() Check {
	if d.logIsMissing() {
		return stop("The failing step's log is missing, so the cause is unknown.", d.adviceOnMissingLog())
	}
	return pass("The failing step's log was read.")
}

func (d decision) logIsMissing() bool {
	return slices.ContainsFunc(d.Subject.Record.Gaps, func(g failure.Gap) bool { return g.Blinding })
}

func (d decision) checkPresubmit() Check {
	if d.Subject.Presubmit {
		return stop("A presubmit never leads to a revert.", "")
	}
	return pass("The build tested merged code.")
}

func (d decision) checkWindow() Check {
	if d.window == nil {
		return stop(d.noWindow.why, d.noWindow.settle)
	}
	return pass("It began after %s, by %s.", gitops.Short(d.window.From), gitops.Short(d.window.To))
}

func (d decision) checkPassedBefore() Check {
	if d.RanBefore() {
		return pass("%s.", d.saySuccess(*d.LastPass))
	}
	return stop("What fails did not run in the last good build, and has never been seen to pass.", "Look at the change that added the failing test or step.")
}

func (d decision) checkSuspect() Check {
	if d.kind == Unexplained {
		return stop("No suspect remains.", "")
	}
	return pass("%s could not be cleared.", prose.Count(d.countInQuestion(), "change"))
}

func (d decision) checkLinked() Check {
	if d.hasLead() {
		return pass("%s is a %s lead.", d.best().Name(), d.best().lead())
	}
	return stop("Nothing in the logs mentions a suspect.", "")
}

func (d decision) checkEstablished() Check {
	switch {
	case d.IsEstablished():
		return pass("The failure is more than chance: %s.", d.Counts)
	case d.isRefusedByName():
		return pass("The error refuses the new version by name.")
	case d.IsFlake:
		return stop("The same failure has come and gone before.", "")
	}
	return stop("It has failed only once.", "A second failure like it would show that it is no accident.")
}

func (d decision) checkChangesPin() Check {
	best := d.best()
	switch {
	case best.Kind != suspect.CommitInput:
		return stop(best.Name()+" is not a commit of this repository.", best.Advice)
	case len(best.Pins) == 0:
		return stop(best.Name()+" changes no deployed version, and only those are reverted unasked.", revertWhole)
	}
	return pass("%s changes a deployed version.", best.Name())
}

const tooLittleForDraft = "A test's title, or a likeness of words, is too little for a pull request."

func (d decision) checkPinLinked() Check {
	best := d.best()
	switch {
	case slices.ContainsFunc(best.Pins, best.PointsTo):
		return pass("The failure points to a version that it changes.")
	case !best.allowsDraft():
		return stop(tooLittleForDraft, "")
	}
	blamed, _ := best.Blamed()
	return stop("The failure points to the other edits of "+blamed.Name()+", not to a version that it changes.", revertWhole)
}

// checkLead wants a lead that is strong, or is weak and either the only one or among few suspects.
func (d decision) checkLead() Check {
	const fewSuspects = 3
	best := d.best()
	hasRival := slices.ContainsFunc(d.ranked[1:], Suspect.allowsDraft)
	switch {
	case d.isOnlyLikeliest:
		return stop("Only a model that is not sure puts it first.", "")
	case !best.allowsDraft():
		return stop(tooLittleForDraft, "")
	case best.lead() == link.Weak && hasRival && d.countInQuestion() > fewSuspects:
		return stop(fmt.Sprintf("Its link is weak, and others among the %d suspects have one too.", d.countInQuestion()), "")
	}
	return pass("The lead is enough for a draft.")
}

func (d decision) checkRefuted() Check {
	if refuted := d.best().Refuted; refuted != "" {
		return stop(refuted, revertWhole)
	}
	return pass("No presubmit has failed alike with the revert.")
}

func (d decision) checkOnBranch() Check {
	best := d.best()
	switch revert := best.Revert; {
	case revert == nil:
		return stop("No revert of "+best.Name()+" could be prepared.", "Revert it by hand.")
	case revert.Patch != "" && best.RestoredBy(*revert):
		return pass("The versions that it set are still on the branch.")
	case revert.Patch == "" && len(revert.Skipped) == 0:
		return stop("Its versions cannot be put back: "+strings.TrimSuffix(revert.Refusal, ".")+".", "Revert "+best.Name()+" by hand.")
	case !best.isIn(d.Failures[len(d.Failures)-1]):
		return stop("The version that "+best.Name()+" set has been replaced, and the job still fails.", "Look further than that version.")
	}
	return stop("The version that "+best.Name()+" set is no longer on the branch.", "Wait for the next build, which tests what replaced it: that may be somebody's fix.")
}

func (d decision) checkStillFailing() Check {
	if d.Recovery != nil {
		return stop("The job has recovered. "+d.saySuccess(*d.Recovery)+".", "Nothing needs doing unless it fails again.")
	}
	return pass("The job has not recovered.")
}

func (d decision) checkProven() Check {
	if best := d.best(); best.ProvenBy != "" {
		return pass("%s", best.Proof)
	}
	return stop(fmt.Sprintf("The lead is %s, and nothing proves it.", d.best().lead()), d.toBeReady())
}

func (d decision) checkLeftBehind() Check {
	left := list.Map(d.best().leftBehind(d.Subject.Paths), func(file string) string { return path.Join(path.Base(path.Dir(file)), path.Base(file)) })
	switch {
	case len(left) == 0:
		return pass("Reverting its versions leaves nothing else of it deployed.")
	case d.revertIsProvenByTest():
		return pass("The presubmit has run the old versions with the change's other edits.")
	}
	return stop("The change's other edits to "+prose.List(left)+" would stay, and the old versions are not proven to work with them.",
		"Test the draft, or undo the whole change with `/ci-analyser revert --whole`.")
}

func (d decision) checkDowngrade() Check {
	switch {
	case d.best().Revert.MovesOnlyImages():
		return pass("It takes back only images.")
	case d.revertIsProvenByTest():
		return pass("A build has passed with the old versions since the failure began.")
	}
	return stop("It would take back more than an image, and a database or a CRD may not survive a downgrade.", d.toBeReady())
}
