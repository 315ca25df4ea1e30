package failure

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/prow"
)

const (
	// MaxStructured is how many bytes of a JUnit or JSON file are read.
	MaxStructured = 128 << 20
	// maxPodInfo is that limit for podinfo.json, which is decoded whole.
	maxPodInfo = 16 << 20
	// maxSteps is how many steps of a build are followed.
	maxSteps = 500
)

// A File is what one file says about a build, for [Rules.Assemble].
type File struct {
	path string
	role Role

	steps           []stepInfo
	multiStageTests []string
	sections        []*section
	passed          []string
	excused         []string // tests whose failure did not count
	gaps            []Gap

	result       prow.Result // as the file states it
	likelyResult prow.Result // as the file suggests it
	reason       string      // the last element of ci-operator's first reason
}

// stepInfo is what some file says about a step. Any field but the name may be empty.
type stepInfo struct {
	Step
	blamed     bool // ci-operator gives it as a reason for the job's failure
	bestEffort bool // its failure does not fail the job
}

func newFile(path string) File {
	f := File{path: path, role: RoleOf(path)}
	if f.role == StepLog || f.role == StepFinished {
		test, _ := folderOf(path)
		f.addMultiStageTest(test)
		f.addStep(Step{Name: StepOf(path)})
	}
	return f
}

// Read reads a file whose role is not that of a log. A broken file gives what
// can still be read, and a gap.
func (r *Rules) Read(path string, in io.Reader) File {
	f := newFile(path)
	limit := int64(MaxStructured)
	if f.role == PodInfo {
		limit = maxPodInfo
	}
	limited := &io.LimitedReader{R: in, N: limit}
	var err error
	switch f.role {
	case TestJUnit:
		err = r.readTestJUnit(&f, limited)
	case OperatorJUnit:
		err = r.readOperatorJUnit(&f, limited)
	case StepGraph:
		err = f.readStepGraph(limited)
	case StepFinished:
		err = f.readFinished(limited)
	case PodInfo:
		err = r.readPodInfo(&f, limited)
	}
	// A parser's own message can quote the file, which a gap must not.
	if limited.N == 0 {
		f.addGap(fmt.Sprintf("only the first %d MB were read", limit>>20))
	} else if err != nil {
		f.addGap("the file is damaged or cut off, and was read only up to there")
	}
	return f
}

func (f *File) addGap(reason string) { f.gaps = append(f.gaps, Gap{Path: f.path, Reason: reason}) }

// addStep adds to what is known of a step, and returns all that is. A failure
// is never taken back. A step without a name, or past maxSteps, is not stored.
func (f *File) addStep(more Step) *stepInfo {
	s := f.step(more.Name)
	if s == nil && (more.Name == "" || len(f.steps) == maxSteps) {
		return &stepInfo{}
	}
	if s == nil {
		f.steps = append(f.steps, stepInfo{Step: more})
		return &f.steps[len(f.steps)-1]
	}
	s.Phase = cmp.Or(s.Phase, more.Phase)
	s.Started = cmp.Or(s.Started, more.Started)
	s.Finished = cmp.Or(s.Finished, more.Finished)
	if s.Result != StepFailed {
		s.Result = cmp.Or(more.Result, s.Result)
	}
	return s
}

// step returns what is known of a step, or nil.
func (f *File) step(name string) *stepInfo {
	if i := slices.IndexFunc(f.steps, func(s stepInfo) bool { return s.Name == name }); i >= 0 {
		return &f.steps[i]
	}
	return nil
}

// fillPhase gives a phase to the steps that have none, for text that has lost its beginning.
func (f *File) fillPhase(phase string) {
	for i := range f.steps {
		f.steps[i].Phase = cmp.Or(f.steps[i].Phase, phase)
	}
}

// merge adds the steps and sections of another file.
func (f *File) merge(other File) {
	for _, more := range other.steps {
		s := f.addStep(more.Step)
		s.blamed = s.blamed || more.blamed
		s.bestEffort = s.bestEffort || more.bestEffort
	}
	for _, test := range other.multiStageTests {
		f.addMultiStageTest(test)
	}
	f.sections = append(f.sections, other.sections...)
}

func (f *File) addMultiStageTest(name string) {
	if name != "" && len(f.multiStageTests) < maxSteps {
		f.multiStageTests = appendNew(f.multiStageTests, name)
	}
}

// isPartOf reports whether step belongs to a multi-stage test, as "e2e-install" does to "e2e".
func (f *File) isPartOf(step, test string) bool {
	return slices.Contains(f.multiStageTests, test) && strings.HasPrefix(step, test+"-")
}

// splitStep returns the multi-stage test that a step belongs to, if any, and the rest of its name.
func (f *File) splitStep(step string) (test, short string) {
	for _, name := range f.multiStageTests {
		if len(name) > len(test) && f.isPartOf(step, name) {
			test = name
		}
	}
	return test, strings.TrimPrefix(step, test+"-")
}

func stepResult(failed bool) string {
	if failed {
		return StepFailed
	}
	return StepPassed
}
