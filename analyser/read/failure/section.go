package failure

import (
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/internal/logs"
	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
	"github.com/ci-analyser/ci-analyser/prow"
)

// How many lines are kept, whatever they say.
const (
	tailLines    = 200 // at the end of a section, and before a failed command's exit
	messageLines = 100 // after the start of a failure's message
	leadInLines  = 30  // before that, and before a failed test's result
	detailLines  = 4   // after a line that announces an error
)

// shapedLines is of how many of a section's last lines the shapes are kept.
const shapedLines = 3000

// A sectionSource is where a section's text comes from. An earlier one is preferred for locating a line.
type sectionSource int

const (
	fromOutput     sectionSource = iota // a step's or a job's output
	fromTestCase                        // a failed JUnit case
	fromOperator                        // Prow's or ci-operator's own account of a failure
	fromQuotedTail                      // the last lines of a step, quoted by ci-operator
)

// An ending is how Prow's entrypoint says that a process ended. Later ones explain earlier ones.
type ending int

const (
	endedQuietly ending = iota
	exitedWithError
	interrupted
	timedOut
)

var endingMessages = map[ending]string{
	exitedWithError: "Error executing test process",
	interrupted:     "Entrypoint received interrupt",
	timedOut:        "Process did not finish before",
}

// entrypointPrefix starts the lines of Prow's entrypoint, which can begin in the middle of the process's own.
const entrypointPrefix = `{"component":"entrypoint"`

// A section is one step's output, or one failed case's text, within a file.
type section struct {
	path, step          string
	source              sectionSource
	caseName            string // of a JUnit case
	firstLine, lastLine int
	ending              ending
	removed             bool // a secret scanner replaced the log

	collector // in use while the log streams by

	// The rest is set by [Log.analyse].
	candidates   []Candidate
	shapes       []uint64
	failedTests  []string
	locations    []PrintedLocation
	hasOutput    bool        // something that the step itself printed was seen
	ranTests     bool        // a test runner's output was seen
	tooFewRuns   bool        // an aggregator failed a test that no run had failed
	started      time.Time   // the first time in the file's name or text
	likelyResult prow.Result // what its last lines suggest
}

// A collector keeps the lines of a section that can matter.
type collector struct {
	current       logs.Line // the line being handled, through which those above it are reached
	nearFailures  store     // unbroken runs of lines, around failures and at the end
	suspicious    store     // single lines from anywhere
	keepNext      int       // how many more lines go to nearFailures
	keptAboveUpTo int       // the line of the last call of keepAbove
	tests         testTracker
}

func (s *section) isUnattributed() bool { return s.step == "" && s.source == fromOutput }

// sectionLiterals are in those lines that handleLine acts on which have none of the troubleLiterals.
var sectionLiterals = []string{
	"[TIMEDOUT]", "Traceback (", "DATA RACE", "potentially sensitive", "_test.go:", "Assertion", "retrying",
	"exit ", "EXIT_VALUE=", "exited with", "non-zero code",
}

// handleLine notes what a line says, and keeps it and its neighbours if they can matter.
func (s *section) handleLine(line logLine) {
	isRunnerLine := s.handleRunnerLine(line)
	switch text := line.text; {
	case isRunnerLine || text == "":
	case lex.HasAnyPrefix(text, messageOpeners...):
		s.keepAbove(leadInLines)
		s.keepNext = messageLines
	case strings.HasSuffix(text, "}") && strings.Contains(text, entrypointPrefix):
		for how, message := range endingMessages {
			if strings.Contains(text, message) {
				s.ending = max(s.ending, how)
			}
		}
		fallthrough
	case exitOf(text) != noExit:
		s.keepAbove(tailLines)
		s.keepNext = max(s.keepNext, 1)
	case strings.HasPrefix(text, "This file contained potentially sensitive"):
		s.removed = true
	case announcesError(text):
		s.keepNext = max(s.keepNext, 1+detailLines)
	}
	if s.keepNext > 0 {
		s.keepNext--
		s.keep(line)
	} else if !isRunnerLine {
		line.test = s.tests.current()
		s.suspicious.put(hashWithoutDigits(line.text), line)
	}
}

// announcesError recognises a line whose details come below it: "Errors:", "CartTest > pays FAILED".
func announcesError(text string) bool {
	return strings.HasSuffix(text, ":") || lex.ContainsAny(text[max(len(text)-len("FAILED ***"), 0):], "FAIL")
}

func (s *section) keep(line logLine) {
	line.test = s.tests.at(line.number)
	s.nearFailures.put(uint64(line.number), line)
}

// keepAbove keeps up to count lines above the current one, but none twice.
func (s *section) keepAbove(count int) {
	from := max(s.firstLine, s.keptAboveUpTo+1)
	for earlier := range linesAbove(s.current, min(count, s.current.Number-from)) {
		s.keep(newLogLine(earlier))
	}
	s.keptAboveUpTo = s.current.Number
}

// keepTail keeps the section's last lines, given last first.
func (s *section) keepTail(tail iter.Seq[logs.Line]) {
	for line := range tail {
		if line.Number < s.firstLine || s.lastLine-line.Number >= tailLines {
			break
		}
		s.lastLine = max(s.lastLine, line.Number)
		s.keep(newLogLine(line))
	}
}

// noteShapes notes the shapes of the section's last lines, given last first, whatever they
// say. They are compared with what a later build prints just before it fails.
func (s *section) noteShapes(tail iter.Seq[logs.Line]) {
	for raw := range tail {
		if raw.Number < s.firstLine || s.lastLine-raw.Number >= shapedLines {
			break
		}
		line := decodeLine(newLogLine(raw))
		if len(line.text) <= maxText && !lex.HasAnyPrefix(line.text, messageOpeners...) {
			s.shapes = append(s.shapes, shapeOf(line.text))
		}
	}
}

// keptLines returns all that was kept, in order.
func (s *section) keptLines() []logLine {
	byNumber := map[int]logLine{}
	for _, generation := range slices.Concat(s.suspicious.generations, s.nearFailures.generations) {
		for _, line := range generation {
			byNumber[line.number] = *line
		}
	}
	return slices.SortedFunc(maps.Values(byNumber), func(a, b logLine) int { return a.number - b.number })
}

// linesAbove yields up to count lines before line, nearest first.
func linesAbove(line logs.Line, count int) iter.Seq[logs.Line] {
	return func(yield func(logs.Line) bool) {
		earlier, ok := line.Previous()
		for ok && line.Number-earlier.Number <= count && yield(earlier) {
			earlier, ok = earlier.Previous()
		}
	}
}

// An exit is a line that reports a command's failure. The cause is above it, and tidying up below.
type exit int

const (
	noExit     exit = iota
	scriptExit      // the script may carry on regardless
	jobExit         // the CI system says that the command has failed the job
)

var (
	scriptExitLine = regexp.MustCompile(`^(?:make\S*: \*\*\* .*[^)]$|\+.*\s(?:exit |EXIT_VALUE=)[1-9]\d*$|The command .* returned a non-zero code)`)
	// jobExitLine is as Travis CI, GitHub Actions, GitLab and CodeBuild print it.
	jobExitLine = regexp.MustCompile(`^The command .* exited with [1-9]|^##\[error\]Process completed|^ERROR: Job failed|^\[Container\].* did not exit successfully`)
)

func exitOf(text string) exit {
	// Most lines are ruled out by their start or their end, at less cost than by a regular expression.
	isTracedExit := strings.HasPrefix(text, "+") && lex.ContainsAny(text[max(len(text)-20, 0):], "exit ", "EXIT_VALUE=")
	switch {
	case !isTracedExit && !lex.HasAnyPrefix(text, "make", "The command", "##[error]", "ERROR: Job", "[Container]"):
		return noExit
	case jobExitLine.MatchString(text):
		return jobExit
	case scriptExitLine.MatchString(text):
		return scriptExit
	}
	return noExit
}
