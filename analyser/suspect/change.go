package suspect

import (
	"github.com/ci-analyser/ci-analyser/analyser/read/versions"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/redact"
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
	// Components name what the change is part of, such as the image that a commit went into.
	Components []string          `json:"-"`
	Diff       []gitops.FileDiff `json:"-"`
	// Contents holds the edited files for which [NeedsContents] is true.
	Contents map[string]Contents `json:"-"`
	// Unique are the added and removed [Terms] that the rest of the change's repository lacks.
	Unique []string `json:"-"`
	// Common are those of [Terms.Names] that many files of the repository hold.
	Common []string `json:"-"`
}

// An Install is something that the last pass and the first failure installed at different versions.
type Install struct {
	versions.Difference
	// File and Edit are the line of the change that moves it, if one does.
	File string
	Edit gitops.DiffLine
	// IsPin says that the line is a pin, and so that Edit's text is that pin's new value.
	IsPin bool
	// Private says that the logs which name it are.
	Private bool
}

// Contents is a file on both sides of a change. A side is empty if the file is absent there.
type Contents struct{ Before, After string }

// A Matcher knows one failure. Sources ask it what is worth reading.
type Matcher interface {
	// Scores grades changes by the phrases that they share with the failure.
	Scores([]Change) []float64
	// SharedTerms returns the words of the failure that are on a change's edited lines.
	SharedTerms(Change) Terms
	// Implicates reports whether the failure speaks of what runs an image.
	Implicates(gitops.Image) bool
	// IsLinked reports whether the failure points to a change at all.
	IsLinked(Change) bool
}

// Terms are the identifiers, messages and hosts that a change shares with a failure.
type Terms struct {
	// Added are those that the change only adds, and Removed those that it only removes.
	Added, Removed []string
	// Missing are those of Removed that the failure says are unknown or not found.
	Missing []string
	// Names are all the identifiers and hosts.
	Names []string
}

// NeedsContents reports whether matching an edit of file takes the whole file:
// a manifest, for the keys above a line, or a test or Terraform, for the block around it.
func NeedsContents(file string) bool {
	return IsManifest(file) || IsTest(file) || IsTerraform(file)
}

// Masked returns a copy of a file's diff with its secrets masked. Reasons quote
// their lines, so every diff goes through here on its way into a [Change].
func Masked(diff gitops.FileDiff, contents Contents) gitops.FileDiff {
	diff.Added = maskedLines(diff.Added, contents.After)
	diff.Removed = maskedLines(diff.Removed, contents.Before)
	return diff
}

func maskedLines(lines []gitops.DiffLine, file string) []gitops.DiffLine {
	if len(lines) == 0 {
		return nil
	}
	mask := redact.ForFile(file)
	masked := make([]gitops.DiffLine, len(lines))
	for i, line := range lines {
		masked[i] = gitops.DiffLine{Line: line.Line, Text: mask(line.Line, line.Text)}
	}
	return masked
}
