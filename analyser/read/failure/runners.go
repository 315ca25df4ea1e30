package failure

import (
	"regexp"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

// runnerLiterals are in those of test runners' own lines that have none of the troubleLiterals.
var runnerLiterals = []string{
	"=== RUN", "=== CONT", "=== NAME", "--- PASS", "--- SKIP", ginkgoRule, "• [", "[FLAKEY", "> Enter ",
	"passed: (", "skipped: (", "not ok ", "____ ",
}

const ginkgoRule = "------------------------------"

// runners each read the lines in which one kind of test runner starts or ends a test,
// and report whether a line was one.
var runners = []func(*section, logLine) bool{
	(*section).handleTestList, (*section).handleGoTest, (*section).handleGinkgo, (*section).handleOpenShiftTests, (*section).handleOtherRunners,
}

// handleRunnerLine reports whether the line is a test runner's own, and acts on it.
func (s *section) handleRunnerLine(line logLine) bool {
	t := &s.tests
	isUnindented := line.indent == 0 && len(line.text) > 0
	if t.afterResult && isUnindented && !lex.HasAnyPrefix(line.text, "panic: ", "Message: ") {
		t.switchTo(nil, line.number)
	}
	if t.namingSpec && !lex.HasAnyPrefix(line.text, ginkgoRule) {
		t.addToSpecName(nameIn(line))
		return true
	}
	for _, handle := range runners {
		if handle(s, line) {
			return true
		}
	}
	return false
}

// nameIn returns as much of a line as can be a test's name.
func nameIn(line logLine) string {
	if len(line.text) <= maxName {
		return line.text
	}
	return strings.ToValidUTF8(line.text[:maxName], "")
}

var (
	// listHeadings are openshift-tests' summary, and the tests still running when go test times out.
	listHeadings = []string{"Failing tests:", "Failing invariants:", "Blocking test failures:", "running tests:"}
	listedTest   = regexp.MustCompile(`^(?:\* (.+)|(\[.+)|(Test\S+) \(\w+\))$`)
)

// handleTestList reads a heading, and the failed tests below it up to a blank line.
func (s *section) handleTestList(line logLine) bool {
	t := &s.tests
	switch {
	case lex.HasAnyPrefix(line.text, listHeadings...):
	case line.number != t.nextListLine:
		return false
	case len(line.text) > 0:
		m := listedTest.FindStringSubmatch(nameIn(line))
		if m == nil {
			return false
		}
		t.end(&testRun{name: strings.Join(m[1:], "")}, failed, line.number)
	case len(t.failed) > 0 && t.failed[len(t.failed)-1].resultLine == line.number-1:
		return false
	}
	t.nextListLine = line.number + 1
	s.keepNext = max(s.keepNext, 2)
	return true
}

var goVerbs = map[string]testResult{"RUN": undecided, "CONT": undecided, "NAME": undecided, "PASS:": passed, "SKIP:": excused, "FAIL:": failed}

// handleGoTest reads go test, and gotestsum's summary:
//
//	=== RUN   TestSum
//	--- FAIL: TestSum (0.01s)
//	=== FAIL: ledger TestSum (0.01s)
func (s *section) handleGoTest(line logLine) bool {
	if !lex.HasAnyPrefix(line.text, "=== ", "--- ") {
		return false
	}
	verb, rest, _ := strings.Cut(nameIn(line)[len("=== "):], " ")
	result, ok := goVerbs[verb]
	if !ok {
		return false
	}
	if result != undecided && line.text[0] == '=' {
		_, rest, _ = strings.Cut(rest, " ")
	}
	name, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
	t := &s.tests
	test := t.goTest(name)
	if result == failed && t.suiteFailed {
		result = excused // it only ran the Ginkgo suite, whose specs say more
	}
	t.suiteFailed = false
	if result == failed {
		s.keepAbove(leadInLines)
		s.keepNext = messageLines
	}
	t.switchTo(test, line.number)
	if result != undecided {
		t.end(test, result, line.number)
		delete(t.goTests, name)
		t.afterResult = true
	}
	return true
}

// handleGinkgo reads versions 1 and 2. A rule of dashes parts the specs, and a bullet gives each one's result:
//
//	> Enter [It] pays - /src/cart_test.go:28
//	• [FAILED] [0.002 seconds]
//	Summarizing 1 Failure:
//	  [FAIL] Cart [It] pays
//	FAIL! -- 1 Passed | 1 Failed
func (s *section) handleGinkgo(line logLine) bool {
	t := &s.tests
	switch text := line.text; {
	case lex.HasAnyPrefix(text, ginkgoRule):
		t.switchTo(&testRun{}, line.number)
		s.keepNext = min(s.keepNext, 1)
	case lex.HasAnyPrefix(text, "> Enter "):
		if spec, ok := strings.CutPrefix(nameIn(line), "> Enter [It] "); ok {
			t.running(line.number).name, _, _ = strings.Cut(spec, " - /")
		}
	case lex.HasAnyPrefix(text, "•", "↺"):
		spec, bullet := t.running(line.number), nameIn(line)
		if lex.ContainsAny(bullet, "[FAILED]", "[PANICKED]", "[TIMEDOUT]", "[INTERRUPTED]", "• Failure", "! Panic", "... Timeout") {
			t.end(spec, failed, line.number)
			spec.name = "" // the lines below give it in full
			t.namingSpec = true
			s.keepNext = messageLines
		} else if strings.Contains(bullet, " seconds]") {
			t.end(spec, passed, line.number)
		}
	case lex.HasAnyPrefix(text, "Summarizing ") && line.indent == 0:
		t.switchTo(nil, line.number)
		t.suiteStart = len(t.failed)
	case lex.HasAnyPrefix(text, "[FAIL]", "[Fail]", "[PANICKED!]", "[Panic!]", "[TIMEDOUT]", "[Timeout...]", "[INTERRUPTED]"):
		// Other programs print such tags too, but not with Ginkgo's kinds of node.
		_, name, _ := strings.Cut(nameIn(line), "] ")
		if !nodeKind.MatchString(name) || lex.HasAnyPrefix(name, "in [") {
			return false
		}
		t.end(&testRun{name: name}, failed, line.number)
	case lex.HasAnyPrefix(text, "FAIL!", "SUCCESS!"):
		t.endSuite(nameIn(line), line.number)
	default:
		return false
	}
	return true
}

var someFlaked = regexp.MustCompile(`[1-9]\d* Flaked`)

// endSuite takes Ginkgo's totals. Version 1 reports each failed attempt and not the
// pass that follows, so a spec passed in the end if it failed less often than another.
func (t *testTracker) endSuite(totals string, number int) {
	attempts, most := map[string]int{}, 0
	for _, spec := range t.failed[t.suiteStart:] {
		attempts[spec.name]++
		most = max(most, attempts[spec.name])
	}
	suitePassed := lex.HasAnyPrefix(totals, "SUCCESS!")
	for name, count := range attempts {
		if someFlaked.MatchString(totals) && (count < most || suitePassed) {
			t.end(&testRun{name: name}, passed, number)
		}
	}
	t.suiteStart = len(t.failed)
	t.suiteFailed = most > 0 && !suitePassed
}

// addToSpecName takes a line of the heading under a failed spec's bullet, where texts and their locations alternate.
func (t *testTracker) addToSpecName(text string) {
	spec := t.current()
	lastWord := text[strings.LastIndexByte(text, ' ')+1:]
	if text == "" || len(spec.name) > maxName || lex.HasAnyPrefix(text, "[FAILED]") {
		t.namingSpec = false
	} else if !onlyLocation.MatchString(lastWord) {
		spec.name = strings.TrimSpace(spec.name + " " + text)
	}
}

var openShiftVerbs = map[string]testResult{"passed": passed, "skipped": excused, "failed": failed}

// handleOpenShiftTests reads openshift-tests, which prints a test's output and then its result:
//
//	fail [shop/door.go:40]: the door stayed shut
//	failed: (9s) 2031-03-04T01:00:12 "[sig-shop] the door opens"
func (s *section) handleOpenShiftTests(line logLine) bool {
	t := &s.tests
	if lex.HasAnyPrefix(line.text, "fail [") {
		t.running(line.number)
	}
	if !lex.HasAnyPrefix(line.text, "passed: (", "skipped: (", "failed: (") {
		return false
	}
	verb, rest, _ := strings.Cut(nameIn(line), ":")
	_, name, ok := strings.Cut(rest, ` "`)
	if !ok {
		return false
	}
	test := t.running(line.number)
	test.name = strings.TrimSuffix(name, `"`)
	t.end(test, openShiftVerbs[verb], line.number)
	t.switchTo(nil, line.number)
	t.switchTo(&testRun{}, line.number+1)
	s.keepNext = 0
	return true
}

var (
	pytestHeading = regexp.MustCompile(`^_{3,} (?:ERROR at \w+ of |ERROR collecting )?(\S+) _{3,}$`)
	// failedResult is a result in pytest's summary, in Bazel's, in TAP or from OpenShift's job aggregator.
	failedResult = regexp.MustCompile(`^(?:FAILED|ERROR) (\S+\.py::\S+)|^(//\S+) +(?:FAILED|TIMEOUT) |^not ok \d+ (?:- )?([^#]+)$|^Test Failed! .*testCase=(.+)`)
)

// handleOtherRunners reads the runners that name only their failed tests:
//
//	______ TestTill.test_sum ______
//	FAILED tests/test_till.py::TestTill::test_sum - assert 3 == 4
//	not ok 3 - the till balances
func (s *section) handleOtherRunners(line logLine) bool {
	t := &s.tests
	var groups []string
	isHeading := lex.HasAnyPrefix(line.text, "___")
	switch {
	case isHeading:
		groups = pytestHeading.FindStringSubmatch(nameIn(line))
	case lex.HasAnyPrefix(line.text, "FAILED ", "ERROR ", "//", "not ok ", "Test Failed!"):
		groups = failedResult.FindStringSubmatch(nameIn(line))
	case lex.HasAnyPrefix(line.text, "=====") && s.keepNext > 0: // the end of pytest's failures
		t.switchTo(nil, line.number)
	}
	if groups == nil {
		return false
	}
	test := t.end(&testRun{name: strings.Join(groups[1:], "")}, failed, line.number)
	t.switchTo(test, line.number)
	if isHeading {
		s.keepNext = 2 * messageLines // pytest quotes the test's source first
	} else {
		t.afterResult = true
		s.keepNext = max(s.keepNext, leadInLines)
	}
	return true
}
