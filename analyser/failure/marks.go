package failure

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/logs"
)

// runnerLiterals are in the marks that have none of the troubleLiterals.
var runnerLiterals = []string{
	"=== RUN", "=== CONT", "=== NAME", "--- PASS", "--- SKIP", ginkgoRule, "• [", "[FLAKEY", "> Enter ", "[TIMEDOUT]",
	"passed: (", "skipped: (", "not ok ", "____ ", "Traceback (", "DATA RACE", "exit ", "EXIT_VALUE=", "potentially sensitive",
}

const ginkgoRule = "------------------------------"

// hearRunner reports whether the line is a test runner's mark, and acts on it.
func (e *excerpt) hearRunner(line logs.Line, h head) bool {
	r := &e.runner
	if r.trailing && h.indent == 0 && len(h.text) > 0 && !startsWith(h.text, "panic: ") && !startsWith(h.text, "Message: ") {
		r.enter(line.Number, nil)
	}
	if r.naming && !startsWith(h.text, ginkgoRule) {
		r.nameSpec(textOf(h))
		return true
	}
	return e.hearList(line, h) || e.hearGoTest(line, h) || e.hearGinkgo(line, h) || e.hearOpenShiftTests(line, h) || e.hearOthers(line, h)
}

func textOf(h head) string {
	return strings.TrimSpace(logs.Plain(string(h.text[:min(len(h.text), maxName)])))
}

var (
	// listHeadings are openshift-tests' summary, and the tests still running when go test times out.
	listHeadings = []string{"Failing tests:", "Blocking test failures:", "running tests:"}
	listedTest   = regexp.MustCompile(`^(?:\* (.+)|(\[.+)|(Test\S+) \(\w+\))$`)
)

// hearList reads a list of failed tests.
func (e *excerpt) hearList(line logs.Line, h head) bool {
	r := &e.runner
	switch {
	case startsWithAny(h.text, listHeadings):
	case line.Number != r.listing:
		return false
	case len(h.text) > 0:
		m := listedTest.FindStringSubmatch(textOf(h))
		if m == nil {
			return false
		}
		r.decide(&test{name: strings.Join(m[1:], "")}, failed, line.Number)
	case len(r.failed) > 0 && r.failed[len(r.failed)-1].ended == line.Number-1:
		return false
	}
	r.listing, e.follow = line.Number+1, max(e.follow, 2)
	return true
}

// hearGoTest reads go test, plain, verbose or as JSON, and gotestsum's summary.
func (e *excerpt) hearGoTest(line logs.Line, h head) bool {
	if !startsWith(h.text, "=== ") && !startsWith(h.text, "--- ") {
		return false
	}
	verb, rest, _ := bytes.Cut(h.text[len("=== "):], []byte(" "))
	var result outcome
	switch string(verb) {
	case "RUN", "CONT", "NAME":
	case "PASS:":
		result = passed
	case "SKIP:":
		result = excused
	case "FAIL:":
		result = failed
	default:
		return false
	}
	if result != undecided && h.text[0] == '=' {
		_, rest, _ = bytes.Cut(rest, []byte(" ")) // gotestsum names the package first
	}
	rest = bytes.TrimLeft(rest[:min(len(rest), maxName)], " ")
	if end := bytes.IndexAny(rest, " \\\r\x1b"); end >= 0 {
		rest = rest[:end]
	}
	r := &e.runner
	t := r.goTest(logs.Plain(string(rest)))
	if result != undecided {
		r.decide(t, result, line.Number)
		delete(r.open, t.name)
	}
	e.holdLastWords(line)
	if result == failed {
		for _, k := range t.held {
			e.around.put(uint64(k.number), k)
		}
		e.keepBefore(line, leadInLines)
		e.follow = messageLines
	}
	r.enter(line.Number, t)
	if result != undecided {
		t.held, r.trailing = nil, true
	}
	return true
}

func (r *runner) goTest(name string) *test {
	if r.open == nil || len(r.open) >= maxOpenTests {
		r.open = map[string]*test{}
	}
	if r.open[name] == nil {
		r.open[name] = &test{name: name}
	}
	return r.open[name]
}

// holdLastWords saves the end of what a Go test printed before another takes
// over. Its result may come long after, and t.Error need not sound like one.
func (e *excerpt) holdLastWords(line logs.Line) {
	t := e.runner.current()
	if t == nil || t.outcome != undecided || t.name == "" {
		return
	}
	printed := line.Number - e.runner.spans[len(e.runner.spans)-1].from - 1
	if printed > 0 && len(t.held) >= heldLines {
		t.held = nil
	}
	for earlier := range take(above(line), min(printed, heldLines)) {
		if len(earlier.Text) <= maxText {
			t.held = append(t.held, keep(earlier.Number, earlier.Text, t))
		}
	}
}

// hearGinkgo reads versions 1 and 2. A rule of dashes parts the specs, and a bullet gives each one's result.
func (e *excerpt) hearGinkgo(line logs.Line, h head) bool {
	r := &e.runner
	switch text := h.text; {
	case startsWith(text, ginkgoRule):
		r.enter(line.Number, nil)
		r.running(line.Number)
		e.follow = min(e.follow, 1)
	case startsWith(text, "> Enter "):
		if spec, ok := strings.CutPrefix(textOf(h), "> Enter [It] "); ok {
			r.running(line.Number).name, _, _ = strings.Cut(spec, " - /")
		}
	case startsWith(text, "•") || startsWith(text, "↺"):
		t, bullet := r.running(line.Number), textOf(h)
		if containsAny(bullet, "[FAILED]", "[PANICKED]", "[TIMEDOUT]", "[INTERRUPTED]", "• Failure", "! Panic", "... Timeout") {
			r.decide(t, failed, line.Number)
			t.name, r.naming, e.follow = "", true, messageLines
		} else if containsAny(bullet, " seconds]") {
			r.decide(t, passed, line.Number)
		}
	case startsWith(text, "Summarizing ") && h.indent == 0:
		r.enter(line.Number, nil)
	case startsWith(text, "[FAIL]") || startsWith(text, "[Fail]") || startsWith(text, "[PANICKED!]") || startsWith(text, "[Panic!]"):
		// Other programs print such tags too, but not with Ginkgo's kinds of node.
		if _, name, _ := strings.Cut(textOf(h), "] "); nodeKind.MatchString(name) {
			r.decide(&test{name: name}, failed, line.Number)
			return true
		}
		return false
	default:
		return false
	}
	return true
}

// nameSpec takes a line of the heading under a failed spec's bullet, where texts and their locations alternate.
func (r *runner) nameSpec(text string) {
	t := r.current()
	if text == "" || len(t.name) > maxName || strings.HasPrefix(text, "[FAILED]") {
		r.naming = false
	} else if !isLocation(text) {
		t.name = strings.TrimSpace(t.name + " " + text)
	}
}

// hearOpenShiftTests reads openshift-tests, which prints a test's output and then its result.
func (e *excerpt) hearOpenShiftTests(line logs.Line, h head) bool {
	var result outcome
	switch {
	case startsWith(h.text, "fail ["):
		e.runner.running(line.Number)
		return false
	case startsWith(h.text, "passed: ("):
		result = passed
	case startsWith(h.text, "failed: ("):
		result = failed
	case startsWith(h.text, "skipped: ("):
		result = excused
	default:
		return false
	}
	_, name, ok := strings.Cut(textOf(h), ` "`)
	if !ok {
		return false
	}
	r := &e.runner
	t := r.running(line.Number)
	t.name = strings.TrimSuffix(name, `"`)
	r.decide(t, result, line.Number)
	r.enter(line.Number, nil)
	r.running(line.Number + 1)
	e.follow = 0
	return true
}

var (
	otherFailureStarts = []string{"FAILED ", "ERROR ", "//", "not ok ", "Test Failed!"}

	pytestHeading = regexp.MustCompile(`^_{3,} (?:ERROR at \w+ of |ERROR collecting )?(\S+) _{3,}$`)
	// otherFailure is a result in pytest's summary, in Bazel's, in TAP or from OpenShift's job aggregator.
	otherFailure = regexp.MustCompile(`^(?:FAILED|ERROR) (\S+\.py::\S+)|^(//\S+) +(?:FAILED|TIMEOUT) |^not ok \d+ (?:- )?([^#]+)$|^Test Failed! .*testCase=(.+)`)
)

func (e *excerpt) hearOthers(line logs.Line, h head) bool {
	r := &e.runner
	switch text := h.text; {
	case startsWith(text, "___"):
		m := pytestHeading.FindStringSubmatch(textOf(h))
		if m == nil {
			return false
		}
		r.enter(line.Number, &test{name: m[1]})
		r.decide(r.current(), failed, line.Number)
		e.follow = 2 * messageLines
		return true
	case startsWith(text, "=====") && e.follow > 0:
		r.enter(line.Number, nil)
	case startsWithAny(text, otherFailureStarts):
		if m := otherFailure.FindStringSubmatch(textOf(h)); m != nil {
			r.enter(line.Number, &test{name: strings.Join(m[1:], "")})
			r.decide(r.current(), failed, line.Number)
			r.trailing, e.follow = true, max(e.follow, heldLines)
			return true
		}
	}
	return false
}
