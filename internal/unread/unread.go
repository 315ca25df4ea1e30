// Package unread keeps account of the evidence that could not be read.
//
// What matters about a failure to read is whether a later run would meet it too. If so,
// the evidence is gone, and a decision can be made without it. If not, the analysis is
// half seen: a later one may differ, so nothing should be done on the strength of this one.
package unread

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/list"
)

// A State is how an attempt to read some evidence ended.
type State string

// The states.
const (
	Read        State = ""
	Gone        State = "gone"        // for good: it is missing, refused, damaged or past a limit
	Unavailable State = "unavailable" // for now: a server failed, limited the rate or stayed silent
	Arriving    State = "arriving"    // a build has ended, and Prow is still uploading its files
)

var errArriving = errors.New("its files are still arriving")

// StillArriving returns the error for a build whose files are still being uploaded.
func StillArriving(build string) error { return fmt.Errorf("%s has ended, but %w", build, errArriving) }

// Classify returns the state that an error means. An error that is not known to last is taken for one that will pass.
func Classify(err error) State {
	_, isForGood := errors.AsType[lastingError](err)
	switch {
	case err == nil:
		return Read
	case errors.Is(err, errArriving):
		return Arriving
	case isForGood, errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrPermission):
		return Gone
	}
	return Unavailable
}

// ForGood marks an error that a later run would meet too, and leaves its message as it is.
func ForGood(err error) error { return lastingError{err} }

type lastingError struct{ error }

func (e lastingError) Unwrap() error { return e.error }

// A Problem is one thing that could not be read.
type Problem struct {
	State State
	// Reason names it, and says why. It is published, so it quotes no private text.
	Reason string `privacy:"own"`
}

// MarshalText gives JSON the reason alone.
func (p Problem) MarshalText() ([]byte, error) { return []byte(p.Reason), nil }

// Problems are sorted, and hold each one once.
type Problems []Problem

// Of returns the problems that errors report. It skips those that are nil.
func Of(errs ...error) Problems {
	var problems Problems
	for _, err := range errs {
		if err != nil {
			problems = append(problems, Problem{Classify(err), err.Error()})
		}
	}
	return Join(problems)
}

// IfPassing returns a problem with that reason if err may pass. It is for evidence
// that may well be gone, where that is only a finding.
func IfPassing(err error, reason string) Problems {
	return Problems{{Classify(err), reason}}.Passing()
}

// Join returns the problems of all the lists.
func Join(lists ...Problems) Problems {
	joined := slices.Concat(lists...)
	slices.SortFunc(joined, func(a, b Problem) int { return strings.Compare(a.Reason, b.Reason) })
	return slices.Compact(joined)
}

// String returns the reasons, a line each.
func (ps Problems) String() string {
	return strings.Join(list.Map(ps, func(p Problem) string { return p.Reason }), "\n")
}

// Passing returns those that a later run may not meet.
func (ps Problems) Passing() Problems {
	return list.Where(ps, func(p Problem) bool { return p.State == Unavailable || p.State == Arriving })
}

// HalfSeen reports whether a later run may read what this one could not.
func (ps Problems) HalfSeen() bool { return len(ps.Passing()) > 0 }

// Err returns the problems that fail a run as one error, or nil. Files that are still arriving fail none.
func (ps Problems) Err() error {
	var errs []error
	for _, p := range ps {
		if p.State != Arriving {
			errs = append(errs, errors.New(p.Reason))
		}
	}
	return errors.Join(errs...)
}
