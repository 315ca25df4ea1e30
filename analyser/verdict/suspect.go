package verdict

import (
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/incident"
	"github.com/ci-analyser/ci-analyser/analyser/link"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/list"
)

// A Suspect is what a source supplied, and how the verdict weighs it.
type Suspect struct {
	suspect.Suspect
	// Inside takes the place of the source's list, and is best first.
	Inside []InnerCommit `json:"inside,omitempty"`

	Link    link.Strength `json:"link"`
	Score   float64       `json:"score"`
	For     []link.Reason `json:"for,omitempty"`
	Against []string      `json:"against,omitempty" privacy:"own"`
	// ProvenBy is empty unless it is proven. Proof then says how, in a sentence.
	ProvenBy ProofKind `json:"proven_by,omitempty"`
	Proof    string    `json:"proof,omitempty" privacy:"own"`
	// AtFault is the one of several commits that the evidence is about, if it tells. See [Suspect.Blamed].
	AtFault *gitops.Commit `json:"at_fault,omitempty" privacy:"own"`
	// MayBeLater says that one of the later bumps may be at fault instead. A test takes them all
	// back together, and the failures before them may have been a flake's.
	MayBeLater bool `json:"-"`
	// Refuted is a sentence on a trial that failed alike with its pins reverted.
	Refuted string `json:"refuted,omitempty" privacy:"own"`
	// Diagnosed is the model's confidence, if its diagnosis blames this suspect.
	Diagnosed Confidence `json:"diagnosed,omitempty"`
	// PinsDiagnosed says that the model is confident, and blames what a revert of the pins would undo.
	PinsDiagnosed bool `json:"-"`
}

// An InnerCommit is a commit inside a suspect, and how the verdict weighs it.
type InnerCommit struct {
	suspect.InnerCommit
	Link  link.Strength `json:"link"`
	Score float64       `json:"score"`
	For   []link.Reason `json:"for,omitempty"`
}

func (c InnerCommit) hasProofInText() bool { return slices.ContainsFunc(c.For, isProof) }

func isProof(r link.Reason) bool { return r.Proves != link.NoProof }

// unweighed returns copies of what a source supplied, with no links or scores yet.
func unweighed(supplied []suspect.Suspect) []Suspect {
	suspects := make([]Suspect, len(supplied))
	for i, s := range supplied {
		for _, inner := range s.Inside {
			suspects[i].Inside = append(suspects[i].Inside, InnerCommit{InnerCommit: inner})
		}
		s.Inside = nil
		suspects[i].Suspect = s
	}
	return suspects
}

// Blamed returns the commit whose author should hear of the failure. It reports false
// if several commits moved the suspect's pins, and the evidence does not tell them apart.
func (s Suspect) Blamed() (gitops.Commit, bool) {
	if s.AtFault != nil {
		return *s.AtFault, true
	}
	return s.Commit(), len(s.Commits) <= 1 && !s.MayBeLater
}

// sayCause says that a proven suspect is the cause, and names no more than the evidence tells.
func (s Suspect) sayCause() string {
	switch blamed, isSingledOut := s.Blamed(); {
	case s.Kind != suspect.CommitInput:
		return s.Name() + " is the cause."
	case isSingledOut:
		return blamed.Name() + " is the cause."
	}
	return s.Name() + ", or another change to the same " + s.PinNoun() + ", is the cause."
}

// partAtFault returns the one of several commits that holds the line which the failure quotes, or sets the version that it refuses. It may be nil.
func (s Suspect) partAtFault() *gitops.Commit {
	reason := list.Find(s.For, isProof)
	if reason == nil || len(s.Parts) < 2 {
		return nil
	}
	part := list.Find(s.Parts, func(p suspect.Part) bool {
		if reason.Proves == link.Refusal {
			return p.Sets(reason.Pin)
		}
		return p.Edits(reason.Diff.Path, reason.Diff.Text)
	})
	if part == nil {
		return nil
	}
	return &part.Commit
}

// RestoredBy reports whether a revert puts back a pin that the failure points
// to, and not just another of the same change.
func (s Suspect) RestoredBy(revert gitops.Revert) bool {
	return slices.ContainsFunc(revert.Restored, s.PointsTo)
}

// PointsTo reports whether one of the suspect's leads is to a pin, or to the change as a whole.
func (s Suspect) PointsTo(pin gitops.PinChange) bool {
	return s.PinsDiagnosed || slices.ContainsFunc(s.For, func(r link.Reason) bool {
		return r.Rule == landedAgain || r.Rule == provenByTrial || r.Pin != "" && r.Pin == pin.After
	})
}

// lead returns how strongly the failure, or a model that is confident, points to the suspect.
func (s Suspect) lead() link.Strength {
	if s.Diagnosed == High {
		return link.Strong
	}
	return s.Link
}

// allowsDraft is false if only a test's title, or a likeness of phrases, points to the suspect.
func (s Suspect) allowsDraft() bool {
	return s.Diagnosed == High || slices.ContainsFunc(s.For, link.Reason.AllowsDraft)
}

func (s Suspect) is(other Suspect) bool { return s.ID == other.ID && s.Input == other.Input }

// landsAgain reports whether the suspect repeats the change that a rollback took back.
func (s Suspect) landsAgain(r incident.Rollback) bool { return slices.Contains(s.Repeats, r.Commit) }

// isInQuestion is false for an input outside the GitOps repository that moved, but is not linked.
func (s Suspect) isInQuestion() bool { return s.Kind == suspect.CommitInput || s.lead() != link.None }

// reasonThatIs returns the suspect's first reason that is a proof of some kind, or nil.
func (s Suspect) reasonThatIs(proof link.Proof) *link.Reason {
	return list.Find(s.For, func(r link.Reason) bool { return r.Proves == proof })
}

// isRefusedByName reports whether an error refuses one of the suspect's new pins, as a failed pull does.
func (s Suspect) isRefusedByName() bool { return s.reasonThatIs(link.Refusal) != nil }

// hasProofInText reports whether the failure refuses or quotes the suspect. The builds may still speak against it.
func (s Suspect) hasProofInText() bool { return slices.ContainsFunc(s.For, isProof) }

// isIn reports whether a run had the suspect. It and isAbsentFrom are both false if that is not known.
func (s Suspect) isIn(r history.Run) bool {
	if s.isRevertedIn(r) || !s.isDeployedWith(r.Paths) {
		return false
	}
	return isAmong(s.versionIn(r), s.With, s.After)
}

// isAbsentFrom reports whether a run lacked the suspect.
func (s Suspect) isAbsentFrom(r history.Run) bool {
	if s.isRevertedIn(r) {
		return r.Trial.Whole || len(s.leftBehind(r.Paths)) == 0
	}
	deploysNone := len(s.Files) > 0 && !slices.ContainsFunc(s.Files, func(file string) bool { return suspect.Deploys(r.Paths, file) })
	return deploysNone || isAmong(s.versionIn(r), s.Without, s.Before)
}

// versionIn returns the version of the suspect's input that a run used, or "" if that is not known.
func (s Suspect) versionIn(r history.Run) string {
	switch s.Kind {
	case suspect.CommitInput:
		return r.Commit
	case suspect.RepositoryInput:
		return r.Repositories.Of(s.Input)
	case suspect.VersionInput:
		return r.Versions.Of(s.Input)
	}
	return ""
}

func isAmong(version string, versions map[string]bool, otherwise string) bool {
	if versions == nil {
		return version != "" && version == otherwise
	}
	return versions[version]
}

// isRevertedIn reports whether r is a trial that reverts the suspect, or at least its pins.
func (s Suspect) isRevertedIn(r history.Run) bool {
	return r.Trial != nil && s.ID != "" && slices.Contains(r.Trial.Reverts, s.ID)
}

// isDeployedWith reports whether a job with those paths runs all of the suspect.
// The same pin in another environment's file will do.
func (s Suspect) isDeployedWith(paths []string) bool {
	for _, file := range s.Files {
		if suspect.Deploys(paths, file) {
			continue
		}
		pins := list.Where(s.Pins, func(pin gitops.PinChange) bool { return pin.File == file })
		lacksPin := slices.ContainsFunc(pins, func(pin gitops.PinChange) bool {
			return !slices.ContainsFunc(s.Pins, func(other gitops.PinChange) bool {
				return other.After == pin.After && suspect.Deploys(paths, other.File)
			})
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
	return list.Where(files, func(file string) bool { return suspect.Deploys(paths, file) })
}
