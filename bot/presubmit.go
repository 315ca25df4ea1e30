package bot

import (
	"context"
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/gitops/github"
	"github.com/ci-analyser/ci-analyser/prow"
	"github.com/ci-analyser/ci-analyser/report"
)

const (
	// statusWait is how long Prow may take to answer a /test with a status.
	statusWait = 3 * time.Hour
	// longestRun is how long a status may stay pending before its run is taken to be lost.
	longestRun = day
	// maxTrials is how many conclusive runs of the presubmit one revert remembers, and so may ask for.
	maxTrials = 6
)

// A runState is how far the presubmit has got on a pull request's head.
type runState int

const (
	notStarted runState = iota
	running
	ended
	unreadable
)

// A presubmitRun is the presubmit's latest run on a pull request's head.
type presubmitRun struct {
	state    runState
	reported time.Time // when its status was set

	// The rest is set once it has ended. A run that was overridden or lost has no build.

	buildID string
	trial   trial
	outcome verdict.Outcome
}

func (r presubmitRun) isConclusive() bool {
	return r.outcome == verdict.PassedTest || r.outcome == verdict.SameFailure
}

// saysNothing reports whether the presubmit has no result and is not about to have one.
func (r presubmitRun) saysNothing() bool {
	return r.state == notStarted || (r.state == ended && !r.isConclusive())
}

// readRun follows a presubmit's status on p's head to its build. The verdict gives the outcome later.
func (o *observer) readRun(ctx context.Context, p *pull, presubmit string) (presubmitRun, error) {
	statuses, err := o.GitHub.Statuses(ctx, p.Head)
	if err != nil {
		return presubmitRun{}, err
	}
	i := slices.IndexFunc(statuses, func(s github.Status) bool { return s.Context == presubmit || path.Base(s.Context) == presubmit })
	// OpenShift's pipeline controller posts "pending" with no address for a job that nobody has started.
	if i < 0 || (statuses[i].Pending() && statuses[i].URL == "") {
		return presubmitRun{state: notStarted}, nil
	}
	status := statuses[i]
	run := presubmitRun{state: ended, reported: status.Updated, outcome: verdict.Inconclusive}
	isLost := !status.Updated.IsZero() && o.task.Now.Sub(status.Updated) > longestRun
	if status.Pending() {
		if isLost {
			return run, nil
		}
		return presubmitRun{state: running}, nil
	}
	if address, _ := prow.ParseAddress(status.URL); address.ID == "" {
		return run, nil // overridden or skipped
	}

	build, err := o.readBuild(ctx, status.URL)
	switch {
	case err != nil:
		return presubmitRun{}, err
	case build.PullHead != "" && build.PullHead != p.Head:
		return presubmitRun{state: notStarted}, nil
	case build.Result == prow.Pending && !isLost:
		return presubmitRun{state: running}, nil // its files are still arriving
	}
	run.buildID = build.ID
	run.trial = trial{Address: status.URL, Head: p.Head, Base: p.head.Base, Whole: p.marker.Whole || p.isExperiment()}
	return run, nil
}

func (o *observer) readBuild(ctx context.Context, address string) (prow.Build, error) {
	job, id, err := o.Analyser.Prow.Resolve(ctx, address)
	if err != nil {
		return prow.Build{}, err
	}
	return o.Analyser.Scanner.Metadata(ctx, job, id)
}

// setOutcome takes the run's outcome from an analysis that was given its trial.
func (r *presubmitRun) setOutcome(a *analyser.Analysis) {
	if r.buildID == "" {
		return
	}
	i := slices.IndexFunc(a.History.Trials, func(t verdict.TrialRun) bool { return t.ID == r.buildID })
	if i < 0 {
		r.state = unreadable
		return
	}
	r.outcome = a.History.Trials[i].Outcome
}

// revertTrials returns the presubmit's runs on a revert: the recorded ones, and the one on its head.
func (p *pull) revertTrials() []analyser.Trial {
	runs := p.marker.Trials
	if p.run.buildID != "" && !p.marker.hasTrial(p.run.trial) {
		runs = append(slices.Clone(runs), p.run.trial)
	}
	reverts := p.marker.Commits
	if p.marker.Original != "" {
		reverts = []string{p.marker.Original}
	}
	var trials []analyser.Trial
	for _, run := range runs {
		trials = append(trials, run.reverting(reverts))
	}
	return trials
}

func (m marker) hasTrial(t trial) bool {
	return slices.ContainsFunc(m.Trials, func(other trial) bool { return other.Address == t.Address })
}

func (p *pull) hasUnrecordedTrial() bool {
	return p.run.isConclusive() && !p.marker.hasTrial(p.run.trial)
}

// recordTrial adds the run on p's head to a marker, if it is conclusive.
func (p *pull) recordTrial(m *marker) {
	if p.run.isConclusive() && !m.hasTrial(p.run.trial) {
		m.Trials = lastN(append(m.Trials, p.run.trial), maxTrials)
	}
}

// trialList links the bot's presubmit runs that an analysis counts.
func trialList(a *analyser.Analysis) report.Document {
	var lines []report.Line
	for _, t := range a.History.Trials {
		reverted := "nothing"
		if len(t.Reverts) > 0 {
			reverted = gitops.Short(newest(t.Reverts))
			if suspect := suspectWith(a, newest(t.Reverts)); suspect != nil {
				reverted = suspect.Name()
			}
		}
		switch t.Outcome {
		case verdict.PassedTest:
			lines = append(lines, report.Say("With %s reverted, build %s got through what was failing.", reverted, report.Link(t.ID, t.URL)))
		case verdict.SameFailure:
			lines = append(lines, report.Say("With %s reverted, build %s failed alike.", reverted, report.Link(t.ID, t.URL)))
		}
	}
	return report.Note(lines...)
}

// requestTrial asks for the presubmit on a revert: once on each head, once more if
// that run says nothing, and again after a pass if the verdict wants another.
func (s state) requestTrial(p *pull) []step {
	if p.analysis == nil || p.analysis.Job.Presubmit == "" || p.known {
		return nil
	}
	request := testRequest{kind: plainComment, presubmit: p.analysis.Job.Presubmit}
	wantsAnother := p.analysis.WantsTrial && len(p.marker.Trials) < maxTrials
	switch {
	case p.run.state == notStarted:
		return s.requestFirstRun(p, request)
	case p.run.state != ended:
		return nil
	case !p.run.isConclusive():
		request.key = "retest " + p.Head
		request.why = report.Say("%s says nothing about the failure, so the bot asks once more.", report.Link("The last run", p.run.trial.Address))
	case p.run.outcome == verdict.PassedTest && wantsAnother:
		request.key = "test after " + p.run.buildID
		request.why = report.Say("This failure does not strike every build, so one pass may be luck. The bot asks for another run.")
	default:
		return nil
	}
	return s.requestRun(p, request)
}

// A testRequest is a comment that asks Prow for a presubmit.
type testRequest struct {
	kind      textKind
	key       string
	presubmit string
	why       report.Line // may be nil
}

// firstRequestKey is the key of the request for a run on p's head. One from before
// Prow trusted the pull request was ignored, so that has another key.
func firstRequestKey(p *pull) string {
	return fmt.Sprint("test ", p.Head, " ", p.hasLabel("ok-to-test"))
}

// repeatedKey is the key of the request that repeats one which brought no status.
func repeatedKey(key string) string { return key + " again" }

// requestFirstRun asks for the presubmit on a head that has had no run, or says why it cannot.
func (s state) requestFirstRun(p *pull, request testRequest) []step {
	if !p.hasLabel("needs-ok-to-test") {
		request.key = firstRequestKey(p)
		return s.requestRun(p, request)
	}
	const key = "needs ok-to-test"
	if p.hasComment(key) {
		return nil
	}
	text := report.Note(report.Say("%s can test this, but Prow does not trust the bot's account. Once a member comments `/ok-to-test`, the bot asks for it.", report.Code(request.presubmit)))
	return []step{p.step("say that /ok-to-test is needed on", p.comment(commentMarker(key), text))}
}

// requestRun makes a request once, and repeats it once if Prow has set no status within statusWait.
func (s state) requestRun(p *pull, request testRequest) []step {
	action := "ask for " + request.presubmit + " on"
	if earlier, asked := p.comments[request.key]; asked {
		gotStatus := !p.run.reported.Before(earlier.created)
		request.key = repeatedKey(request.key)
		if gotStatus || s.now.Sub(earlier.created) < statusWait || p.hasComment(request.key) {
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
	return []step{p.step(action, p.comment(m, text))}
}

// mayBeRunning reports whether a run is, or may be, in progress on p's head. A
// push or a closing would abort it, and an aborted run can leak cloud resources.
func (s state) mayBeRunning(p *pull) bool {
	if p.run.state != notStarted {
		return p.run.state == running
	}
	return slices.ContainsFunc([]string{firstRequestKey(p), repeatedKey(firstRequestKey(p))}, func(key string) bool {
		request, asked := p.comments[key]
		return asked && s.now.Sub(request.created) < statusWait
	})
}
