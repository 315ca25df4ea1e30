package logs

import (
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

// maxPrefixes is how many prefixes come off one line.
const maxPrefixes = 12

// An Entry is a line as plain text, and what its prefixes said.
//
// There are two sorts of prefix. A carrier's is put before every line by whatever
// ran or relayed the program: a time, a pod, a build step. A logger's header is the
// program's own: a level, a source position, a label in brackets.
//
//	[pod/db-0/main] 2031-05-06T07:00:09Z ERROR sync.go:12: no quorum
//	                                     ^ Text            ^ Message
type Entry struct {
	// Text is the line without the carriers' prefixes, and Message is the line
	// without any. Both keep the indentation that follows those.
	Text, Message string
	// Indent counts the spaces and tabs before Text's first word, those before a carrier's prefix too.
	Indent int

	// Time is the innermost time that has a year. See also [Entry.TimeNear].
	Time time.Time
	// Elapsed is a duration in brackets, such as [5m30s].
	Elapsed *time.Duration
	// Stream names the pod, container or test, where several are interleaved.
	Stream string
	// Level is the first logger's level as it is written: "ERROR", "info", or klog's "E".
	Level string
	// OperatorLevel is INFO, WARN or ERRO behind ci-operator's prefix, `INFO[time]`.
	OperatorLevel string
	// Positions counts headers such as `sync.go:12:`.
	Positions int
	// Partial is set if go test -json split a long line, and the next entry has the rest.
	Partial bool

	yearless stamp
}

// Entry returns l normalised.
func (l Line) Entry() Entry { return Normalise(string(l.Text)) }

// Normalise takes colours, overwritten text, trailing space and prefixes, in any
// order, off one raw line.
func Normalise(raw string) Entry {
	var e Entry
	e.Message = visible(raw)
	e.Text = e.Message
	for range maxPrefixes {
		if !e.cutPrefix() {
			break
		}
	}
	e.Indent += len(e.Text) - len(lex.SkipSpace(e.Text))
	if !e.Partial {
		e.Text, e.Message = lex.TrimEnd(e.Text), lex.TrimEnd(e.Message)
	}
	return e
}

// TimeNear returns the entry's innermost time. One that has no year, as in
// "Jan 2 15:04:05", takes it from the entry's other time or else from near.
func (e *Entry) TimeNear(near time.Time) time.Time {
	if !e.Time.IsZero() {
		near = e.Time
	}
	if e.yearless.month == 0 || near.IsZero() {
		return e.Time
	}
	s := e.yearless
	s.year = near.Year()
	const mostOfAYear = 300 * 24 * time.Hour // as from 31 December back to 1 January
	s.year -= int(s.time().Sub(near) / mostOfAYear)
	return s.time()
}

// cutPrefix takes one prefix off Message, and off Text too unless a header came first.
func (e *Entry) cutPrefix() bool {
	text := lex.SkipSpace(e.Message)
	if text == "" || strings.IndexByte(`"'}]-+*|<`, text[0]) >= 0 { // no prefix starts so
		return false
	}
	before := *e // what a prefix says counts only if it does come off
	rest, isCarrier := e.cutCarrier(text)
	if !isCarrier {
		*e = before
		rest = e.cutHeader(text)
	}
	rest = strings.TrimPrefix(rest, ":")
	if rest != "" && !lex.IsSpace(rest[0]) {
		*e = before
		return false
	}
	e.Message = rest[min(1, len(rest)):]
	if hasNoHeader := len(before.Text) == len(before.Message); isCarrier && hasNoHeader {
		e.Text = e.Message
		e.Indent += len(before.Message) - len(text)
	}
	return true
}

// cutTime cuts a time and notes it.
func (e *Entry) cutTime(text string) (rest string, ok bool) {
	s, rest, ok := cutStamp(text)
	// No logger writes Go's zone, " +0000 UTC". That is a value in a wrapped line.
	if !ok || lex.ContainsAny(text[:len(text)-len(rest)], " +0", " -0") {
		return text, false
	}
	if s.year != 0 {
		e.Time, e.yearless = s.time(), stamp{}
	} else if s.month != 0 {
		e.yearless = s
	}
	return rest, true
}
