// Package link says how closely a change is tied to a failure.
//
// A [Matcher] holds the clues of one failure: its key lines, failing conditions
// and broken pods. It holds them against a [Change], which is only text, so a
// commit of any repository, a moved tag and a new version are matched alike.
//
// There are two answers. [Matcher.Reasons] gives links that a person can check,
// each a line of the log beside a line of the diff:
//
//	log:  Error: the input variable "audit_sink_arn" is not set
//	diff: + variable "audit_sink_arn" {}
//	      strong: The failure names audit_sink_arn, which it introduced.
//
// [Matcher.Scores] grades changes by the rare phrases that they share with the
// failure. Unrelated changes score too, so a score orders suspects and proves nothing.
//
// The package does no I/O.
package link

import (
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/redact"
)

// A Strength is how closely a change is tied to a failure.
type Strength int

// The strengths, weakest first. Only a strong link can convict.
const (
	None Strength = iota
	Weak
	Strong
)

func (s Strength) String() string { return [...]string{"none", "weak", "strong"}[s] }

// MarshalText writes the strength's name.
func (s Strength) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// A Reason ties a change to the failure. Text quotes the change but never the
// log, so it can be published even if the log cannot.
type Reason struct {
	Rule string   `json:"rule"`
	Link Strength `json:"link"`
	Text string   `json:"text"`
	Log  Quote    `json:"log,omitzero"`
	Diff Quote    `json:"diff,omitzero"`
	// Pin is the new value of the pin that the reason is about, if it is about one.
	Pin string `json:"image,omitempty"`
}

// A Quote is a line of a file.
type Quote struct {
	Text    string `json:"text"`
	Path    string `json:"path"`
	Line    int    `json:"line,omitempty"`
	Private bool   `json:"private,omitempty"`
}

// Strongest returns the strength of the best of the reasons.
func Strongest(reasons []Reason) Strength {
	strongest := None
	for _, reason := range reasons {
		strongest = max(strongest, reason.Link)
	}
	return strongest
}

// A Change is the text that a failure is matched against. Any field may be empty.
type Change struct {
	Title string             `json:"title,omitempty"`
	Files []string           `json:"files,omitempty"`
	Pins  []gitops.PinChange `json:"images,omitempty"`
	// Components name what the change is part of, such as the image that a commit went into.
	Components []string          `json:"-"`
	Diff       []gitops.FileDiff `json:"-"`
	// Contents holds the edited files for which [NeedsContents] is true.
	Contents map[string]Contents `json:"-"`
	// Unique are those of [Matcher.SharedTerms] that the rest of the change's repository lacks.
	Unique []string `json:"-"`
	// Common are those of [Matcher.SharedNames] that many files of the repository hold.
	// They make no weak link, since unrelated changes often edit a line that has one.
	Common []string `json:"-"`
}

// Contents is a file on both sides of a change. A side is empty if the file is absent there.
type Contents struct{ Before, After string }

// NeedsContents reports whether matching an edit of file takes the whole file:
// a manifest, for the keys above a line, or a test or Terraform, for the block around it.
func NeedsContents(file string) bool {
	return isManifest(file) || IsTestSource(file) || isTerraform(file)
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
