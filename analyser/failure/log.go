package failure

import (
	"bytes"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/ci-analyser/ci-analyser/internal/logs"
	"github.com/ci-analyser/ci-analyser/prow"
)

// maxExcerpts is how many steps' output is kept from one console log: the first ones, and the last.
const maxExcerpts = 12

// A File is what one file says about a build, for [Rules.Assemble].
type File struct {
	path string
	role Role

	steps    []stepNews
	tests    []string // ci-operator's multi-stage tests
	passages []passage
	passed   []string
	excused  []string // tests whose failure did not count
	gaps     []Gap

	result prow.Result // as the file states it
	hint   prow.Result // as the file suggests it
	reason string      // the last element of ci-operator's first reason
}

// A Log listens to one log. It keeps a few megabytes at most, however long that is.
type Log struct {
	rules  *Rules
	file   File
	open   *excerpt
	closed []*excerpt
	// locate turns the number of a heard line into that of a line of the file.
	locate func(int) int

	console *console  // nil unless ci-operator may be speaking
	entries *unpacker // nil unless the log is ci-operator.log
}

// NewLog returns a listener for the log at path, whose role must be one of a log.
func (r *Rules) NewLog(path string) *Log {
	l := r.newLog(path, &excerpt{step: StepOf(path), first: 1})
	switch l.file.role {
	case ConsoleLog:
		l.console = &console{}
	case OperatorLog:
		inner := r.newLog(path, l.open)
		inner.console = &console{}
		l.entries = &unpacker{log: inner, scanner: logs.NewScanner(r.sieve, inner)}
		inner.locate = l.entries.locate
	}
	return l
}

func (r *Rules) newLog(path string, first *excerpt) *Log {
	return &Log{rules: r, file: newFile(path), open: first, locate: func(n int) int { return n }}
}

func newFile(path string) File {
	f := File{path: path, role: RoleOf(path)}
	if test, _ := folderOf(path); test != "" && (f.role == StepLog || f.role == StepFinished) {
		f.tests = []string{test}
		f.note(stepNews{Step: Step{Name: StepOf(path)}})
	}
	return f
}

// HandleLine implements [logs.Handler].
func (l *Log) HandleLine(line logs.Line) bool {
	if l.entries != nil {
		l.entries.unpack(line)
		return true
	}
	h := headOf(line.Text)
	if l.console != nil && l.hearOperator(line, h) {
		return l.open.follow > 0
	}
	return l.open.hear(line, h)
}

// cut ends the open excerpt above a line, and opens the next.
// Output that belongs to no step is ci-operator's chatter, and is dropped.
func (l *Log) cut(line logs.Line, next *excerpt) {
	if e := l.open; e.step != "" || e.origin != fromOutput {
		e.finish(above(line, tailLines))
		l.closed = append(l.closed[:min(len(l.closed), maxExcerpts-1)], e)
	}
	l.open = next
}

// Close ranks what was heard. The tail is the scanner's, after a flush.
func (l *Log) Close(tail iter.Seq[logs.Line]) File {
	if l.entries != nil {
		return l.entries.log.Close(l.entries.scanner.Tail())
	}
	last := l.open
	last.finish(tail)
	excerpts := l.closed
	if l.console == nil || !l.console.spoke || last.step != "" || last.origin != fromOutput || len(excerpts) == 0 {
		excerpts = append(excerpts, last)
	}
	for _, e := range excerpts {
		l.file.passages = append(l.file.passages, l.digest(e))
		l.file.passed = slices.AppendSeq(l.file.passed, maps.Keys(e.runner.passed))
	}
	if last.removed && last.last <= 2 {
		l.file.gap("the log was removed for holding sensitive information")
	}
	if l.console != nil {
		l.closeConsole()
	} else if l.file.role == StepLog && last.ending != unremarked {
		l.file.note(stepNews{Step: Step{Name: last.step, Result: StepFailed}})
	}
	return l.file
}

func (f *File) gap(reason string) { f.gaps = append(f.gaps, Gap{Path: f.path, Reason: reason}) }

// An unpacker turns ci-operator.log back into the console log, and has that read.
type unpacker struct {
	log     *Log
	scanner *logs.Scanner
	lines   int
	starts  []int // the unpacked line at which each entry starts
	numbers []int // and its line in the file
}

func (u *unpacker) unpack(line logs.Line) {
	if startsWith(line.Text, `{"level":"debug"`, `{"level":"trace"`) {
		return
	}
	var entry struct{ Level, Msg, Time string }
	if json.Unmarshal(line.Text, &entry) != nil {
		return
	}
	stamp := "INFO"
	if levelOf(entry.Level) == serious {
		stamp = "ERRO"
	}
	text := fmt.Appendf(nil, "%s[%s] %s\n", stamp, entry.Time, entry.Msg)
	u.starts, u.numbers = append(u.starts, u.lines+1), append(u.numbers, line.Number)
	u.lines += bytes.Count(text, []byte("\n"))
	_, _ = u.scanner.Write(text) // it never fails
}

func (u *unpacker) locate(number int) int {
	i, _ := slices.BinarySearch(u.starts, number+1)
	return u.numbers[i-1]
}
