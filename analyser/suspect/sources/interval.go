package sources

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
	"github.com/ci-analyser/ci-analyser/internal/prose"
	"github.com/ci-analyser/ci-analyser/internal/redact"
)

const (
	// maxIntervals bounds the bumps, checkouts and moved tags that one analysis opens.
	maxIntervals = 500
	// maxListed bounds the commits that are listed of one interval.
	maxListed = 1000
	// maxKept bounds those that a suspect keeps of one interval.
	maxKept = 50
	// maxTitle and maxFiles bound what is kept of one commit. The first is in characters.
	maxTitle = 300
	maxFiles = 300
)

// A move is a suspect's step from one commit of another repository to another, which are yet to be found.
type move struct {
	suspect int // its index in the answer
	// subject is what a sentence calls the thing that moved: an image or a repository.
	subject string
	// pin is the new value of the pin that brings it, if one does.
	pin string
	// isCheckout says that the job clones the repository, and does not just deploy what it builds.
	isCheckout bool
	// components name the images and charts that its commits went into.
	components []string
	findEnds   func(context.Context) (ends, error)
}

// An interval is what a repository gained or lost in a move.
type interval struct {
	move
	ends
	direction gitops.Direction
	total     int
	commits   []commit // newest first, or best first once they are ranked
}

// ends are the two commits of a repository that bound an interval.
type ends struct {
	repo          *repository
	before, after string
	// inferred says that a commit comes from a build's time.
	inferred bool
}

// A commit is one that is inside an interval.
type commit struct {
	suspect.InnerCommit
	parent string
	score  float64
}

// list finds a move's ends, and lists the commits between them without their diffs.
// With an error, the interval has the move and what is known of its ends.
func (f *Finder) list(ctx context.Context, m move) (interval, error) {
	found, err := m.findEnds(ctx)
	v := interval{move: m, ends: found}
	if err != nil {
		slog.DebugContext(ctx, "commits not listed", "subject", m.subject, "error", err)
		return v, err
	}
	between, err := v.repo.Range(ctx, v.before, v.after, maxListed)
	v.direction, v.total = between.Direction, between.Total
	for _, change := range slices.Backward(between.Changes) {
		inner := v.describe(change)
		redact.Value(&inner, f.Secrets...)
		inner.Title = fmt.Sprintf("%.*s", maxTitle, inner.Title)
		inner.Author = fmt.Sprintf("%.*s", maxTitle, inner.Author)
		v.commits = append(v.commits, commit{InnerCommit: inner, parent: change.Parent})
	}
	return v, err
}

func (v interval) describe(change gitops.Change) suspect.InnerCommit {
	page := "commit/" + change.ID
	if change.PullRequest != 0 {
		page = fmt.Sprint("pull/", change.PullRequest)
	}
	files := slices.DeleteFunc(change.Files, suspect.IsCopiedOrGenerated)
	return suspect.InnerCommit{
		Repository:  v.repo.name,
		ID:          change.ID,
		PullRequest: change.PullRequest,
		Author:      change.Author,
		URL:         v.repo.page(page),
		Pin:         v.pin,
		Removed:     v.direction == gitops.Backward,
		Private:     privacy.Origin(v.repo.Private()),
		Change: suspect.Change{
			Title:      change.Title,
			Files:      slices.Clone(list.First(files, maxFiles)),
			Upstream:   true,
			Components: slices.Clone(v.components),
		},
	}
}

// asRange returns a listed interval without its commits.
func (v interval) asRange() suspect.Range {
	older, newer := v.before, v.after
	if v.direction == gitops.Backward {
		older, newer = newer, older // the other way round, GitHub shows nothing
	}
	return suspect.Range{
		Repository: v.repo.name,
		Before:     v.before,
		After:      v.after,
		URL:        v.repo.page("compare/" + older + "..." + newer),
		Pin:        v.pin,
		Commits:    v.total,
		Direction:  v.direction,
		Inferred:   v.inferred,
		Private:    privacy.Origin(v.repo.Private()),
	}
}

// notes returns what a reader should know about a listed interval.
func (v interval) notes() []string {
	var notes []string
	switch {
	case v.total == 0:
		notes = append(notes, fmt.Sprintf("Both versions of %s name the same commit.", v.subject))
	case v.direction == gitops.Backward:
		notes = append(notes, fmt.Sprintf("It moves %s backwards, and takes out %s.", v.subject, prose.Count(v.total, "commit")))
	case v.direction == gitops.Sideways:
		notes = append(notes, fmt.Sprintf("It moves %s sideways, to another branch. Only the commits that it gains were read, not those that it loses.", v.subject))
	}
	if v.inferred {
		notes = append(notes, "The logs do not record its commit, so the range is inferred from the times at which the builds started.")
	}
	if v.total > maxListed {
		notes = append(notes, fmt.Sprintf("Only the newest %d of the %d commits of %s were looked at.", maxListed, v.total, v.subject))
	}
	return notes
}

// listMoves returns the intervals of the moves that could be listed, and notes why the others could not.
func (s *search) listMoves(ctx context.Context, moves []move) []interval {
	if len(moves) > maxIntervals {
		s.notSeen(fmt.Sprintf("the commits inside all but %d of the %d bumps and checkouts", maxIntervals, len(moves)), "", false)
	}
	results := runStage(ctx, list.First(moves, maxIntervals), s.list)
	s.noteUnreadCommits(list.Where(results, func(r result[interval]) bool { return r.err != nil }))
	var intervals []interval
	for _, r := range results {
		if r.err == nil {
			intervals = withInterval(intervals, r.value)
		}
	}
	return intervals
}

// withInterval adds v, or merges it with one of the same suspect and ends, as when one repository builds several images.
func withInterval(intervals []interval, v interval) []interval {
	same := list.Find(intervals, func(other interval) bool { return other.suspect == v.suspect && other.ends == v.ends })
	if same == nil {
		return append(intervals, v)
	}
	same.components = slices.Concat(same.components, v.components)
	for i := range same.commits {
		same.commits[i].Components = same.components
	}
	return intervals
}

// addedTo returns the interval's suspect with its range, its notes and the best of its commits.
func (v interval) addedTo(s suspect.Suspect) suspect.Suspect {
	found := v.asRange()
	s.Ranges = append(s.Ranges, found)
	s.Notes = withNotes(s.Notes, v.notes()...)
	for _, c := range list.First(v.commits, maxKept) {
		// Where two of its intervals overlap, the copy with a diff stays.
		known := list.Find(s.Inside, func(other suspect.InnerCommit) bool { return other.ID == c.ID })
		if known == nil {
			s.Inside = append(s.Inside, c.InnerCommit)
		} else if known.Edited == nil && c.Edited != nil {
			*known = c.InnerCommit
		}
	}
	if v.isCheckout {
		s.Before = cmp.Or(s.Before, found.Before)
		s.After = cmp.Or(s.After, found.After)
		s.URL = found.URL
		s.Private = s.Private || found.Private
	}
	return s
}
