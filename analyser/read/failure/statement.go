package failure

import (
	"regexp"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/logs"
	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

// maxText is the longest text of a [Line].
const maxText = 1000

// A statement is one thing that a log says, on one line or several.
type statement struct {
	logLine              // the first line, with the text of all
	search   *searchText // the text without a "file.go:12:" before it
	from, to int         // the range of the section's kept lines that it covers
	// isMessage means that a test or a tool failed with it.
	isMessage bool
	// isTestHeading means that it starts by announcing a failed test, as "1) test pays" does.
	isTestHeading bool
	isNoise       bool
	// isSuperseded means that the log went on to withdraw it; see markSuperseded.
	isSuperseded bool
	// namesWait means that completeTimeouts added to its text.
	namesWait bool
}

func (s *statement) setText(text string) {
	s.text = text
	if hasGoPosition(text) {
		text = text[len(goPosition.FindString(text)):]
	}
	s.search = newSearchText(text)
}

func hasGoPosition(text string) bool {
	return strings.Contains(text, ".go:") && goPosition.MatchString(text)
}

// isAssertion reports whether a test's own code printed the statement.
func (s *statement) isAssertion() bool {
	return s.isMessage && !lex.HasAnyPrefix(s.text, "Error:", "fatal: [", "failed: [") || hasGoPosition(s.text)
}

// isListItem recognises "- wanted Ready=True, got Ready=False".
func (s *statement) isListItem() bool { return lex.HasAnyPrefix(s.search.lower, "- ") }

var (
	// goPosition is the "cart_test.go:12: " before a Go test's log lines.
	goPosition = regexp.MustCompile(`^[\w.-]+\.go:\d+:(?:\s+|$)`)
	// failedTestStart and failedTestEnd are how most other runners announce a failed test, above its indented message.
	failedTestStart = regexp.MustCompile(`^(?:\d+\) |[✗✖✘×●] |(?:FAIL|FAILED|Failure):? +)\S`)
	failedTestEnd   = regexp.MustCompile(`\S +(?:\[FAIL\]|FAILED(?: \*\*\*)?)$`)
)

// statementsOf groups lines into statements.
func (r *Rules) statementsOf(lines []logLine) (statements []*statement) {
	for from := 0; from < len(lines); {
		s := r.statementAt(lines, from)
		if s.text != "" {
			s.isNoise = r.isNoise(s)
			statements = append(statements, s)
		}
		from = s.to
	}
	r.markSuperseded(statements)
	r.completeTimeouts(statements)
	return statements
}

func (r *Rules) statementAt(lines []logLine, from int) *statement {
	first := lines[from]
	s := &statement{logLine: first, from: from, to: from + 1}
	s.setText(first.text)
	s.isTestHeading = failedTestStart.MatchString(first.text) || announcesError(first.text) && failedTestEnd.MatchString(first.text)
	format, isMessage := r.formatOf(s)
	s.isMessage = isMessage
	for ; s.to < len(lines); s.to++ {
		next := lines[s.to]
		if next.number != lines[s.to-1].number+1 || !format.continues(first, next) {
			break
		}
	}
	if !s.isMessage && s.to == from+1 {
		return s
	}
	message := lines[from:s.to]
	if format.pick != nil {
		message = format.pick(message)
	}
	if len(message) > 0 {
		s.number = message[0].number
	}
	s.setText(r.join(message))
	if hasGoPosition(first.text) && r.assertions.match(s.search) {
		s.isMessage = true // as testify's is
	}
	return s
}

// completeTimeouts adds to a time-out that names nothing what its program was last waiting for:
//
//	Deployment is not ready: shop/till
//	Error: UPGRADE FAILED: timed out waiting for the condition
func (r *Rules) completeTimeouts(statements []*statement) {
	for i, s := range statements {
		if s.isMessage || !r.isBareTimeout(s) {
			continue
		}
		for j := i - 1; j >= 0 && s.number-statements[j].number <= leadInLines; j-- {
			wait := statements[j]
			if wait.test != s.test || !r.waits.match(wait.search) || r.timeouts.match(wait.search) {
				continue
			}
			// One that was printed once, and followed by other work, has ended.
			isPolled := j > 0 && logs.Shape(statements[j-1].text) == logs.Shape(wait.text)
			if j == i-1 || isPolled {
				// Its search stays as it is, so that it is judged by its own words.
				s.text += " (after: " + wait.text[len(goPosition.FindString(wait.text)):] + ")"
				s.namesWait = true
			}
			break
		}
	}
}

// markSuperseded marks a task's failure that Ansible went on to ignore, and a list
// that its test printed again later or followed with a recovery:
//
//	state of Shop main after 5s:
//	 - wanted Open=True, got Open=False
//	Successfully waited for Shop main
func (r *Rules) markSuperseded(statements []*statement) {
	type list struct {
		test    *testRun
		heading string
	}
	printedLater := map[list]bool{}
	for end := len(statements); end > 0; end-- {
		hasNext := end < len(statements)
		if hasNext && statements[end].text == "...ignoring" {
			statements[end-1].isSuperseded = true
		}
		firstItem := end
		for firstItem > 1 && statements[firstItem-1].isListItem() {
			firstItem--
		}
		if firstItem == end {
			continue
		}
		heading := statements[firstItem-1]
		key := list{heading.test, logs.Shape(heading.text)}
		recovered := hasNext && r.recoveries.match(statements[end].search)
		for _, s := range statements[firstItem-1 : end] {
			s.isSuperseded = printedLater[key] || recovered
		}
		printedLater[key] = true
		end = firstItem
	}
}
