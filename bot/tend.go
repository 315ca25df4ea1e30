package bot

import (
	"fmt"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/prose"
	"github.com/ci-analyser/ci-analyser/report"
)

// The keys of comments that a pull request gets at most once.
const (
	evidenceKey = "evidence"
	readyKey    = "ready"
	outcomeKey  = "outcome"
	passedKey   = "passed "
)

// tend returns what is due for one of the bot's pull requests.
func (s state) tend(p *pull) []step {
	switch {
	case p.Merged:
		return reportOutcome(p)
	case !p.Open:
		return nil
	case p.reopened && (p.marker.Withdrawn != "" || p.marker.Dismissed != nil):
		m := p.marker
		m.Withdrawn, m.Dismissed = "", nil
		return []step{p.step("record the reopening of", p.remember(m))}
	case p.marker.Build == "" && p.analysis != nil:
		return []step{p.step("record the failure behind", p.remember(p.marker.answering(p.analysis)))}
	}
	// One that stays open despite a doubt is looked after like any other.
	if why, found := s.doubt(p); found {
		if steps := retract(p, why); len(steps) > 0 {
			return steps
		}
	}
	evidence := citeNewFailures(p)
	if s.needsRebuild(p, len(evidence) > 0) {
		// The presubmit's word is about a head that is going.
		return append([]step{p.step("rebuild the branch of", p.rebuild(p.revert, p.marker.Whole))}, evidence...)
	}
	return slices.Concat(evidence, s.noteSkipped(p), s.promote(p), askForTrial(p))
}

// remember records m in p's description.
func (p *pull) remember(m marker) rewrite { return rewrite{number: p.Number, was: p.marker, marker: m} }

// citeNewFailures keeps the one evidence comment current.
func citeNewFailures(p *pull) []step {
	if p.analysis == nil {
		return nil
	}
	known := slices.Concat(p.marker.Cited, p.said[evidenceKey].Cited)
	fresh := slices.DeleteFunc(cited(p.analysis), func(id string) bool { return slices.Contains(known, id) })
	if len(fresh) == 0 {
		return nil
	}
	all := slices.Concat(p.said[evidenceKey].Cited, fresh)
	opening := report.Say("So far %s failed alike. The bot edits this comment as more do.", prose.Count(len(p.analysis.History.Failures), "build"))
	st := p.say("cite "+prose.Count(len(fresh), "more failed build")+" in", marker{Key: evidenceKey, Cited: all[max(0, len(all)-maxCited):]}, report.Evidence(p.analysis, opening))
	st.publishes = p.analysis
	return []step{st}
}

// needsRebuild is slow to say yes, since every push drops lgtm and aborts the running jobs.
func (s state) needsRebuild(p *pull, newFailure bool) bool {
	undisturbed := !p.labelled("lgtm") && p.trial.silent()
	return !p.adopted && p.revert.Patch != "" && (p.head.Conflicts || s.behind(p) && newFailure && undisturbed)
}

func (s state) behind(p *pull) bool { return p.head.Base != s.origin.Tip }

// noteSkipped tells when a rebuilt branch reverts less than the description says.
func (s state) noteSkipped(p *pull) []step {
	key := fmt.Sprint("skipped ", len(p.revert.Skipped))
	if s.behind(p) || len(p.revert.Skipped) <= p.marker.Skipped || p.has(key) {
		return nil
	}
	text := report.Note(report.Say("Some images have moved on since this was opened, so the branch now reverts less.")).Then(report.Caveats(p.revert))
	return []step{p.say("name the images that moved on in", marker{Key: key}, text)}
}

// promote acts on good news: it marks a draft ready, or reports a pass that does not yet prove anything.
func (s state) promote(p *pull) []step {
	if p.analysis == nil {
		return nil
	}
	trial := report.Link(p.analysis.Job.Presubmit, p.trial.build.Link())
	var reason report.Line
	// A pass proves something only if the job fails on a commit that differs by the revert alone.
	control := slices.IndexFunc(p.analysis.History.Failures, func(b verdict.BuildRef) bool { return p.trial.position > 0 && b.Position >= p.trial.position })
	switch {
	case p.trial.outcome == passed && control >= 0:
		b := p.analysis.History.Failures[control]
		reason = report.Say("With this revert %s passed what was failing. Without it, build %s failed alike on %s, which is the revert's base or later.",
			trial, report.Link(b.ID, b.URL), gitops.Short(b.Commit))
	case p.analysis.Action == verdict.Revert && accuses(p.analysis, p.change.ID):
		reason = report.Say("%s", p.analysis.Summary)
	}
	switch key := passedKey + p.Head; {
	case reason != nil && p.marker.Draft && !p.has(readyKey):
		proposal := p.proposal()
		proposal.Confirmed = reason
		description := p.remember(p.marker)
		description.proposal = s.complete(proposal)
		return []step{p.step("mark as ready", ready{p.Number, p.Head}, description,
			p.comment(marker{Key: readyKey, Cited: []string{p.trial.build.ID}}, report.Note(report.Say("This is no longer an experiment. %s", reason))))}
	case p.trial.outcome != passed || p.has(key) || slices.Contains(p.said[readyKey].Cited, p.trial.build.ID):
		return nil
	case control >= 0:
		return []step{p.say("report the presubmit's pass in", marker{Key: key}, report.Note(reason))}
	default:
		return []step{p.say("report the presubmit's pass in", marker{Key: key}, report.Note(report.Say(
			"With this revert %s passed what was failing. The job has not yet failed on the revert's base, so another change may be the cure. The bot waits for its next build.", trial)))}
	}
}

// askForTrial asks for the presubmit on each head once, and once more if it says nothing.
func askForTrial(p *pull) []step {
	if p.analysis == nil || p.analysis.Job.Presubmit == "" {
		return nil
	}
	name := p.analysis.Job.Presubmit
	ask := comment{number: p.Number, body: report.Note(report.ProwCommand("/test " + name))}
	what := "ask for " + name + " on"
	switch {
	case p.trial.outcome == untried && p.labelled("needs-ok-to-test"):
		what = "say that /ok-to-test is needed on"
		ask = p.comment(marker{Key: "needs ok-to-test"}, report.Note(report.Say(
			"%s can test this revert, but Prow does not trust the bot's account. Once a member comments `/ok-to-test`, the bot asks for it.", report.Code(name))))
	case p.trial.outcome == untried:
		// A request from before Prow trusted the pull request was ignored, and does not count.
		ask.marker.Key = fmt.Sprint("test ", p.Head, " ", p.labelled("ok-to-test"))
	case p.trial.outcome == inconclusive:
		what, ask.marker.Key = "ask once more for "+name+" on", "retest "+p.Head
		ask.body = report.Note(report.Say("%s says nothing about the failure, so the bot asks once more.", report.Link("The last run", p.trial.build.Link()))).Then(ask.body)
	default:
		return nil
	}
	if p.has(ask.marker.Key) {
		return nil
	}
	return []step{p.step(what, ask)}
}

// reportOutcome tells once whether the first telling build after the merge recovered.
func reportOutcome(p *pull) []step {
	if p.has(outcomeKey) || p.analysis == nil || p.position == 0 {
		return nil
	}
	for _, b := range p.analysis.History.Builds {
		text := "The job has recovered: build %s, of %s, holds this revert and passed."
		if b.Outcome == verdict.SameFailure {
			text = "This revert did not help: build %s, of %s, holds it and failed alike. The change may have been innocent."
		} else if b.Outcome != verdict.PassedTest {
			continue
		}
		if b.Position >= p.position {
			return []step{p.say("report how the job did after", marker{Key: outcomeKey}, report.Note(report.Say(text, report.Link(b.ID, b.URL), b.Day())))}
		}
	}
	return nil
}
