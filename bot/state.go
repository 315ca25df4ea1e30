package bot

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/gitops/github"
)

// A state is all that a plan may depend on. Its analyses are the public ones.
type state struct {
	Settings
	now    time.Time
	origin analyser.Origin

	incidents []*analyser.Analysis
	// precedents holds, by commit, what has been done about reverting it.
	precedents map[string]precedent
	// pulls are the bot's own that are to be looked after.
	pulls    []*pull
	commands []*command
	// strangers have given commands without being allowed to.
	strangers []string
	// today is what the bot has created in the last 24 hours.
	today cost
}

// A precedent is the pull requests that revert one change.
type precedent struct {
	// attempts are those from the bot's branches for it, oldest first. One that the
	// bot did not open, or whose marker it cannot read, has an empty marker.
	attempts []*pull
	// theirs is an open one of somebody else's.
	theirs *pull
}

// last returns the newest attempt, or nil.
func (p precedent) last() *pull {
	if len(p.attempts) == 0 {
		return nil
	}
	return p.attempts[len(p.attempts)-1]
}

// A pull is a pull request with what has been observed of it.
type pull struct {
	github.Pull
	marker marker
	// said holds the markers of the bot's comments on it, by key.
	said map[string]marker

	// The rest is observed only for the bot's own.

	answered bool // a person has commented or reviewed
	reopened bool
	head     gitops.Head
	adopted  bool // a person has committed to it
	// position is that of its base on the branch or, once merged, of its merge.
	position int

	change gitops.Commit
	// revert is what it would be if it were made now.
	revert gitops.Revert
	// analysis is the freshest of its failure; nil if it has none, or that cannot be read.
	analysis *analyser.Analysis
	trial    trial
}

// A trial is the presubmit's run on a pull request's head.
type trial struct {
	outcome outcome
	build   analyser.Build
	// position is that of the commit which it tested the revert on top of.
	position int
}

// silent reports whether the presubmit has neither said anything nor may yet.
func (t trial) silent() bool { return t.outcome == untried || t.outcome == inconclusive }

type outcome int

const (
	untried outcome = iota
	running
	passed
	failedAlike
	inconclusive
	unreadable
)

func (p *pull) has(key string) bool { _, said := p.said[key]; return said }

func (p *pull) labelled(label string) bool { return slices.Contains(p.Labels, label) }

func (p *pull) own() bool { return len(p.marker.Commits) > 0 }

// theirsToClose reports whether a person has taken the pull request in hand.
func (p *pull) theirsToClose() bool { return p.marker.RequestedBy != "" || p.reopened || p.adopted }

const branchPrefix = "ci-analyser/revert-"

// branchFor names the nth attempt, from 0, at reverting a commit. A closed pull
// request's branch is never pushed to again.
func branchFor(commit string, attempt int) string {
	name := fmt.Sprintf("%s%.12s", branchPrefix, commit)
	if attempt > 0 {
		name += fmt.Sprint("-", attempt+1)
	}
	return name
}

func newest(commits []string) string { return commits[len(commits)-1] }

// cited returns the ids of the builds that belong to a's incident.
func cited(a *analyser.Analysis) []string {
	var ids []string
	for _, failure := range a.History.Failures[max(0, len(a.History.Failures)-maxCited):] {
		ids = append(ids, failure.ID)
	}
	return ids
}

// accuses reports whether commit is a's best suspect.
func accuses(a *analyser.Analysis, commit string) bool {
	return len(a.Suspects) > 0 && a.Suspects[0].ID == commit
}

func proposes(a *analyser.Analysis) bool { return a.Action != verdict.None }

func containsFold(logins []string, login string) bool {
	return slices.ContainsFunc(logins, func(known string) bool { return strings.EqualFold(known, login) })
}
