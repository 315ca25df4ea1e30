package verdict

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/gitops"
)

// maxOldImages is how many image changes from before the window are listed as cleared.
const maxOldImages = 3

// Cleared is a change that cannot be the cause, and the build that shows it.
type Cleared struct {
	gitops.Commit
	Pins   []gitops.PinChange `json:"images,omitempty"`
	Reason string             `json:"reason"`
	By     BuildRef           `json:"by"`
}

// alibi looks for a build that clears a change: one that passed with it, or failed
// alike without it. A pass must hold the change as it stood at position since.
func (w *weighing) alibi(c Change, since int) (Cleared, bool) {
	ours := c.deployed(w.Subject.Paths)
	clearedBy := func(r Run, format string) (Cleared, bool) {
		return Cleared{ours.Commit, ours.Pins, fmt.Sprintf(format, r.called(w.Subject), gitops.Short(r.Commit)), r.BuildRef}, true
	}
	for _, r := range w.runs {
		if r.Outcome == PassedTest && r.recorded() && r.Position >= c.Position && c.deployed(r.Paths).covers(ours) &&
			!slices.ContainsFunc(span{since, r.Position}.of(w.Changes), ours.undoneBy) {
			return clearedBy(r, "%s passed on %s, which holds this change.")
		}
	}
	for _, r := range w.incident() {
		switch {
		case !r.recorded():
		case r.Position < c.Position:
			return clearedBy(r, "%s failed alike on %s, before this change landed.")
		case len(c.deployed(r.Paths).Files) == 0:
			return clearedBy(r, "%s failed alike on %s, and does not deploy this change.")
		case r.Position > since && ours.revertedBy(span{c.Position, r.Position}.of(w.Changes)):
			return clearedBy(r, "%s failed alike on %s, after this change was reverted.")
		}
	}
	return Cleared{}, false
}

// called names r as the subject of a sentence in the report on another.
func (r Run) called(subject Run) string {
	if r.Job != subject.Job {
		return fmt.Sprintf("The build of %s in %s", r.Day(), r.Job)
	}
	return "The build of " + r.Day()
}

// covers reports whether whoever runs c runs all of other, which is another part
// of the same change. The same image in another environment's file will do.
func (c Change) covers(other Change) bool {
	for _, image := range other.Pins {
		if !slices.ContainsFunc(c.Pins, func(own gitops.PinChange) bool { return own.After == image.After }) {
			return false
		}
	}
	for _, d := range other.Diff {
		setting := func(line gitops.DiffLine) bool {
			return withoutComment(line.Text) != "" && !other.spellsImage(d.File, line.Text)
		}
		if !slices.Contains(c.Files, d.File) && slices.ContainsFunc(slices.Concat(d.Added, d.Removed), setting) {
			return false
		}
	}
	return len(c.Files) > 0
}

// revertedBy reports whether later changes leave every line that c edited as it was before.
func (c Change) revertedBy(later []Change) bool {
	diffs := slices.Clone(c.Diff)
	for _, other := range later {
		if c.undoneBy(other) {
			diffs = append(diffs, slices.DeleteFunc(slices.Clone(other.Diff), func(d gitops.FileDiff) bool { return !slices.Contains(c.Files, d.File) })...)
		}
	}
	return len(c.Diff) > 0 && cancelsOut(diffs)
}

// undoneBy reports whether later replaces one of c's images or lines.
func (c Change) undoneBy(later Change) bool {
	if c.sharesImage(later) {
		return true
	}
	for _, ours := range c.Diff {
		for _, theirs := range later.Diff {
			if ours.File == theirs.File && (shareLine(ours.Added, theirs.Removed) || shareLine(ours.Removed, theirs.Added)) {
				return true
			}
		}
	}
	return false
}

func shareLine(a, b []gitops.DiffLine) bool {
	texts := map[string]bool{}
	for _, line := range a {
		texts[strings.TrimSpace(line.Text)] = true
	}
	delete(texts, "")
	return slices.ContainsFunc(b, func(line gitops.DiffLine) bool { return texts[strings.TrimSpace(line.Text)] })
}

func (c Change) sharesImage(later Change) bool {
	return slices.ContainsFunc(c.Pins, func(i gitops.PinChange) bool { return slices.ContainsFunc(later.Pins, follows(i)) })
}

// follows matches a later change to the same image. One in another file is not
// that, even from the same value: it may be another environment's.
func follows(earlier gitops.PinChange) func(gitops.PinChange) bool {
	return func(later gitops.PinChange) bool {
		return later.File == earlier.File && (later.Place == earlier.Place || later.Before == earlier.After)
	}
}

// oldImages clears the newest image changes from before the window, which are the
// first that a reader would wonder about.
func (w *weighing) oldImages() []Cleared {
	var cleared []Cleared
	for _, c := range slices.Backward(span{0, w.window.span.from}.of(w.Changes)) {
		if len(c.deployed(w.Subject.Paths).Pins) == 0 || len(cleared) == maxOldImages {
			continue
		}
		if alibi, ok := w.alibi(c, c.Position); ok && alibi.By.Outcome == PassedTest {
			cleared = append(cleared, alibi)
		}
	}
	return cleared
}

// selfHealed returns the earlier streaks that ended with nothing linked to the failure changing.
func (w *weighing) selfHealed() []streak {
	return slices.DeleteFunc(slices.Clone(w.earlier), func(s streak) bool {
		last, pass := s.last(), s.after
		sameCommit := last.Commit != "" && last.Commit == pass.Commit
		located := w.Subject.Position > 0 && last.Position > 0 && pass.Position >= last.Position
		linked := func(c Change) bool { return len(w.links(c.deployed(w.Subject.Paths))) > 0 }
		return last.Presubmit || !sameCommit && (!located || slices.ContainsFunc(s.ending().of(w.Changes), linked))
	})
}

// flake returns such a streak that was at least as long as the present one. No
// earlier failure can have been one that names a new image.
func (w *weighing) flake() *streak {
	for _, s := range slices.Backward(w.healed) {
		if len(s.failures) >= len(w.current.failures) && !slices.ContainsFunc(w.suspects, Suspect.namedInFull) {
			return &s
		}
	}
	return nil
}
