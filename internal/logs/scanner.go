// Package logs turns a stream of log bytes into the few lines worth a closer
// look, and those lines into plain text.
//
// A build's logs run to hundreds of megabytes, and a regular expression per line
// costs more than decompressing them. So every reader of logs declares the
// literals that it cares about, one [Prefilter] finds them all in a single pass, and
// a [Scanner] hands each [Handler] only the lines that it asked for. [Line.Entry]
// then takes off whatever was put around the line on its way into the log:
//
//	"[pod/db-0/main] 2031-05-06T07:00:09Z \x1b[31mno quorum\x1b[0m\r"
//	→ Entry{Text: "no quorum", Stream: "pod/db-0/main", Time: …}
//
// No other package strips prefixes, times or colours.
package logs

import (
	"bytes"
	"io"
	"iter"
)

const (
	// MaxLine is the longest line kept whole; the rest of a longer one is dropped.
	MaxLine = 8 << 20
	// lookBehind is how much scanned text stays within reach of [Line.Previous] and [Scanner.Tail].
	lookBehind = 256 << 10
	// maxFirstLine is how much text without a line feed shows that carriage returns end the lines.
	maxFirstLine = 64 << 10
)

// A Line is one raw line, without its line feed. Text is only valid until the
// scanner is next written to. [Line.Entry] gives it as plain text.
type Line struct {
	Number int
	Text   []byte
	before []byte
}

// Previous returns the line above l, if it is still within reach.
func (l Line) Previous() (Line, bool) {
	if len(l.before) == 0 {
		return Line{}, false
	}
	end := len(l.before) - 1
	start := bytes.LastIndexByte(l.before[:end], '\n') + 1
	return Line{Number: l.Number - 1, Text: l.before[start:end], before: l.before[:start]}, true
}

// A Handler is given each line that holds one of its literals. While it answers
// true it is given the next line too, whatever that holds.
type Handler interface {
	HandleLine(Line) (more bool)
}

// A Scanner is a writer that passes the lines of one file to its handlers. Lines
// end in line feeds or, in a file that has none, in carriage returns.
type Scanner struct {
	prefilter *Prefilter
	handlers  []Handler
	wanted    handlerSet // those that get the first line that is not yet scanned

	buf      []byte // the look-behind, then the line that is still arriving
	scanned  int    // how much of buf has been scanned; always just after a line feed
	kept     int    // how much of that was left by the last call of forget
	lines    int
	cut      int
	skipping bool // inside the part of a line past MaxLine
	endsInCR bool
}

// NewScanner returns a scanner whose nth handler gets the lines with the
// prefilter's nth set of literals. A nil handler gets none.
func NewScanner(prefilter *Prefilter, handlers ...Handler) *Scanner {
	return &Scanner{prefilter: prefilter, handlers: handlers}
}

// Scan passes text to the handlers, up to its end or its first error, and returns
// the flushed scanner.
func Scan(text io.Reader, prefilter *Prefilter, handlers ...Handler) *Scanner {
	s := NewScanner(prefilter, handlers...)
	_, _ = io.Copy(s, text)
	s.Flush()
	return s
}

// Write scans the lines that p completes. It never fails.
func (s *Scanner) Write(p []byte) (int, error) {
	n := len(p)
	if s.endsInCR {
		p = bytes.ReplaceAll(p, []byte("\r"), []byte("\n"))
	}
	if s.skipping {
		end := bytes.IndexByte(p, '\n')
		if end < 0 {
			return n, nil
		}
		p, s.skipping = p[end:], false
	}
	s.forget()
	s.buf = append(s.buf, p...)
	if bytes.IndexByte(p, '\n') >= 0 {
		s.scan()
	} else if len(s.buf) >= maxFirstLine && bytes.IndexByte(p, '\r') >= 0 {
		s.splitAtCarriageReturns()
	}
	if len(s.buf)-s.scanned > MaxLine {
		s.buf, s.skipping = s.buf[:s.scanned+MaxLine], true
		s.cut++
	}
	return n, nil
}

// Flush scans a last line that has no line feed.
func (s *Scanner) Flush() {
	s.splitAtCarriageReturns()
	if s.scanned < len(s.buf) {
		s.buf = append(s.buf, '\n')
		s.scan()
	}
}

// splitAtCarriageReturns makes those end the lines, unless a line feed has come.
func (s *Scanner) splitAtCarriageReturns() {
	if s.lines == 0 {
		s.endsInCR = true
		s.buf = bytes.ReplaceAll(s.buf, []byte("\r"), []byte("\n"))
		s.scan()
	}
}

// Cut returns how many lines were longer than [MaxLine].
func (s *Scanner) Cut() int { return s.cut }

// Tail yields the lines that are still within reach, last first.
func (s *Scanner) Tail() iter.Seq[Line] {
	return func(yield func(Line) bool) {
		line, ok := Line{Number: s.lines + 1, before: s.buf[:s.scanned]}.Previous()
		for ok && yield(line) {
			line, ok = line.Previous()
		}
	}
}

// forget drops the whole lines that lie beyond the look-behind.
func (s *Scanner) forget() {
	if s.scanned-s.kept < 8*lookBehind {
		return
	}
	keep := bytes.LastIndexByte(s.buf[:s.scanned-lookBehind], '\n') + 1
	s.buf = s.buf[:copy(s.buf, s.buf[keep:])]
	s.scanned -= keep
	s.kept = s.scanned
}

// scan delivers the wanted lines among the whole ones that are not yet scanned.
func (s *Scanner) scan() {
	// A non-breaking space would hide a literal of several words from the prefilter.
	if fresh := s.buf[s.scanned:]; bytes.Contains(fresh, []byte("\u00a0")) {
		s.buf = append(s.buf[:s.scanned], bytes.ReplaceAll(fresh, []byte("\u00a0"), []byte(" "))...)
	}
	from, end := s.scanned, bytes.LastIndexByte(s.buf, '\n')+1
	lineEnd := -1 // of the line with the last literal
	for offset, l := range s.prefilter.matches(s.buf[from:end]) {
		if at := from + offset; at > lineEnd {
			s.scanUpTo(at)
			lineEnd = at + bytes.IndexByte(s.buf[at:], '\n')
		}
		s.wanted |= l.handler
	}
	s.scanUpTo(end)
}

// scanUpTo scans the lines that end before an offset: it delivers them for as long
// as they are wanted, and skips the rest.
func (s *Scanner) scanUpTo(offset int) {
	for s.wanted != 0 {
		text, _, isWhole := bytes.Cut(s.buf[s.scanned:offset], []byte("\n"))
		if !isWhole {
			return
		}
		s.lines++
		s.deliver(Line{Number: s.lines, Text: text, before: s.buf[:s.scanned]})
		s.scanned += len(text) + 1
	}
	skipped := s.buf[s.scanned:offset]
	s.lines += bytes.Count(skipped, []byte("\n"))
	s.scanned += bytes.LastIndexByte(skipped, '\n') + 1
}

// deliver gives a line to the handlers that want it, and notes which of them want the next.
func (s *Scanner) deliver(line Line) {
	wanted := s.wanted
	s.wanted = 0
	for i, handler := range s.handlers {
		if handler != nil && wanted&(1<<i) != 0 && handler.HandleLine(line) {
			s.wanted |= 1 << i
		}
	}
}
