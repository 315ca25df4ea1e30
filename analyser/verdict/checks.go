package verdict

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/failure"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/prose"
	"github.com/ci-analyser/ci-analyser/prow"
)

func pass(format string, args ...any) Check {
	return Check{Passed: true, Sentence: fmt.Sprintf(format, args...)}
}

func stop(sentence, settle string) Check { return Check{Sentence: sentence, Settle: settle} }

func (p proposal) best() string { return p.suspects[0].Name() }

func (p proposal) checkFailed() Check {
	switch p.Subject.Result {
	case prow.Failure:
		return pass("The build failed.")
	case prow.Success:
		if others := p.Subject.Record.Others; len(others) > 0 {
			return stop("The build passed.", fmt.Sprintf("Look at %s, which failed although the build is green.", others[0].Step))
		}
		return stop("The build passed.", "Nothing needs doing.")
	}
	return stop(notFailed[p.Subject.Result], "Analyse a build that ran to its end.")
}

func (p proposal) checkInfrastructure() Check {
	if p.infrastructure() {
		return stop("Infrastructure failed, not the product.", p.Subject.Record.Failure.Check)
	}
	return pass("The failure is not one of infrastructure.")
}

func (p proposal) checkFlake() Check {
	if p.flaky == nil {
		return pass("It has not come and gone like this before.")
	}
	return stop(fmt.Sprintf("The same failure went away by itself on %s.", p.flaky.after.Day()),
		fmt.Sprintf("Rerun the job, and report the flake. More than %s in a row would make it new.", prose.Count(len(p.flaky.failures), "failure")))
}

func (p proposal) checkConditions() Check {
	if f, stale := p.finding(conditions.StaleCondition); stale {
		return stop("The failing condition is stale, so it shows no broken cluster.", f.Next)
	}
	return pass("No condition is known to be stale.")
}

func (p proposal) checkLog() Check {
	if slices.ContainsFunc(p.Subject.Record.Gaps, func(g failure.Gap) bool { return g.Blinding }) {
		return stop("The failing step's log is missing, so the cause is unknown.", "Rerun the job to get a log that can be read.")
	}
	return pass("The failing step's log was read.")
}

func (p proposal) checkPresubmit() Check {
	if p.Subject.Presubmit {
		return stop("A presubmit never leads to a revert.", "Look at the pull request first. A periodic job that fails alike would put the fault on the branch.")
	}
	return pass("The build tested merged code.")
}

func (p proposal) checkWindow() Check {
	if p.window == nil {
		return stop(p.noWindow.why, p.noWindow.settle)
	}
	return pass("It began after %s, by %s.", gitops.Short(p.window.From), gitops.Short(p.window.To))
}

func (p proposal) checkPassedBefore() Check {
	if p.ranBefore() {
		return pass("The build of %s got through the same place.", p.current.before.Day())
	}
	return stop("What fails did not run in the last good build, and has never been seen to pass.",
		"Look at the change that added the failing test or step. Running it on "+gitops.Short(p.window.From)+" would show whether it ever could pass.")
}

func (p proposal) checkSuspect() Check {
	if len(p.suspects) > 0 {
		return pass("%s could not be cleared.", prose.Count(len(p.suspects), "change"))
	}
	return stop("No suspect remains.", p.lead("Look at what moves outside git: tags, other repositories, the cloud account, certificates and quotas. A rerun would show whether it is a flake."))
}

func (p proposal) checkLinked() Check {
	if best := p.suspects[0]; best.Link != Unlinked {
		return pass("%s has a %s link to the failure.", p.best(), best.Link)
	}
	return stop("Nothing in the failure points to any suspect.",
		p.lead("Run the job on "+gitops.Short(p.window.From)+", which last passed: a failure there would clear every suspect."))
}

func (p proposal) checkEstablished() Check {
	switch n := len(p.incident()); {
	case n >= 2:
		return pass("%d builds failed alike, with no pass between.", n)
	case p.established():
		return pass("The failure names the new image in full.")
	}
	return stop("It has failed only once, without naming a new image.", "Rerun the job: a second failure like this one would establish it, and a pass would clear "+p.best()+".")
}

func (p proposal) checkImage() Check {
	if len(p.suspects[0].Pins) > 0 {
		return pass("%s changes an image.", p.best())
	}
	return stop(p.best()+" changes no image, and only images are reverted unasked.",
		"Review "+p.best()+" with its author. To undo it, comment `/ci-analyser revert --whole` on its pull request.")
}

func (p proposal) checkOnBranch() Check {
	if p.suspects[0].RestoredBy(p.revert) {
		return pass("Its images are still on the branch.")
	}
	if p.revert.Patch == "" && len(p.revert.Skipped) == 0 {
		return stop("Its images cannot be put back: "+strings.TrimSuffix(p.revert.Refusal, ".")+".", "Revert "+p.best()+" by hand.")
	}
	return stop("The image that "+p.best()+" set is no longer on the branch.", "Wait for the next build, which tests what replaced it.")
}

func (p proposal) checkStillFailing() Check {
	if recovery := p.current.after; recovery != nil {
		return stop("The job has recovered: the build of "+recovery.Day()+" passed.", "Nothing needs doing unless it fails again.")
	}
	return pass("The job has not recovered.")
}

func (p proposal) checkLeftBehind() Check {
	left := slices.DeleteFunc(slices.Clone(p.revert.LeftBehind), func(file string) bool { return !Deploys(p.Subject.Paths, file) })
	if len(left) == 0 {
		return pass("Reverting its images leaves nothing else of it deployed.")
	}
	for i, file := range left {
		left[i] = path.Join(path.Base(path.Dir(file)), path.Base(file))
	}
	return stop("The change's other edits to "+prose.List(left)+" would stay, and no build has run the old images with them.",
		"Test the draft, or undo the whole change with `/ci-analyser revert --whole`.")
}

func (p proposal) checkSingledOut() Check {
	const settle = "A pass without the change, while the job still fails with it, would prove it."
	switch n := p.strongSuspects(); n {
	case 1:
		return pass("No other suspect has a strong link.")
	case 0:
		return stop("The failure is only a symptom, and names nothing of the change.", settle)
	default:
		return stop(fmt.Sprintf("The failure points to %d changes alike.", n), settle)
	}
}

// checkEnvironment doubts that a job deploys production's own files merely because no paths say otherwise.
func (p proposal) checkEnvironment() Check {
	best := p.suspects[0]
	elsewhere := func(image gitops.Image) bool {
		return !isProduction(image.File) && image.Component != "" && slices.ContainsFunc(best.Pins, func(i gitops.PinChange) bool { return i.Component == image.Component })
	}
	if len(p.Subject.Paths) == 0 && !best.namedInFull() && slices.ContainsFunc(p.Images, elsewhere) &&
		!slices.ContainsFunc(best.Pins, func(i gitops.PinChange) bool { return !isProduction(i.File) }) {
		return stop("It changes only production's copy of the image, which this job may not deploy.", "Set the job's paths in the configuration.")
	}
	return pass("Nothing suggests that it is for another environment.")
}

// checkSteady allows for a blip or two. A failure that keeps coming and going will sooner or later come twice running.
func (p proposal) checkSteady() Check {
	const habit = 3
	if len(p.healed) >= habit && !p.suspects[0].namedInFull() {
		return stop(fmt.Sprintf("The same failure has come and gone %d times before.", len(p.healed)), "Test the draft: this may be the same flake, striking more often.")
	}
	return pass("The failure was no habit before.")
}

func (p proposal) checkRecorded() Check {
	if p.window.Inferred {
		return stop("Which commits the builds tested is inferred from their times.", "Test the draft, or have the job log the commit that it deploys.")
	}
	return pass("The builds recorded the commits that they tested.")
}

func (p proposal) checkHistory() Check {
	if p.Unread > 0 {
		return stop("Some builds could not be read, and a pass there would clear the change.", "Analyse it again once the bucket answers.")
	}
	return pass("No build that could clear it was unreadable.")
}

func (w *weighing) finding(id string) (Finding, bool) {
	if i := slices.IndexFunc(w.findings, func(f Finding) bool { return f.ID == id }); i >= 0 {
		return w.findings[i], true
	}
	return Finding{}, false
}

// lead returns the advice of a finding that offers a cause outside the window, or else fallback.
func (w *weighing) lead(fallback string) string {
	for _, id := range []string{MutableTag, OtherRepositoryChanged, WeekdayPattern} {
		if f, found := w.finding(id); found {
			return f.Next
		}
	}
	return fallback
}
