package gitops

import (
	"strings"

	"github.com/ci-analyser/ci-analyser/gitops/pins"
)

// A PinChange is one place where a deployed version changed.
type PinChange = pins.Change

// A Kind says what a pin is the version of.
type Kind = pins.Kind

// The kinds of pin.
const (
	KindImage   = pins.Image
	KindChart   = pins.Chart
	KindRef     = pins.Ref
	KindModule  = pins.Module
	KindVersion = pins.Version
)

// SplitImage takes "name:tag@digest" apart. Any part may be missing.
func SplitImage(reference string) (name, tag, digest string) {
	ref := pins.SplitReference(reference)
	return ref.Name, ref.Tag, ref.Digest
}

// WithoutComment returns a line of the named file without its comment and the
// spaces around it. It returns "" for a line that is only a comment.
func WithoutComment(file, line string) string {
	return strings.TrimSpace(pins.WithoutComment(file, line))
}
