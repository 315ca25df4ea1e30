// Package logstest wraps text in the layers that [logs.Normalise] takes off, so
// that a reader of logs can test that none of them changes what it finds.
package logstest

import (
	"encoding/json"
	"strings"
)

// A Layer is one thing that happens to text on its way into a log. It keeps the
// number of lines, and layers can be stacked in any order.
type Layer struct {
	Name string
	Wrap func(text string) string
}

// Carriers are the layers that come off an entry's Text, and so off its Message too.
var Carriers = []Layer{
	{"colour", EachLine(func(line string) string { return "\x1b[1;31m" + line + "\x1b[0m" })},
	{"time", Prefixed("2031-05-06T08:00:00.123456789Z ")},
	{"time in brackets", Prefixed("[2031-05-06 08:00:00] ")},
	{"clock", Prefixed("08:00:00 ")},
	{"Go's log", Prefixed("2031/05/06 08:00:00 ")},
	{"bootstrap", Prefixed("I0506 08:00:00.000] ")},
	{"kubectl", Prefixed("[pod/feeder-0/main] ")},
	{"stern", Prefixed("feeder-5d8f7c9b64-x2k9q main ")},
	{"container runtime", Prefixed("2031-05-06T08:00:00.123456789+00:00 stdout F ")},
	{"Compose 1", Prefixed("feeder_1  | ")},
	{"Compose 2", Prefixed("feeder-1  | ")},
	{"BuildKit", Prefixed("#12 34.56 ")},
	{"Cloud Build", Prefixed(`Step #3 - "test": `)},
	{"Actions", Prefixed("2031-05-06T08:00:00.1234567Z ")},
	{"gh run view", Prefixed("e2e (amd64)\tRun tests\t2031-05-06T08:00:00.1234567Z ")},
	{"GitLab", Prefixed("2031-05-06T08:00:00.123456Z 01O ")},
	{"Zuul", Prefixed("2031-05-06 08:00:00.123456 | controller | ")},
	{"journal", Prefixed("May 06 08:00:00 pond feeder[42]: ")},
	{"go test -json", EachLine(func(line string) string { return `{"Action":"output","Output":` + Quoted(line+"\n") + "}" })},
	{"Docker", EachLine(func(line string) string { return `{"log":` + Quoted(line+"\n") + `,"stream":"stdout"}` })},
}

// Headers are the layers that stay in an entry's Text, or mark it as ci-operator's,
// and come off its Message.
var Headers = []Layer{
	{"ci-operator", Prefixed("\x1b[36mINFO\x1b[0m[2031-05-06T08:00:00Z] ")},
	{"klog", Prefixed("I0506 08:00:00.000001    42 dump.go:7] ")},
	{"go test", Prefixed("    dump_test.go:12: ")},
	{"Python", Prefixed("2031-05-06 08:00:00,123 - feeder - INFO - ")},
	{"Actions' debug", Prefixed("##[debug]")},
	{"quotation", Prefixed("> ")},
}

// Files are the ways in which a whole file is saved. They go on last, and it is the
// [logs.Scanner] that undoes them.
var Files = []Layer{
	{"CRLF", func(text string) string { return strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n").Replace(text) }},
	{"CR only", func(text string) string { return strings.NewReplacer("\r\n", "\r", "\n", "\r").Replace(text) }},
	{"non-breaking spaces", func(text string) string { return strings.ReplaceAll(text, " ", "\u00a0") }},
}

// EachLine returns a function that changes every line of a text.
func EachLine(change func(line string) string) func(string) string {
	return func(text string) string {
		var out strings.Builder
		for line := range strings.Lines(text) {
			out.WriteString(change(strings.TrimSuffix(line, "\n")) + "\n")
		}
		return out.String()
	}
}

// Prefixed returns a function that puts prefix before every line of a text.
func Prefixed(prefix string) func(string) string {
	return EachLine(func(line string) string { return prefix + line })
}

// Quoted returns text as a JSON string.
func Quoted(text string) string {
	data, _ := json.Marshal(text) // a string always marshals
	return string(data)
}
