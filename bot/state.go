package bot

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/gitops/github"
)

// A state is all that a plan may depend on. Its analyses hold no private text.
type state struct {
	Settings
	now    time.Time
	origin analyser.Origin

	commands []*command
	// ignored says whose commands are not answered, and why.
	ignored []string
	// pulls are the bot's own that the task covers.
	pulls     []*pull
	incidents []*incident
	culprits  []*culprit
	redPulls  []*redPull
	// spentToday counts what the bot has created on GitHub in the last 24 hours.
	spentToday cost
}

// An incident is a failure that the task covers, analysed with the bot's presubmit runs.
type incident struct {
	*analyser.Analysis
	known bool // the configuration ties it to a ticket that is not overdue
	// target is what to revert. It is nil unless the verdict proposes that.
	target *revertTarget
	// experiment is the pull request, open or closed, that bisects it. It may be nil.
	experiment *pull
	// groups are the tied suspects' commits, if a new experiment could tell them apart.
	groups [][]gitops.Commit
}

// A revertTarget is a change that may be reverted, and what has been done about that so far.
type revertTarget struct {
	change  gitops.Commit // the newest of commits
	commits []string
	revert  gitops.Revert
	// attempts are the pull requests from the bot's branches for it, oldest first.
	// One that the bot did not open, or whose marker it cannot read, has an empty marker.
	attempts []*pull

	// The rest is observed only if another attempt may follow.

	author string
	// theirs is somebody else's open revert of it, or nil.
	theirs *pull
	fixes  []int
}

// targetOf returns the revert that an analysis proposes.
func targetOf(a *analyser.Analysis) *revertTarget {
	revert := *a.Revert
	revert.Patch = a.Patch
	return &revertTarget{change: a.Suspects[0].Commit(), commits: a.Suspects[0].Commits, revert: revert}
}

// lastAttempt returns the newest attempt, or nil.
func (t *revertTarget) lastAttempt() *pull {
	if len(t.attempts) == 0 {
		return nil
	}
	return t.attempts[len(t.attempts)-1]
}

// A pull is a pull request with what has been observed of it.
type pull struct {
	github.Pull
	// marker is empty unless the bot opened it.
	marker marker
	// comments are the bot's, by key. The map is nil until they have been read.
	comments map[string]ownComment
	// discussed says that a person other than its author has commented or reviewed.
	discussed bool

	// The rest is observed only for the bot's own.

	// analysis is the newest of its failure; nil if it has none, or that cannot be read.
	analysis *analyser.Analysis
	known    bool
	reopened bool
	head     gitops.Head
	adopted  bool // a person has committed to it
	// holdsDropped says that merging it would bring back commits that a force push has dropped.
	holdsDropped bool
	run          presubmitRun
	// revert is what its branch would hold if it were built now.
	revert gitops.Revert
	// offBranch says that a force push has taken what it reverts off the branch.
	offBranch bool

	// For a revert:
	change        gitops.Commit
	fixes         []int
	mergePosition int
	putBack       *putBack

	// For an experiment, its marker's groups:
	groups [][]gitops.Commit
}

// An ownComment is a comment that the bot wrote.
type ownComment struct {
	marker
	created time.Time
}

func (p *pull) hasComment(key string) bool {
	_, found := p.comments[key]
	return found
}

func (p *pull) hasLabel(label string) bool { return slices.Contains(p.Labels, label) }

func (p *pull) isRevert() bool     { return p.marker.Kind == revertDescription }
func (p *pull) isExperiment() bool { return p.marker.Kind == experimentDescription }
func (p *pull) isOwn() bool        { return p.isRevert() || p.isExperiment() }

// takenOver reports whether a person has asked for, reopened or committed to the
// pull request. The bot never closes such a one unasked.
func (p *pull) takenOver() bool { return p.marker.RequestedBy != "" || p.reopened || p.adopted }

// suspectID returns the commit by which the verdict knows what a revert undoes.
func (p *pull) suspectID() string { return cmp.Or(p.marker.Original, newest(p.marker.Commits)) }

// isAbout reports whether m cites a build of a's incident.
func (m marker) isAbout(a *analyser.Analysis) bool {
	return slices.ContainsFunc(incidentBuilds(a), func(id string) bool {
		return id == m.Build || slices.Contains(m.Cited, id)
	})
}

// openPullFor returns the bot's open revert or experiment for a's incident, or nil.
func (s state) openPullFor(a *analyser.Analysis) *pull {
	for _, p := range s.pulls {
		if p.Open && p.marker.isAbout(a) {
			return p
		}
	}
	return nil
}

const (
	revertBranchPrefix     = "ci-analyser/revert-"
	experimentBranchPrefix = "ci-analyser/bisect-"
)

// revertBranch names the branch for an attempt, counted from 0, at reverting a
// commit. A closed pull request's branch is never pushed to again.
func revertBranch(commit string, attempt int) string {
	name := fmt.Sprintf("%s%.12s", revertBranchPrefix, commit)
	if attempt > 0 {
		name += fmt.Sprint("-", attempt+1)
	}
	return name
}

// experimentBranch names the branch that bisects an incident, after its first failed build.
func experimentBranch(a *analyser.Analysis) string {
	return experimentBranchPrefix + a.History.Failures[0].ID
}

func newest(commits []string) string { return commits[len(commits)-1] }

// lastN returns the last n items of a list, or all if it has fewer.
func lastN[T any](list []T, n int) []T { return list[max(0, len(list)-n):] }

// incidentBuilds returns the ids of the builds that belong to a's incident.
func incidentBuilds(a *analyser.Analysis) []string {
	var ids []string
	for _, failure := range lastN(a.History.Failures, maxCited) {
		ids = append(ids, failure.ID)
	}
	return ids
}

// suspectWith returns a's suspect that holds a commit, or nil.
func suspectWith(a *analyser.Analysis, commit string) *verdict.Suspect {
	for i, suspect := range a.Suspects {
		if slices.Contains(suspect.Commits, commit) {
			return &a.Suspects[i]
		}
	}
	return nil
}

// accuses reports whether commit is a's best suspect.
func accuses(a *analyser.Analysis, commit string) bool {
	return len(a.Suspects) > 0 && a.Suspects[0].ID == commit
}

func proposesRevert(a *analyser.Analysis) bool { return a.Action != verdict.None }

// containsFold reports whether a list has a login or a label, which GitHub compares without case.
func containsFold(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}
