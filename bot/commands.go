package bot

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/inert"
	"github.com/ci-analyser/ci-analyser/report"
)

// A verb is a command that people can give.
type verb struct {
	names     []string
	arguments string
	does      string
	// gather observes what plan needs beyond the pull request. It may be nil.
	gather func(*observer, context.Context, *command) error
	plan   func(state, *command) step
}

// verbs is the one table from which commands are dispatched and listed. The last
// answers whatever the others do not.
func verbs() []verb {
	return []verb{
		{[]string{"analyse", "analyze"}, " [URL]", "Reports on that build or, with no URL, on this pull request's failed Prow jobs", (*observer).gatherReports, state.answerAnalyse},
		{[]string{"revert"}, " [--whole]", "Opens the revert of this merged pull request, or proposes a closed one of the bot's again. `--whole` undoes more than the images", (*observer).gatherRevert, state.answerRevert},
		{[]string{"recheck"}, "", "Weighs the evidence for this revert again", nil, onOwn(state.answerRecheck)},
		{[]string{"rebase"}, "", "Rebuilds this revert on the branch's tip", nil, onOwn(state.answerRebase)},
		{[]string{"dismiss"}, " [reason]", "Closes this revert for good", nil, state.answerDismiss},
		{[]string{"help"}, "", "Lists these commands", nil, state.answerHelp},
	}
}

func verbFor(name string) verb {
	all := verbs()
	if i := slices.IndexFunc(all, func(v verb) bool { return slices.Contains(v.names, name) }); i >= 0 {
		return all[i]
	}
	return all[len(all)-1]
}

func usages() []report.Command {
	var all []report.Command
	for _, v := range verbs() {
		all = append(all, report.Command{Usage: "/ci-analyser " + v.names[0] + v.arguments, Does: v.does})
	}
	return all
}

// A command is an allowed person's unanswered call, with what its verb has gathered.
type command struct {
	call
	verb   verb
	key    string // of the reply
	author string
	pull   *pull

	// refusal says why it cannot be done.
	refusal report.Line
	reports []*analyser.Analysis
	// For a revert:
	commits []string
	change  gitops.Commit
	revert  gitops.Revert
	whole   bool
}

// concerns returns the commit whose revert the command may alter, or "".
func (c *command) concerns() string {
	switch {
	case len(c.commits) > 0:
		return newest(c.commits)
	case c.name == "dismiss" || c.name == "rebase":
		return c.pull.change.ID
	}
	return ""
}

// answer is the step that does the writes and then replies. The reply comes last
// because it is what marks the command as done.
func (c *command) answer(text report.Document, writes ...write) step {
	what := fmt.Sprintf("answer %s's %s in", c.author, c.verb.names[0])
	return c.pull.step(what, append(writes, c.pull.comment(marker{Key: c.key}, text))...)
}

func (c *command) reply(format string, args ...any) step {
	return c.answer(report.Note(report.Say(format, args...)))
}

// onOwn restricts a verb to the bot's open pull requests.
func onOwn(plan func(state, *command) step) func(state, *command) step {
	return func(s state, c *command) step {
		if !c.pull.own() || !c.pull.Open {
			return c.reply("%s works only on an open pull request of the bot's.", report.Code(c.name))
		}
		return plan(s, c)
	}
}

func (state) answerHelp(c *command) step {
	opening := report.Say("Start a line of a comment with one of these.")
	if c.name != "help" && c.name != "" {
		opening = report.Say("%s is not a command. %s", report.Code(inert.Line(c.name, 40)), opening)
	}
	return c.answer(report.Help(opening, usages()))
}

func (state) answerAnalyse(c *command) step {
	var text report.Document
	if c.refusal != nil {
		text = report.Note(c.refusal)
	}
	for _, a := range c.reports {
		text = text.Then(report.Chapter(a.Build.ShortName(a.Build.Job), nil)).Then(report.Analysis(a))
	}
	st := c.answer(text)
	if len(c.reports) > 0 {
		st.publishes = c.reports[0]
	}
	return st
}

// answerRecheck only reports. Whatever follows from the evidence is done by tend, in the same round.
func (s state) answerRecheck(c *command) step {
	p := c.pull
	if d, found := s.doubt(p); found {
		return c.reply("Checked again, and this revert no longer stands. %s", d.text)
	}
	switch {
	case p.analysis != nil:
		return c.answer(report.Evidence(p.analysis, report.Say("Checked again, and nothing refutes this revert.")))
	case p.marker.Build != "":
		return c.reply("The builds behind this revert cannot be read just now, so nothing has changed.")
	}
	return c.reply("This revert was requested, and no failure is tied to it. It still applies.")
}

func (s state) answerRebase(c *command) step {
	p := c.pull
	done := report.Note(report.Say("The branch is now on the tip of %s.", report.Code(s.origin.Branch)))
	switch {
	case !s.behind(p):
		return c.answer(done)
	case p.adopted:
		return c.reply(adoptedRefusal)
	case p.revert.Patch == "":
		return c.reply("The revert cannot be made on the tip: %s", report.Code(p.revert.Refusal))
	}
	return c.answer(done, p.rebuild(p.revert, p.marker.Whole))
}

const adoptedRefusal = "A person has committed to this branch, and the bot never pushes over that."

func (state) answerDismiss(c *command) step {
	p := c.pull
	if !p.own() || p.Merged {
		return c.reply("`dismiss` works only on an unmerged pull request of the bot's.")
	}
	m := p.marker
	m.Dismissed = &dismissal{By: c.author, Reason: inert.Line(inert.Terminal(c.rest), 300)}
	line := report.Say("Dismissed by %s.", report.Code(c.author))
	if m.Dismissed.Reason != "" {
		line = report.Say("Dismissed by %s: %s", report.Code(c.author), report.Code(m.Dismissed.Reason))
	}
	return c.answer(report.Note(line, report.Say("The bot will not propose it again unless someone comments `/ci-analyser revert`.")), p.remember(m), closure{number: p.Number})
}

func (s state) answerRevert(c *command) step {
	if c.refusal != nil {
		return c.answer(report.Note(c.refusal))
	}
	before := s.precedents[newest(c.commits)]
	for _, attempt := range before.attempts {
		if attempt.marker.Command == c.key {
			return c.reply("Opened %s.", report.PullRequest(attempt.Number))
		}
	}
	p := c.pull
	rival := slices.IndexFunc(before.attempts, func(attempt *pull) bool { return attempt.Open })
	switch {
	case p.Open && !c.whole:
		return c.reply("This revert is open already. `/ci-analyser revert --whole` would undo the whole change.")
	case !p.Open && rival >= 0:
		return c.reply("%s reverts this already.", report.PullRequest(before.attempts[rival].Number))
	case !p.Open && before.theirs != nil:
		return c.reply("%s reverts this already.", report.PullRequest(before.theirs.Number))
	case c.revert.Patch == "" && c.whole:
		return c.reply("It cannot be reverted: %s", report.Code(c.revert.Refusal))
	case c.revert.Patch == "":
		return c.reply("There is no image to put back: %s `/ci-analyser revert --whole` would undo the whole change.", report.Code(strings.TrimSuffix(c.revert.Refusal, ".")+"."))
	case p.Open && p.adopted:
		return c.reply(adoptedRefusal)
	}
	proposal := report.Proposal{Change: c.change, Revert: c.revert, Whole: c.whole, RequestedBy: c.author}
	if !p.Merged {
		proposal.Analysis = p.analysis
	}
	if !p.Open {
		// The reply waits for the next round, which knows the new number.
		return s.open(marker{Commits: c.commits, Whole: c.whole, RequestedBy: c.author, Command: c.key}, len(before.attempts), proposal)
	}
	m := p.marker
	m.Whole, m.RequestedBy = true, c.author
	description := p.remember(m)
	description.title, description.proposal = title(proposal), s.complete(proposal)
	return c.answer(report.Note(report.Say("The branch now reverts the whole change.")), p.rebuild(c.revert, true), description)
}
