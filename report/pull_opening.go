package report

import (
	"cmp"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/link"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
	"github.com/ci-analyser/ci-analyser/prow"
)

func (p Proposal) firstScreen() []block {
	const dismiss = "If it is wrong, comment `/ci-analyser dismiss REASON`."
	a := p.Analysis
	opening := Say("This reverts %s.", p.reverted())
	if p.RequestedBy != "" {
		opening = Say("This reverts %s, as %s asked. The bot does not claim that it is at fault.", p.reverted(), Code(p.RequestedBy))
	}
	if a == nil {
		return []block{opening}
	}
	fs := symptoms(a)
	fs.add("Advice", modelsAdvice(a))
	fs.add("Inside", likeliestInside(a, p.suspect()))
	fs.add("Private", privateEvidence(a, p.suspect()))
	fs.add("Tested", p.tested())
	if p.RequestedBy == "" {
		opening = Say("%s %s %s", strong(p.certainty()), opening, sentence(a, a.Summary))
		if leadsWithDiagnosis(a) && !a.Diagnosis.Blames(p.suspect().Suspect) {
			opening = Say("%s %s", strong("A model that looked into the failure points elsewhere."), opening)
		}
		fs.add("Do", Say("%s %s", sentence(a, cmp.Or(a.ToBeReady, p.plainAdvice())), dismiss))
	}
	return append([]block{opening, fs}, p.doubts().orNothing()...)
}

// certainty says how sure the bot is of the change, and of its revert.
func (p Proposal) certainty() string {
	a, s := p.Analysis, p.suspect()
	switch {
	case p.isReady() && s.ProvenBy == verdict.ByTest:
		return "Tested, and ready to merge."
	case p.isReady():
		return "Proven by the error, and ready for review."
	case s.ProvenBy != "" && a.Action == verdict.Draft:
		return "A draft: the cause is proven, but this revert may not be safe."
	case s.Link == link.Strong || s.Diagnosed == verdict.High:
		return "A draft: a strong lead, but no proof."
	}
	return "A draft: only a weak lead."
}

func (p Proposal) isReady() bool {
	return p.Analysis.Action == verdict.Revert && p.Analysis.Suspects[0].ID == p.suspect().ID
}

// plainAdvice is for a revert of which the verdict does not say what would make it ready.
func (p Proposal) plainAdvice() string {
	if p.isReady() {
		return "Review and merge it."
	}
	return "Test it before merging."
}

// tested says what the presubmit's runs with this revert have shown, short of a proof.
func (p Proposal) tested() Line {
	a := p.Analysis
	suspect := p.suspect()
	switch {
	case suspect.ProvenBy == verdict.ByTest:
		return nil // the summary says it
	case suspect.Refuted != "":
		return sentence(a, suspect.Refuted)
	}
	for _, trial := range slices.Backward(a.History.Trials) {
		if !slices.Contains(trial.Reverts, cmp.Or(suspect.ID, p.Change.ID)) {
			continue
		}
		build := Link(trial.ID, trial.URL)
		switch {
		case trial.Outcome == history.PassedTest:
			return Say("The presubmit's build %s got through what was failing.", build)
		case trial.Outcome == history.SameFailure:
			return Say("The presubmit's build %s failed in the same way.", build)
		case trial.Result == prow.Pending:
			return Say("Not yet: the presubmit's build %s is running.", build)
		}
		return Say("Not yet: the presubmit's build %s did not reach what was failing.", build)
	}
	return Say("Not yet: no build has run with this revert.")
}

// doubts lists what speaks against the change being the cause, what makes its revert unsafe, and the other suspects.
func (p Proposal) doubts() bullets {
	a := p.Analysis
	var doubts bullets
	for _, remark := range p.suspect().Against {
		doubts = append(doubts, item{Line: Say("%s %s", strong("Against:"), sentence(a, remark))})
	}
	if p.RequestedBy != "" || p.isReady() {
		return doubts
	}
	for _, check := range a.Objections() {
		switch {
		case check.Name == verdict.Proven: // the opening says so
		case check.Name != verdict.NothingLeft:
			doubts = append(doubts, item{Line: sentence(a, check.Sentence)})
		case !p.Whole:
			doubts = append(doubts, item{Line: p.whatStays()})
		}
	}
	var rivals []Line
	for _, s := range list.First(p.otherSuspects(), maxListed) {
		rivals = append(rivals, Say("%s (%s)", suspectName(a, s), standing(s)))
	}
	if len(rivals) > 0 {
		doubts = append(doubts, item{Line: Say("Other suspects: %s.", join(rivals, ", "))})
	}
	return doubts
}

// whatStays says that the revert is of a part of its change, and how to undo the rest if the bot can.
func (p Proposal) whatStays() Line {
	line := Say("%s The rest of %s stays deployed, and no build has run the old versions with it.", strong("This undoes only part of the change."), p.changeName())
	if len(p.suspect().Later) > 0 {
		return line // a whole revert would conflict with the later bumps
	}
	return Say("%s Comment `/ci-analyser revert --whole` to undo all of it instead.", line)
}

// privateEvidence says what may be told of a suspect's link if that is withheld, and how to see the rest. It is nil otherwise.
func privateEvidence(a *analyser.Analysis, s verdict.Suspect) Line {
	i := slices.IndexFunc(s.For, func(r link.Reason) bool { return r.Log.Text == privacy.Withheld })
	if i < 0 {
		return nil
	}
	reason := s.For[i]
	component := Say("the change")
	if j := slices.IndexFunc(s.Pins, func(pin gitops.PinChange) bool { return pin.After == reason.Pin && pin.Component != "" }); j >= 0 {
		component = Line{Code(s.Pins[j].Component)}
	}
	shows := Say("text that is not published points to %s.", component)
	if reason.Log.PodReason != "" {
		shows = Say("a dump has a pod in %s, which points to %s.", Code(reason.Log.PodReason), component)
	}
	command := "ci-analyser analyse " + cmp.Or(a.Build.Link(), "BUILD")
	if !slices.ContainsFunc(a.Dumps, func(d analyser.Dump) bool { return d.Listed }) && !bool(a.Build.Private) {
		command += " --evidence DUMP"
	}
	return Say("%s To see it, run %s with access to it.", shows, Code(command))
}
