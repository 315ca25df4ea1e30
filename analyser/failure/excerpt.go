package failure

import (
	"bytes"
	"iter"
	"maps"
	"slices"

	"github.com/ci-analyser/ci-analyser/internal/logs"
)

// How many lines are kept around what matters.
const (
	tailLines    = 150
	messageLines = 100 // after the start of a failure's message
	leadInLines  = 30  // before a failed test's result or a failed command
)

// An origin is what an excerpt is of.
type origin int

const (
	fromOutput   origin = iota // a step's or a job's output
	fromCase                   // a failed JUnit case
	fromOperator               // ci-operator's own account of a failure
	fromTail                   // the last lines of a step, quoted by ci-operator
)

// An ending is how Prow's entrypoint says that a process ended. Later ones explain earlier ones.
type ending int

const (
	unremarked ending = iota
	exitedBadly
	interrupted
	timedOut
)

// An excerpt is the bounded part of one step's output that is kept for ranking.
type excerpt struct {
	step        string
	origin      origin
	subject     *test // of a JUnit case
	first, last int   // line numbers

	around store // unbroken runs of lines, around failures and at the end
	loose  store // suspicious lines from anywhere
	follow int   // how many more lines go to around
	upTo   int   // the last line that went to around

	runner  runner
	ending  ending
	removed bool
}

// hear takes a line of the output and reports whether it wants the next.
func (e *excerpt) hear(line logs.Line, h head) bool {
	isMark := e.hearRunner(line, h)
	text := h.text
	switch {
	case isMark || len(text) == 0:
	case startsWith(text, messageOpeners...):
		e.follow = messageLines
	case text[len(text)-1] == '}' && bytes.Contains(text, []byte(entrypointPrefix)):
		for how, message := range endings {
			if bytes.Contains(text, []byte(message)) {
				e.ending = max(e.ending, how)
			}
		}
		fallthrough
	case isExit(text):
		e.keepBefore(line, leadInLines)
		e.follow = max(e.follow, 1)
	case startsWith(text, "This file contained potentially sensitive"):
		e.removed = true
	}
	if e.follow > 0 {
		e.follow--
		e.keepAround(line)
		return e.follow > 0
	}
	if !isMark {
		e.loose.put(likeness(line.Text), keep(line.Number, line.Text, e.runner.current()))
	}
	// A suspicious line that ends in a colon gives its reason on the next.
	return bytes.HasSuffix(text, []byte(":"))
}

func (e *excerpt) keepAround(line logs.Line) {
	e.around.put(uint64(line.Number), keep(line.Number, line.Text, e.runner.at(line.Number)))
	e.upTo = max(e.upTo, line.Number)
}

func (e *excerpt) keepBefore(line logs.Line, count int) {
	for earlier := range above(line, min(count, line.Number-max(e.first, e.upTo+1))) {
		e.keepAround(earlier)
	}
}

// finish keeps the excerpt's last lines, given last first.
func (e *excerpt) finish(tail iter.Seq[logs.Line]) {
	for line := range tail {
		if line.Number < e.first || e.last-line.Number >= tailLines {
			break
		}
		e.last = max(e.last, line.Number)
		e.keepAround(line)
	}
}

// rows returns the kept lines in order.
func (e *excerpt) rows() []row {
	lines := map[int]kept{}
	for _, generation := range slices.Concat(e.loose.generations, e.around.generations) {
		for _, k := range generation {
			lines[k.number] = k
		}
	}
	rows := make([]row, 0, len(lines))
	for _, number := range slices.Sorted(maps.Keys(lines)) {
		r := peel(lines[number])
		if isChatter := e.step == "" && e.origin != fromOperator && r.stamp != 0 && r.stamp != 'E'; !isChatter {
			rows = append(rows, r)
		}
	}
	if e.origin == fromTail {
		return withoutFragment(rows)
	}
	return rows
}

// withoutFragment drops the first line of a quoted tail that was cut to size, as it begins anywhere.
func withoutFragment(rows []row) []row {
	const cutAt, preamble = 1500, 5 // Kubernetes keeps 2048 bytes; ci-operator's lines above them end in "---"
	start := slices.IndexFunc(rows[:min(len(rows), preamble)], func(r row) bool { return r.text == "---" }) + 1
	size := 0
	for _, r := range rows[start:] {
		if size += r.indent + len(r.text); size >= cutAt {
			return slices.Delete(rows, start, start+1)
		}
	}
	return rows
}

// above yields up to count lines before line, nearest first.
func above(line logs.Line, count int) iter.Seq[logs.Line] {
	return func(yield func(logs.Line) bool) {
		earlier, ok := line.Previous()
		for ok && line.Number-earlier.Number <= count && yield(earlier) {
			earlier, ok = earlier.Previous()
		}
	}
}

// messageOpeners begin the failures that take several lines.
var messageOpeners = []string{
	"[FAILED]", "[PANICKED]", "[TIMEDOUT]", "fail [", "panic: ", "fatal error: ", "fatal: [", "failed: [",
	"Traceback (", "│", "WARNING: DATA RACE",
}

// isExit recognises a script or make giving up. The cause is above such a line, and tidying up below.
func isExit(text []byte) bool {
	if startsWith(text, "make") {
		return bytes.Contains(text, []byte(": *** ")) && !bytes.Contains(text, []byte("(ignored)"))
	}
	if !startsWith(text, "+") {
		return false
	}
	command := bytes.TrimRight(text, "0123456789")
	return len(command) < len(text) && text[len(command)] != '0' &&
		(bytes.HasSuffix(command, []byte(" exit ")) || bytes.HasSuffix(command, []byte("\texit ")) || bytes.HasSuffix(command, []byte(" EXIT_VALUE=")))
}

// endings are the entrypoint's messages.
var endings = map[ending]string{
	exitedBadly: "Error executing test process", interrupted: "Entrypoint received interrupt", timedOut: "Process did not finish before",
}
