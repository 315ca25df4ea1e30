package verdict

import (
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser/link"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/prose"
)

// An InputKind says what sort of thing a build used.
type InputKind string

// The kinds of input.
const (
	CommitInput     InputKind = "commit"     // the GitOps repository
	RepositoryInput InputKind = "repository" // another that the job checks out
	VersionInput    InputKind = "version"    // a tool, provider or package that the log names
	TagInput        InputKind = "tag"        // an image's tag, which a registry resolves
)

// A Suspect is one difference between the last pass and the first failure. A
// source supplies it, and [Decide] returns a copy with the last group of fields filled.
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
	// Earlier holds the names of all but the newest.
	Earlier []string `json:"-"`

	// These describe any other kind. URL shows what lies between the two versions.
	Input  string `json:"name,omitempty"`
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	URL    string `json:"url,omitempty"`

	// Change is the text that the failure is matched against.
	link.Change
	// Ranges are the stretches of other repositories that it brings. Inside are their likeliest commits, best first.
	Ranges []Range       `json:"ranges,omitempty"`
	Inside []InnerCommit `json:"inside,omitempty"`
	Remedy
	// Notes are sentences that a reader should know, such as that a bump goes backwards.
	Notes []string `json:"notes,omitempty"`
	// Private says that its name and its text may not be published.
	Private bool `json:"private,omitempty"`

	// With and Without are the versions of the input that do and do not hold the
	// suspect. If they are nil, those are After and Before.
	With, Without map[string]bool `json:"-"`
	// Repeats lists the commits of the rollbacks that it lands again.
	Repeats []string `json:"-"`

	Link  link.Strength `json:"link"`
	Score float64       `json:"score"`
	// For starts with any reasons that the source gave.
	For     []link.Reason `json:"for,omitempty"`
	Against []string      `json:"against,omitempty"`
	// Proof is a sentence on the trials that prove it, if they do.
	Proof string `json:"proof,omitempty"`
	// Refuted is a sentence on a trial that failed alike with its pins reverted.
	Refuted string `json:"refuted,omitempty"`
}

// A Remedy is what would undo a suspect.
type Remedy struct {
	// Advice says it in a sentence.
	Advice string `json:"advice,omitempty"`
	// Revert puts its pins back on the branch's tip. It is nil if none was prepared.
	Revert *gitops.Revert `json:"-"`
}

// A Range is the commits of another repository between two versions of a suspect.
type Range struct {
	Repository string `json:"repository"`
	Before     string `json:"before"`
	After      string `json:"after"`
	// URL is the page that compares the two.
	URL string `json:"url,omitempty"`
	// Pin is the new value of the pin that brings it, if one does.
	Pin       string           `json:"image,omitempty"`
	Commits   int              `json:"commits"`
	Direction gitops.Direction `json:"direction"`
	// Inferred says that its ends come from the builds' times.
	Inferred bool `json:"inferred,omitempty"`
	Private  bool `json:"private,omitempty"`
}

// An InnerCommit is a commit of another repository that a suspect brings.
type InnerCommit struct {
	Repository  string `json:"repository"`
	ID          string `json:"commit"`
	PullRequest int    `json:"pull_request,omitempty"`
	Author      string `json:"author,omitempty"`
	URL         string `json:"url,omitempty"`
	// Pin is the new value of the pin that brings it, if one does.
	Pin string `json:"image,omitempty"`
	// Removed says that a bump which goes backwards takes it out.
	Removed bool `json:"removed,omitempty"`
	link.Change
	// Private says that its text may not be published.
	Private bool `json:"private,omitempty"`

	// Decide fills the rest.

	Link  link.Strength `json:"link"`
	Score float64       `json:"score"`
	For   []link.Reason `json:"for,omitempty"`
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

// Name returns what a sentence calls the suspect. It can be published.
func (s Suspect) Name() string {
	switch {
	case s.Kind == CommitInput:
		return prose.List(append(slices.Clone(s.Earlier), s.Commit().Name()))
	case s.Private:
		return "a private " + string(s.Kind)
	}
	return s.Input
}

// RestoredBy reports whether a revert puts back a pin that the failure points
// to, and not just another of the same change.
func (s Suspect) RestoredBy(revert gitops.Revert) bool {
	return slices.ContainsFunc(revert.Restored, s.pointsTo)
}

// pointsTo reports whether one of the suspect's links is to a pin, or to the change as a whole.
func (s Suspect) pointsTo(pin gitops.PinChange) bool {
	return slices.ContainsFunc(s.For, func(r link.Reason) bool {
		return r.Rule == landedAgain || r.Rule == provenByTrial || r.Pin != "" && r.Pin == pin.After
	})
}

// isInQuestion is false for an input outside the GitOps repository that moved, but is not linked.
func (s Suspect) isInQuestion() bool { return s.Kind == CommitInput || s.Link != link.None }

// isRefusedByName reports whether an error refuses one of the suspect's new pins, as a failed pull does.
func (s Suspect) isRefusedByName() bool {
	return slices.ContainsFunc(s.For, func(r link.Reason) bool { return r.Rule == link.RefusesPin })
}

// isIn reports whether a run had the suspect. It and isAbsentFrom are both false if that is not known.
func (s Suspect) isIn(r Run) bool {
	if s.isRevertedIn(r) || !s.isDeployedWith(r.Paths) {
		return false
	}
	return isAmong(r.version(s.Kind, s.Input), s.With, s.After)
}

// isAbsentFrom reports whether a run lacked the suspect.
func (s Suspect) isAbsentFrom(r Run) bool {
	if s.isRevertedIn(r) {
		return r.Trial.Whole || len(s.leftBehind(r.Paths)) == 0
	}
	deploysNone := len(s.Files) > 0 && !slices.ContainsFunc(s.Files, func(file string) bool { return Deploys(r.Paths, file) })
	return deploysNone || isAmong(r.version(s.Kind, s.Input), s.Without, s.Before)
}

func isAmong(version string, versions map[string]bool, otherwise string) bool {
	if versions == nil {
		return version != "" && version == otherwise
	}
	return versions[version]
}

// isRevertedIn reports whether r is a trial that reverts the suspect, or at least its pins.
func (s Suspect) isRevertedIn(r Run) bool {
	return r.Trial != nil && s.ID != "" && slices.Contains(r.Trial.Reverts, s.ID)
}

// isDeployedWith reports whether a job with those paths runs all of the suspect.
// The same pin in another environment's file will do.
func (s Suspect) isDeployedWith(paths []string) bool {
	for _, file := range s.Files {
		if Deploys(paths, file) {
			continue
		}
		pins := where(s.Pins, func(pin gitops.PinChange) bool { return pin.File == file })
		lacksPin := slices.ContainsFunc(pins, func(pin gitops.PinChange) bool {
			return !slices.ContainsFunc(s.Pins, func(other gitops.PinChange) bool { return other.After == pin.After && Deploys(paths, other.File) })
		})
		if len(pins) == 0 || lacksPin {
			return false
		}
	}
	return true
}

// leftBehind returns the deployed files in which something of the suspect stays once its pins are reverted.
func (s Suspect) leftBehind(paths []string) []string {
	files := s.Files
	if s.Revert != nil {
		files = s.Revert.LeftBehind
	}
	return where(files, func(file string) bool { return Deploys(paths, file) })
}

// PinNoun returns what a sentence calls the suspect's pins: "images", or "versions" if any is no image.
func (s Suspect) PinNoun() string {
	if slices.ContainsFunc(s.Pins, func(pin gitops.PinChange) bool { return !pin.MovesImage() }) {
		return "versions"
	}
	return "images"
}
