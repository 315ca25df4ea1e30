package plan

import (
	"cmp"
	"slices"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/gitops/github"
	"github.com/ci-analyser/ci-analyser/internal/list"
)

const day = 24 * time.Hour

// A State is all that a plan may depend on. Its analyses hold no private text.
type State struct {
	Settings
	Now    time.Time
	Origin analyser.Origin

	Commands []*Command
	// Ignored says what the run leaves alone, and why.
	Ignored []string
	// Pulls are the bot's own that the task covers.
	Pulls     []*Pull
	Incidents []*Incident
	Culprits  []*Culprit
	RedPulls  []*RedPull
	// SpentToday counts what the bot has created on GitHub in the last 24 hours.
	SpentToday Cost
}

// An Incident is a failure that the task covers, analysed with the bot's presubmit runs.
type Incident struct {
	*analyser.Analysis
	Known bool // the configuration ties it to a ticket that is not overdue
	// HalfSeen says that what has been done about it could not all be read.
	HalfSeen bool
	// Target is what to revert. It is nil unless the verdict proposes that.
	Target *RevertTarget
	// Experiments are the pull requests, open or closed, that have tested its suspects.
	Experiments []*Pull
	// Groups are the commits of the suspects that a new experiment would test. A lead comes last.
	Groups [][]gitops.Commit
	// LeadRevert is the revert of that lead. It has no patch if there is none.
	LeadRevert gitops.Revert
}

// A RevertTarget is a change that may be reverted, and what has been done about that so far.
type RevertTarget struct {
	Change  gitops.Commit // the newest of Commits
	Commits []string
	// Later are the bumps that have moved its pins on, and have failed alike.
	Later  []string
	Revert gitops.Revert
	// Attempts are the pull requests from the bot's branches for it, oldest first.
	// One that the bot did not open, or whose marker it cannot read, has an empty marker.
	Attempts []*Pull

	// The rest is observed only if another attempt may follow.

	Author string
	// Theirs is somebody else's open revert of it, or nil.
	Theirs *Pull
	Fixes  []int
}

// TargetOf returns the revert that an analysis proposes.
func TargetOf(a *analyser.Analysis) *RevertTarget {
	revert := *a.Revert
	revert.Patch = a.Patch
	return &RevertTarget{Change: a.Suspects[0].Commit(), Commits: a.Suspects[0].Commits, Later: a.Suspects[0].LaterIDs(), Revert: revert}
}

// LastAttempt returns the newest attempt, or nil.
func (t *RevertTarget) LastAttempt() *Pull {
	if len(t.Attempts) == 0 {
		return nil
	}
	return t.Attempts[len(t.Attempts)-1]
}

// NextBranch names the branch for another attempt.
func (t *RevertTarget) NextBranch() string { return RevertBranch(t.Change.ID, len(t.Attempts)) }

// hasBumpSince reports whether a later bump has failed alike that a revert with marker m does not take back.
func (t *RevertTarget) hasBumpSince(m Marker) bool {
	return len(t.Later) > 0 && !slices.Contains(m.Later, newest(t.Later))
}

// A Pull is a pull request with what has been observed of it.
type Pull struct {
	github.Pull
	// Marker is empty unless the bot opened it.
	Marker Marker
	// Comments are the bot's, by key. The map is nil until they have been read.
	Comments       map[string]OwnComment
	OthersComments []github.Comment
	// Discussed says that a person other than its author has commented or reviewed.
	Discussed bool
	// HalfSeen says that something which bears on it could not be read just now.
	HalfSeen bool

	// The rest is observed only for the bot's own.

	// Analysis is the newest of its failure; nil if it has none, or that is gone.
	Analysis *analyser.Analysis
	Known    bool
	Reopened bool
	Pushed   gitops.Head // what its branch holds
	Adopted  bool        // a person has committed to it
	// HoldsDropped says that merging it would bring back commits that a force push has dropped.
	HoldsDropped bool
	Run          Run
	// Revert is what its branch would hold if it were built now.
	Revert gitops.Revert
	// OffBranch says that a force push has taken what it reverts off the branch.
	OffBranch bool

	// For a revert:
	Change        gitops.Commit
	Fixes         []int
	MergePosition int
	PutBack       *PutBack

	// For an experiment, its marker's groups:
	Groups [][]gitops.Commit
}

// An OwnComment is a comment that the bot wrote.
type OwnComment struct {
	Marker
	Created time.Time
}

// HasComment reports whether the bot has written the comment with that key.
func (p *Pull) HasComment(key string) bool {
	_, found := p.Comments[key]
	return found
}

func (p *Pull) hasLabel(label string) bool { return slices.Contains(p.Labels, label) }

// IsRevert reports whether p is one of the bot's reverts.
func (p *Pull) IsRevert() bool { return p.Marker.Kind == RevertDescription }

// IsExperiment reports whether p is one of the bot's experiments.
func (p *Pull) IsExperiment() bool { return p.Marker.Kind == ExperimentDescription }

// IsOwn reports whether the bot opened p.
func (p *Pull) IsOwn() bool { return p.IsRevert() || p.IsExperiment() }

// takenOver reports whether a person has asked for, reopened or committed to the
// pull request. The bot never closes such a one unasked.
func (p *Pull) takenOver() bool { return p.Marker.RequestedBy != "" || p.Reopened || p.Adopted }

// SuspectID returns the commit by which the verdict knows what a revert undoes.
func (p *Pull) SuspectID() string { return cmp.Or(p.Marker.Original, p.Marker.Change()) }

// OpenPullFor returns the bot's open revert or experiment for a's incident, or nil.
func (s State) OpenPullFor(a *analyser.Analysis) *Pull {
	for _, p := range s.Pulls {
		if p.Open && p.Marker.IsAbout(a) {
			return p
		}
	}
	return nil
}

func newest(commits []string) string { return commits[len(commits)-1] }

// incidentBuilds returns the ids of the builds that belong to a's incident.
func incidentBuilds(a *analyser.Analysis) []string {
	return list.Map(list.Last(a.History.Failures, maxCited), func(b history.BuildRef) string { return b.ID })
}

// SuspectWith returns a's suspect that holds a commit, or nil.
func SuspectWith(a *analyser.Analysis, commit string) *verdict.Suspect {
	for i, suspect := range a.Suspects {
		if slices.Contains(suspect.Commits, commit) {
			return &a.Suspects[i]
		}
	}
	return nil
}

// Blamed returns the commit of a change's suspect that a's evidence is about, or else the change. a may be nil.
func Blamed(a *analyser.Analysis, change gitops.Commit) gitops.Commit {
	if a != nil {
		if suspect := SuspectWith(a, change.ID); suspect != nil && suspect.AtFault != nil {
			return *suspect.AtFault
		}
	}
	return change
}

// Accuses reports whether a's best suspect holds a commit.
func Accuses(a *analyser.Analysis, commit string) bool {
	return len(a.Suspects) > 0 && slices.Contains(a.Suspects[0].Commits, commit)
}

// ProposesRevert reports whether a's action is a revert, ready or as a draft.
func ProposesRevert(a *analyser.Analysis) bool { return a.Action != verdict.None }
