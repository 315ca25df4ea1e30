package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/gitops/github"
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
