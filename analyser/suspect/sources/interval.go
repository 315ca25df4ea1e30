package sources

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/gitops"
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

// An interval is what another repository gained between the two versions of a suspect.
type interval struct {
	suspect int // its index in the answer
	// subject is what a sentence calls the thing that moved: an image or a repository.
	subject string
	// pin is the new value of the pin that brings it, if one does.
	pin string
	// isCheckout says that the job clones the repository, and does not just deploy what it builds.
	isCheckout bool
	// components name the images and charts that its commits went into.
	components []string
	// findEnds returns its first and last commit.
	findEnds func(context.Context) (ends, error)

	// list fills the rest, or else err.
	ends
	direction gitops.Direction
	total     int
	commits   []*commit // newest first, and then best first once they are ranked
	err       error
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
	// wanted says that its diff is among those to be read.
	wanted bool
}

// An obstacle is an error that says why an interval's ends are not known. It is a
// clause for the reader, and holds nothing private. Any other error is a failure to read.
type obstacle string

func (o obstacle) Error() string { return string(o) }

// list finds the interval's ends, and lists the commits between them without their diffs.
func (v *interval) list(ctx context.Context, secrets []string) {
	if v.ends, v.err = v.findEnds(ctx); v.err != nil {
		slog.DebugContext(ctx, "commits not listed", "text", v.subject+": "+v.err.Error())
		return
	}
	found, err := v.repo.Range(ctx, v.before, v.after, maxListed)
	if err != nil {
		v.err = err
		return
	}
	v.direction = found.Direction
	v.total = found.Total
	for _, change := range slices.Backward(found.Changes) {
		inner := v.describe(change)
		redact.Value(&inner, secrets...)
		inner.Title = fmt.Sprintf("%.*s", maxTitle, inner.Title)
		inner.Author = fmt.Sprintf("%.*s", maxTitle, inner.Author)
		v.commits = append(v.commits, &commit{InnerCommit: inner, parent: change.Parent})
	}
}

func (v *interval) describe(change gitops.Change) suspect.InnerCommit {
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
		Private:     v.repo.Private(),
		Change: suspect.Change{
			Title:      change.Title,
			Files:      slices.Clone(files[:min(len(files), maxFiles)]),
			Components: slices.Clone(v.components),
		},
	}
}

// asRange returns a listed interval without its commits.
func (v *interval) asRange() suspect.Range {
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
		Private:    v.repo.Private(),
	}
}

// notes returns what a reader should know about a listed interval.
func (v *interval) notes() []string {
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

// reason says why an interval was not listed, as a clause that can be published.
func (v *interval) reason() string {
	if clause, ok := errors.AsType[obstacle](v.err); ok {
		return string(clause)
	}
	if refusal, ok := errors.AsType[registryError](v.err); ok {
		return "the image's labels could not be read, as " + refusal.Error()
	}
	switch {
	case errors.Is(v.err, errUnlisted):
		return "no entry under sources lists it"
	case errors.Is(v.err, context.DeadlineExceeded):
		return "its repository did not answer in time"
	case errors.Is(v.err, gitops.ErrShallow):
		return "the clone of its repository is shallow"
	}
	return "its repository could not be read"
}

// failedToRead reports whether an interval was not listed because a server or a clone failed.
func (v *interval) failedToRead() bool {
	_, isObstacle := errors.AsType[obstacle](v.err)
	return v.err != nil && !isObstacle && !errors.Is(v.err, errUnlisted)
}

// listCommits lists the commits of every interval, and says which could not be.
func (s *search) listCommits(ctx context.Context) {
	if len(s.intervals) > maxIntervals {
		s.notSeen(fmt.Sprintf("the commits inside all but %d of the %d bumps and checkouts", maxIntervals, len(s.intervals)), "", false)
		s.intervals = s.intervals[:maxIntervals]
	}
	forEach(ctx, s.intervals, func(ctx context.Context, v *interval) { v.list(ctx, s.Secrets) })
	s.explainUnlisted()
	s.intervals = withoutRepeats(slices.DeleteFunc(s.intervals, func(v *interval) bool { return v.err != nil }))
}

// explainUnlisted gives each suspect one note for each reason that kept its commits from being listed.
func (s *search) explainUnlisted() {
	type cause struct {
		suspect int
		reason  string
	}
	var causes []cause
	subjects := map[cause][]string{}
	for _, v := range s.intervals {
		if v.err == nil {
			continue
		}
		c := cause{v.suspect, v.reason()}
		if subjects[c] == nil {
			causes = append(causes, c)
		}
		if !slices.Contains(subjects[c], v.subject) {
			subjects[c] = append(subjects[c], v.subject)
		}
		if v.failedToRead() {
			s.notSeenOf(v, "the commits", v.err)
		}
	}
	for _, c := range causes {
		s.addNote(c.suspect, notReadNote(subjects[c], c.reason))
	}
}

func notReadNote(subjects []string, reason string) string {
	return fmt.Sprintf("The commits of %s were not read: %s.", prose.List(subjects), reason)
}

// notSeenOf reports that a part of an interval, such as "the diffs", could not be read.
func (s *search) notSeenOf(v *interval, part string, err error) {
	subject := v.subject
	suspectIsPrivate := s.answer.Suspects[v.suspect].Private
	if suspectIsPrivate {
		subject = "another repository"
	}
	detail := err.Error()
	if errors.Is(err, context.DeadlineExceeded) {
		detail = "Its repository did not answer in time."
	}
	s.notSeen(part+" of "+subject, detail, suspectIsPrivate || v.repo != nil && v.repo.Private())
}

// withoutRepeats merges the intervals of one suspect that have the same ends, as
// when one repository builds several images.
func withoutRepeats(intervals []*interval) []*interval {
	var kept []*interval
	for _, v := range intervals {
		i := slices.IndexFunc(kept, func(other *interval) bool { return other.suspect == v.suspect && other.ends == v.ends })
		if i < 0 {
			kept = append(kept, v)
			continue
		}
		kept[i].components = slices.Concat(kept[i].components, v.components)
		for _, c := range kept[i].commits {
			c.Components = kept[i].components
		}
	}
	return kept
}

// attachCommits gives each suspect its ranges and the best of their commits.
func (s *search) attachCommits() {
	for _, v := range s.intervals {
		owner := &s.answer.Suspects[v.suspect]
		found := v.asRange()
		owner.Ranges = append(owner.Ranges, found)
		for _, note := range v.notes() {
			s.addNote(v.suspect, note)
		}
		for _, c := range v.commits[:min(len(v.commits), maxKept)] {
			owner.Inside = withCommit(owner.Inside, c)
		}
		if owner.Kind == suspect.RepositoryInput {
			completeCheckout(owner, found)
		}
	}
}

// withCommit adds c to the commits inside a suspect. Where two of its intervals overlap, the copy with a diff stays.
func withCommit(inside []suspect.InnerCommit, c *commit) []suspect.InnerCommit {
	i := slices.IndexFunc(inside, func(other suspect.InnerCommit) bool { return other.ID == c.ID })
	if i < 0 {
		return append(inside, c.InnerCommit)
	}
	if inside[i].Diff == nil && c.Diff != nil {
		inside[i] = c.InnerCommit
	}
	return inside
}
