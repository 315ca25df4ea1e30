package failure

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/logs"
	"github.com/ci-analyser/ci-analyser/prow"
)

const (
	// maxExplained is how many failed cases of one file have their text read. The rest are only named.
	maxExplained = 60
	// maxPendingText is how many bytes of failures' text are held until it is known whether a retry passed.
	maxPendingText = 16 << 20
)

// A testCase is a JUnit <testcase>.
type testCase struct {
	id        caseID
	informing bool // its failure does not fail its suite
	skipped   bool
	failure   *element
}

// A caseID is the same for every attempt at one test.
type caseID struct {
	suite       int
	class, name string
}

// eachCase calls visit for every case that can be read, and for a failure that is cut off.
func eachCase(in io.Reader, visit func(testCase)) error {
	s := &xmlScanner{in: bufio.NewReaderSize(in, 32<<10)}
	suites, openSuites := 0, 0
	isEmpty := true
	for {
		t, err := s.nextTag(discard)
		if errors.Is(err, io.EOF) && openSuites == 0 && !isEmpty {
			return nil
		} else if err != nil {
			return err
		}
		isEmpty = false
		switch t.name() {
		case "testsuites", "testsuite":
			suites++
			if !t.isSelfClosing() {
				openSuites++
			}
		case "/testsuites", "/testsuite":
			openSuites--
		case "testcase":
			c, err := s.readCase(t, suites)
			if err == nil || c.failure != nil {
				visit(c)
			}
			if err != nil {
				return err
			}
		}
	}
}

func (s *xmlScanner) readCase(start tag, suite int) (c testCase, err error) {
	attributes := start.attributes()
	c.id = caseID{suite, attributes["classname"], attributes["name"]}
	c.informing = attributes["lifecycle"] == "informing"
	for done := start.isSelfClosing(); !done && err == nil; {
		var t tag
		t, err = s.nextTag(discard)
		switch name := t.name(); {
		case err != nil, name == "/testcase":
			done = true
		case name == "skipped":
			c.skipped = true
		case name == "failure", name == "error" && c.failure == nil:
			c.failure, err = s.readElement(t)
		case name == "system-out" && c.failure != nil && c.failure.saysNothing():
			c.failure, err = s.readElement(t)
		}
	}
	return c, err
}

// saysNothing reports whether a failure has no text, and at most a word such as "Failed" for a message.
func (e *element) saysNothing() bool {
	return strings.TrimSpace(e.text) == "" && len(strings.Fields(e.message)) < 2
}

// readTestJUnit reads a test runner's report. A test that both failed and passed was retried, and counts as passed.
func (r *Rules) readTestJUnit(f *File, in io.Reader) error {
	var failures []testCase
	passed := map[caseID]bool{}
	pendingText := 0
	err := eachCase(in, func(c testCase) {
		c.id.name = shorten(strings.TrimSpace(logs.Plain(c.id.name)), maxName, 0)
		c.id.class = shorten(c.id.class, maxName, 0)
		switch {
		case c.id.name == "", c.failure == nil && c.skipped:
		case c.failure == nil && len(f.passed) < maxPassedTests:
			passed[c.id] = true
			f.passed = append(f.passed, c.id.name)
		case c.failure != nil && len(failures) < 4*maxFailedTests:
			pendingText += len(c.failure.text) + len(c.failure.message)
			if pendingText > maxPendingText {
				c.failure = &element{}
			}
			failures = append(failures, c)
		}
	})
	for _, c := range failures {
		switch {
		case passed[c.id] || c.informing || strings.HasPrefix(c.failure.message, "*** NON-BLOCKING FAILURE"):
			f.excused = append(f.excused, c.id.name)
		case len(f.sections) < maxExplained:
			f.sections = append(f.sections, r.readFailedCase(f.path, c))
		default:
			f.sections = append(f.sections, &section{step: StepOf(f.path), source: fromTestCase, failedTests: []string{c.id.name}})
		}
	}
	return err
}

// readFailedCase reads a failure's text as a log, with its message in front if that adds anything.
func (r *Rules) readFailedCase(path string, c testCase) *section {
	text, addedLines := c.failure.text, 0
	message := strings.TrimSpace(c.failure.message)
	if start, _, _ := strings.Cut(message, "\n"); strings.Contains(message, " ") && !strings.Contains(text, start) {
		text = message + "\n" + text
		addedLines = strings.Count(message, "\n") + 1
	}
	s := &section{step: StepOf(path), source: fromTestCase, caseName: c.id.name}
	l := r.newLog(path, s)
	l.fileLine = func(number int) int { return c.failure.fileLine(max(number-addedLines, 1)) }
	l.readText(text)
	return s
}

// stepDescriptions turn the names of ci-operator's cases into those of its steps.
var stepDescriptions = []struct {
	pattern *regexp.Regexp
	step    string
}{
	{regexp.MustCompile(`^Run multi-stage test (?:pre|test|post) phase$`), ""},
	{regexp.MustCompile(`^Run (?:multi-stage test|template) (?P<test>\S+) - (\S+) container \S+$`), "$2"},
	{regexp.MustCompile(`^Run (?:multi-stage test|multi-stage step|template|test) (\S+)(?: - container \S+)?$`), "$1"},
	{regexp.MustCompile(`^(?:Build|Clone|Store) .* and (?:tag|save) it as (\S+)$`), "$1"},
	{regexp.MustCompile(`^Build image (\S+) from the repository$`), "$1"},
	{regexp.MustCompile(`^Find the input image (\S+) and tag it into the pipeline$`), "[input:$1]"},
	{regexp.MustCompile(`^(?:Import|Create) the release (?:payload|image) "([^"]+)" .*$`), "[release:$1]"},
}

// describedStep returns the step that a case of ci-operator's is about, and its test if the case names that.
func describedStep(name string) (step, test string) {
	for _, d := range stepDescriptions {
		if d.pattern.MatchString(name) {
			return d.pattern.ReplaceAllString(name, d.step), d.pattern.ReplaceAllString(name, "$test")
		}
	}
	return "", ""
}

// readOperatorJUnit reads ci-operator's report, whose cases are steps and phases.
func (r *Rules) readOperatorJUnit(f *File, in io.Reader) error {
	return eachCase(in, func(c testCase) {
		name := logs.Plain(c.id.name)
		step, test := describedStep(name)
		f.addMultiStageTest(test)
		if !c.skipped {
			f.addStep(Step{Name: step, Result: stepResult(c.failure != nil)})
		}
		if c.failure == nil || len(f.sections) >= maxExplained {
			return
		}
		first := &section{step: step, source: fromOperator}
		if strings.Contains(name, " container ") {
			first.source = fromQuotedTail
		} else if !strings.HasSuffix(name, " post phase") {
			f.likelyResult = prow.Failure
		}
		l := r.newLog(f.path, first)
		l.operator = &operatorState{}
		l.fileLine = c.failure.fileLine
		quoted := l.readText(cmp.Or(c.failure.text, c.failure.message))
		if phase, ok := strings.CutSuffix(strings.TrimPrefix(name, "Run multi-stage test "), " phase"); ok {
			quoted.fillPhase(phase)
		}
		f.merge(quoted)
	})
}
