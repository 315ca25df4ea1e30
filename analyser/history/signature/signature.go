// Package signature tells whether two builds failed in the same way.
//
// A [Signature] is a failure without what differs from night to night. The key line
//
//	pod ledger-7d9f8b6c5d-xk2lp was not ready after 310s
//
// has the shape "pod ledger-# was not ready after #", of which only a hash is kept.
package signature

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/read/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
)

// A Signature is what is lasting about a failure. Each list is best first, and its
// first entry is what another failure must share.
type Signature struct {
	// Step is without the job's test name, so that jobs compare. It is empty for an outage
	// outside a test's phases, such as of the lease server, which each job reports under its own name.
	Step  string
	Tests []string
	// Causes are the key lines, and each failing test's own.
	Causes []Cause
	// Conditions are the shapes of those still unhealthy at the end.
	Conditions []Shapes
	// Generic says that the failure has no message of its own, so an equal signature proves little.
	Generic bool
}

// A Cause is the shape of a key line, and the test that printed it, if any.
type Cause struct {
	Test   string
	Shapes Shapes
}

// Of returns the signature of a failed build. Its record must have been set
// against passing builds, and its timelines judged.
func Of(record failure.Record, timelines []conditions.Timeline) Signature {
	f := record.Failure
	s := Signature{Step: f.Step, Tests: f.Tests}
	for _, step := range record.Steps {
		switch {
		case step.Name != f.Step:
		case f.Infrastructure && step.IsOutsidePhases():
			s.Step = ""
		default:
			s.Step = step.Short
		}
	}
	for _, part := range append([]failure.Failure{*f}, f.ByTest...) {
		for _, line := range part.Lines {
			if !line.Usual {
				s.Causes = append(s.Causes, Cause{line.Test, shapesOf("", line.Text)})
			}
		}
	}
	for _, t := range timelines {
		for _, o := range t.Faults() {
			s.Conditions = append(s.Conditions, shapesOf(o.String(), o.Message))
		}
	}
	// A failing condition is a message, even behind a bare time-out.
	s.Generic = f.Generic && len(s.Conditions) == 0
	return s
}

// Recurs reports whether other holds this failure. Which lines rank first can
// vary between nights, so it is enough that the best of s are among other's.
func (s Signature) Recurs(other Signature) bool {
	return s.hasCauseOf(other) && s.hasStateOf(other) && s.hasPlaceOf(other)
}

// Alike reports whether either failure recurs in the other. It is the test by which builds are grouped.
func (s Signature) Alike(other Signature) bool { return s.Recurs(other) || other.Recurs(s) }

func (s Signature) hasCauseOf(other Signature) bool {
	own, others := s.causesIn(best(s.Tests)), other.causesIn(best(s.Tests))
	if len(own) == 0 {
		return len(others) == 0
	}
	return slices.ContainsFunc(others, own[0].overlap)
}

// causesIn returns the shapes of the causes that are not another test's.
func (s Signature) causesIn(test string) (shapes []Shapes) {
	for _, cause := range s.Causes {
		isOwn := test == "" || cause.Test == "" || failure.SameTest(cause.Test, test)
		if isOwn && !slices.ContainsFunc(shapes, func(known Shapes) bool { return slices.Equal(known, cause.Shapes) }) {
			shapes = append(shapes, cause.Shapes)
		}
	}
	return shapes
}

// hasStateOf is true if either has no conditions. They go unrecorded in some builds, so they can only tell failures apart.
func (s Signature) hasStateOf(other Signature) bool {
	return len(s.Conditions) == 0 || len(other.Conditions) == 0 || slices.ContainsFunc(other.Conditions, s.Conditions[0].overlap)
}

func (s Signature) hasPlaceOf(other Signature) bool {
	if len(s.Tests) > 0 && len(other.Tests) > 0 {
		return s.isAmong(other.Tests)
	}
	return s.Step == other.Step
}

// isAmong reports whether the first failing test is one of tests.
func (s Signature) isAmong(tests []string) bool {
	return slices.ContainsFunc(tests, func(test string) bool { return failure.SameTest(s.Tests[0], test) })
}

// PassesTest reports whether a build is known to have passed the first failing test.
func (s Signature) PassesTest(record failure.Record) bool {
	if len(s.Tests) == 0 {
		return false
	}
	failedIt := record.Failure != nil && s.isAmong(record.Failure.Tests)
	return !failedIt && s.isAmong(record.Passed)
}

// String returns a short name for the signature that gives none of its text away.
func (s Signature) String() string {
	text := fmt.Appendf(nil, "%q %q %q %q", s.Step, failure.TestKey(best(s.Tests)), best(s.causesIn(best(s.Tests))), best(s.Conditions))
	return fmt.Sprintf("%.6x", sha256.Sum256(text))
}

func best[T any](list []T) (none T) {
	if len(list) == 0 {
		return none
	}
	return list[0]
}

// MarshalText writes the short name.
func (s Signature) MarshalText() ([]byte, error) { return []byte(s.String()), nil }
