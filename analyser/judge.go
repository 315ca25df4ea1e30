package analyser

import (
	"cmp"
	"context"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/failure"
	"github.com/ci-analyser/ci-analyser/analyser/signature"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/prow"
)

// judge sets each failed build beside those that passed its step, and signs it.
func (g *gathering) judge(ctx context.Context) error {
	dumps, gaps, err := g.readEvidence(ctx, g.Evidence)
	if err != nil {
		return err
	}
	all := append([]*run{g.subject}, g.others...)
	judged := make([]verdict.Run, len(all))
	for i, r := range all {
		judged[i] = r.Run
		if !r.Read || r != g.subject && r.Result != prow.Failure {
			continue
		}
		records, healthy := baseline(r, all)
		judged[i].Record = r.Record.Against(records...)
		if r == g.subject {
			if test, chronic := newestFailure(r, all); chronic != nil {
				// What the older failure does to clusters is no evidence about this one.
				healthy = append(healthy, chronic.Timelines...)
				judged[i].Record.Failure = new(judged[i].Record.Failure.LeadingWith(test))
			}
		}
		judged[i].Timelines = g.Knowledge.Judge(r.Timelines, healthy)
		if r.Result == prow.Failure {
			judged[i].Signature = signature.Of(judged[i].Record, judged[i].Timelines)
		}
		// The user's dumps join after the signature, which other builds must be able to match.
		if r == g.subject && len(g.Evidence) > 0 {
			judged[i].Timelines = g.Knowledge.Judge(slices.Concat(r.Timelines, dumps), healthy)
		}
	}
	for i, r := range all {
		r.Run = judged[i]
	}
	g.evidence.Findings = append(g.Knowledge.Findings(g.subject.Timelines), gaps...)
	return nil
}

// newestFailure finds a test that has begun to fail, twice running, behind one that
// was failing already. It returns the last build in which only the older one did.
func newestFailure(r *run, all []*run) (test string, chronic *run) {
	if r.Result != prow.Failure {
		return "", nil
	}
	earlier := slices.DeleteFunc(slices.Clone(all), func(other *run) bool {
		ranTests := len(other.Record.Passed) > 0 || other.Record.Failure != nil && len(other.Record.Failure.Tests) > 0
		return other.Job != r.Job || other.Private != r.Private || !other.Started.Before(r.Started) || !ranTests
	})
	slices.SortFunc(earlier, func(a, b *run) int { return b.Started.Compare(a.Started) })
	streak := func(test string) int {
		n := slices.IndexFunc(earlier, func(e *run) bool { return e.Result != prow.Failure || !slices.Contains(e.Record.Failure.Tests, test) })
		return cmp.Or(n+1, len(earlier)+1)
	}
	f := r.Record.Failure
	for _, line := range f.Lines {
		if n := streak(line.Test); line.Test != "" && n >= 2 && n < streak(cmp.Or(test, f.Tests[0])) {
			test, chronic = line.Test, earlier[n-1]
		}
	}
	return test, chronic
}

// baseline returns what the builds that passed r's failing step show, nearest first.
func baseline(r *run, all []*run) (records []failure.Record, timelines []conditions.Timeline) {
	if r.Record.Failure == nil {
		return nil, nil
	}
	passing := slices.DeleteFunc(slices.Clone(all), func(other *run) bool {
		passedStep := slices.ContainsFunc(other.Record.Steps, func(s failure.Step) bool {
			return s.Name == r.Record.Failure.Step && s.Result == failure.StepPassed
		})
		return other == r || !other.Read || other.Job != r.Job || other.Private && !r.Private || other.Result != prow.Success && !passedStep
	})
	slices.SortStableFunc(passing, func(a, b *run) int {
		return cmp.Compare(a.Started.Sub(r.Started).Abs(), b.Started.Sub(r.Started).Abs())
	})
	for _, p := range passing {
		records = append(records, p.Record)
		// The clusters of a build that failed later on are no model of health.
		if p.Result == prow.Success {
			timelines = append(timelines, p.Timelines...)
		}
	}
	return records, timelines
}
