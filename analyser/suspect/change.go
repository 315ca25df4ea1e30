package suspect

import (
	"github.com/ci-analyser/ci-analyser/analyser/read/versions"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
)

// A Change is the text that a failure is matched against. Any field may be empty.
type Change struct {
	Title string             `json:"title,omitempty"`
	Files []string           `json:"files,omitempty"`
	Pins  []gitops.PinChange `json:"images,omitempty"`
	// MovedTags are the places that name a tag which moved in its registry. Before
	// and After have the tag and its digest, which no line of the repository holds.
	MovedTags []gitops.PinChange `json:"-"`
	// Installs are the tools, providers and packages whose versions it moves.
	Installs []Install `json:"-"`
	// Upstream says that it is a commit of another repository, whose folders and keys name no deployed service.
	Upstream bool `json:"-"`
	// Components name what the change is part of, such as the image that a commit went into.
	Components []string     `json:"-"`
	Edited     []EditedFile `json:"-" privacy:"exact"`
	// Unique are the added and removed [Terms] that the rest of the change's repository lacks.
	Unique []string `json:"-"`
	// Common are those of [Terms.Names] that many files of the repository hold.
	Common []string `json:"-"`
}

// An Install is something that the last pass and the first failure installed at different versions.
type Install struct {
	versions.Difference
	// File and Edit are the line of the change that moves it, if one does. Its text is masked.
	File string
	Edit gitops.DiffLine
	// IsPin says that the line is a pin, and so that Edit's text is that pin's new value.
	IsPin bool
	// FromPrivateLog says that no sentence may name it.
	FromPrivateLog privacy.Origin
}

// A Matcher knows one failure. Sources ask it what is worth reading.
type Matcher interface {
	// Scores grades changes by the phrases that they share with the failure.
	Scores([]Change) []float64
	// SharedTerms returns the words of the failure that could link a change's edited lines.
	SharedTerms(Change) Terms
	// Implicates reports whether the failure speaks of what runs an image.
	Implicates(gitops.Image) bool
	// IsLinked reports whether the failure points to a change at all.
	IsLinked(Change) bool
}

// Terms are the identifiers and messages that a change shares with a failure.
type Terms struct {
	// Added are those that the change only adds, and Removed those that it only removes.
	Added, Removed []string
	// Names are the identifiers that link it unless they are common.
	Names []string
}
