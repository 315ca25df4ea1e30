package bot

import (
	"context"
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
	// observe reads what plan needs beyond the pull request. It may be nil.
	observe func(*observer, context.Context, *command) error
	plan    func(state, *command) step
}

// verbs is the one table from which commands are dispatched and listed.
func verbs() []verb {
	return []verb{{
		names: []string{"analyse", "analyze"}, arguments: " [URL]",
		does:         "Reports on that build or, with no URL, on this pull request's failed Prow jobs",
		openToAuthor: true, observe: (*observer).observeAnalyse, plan: state.answerAnalyse,
	}, {
		names: []string{"revert"}, arguments: " [--whole]",
		does:    "Opens the revert of this merged pull request, or proposes a closed one of the bot's again. `--whole` undoes more than its pinned versions",
		observe: (*observer).observeRevert, plan: state.answerRevert,
	}, {
		names: []string{"recheck"},
		does:  "Weighs the evidence for this revert again",
		plan:  onlyOnOpenRevert(state.answerRecheck),
	}, {
		names: []string{"rebase"},
		does:  "Rebuilds this revert on the branch's tip",
		plan:  onlyOnOpenRevert(state.answerRebase),
	}, {
		names: []string{"dismiss"}, arguments: " [reason]",
		does: "Closes this pull request of the bot's for good",
		plan: state.answerDismiss,
	}, {
		names: []string{"help"},
		does:  "Lists these commands",
		plan:  state.answerHelp,
	}}
}

func commandList() []report.Command {
	var all []report.Command
	for _, v := range verbs() {
		all = append(all, report.Command{Usage: "/ci-analyser " + v.names[0] + v.arguments, Does: v.does})
	}
	return all
}

// A command is an unanswered call from someone who may make it, with what its verb has observed.
type command struct {
	call
	verb   verb
	author string
	// byAuthor says that it is allowed only because it is from the pull request's author.
	byAuthor bool
	// key is that of the reply: "reply 123.1" for the first command of comment 123.
	key  string
	pull *pull

	// remarks open the reply. They say what could not be done.
	remarks []report.Line
	// For analyse:
	reports []*analyser.Analysis
	// For revert; target is nil if it is refused:
	target *revertTarget
	whole  bool
}

// mistypedSuffix ends the key of the reply to an unknown command, so that the
// comment still gets its answer once it is corrected.
const mistypedSuffix = " mistyped"

// newCommand returns the command for a comment's call at an index.
func newCommand(comment github.Comment, index int, call call) *command {
	c := &command{call: call, author: comment.Author.Login, key: fmt.Sprintf("reply %d.%d", comment.ID, index+1)}
	for _, v := range verbs() {
		if slices.Contains(v.names, call.name) {
			c.verb = v
			return c
		}
	}
	c.verb = verb{names: []string{"unknown command"}, plan: state.answerHelp}
	c.key += mistypedSuffix
	return c
}

// isAnswered reports whether the command has its reply, given a test for the bot's comments.
func (c *command) isAnswered(hasComment func(key string) bool) bool {
	return hasComment(c.key) || hasComment(strings.TrimSuffix(c.key, mistypedSuffix))
}

// subjects returns the commit or the branch whose pull request the command may alter.
func (c *command) subjects() []string {
	switch {
	case c.target != nil:
		return []string{c.target.change.ID}
	case c.pull.isOwn() && (c.name == "dismiss" || c.name == "rebase"):
		return c.pull.subjects()
	}
	return nil
}

// answer is the step that makes the writes and then replies. The reply comes last
// because it is what marks the command as done.
func (c *command) answer(text report.Document, writes ...write) step {
	m := commentMarker(c.key)
	for _, a := range c.reports {
		m.Cited = append(m.Cited, a.Build.ID)
	}
	if c.byAuthor {
		m.Kind = authorReply
		m.RequestedBy = c.author
	}
	action := fmt.Sprintf("answer %s's %s in", c.author, c.verb.names[0])
	return c.pull.step(action, append(writes, c.pull.comment(m, text))...)
}

// reply answers with one sentence.
func (c *command) reply(format string, args ...any) step {
	return c.answer(report.Note(report.Say(format, args...)))
}

func onlyOnOpenRevert(plan func(state, *command) step) func(state, *command) step {
	return func(s state, c *command) step {
		if !c.pull.isRevert() || !c.pull.Open {
			return c.reply("%s works only on an open revert of the bot's.", report.Code(c.name))
		}
		return plan(s, c)
	}
}

func (state) answerHelp(c *command) step {
	opening := report.Say("Start a line of a comment with one of these.")
	if c.name != "help" && c.name != "" {
		opening = report.Say("%s is not a command. %s", report.Code(inert.Line(c.name, 40)), opening)
	}
	return c.answer(report.Help(opening, commandList()))
}

func (state) answerAnalyse(c *command) step {
	text := report.Note(c.remarks...)
	for _, a := range c.reports {
		text = text.Then(report.Chapter(a.Build.ShortName(a.Build.Job), nil)).Then(report.Analysis(a))
	}
	st := c.answer(text)
	if len(c.reports) > 0 && !c.byAuthor { // anyone can be an author, and a model's answers cost money
		st.publishes = c.reports[0]
	}
	return st
}

// answerRecheck only reports. What follows from the evidence is done by reconcileRevert, in the same round.
func (s state) answerRecheck(c *command) step {
	p := c.pull
	if reason, found := s.findWithdrawReason(p); found {
		return c.reply("Checked again, and this revert no longer stands. %s", reason.text)
	}
	switch {
	case p.analysis != nil:
		return c.answer(report.Evidence(p.analysis, report.Say("Checked again, and nothing refutes this revert.")))
	case p.marker.Build != "":
		return c.reply("The builds behind this revert cannot be read just now, so nothing has changed.")
	}
	return c.reply("This revert was requested, and no failure is tied to it. It still applies.")
}

const adoptedRefusal = "A person has committed to this branch, and the bot never pushes over that."

func (s state) answerRebase(c *command) step {
	p := c.pull
	done := report.Note(report.Say("The branch is now on the tip of %s.", report.Code(s.origin.Branch)))
	switch {
	case p.offBranch:
		return c.reply("%s", s.changeLeftBranch(p))
	case !s.isBehind(p):
		return c.answer(done)
	case p.adopted:
		return c.reply(adoptedRefusal)
	case p.revert.Patch == "":
		return c.reply("The revert cannot be made on the tip: %s", report.Code(p.revert.Refusal))
	}
	return c.answer(done, p.editMarker(p.recordTrial), p.rebuild(p.revert, p.marker.Whole))
}

func (state) answerDismiss(c *command) step {
	p := c.pull
	if !p.isOwn() || p.Merged {
		return c.reply("`dismiss` works only on an unmerged pull request of the bot's.")
	}
	d := dismissal{By: c.author, Reason: inert.Line(inert.Terminal(c.rest), 300)}
	lines := []report.Line{report.Say("Dismissed by %s.", report.Code(d.By))}
	if d.Reason != "" {
		lines[0] = report.Say("Dismissed by %s: %s", report.Code(d.By), report.Code(d.Reason))
	}
	if p.isRevert() {
		lines = append(lines, report.Say("The bot will not propose it again unless someone comments `/ci-analyser revert`."))
	}
	return c.answer(report.Note(lines...), p.editMarker(func(m *marker) { m.Dismissed = &d }), closePull{number: p.Number})
}

func (s state) answerRevert(c *command) step {
	target, p := c.target, c.pull
	if target == nil {
		return c.answer(report.Note(c.remarks...))
	}
	for _, attempt := range target.attempts {
		if attempt.marker.Command == c.key {
			return c.answer(report.Note(report.Say("Opened %s.", report.PullRequest(attempt.Number))), addTriage{branch: attempt.Branch, revert: target.revert})
		}
	}
	existing := target.theirs
	if last := target.lastAttempt(); last != nil && last.Open {
		existing = last
	}
	switch {
	case p.Open && !c.whole:
		return c.reply("This revert is open already. `/ci-analyser revert --whole` would undo the whole change.")
	case !p.Open && existing != nil:
		return c.reply("%s reverts this already.", report.PullRequest(existing.Number))
	case target.revert.Patch == "" && c.whole:
		return c.reply("It cannot be reverted: %s", report.Code(target.revert.Refusal))
	case target.revert.Patch == "":
		return c.reply("There is no pinned version to put back: %s `/ci-analyser revert --whole` would undo the whole change.",
			report.Code(strings.TrimSuffix(target.revert.Refusal, ".")+"."))
	case p.Open && p.adopted:
		return c.reply(adoptedRefusal)
	case p.Open:
		return s.widenToWhole(c)
	}

	m := marker{RequestedBy: c.author}
	m.Whole = c.whole
	m.Command = c.key
	var failure *analyser.Analysis
	if !p.Merged { // it repeats a closed one of the bot's
		failure = p.analysis
		m.Original = p.marker.Original
	}
	return s.openRevert(m, target, failure) // the reply waits for the next round, which knows the new number
}

// widenToWhole rebuilds an open revert of a change's pins as the revert of all of it.
func (s state) widenToWhole(c *command) step {
	p, target := c.pull, c.target
	update := func(m *marker) {
		m.Whole = true
		m.RequestedBy = c.author
	}
	updated := p.marker
	update(&updated)
	edit := p.editText(s.revertText(updated, target.change, target.revert, p.analysis))
	edit.update = update
	edit.title = revertTitle(target.change, target.revert, true)
	return c.answer(report.Note(report.Say("The branch now reverts the whole change.")), p.rebuild(target.revert, true), edit)
}
