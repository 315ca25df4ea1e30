package failure

import (
	"slices"
	"strings"
)

const (
	maxFailedTests = 500
	maxPassedTests = 20000
	maxOpenTests   = 1000 // Go tests that have started and have no result yet
	maxSpans       = 2 * tailLines
	maxName        = 1000
)

type testResult int

const (
	undecided testResult = iota
	passed
	failed
	excused // skipped, or failed and then passed
)

// A testRun is one run of a test. Kept lines point to it, so that its name and
// outcome, which most runners print last, reach the lines that came before.
type testRun struct {
	name       string
	outcome    testResult
	resultLine int
}

// A testSpan says which test's output begins at a line. The test is nil for the step's own.
type testSpan struct {
	from int
	test *testRun
}

// A testTracker follows which test is printing, and how each one ends.
type testTracker struct {
	spans  []testSpan
	failed []*testRun
	passed map[string]int // the line of each test's last pass

	goTests      map[string]*testRun // those that are running
	afterResult  bool                // indented lines still belong to the test whose result was just printed
	nextListLine int                 // the line that may go on with a list of failed tests
	namingSpec   bool                // the next lines name the current Ginkgo spec
	suiteStart   int                 // the index in failed at which Ginkgo's latest summary starts
	suiteFailed  bool                // Ginkgo's totals were the last result, so a Go test's is about to repeat them
}

// current returns the test that is printing, or nil.
func (t *testTracker) current() *testRun {
	if len(t.spans) == 0 {
		return nil
	}
	return t.spans[len(t.spans)-1].test
}

// at returns the test that printed a recent line.
func (t *testTracker) at(number int) *testRun {
	for _, s := range slices.Backward(t.spans) {
		if s.from <= number {
			return s.test
		}
	}
	return nil
}

// switchTo notes that a test's output begins at a line.
func (t *testTracker) switchTo(test *testRun, from int) {
	if len(t.spans) == 2*maxSpans {
		t.spans = slices.Delete(t.spans, 0, maxSpans)
	}
	t.spans = append(t.spans, testSpan{from, test})
	t.afterResult = false
	t.namingSpec = false
}

// running returns the spec that is printing, and starts one at the line if none is.
func (t *testTracker) running(from int) *testRun {
	test := t.current()
	if test == nil || test.outcome != undecided || t.goTests[test.name] == test {
		t.switchTo(&testRun{}, from)
	}
	return t.current()
}

// goTest returns the running Go test of that name.
func (t *testTracker) goTest(name string) *testRun {
	if t.goTests == nil || len(t.goTests) >= maxOpenTests {
		t.goTests = map[string]*testRun{}
	}
	if t.goTests[name] == nil {
		t.goTests[name] = &testRun{name: name}
	}
	return t.goTests[name]
}

// end records a test's outcome, printed at a line, and returns the test.
func (t *testTracker) end(test *testRun, result testResult, number int) *testRun {
	test.outcome = result
	test.resultLine = number
	switch {
	case result == failed && len(t.failed) < maxFailedTests:
		t.failed = append(t.failed, test)
	case result == passed && test.name != "" && len(t.passed) < maxPassedTests:
		if t.passed == nil {
			t.passed = map[string]int{}
		}
		t.passed[strings.Clone(test.name)] = number
	}
	return test
}

// settle excuses the tests that passed when retried, and returns the names of those that stay failed.
func (t *testTracker) settle() []string {
	var flaky, stillFailed testSet
	lastFailure := map[string]int{}
	for _, test := range t.failed {
		lastFailure[test.name] = test.resultLine
	}
	for _, test := range t.failed {
		// Go's packages reuse names, so there a later pass may be another test's.
		isGoTest := !strings.Contains(test.name, " ")
		if t.passed[test.name] > lastFailure[test.name] && !isGoTest {
			flaky.add(test.name)
		}
	}
	// A summary comes last and has the fullest names.
	for _, test := range slices.Backward(t.failed) {
		if flaky.index(test.name) >= 0 {
			test.outcome = excused
		} else {
			test.name = stillFailed.add(test.name)
		}
	}
	slices.Reverse(stillFailed.names)
	return stillFailed.names
}
