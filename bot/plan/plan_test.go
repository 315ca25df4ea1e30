package plan

import (
	"errors"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/incident"
	"github.com/ci-analyser/ci-analyser/analyser/link"
	"github.com/ci-analyser/ci-analyser/analyser/read/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	fx "github.com/ci-analyser/ci-analyser/fixtures"
	"github.com/ci-analyser/ci-analyser/fixtures/rig"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/gitops/github"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
	"github.com/ci-analyser/ci-analyser/internal/unread"
	"github.com/ci-analyser/ci-analyser/report"
)

var (
	analyseOnce  sync.Once
	operatorBump *analyser.Analysis
)

// A situation is a state to plan for. It starts with an incident whose culprit is
// #501, and the bot's ready revert of that, #900, to which nothing is due.
type situation struct {
	State
	a        *analyser.Analysis
	incident *Incident
	pull     *Pull
}

func newSituation(t *testing.T) *situation {
	t.Helper()
	analyseOnce.Do(func() {
		operatorBump = rig.Tell(t, func(f *fx.Fleet) {
			f.Nights(fx.Pass, fx.Pass, fx.Pass)
			f.Land("Change", fx.BumpOperator)
			f.Nights(fx.ReconcileError, fx.ReconcileError)
		})
	})
	a := privacy.For(privacy.Policy{}, privacy.GitHub, operatorBump)

	a.Kind = verdict.Culprit
	a.Action = verdict.Revert
	a.TestPlan = verdict.TestPlan{}

	s := &situation{a: a}
	s.State = State{Settings: Settings{OpenReverts: true, Experiments: 4, Limits: DefaultLimits}, Origin: a.Repository, Now: a.Build.Finished}
	target := TargetOf(a)
	s.pull = &Pull{
		Pull:     github.Pull{Number: 900, URL: "https://github.example.com/pull/900", Title: "Revert the images of #501", Open: true, Head: "head", Created: s.Now},
		Marker:   Marker{Kind: RevertDescription, Commits: target.Commits, Cited: incidentBuilds(a), Strong: true},
		Comments: map[string]OwnComment{},
		Analysis: a, Change: target.Change, Revert: target.Revert,
		Pushed: gitops.Head{ID: "head", Base: s.Origin.Tip},
	}
	s.pull.Marker.setFailure(a)
	s.pull.Branch = RevertBranch(target.Change.ID, 0)
	target.Attempts = []*Pull{s.pull}
	s.incident = &Incident{Analysis: a, Target: target}
	s.Pulls = []*Pull{s.pull}
	s.Incidents = []*Incident{s.incident}
	return s
}

// asDraft makes #900 a draft, for a job with a presubmit that has been asked for.
func (s *situation) asDraft() {
	s.a.Action = verdict.Draft
	s.a.Job.Presubmit = "e2e"
	s.pull.Draft = true
	s.pull.Marker.Draft = true
	s.said(firstRequestKey(s.pull))
}

// withoutPull takes #900 away.
func (s *situation) withoutPull() {
	s.Pulls = nil
	s.incident.Target.Attempts = nil
}

// closed closes #900. The cause is empty if a person did.
func (s *situation) closed(cause WithdrawalCause) {
	s.Pulls = nil
	s.pull.Open = false
	s.pull.Marker.Withdrawn = cause
}

// merged merges #900 as the commit after those that have failed.
func (s *situation) merged() {
	s.pull.Open = false
	s.pull.Merged = true
	s.pull.MergePosition = 3
}

// said records that the bot has just commented on #900.
func (s *situation) said(key string) { s.pull.Comments[key] = OwnComment{commentMarker(key), s.Now} }

func (s *situation) wait(d time.Duration) { s.Now = s.Now.Add(d) }

func (s *situation) failsAgain() {
	s.a.History.Failures = append(s.a.History.Failures, history.BuildRef{ID: "77", Job: s.a.Build.Job})
}

func (s *situation) builds(position int, outcome history.Outcome) {
	s.a.History.Builds = append(s.a.History.Builds, history.BuildRef{ID: "78", Position: position, Outcome: outcome})
}

func (s *situation) recovers() {
	s.a.History.Recovery = &history.BuildRef{ID: "79"}
	s.a.Action = verdict.None
	s.incident.Target = nil
}

func (s *situation) fallsBehind() { s.pull.Pushed.Base = "older" }

// presubmitEnded gives #900's head a run that has ended, and is in the marker if it belongs there.
func (s *situation) presubmitEnded(outcome history.Outcome) {
	s.pull.Run = Run{State: Ended, Reported: s.Now, BuildID: "80", Outcome: outcome, Trial: Trial{Address: "https://prow.example.com/80"}}
	s.pull.recordTrial(&s.pull.Marker)
}

// A planTest changes the situation, and gives the steps that are then due.
type planTest struct {
	given func(*situation)
	// want has a part of each step's summary, and says has parts of what they publish.
	want, says []string
}

func steps(summaries ...string) []string { return summaries }

func says(parts ...string) []string { return parts }

func runPlanTests(t *testing.T, tests map[string]planTest) {
	t.Helper()
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			s := newSituation(t)
			test.given(s)
			var summaries []string
			var text report.Document
			for _, st := range Steps(s.State, Progress{}) {
				summaries = append(summaries, st.Planned().Summary)
				text = text.Then(st.Planned().Text)
			}
			if !slices.EqualFunc(summaries, test.want, strings.Contains) {
				t.Errorf("the steps are %q, want %q", summaries, test.want)
			}
			published := strings.ReplaceAll(text.Markdown(maxText), "\u2060", "")
			for _, part := range test.says {
				if !strings.Contains(published, part) {
					t.Errorf("%q is missing from:\n%s", part, published)
				}
			}
		})
	}
}

func TestPlanProposes(t *testing.T) {
	opens := steps("open a pull request that reverts #501")
	runPlanTests(t, map[string]planTest{
		"a revert": {given: (*situation).withoutPull, want: opens, says: says("Revert the hypershift-operator image of #501")},
		"a draft":  {given: func(s *situation) { s.asDraft(); s.withoutPull() }, want: steps("open a draft pull request")},
		"one for two jobs, by the surer verdict": {given: func(s *situation) {
			s.withoutPull()
			unsure := *s.a
			unsure.Action = verdict.Draft
			s.Incidents = []*Incident{{Analysis: &unsure, Target: s.incident.Target}, s.incident}
		}, want: opens},
		"with the prefix": {given: func(s *situation) { s.withoutPull(); s.TitlePrefix = "NO-JIRA: " }, want: opens, says: says("NO-JIRA: Revert the")},
		"naming an open fix and the author": {given: func(s *situation) {
			s.withoutPull()
			s.incident.Target.Fixes = []int{802}
			s.incident.Target.Author = "ada"
		}, want: opens, says: says("#802 is open and edits the same pin", "@ada wrote")},
		"citing an experiment's runs": {given: func(s *situation) {
			s.withoutPull()
			s.a.History.Trials = []incident.TrialRun{{BuildRef: history.BuildRef{ID: "82", Outcome: history.SameFailure}}}
		}, want: opens, says: says("With nothing reverted, build 82 failed alike")},
		"nothing if that is turned off":   {given: func(s *situation) { s.withoutPull(); s.OpenReverts = false }},
		"nothing for a known failure":     {given: func(s *situation) { s.withoutPull(); s.incident.Known = true }},
		"no second draft for an incident": {given: func(s *situation) { s.asDraft(); s.incident.Target.Attempts = nil }},
		"evidence for a person's revert": {given: func(s *situation) {
			s.withoutPull()
			s.incident.Target.Theirs = &Pull{Pull: github.Pull{Number: 7}}
		}, want: steps("add the evidence against #501 to #7")},
		"that evidence only once": {given: func(s *situation) {
			s.withoutPull()
			s.said("evidence for " + s.pull.Change.ID)
			s.incident.Target.Theirs = s.pull
		}},

		"nothing after a person's closing":       {given: func(s *situation) { s.closed("") }},
		"nothing after a refutation":             {given: func(s *situation) { s.closed(refuted) }},
		"again when the failure resumes":         {given: func(s *situation) { s.asDraft(); s.closed(recovered) }, want: steps("-2, to be tested by e2e")},
		"again only once":                        {given: func(s *situation) { s.closed(recovered); s.pull.Marker.Comeback = true }},
		"not again once dismissed":               {given: func(s *situation) { s.closed(recovered); s.pull.Marker.Dismissed = &Dismissal{} }},
		"a later bump after the version changed": {given: func(s *situation) { s.closed(movedOn); s.incident.Target.Later = []string{"a later bump"} }, want: opens},
		"an aged draft again as a revert":        {given: func(s *situation) { s.closed(aged) }, want: opens},
		"no aged draft again as a draft":         {given: func(s *situation) { s.asDraft(); s.closed(aged) }},
	})
}

func TestPlanKeepsARevertUpToDate(t *testing.T) {
	const cite, rebuild = "cite 1 more failed build in #900", "rebuild the branch of #900"
	runPlanTests(t, map[string]planTest{
		"nothing is new":                      {given: func(*situation) {}},
		"another failure":                     {given: (*situation).failsAgain, want: steps(cite), says: says("3 builds failed alike")},
		"another known failure":               {given: func(s *situation) { s.failsAgain(); s.pull.Known = true }},
		"behind":                              {given: (*situation).fallsBehind},
		"behind at a new failure":             {given: func(s *situation) { s.fallsBehind(); s.failsAgain() }, want: steps(rebuild, cite)},
		"behind, with lgtm":                   {given: func(s *situation) { s.fallsBehind(); s.failsAgain(); s.pull.Labels = []string{"lgtm"} }, want: steps(cite)},
		"behind, while tested":                {given: func(s *situation) { s.fallsBehind(); s.failsAgain(); s.pull.Run.State = Running }, want: steps(cite)},
		"in conflict":                         {given: func(s *situation) { s.pull.Pushed.Conflicts = true; s.pull.Labels = []string{"lgtm"} }, want: steps(rebuild)},
		"in conflict, with a person's commit": {given: func(s *situation) { s.pull.Pushed.Conflicts = true; s.pull.Adopted = true }},
		"a pin has moved on":                  {given: func(s *situation) { s.pull.Revert.Skipped = []gitops.Skipped{{}} }, want: steps("name the pins that moved on")},
		"labels are still due":                {given: func(s *situation) { s.pull.Marker.TriageDue = true }, want: steps("add the labels and reviewers")},
		"a fix is opened":                     {given: func(s *situation) { s.pull.Fixes = []int{802} }, want: steps("update the list of open fixes")},
		"a prefix is set":                     {given: func(s *situation) { s.TitlePrefix = "X: " }, want: steps("add the prefix")},
		"a person took the prefix off":        {given: func(s *situation) { s.TitlePrefix = "X: "; s.pull.Marker.Prefixed = true }},
		"it is reopened":                      {given: func(s *situation) { s.pull.Reopened = true; s.pull.Marker.Withdrawn = aged }, want: steps("record the reopening")},
		"a requested one gets a failure":      {given: func(s *situation) { s.pull.Marker.Build = "" }, want: steps("record the failure behind")},
	})
}

func TestPlanUsesThePresubmit(t *testing.T) {
	draft := func(then func(*situation)) func(*situation) {
		return func(s *situation) {
			s.asDraft()
			then(s)
		}
	}
	asks := says("/test e2e")
	runPlanTests(t, map[string]planTest{
		"asks":                            {given: draft(func(s *situation) { clear(s.pull.Comments) }), want: steps("ask for e2e on #900"), says: asks},
		"waits for Prow":                  {given: draft(func(s *situation) { s.wait(time.Hour) })},
		"asks once more without a status": {given: draft(func(s *situation) { s.wait(4 * time.Hour) }), want: steps("ask once more"), says: asks},
		"but not a third time":            {given: draft(func(s *situation) { s.said(repeatedKey(firstRequestKey(s.pull))); s.wait(day) })},
		"waits for the run":               {given: draft(func(s *situation) { s.pull.Run.State = Running; s.wait(4 * time.Hour) })},
		"needs ok-to-test": {given: draft(func(s *situation) { s.pull.Labels = []string{"needs-ok-to-test"} }),
			want: steps("say that /ok-to-test is needed"), says: says("`/ok-to-test`")},
		"asks when it is trusted": {given: draft(func(s *situation) { s.pull.Labels = []string{"ok-to-test"} }), want: steps("ask for e2e"), says: asks},
		"repeats a silent run":    {given: draft(func(s *situation) { s.presubmitEnded(history.Inconclusive) }), want: steps("ask for e2e"), says: says("says nothing", "/test e2e")},
		"repeats it only once": {given: draft(func(s *situation) {
			s.said("retest head")
			s.presubmitEnded(history.Inconclusive)
			s.wait(day)
		})},
		"records a pass before it asks again": {given: draft(func(s *situation) {
			s.presubmitEnded(history.PassedTest)
			s.pull.Marker.Trials = nil
			s.a.WantsTrial = true
		}), want: steps("record the presubmit's run", "report the presubmit's pass"), says: says("stays a draft")},
		"asks for a second pass": {given: draft(func(s *situation) {
			s.presubmitEnded(history.PassedTest)
			s.said("passed head")
			s.a.WantsTrial = true
		}), want: steps("ask for e2e"), says: says("do not settle this")},
		"makes a ready one a draft without proof": {given: func(s *situation) { s.a.Action = verdict.Draft }, want: steps("make a draft of #900"), says: says("no longer ready")},
		"does so when not even a draft is due":    {given: func(s *situation) { s.a.Kind, s.a.Action = verdict.Suspects, verdict.None }, want: steps("make a draft of #900")},
		"unless dumps were the proof":             {given: func(s *situation) { s.a.Action = verdict.Draft; s.pull.Marker.FromDumps = true }},
		"or a person made it ready":               {given: draft(func(s *situation) { s.pull.Draft = false })},
		"marks it ready when the verdict does":    {given: draft(func(s *situation) { s.a.Action = verdict.Revert }), want: steps("mark as ready #900"), says: says("no longer a draft")},
		"and only once":                           {given: draft(func(s *situation) { s.a.Action = verdict.Revert; s.said(readyKey) })},
	})
}

func TestPlanWithdraws(t *testing.T) {
	withdraws := steps("withdraw #900")
	betterRival := func(s *situation) {
		s.a.Suspects[0].Link = link.Weak
		s.a.Suspects = slices.Insert(s.a.Suspects, 0, verdict.Suspect{Suspect: suspect.Suspect{Kind: suspect.VersionInput}, Link: link.Strong})
	}
	oldDraft := func(s *situation) {
		s.asDraft()
		s.a.Job.Presubmit = ""
		s.wait(draftLife)
	}
	runPlanTests(t, map[string]planTest{
		"after a force push": {given: func(s *situation) { s.pull.OffBranch = true }, want: withdraws, says: says("no longer on `main`")},
		"when refuted": {given: func(s *situation) {
			s.presubmitEnded(history.SameFailure)
			s.a.Suspects[0].Refuted = "It failed."
		}, want: withdraws, says: says("has this revert, and failed alike")},
		"not for one failure that comes and goes": {given: func(s *situation) { s.presubmitEnded(history.SameFailure) }},
		"if it cannot wait as a draft for a newer bump": {given: func(s *situation) {
			s.pull.Revert = gitops.Revert{Skipped: []gitops.Skipped{{Now: "v3", Reason: gitops.MovedOn}}}
			s.a.Checks = []verdict.Check{{Name: verdict.OnBranch}}
			s.pull.Comments[readyKey] = OwnComment{Marker: Marker{commentFields: commentFields{Says: saysWaiting + s.pull.Change.ID}}}
		}, want: withdraws},
		"when cleared": {given: func(s *situation) {
			s.a.Cleared = []verdict.Cleared{{Commit: s.pull.Change, By: history.BuildRef{ID: "81"}}}
		}, want: withdraws, says: says("cleared by build 81")},
		"when the pin has moved on": {given: func(s *situation) {
			s.pull.Revert = gitops.Revert{Skipped: []gitops.Skipped{{Now: "v3"}}}
		}, want: withdraws, says: says("It now has `v3`")},
		"when it cannot be rebuilt": {given: func(s *situation) {
			s.pull.Revert = gitops.Revert{Refusal: "conflict"}
			s.pull.Pushed.Conflicts = true
		}, want: withdraws, says: says("cannot be rebuilt")},
		"on recovery": {given: (*situation).recovers, want: withdraws, says: says("recovered without this revert", "proposes it once more")},
		"for a flake": {given: func(s *situation) { s.a.Kind = verdict.Flake }, want: withdraws, says: says("points elsewhere")},
		"for a stale condition": {given: func(s *situation) {
			s.a.Findings = []verdict.Finding{{ID: conditions.StaleCondition}}
		}, want: withdraws, says: says("points elsewhere")},
		"for a better suspect":     {given: func(s *situation) { betterRival(s); s.pull.Marker.Strong = false }, want: withdraws},
		"an abandoned draft":       {given: oldDraft, want: withdraws, says: says("untested and unanswered for 7 days")},
		"what a run left undone":   {given: func(s *situation) { s.pull.Marker.Withdrawn = aged }, want: withdraws},
		"even past the limit":      {given: func(s *situation) { s.recovers(); s.Limits.CommentsPerDay = 0 }, want: withdraws},
		"not what dumps had shown": {given: func(s *situation) { betterRival(s); s.pull.Marker.FromDumps = true }},
		"not a discussed draft":    {given: func(s *situation) { oldDraft(s); s.pull.Discussed = true }},
		"not without its builds":   {given: func(s *situation) { oldDraft(s); s.pull.Analysis = nil }},
		"not on partial evidence":  {given: func(s *situation) { s.recovers(); s.a.Problems = unread.Of(errors.New("no answer")) }, want: steps("#900, since some", "the incident of nightly, since some")},
		"not for a dump that has expired": {given: func(s *situation) {
			s.a.Kind = verdict.Infrastructure
			s.a.Findings = []verdict.Finding{{ID: verdict.MissingEvidence, Private: true}}
		}},
		"not with a person's commit": {given: func(s *situation) { s.recovers(); s.pull.Adopted = true }, want: steps("raise a doubt"), says: says("leaves it open")},
		"not once reopened":          {given: func(s *situation) { s.recovers(); s.pull.Reopened = true }, want: steps("raise a doubt")},
		"not a requested one":        {given: func(s *situation) { s.recovers(); s.pull.Marker.RequestedBy = "ada" }, want: steps("raise a doubt")},
		"and doubts only once":       {given: func(s *situation) { s.recovers(); s.pull.Reopened = true; s.said("doubt recovered") }},
	})
}

func TestPlanLeavesAloneWhatIsHalfSeen(t *testing.T) {
	const held = "cannot be read just now"
	halfSeen := func(s *situation) *analyser.Analysis {
		a := *s.a
		a.Problems = unread.Of(unread.StillArriving("build 77"))
		return &a
	}
	runPlanTests(t, map[string]planTest{
		"an incident that another job shows whole": {given: func(s *situation) {
			s.withoutPull()
			s.Incidents = append(s.Incidents, &Incident{Analysis: halfSeen(s)})
		}, want: steps(held)},
		"an incident whose pull request is": {given: func(s *situation) {
			s.pull.HalfSeen = true
			s.incident.Target = &RevertTarget{Commits: []string{"another"}}
		}, want: steps(held)},
		"a recheck":        {given: func(s *situation) { s.pull.HalfSeen = true; s.command("recheck") }, want: steps(held, held)},
		"an analysis":      {given: func(s *situation) { s.command("analyse").Reports = []*analyser.Analysis{halfSeen(s)} }, want: steps(held)},
		"but no dismissal": {given: func(s *situation) { s.pull.HalfSeen = true; s.command("dismiss") }, want: steps("answer", held)},
		"nor what is gone": {given: func(s *situation) { s.withoutPull(); s.a.Problems = unread.Of(fs.ErrPermission) }, want: steps("open a")},
	})
}

func TestPlanReportsAfterTheMerge(t *testing.T) {
	reports := steps("report how the job did")
	runPlanTests(t, map[string]planTest{
		"nothing yet": {given: func(s *situation) { s.merged(); s.builds(3, history.Inconclusive) }},
		"a recovery":  {given: func(s *situation) { s.merged(); s.builds(3, history.PassedTest) }, want: reports, says: says("has recovered")},
		"no help":     {given: func(s *situation) { s.merged(); s.builds(3, history.SameFailure) }, want: reports, says: says("did not help")},
		"only once":   {given: func(s *situation) { s.merged(); s.builds(3, history.PassedTest); s.said(OutcomeKey) }},
		"that it was undone": {given: func(s *situation) {
			s.merged()
			s.pull.PutBack = &PutBack{Change: gitops.Commit{PullRequest: 503}, Position: 4}
			s.builds(4, history.SameFailure)
		}, want: steps("say that #503 has undone #900")},
	})
}

func TestPlanHoldsBackWhatWouldPassALimit(t *testing.T) {
	runPlanTests(t, map[string]planTest{
		"pull requests in a run": {given: func(s *situation) { s.withoutPull(); s.Limits.PullsPerRun = 0 }, want: steps("pull_requests_per_run")},
		"pull requests in a day": {given: func(s *situation) { s.withoutPull(); s.SpentToday[pullBudget] = 5 }, want: steps("pull_requests_per_day")},
		"comments in a run": {given: func(s *situation) {
			s.Limits.CommentsPerRun = 1
			s.command("help")
			s.command("help")
		}, want: steps("help in #900", "comments_per_run")},
		"comments in a day": {given: func(s *situation) { s.failsAgain(); s.SpentToday[commentBudget] = 60 }, want: steps("comments_per_day")},
		"but no edit":       {given: func(s *situation) { s.failsAgain(); s.said(evidenceKey); s.Limits.CommentsPerDay = 0 }, want: steps("cite")},
	})
	s := newSituation(t)
	s.command("analyse").ByAuthor = true
	if got := Steps(s.State, Progress{})[0].cost(); got != (Cost{authorReplyBudget: 1}) {
		t.Errorf("a reply to an author costs %v", got)
	}
}

func TestAdviceFollowsThePullRequest(t *testing.T) {
	dismissed := func(reason string) func(*situation) {
		return func(s *situation) {
			s.closed("")
			s.pull.Marker.Dismissed = &Dismissal{By: "ada", Reason: reason}
		}
	}
	for want, given := range map[string]func(*situation){
		"Review the open revert of #501: https://":                                              func(*situation) {},
		"Wait for a build with the merged revert":                                               (*situation).merged,
		"Look further than #501, whose revert was withdrawn because the presubmit failed alike": func(s *situation) { s.closed(refuted) },
		"#501 is still the best suspect":                                                        func(s *situation) { s.closed(aged) },
		"The revert of #501 was closed":                                                         func(s *situation) { s.closed("") },
		"Ask ada":                                                                               dismissed(""),
		`Wait for the fix. ada dismissed the revert of #501, saying "Rolling forward today"`: dismissed("Rolling forward today"),
		`ada dismissed the revert of #501, saying "it doesn't fix 'x'"`:                      dismissed("it doesn't fix `x`"),
	} {
		s := newSituation(t)
		given(s)
		if got := s.AdviceFor(s.incident); !strings.HasPrefix(got, want) {
			t.Errorf("the advice is %q, want %q", got, want)
		}
	}
}
