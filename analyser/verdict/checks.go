package verdict

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/link"
	"github.com/ci-analyser/ci-analyser/analyser/read/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/prose"
)

const (
	testTheDraft = "A pass of the presubmit with the revert would prove it."
	testItTwice  = "Two passes of the presubmit with the revert, while the job still fails, would prove it."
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
		return stop("The failing step's log is missing, so the cause is unknown.", rerunForLog)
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
		return pass("%s has a %s link to the failure.", d.best().Name(), d.best().Link)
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

func (d decision) checkPinLinked() Check {
	if slices.ContainsFunc(d.best().Pins, d.best().pointsTo) {
		return pass("The failure points to a version that it changes.")
	}
	return stop("The failure points to the other edits of "+d.best().Name()+", not to a version that it changes.", revertWhole)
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
		return stop("The version that "+best.Name()+" set has been replaced, and the job fails with its successor too.", "Mend the fault, or go back to the version that last passed.")
	}
	return stop("The version that "+best.Name()+" set is no longer on the branch.", "Wait for the next build, which tests what replaced it.")
}

func (d decision) checkStillFailing() Check {
	if d.Recovery != nil {
		return stop("The job has recovered. "+d.saySuccess(*d.Recovery)+".", "Nothing needs doing unless it fails again.")
	}
	return pass("The job has not recovered.")
}

func (d decision) checkLeftBehind() Check {
	var left []string
	for _, file := range d.best().leftBehind(d.Subject.Paths) {
		left = append(left, path.Join(path.Base(path.Dir(file)), path.Base(file)))
	}
	if len(left) == 0 {
		return pass("Reverting its versions leaves nothing else of it deployed.")
	}
	return stop("The change's other edits to "+prose.List(left)+" would stay, and no build has run the old versions with them.",
		"Test the draft, or undo the whole change with `/ci-analyser revert --whole`.")
}

func (d decision) checkSingledOut() Check {
	if d.best().Link != link.Strong {
		return stop("The link is weak: the failure names nothing that is particular to the change.", testTheDraft)
	}
	if others := rivals(d.best(), d.ranked); len(others) > 0 {
		return stop("The failure points to "+names(others)+" too.", testTheDraft)
	}
	isOnlyNamed := !slices.ContainsFunc(d.best().For, func(r link.Reason) bool { return r.Rule != link.NamesComponent })
	if unchanged := d.Matcher.UnchangedComponents(d.best().Change); isOnlyNamed && len(unchanged) > 0 {
		return stop("The failure also names "+prose.List(unchanged)+", which the change does not touch.", testTheDraft)
	}
	return pass("The failure points to no other suspect.")
}

func (d decision) checkSpecific() Check {
	switch {
	case d.Subject.Signature.Generic:
		return stop("The failure has no message of its own, so the builds may have failed for different reasons.", testTheDraft)
	case d.failure().Infrastructure:
		return stop("The error may also come from an outage.", testTheDraft)
	}
	return pass("The failure has a message of its own.")
}

func (d decision) checkNew() Check {
	if d.SeenEarlier {
		return stop("The same failure was seen before the change came.", testItTwice)
	}
	return pass("This failure has not been intermittent.")
}

func (d decision) checkPassInside() Check {
	if r := d.passInside(d.best()); r != nil {
		return stop(d.saySuccess(*r)+" with the change, so the failure is intermittent.", testItTwice)
	}
	return pass("No build has passed with the change since the failure began.")
}

func (d decision) checkPassElsewhere() Check {
	if r := d.passElsewhere(d.best()); r != nil {
		return stop(d.saySuccess(*r)+" with the change.", testTheDraft)
	}
	return pass("No other job has passed the same test with the change.")
}

func (d decision) checkDowngrade() Check {
	if !d.best().Revert.MovesOnlyImages() {
		return stop("It would take back more than an image, and a database or a CRD may not survive a downgrade.", testTheDraft)
	}
	return pass("It takes back only images.")
}

var productionFile = regexp.MustCompile(`(?i)(?:^|[/_.-])prod(?:uction)?(?:$|[/_.-])`)

// checkEnvironment doubts that a job deploys production's own files merely because no paths say otherwise.
func (d decision) checkEnvironment() Check {
	best := d.best()
	onlyProduction := !slices.ContainsFunc(best.Pins, func(pin gitops.PinChange) bool { return !productionFile.MatchString(pin.File) })
	hasOtherCopy := slices.ContainsFunc(d.Deployment.Images, func(image gitops.Image) bool {
		sameComponent := slices.ContainsFunc(best.Pins, func(pin gitops.PinChange) bool { return pin.Component == image.Component })
		return sameComponent && image.Component != "" && !productionFile.MatchString(image.File)
	})
	knownToDeploy := len(d.Subject.Paths) > 0 || slices.ContainsFunc(best.For, link.Reason.QuotesPin)
	if onlyProduction && hasOtherCopy && !knownToDeploy {
		return stop("It changes only production's copy of the image, which this job may not deploy.", "Set the job's paths in the configuration.")
	}
	return pass("Nothing suggests that it is for another environment.")
}

func (d decision) checkRecorded() Check {
	if d.window.Inferred {
		return stop("Which commits the builds tested is inferred from their times.", "Test the draft, or have the job log the commit that it deploys.")
	}
	return pass("The builds recorded the commits that they tested.")
}

func (d decision) checkHistory() Check {
	if d.Unread > 0 {
		return stop("Some builds could not be read, and one of them may clear the change.", "Analyse it again once the bucket answers.")
	}
	return pass("No build that could clear it was unreadable.")
}
