package gitops

import (
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/gitops/images"
)

// A Kind says what a pin is the version of.
type Kind = images.Kind

// The kinds of pin.
const (
	KindImage   = images.Image
	KindChart   = images.Chart
	KindRef     = images.Ref
	KindModule  = images.Module
	KindVersion = images.OtherVersion
)

// A PinChange is one place where a deployed version changed.
//
// For an image, Before and After are whole references, such as
// "quay.io/example/web:1.2". One is empty where a tag or digest that overrides
// a chart's default was added or removed. For other kinds they are the version
// alone, such as "4.11.2", or "source@version" if the source changed too.
type PinChange struct {
	Kind   Kind   `json:"kind"`
	File   string `json:"file"`
	Line   int    `json:"line"`
	Before string `json:"before"`
	After  string `json:"after"`
	// Place identifies the pin within its file, as in "spec.containers[web].image".
	Place string `json:"place"`
	// Component is the image's last path element, or the name of the chart,
	// module or key. It is empty if the file gives none.
	Component string `json:"component,omitempty"`
	// Source is the address of a chart's, ref's or module's repository, as written.
	Source string `json:"source,omitempty"`
	// FollowsImage is set on a pin that is no image, if an image of the same
	// change moved from and to the same versions.
	FollowsImage bool `json:"follows_image,omitempty"`
}

// MovesImage reports whether the pin is an image or follows one. Putting back
// any other pin is a downgrade that a database or a CRD may not survive.
func (c PinChange) MovesImage() bool { return c.Kind == KindImage || c.FollowsImage }

// Versions returns the old and the new version without any name: for an image,
// its digest, or else its tag. Either may be empty.
func (c PinChange) Versions() (before, after string) {
	return images.VersionOf(c.Kind, c.Before), images.VersionOf(c.Kind, c.After)
}

// BeforeIn reports whether a line of text spells the pin's old value.
func (c PinChange) BeforeIn(line string) bool { return images.Spells(line, c.Kind, c.Before, c.After) }

// AfterIn reports whether a line of text spells the pin's new value.
func (c PinChange) AfterIn(line string) bool { return images.Spells(line, c.Kind, c.After, c.Before) }

// SpelledBy reports whether a line of a file spells the pin's old or new value.
func (c PinChange) SpelledBy(file, line string) bool {
	return file == c.File && (c.BeforeIn(line) || c.AfterIn(line))
}

// Undoes reports whether c takes the same place from an earlier change's new value back to its old one.
func (c PinChange) Undoes(earlier PinChange) bool {
	samePlace := c.File == earlier.File && c.Place == earlier.Place
	return samePlace && c.Before == earlier.After && c.After == earlier.Before
}

// MovesOnlyImages reports whether every pin that the revert restores is an image or follows one.
func (v Revert) MovesOnlyImages() bool {
	return !slices.ContainsFunc(v.Restored, func(c PinChange) bool { return !c.MovesImage() })
}

// Outline returns, for each line of a YAML or JSON file, the name of its
// document and the keys and list items that it is in, outermost first:
//
//	["web", "spec", "containers", "nginx", "image"]
//
// The file may be a template. The result is nil if it cannot be parsed.
func Outline(source string) [][]string { return images.Outline(source) }

// WithoutComment returns a line of the named file without its comment and the
// spaces around it. It returns "" for a line that is only a comment.
func WithoutComment(file, line string) string {
	return strings.TrimSpace(images.WithoutComment(file, line))
}

// ErrTooLarge reports a file that is over the size limit of 8 MiB.
var ErrTooLarge = images.ErrTooLarge
