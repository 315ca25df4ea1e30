package failure

import (
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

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
		return append([]logLine{lines[0]}, list.Last(messages, 1)...)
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
