package plan

import (
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/incident"
	"github.com/ci-analyser/ci-analyser/gitops/github"
	"github.com/ci-analyser/ci-analyser/report"
)

// requestTrial asks for the presubmit on a revert: once on each head, once more if
// that run says nothing, and again if the verdict wants another. One that has passed enough is left alone.
func (s State) requestTrial(p *Pull) []Step {
	if p.Analysis == nil || p.Analysis.Job.Presubmit == "" || p.Known || p.Marker.isOneComponent() {
		return nil
	}
	if hasPassedWithout(p.Analysis, p.SuspectID()) && !p.Analysis.WantsTrial {
		return nil
	}
	if p.Adopted {
		return sayRunsDoNotCount(p)
	}
	request := testRequest{kind: PlainComment, presubmit: p.Analysis.Job.Presubmit}
	wantsAnother := p.Analysis.WantsTrial && len(p.Marker.Trials) < maxTrials
	switch {
	case p.Run.State == NotStarted:
		return s.requestFirstRun(p, request)
	case p.Run.State != Ended:
		return nil
	case !p.Run.isConclusive():
		request.key = retestKey(p)
		request.why = report.Say("%s says nothing about the failure, so the bot asks once more.", report.Link("The last run", p.Run.Trial.Address))
	case wantsAnother:
		request.key = "test after " + p.Run.BuildID
		request.why = report.Say("The runs so far do not settle this, so the bot asks for another run.")
	default:
		return nil
	}
	return s.requestRun(p, request)
}

// sayRunsDoNotCount tells, once, why the presubmit will not make ready a draft that a person has committed to.
func sayRunsDoNotCount(p *Pull) []Step {
	const key = "adopted"
	if !p.Draft || p.HasComment(key) {
		return nil
	}
	text := report.Note(report.Say("A person has committed to this branch, so its presubmit no longer tests the revert alone. The bot counts no such run, and a person must decide."))
	return []Step{p.step("say that the presubmit no longer counts on", p.comment(commentMarker(key), text))}
}

// hasPassedWithout reports whether a counts a pass of the presubmit with a commit reverted.
func hasPassedWithout(a *analyser.Analysis, commit string) bool {
	return slices.ContainsFunc(a.History.Trials, func(t incident.TrialRun) bool {
		return t.Outcome == history.PassedTest && slices.Contains(t.Reverts, commit)
	})
}

// A testRequest is a comment that asks Prow for a presubmit.
type testRequest struct {
	kind      TextKind
	key       string
	presubmit string
	why       report.Line // may be nil
}

// firstRequestKey is the key of the request for a run on p's head. One from before
// Prow trusted the pull request was ignored, so that has another key.
func firstRequestKey(p *Pull) string {
	return fmt.Sprint("test ", p.Head, " ", p.hasLabel("ok-to-test"))
}

// retestKey is the key of the request that follows a run which said nothing.
func retestKey(p *Pull) string { return "retest " + p.Head }

// WasAskedBy reports whether, by a time, a presubmit had been asked for on p's head, or the bot had reported a run.
// Somebody else's request names no head, so it counts only if it came shortly before.
func (p *Pull) WasAskedBy(t time.Time, presubmit string) bool {
	request := regexp.MustCompile(`(?m)^/(retest(-required)?|pipeline|test .*\b(all|remaining-required|` + regexp.QuoteMeta(presubmit) + `))(\s|,|$)`)
	byAnother := slices.ContainsFunc(p.OthersComments, func(c github.Comment) bool {
		return !c.Created.After(t) && t.Sub(c.Created) < time.Hour && request.MatchString(c.Body)
	})
	return byAnother || slices.ContainsFunc([]string{firstRequestKey(p), retestKey(p), passedKeyPrefix + p.Head}, func(key string) bool {
		return p.HasComment(key) && !p.Comments[key].Created.After(t)
	})
}

// repeatedKey is the key of the request that repeats one which brought no status.
func repeatedKey(key string) string { return key + " again" }

// requestFirstRun asks for the presubmit on a head that has had no run, or says why it cannot.
func (s State) requestFirstRun(p *Pull, request testRequest) []Step {
	if !p.hasLabel("needs-ok-to-test") {
		request.key = firstRequestKey(p)
		return s.requestRun(p, request)
	}
	const key = "needs ok-to-test"
	if p.HasComment(key) {
		return nil
	}
	text := report.Note(report.Say("%s can test this, but Prow does not trust the bot's account. Once a member comments `/ok-to-test`, the bot asks for it.", report.Code(request.presubmit)))
	return []Step{p.step("say that /ok-to-test is needed on", p.comment(commentMarker(key), text))}
}

// requestRun makes a request once, and repeats it once if Prow has set no status within statusWait.
func (s State) requestRun(p *Pull, request testRequest) []Step {
	action := "ask for " + request.presubmit + " on"
	if earlier, asked := p.Comments[request.key]; asked {
		gotStatus := !p.Run.Reported.Before(earlier.Created)
		request.key = repeatedKey(request.key)
		if gotStatus || s.Now.Sub(earlier.Created) < statusWait || p.HasComment(request.key) {
			return nil
		}
		action = "ask once more for " + request.presubmit + " on"
		request.why = report.Say("The last request started no run, so the bot asks once more.")
	}
	text := report.Note(report.ProwCommand("/test " + request.presubmit))
	if request.why != nil {
		text = report.Note(request.why).Then(text)
	}
	m := commentMarker(request.key)
	m.Kind = request.kind
	return []Step{p.step(action, AwaitHead{p.Number, p.Head}, p.comment(m, text))}
}

// mayBeRunning reports whether a run is, or may be, in progress on p's head. A
// push or a closing would abort it, and an aborted run can leak cloud resources.
func (s State) mayBeRunning(p *Pull) bool {
	if p.Run.State != NotStarted {
		return p.Run.State == Running
	}
	return slices.ContainsFunc([]string{firstRequestKey(p), repeatedKey(firstRequestKey(p))}, func(key string) bool {
		request, asked := p.Comments[key]
		return asked && s.Now.Sub(request.Created) < statusWait
	})
}
