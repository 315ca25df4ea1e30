package landed

import (
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/list"
)

// isAlteredBy reports whether a later change replaces one of the group's pins or lines.
func (g group) isAlteredBy(later change) bool {
	for _, ours := range g.diffs() {
		for _, theirs := range later.diff {
			if ours.File == theirs.File && (shareLine(ours.Added, theirs.Removed) || shareLine(ours.Removed, theirs.Added)) {
				return true
			}
		}
	}
	followers := indexPins(later.Pins)
	return slices.ContainsFunc(g.pins(), func(pin gitops.PinChange) bool { return len(followers.following(pin)) > 0 })
}

// isRevertedBy reports whether later changes leave every line that the group edited as it was before.
func (g group) isRevertedBy(later []change) bool {
	ours := g.diffs()
	theirs := slices.DeleteFunc(group(later).diffs(), func(d gitops.FileDiff) bool {
		return !slices.ContainsFunc(ours, func(own gitops.FileDiff) bool { return own.File == d.File })
	})
	return cancelOut(ours, theirs)
}

// isRolledBackBy reports whether later changes revert c, or put back one of its pins.
func (c change) isRolledBackBy(later []change) bool {
	for _, pin := range group(later).pins() {
		if slices.ContainsFunc(c.Pins, pin.Undoes) {
			return true
		}
	}
	g := group{c}
	return g.isRevertedBy(list.Where(later, g.isAlteredBy))
}

func shareLine(a, b []gitops.DiffLine) bool {
	texts := map[string]bool{}
	for _, line := range a {
		texts[strings.TrimSpace(line.Text)] = true
	}
	delete(texts, "")
	return slices.ContainsFunc(b, func(line gitops.DiffLine) bool { return texts[strings.TrimSpace(line.Text)] })
}

// cancelOut reports whether diffs together remove every line that they add, and no other.
// Diffs with no lines, such as those of binary files, cannot be told to.
func cancelOut(diffs ...[]gitops.FileDiff) bool {
	type line struct{ file, text string }
	net := map[line]int{}
	for _, d := range slices.Concat(diffs...) {
		if d.Truncated {
			return false
		}
		for _, added := range d.Added {
			net[line{d.File, added.Text}]++
		}
		for _, removed := range d.Removed {
			net[line{d.File, removed.Text}]--
		}
	}
	for _, count := range net {
		if count != 0 {
			return false
		}
	}
	return len(net) > 0
}

// reversed returns the diffs that take diffs back.
func reversed(diffs []gitops.FileDiff) []gitops.FileDiff {
	diffs = slices.Clone(diffs)
	for i, d := range diffs {
		diffs[i].Added, diffs[i].Removed = d.Removed, d.Added
	}
	return diffs
}
