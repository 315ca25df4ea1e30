// Package logs turns a stream of log bytes into the few lines worth a closer
// look, and those lines into plain text.
//
// A build's logs run to hundreds of megabytes, and a regular expression per line
// costs more than decompressing them. So every reader of logs declares the
// literals that it cares about, one [Prefilter] finds them all in a single pass, and
// a [Scanner] hands each [Handler] only the lines that it asked for.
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
)

// A Line is one raw line, without its line feed. Text is only valid until the
// scanner is next written to.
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

// A Handler hears each line that holds one of its literals. While it answers
// true it hears the next line too, whatever that holds.
type Handler interface {
	HandleLine(Line) (more bool)
}

// A Scanner is a writer that passes the lines of one file to its listeners.
type Scanner struct {
	sieve     *Prefilter
	listeners []Handler
	following audience

	buf      []byte // look-behind, then the line that is still arriving
	scanned  int    // how much of buf has been scanned; always just after a line feed
	kept     int    // how much of that survived the last forgetting
	lines    int
	cut      int
	skipping bool // inside the part of a line past MaxLine
}

// NewScanner returns a scanner whose nth listener hears the sieve's nth set of
// literals.
func NewScanner(sieve *Prefilter, listeners ...Handler) *Scanner {
	return &Scanner{sieve: sieve, listeners: listeners}
}

// Scan has the listeners hear all of text, which must be a reader that cannot
// fail, and returns the flushed scanner.
func Scan(text io.Reader, sieve *Prefilter, listeners ...Handler) *Scanner {
	s := NewScanner(sieve, listeners...)
	_, _ = io.Copy(s, text)
	s.Flush()
	return s
}

// Write scans the lines that p completes. It never fails.
func (s *Scanner) Write(p []byte) (int, error) {
	n := len(p)
	if s.skipping {
		end := bytes.IndexByte(p, '\n')
		if end < 0 {
			return n, nil
		}
		p, s.skipping = p[end:], false
	}
	s.forget()
	s.buf = append(s.buf, p...)
	if last := bytes.LastIndexByte(p, '\n'); last >= 0 {
		s.scan(len(s.buf) - len(p) + last + 1)
	}
	if len(s.buf)-s.scanned > MaxLine {
		s.buf, s.skipping = s.buf[:s.scanned+MaxLine], true
		s.cut++
	}
	return n, nil
}

// Flush scans a last line that has no line feed.
func (s *Scanner) Flush() {
	if s.scanned < len(s.buf) {
		s.buf = append(s.buf, '\n')
		s.scan(len(s.buf))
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

// scan delivers the wanted lines of buf[scanned:end].
func (s *Scanner) scan(end int) {
	for s.scanned < end {
		start, stop := s.scanned, end
		var hearers audience
		if s.following == 0 {
			var at int
			if at, hearers = s.sieve.find(s.buf[start:end], 0); at < 0 {
				s.lines += bytes.Count(s.buf[start:end], []byte{'\n'})
				s.scanned = end
				return
			}
			skipped := s.buf[start : start+bytes.LastIndexByte(s.buf[start:start+at], '\n')+1]
			s.lines += bytes.Count(skipped, []byte{'\n'})
			start += len(skipped)
		}
		stop = start + bytes.IndexByte(s.buf[start:stop], '\n')
		s.lines++
		s.scanned = stop + 1
		s.deliver(Line{Number: s.lines, Text: s.buf[start:stop], before: s.buf[:start]}, hearers|s.following)
	}
}

func (s *Scanner) deliver(line Line, hearers audience) {
	for rest := line.Text; hearers != s.sieve.everyone; {
		at, more := s.sieve.find(rest, hearers)
		if at < 0 {
			break
		}
		hearers, rest = hearers|more, rest[at:]
	}
	s.following = 0
	for i, listener := range s.listeners {
		if hearers&(1<<i) != 0 && listener.HandleLine(line) {
			s.following |= 1 << i
		}
	}
}
