// Package failure says what failed in a build: the step, the tests and the few
// lines that give the cause, best first.
//
// It does no I/O. The caller picks files with [RoleOf], streams each log through
// a [Log], passes the other files to [Rules.Read], and gives all the resulting
// [File] values to [Rules.Assemble]. Any subset of a build's files will do.
//
// Logs are huge and mostly irrelevant, so the work is split in two. While a log
// streams by, only a bounded excerpt is kept and only the marks of ci-operator
// and of test runners are understood. Afterwards the excerpt is folded into
// statements, which are scored by where they stand (in a failed test, near the
// end) and only then by their wording. The wording is in rules.yaml.
package failure

import (
	"slices"
	"time"

	"github.com/ci-analyser/ci-analyser/prow"
)

// The results of a step.
const (
	StepPassed  = "passed"
	StepFailed  = "failed"
	StepUnknown = "unknown"
)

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
	// Shapes is the sorted [Line.Shape] of the suspicious lines of the steps
	// that passed, or of the whole log of a job without steps.
	Shapes []uint64 `json:"shapes,omitempty"`
}

// A Step is a pod or an image build that ci-operator ran.
type Step struct {
	Name string `json:"name"`
	// Short is Name without its test's name, and so comparable across jobs.
	Short string `json:"short"`
	// Phase is "pre", "test", "post" or empty.
	Phase    string    `json:"phase,omitempty"`
	Result   string    `json:"result"`
	Started  time.Time `json:"started,omitzero"`
	Finished time.Time `json:"finished,omitzero"`
}

// A Gap is evidence that was removed, cut off or missing.
type Gap struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
	// Blinding means that the failing step's output was not seen anywhere.
	Blinding bool `json:"blinding,omitempty"`
}

// A Failure is one failed step, or the whole of a job that has no steps.
type Failure struct {
	Step string `json:"step"`
	// Tests are the failed tests, in the order of their best lines.
	Tests          []string `json:"tests"`
	Infrastructure bool     `json:"infrastructure"`
	// Kind and Check say which infrastructure failed and what to look at. They
	// come from the rules, never from a log.
	Kind  string `json:"kind,omitempty"`
	Check string `json:"check,omitempty"`
	// Lines are best first.
	Lines []Line `json:"lines"`
	// Generic means that the failure has no message of its own: its lines are only
	// wrappers, such as "Pipeline x Failed", or a bare time-out.
	Generic bool `json:"generic,omitempty"`
	// Locations are the failed tests' source files and the stack frames, best first.
	Locations []Location `json:"locations,omitempty"`
	// LastProgress is the last thing that the step printed before it timed out.
	LastProgress *Line `json:"last_progress,omitempty"`
	// OpenNext is the path of the file to read when the lines are only symptoms.
	OpenNext string `json:"open_next,omitempty"`
}

// KindService is the [Failure.Kind] of another service's 5xx or 429 answer.
const KindService = "service"

// A Location is a place in source code that a failure mentions. Only File is always set.
type Location struct {
	File     string `json:"file"`
	Line     int    `json:"line,omitempty"`
	Function string `json:"function,omitempty"`
	Test     string `json:"test,omitempty"`
}

// A Line is one statement of a log. A message that runs over several lines is
// joined into one, and located by its first.
type Line struct {
	Text string `json:"text"`
	Path string `json:"path"`
	Line int    `json:"line"`
	Test string `json:"test,omitempty"`
	// Usual means that passing builds print it too.
	Usual bool `json:"usual,omitempty"`
	// Guess means that little ties it to the failure: it is merely among the last
	// things that the step said, or an error far from where it gave up. It is no evidence
	// against anything that it names.
	Guess bool `json:"guess,omitempty"`
	// Kind is the infrastructure that this line blames, if it is what made the
	// failure one of infrastructure.
	Kind string `json:"kind,omitempty"`
	// Context is the log around the line, the line included, where that was kept.
	Context []string `json:"context,omitempty"`
	// Shape is a hash of the text's shape, taken before any redaction.
	Shape uint64 `json:"shape,string"`
}

// Against returns the record as it looks beside builds that passed its failing
// step: the lines that they print too are marked Usual and go last.
func (r Record) Against(passing ...Record) Record {
	if r.Failure != nil {
		r.Failure = new(r.Failure.against(passing))
	}
	r.Others = slices.Clone(r.Others)
	for i, other := range r.Others {
		r.Others[i] = other.against(passing)
	}
	return r
}

func (f Failure) against(passing []Record) Failure {
	var news, usual []Line
	for _, line := range f.Lines {
		line.Usual = slices.ContainsFunc(passing, func(r Record) bool {
			_, found := slices.BinarySearch(r.Shapes, line.Shape)
			return found
		})
		if line.Usual {
			usual = append(usual, line)
		} else {
			news = append(news, line)
		}
	}
	if len(usual) == 0 {
		return f
	}
	blames := func(line Line) bool { return line.Kind != "" }
	if len(news) > 0 && slices.ContainsFunc(usual, blames) && !slices.ContainsFunc(news, blames) {
		f.Infrastructure, f.Kind, f.Check = false, "", ""
	}
	f.Lines = slices.Concat(news, usual)
	f.Tests = inOrderOf(f.Lines, f.Tests)
	return f
}

// NewErrors returns the errors in a passing build that none of the earlier
// passing builds printed. Without an earlier build, nothing is known to be new.
func (r Record) NewErrors(earlier ...Record) []Line {
	if len(earlier) == 0 {
		return nil
	}
	known := map[uint64]bool{}
	for _, record := range earlier {
		for _, other := range record.Others {
			for _, line := range other.Lines {
				known[line.Shape] = true
			}
		}
	}
	var lines []Line
	for _, other := range r.Against(earlier...).Others {
		if len(other.Lines) > 0 && !other.Lines[0].Usual && !known[other.Lines[0].Shape] {
			lines = append(lines, other.Lines[0])
		}
	}
	return lines
}

// LeadingWith returns the failure with one of its tests, and that test's lines, first.
func (f Failure) LeadingWith(test string) Failure {
	var own, others []Line
	for _, line := range f.Lines {
		if line.Test == test && !line.Usual {
			own = append(own, line)
		} else {
			others = append(others, line)
		}
	}
	f.Lines = slices.Concat(own, others)
	f.Tests = inOrderOf(f.Lines, f.Tests)
	return f
}

// inOrderOf returns tests with the owners of lines first.
func inOrderOf(lines []Line, tests []string) []string {
	ordered := make([]string, 0, len(tests))
	for _, line := range lines {
		if slices.Contains(tests, line.Test) {
			ordered = appendNew(ordered, line.Test)
		}
	}
	return appendNew(ordered, tests...)
}

func appendNew(list []string, more ...string) []string {
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
