package plan

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/bot/bisect"
	"github.com/ci-analyser/ci-analyser/gitops"
)

var twoGroups = [][]gitops.Commit{{{ID: "a", PullRequest: 501}}, {{ID: "b", PullRequest: 502}}}

// tied makes the incident one of two tied suspects, with no revert.
func (s *situation) tied() {
	s.withoutPull()
	s.a.Kind = verdict.Suspects
	s.a.Action = verdict.None
	s.a.Tied = []string{"a", "b"}
	s.a.Job.Presubmit = "e2e"
	s.incident.Target = nil
	s.incident.Groups = twoGroups
}

// bisecting makes #900 the incident's experiment, with the last of the probes on its branch.
func (s *situation) bisecting(probes ...Probe) {
	s.tied()
	s.pull.Marker.Kind = ExperimentDescription
	s.pull.Marker.experimentFields = experimentFields{Presubmit: "e2e", Groups: [][]string{{"a"}, {"b"}}, Probes: probes}
	s.pull.Groups = twoGroups
	s.pull.Pushed.Commits = []gitops.BranchCommit{{Message: probeMessage(s.pull.Marker)}}
	s.Pulls = []*Pull{s.pull}
	s.incident.Experiments = []*Pull{s.pull}
}

func probeOf(from, to int, result bisect.Result) Probe {
	return Probe{Probe: bisect.Probe{From: from, To: to}, Result: result}
}

func TestPlanRunsAnExperiment(t *testing.T) {
	baseline := func(then func(*situation)) func(*situation) {
		return func(s *situation) {
			s.bisecting(Probe{})
			then(s)
		}
	}
	unpushed := func(then func(*situation)) func(*situation) {
		return func(s *situation) {
			s.bisecting(probeOf(0, 0, bisect.Failed), probeOf(1, 2, ""))
			s.pull.Pushed.Commits[0].Message = "Do not merge: run 1 of an experiment"
			s.presubmitEnded(history.SameFailure)
			then(s)
		}
	}
	finished := func(probes ...Probe) func(*situation) { return func(s *situation) { s.bisecting(probes...) } }
	asked := func(s *situation) { s.said(firstRequestKey(s.pull)) }
	atTheCap := func(s *situation) { s.SpentToday[experimentRunBudget] = s.Experiments }
	held, ends := steps("the limit experiments is reached"), steps("end the experiment #900")
	failed := probeOf(0, 0, bisect.Failed)

	runPlanTests(t, map[string]planTest{
		"opens":                         {given: (*situation).tied, want: steps("tests 2 suspects"), says: says("Do not merge", "nothing (the baseline)", "\n/hold")},
		"opens one for two jobs":        {given: func(s *situation) { s.tied(); s.Incidents = append(s.Incidents, s.incident) }, want: steps("tests 2")},
		"opens none at the cap":         {given: func(s *situation) { s.tied(); atTheCap(s) }, want: held},
		"opens none after a closed one": {given: func(s *situation) { s.tied(); s.incident.Experiments = []*Pull{s.pull} }},
		"opens none beside a draft":     {given: func(s *situation) { s.tied(); s.pull.Marker.Draft = true; s.Pulls = []*Pull{s.pull} }, want: steps("ask for e2e")},

		"asks":                            {given: baseline(func(*situation) {}), want: steps("ask for e2e"), says: says("/test e2e")},
		"does not ask at the cap":         {given: baseline(atTheCap), want: held},
		"asks once more without a status": {given: baseline(func(s *situation) { asked(s); s.wait(4 * time.Hour) }), want: steps("ask once more")},
		"records a result": {given: baseline(func(s *situation) { s.presubmitEnded(history.SameFailure) }),
			want: steps("record run 1"), says: says("failed alike", "| 2 | [#502]")},
		"pushes the next probe":      {given: unpushed(func(*situation) {}), want: steps("push run 2"), says: says("This reverts commit b.")},
		"does not push at the cap":   {given: unpushed(atTheCap), want: held},
		"does not push during a run": {given: unpushed(func(s *situation) { s.pull.Run.State = Running })},

		"stops on recovery":            {given: baseline((*situation).recovers), want: ends, says: says("has recovered")},
		"but not during a run":         {given: baseline(func(s *situation) { s.recovers(); s.pull.Run.State = Running })},
		"or just after asking for one": {given: baseline(func(s *situation) { s.recovers(); asked(s) })},
		"stops when no longer tied":    {given: baseline(func(s *situation) { s.a.Tied = nil }), want: ends, says: says("changed the verdict")},
		"stops after a week":           {given: baseline(func(s *situation) { s.wait(8 * day) }), want: ends, says: says("a week has passed")},
		"stops at a person's commit":   {given: baseline(func(s *situation) { s.pull.Adopted = true }), want: ends, says: says("leaves it open")},
		"stops at a conflict":          {given: unpushed(func(s *situation) { s.pull.Revert = gitops.Revert{} }), want: ends, says: says("can no longer be reverted")},
		"leaves a reopened one alone":  {given: baseline(func(s *situation) { s.pull.Reopened = true })},
		"finishes closing":             {given: baseline(func(s *situation) { s.said(endedKey) }), want: steps("close the experiment")},

		"ends if the baseline passes": {given: finished(probeOf(0, 0, bisect.Passed)), want: ends, says: says("passed with nothing reverted")},
		"ends after two silent runs":  {given: finished(probeOf(0, 0, bisect.Inconclusive), probeOf(0, 0, bisect.Inconclusive)), want: ends, says: says("two runs in a row")},
		"ends with the culprit":       {given: finished(failed, probeOf(1, 2, bisect.Failed), probeOf(0, 1, bisect.Passed), failed), want: ends, says: says("comes from #501")},
	})
}

func TestWhichRunsOfAnExperimentTheVerdictGets(t *testing.T) {
	baseline, flaked, passed := probeOf(0, 0, bisect.Failed), probeOf(1, 2, bisect.Failed), probeOf(1, 2, bisect.Passed)
	withoutB := history.Trial{Reverts: []string{"b"}}
	for name, test := range map[string]struct {
		lead   bool
		probes []Probe
		want   []history.Trial
	}{
		"no probe that failed":       {probes: []Probe{baseline, flaked, probeOf(0, 1, bisect.Failed)}, want: []history.Trial{{}}},
		"the proof":                  {probes: []Probe{baseline, flaked, passed, baseline}, want: []history.Trial{{}, withoutB, {}}},
		"no pass if a baseline does": {probes: []Probe{baseline, passed, probeOf(0, 0, bisect.Passed)}, want: []history.Trial{{}, {}}},
		"the lead's failure":         {lead: true, probes: []Probe{flaked}, want: []history.Trial{withoutB}},
		"unless it passed later":     {lead: true, probes: []Probe{flaked, passed}, want: []history.Trial{withoutB}},
	} {
		s := newSituation(t)
		s.bisecting(test.probes...)
		s.pull.Marker.Lead = test.lead
		if diff := cmp.Diff(test.want, s.pull.Trials()); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}
