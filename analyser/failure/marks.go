package failure

import (
	"bytes"
	"encoding/json"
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
	if r.trailing && h.indent == 0 && len(h.text) > 0 && !startsWith(h.text, "panic: ", "Message: ") {
		r.enter(line.Number, nil)
	}
	if r.naming && !startsWith(h.text, ginkgoRule) {
		r.nameSpec(textOf(h))
		return true
	}
	return e.hearList(line, h) || e.hearGoTest(line, h) || e.hearGinkgo(line, h) || e.hearOpenShiftTests(line, h) || e.hearOthers(line, h)
}

func textOf(h head) string {
	text := string(h.text[:min(len(h.text), maxName)])
	if h.quoted {
		_ = json.Unmarshal([]byte(`"`+text+`"`), &text) // one that was cut short stays as it is
	}
	return strings.TrimSpace(logs.Plain(text))
}

var (
	// listHeadings are openshift-tests' summary, and the tests still running when go test times out.
	listHeadings = []string{"Failing tests:", "Failing invariants:", "Blocking test failures:", "running tests:"}
	listedTest   = regexp.MustCompile(`^(?:\* (.+)|(\[.+)|(Test\S+) \(\w+\))$`)
)

// hearList reads a list of failed tests.
func (e *excerpt) hearList(line logs.Line, h head) bool {
	r := &e.runner
	switch {
	case startsWith(h.text, listHeadings...):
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

var (
	goVerbs        = map[string]outcome{"RUN": undecided, "CONT": undecided, "NAME": undecided, "PASS:": passed, "SKIP:": excused, "FAIL:": failed}
	openShiftVerbs = map[string]outcome{"passed": passed, "skipped": excused, "failed": failed}
)

// hearGoTest reads go test, plain, verbose or as JSON, and gotestsum's summary.
func (e *excerpt) hearGoTest(line logs.Line, h head) bool {
	if !startsWith(h.text, "=== ", "--- ") {
		return false
	}
	verb, rest, _ := bytes.Cut(h.text[len("=== "):], []byte(" "))
	result, ok := goVerbs[string(verb)]
	if !ok {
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
	if result == failed && r.totals > 0 && line.Number-r.totals <= 2 {
		result = excused // it only ran the suite, whose specs say more
	}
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
	for earlier := range above(line, min(printed, heldLines)) {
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
	case startsWith(text, "•", "↺"):
		t, bullet := r.running(line.Number), textOf(h)
		if containsAny(bullet, "[FAILED]", "[PANICKED]", "[TIMEDOUT]", "[INTERRUPTED]", "• Failure", "! Panic", "... Timeout") {
			r.decide(t, failed, line.Number)
			t.name, r.naming, e.follow = "", true, messageLines
		} else if containsAny(bullet, " seconds]") {
			r.decide(t, passed, line.Number)
		}
	case startsWith(text, "Summarizing ") && h.indent == 0:
		r.enter(line.Number, nil)
		r.summary = len(r.failed)
	case startsWith(text, "[FAIL]", "[Fail]", "[PANICKED!]", "[Panic!]", "[TIMEDOUT]", "[Timeout...]", "[INTERRUPTED]"):
		// Other programs print such tags too, but not with Ginkgo's kinds of node.
		_, name, _ := strings.Cut(textOf(h), "] ")
		if !nodeKind.MatchString(name) || startsWith(name, "in [") {
			return false
		}
		r.decide(&test{name: name}, failed, line.Number)
	case startsWith(text, "FAIL!", "SUCCESS!"):
		r.endSuite(textOf(h), line.Number)
	default:
		return false
	}
	return true
}

// endSuite takes Ginkgo's totals. Version 1 reports each failed attempt and not the
// pass that follows, so a spec passed in the end if it failed less often than another.
func (r *runner) endSuite(totals string, number int) {
	attempts, most := map[string]int{}, 0
	for _, t := range r.failed[r.summary:] {
		attempts[t.name]++
		most = max(most, attempts[t.name])
	}
	for name, count := range attempts {
		if someFlaked.MatchString(totals) && (count < most || startsWith(totals, "SUCCESS!")) {
			r.decide(&test{name: name}, passed, number)
		}
	}
	if r.summary = len(r.failed); most > 0 && startsWith(totals, "FAIL!") {
		r.totals = number
	}
}

var someFlaked = regexp.MustCompile(`[1-9]\d* Flaked`)

// nameSpec takes a line of the heading under a failed spec's bullet, where texts and their locations alternate.
func (r *runner) nameSpec(text string) {
	t := r.current()
	if text == "" || len(t.name) > maxName || startsWith(text, "[FAILED]") {
		r.naming = false
	} else if !isLocation(text[strings.LastIndexByte(text, ' ')+1:]) {
		t.name = strings.TrimSpace(t.name + " " + text)
	}
}

// hearOpenShiftTests reads openshift-tests, which prints a test's output and then its result.
func (e *excerpt) hearOpenShiftTests(line logs.Line, h head) bool {
	r := &e.runner
	if startsWith(h.text, "fail [") {
		r.running(line.Number)
	}
	if !startsWith(h.text, "passed: (", "skipped: (", "failed: (") {
		return false
	}
	verb, rest, _ := strings.Cut(textOf(h), ":")
	_, name, ok := strings.Cut(rest, ` "`)
	if !ok {
		return false
	}
	t := r.running(line.Number)
	t.name = strings.TrimSuffix(name, `"`)
	r.decide(t, openShiftVerbs[verb], line.Number)
	r.enter(line.Number, nil)
	r.running(line.Number + 1)
	e.follow = 0
	return true
}

var (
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
		r.enter(line.Number, r.decide(&test{name: m[1]}, failed, line.Number))
		e.follow = 2 * messageLines
		return true
	case startsWith(text, "=====") && e.follow > 0:
		r.enter(line.Number, nil)
	case startsWith(text, "FAILED ", "ERROR ", "//", "not ok ", "Test Failed!"):
		if m := otherFailure.FindStringSubmatch(textOf(h)); m != nil {
			r.enter(line.Number, r.decide(&test{name: strings.Join(m[1:], "")}, failed, line.Number))
			r.trailing, e.follow = true, max(e.follow, heldLines)
			return true
		}
	}
	return false
}
