package verdict

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/prose"
)

// A Suspect is a change that may be the cause. Successive changes to one image
// are one suspect, named after the newest.
type Suspect struct {
	ID          string    `json:"commit,omitempty"`
	Parent      string    `json:"parent,omitempty"`
	Title       string    `json:"title,omitempty"`
	PullRequest int       `json:"pull_request,omitempty"`
	Author      string    `json:"author,omitempty"`
	Landed      time.Time `json:"landed,omitzero"`
	// Commits are all of its commits, oldest first.
	Commits []string `json:"commits"`
	Files   []string `json:"files"`
	// Images go from the value that last passed to the one that failed.
	Pins    []gitops.PinChange `json:"images,omitempty"`
	Link    Link               `json:"link"`
	For     []Reason           `json:"for,omitempty"`
	Against []string           `json:"against,omitempty"`
	Diff    []gitops.FileDiff  `json:"-"`

	position int
}

// Commit returns the suspect's newest commit.
func (s Suspect) Commit() gitops.Commit {
	return gitops.Commit{ID: s.ID, Parent: s.Parent, Title: s.Title, PullRequest: s.PullRequest, Author: s.Author, Landed: s.Landed}
}

// Name returns what a sentence calls the suspect.
func (s Suspect) Name() string { return s.Commit().Name() }

func (s Suspect) namedInFull() bool {
	return slices.ContainsFunc(s.For, func(r Reason) bool { return r.Rule == namesImage })
}

// RestoredBy reports whether a revert puts back an image that the failure points
// to, and not just another of the same change.
func (s Suspect) RestoredBy(revert gitops.Revert) bool {
	return revert.Patch != "" && slices.ContainsFunc(s.For, func(r Reason) bool {
		return r.Image == "" || slices.ContainsFunc(revert.Restored, func(i gitops.PinChange) bool { return i.After == r.Image })
	})
}

// narrow clears what it can of the window, and ranks the rest.
func (w *weighing) narrow() {
	var remaining []Change
	for _, c := range w.window.span.of(w.Changes) {
		ours := c.deployed(w.Subject.Paths)
		if len(ours.Files) == 0 {
			continue
		}
		if alibi, ok := w.alibi(c, w.window.span.to); ok {
			w.cleared = append(w.cleared, alibi)
		} else {
			remaining = append(remaining, ours)
		}
	}
	for _, group := range byImage(remaining) {
		if whole := squash(group); len(group) == 1 || len(whole.Pins) > 0 || !cancelsOut(whole.Diff) {
			w.suspects = append(w.suspects, w.suspect(whole, group))
			continue
		}
		for _, c := range group {
			w.cleared = append(w.cleared, Cleared{c.Commit, c.Pins, "The image was back at its old value before the first failure.", w.current.failures[0].BuildRef})
		}
	}
	slices.Reverse(w.cleared)
	w.cleared = append(w.cleared, w.oldImages()...)
	slices.SortFunc(w.suspects, func(a, b Suspect) int {
		return cmp.Or(cmp.Compare(b.Link, a.Link), first(a.namedInFull(), b.namedInFull()),
			first(len(a.Pins) > 0, len(b.Pins) > 0), b.position-a.position)
	})
	for i := range w.suspects {
		w.suspects[i].Against = append(w.suspects[i].Against, w.doubts(w.suspects[i])...)
	}
}

// first orders true before false.
func first(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// byImage groups changes, oldest first, that moved the same image.
func byImage(changes []Change) [][]Change {
	var groups [][]Change
	for _, c := range changes {
		joined := []Change{c}
		groups = slices.DeleteFunc(groups, func(group []Change) bool {
			related := slices.ContainsFunc(group, func(earlier Change) bool { return earlier.sharesImage(c) })
			if related {
				joined = append(joined, group...)
			}
			return related
		})
		slices.SortFunc(joined, func(a, b Change) int { return a.Position - b.Position })
		groups = append(groups, joined)
	}
	return groups
}

// squash returns a group's net effect, under the name of its newest change.
func squash(group []Change) Change {
	whole := Change{Sources: map[string]Source{}}
	for _, c := range group {
		whole.Commit, whole.Position = c.Commit, c.Position
		whole.Files = slices.Compact(slices.Sorted(slices.Values(append(whole.Files, c.Files...))))
		whole.Diff = append(whole.Diff, c.Diff...)
		whole.Unique = append(whole.Unique, c.Unique...)
		maps.Copy(whole.Sources, c.Sources)
		whole.Unreadable = append(whole.Unreadable, c.Unreadable...)
		next := slices.Clone(c.Pins)
		for i, image := range whole.Pins {
			if j := slices.IndexFunc(next, follows(image)); j >= 0 {
				whole.Pins[i] = next[j]
				whole.Pins[i].Before = image.Before
				next = slices.Delete(next, j, j+1)
			}
		}
		whole.Pins = append(whole.Pins, next...)
	}
	whole.Pins = slices.DeleteFunc(whole.Pins, func(i gitops.PinChange) bool { return i.Before == i.After })
	return whole
}

// cancelsOut reports whether diffs remove every line that they add, and no other.
func cancelsOut(diffs []gitops.FileDiff) bool {
	var added, removed []string
	for _, d := range diffs {
		for _, line := range d.Added {
			added = append(added, d.File+"\n"+line.Text)
		}
		for _, line := range d.Removed {
			removed = append(removed, d.File+"\n"+line.Text)
		}
	}
	slices.Sort(added)
	slices.Sort(removed)
	return slices.Equal(added, removed)
}

func (w *weighing) suspect(c Change, group []Change) Suspect {
	s := Suspect{ID: c.ID, Parent: c.Parent, Title: c.Title, PullRequest: c.PullRequest, Author: c.Author, Landed: c.Landed, Files: c.Files, Pins: c.Pins, Diff: c.Diff, For: w.links(c), position: c.Position}
	for _, member := range group {
		s.Commits = append(s.Commits, member.ID)
	}
	for _, reason := range s.For {
		s.Link = max(s.Link, reason.Link)
	}
	for _, u := range c.Unreadable {
		s.Against = append(s.Against, fmt.Sprintf("%s could not be searched for images: %s.", u.File, strings.TrimSuffix(u.Reason, ".")))
	}
	return s
}

// doubts returns what speaks against s once all suspects are known.
func (w *weighing) doubts(s Suspect) []string {
	var doubts, rivals []string
	switch s.Link {
	case Unlinked:
		doubts = append(doubts, "Nothing in the failure points to it.")
	case Weak:
		doubts = append(doubts, "The failure names nothing that is particular to it.")
	}
	for _, other := range w.suspects {
		if other.ID != s.ID && other.Link >= s.Link && s.Link != Unlinked {
			rivals = append(rivals, other.Name())
		}
	}
	for _, r := range w.runs {
		if r.Outcome == PassedTest && r.Inferred && r.Position >= s.position && w.current.spans(r) {
			doubts = append(doubts, r.called(w.Subject)+" passed after it landed, but did not record its commit.")
			break
		}
	}
	if n := len(w.healed); n > 0 {
		doubts = append(doubts, "The same failure has come and gone "+prose.Count(n, "time")+" before, in shorter streaks.")
	}
	if len(rivals) > 0 {
		doubts = append(doubts, "The evidence fits "+prose.List(rivals)+" at least as well.")
	}
	return doubts
}
