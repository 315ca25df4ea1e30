package failure

import "slices"

const (
	maxFailedTests = 500
	maxPassedTests = 20000
	maxOpenTests   = 1000 // Go tests that have started and have no result yet
	maxSpans       = 2 * tailLines
	maxName        = 1000
	// heldLines is how much of a Go test's output is held until its result is known.
	heldLines = 12
)

type outcome int

const (
	undecided outcome = iota
	passed
	failed
	excused // skipped, or failed and then passed
)

// A test is one run of a test. Kept lines point to it, so that its name and
// outcome, which most runners print last, reach the lines that came before.
type test struct {
	name    string
	outcome outcome
	ended   int    // the line of its result
	held    []kept // see heldLines
}

// A span says whose output begins at a line.
type span struct {
	from int
	test *test
}

// A runner follows which test is printing, and how each one ends.
type runner struct {
	spans    []span
	open     map[string]*test
	failed   []*test
	passed   map[string]int // the line of each test's last pass
	listing  int            // the line that may go on with a list of failed tests
	trailing bool           // indented lines still belong to the Go test whose result was just printed
	naming   bool           // the next lines name the current Ginkgo spec
	summary  int            // the index in failed at which Ginkgo's summary starts
	totals   int            // the line of the totals of Ginkgo's last failed suite
}

func (r *runner) current() *test {
	if len(r.spans) == 0 {
		return nil
	}
	return r.spans[len(r.spans)-1].test
}

func (r *runner) at(number int) *test {
	for _, s := range slices.Backward(r.spans) {
		if s.from <= number {
			return s.test
		}
	}
	return nil
}

func (r *runner) enter(from int, t *test) {
	if len(r.spans) == 2*maxSpans {
		r.spans = slices.Delete(r.spans, 0, maxSpans)
	}
	r.spans, r.trailing, r.naming = append(r.spans, span{from, t}), false, false
}

// running returns the test that is printing, starting one at the line if need be.
func (r *runner) running(from int) *test {
	if t := r.current(); t == nil || t.outcome != undecided || r.open[t.name] == t {
		r.enter(from, &test{})
	}
	return r.current()
}

func (r *runner) decide(t *test, result outcome, number int) *test {
	t.outcome, t.ended = result, number
	switch {
	case result == failed && len(r.failed) < maxFailedTests:
		r.failed = append(r.failed, t)
	case result == passed && t.name != "" && len(r.passed) < maxPassedTests:
		if r.passed == nil {
			r.passed = map[string]int{}
		}
		r.passed[t.name] = number
	}
	return t
}
