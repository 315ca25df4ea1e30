package signature

import "github.com/ci-analyser/ci-analyser/internal/list"

// maxStored is how many causes, and how many conditions, are stored.
const maxStored = 3

// Stored is as much of a [Signature] as a marker keeps, to know its failure again when the
// builds have gone. It holds the names of a step and a test, and otherwise only hashes.
type Stored struct {
	Step       string   `json:"step,omitempty"`
	Test       string   `json:"test,omitempty"`
	Causes     []Shapes `json:"causes,omitempty"`
	Conditions []Shapes `json:"conditions,omitempty"`
	Generic    bool     `json:"generic,omitempty"`
}

// Stored returns the failure of the signature's first test, or of its step if it has no tests.
func (s Signature) Stored() Stored {
	test := best(s.Tests)
	causes := list.First(s.causesIn(test), maxStored)
	conditions := list.First(s.Conditions, maxStored)
	return Stored{Step: s.Step, Test: test, Causes: causes, Conditions: conditions, Generic: s.Generic}
}

// Signature returns the stored failure in the form in which failures are compared.
func (s Stored) Signature() Signature {
	restored := Signature{Step: s.Step, Conditions: s.Conditions, Generic: s.Generic}
	if s.Test != "" {
		restored.Tests = []string{s.Test}
	}
	for _, shapes := range s.Causes {
		restored.Causes = append(restored.Causes, Cause{s.Test, shapes})
	}
	return restored
}
