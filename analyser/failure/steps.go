package failure

import (
	"cmp"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/prow"
)

// maxSteps is how many steps of a build are followed.
const maxSteps = 500

// stepNews is what some file says about a step. Any field but the name may be empty.
type stepNews struct {
	Step
	blamed   bool // ci-operator gives it as a reason for the job's failure
	optional bool // its failure does not fail the job
}

// note adds news to what the file has said about the step. A failure is never taken back.
func (f *File) note(news stepNews) {
	s := f.step(news.Name)
	if s == nil {
		if news.Name != "" && len(f.steps) < maxSteps {
			f.steps = append(f.steps, news)
		}
		return
	}
	s.Phase = cmp.Or(s.Phase, news.Phase)
	s.Started, s.Finished = cmp.Or(s.Started, news.Started), cmp.Or(s.Finished, news.Finished)
	s.blamed, s.optional = s.blamed || news.blamed, s.optional || news.optional
	if s.Result != StepFailed {
		s.Result = cmp.Or(news.Result, s.Result)
	}
}

func (f *File) step(name string) *stepNews {
	if i := slices.IndexFunc(f.steps, func(s stepNews) bool { return s.Name == name }); i >= 0 {
		return &f.steps[i]
	}
	return nil
}

// absorb adds the steps and passages of another file.
func (f *File) absorb(other File) {
	for _, news := range other.steps {
		f.note(news)
	}
	for _, test := range other.tests {
		f.nameTest(test)
	}
	f.passages = append(f.passages, other.passages...)
}

func (f *File) isPartOf(step, test string) bool {
	return slices.Contains(f.tests, test) && strings.HasPrefix(step, test+"-")
}

func (f *File) nameTest(name string) {
	if name != "" && len(f.tests) < maxSteps {
		f.tests = appendNew(f.tests, name)
	}
}

// short returns a step's name without that of its test.
func (f *File) short(step string) string {
	short := step
	for _, test := range f.tests {
		if rest, ok := strings.CutPrefix(step, test+"-"); ok && len(rest) < len(short) {
			short = rest
		}
	}
	return short
}

func resultOf(hasFailed bool) string {
	if hasFailed {
		return StepFailed
	}
	return StepPassed
}

type graphNode struct {
	Name     string      `json:"name"`
	Started  time.Time   `json:"started_at"`
	Finished time.Time   `json:"finished_at"`
	Failed   bool        `json:"failed"`
	Substeps []graphNode `json:"substeps"`
}

func (f *File) readStepGraph(in io.Reader) error {
	decoder := json.NewDecoder(in)
	if _, err := decoder.Token(); err != nil {
		return err
	}
	for decoder.More() {
		var node graphNode
		if err := decoder.Decode(&node); err != nil {
			return err
		}
		if len(node.Substeps) > 0 {
			f.nameTest(node.Name)
		}
		if node.Failed {
			f.hint = prow.Failure
		}
		for _, n := range append(node.Substeps, node) {
			step := Step{Name: n.Name, Started: n.Started.UTC(), Finished: n.Finished.UTC()}
			if n.Failed || !n.Finished.IsZero() {
				step.Result = resultOf(n.Failed)
			}
			if step.Result != "" || !n.Started.IsZero() {
				f.note(stepNews{Step: step})
			}
		}
	}
	_, err := decoder.Token()
	return err
}

func (f *File) readFinished(in io.Reader) error {
	var finished struct {
		Timestamp uint32 `json:"timestamp"`
		Passed    *bool  `json:"passed"`
	}
	if err := json.NewDecoder(in).Decode(&finished); err != nil {
		return err
	}
	step := Step{Name: StepOf(f.path)}
	if finished.Timestamp > 0 {
		step.Finished = time.Unix(int64(finished.Timestamp), 0).UTC()
	}
	if finished.Passed != nil {
		step.Result = resultOf(!*finished.Passed)
	}
	f.note(stepNews{Step: step})
	return nil
}
