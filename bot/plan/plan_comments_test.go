package plan

import (
	"io/fs"
	"testing"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/gitops/github"
	"github.com/ci-analyser/ci-analyser/internal/unread"
)

// command adds a maintainer's command on #900.
func (s *situation) command(line string) *Command {
	comment := github.Comment{ID: int64(len(s.Commands) + 1), Author: github.User{Login: "ada"}}
	c := newCommand(comment, 0, parseCalls("/ci-analyser " + line)[0])
	c.Pull = s.pull
	if c.Name == "revert" {
		c.Target = s.incident.Target
		c.Whole = c.Rest != ""
	}
	s.Commands = append(s.Commands, c)
	return c
}

func TestPlanAnswersCommands(t *testing.T) {
	answers := steps("answer ada's")
	runPlanTests(t, map[string]planTest{
		"help":    {given: func(s *situation) { s.command("help") }, want: answers, says: says("/ci-analyser revert [--whole or --only NAME]")},
		"unknown": {given: func(s *situation) { s.command("frobnicate") }, want: answers, says: says("`frobnicate` is not a command")},
		"recheck": {given: func(s *situation) { s.command("recheck") }, want: answers, says: says("nothing refutes")},
		"recheck after a recovery": {given: func(s *situation) { s.recovers(); s.command("recheck") },
			want: steps("answer", "withdraw"), says: says("no longer stands")},
		"recheck without builds":  {given: func(s *situation) { s.pull.Analysis = nil; s.command("recheck") }, want: answers, says: says("can no longer be read")},
		"recheck of a closed one": {given: func(s *situation) { s.closed(""); s.command("recheck") }, want: answers, says: says("works only on an open revert")},
		"rebase":                  {given: func(s *situation) { s.fallsBehind(); s.command("rebase") }, want: answers, says: says("now on the tip", "v0.1.60")},
		"rebase over a person's commit": {given: func(s *situation) { s.fallsBehind(); s.pull.Adopted = true; s.command("rebase") },
			want: answers, says: says("never pushes over that")},
		"dismiss comes before all else": {given: func(s *situation) { s.failsAgain(); s.command("dismiss not it") }, want: answers, says: says("Dismissed by `ada`: `not it`")},
		"dismiss after a force push":    {given: func(s *situation) { s.pull.OffBranch = true; s.command("dismiss") }, want: answers, says: says("Dismissed by")},
		"dismiss of a merged one":       {given: func(s *situation) { s.merged(); s.command("dismiss") }, want: answers, says: says("works only on an unmerged")},
		"revert of an open one":         {given: func(s *situation) { s.command("revert") }, want: answers, says: says("open already")},
		"revert --whole of an open one": {given: func(s *situation) { s.command("revert --whole") }, want: answers, says: says("now reverts the whole change", "This reverts commit")},
		"revert of a closed one":        {given: func(s *situation) { s.closed(""); s.command("revert") }, want: steps("-2"), says: says("as `ada` asked")},
		"revert of a known failure":     {given: func(s *situation) { s.closed(""); s.incident.Known = true; s.command("revert") }, want: steps("open a pull request")},
		"revert --whole after a later bump": {given: func(s *situation) {
			s.command("revert --whole").Target.Revert = gitops.Revert{Refusal: "it conflicts", Conflicts: []string{"values.yaml"}}
		}, want: answers, says: says("undoes no later change", "it conflicts")},
		"revert with no pin": {given: func(s *situation) {
			s.closed("")
			s.command("revert").Target.Revert = gitops.Revert{Refusal: "no pin changed"}
		}, want: answers, says: says("no pinned version to put back", "--whole")},
		"revert of what a person is reverting": {given: func(s *situation) {
			s.closed("")
			s.command("revert").Target.Theirs = &Pull{Pull: github.Pull{Number: 7}}
		}, want: answers, says: says("#7 reverts this already")},
	})
}

func TestPlanCommentsOnACulprit(t *testing.T) {
	// blamed makes #900 stand for the culprit's own pull request, with a comment that says earlier, unless that is empty.
	blamed := func(earlier string, then func(*situation, *Culprit)) func(*situation) {
		return func(s *situation) {
			c := &Culprit{Pull: s.pull, Change: s.pull.Change, Analysis: s.a}
			s.State = State{Settings: s.Settings, Culprits: []*Culprit{c}}
			if earlier != "" {
				m := Marker{Cited: incidentBuilds(s.a)}
				m.Says = earlier
				s.pull.Comments[culpritKey(c.Change.ID)] = OwnComment{Marker: m}
			}
			then(s, c)
		}
	}
	unchanged := func(*situation, *Culprit) {}
	doubted := func(s *situation, _ *Culprit) { s.a.Kind = verdict.Suspects }
	edits := steps("update the bot's verdict")
	runPlanTests(t, map[string]planTest{
		"first":           {given: blamed("", unchanged), want: steps("tell the author"), says: says("pull request broke", "`/ci-analyser revert --whole`")},
		"nothing is new":  {given: blamed(saysCulprit, unchanged)},
		"another failure": {given: blamed(saysCulprit, func(s *situation, _ *Culprit) { s.failsAgain() }), want: edits},
		"a known failure": {given: blamed(saysCulprit, func(s *situation, c *Culprit) { s.failsAgain(); c.Known = true })},
		"a recovery":      {given: blamed(saysCulprit, func(s *situation, _ *Culprit) { s.recovers() }), want: edits, says: says("since recovered")},
		"it resumes":      {given: blamed(saysRecovered, unchanged), want: edits, says: says("pull request broke")},
		"it is cleared": {given: blamed(saysCulprit, func(s *situation, c *Culprit) { s.a.Cleared = []verdict.Cleared{{Commit: c.Change}} }),
			want: edits, says: says("That was wrong")},
		"it is doubted":         {given: blamed(saysCulprit, doubted), want: edits, says: says("no longer singles it out")},
		"but not without dumps": {given: blamed(saysCulprit, func(s *situation, c *Culprit) { doubted(s, c); c.FromDumps = true })},
		"or without all builds": {given: blamed(saysCulprit, func(s *situation, c *Culprit) { doubted(s, c); s.a.Problems = unread.Of(fs.ErrNotExist) })},
	})
}

func TestPlanCommentsOnPresubmits(t *testing.T) {
	red := func(earlier string, explained bool) func(*situation) {
		return func(s *situation) {
			p := &RedPull{Pull: s.pull, BuildIDs: []string{"2"}}
			s.RedPulls = []*RedPull{p}
			if explained {
				s.a.Presubmit = &verdict.PresubmitCause{Cause: verdict.CauseFlake, Summary: "A flake."}
				p.Explained = []*analyser.Analysis{s.a}
			}
			if earlier != "" {
				s.pull.Comments[PresubmitsKey] = OwnComment{Marker: Marker{commentFields: commentFields{Says: earlier}}}
			}
		}
	}
	runPlanTests(t, map[string]planTest{
		"a known cause":           {given: red("", true), want: steps("say why the presubmits failed"), says: says("A flake.", "never retests")},
		"an unknown cause":        {given: red("", false)},
		"an outdated explanation": {given: red("1", false), want: steps("remove the outdated explanation")},
		"past its own limit":      {given: func(s *situation) { red("", true)(s); s.Limits.PresubmitCommentsPerDay = 0 }, want: steps("presubmit_comments_per_day")},
	})
}
