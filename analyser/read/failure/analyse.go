package failure

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
	"github.com/ci-analyser/ci-analyser/prow"
)

// A sectionAnalysis is the state of [Log.analyse].
type sectionAnalysis struct {
	*Log
	section    *section
	lines      []logLine
	statements []*statement
}

// analyse turns a section's kept lines into candidates, and lets go of the lines.
func (l *Log) analyse(s *section) {
	s.failedTests = s.tests.settle()
	if s.source == fromTestCase {
		s.failedTests = []string{s.caseName}
	}
	s.ranTests = len(s.tests.passed)+len(s.failedTests) > 0
	a := &sectionAnalysis{Log: l, section: s, lines: s.decodedLines()}
	a.statements = l.rules.statementsOf(a.lines)
	a.readAggregatedCounts()
	s.likelyResult = a.likelyResult()
	s.started = firstTime(s.path, a.lines)
	s.locations = a.locations()
	s.candidates = a.candidates()
	s.shapes = append(s.shapes, a.shapes()...)
	saysSomething := func(s *statement) bool { return !s.isNoise && exitOf(s.text) == noExit }
	s.hasOutput = s.source != fromOperator && slices.ContainsFunc(a.statements, saysSomething)
	s.collector = collector{}
}

// decodedLines returns the kept lines that are the section's own and whole. A line's
// test is now one that has ended: a test without a result counts as the section itself.
func (s *section) decodedLines() (lines []logLine) {
	var own *testRun
	if s.source == fromTestCase {
		own = &testRun{name: s.caseName, outcome: failed}
	}
	size := 0
	for _, line := range s.keptLines() {
		isOperatorProgress := line.fromOperator && line.level != levelError && s.step == ""
		if isOperatorProgress && s.source != fromOperator {
			continue
		}
		hasResult := line.test != nil && line.test.outcome != undecided
		if !hasResult || own != nil && line.inFailedTest() {
			line.test = own
		}
		lines = append(lines, decodeLine(line))
		size += line.indent + len(line.text)
	}
	// Kubernetes keeps a container's last 2,048 bytes, so a tail of about that size
	// begins in mid-line. ci-operator's few lines above it end in "---".
	if s.source == fromQuotedTail && size >= 1700 {
		start := slices.IndexFunc(list.First(lines, 5), func(line logLine) bool { return line.text == "---" }) + 1
		lines = slices.Delete(lines, start, min(start+1, len(lines)))
	}
	return lines
}

var aggregatedCounts = regexp.MustCompile(`Passed (\d+) times, failed (\d+) times`)

// readAggregatedCounts handles a job that only counts the results of other runs. The counts are
// not a cause, so the test's name takes their place. A test that no run failed has not failed.
func (a *sectionAnalysis) readAggregatedCounts() {
	var counted *testRun
	for _, s := range a.statements {
		if !s.inFailedTest() || s.test != counted && !strings.Contains(s.text, " times, failed ") {
			continue
		}
		switch m := aggregatedCounts.FindStringSubmatch(s.text); {
		case s.test == counted:
			s.isSuperseded = true // the rest lists the runs
		case m != nil && m[2] == "0":
			counted = s.test
			s.isSuperseded = true
			a.section.tooFewRuns = true
			a.section.failedTests = list.Where(a.section.failedTests, func(name string) bool { return name != s.test.name })
		case m != nil:
			counted = s.test
			s.isMessage = true
			s.setText(fmt.Sprintf("%s (aggregated runs: %s failed, %s passed)", s.test.name, m[2], m[1]))
		}
	}
}

// badExitCode is a report of an exit code. Only at the very end is it the job's own.
var badExitCode = regexp.MustCompile(`(?i)\bexit(?:ed)?(?: with)?(?: status| code)?:? [1-9]\d*\.?$`)

// likelyResult returns the result that the section's last lines suggest, if any.
func (a *sectionAnalysis) likelyResult() (result prow.Result) {
	for i, s := range a.statements {
		isAtEnd := i >= len(a.statements)-2
		switch text := s.text; {
		case a.section.lastLine-s.number >= tailLines:
		case text == "+ EXIT_VALUE=0": // Kubernetes' and KubeVirt's runner.sh
			return prow.Success
		case text == "+ exit 0", text == "PASS", text == "Test Suite Passed": // what failed before may have been retried
			result = prow.Unknown
		case text == "FAIL", lex.HasAnyPrefix(text, "FAIL\t", "FAIL! ", "Test Suite Failed"), exitOf(text) != noExit:
			result = prow.Failure
		case isAtEnd && badExitCode.MatchString(text):
			result = prow.Failure
		}
	}
	return result
}
