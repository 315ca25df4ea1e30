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
	"sync"
)

const (
	// lookBehind is how much scanned text stays within reach of [Line.Previous] and [Scanner.Tail].
	lookBehind = 256 << 10
	// blockSize is how much [Scanner.ReadFrom] reads at once.
	blockSize = 128 << 10
	// blocksAhead is how far its reading may run ahead of the handlers. Logs are dense in
	// some places and sparse in others, and this is what keeps two cores busy across both.
	blocksAhead = 32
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
	start := lastLineStart(l.before[:end])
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
	searcher searcher
	handlers []Handler
	wanted   handlerSet // those that get the next line

	buf     []byte // the look-behind, then the chunk that is being scanned
	scanned int    // how much of buf has been scanned; always just after a line feed
	kept    int    // how much of that was left by the last call of forget
	lines   int
}

// NewScanner returns a scanner whose nth handler gets the lines with the
// prefilter's nth set of literals.
func NewScanner(prefilter *Prefilter, handlers ...Handler) *Scanner {
	return &Scanner{searcher: searcher{prefilter: prefilter}, handlers: handlers}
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
	s.scan(s.searcher.add(p))
	return len(p), nil
}

var blocks = sync.Pool{New: func() any { return new([blockSize]byte) }}

// ReadFrom is like writing all of r to the scanner, but reads and searches on a goroutine
// of its own while the handlers work. An error of r's ends the text, and is not returned.
func (s *Scanner) ReadFrom(r io.Reader) (total int64, _ error) {
	type searched struct {
		block  *[blockSize]byte
		chunks []chunk
	}
	queue := make(chan searched, blocksAhead)
	go func() {
		defer close(queue)
		for n := blockSize; n == blockSize; {
			block := blocks.Get().(*[blockSize]byte)
			n, _ = io.ReadFull(r, block[:])
			total += int64(n)
			queue <- searched{block, s.searcher.add(block[:n])}
		}
	}()
	for next := range queue {
		s.scan(next.chunks)
		blocks.Put(next.block)
	}
	return total, nil
}

// Flush scans a last line that has no line feed.
func (s *Scanner) Flush() { s.scan(s.searcher.flush()) }

// Cut returns how many lines were longer than [MaxLine].
func (s *Scanner) Cut() int { return s.searcher.cut }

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
	keep := lastLineStart(s.buf[:s.scanned-lookBehind])
	s.buf = s.buf[:copy(s.buf, s.buf[keep:])]
	s.scanned -= keep
	s.kept = s.scanned
}

// scan delivers the wanted lines of the chunks.
func (s *Scanner) scan(chunks []chunk) {
	s.forget()
	for _, c := range chunks {
		offset := len(s.buf)
		s.buf = append(s.buf, c.text...)
		for _, match := range c.matches {
			s.scanUpTo(offset + match.start)
			s.wanted |= match.handlers
		}
		s.scanUpTo(len(s.buf))
	}
}

// scanUpTo delivers the lines before an offset for as long as they are wanted, and skips the rest.
func (s *Scanner) scanUpTo(end int) {
	for s.wanted != 0 && s.scanned < end {
		text, _, _ := bytes.Cut(s.buf[s.scanned:], []byte("\n"))
		s.lines++
		s.deliver(Line{Number: s.lines, Text: text, before: s.buf[:s.scanned]})
		s.scanned += len(text) + 1
	}
	s.lines += bytes.Count(s.buf[s.scanned:end], []byte("\n"))
	s.scanned = end
}

// deliver gives a line to the handlers that want it, and notes which of them want the next.
func (s *Scanner) deliver(line Line) {
	wanted := s.wanted
	s.wanted = 0
	for i, handler := range s.handlers {
		if wanted&(1<<i) != 0 && handler.HandleLine(line) {
			s.wanted |= 1 << i
		}
	}
}
