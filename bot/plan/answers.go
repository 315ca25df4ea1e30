package plan

import (
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/internal/inert"
	"github.com/ci-analyser/ci-analyser/report"
)

func onlyOnOpenRevert(plan func(State, *Command) Step) func(State, *Command) Step {
	return func(s State, c *Command) Step {
		if !c.Pull.IsRevert() || !c.Pull.Open {
			return c.reply("%s works only on an open revert of the bot's.", report.Code(c.Name))
		}
		return plan(s, c)
	}
}

func (State) answerHelp(c *Command) Step {
	opening := report.Say("Start a line of a comment with one of these.")
	if c.Name != "help" && c.Name != "" {
		opening = report.Say("%s is not a command. %s", report.Code(inert.Line(c.Name, 40)), opening)
	}
	return c.answer(report.Help(opening, commandList()))
}

func (State) answerAnalyse(c *Command) Step {
	text := report.Note(c.Remarks...)
	for _, a := range c.Reports {
		text = text.Then(report.Chapter(a.Build.ShortName(a.Build.Job), nil)).Then(report.Analysis(a))
	}
	return c.answer(text)
}

// answerRecheck only reports. What follows from the evidence is done by reconcileRevert, in the same round.
func (s State) answerRecheck(c *Command) Step {
	p := c.Pull
	if reason, found := s.findWithdrawReason(p); found {
		return c.reply("Checked again, and this revert no longer stands. %s", reason.text)
	}
	switch {
	case p.Analysis != nil:
		return c.answer(report.Evidence(p.Analysis, report.Say("Checked again, and nothing refutes this revert.")).Then(report.Note(c.Remarks...)))
	case p.Marker.Build != "":
		return c.reply("The builds behind this revert can no longer be read, so nothing has changed.")
	}
	return c.reply("This revert was requested, and no failure is tied to it. It still applies.")
}

const adoptedRefusal = "A person has committed to this branch, and the bot never pushes over that."

func (s State) answerRebase(c *Command) Step {
	p := c.Pull
	done := report.Note(report.Say("The branch is now on the tip of %s.", report.Code(s.Origin.Branch)))
	switch {
	case p.OffBranch:
		return c.reply("%s", s.changeLeftBranch(p))
	case !s.isBehind(p):
		return c.answer(done)
	case p.Adopted:
		return c.reply(adoptedRefusal)
	case p.Revert.Patch == "":
		return c.reply("The revert cannot be made on the tip: %s", report.Code(p.Revert.Refusal))
	}
	return c.answer(done, p.editMarker(p.recordTrial), p.rebuild(p.Revert, p.Marker.Whole))
}

func (State) answerDismiss(c *Command) Step {
	p := c.Pull
	if !p.IsOwn() || p.Merged {
		return c.reply("`dismiss` works only on an unmerged pull request of the bot's.")
	}
	d := Dismissal{By: c.Author, Reason: inert.Line(inert.Terminal(c.Rest), 300)}
	lines := []report.Line{report.Say("Dismissed by %s.", report.Code(d.By))}
	if d.Reason != "" {
		lines[0] = report.Say("Dismissed by %s: %s", report.Code(d.By), report.Code(d.Reason))
	}
	if p.IsRevert() {
		lines = append(lines, report.Say("The bot will not propose it again unless someone comments `/ci-analyser revert`."))
	}
	return c.answer(report.Note(lines...), p.editMarker(func(m *Marker) { m.Dismissed = &d }), ClosePull{Number: p.Number})
}

func (s State) answerRevert(c *Command) Step {
	target, p := c.Target, c.Pull
	if target == nil {
		return c.answer(report.Note(c.Remarks...))
	}
	for _, attempt := range target.Attempts {
		if attempt.Marker.Command == c.key {
			text := report.Note(report.Say("Opened %s.", report.PullRequest(attempt.Number)))
			return c.answer(text, AddTriage{Branch: attempt.Branch, Revert: target.Revert})
		}
	}
	existing := target.Theirs
	if last := target.LastAttempt(); last != nil && last.Open {
		existing = last
	}
	isOpenElsewhere := !p.Open && existing != nil
	eitherIsOneComponent := isOpenElsewhere && (c.isOneComponent() || existing.Marker.isOneComponent())
	switch {
	case p.Open && c.Scope == Scope{} && !p.Marker.isOneComponent():
		return c.reply("This revert is open already. `/ci-analyser revert --whole` would undo the whole change.")
	case eitherIsOneComponent && existing.IsRevert():
		return c.reply("%s reverts %s already. To change that, give the command there.", report.PullRequest(existing.Number), existing.Marker.describe())
	case isOpenElsewhere:
		return c.reply("%s reverts this already.", report.PullRequest(existing.Number))
	case len(target.Revert.Conflicts) > 0:
		return c.reply("It cannot be reverted whole, since `--whole` undoes no later change: %s", report.Code(target.Revert.Refusal))
	case target.Revert.Patch == "" && c.Scope != Scope{}:
		return c.reply("It cannot be reverted: %s", report.Code(target.Revert.Refusal))
	case target.Revert.Patch == "":
		return c.reply("There is no pinned version to put back: %s `/ci-analyser revert --whole` would undo the whole change.",
			report.Code(strings.TrimSuffix(target.Revert.Refusal, ".")+"."))
	case p.Open && p.Adopted:
		return c.reply(adoptedRefusal)
	case p.Open:
		return s.changeScope(c)
	}

	m := Marker{RequestedBy: c.Author}
	m.Scope = c.Scope
	m.Command = c.key
	var failure *analyser.Analysis
	if !p.Merged { // it repeats a closed one of the bot's
		failure = p.Analysis
		m.Original = p.Marker.Original
	}
	return s.openRevert(m, target, failure) // the reply waits for the next round, which knows the new number
}

// changeScope rebuilds an open revert so that it undoes as much as the command says.
func (s State) changeScope(c *Command) Step {
	p, target := c.Pull, c.Target
	m := p.Marker
	m.Scope = c.Scope
	m.Skipped = len(target.Revert.Skipped)
	m.RequestedBy = c.Author
	edit := p.editText(s.revertText(m, target.Change, target.Revert, p.Analysis))
	edit.to = m
	edit.title = revertTitle(target.Change, target.Revert, m.Whole, p.Analysis)
	return c.answer(report.Note(report.Say("The branch now reverts %s.", m.describe())), p.rebuild(target.Revert, m.Whole), edit)
}
