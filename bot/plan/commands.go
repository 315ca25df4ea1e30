package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/gitops/github"
	"github.com/ci-analyser/ci-analyser/internal/inert"
	"github.com/ci-analyser/ci-analyser/report"
)

// A verb is a command that people can give.
type verb struct {
	names     []string
	arguments string
	does      string
	// openToAuthor lets a pull request's author give it there, with no arguments.
	openToAuthor bool
	// weighsEvidence makes it wait while some of that cannot be read.
	weighsEvidence bool
	plan           func(State, *Command) Step
}

// verbs is the one table from which commands are dispatched and listed.
func verbs() []verb {
	return []verb{{
		names: []string{"analyse", "analyze"}, arguments: " [URL]",
		does:         "Reports on that build or, with no URL, on this pull request's failed Prow jobs",
		openToAuthor: true, weighsEvidence: true, plan: State.answerAnalyse,
	}, {
		names: []string{"revert"}, arguments: " [--whole or --only NAME]",
		does: "Opens the revert of this merged pull request, or proposes a closed one of the bot's again. `--whole` undoes more than its pinned versions, and `--only` just one of them",
		plan: State.answerRevert,
	}, {
		names: []string{"recheck"}, arguments: " [what you know]",
		does:           "Weighs the evidence for this revert again. A model, if there is one, investigates afresh and is told the text",
		weighsEvidence: true, plan: onlyOnOpenRevert(State.answerRecheck),
	}, {
		names: []string{"rebase"},
		does:  "Rebuilds this revert on the branch's tip",
		plan:  onlyOnOpenRevert(State.answerRebase),
	}, {
		names: []string{"dismiss"}, arguments: " [reason]",
		does: "Closes this pull request of the bot's for good",
		plan: State.answerDismiss,
	}, {
		names: []string{"help"},
		does:  "Lists these commands",
		plan:  State.answerHelp,
	}}
}

func commandList() []report.Command {
	var all []report.Command
	for _, v := range verbs() {
		all = append(all, report.Command{Usage: "/ci-analyser " + v.names[0] + v.arguments, Does: v.does})
	}
	return all
}

// A Command is an unanswered call from someone who may make it, with what has been observed for it.
type Command struct {
	Call
	verb   verb
	Author string
	// ByAuthor says that it is allowed only because it is from the pull request's author.
	ByAuthor bool
	// key is that of the reply: "reply 123.1" for the first command of comment 123.
	key  string
	Pull *Pull

	// Remarks open the reply. They say what could not be done.
	Remarks []report.Line
	// For analyse:
	Reports []*analyser.Analysis
	// For revert; target is nil if it is refused:
	Target *RevertTarget
	Scope
}

// mistypedSuffix ends the key of the reply to an unknown command, so that the
// comment still gets its answer once it is corrected.
const mistypedSuffix = " mistyped"

// CommandsIn returns the commands of a comment, with nothing observed yet.
func CommandsIn(comment github.Comment) []*Command {
	var commands []*Command
	for i, call := range parseCalls(comment.Body) {
		commands = append(commands, newCommand(comment, i, call))
	}
	return commands
}

// newCommand returns the command for a comment's call at an index.
func newCommand(comment github.Comment, index int, call Call) *Command {
	c := &Command{Call: call, Author: comment.Author.Login, key: fmt.Sprintf("reply %d.%d", comment.ID, index+1)}
	for _, v := range verbs() {
		if slices.Contains(v.names, call.Name) {
			c.verb = v
			c.Name = v.names[0]
			return c
		}
	}
	c.verb = verb{names: []string{"unknown command"}, plan: State.answerHelp}
	c.key += mistypedSuffix
	return c
}

// IsOpenToAuthor reports whether a pull request's author may give the command there.
func (c *Command) IsOpenToAuthor() bool { return c.verb.openToAuthor && c.Rest == "" }

// IsAnswered reports whether the command has its reply, given a test for the bot's comments.
func (c *Command) IsAnswered(hasComment func(key string) bool) bool {
	return hasComment(c.key) || hasComment(strings.TrimSuffix(c.key, mistypedSuffix))
}

// subjects returns the commit or the branch whose pull request the command may alter.
func (c *Command) subjects() []string {
	switch {
	case c.Target != nil:
		return []string{c.Target.Change.ID}
	case c.Pull.IsOwn() && (c.Name == "dismiss" || c.Name == "rebase"):
		return c.Pull.subjects()
	}
	return nil
}

// answer is the step that makes the writes and then replies. The reply comes last
// because it is what marks the command as done.
func (c *Command) answer(text report.Document, writes ...Write) Step {
	m := commentMarker(c.key)
	for _, a := range c.Reports {
		m.Cited = append(m.Cited, a.Build.ID)
		m.Diagnosis = cmp.Or(m.Diagnosis, a.Diagnosis.ToKeep())
	}
	if c.ByAuthor {
		m.Kind = AuthorReply
		m.RequestedBy = c.Author
	}
	action := fmt.Sprintf("answer %s's %s in", c.Author, c.verb.names[0])
	return c.Pull.step(action, append(writes, c.Pull.comment(m, text))...)
}

// reply answers with one sentence.
func (c *Command) reply(format string, args ...any) Step {
	return c.answer(report.Note(report.Say(format, args...)))
}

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
			return c.answer(report.Note(report.Say("Opened %s.", report.PullRequest(attempt.Number))), AddTriage{Branch: attempt.Branch, Revert: target.Revert})
		}
	}
	existing := target.Theirs
	if last := target.LastAttempt(); last != nil && last.Open {
		existing = last
	}
	switch {
	case p.Open && c.Scope == Scope{} && !p.Marker.isOneComponent():
		return c.reply("This revert is open already. `/ci-analyser revert --whole` would undo the whole change.")
	case !p.Open && existing != nil && existing.IsRevert() && (c.isOneComponent() || existing.Marker.isOneComponent()):
		return c.reply("%s reverts %s already. To change that, give the command there.", report.PullRequest(existing.Number), existing.Marker.describe())
	case !p.Open && existing != nil:
		return c.reply("%s reverts this already.", report.PullRequest(existing.Number))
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
