package failure

import (
	"bytes"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/logs"
)

// maxSections is how many sections are kept of one console log: the first ones, and the last.
const maxSections = 12

// A Log reads one log. It keeps a few megabytes at most, however long that is.
type Log struct {
	rules *Rules
	file  File
	open  *section
	// fileLine turns the number of a line into that of the file's line which holds it.
	fileLine func(int) int

	operator *operatorState // nil unless ci-operator's messages may be in the log
	jsonLog  *jsonLog       // nil unless the log is ci-operator.log
}

// NewLog returns a handler for the log at path, whose role must be one of a log.
func (r *Rules) NewLog(path string) *Log {
	l := r.newLog(path, &section{step: StepOf(path)})
	switch l.file.role {
	case ConsoleLog:
		l.operator = &operatorState{}
	case OperatorLog:
		console := r.newLog(path, l.open)
		console.operator = &operatorState{}
		l.jsonLog = &jsonLog{console: console, scanner: logs.NewScanner(r.prefilter, console)}
		console.fileLine = l.jsonLog.fileLine
	}
	return l
}

func (r *Rules) newLog(path string, first *section) *Log {
	l := &Log{rules: r, file: newFile(path), fileLine: func(number int) int { return number }}
	l.openSection(first, 1)
	return l
}

// readText reads a whole log that came inside another file.
func (l *Log) readText(text string) File {
	return l.Close(logs.Scan(strings.NewReader(text), l.rules.prefilter, l).Tail())
}

// HandleLine implements [logs.Handler].
func (l *Log) HandleLine(raw logs.Line) bool {
	if l.jsonLog != nil {
		l.jsonLog.handleEntry(raw)
		return true
	}
	l.open.current = raw
	line := newLogLine(raw)
	if l.operator == nil || !l.handleOperatorLine(line) {
		l.open.handleLine(line)
	}
	return l.open.keepNext > 0
}

func (l *Log) openSection(s *section, firstLine int) {
	s.path = l.file.path
	s.firstLine = firstLine
	if s.source != fromOutput {
		s.keepNext = messageLines
	}
	l.open = s
}

// cut ends the open section above the current line, and opens the next below it. Output that
// belongs to no step is only ci-operator's account of its progress, and is dropped.
func (l *Log) cut(next *section) {
	line := l.open.current
	if !l.open.isUnattributed() {
		l.open.keepTail(linesAbove(line, tailLines))
		l.file.sections = append(list.First(l.file.sections, maxSections-1), l.open)
	}
	l.open.current = logs.Line{}
	next.current = line
	l.openSection(next, line.Number+1)
}

// Close analyses what was kept. The tail is the scanner's, after a flush.
func (l *Log) Close(tail iter.Seq[logs.Line]) File {
	if l.jsonLog != nil {
		return l.jsonLog.console.Close(l.jsonLog.scanner.Tail())
	}
	f, last := &l.file, l.open
	last.keepTail(tail)
	if last.source == fromOutput && last.ending == endedQuietly {
		last.noteShapes(tail)
	}
	isOperatorProgress := last.isUnattributed() && len(f.sections) > 0
	if !isOperatorProgress {
		f.sections = append(f.sections, last)
	}
	for _, s := range f.sections {
		f.passed = slices.AppendSeq(f.passed, maps.Keys(s.tests.passed))
		l.analyse(s)
	}
	if last.removed && last.lastLine <= 2 {
		f.addGap("the log was removed for holding sensitive information")
	}
	if l.operator != nil {
		l.settleResult()
	} else if f.role == StepLog && last.ending != endedQuietly {
		f.addStep(Step{Name: last.step, Result: StepFailed})
	}
	return *f
}

// A jsonLog turns ci-operator.log, whose lines are such as
//
//	{"level":"info","msg":"Running step e2e-install.","time":"2031-03-04T01:00:00Z"}
//
// back into the console log, and has that read.
type jsonLog struct {
	console *Log
	scanner *logs.Scanner
	lines   int   // written to the scanner
	starts  []int // the console line at which each entry starts
	numbers []int // and the entry's line in the file
}

func (j *jsonLog) handleEntry(line logs.Line) {
	var entry struct{ Level, Msg, Time string }
	if json.Unmarshal(line.Text, &entry) != nil || entry.Level == "debug" || entry.Level == "trace" {
		return
	}
	label := "INFO"
	if levelOf(entry.Level) == levelError {
		label = "ERRO"
	}
	text := fmt.Appendf(nil, "%s[%s] %s\n", label, entry.Time, entry.Msg)
	j.starts = append(j.starts, j.lines+1)
	j.numbers = append(j.numbers, line.Number)
	j.lines += bytes.Count(text, []byte("\n"))
	_, _ = j.scanner.Write(text) // it never fails
}

func (j *jsonLog) fileLine(number int) int {
	next, _ := slices.BinarySearch(j.starts, number+1)
	return j.numbers[next-1]
}
