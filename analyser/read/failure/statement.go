package failure

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/logs"
	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

const (
	// maxText is the longest text of a [Line].
	maxText = 1000
	// maxJoined is how many lines of a message make up its statement.
	maxJoined = 8
)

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

// A messageFormat is how one kind of program spreads its failure over several lines.
type messageFormat struct {
	openers []string
	// continues reports whether next belongs to the message that began with first.
	continues func(first, next logLine) bool
	// pick, if set, returns the lines that are the message itself.
	pick func([]logLine) []logLine
}

// messageOpeners begin the messages for which the lines that follow are kept.
var messageOpeners = []string{
	"[FAILED]", "[PANICKED]", "[TIMEDOUT]", "fail [", "panic: ", "fatal error: ", "fatal: [", "failed: [",
	"Traceback (", "│ Error:", "WARNING: DATA RACE",
}

var messageFormats = []messageFormat{
	{ // Ginkgo 2
		openers: []string{"[FAILED]", "[PANICKED]", "[TIMEDOUT]"},
		continues: func(first, next logLine) bool {
			isOnlyTimelineEntry := strings.Contains(first.text, "] in [")
			isOutdented := next.text != "" && next.indent < first.indent
			if isOnlyTimelineEntry || isOutdented {
				return false
			}
			if lex.HasAnyPrefix(next.text, "In [") {
				return lex.HasAnyPrefix(first.text, "[PANICKED]") // whose value comes after its location
			}
			return !lex.HasAnyPrefix(next.text, "< Exit", "> Enter", "•", "[FAILED]", "Full Stack", "Summarizing", "STEP:", ginkgoRule)
		},
	},
	{ // Ginkgo 1, which names the spec first
		openers:   []string{"• Failure", "•! Panic", "•... Timeout"},
		continues: func(_, next logLine) bool { return !lex.HasAnyPrefix(next.text, "Full Stack", ginkgoRule) },
		pick: func(lines []logLine) []logLine {
			return lines[slices.IndexFunc(lines, func(line logLine) bool { return line.text == "" })+1:]
		},
	},
	{ // openshift-tests
		openers: []string{"fail [", "{  fail ["},
		continues: func(first, next logLine) bool {
			if next.text == "" && next.indent == 0 {
				return strings.HasSuffix(first.text, ":")
			}
			return !lex.HasAnyPrefix(next.text, "Ginkgo exit error", "failed: (", "fail [")
		},
	},
	{ // Terraform
		openers: []string{"│ Error:"},
		continues: func(_, next logLine) bool {
			return lex.HasAnyPrefix(next.text, "│") && !lex.HasAnyPrefix(next.text, "│ Error:")
		},
	},
	{ // Ansible
		openers:   []string{"fatal: [", "failed: ["},
		continues: func(first, next logLine) bool { return next.indent > first.indent || next.text == "}" },
		pick:      pickTaskMessages,
	},
	{ // Go's runtime
		openers: []string{"panic: ", "fatal error: ", "WARNING: DATA RACE"},
		continues: func(first, next logLine) bool {
			isCall := strings.HasSuffix(next.text, ")") && !lex.HasAnyPrefix(next.text, "--- ")
			isHeading := next.text == "" || lex.HasAnyPrefix(next.text, "goroutine ", "[signal ", "running tests:", "Read at ", "Write at ")
			return isCall || isHeading || next.indent > first.indent
		},
		pick: pickPanicSite,
	},
	{ // Chainsaw
		openers: []string{"=== ERROR"},
		continues: func(first, next logLine) bool {
			return next.text != "" && next.indent >= first.indent && !lex.HasAnyPrefix(next.text, "| ", "=== ")
		},
	},
	{ // pytest
		openers:   []string{"E   "},
		continues: func(_, next logLine) bool { return next.text == "E" || lex.HasAnyPrefix(next.text, "E   ") },
	},
}

// ginkgo1Case is a JUnit failure as Ginkgo 1 writes it: the message, between two places in the source.
var ginkgo1Case = messageFormat{
	continues: func(_, next logLine) bool { return !onlyLocation.MatchString(next.text) },
	pick:      func(lines []logLine) []logLine { return lines[1:] },
}

// nestedError is an error that goes on as JSON. Where errors wrap one another, as Azure's do, the last says why.
var nestedError = messageFormat{
	continues: func(first, next logLine) bool { return next.indent > first.indent },
	pick: func(lines []logLine) []logLine {
		messages := list.Where(lines[1:], func(line logLine) bool { return messageField.MatchString(line.text) })
		return append([]logLine{lines[0]}, messages[max(len(messages)-1, 0):]...)
	},
}

// pickPanicSite picks a panic or a race and the first function of its stack outside the
// standard library, which tells one nil pointer from another.
func pickPanicSite(lines []logLine) []logLine {
	for _, line := range lines[1:] {
		arguments := strings.LastIndexByte(line.text, '(')
		host, _, hasPath := strings.Cut(line.text, "/")
		inModule := hasPath && strings.Contains(host, ".")
		if arguments > 0 && (inModule || lex.HasAnyPrefix(line.text, "main.")) {
			line.text = "in " + line.text[:arguments]
			return []logLine{lines[0], line}
		}
	}
	return lines[:1]
}

// pickTaskMessages picks a task's heading and the messages in its result, which is JSON or YAML.
func pickTaskMessages(lines []logLine) []logLine {
	picked, inMessage := []logLine{lines[0]}, false
	for _, line := range lines[1:] {
		if line.indent <= lines[1].indent {
			inMessage = messageField.MatchString(line.text)
		}
		if inMessage {
			picked = append(picked, line)
		}
	}
	return picked
}

var (
	// goPosition is the "cart_test.go:12: " before a Go test's log lines.
	goPosition = regexp.MustCompile(`^[\w.-]+\.go:\d+:(?:\s+|$)`)
	// onlyLocation is a line that is only a place in Go source.
	onlyLocation = regexp.MustCompile(`^\S+\.go:\d+(?: \+0x.*)?$`)
	// stackFrame is a frame as Java, JavaScript, C#, Ruby, Elixir and Rust print it.
	stackFrame = regexp.MustCompile(`^(?:at (?:\S+ ?\(.*|\S+:\d+.*)|(?:from |# )?\S+:\d+:in .*|\(\w+[^)]*\) \S+:\d+: .*|\d+: +(?:0x\w+ - )?\S+::\S+|\.\.\. \d+ more)$`)
	// dumpField is a line of a dump of a struct or of JSON.
	dumpField = regexp.MustCompile(`^(?:"[^"]+": .*|\w+: .*[,{\[]|[\[\]{}(),|]+|<[^>]*0x\w+>: ?\{?)$`)
	// messageField is a field of JSON or YAML that holds a message.
	messageField = regexp.MustCompile(`^(?:"(?:msg|message|stderr|error)": "[^"]|(?:msg|stderr): (?:[^'"]|'[^']))`)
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

// formatOf returns the format of the statement whose first line is s, and whether it is a failure's message.
func (r *Rules) formatOf(s *statement) (_ messageFormat, isMessage bool) {
	for _, format := range messageFormats {
		if lex.HasAnyPrefix(s.text, format.openers...) {
			return format, true
		}
	}
	switch {
	case s.number == 1 && s.inFailedTest() && onlyLocation.MatchString(s.text):
		return ginkgo1Case, true
	case strings.HasSuffix(s.text, " {") && !dumpField.MatchString(s.text) && r.trouble.match(s.search):
		return nestedError, false
	}
	return messageFormat{continues: r.continuation(s)}, false
}

// continuation says which lines carry on a statement of no known format.
func (r *Rules) continuation(s *statement) func(first, next logLine) bool {
	isIndented := func(first, next logLine) bool {
		isOwnStatement := hasGoPosition(next.text) || lex.HasAnyPrefix(next.text, "--- FAIL", "--- PASS", "--- SKIP", "=== ")
		return next.indent > first.indent && !isOwnStatement
	}
	isTracedScript := lex.HasAnyPrefix(s.text, "+") && strings.HasSuffix(s.text, " '")
	if isTracedScript || hasGoPosition(s.text) || strings.HasPrefix(s.text, "Traceback (") {
		return isIndented
	}
	isHeading := s.isTestHeading
	isError := (isHeading || r.trouble.match(s.search) || r.causes.match(s.search)) && !r.noise.match(s.search)
	return func(first, next logLine) bool {
		if !isError || next.test != first.test {
			return false
		}
		isFirstDetail := next.number == first.number+1 && next.text != ""
		switch {
		case lex.HasAnyPrefix(next.text, "Message: ", "Reason: ", "Details: ", "Caused by: ", "Command Output: ", "server response: "):
			return !strings.HasSuffix(next.text, ",")
		case isHeading:
			return isIndented(first, next)
		case !strings.HasSuffix(first.text, ":"), next.level == levelRoutine:
			return false
		}
		return (isFirstDetail || isIndented(first, next)) && !r.noise.match(newSearchText(next.text))
	}
}

// join makes one line of a message. Of a long one it takes the opening, then
// what gives a cause or is not indented, since the rest is mostly a dump.
func (r *Rules) join(lines []logLine) string {
	var message strings.Builder
	for _, line := range lines {
		if line.indent > lines[0].indent {
			message.WriteString(" ")
		}
		message.WriteString(strings.TrimSpace(strings.TrimPrefix(strings.TrimPrefix(line.text, "│"), "E   ")) + "\n")
	}
	var parts []string
	var spare []int // the parts that can go
	for line := range strings.Lines(decodeValues(message.String())) {
		part := strings.TrimSpace(line)
		saysNothing := part == "" || len(parts) > 0 && isScaffolding(part)
		// After Gomega's "not to equal", the same value again is the point of the message.
		followsNegation := len(parts) > 0 && strings.HasPrefix(parts[len(parts)-1], "not to ")
		isRepeat := slices.Contains(parts, part) && !followsNegation
		if saysNothing || isRepeat {
			continue
		}
		if len(parts) >= maxJoined/2 && lex.HasAnyPrefix(line, " ") && !r.causes.match(newSearchText(part)) {
			spare = append(spare, len(parts))
		}
		parts = append(parts, part)
	}
	for _, i := range slices.Backward(spare) {
		if len(parts) > maxJoined {
			parts = slices.Delete(parts, i, i+1)
		}
	}
	if len(parts) > maxJoined {
		parts = slices.Delete(parts, maxJoined-2, len(parts)-2)
	}
	return strings.Join(parts, " ")
}

// isFrame recognises a line that is only a place in source code, as those of a stack trace are.
func isFrame(text string) bool {
	if strings.Contains(text, ".go:") {
		return onlyLocation.MatchString(text)
	}
	mayBeFrame := lex.HasAnyPrefix(text, "at ", "(", "...") || lex.ContainsAny(text, ":in ", "::")
	return mayBeFrame && stackFrame.MatchString(text)
}

// isScaffolding recognises the lines of a message that only locate it or dump its data.
func isScaffolding(text string) bool {
	switch {
	case text == "E", text == "occurred", strings.Trim(text, "-") == "", isFrame(text):
		return true
	case dumpField.MatchString(text):
		return !lex.HasAnyPrefix(text, `"`) || !messageField.MatchString(text)
	}
	return lex.HasAnyPrefix(text, "In [", "Error Trace:", "Test: ", "The function passed to ", "StdOut>", "StdErr>", "Stack Trace:", "stacktrace:",
		"Gomega truncated", "Consider having", "Learn more here", "Diff:", "--- Expected", "+++ Actual", "@@ ")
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
