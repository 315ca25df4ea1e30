package gitops

import (
	"context"
	"errors"
	"slices"

	"github.com/ci-analyser/ci-analyser/gitops/pins"
)

// A Revert is a patch and what its reviewer should know, or the reason why there is none.
type Revert struct {
	Onto       string      `json:"onto"`
	Patch      string      `json:"patch,omitempty" privacy:"exact"` // for git apply
	Refusal    string      `json:"refusal,omitempty"`               // why there is no patch
	Conflicts  []string    `json:"conflicts,omitempty"`             // the files that stop a whole revert
	Restored   []PinChange `json:"restored,omitempty"`              // from After, as at Onto, back to Before
	Skipped    []Skipped   `json:"skipped,omitempty"`               // places that have changed again
	LeftBehind []string    `json:"left_behind,omitempty"`           // files where something else of the change stays
	Elsewhere  []Image     `json:"elsewhere,omitempty"`             // other places that hold a reverted value
	Mutable    []string    `json:"mutable,omitempty"`               // old images whose tags can move
	Updaters   []string    `json:"updaters,omitempty"`              // tools likely to make the change again
	// MaskedPatch is Patch for people to read, without the secrets that its files hold.
	MaskedPatch string `json:"-" privacy:"exact"`
	// Unreadable lists changed files that may hold more pins.
	Unreadable []Unreadable `json:"unreadable,omitempty"`
}

// MovesOnlyImages reports whether every pin that the revert restores is an image or follows one.
func (v Revert) MovesOnlyImages() bool {
	return !slices.ContainsFunc(v.Restored, func(c PinChange) bool { return !c.MovesImage() })
}

// Skipped is a pin change that a revert leaves alone.
type Skipped struct {
	PinChange
	Now    string `json:"now,omitempty"`
	Reason string `json:"reason"`
}

// The reasons for skipping a place.
const (
	MovedOn       = pins.MovedOn
	AlreadyBack   = pins.AlreadyBack
	Removed       = pins.Removed
	SourceChanged = pins.SourceChanged
)

// MaxRevertBytes bounds the files of one commit that [Repo.RevertPins] reads: their
// contents before it, after it and now.
const MaxRevertBytes = 64 << 20

// A refusal is a reason not to offer a patch. It is an answer rather than an error.
type refusal string

func (r refusal) Error() string { return string(r) }

// An Undo says which pins a revert puts back.
type Undo struct {
	// Commits moved the pins. Later are commits that moved some of them on, and whose other changes stay. Both are oldest first.
	Commits, Later []string
	// Only limits it to the pins of one name, as [pins.Revert] reads it. An empty name stands for all.
	Only string
}

// RevertPins undoes the pin changes of commits on top of onto. Each place goes back to its value before
// the first of them. With nothing to revert, or no way to do it exactly, the result has a Refusal and no Patch.
func (r *Repo) RevertPins(ctx context.Context, onto string, undo Undo) (Revert, error) {
	files, err := r.tree(ctx, onto)
	if err != nil {
		return Revert{}, err
	}
	b := revertBuilder{repo: r, only: undo.Only, revert: Revert{Onto: onto}, files: files, edited: map[string]*editedFile{}}
	err = b.undoAll(ctx, undo)
	if reason, ok := errors.AsType[refusal](err); ok {
		return Revert{Onto: onto, Refusal: string(reason)}, nil
	} else if err != nil {
		return Revert{}, err
	}
	return b.finish(ctx)
}
