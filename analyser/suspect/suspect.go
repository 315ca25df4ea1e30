// Package suspect says what differs between the last pass and the first failure.
//
// Each difference is a [Suspect]. Package landed finds those in the GitOps
// repository, and package sources the rest. Both only read: later stages match a
// suspect's [Change] against the failure, and weigh it.
package suspect

import (
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
)

// MissingEvidence is the id of a finding about something that could not be read.
const MissingEvidence = "missing-evidence"

// An InputKind says what sort of thing a build used.
type InputKind string

// The kinds of input.
const (
	CommitInput     InputKind = "commit"     // the GitOps repository
	RepositoryInput InputKind = "repository" // another that the job checks out
	VersionInput    InputKind = "version"    // a tool, provider or package that the log names
	TagInput        InputKind = "tag"        // an image's tag, which a registry resolves
)

// A Suspect is one difference between the last pass and the first failure.
type Suspect struct {
	Kind InputKind `json:"kind"`

	// These describe a commit. Successive changes to one pin are one suspect, named
	// after the newest; Commits lists them, oldest first.
	ID          string    `json:"commit,omitempty"`
	Parent      string    `json:"parent,omitempty"`
	PullRequest int       `json:"pull_request,omitempty"`
	Author      string    `json:"author,omitempty"`
	Landed      time.Time `json:"landed,omitzero"`
	Commits     []string  `json:"commits,omitempty"`
	// Parts are those commits with what each did.
	Parts []Part `json:"-"`
	// Later are the bumps after the window that moved its pins on, and with which a build has failed alike.
	// They are no part of it, but its pins end at their values.
	Later []gitops.Commit `json:"later_bumps,omitempty" privacy:"own"`

	// These describe any other kind. URL shows what lies between the two versions.
	Input  string `json:"name,omitempty"`
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	URL    string `json:"url,omitempty"`

	// Change is the text that the failure is matched against.
	Change
	// Ranges are the stretches of other repositories that it brings. Inside are their likeliest commits, best first.
	Ranges []Range       `json:"ranges,omitempty"`
	Inside []InnerCommit `json:"inside,omitempty"`
	Remedy
	// Notes are sentences that a reader should know, such as that a bump goes backwards.
	Notes []string `json:"notes,omitempty"`
	// Private says that its name and its text may not be published.
	Private privacy.Origin `json:"private,omitempty"`

	// With and Without are the versions of the input that do and do not hold the
	// suspect. If they are nil, those are After and Before.
	With, Without map[string]bool `json:"-" privacy:"exact"`
	// Repeats lists the commits of the rollbacks that it lands again.
	Repeats []string `json:"-"`
}

// A Remedy is what would undo a suspect.
type Remedy struct {
	// Advice says it in a sentence.
	Advice string `json:"advice,omitempty" privacy:"own"`
	// Revert puts its pins back on the branch's tip. It is nil if none was prepared.
	Revert *gitops.Revert `json:"-" privacy:"exact"`
}

// A Range is the commits of another repository between two versions of a suspect.
type Range struct {
	Repository string `json:"repository"`
	Before     string `json:"before"`
	After      string `json:"after"`
	// URL is the page that compares the two.
	URL string `json:"url,omitempty"`
	// Pin is the new value of the pin that brings it, if one does.
	Pin       string           `json:"image,omitempty" privacy:"own"`
	Commits   int              `json:"commits"`
	Direction gitops.Direction `json:"direction"`
	// Inferred says that its ends come from the builds' times.
	Inferred bool           `json:"inferred,omitempty"`
	Private  privacy.Origin `json:"private,omitempty"`
}

// An InnerCommit is a commit of another repository that a suspect brings.
type InnerCommit struct {
	Repository  string `json:"repository"`
	ID          string `json:"commit"`
	PullRequest int    `json:"pull_request,omitempty"`
	Author      string `json:"author,omitempty"`
	URL         string `json:"url,omitempty"`
	// Pin is the new value of the pin that brings it, if one does.
	Pin string `json:"image,omitempty" privacy:"own"`
	// Removed says that a bump which goes backwards takes it out.
	Removed bool `json:"removed,omitempty"`
	Change
	// Private says that its text may not be published.
	Private privacy.Origin `json:"private,omitempty"`
}

// Name returns what a sentence calls the commit: "ledger#212", or "ledger@1a2b3c4d".
func (c InnerCommit) Name() string {
	if c.Private {
		return "a commit of a private repository"
	}
	if c.PullRequest != 0 {
		return fmt.Sprintf("%s#%d", path.Base(c.Repository), c.PullRequest)
	}
	return path.Base(c.Repository) + "@" + gitops.Short(c.ID)
}

// Commit returns the newest commit of a suspect of that kind.
func (s Suspect) Commit() gitops.Commit {
	return gitops.Commit{ID: s.ID, Parent: s.Parent, Title: s.Title, PullRequest: s.PullRequest, Author: s.Author, Landed: s.Landed}
}

// LaterIDs returns the ids of the later bumps, oldest first.
func (s Suspect) LaterIDs() []string {
	return list.Map(s.Later, func(c gitops.Commit) string { return c.ID })
}

// Undo says what puts the pins of a commit back to where they were before it.
func (s Suspect) Undo() gitops.Undo { return gitops.Undo{Commits: s.Commits, Later: s.LaterIDs()} }

// Name returns what a sentence calls the suspect. It can be published.
func (s Suspect) Name() string {
	if s.Kind == CommitInput {
		return s.Commit().Name()
	}
	return s.Private.Say(s.Input, "a private "+string(s.Kind))
}

// PinNoun returns what a sentence calls the suspect's pins: "images", or "versions" if any is no image.
func (s Suspect) PinNoun() string {
	if slices.ContainsFunc(s.Pins, func(pin gitops.PinChange) bool { return !pin.MovesImage() }) {
		return "versions"
	}
	return "images"
}

// A Bump is what lies between the old and the new value of a pin.
type Bump struct {
	// Range is nil if the commits are not known.
	Range *Range
	// Inside are newest first, and have no diffs.
	Inside []InnerCommit
	// Note says that it goes backwards or sideways, or why a source that lists it could not open it.
	Note string `privacy:"own"`
}
