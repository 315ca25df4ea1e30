package suspect

import (
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/gitops"
)

// A Part is one of the commits of a suspect.
type Part struct {
	gitops.Commit `privacy:"own"`
	pins          []gitops.PinChange
	diff          []gitops.FileDiff
}

// NewPart returns the part that a change is. Its diff is only searched, and so need not be masked.
func NewPart(c gitops.Change, diff []gitops.FileDiff) Part { return Part{c.Commit, c.Pins, diff} }

// Sets reports whether the commit set a pin to a value.
func (p Part) Sets(value string) bool {
	return slices.ContainsFunc(p.pins, func(pin gitops.PinChange) bool { return pin.After == value })
}

// Edits reports whether the commit added or removed a line of a file that holds some text.
func (p Part) Edits(file, text string) bool {
	holdsText := func(line gitops.DiffLine) bool { return strings.Contains(line.Text, text) }
	return slices.ContainsFunc(p.diff, func(d gitops.FileDiff) bool {
		return d.File == file && (slices.ContainsFunc(d.Added, holdsText) || slices.ContainsFunc(d.Removed, holdsText))
	})
}
