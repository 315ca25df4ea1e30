// Package signature tells whether two builds failed in the same way.
package signature

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/failure"
	"github.com/ci-analyser/ci-analyser/internal/logs"
)

// A Signature is a failure without what differs from night to night. Each list is
// best first, and its first entry is what another failure must share.
type Signature struct {
	Step       string // without the job's test name, so that jobs compare
	Tests      []string
	Causes     []string // the key lines
	Conditions []string // those still unhealthy at the end
}

// Of returns the signature of a failed build. Its record must have been set
// against passing builds, and its timelines judged.
func Of(record failure.Record, timelines []conditions.Timeline) Signature {
	f := record.Failure
	s := Signature{Step: f.Step}
	for _, step := range record.Steps {
		if step.Name == f.Step {
			s.Step = step.Short
		}
	}
	for _, test := range f.Tests {
		s.Tests = append(s.Tests, testShape(test))
	}
	for _, line := range f.Lines {
		if !line.Usual {
			s.Causes = append(s.Causes, logs.Shape(line.Text))
		}
	}
	for _, t := range timelines {
		for _, o := range t.Faults() {
			s.Conditions = append(s.Conditions, o.String()+" "+logs.Shape(o.Message))
		}
	}
	return s
}

// Recurs reports whether other holds this failure. Which lines rank first can
// vary between nights, so it is enough that the best of s are among other's.
func (s Signature) Recurs(other Signature) bool {
	samePlace := s.Step == other.Step
	if len(s.Tests) > 0 && len(other.Tests) > 0 {
		samePlace = slices.ContainsFunc(other.Tests, s.isTest)
	}
	sameCause := len(s.Causes)+len(other.Causes) == 0 || len(s.Causes) > 0 && slices.Contains(other.Causes, s.Causes[0])
	// Conditions go unrecorded in some builds, so they can only tell failures apart.
	sameState := len(s.Conditions) == 0 || len(other.Conditions) == 0 || slices.Contains(other.Conditions, s.Conditions[0])
	return samePlace && sameCause && sameState
}

// PassesTest reports whether a build is known to have passed the failing test.
func (s Signature) PassesTest(record failure.Record) bool {
	if len(s.Tests) == 0 {
		return false
	}
	is := func(test string) bool { return s.isTest(testShape(test)) }
	failed := record.Failure != nil && slices.ContainsFunc(record.Failure.Tests, is)
	return !failed && slices.ContainsFunc(record.Passed, is)
}

// isTest allows for reports that leave out a test's suite, as Ginkgo's JUnit and summary each do.
func (s Signature) isTest(shape string) bool {
	return shape == s.Tests[0] || strings.HasSuffix(shape, " "+s.Tests[0]) || strings.HasSuffix(s.Tests[0], " "+shape)
}

// generated matches a run's own ids in a test's name. A version is shorter, and tells tests apart.
var generated = regexp.MustCompile(`[[:alnum:]]{5,}`)

func testShape(name string) string {
	name = generated.ReplaceAllStringFunc(strings.ReplaceAll(name, "[It]", " "), func(word string) string {
		if strings.ContainsAny(word, "0123456789") && strings.ToLower(word) == word {
			return "#"
		}
		return word
	})
	return strings.Join(strings.Fields(name), " ")
}

// String returns a short name for the signature that gives none of its text away.
func (s Signature) String() string {
	best := func(list []string) []string { return list[:min(1, len(list))] }
	return fmt.Sprintf("%.6x", sha256.Sum256(fmt.Append(nil, s.Step, best(s.Tests), best(s.Causes), best(s.Conditions))))
}

// MarshalText writes the short name.
func (s Signature) MarshalText() ([]byte, error) { return []byte(s.String()), nil }
