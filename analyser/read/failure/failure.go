// Package failure says what failed in a build: the step, the tests and the key
// lines, which are the few that give the cause. From a step's log that ends
//
//	Warning: could not warm the cache
//	Error: chart "ledger" has no matches for kind "Vault"
//	make: *** [Makefile:9: install] Error 1
//
// it makes a [Failure] whose only [Line] is the second.
//
// It does no I/O. The caller picks files with [RoleOf], streams each log through
// a [Log], passes the other files to [Rules.Read], and gives all the resulting
// [File] values to [Rules.Assemble]. Any subset of a build's files will do.
//
// A log is read in four stages:
//
//  1. While it streams by, it is cut into sections, one for each step's output. A section
//     keeps a bounded number of lines, and notes which test printed each (section.go).
//  2. The kept lines are joined into statements, such as a whole assertion (statement.go).
//     A message's format says which lines are its own (formats.go), and they become one (join.go).
//  3. A statement that could be the cause becomes a candidate, with facts about its
//     wording (candidates.go, rules.yaml). The record keeps them (shortlist.go).
//  4. Those that passing builds print are set aside, and the rest are placed (position.go),
//     and scored by a table of features (features.go). The best are the key lines (keylines.go).
package failure

import (
	"time"

	"github.com/ci-analyser/ci-analyser/prow"
)

// The results of a step.
const (
	StepPassed  = "passed"
	StepFailed  = "failed"
	StepUnknown = "unknown"
)

// KindService is the [Failure.Kind] of another service's 5xx or 429 answer.
const KindService = "service"

// A Record is all that one build's files say about its failure. It is bounded,
// survives JSON and does not depend on other builds.
type Record struct {
	// Result is the build's result as far as its logs tell.
	Result prow.Result `json:"result"`
	// Steps are in the order in which they ran.
	Steps []Step `json:"steps,omitempty"`
	// Passed is the sorted names of the tests that were seen to pass.
	Passed []string `json:"passed,omitempty"`
	Gaps   []Gap    `json:"gaps,omitempty"`
	// Failure is nil for a success. With an unknown result it is what would
	// explain a failure, if there was one.
	Failure *Failure `json:"failure,omitempty"`
	// Others are the further steps that failed, in a green build too.
	Others []Failure `json:"others,omitempty"`
	// Shortlists hold what the key lines of Failure and Others are chosen from.
	Shortlists []Shortlist `json:"shortlists,omitempty"`
	// Shapes is the sorted [Line.Shape] of the lines that were kept of the
	// steps that passed, or of the whole log of a job without steps.
	Shapes []uint64 `json:"shapes,omitempty"`
	// Errors are the errors that those steps printed and did not recover from.
	Errors []Line `json:"errors,omitempty"`
}

// A Step is a pod or an image build that ci-operator ran.
type Step struct {
	Name string `json:"name" privacy:"own"`
	// Short is Name without its test's name, and so comparable across jobs.
	Short string `json:"short" privacy:"own"`
	// Phase is "pre", "test", "post" or empty.
	Phase    string    `json:"phase,omitempty" privacy:"own"`
	Result   string    `json:"result" privacy:"own"`
	Started  time.Time `json:"started,omitzero"`
	Finished time.Time `json:"finished,omitzero"`
}

// IsOutsidePhases reports whether the step is none of a multi-stage test's pods. It may be an image's
// import, or such a test as a whole when that got no lease. A build that passes need not list it.
func (s Step) IsOutsidePhases() bool { return s.Phase == "" && s.Short == s.Name }

// A Gap is evidence that was removed, cut off or missing.
type Gap struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
	// Blinding means that the failing step's output was not seen anywhere.
	Blinding bool `json:"blinding,omitempty"`
}

// A Failure is one failed step, or the whole of a job that has no steps.
type Failure struct {
	Step string `json:"step" privacy:"own"`
	// Tests are the failed tests, in the order of their best lines.
	Tests          []string `json:"tests" privacy:"own"`
	Infrastructure bool     `json:"infrastructure"`
	// Kind and Check say which infrastructure failed and what to look at. They
	// come from the rules, never from a log.
	Kind  string `json:"kind,omitempty" privacy:"own"`
	Check string `json:"check,omitempty" privacy:"own"`
	// Lines are the key lines, best first.
	Lines []Line `json:"lines"`
	// Generic means that the failure has no message of its own: its best line is
	// a wrapper such as "Pipeline x Failed", a bare time-out or a guess.
	Generic bool `json:"generic,omitempty"`
	// Locations are the failed tests' source files and the stack frames, best first.
	Locations []Location `json:"locations,omitempty"`
	// TimedOut means that the best line says that time ran out.
	TimedOut bool `json:"timed_out,omitempty"`
	// LastProgress is the last thing that was printed before that, unless passing builds
	// print it too, and SilentFor the time between the two, if the log gives both times.
	LastProgress *Line         `json:"last_progress,omitempty"`
	SilentFor    time.Duration `json:"silent_for,omitempty"`
	// OpenNext is the path of the file to read when the best line is only a symptom.
	OpenNext string `json:"open_next,omitempty" privacy:"path"`
	// IsConsequence marks a teardown that failed after the provisioning had, and so for want of what that makes.
	IsConsequence bool `json:"consequence,omitempty"`
	// ByTest is the failure of each of the first tests on its own. [Record.Against] sets it.
	ByTest []Failure `json:"-"`
}

// A Line is one statement of a log. A message that runs over several lines is
// joined into one, and located by its first.
type Line struct {
	Text string `json:"text" privacy:"quote"`
	Path string `json:"path" privacy:"path"`
	Line int    `json:"line"`
	// ConsoleLine is where the job's own build-log.txt has the same text, or 0. Spyglass links only to lines of that file.
	ConsoleLine int    `json:"console_line,omitempty"`
	Test        string `json:"test,omitempty" privacy:"own"`
	// Usual means that passing builds print it too. It is then a key line only for want of any other.
	Usual bool `json:"usual,omitempty"`
	// Guess means that little ties it to the failure: it is only one of the step's
	// last lines, or an error far from where the step failed. It is no evidence
	// against anything that it names.
	Guess bool `json:"guess,omitempty"`
	// Generic means that it says only that something failed or timed out.
	Generic bool `json:"generic,omitempty"`
	// Kind is set on the lines that make the failure one of infrastructure.
	Kind string `json:"kind,omitempty"`
	// Context is the log around the line, the line included, where that was kept.
	Context []string `json:"context,omitempty"`
	// Features says how it was scored, as in "near-failure=+24 error=+20".
	Features string `json:"features,omitempty"`
	// Shape is a hash of the text's shape, taken before any redaction.
	Shape uint64 `json:"shape,string"`
}

// A Location is a place in source code that a failure mentions.
type Location struct {
	File string `json:"file"`
	Line int    `json:"line,omitempty"`
	// Function is set for a stack frame.
	Function string `json:"function,omitempty"`
	// Test is the failed test that printed it, if any.
	Test string `json:"test,omitempty"`
}
