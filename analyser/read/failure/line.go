package failure

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/ci-analyser/ci-analyser/internal/logs"
	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

// maxLineLength is how much of one line is kept: its beginning and its end.
const maxLineLength = 8 << 10

// A logLine is a line without its prefixes, with what they said and the test that printed it.
type logLine struct {
	number       int
	text         string
	indent       int
	time         time.Time
	level        level
	fromOperator bool
	test         *testRun
}

func (l logLine) inFailedTest() bool { return l.test != nil && l.test.outcome == failed }

func newLogLine(raw logs.Line) logLine {
	e := raw.Entry()
	text := e.Text
	if isKlog := len(e.Level) == 1; isKlog {
		text = e.Message
	}
	line := logLine{number: raw.Number, text: shorten(lex.SkipSpace(text), maxLineLength, 0), indent: e.Indent, time: e.Time}
	if len(raw.Text) > maxLineLength {
		line.text = strings.Clone(line.text) // or a short part would keep all of a long line in memory
	}
	line.fromOperator = e.OperatorLevel != ""
	if e.OperatorLevel == "ERRO" {
		line.level = levelError
	} else if e.Level != "" {
		line.level = levelOf(e.Level)
	}
	return line
}

// A level is how serious a logger says that a line is.
type level int

const (
	levelUnstated level = iota
	levelRoutine
	levelError
)

// levelOf leaves klog's E unstated, since client libraries use it for what they go on to retry.
func levelOf(name string) level {
	switch strings.ToLower(name) {
	case "f", "error", "fatal", "panic", "critical":
		return levelError
	case "i", "w", "trace", "debug", "info", "warn", "warning":
		return levelRoutine
	}
	return levelUnstated
}

var (
	// itemBullet is what ci-operator puts before each item of an error, and before a pod's event.
	itemBullet = regexp.MustCompile(`^\* (?:\d{4}-\S+Z \d+x (?:: )?)?`)
	// ansibleField is a field of a task's result that holds a message.
	ansibleField = regexp.MustCompile(`"(?:msg|stderr|reason)": "(?:[^"\\]|\\.)+"`)
)

// decodeLine reduces a logger's record to its message and its level.
func decodeLine(line logLine) logLine {
	// These two can begin in the middle of another line, such as curl's progress bar.
	start := max(strings.Index(line.text, entrypointPrefix), 0)
	if strings.Contains(line.text, ":--") {
		start = max(strings.Index(line.text, "curl: ("), start)
	}
	text := line.text[start:]
	line.text = text
	switch {
	case lex.HasAnyPrefix(text, `{"`):
		return decodeJSON(line)
	case lex.HasAnyPrefix(text, "fatal: [", "failed: ["):
		task, result, _ := strings.Cut(text, " => ")
		if fields := ansibleField.FindAllString(result, 4); fields != nil {
			text = task + " => " + strings.Join(fields, ", ")
		}
		line.text = strings.TrimSuffix(text, " {")
	case lex.HasAnyPrefix(text, "* "):
		line.text = text[len(itemBullet.FindString(text)):]
	}
	return line
}

func decodeJSON(line logLine) logLine {
	var entry struct{ Level, Severity, Msg, Message, Error, Err, Output, Component, Time string }
	// A field of another type is an error, but the rest are still read.
	_ = json.Unmarshal([]byte(line.text), &entry)
	message, detail := cmp.Or(entry.Msg, entry.Message), cmp.Or(entry.Error, entry.Err)
	line.level = levelOf(cmp.Or(entry.Level, entry.Severity))
	if message == "" || line.level == levelUnstated {
		return line
	}
	if detail != "" && entry.Output != "" {
		// clonerefs logs a failed git command at level info, with git's own words as its output.
		message = entry.Output
		line.level = levelError
	} else if detail != "" {
		message += ": " + detail
	}
	line.text = strings.TrimSpace(strings.ReplaceAll(logs.Plain(message), "\n", " "))
	if entry.Component == "entrypoint" {
		line.test = nil
		line.time, _ = time.Parse(time.RFC3339, entry.Time) // zero if it is missing
	}
	return line
}

var (
	// byteList is Gomega's "<[]uint8 | len:2, cap:8>: [111, 107]". It may have been cut short.
	byteList = regexp.MustCompile(`<\[\]uint8 \| [^>]*>: \[([\d, …]*)(?:\]|\.\.\.)?`)
	// flatMap is a map without maps inside it, as Go's %#v and Gomega print it.
	flatMap  = regexp.MustCompile(`(?:map\[string\]\w+ ?(?:\{\})?|<map\[string\][^>]*>: )\{(?:[^{}"]|"(?:[^"\\]|\\.)*")*\}`)
	mapEntry = regexp.MustCompile(`"(\w+)": ?(?:<string>)?"((?:[^"\\]|\\.)*)"`)
)

// decodeValues rewrites the values in a test's message that people cannot read as they are printed.
func decodeValues(message string) string {
	if strings.Contains(message, "<[]uint8") {
		message = byteList.ReplaceAllStringFunc(message, bytesAsText)
	}
	if strings.Contains(message, "map[string]") {
		message = flatMap.ReplaceAllStringFunc(message, mapAsCondition)
	}
	return message
}

func bytesAsText(list string) string {
	var text []byte
	for number := range strings.SplitSeq(byteList.FindStringSubmatch(list)[1], ",") {
		if b, err := strconv.ParseUint(strings.TrimSpace(number), 10, 8); err == nil {
			text = append(text, byte(b))
		}
	}
	if !utf8.Valid(text) {
		return list
	}
	return "<[]uint8>: " + strings.Join(strings.Fields(logs.Plain(string(text))), " ")
}

// mapAsCondition writes a map that is a condition as "Type=Status: Reason(message)".
func mapAsCondition(dump string) string {
	fields := map[string]string{}
	for _, m := range mapEntry.FindAllStringSubmatch(dump, -1) {
		fields[m[1]] = strings.ReplaceAll(m[2], `\"`, `"`)
	}
	if fields["type"] == "" || fields["status"] == "" {
		return dump
	}
	return fmt.Sprintf("%s=%s: %s(%s)", fields["type"], fields["status"], fields["reason"], fields["message"])
}
