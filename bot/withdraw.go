package bot

import (
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/report"
)

// draftLife is how long a draft may wait with no test and no answer.
const draftLife = 7 * day

// A cause is why a revert no longer stands. Markers store it.
type cause string

const (
	refuted   cause = "presubmit-failed-alike"
	cleared   cause = "cleared"
	movedOn   cause = "moved-on"
	recovered cause = "recovered"
	elsewhere cause = "points-elsewhere"
	aged      cause = "aged"
)

// A doubt is a cause with its counter-example.
type doubt struct {
	cause cause
	text  report.Line
}

// doubt returns the first reason why p should not merge. What could not be read is never one.
func (s state) doubt(p *pull) (doubt, bool) {
	for _, find := range []func(*pull) doubt{refutation, alibi, supersession, betterSuspect, s.neglect} {
		if d := find(p); d.cause != "" {
			return d, true
		}
	}
	// A run that recorded the withdrawal stopped before it closed.
	return doubt{p.marker.Withdrawn, report.Say("The evidence no longer supported it when the bot last looked.")}, p.marker.Withdrawn != ""
}

func refutation(p *pull) doubt {
	if p.trial.outcome != failedAlike {
		return doubt{}
	}
	return doubt{refuted, report.Say("The presubmit's build %s has this revert, and failed alike.", report.Link(p.trial.build.ID, p.trial.build.Link()))}
}

func alibi(p *pull) doubt {
	if p.analysis == nil {
		return doubt{}
	}
	for _, c := range p.analysis.Cleared {
		if c.ID == p.change.ID {
			return doubt{cleared, report.Say("The change is cleared by build %s. %s", report.Link(c.By.ID, c.By.URL), c.Reason)}
		}
	}
	return doubt{}
}

func supersession(p *pull) doubt {
	accusedMoved := p.analysis != nil && accuses(p.analysis, p.change.ID) && p.analysis.Failed(verdict.OnBranch)
	switch {
	case len(p.revert.Skipped) > 0 && (p.revert.Patch == "" || accusedMoved):
		skipped := p.revert.Skipped[0]
		text := report.Say("The image has moved on: %s no longer has %s.", report.Code(skipped.File), report.Code(skipped.After))
		if skipped.Now != "" {
			text = report.Say("%s It now has %s.", text, report.Code(skipped.Now))
		}
		return doubt{movedOn, text}
	case p.revert.Patch == "" && p.head.Conflicts:
		return doubt{movedOn, report.Say("The branch conflicts, and cannot be rebuilt: %s", report.Code(p.revert.Refusal))}
	}
	return doubt{}
}

func betterSuspect(p *pull) doubt {
	a := p.analysis
	if a == nil || len(a.Problems) > 0 || a.Failed(verdict.LogSeen) {
		return doubt{}
	}
	own := slices.IndexFunc(a.Suspects, func(s verdict.Suspect) bool { return slices.Contains(s.Commits, p.change.ID) })
	stale := slices.IndexFunc(a.Findings, func(f verdict.Finding) bool { return f.ID == conditions.StaleCondition })
	build := report.Link(a.Build.ID, a.Build.Link())
	switch r := a.History.Recovery; {
	case r != nil:
		return doubt{recovered, report.Say("The job recovered without this revert: build %s, of %s, passed.", report.Link(r.ID, r.URL), r.Day())}
	case stale >= 0:
		return doubt{elsewhere, report.Say("Build %s points elsewhere. %s", build, a.Findings[stale].Summary)}
	case a.Kind == verdict.Flake, a.Kind == verdict.Infrastructure, a.Window != nil && (own < 0 || !p.marker.Strong && a.Suspects[0].Link > a.Suspects[own].Link):
		return doubt{elsewhere, report.Say("Build %s points elsewhere. %s", build, a.Summary)}
	}
	return doubt{}
}

func (s state) neglect(p *pull) doubt {
	tested := !p.trial.silent()
	for key := range p.said {
		tested = tested || strings.HasPrefix(key, passedKey)
	}
	// Without its builds there is no knowing that it would not be ready by now.
	unproven := p.analysis != nil && len(p.analysis.Problems) == 0 && p.analysis.Action != verdict.Revert
	if !p.Draft || !unproven || tested || p.answered || s.now.Sub(p.Created) < draftLife {
		return doubt{}
	}
	return doubt{aged, report.Say("This draft has gone untested and unanswered for 7 days. It comes back by itself only if the evidence singles the change out.")}
}

// retract withdraws p or, if a person has taken it in hand, tells them why it would.
func retract(p *pull, d doubt) []step {
	if p.theirsToClose() {
		if key := "doubt " + string(d.cause); !p.has(key) && d.cause != aged {
			return []step{p.say("raise a doubt in", marker{Key: key}, report.Note(d.text, report.Say("A person has taken this pull request in hand, so the bot leaves it open.")))}
		}
		return nil
	}
	m := p.marker
	m.Withdrawn = d.cause
	// The marker comes first: a pull request that is closed without it reads as dismissed.
	return []step{p.step("withdraw", p.remember(m),
		p.comment(marker{Key: "withdrawn"}, report.Note(report.Say("Withdrawn. %s", d.text), report.Say("To have it proposed again, comment `/ci-analyser revert`."))),
		closure{p.Number, p.Head})}
}
