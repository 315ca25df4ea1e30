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
	Images []gitops.ImageChange `json:"images,omitempty"`
	Reason string               `json:"reason"`
	By     Sighting             `json:"by"`
}

// alibi looks for a build that clears c. A pass does if it held c as it stood at
// position since, that is, with nothing undoing c after that.
func (w *weighing) alibi(c Change, since int) (Cleared, bool) {
	clearedBy := func(r Run, format string) (Cleared, bool) {
		who := "The build of " + r.Day()
		if r.Job != w.Subject.Job {
			who = fmt.Sprintf("The build of %s in %s", r.Day(), r.Job)
		}
		return Cleared{c.Commit, c.Images, fmt.Sprintf(format, who, Short(r.Commit)), r.Sighting}, true
	}
	for _, r := range w.runs {
		deploys := !slices.ContainsFunc(c.Files, func(file string) bool { return !Deploys(r.Paths, file) })
		if r.Stance == GotThrough && r.recorded() && r.Position >= c.Position && deploys &&
			!slices.ContainsFunc(span{since, r.Position}.of(w.Changes), c.undoneBy) {
			return clearedBy(r, "%s passed on %s, which holds this change.")
		}
	}
	for _, r := range w.incident() {
		if r.recorded() && r.Position < c.Position {
			return clearedBy(r, "%s failed alike on %s, before this change landed.")
		}
	}
	return Cleared{}, false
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
	return slices.ContainsFunc(c.Images, func(i gitops.ImageChange) bool { return slices.ContainsFunc(later.Images, follows(i)) })
}

// follows matches a later change to the same image. One in another file is not
// that, even from the same value: it may be another environment's.
func follows(earlier gitops.ImageChange) func(gitops.ImageChange) bool {
	return func(later gitops.ImageChange) bool {
		return later.File == earlier.File && (later.Place == earlier.Place || later.Before == earlier.After)
	}
}

// oldImages clears the newest image changes from before the window, which are the
// first that a reader would wonder about.
func (w *weighing) oldImages() []Cleared {
	var cleared []Cleared
	for _, c := range slices.Backward(span{0, w.window.span.from}.of(w.Changes)) {
		if c = c.deployed(w.Subject.Paths); len(c.Images) == 0 || len(cleared) == maxOldImages {
			continue
		}
		if alibi, ok := w.alibi(c, c.Position); ok {
			cleared = append(cleared, alibi)
		}
	}
	return cleared
}

// flake returns an earlier streak, at least as long as the present one, that
// ended with nothing linked to the failure changing.
func (w *weighing) flake() *streak {
	for _, s := range slices.Backward(w.earlier) {
		last, pass := s.last(), s.after
		sameCommit := last.Commit != "" && last.Commit == pass.Commit
		located := last.Position > 0 && pass.Position >= last.Position
		linked := func(c Change) bool { return len(w.links(c.deployed(w.Subject.Paths))) > 0 }
		if len(s.failures) >= len(w.current.failures) && !last.Presubmit &&
			(sameCommit || located && !slices.ContainsFunc(s.ending().of(w.Changes), linked)) {
			return &s
		}
	}
	return nil
}
