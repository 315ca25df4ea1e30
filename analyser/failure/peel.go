package failure

import (
	"bytes"
	"cmp"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/logs"
)

// A head is a raw line from its first word on.
type head struct {
	text   []byte
	indent int
	stamp  byte // the initial of ci-operator's level, as in "INFO[time] "
	quoted bool // text is the inside of a JSON string
}

const (
	// bootstrapPrefix is what Kubernetes' older job runner puts before every line.
	bootstrapPrefix = "I0102 15:04:05.000] "
	// entrypointPrefix starts the lines of Prow's entrypoint, which can interrupt the process's own.
	entrypointPrefix = `{"component":"entrypoint"`
)

// goTestEvents are the beginnings of the lines of go test -json.
var goTestEvents = []string{`{"Time":`, `{"Action":`, `{"ImportPath":`}

// headOf skips colours, times and indentation. It runs on every heard line, so
// it neither allocates nor looks further than it must.
func headOf(text []byte) (h head) {
	for len(text) > 0 {
		n := 0
		switch c := text[0]; {
		case c == ' ' || c == '\t':
			n, h.indent = 1, h.indent+1
		case c == '\x1b':
			n = colourLength(text)
		case c == '[' || isDigit(c):
			n = clockLength(text)
		case startsWith(text, "INFO", "WARN", "ERRO"):
			at := len("INFO") + colourLength(text[len("INFO"):])
			if clock := clockLength(text[at:]); clock > 0 && text[at] == '[' {
				n, h.stamp = at+clock, c
			}
		case (c == 'I' || c == 'W') && len(text) > len(bootstrapPrefix) && text[len(bootstrapPrefix)-2] == ']' && isDigit(text[1]):
			n = len(bootstrapPrefix)
		case c == '{' && startsWith(text, goTestEvents...):
			if _, output, ok := bytes.Cut(text, []byte(`"Output":"`)); ok {
				text, h.quoted = bytes.TrimSuffix(bytes.TrimRight(output, "\r"), []byte(`\n"}`)), true
				continue
			}
		}
		if n == 0 {
			break
		}
		text = text[n:]
	}
	h.text = bytes.TrimRight(text, " \r")
	return h
}

// startsWith reports whether text has any of the prefixes.
func startsWith[T string | []byte](text T, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if len(text) >= len(prefix) && text[0] == prefix[0] && string(text[:len(prefix)]) == prefix {
			return true
		}
	}
	return false
}

func colourLength(text []byte) int {
	if !startsWith(text, "\x1b[") {
		return 0
	}
	return bytes.IndexByte(text[:min(len(text), 24)], 'm') + 1
}

// clockLength measures a leading time of day, with any date, brackets and separator.
func clockLength(text []byte) int {
	n, colons := 0, 0
	if startsWith(text, "[") {
		n++
	}
	for ; n < min(len(text), 40); n++ {
		c := text[n]
		if c == ':' {
			colons++
		} else if !isDigit(c) && strings.IndexByte("-/.,+TZ", c) < 0 && (c != ' ' || colons > 0 || n < len("1/2/06")) {
			break
		}
	}
	if startsWith(text[n:], "]") {
		n++
	}
	switch rest := text[n:]; {
	case colons < 2:
		return 0
	case startsWith(rest, " - "):
		return n + len(" - ")
	case startsWith(rest, " ", "\t"):
		return n + 1
	case len(bytes.TrimSpace(rest)) == 0:
		return n
	}
	return 0
}

// A level is how serious a logger says that a line is.
type level int

const (
	unstated level = iota
	routine
	serious
)

// A row is a kept line as plain text.
type row struct {
	number int
	text   string
	indent int
	level  level
	stamp  byte
	test   *test
}

var (
	// klogPrefix holds the level's initial.
	klogPrefix = regexp.MustCompile(`^([IWEF])\d{4} [\d:.]+ +\d+ \S+\] `)
	// eventPrefix is what ci-operator puts before each item of an error, and before a pod's event.
	eventPrefix = regexp.MustCompile(`^\* (?:\d{4}-\S+Z \d+x (?:: )?)?`)
	// builderPrefix is what BuildKit and Cloud Build put before a command's output.
	builderPrefix = regexp.MustCompile(`^(?:(?:#\d+ )?\d+\.\d{2,3}|#\d+|Step #\d+(?: - "[^"]*")?:) `)
	// ansibleField is a telling field of a task's result.
	ansibleField = regexp.MustCompile(`"(?:msg|stderr|reason)": "(?:[^"\\]|\\.)+"`)
)

// peel returns what a kept line says.
func peel(k kept) row {
	raw := strings.TrimRight(k.raw, "\r")
	// A progress bar overwrites itself, and curl's runs into its error.
	raw = raw[strings.LastIndexByte(raw, '\r')+1:]
	if at := strings.Index(raw, "curl: ("); at > 0 && strings.Contains(raw[:at], ":--") {
		raw = raw[at:]
	}
	raw = raw[max(strings.Index(raw, entrypointPrefix), 0):]
	if startsWith(raw, goTestEvents...) {
		var event struct{ Output string }
		if json.Unmarshal([]byte(raw), &event) == nil {
			raw = event.Output
		}
	}
	raw = logs.Plain(raw)
	h := headOf([]byte(raw[len(builderPrefix.FindString(raw)):]))
	r := row{number: k.number, text: string(bytes.TrimSpace(h.text)), indent: h.indent, stamp: h.stamp, test: k.test}
	switch {
	case strings.HasPrefix(r.text, `{"`):
		r.unpackJSON()
	case startsWith(r.text, "fatal: [", "failed: ["):
		r.unpackAnsible()
	case strings.HasPrefix(r.text, "* "):
		r.text = r.text[len(eventPrefix.FindString(r.text)):]
	case len(r.text) > 1 && isDigit(r.text[1]) && !isDigit(r.text[0]):
		if m := klogPrefix.FindStringSubmatch(r.text); m != nil {
			r.text, r.level = r.text[len(m[0]):], levelOf(m[1])
		}
	default:
		r.level = statedLevel(r.text)
	}
	if r.stamp == 'E' {
		r.level = serious
	}
	return r
}

// statedLevel finds a level among a line's first words, in capitals or as "level=".
func statedLevel(text string) level {
	const firstWords = 6
	words := strings.Fields(text[:min(len(text), maxName)])
	for _, word := range words[:min(len(words), firstWords)] {
		name, isLabelled := strings.CutPrefix(strings.Trim(word, "[]:|"), "level=")
		if len(name) > 1 && (isLabelled || name == strings.ToUpper(name)) && levelOf(name) != unstated {
			return levelOf(name)
		}
	}
	return unstated
}

func (r *row) unpackJSON() {
	var entry struct{ Level, Severity, Msg, Message, Error, Err, Component string }
	// A field of another type is an error, but the rest are still read.
	_ = json.Unmarshal([]byte(r.text), &entry)
	message, detail := cmp.Or(entry.Msg, entry.Message), cmp.Or(entry.Error, entry.Err)
	r.level = levelOf(cmp.Or(entry.Level, entry.Severity))
	if message == "" || r.level == unstated {
		return
	}
	if detail != "" {
		message += ": " + detail
	}
	r.text = strings.TrimSpace(strings.ReplaceAll(logs.Plain(message), "\n", " "))
	if entry.Component == "entrypoint" {
		r.test = nil
	}
}

func (r *row) unpackAnsible() {
	task, result, _ := strings.Cut(r.text, " => ")
	if fields := ansibleField.FindAllString(result, 4); fields != nil {
		r.text = task + " => " + strings.Join(fields, ", ")
	}
	r.text = strings.TrimSuffix(r.text, " {")
}

// levelOf leaves klog's E unstated, since client libraries use it for what they go on to retry.
func levelOf(name string) level {
	switch strings.ToLower(name) {
	case "f", "error", "fatal", "panic", "critical":
		return serious
	case "i", "w", "trace", "debug", "info", "warn", "warning":
		return routine
	}
	return unstated
}
