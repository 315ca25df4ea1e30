package dialect

import (
	"slices"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/internal/logs"
	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

// maxStreams is how many interleaved tests or pods are told apart at once.
const maxStreams = 256

// goTestCues start the lines by which go test switches between parallel tests.
var goTestCues = []string{"=== RUN", "=== NAME", "=== CONT", "=== PAUSE"}

// A Parser reads one file's lines, as a [logs.Handler].
type Parser struct {
	vocabulary *Vocabulary
	report     func(Condition)

	filter    filter
	terminal  terminal
	unescaper unescaper
	idle      int // how many lines have been read since a dialect used one

	streams map[string]*stream
	active  []*stream // those that have had a line since they were flushed
	test    string    // the test that go test last named

	// A log's lines are echoed in other streams, so these are kept for the whole file.
	created map[string]Resource      // by kind, what a test last created
	waits   map[string]time.Duration // see hyperShift.totalWait
}

// NewParser returns a parser that calls report with each condition.
func NewParser(vocabulary *Vocabulary, report func(Condition)) *Parser {
	p := &Parser{
		vocabulary: vocabulary, report: report,
		streams: map[string]*stream{}, created: map[string]Resource{}, waits: map[string]time.Duration{},
	}
	p.filter = filter{parser: p, read: p.terminal.read}
	p.terminal.yield = func(number int, raw string) { p.unescaper.read(plainLine{number: number, text: raw}, 0) }
	p.unescaper = unescaper{yield: p.route, readLog: p.readEscapedLog, cues: vocabulary.cueFilter}
	return p
}

// HandleLine reads a line, and reports whether it needs the next one too.
func (p *Parser) HandleLine(l logs.Line) bool { return p.filter.HandleLine(l) }

// Flush reports what was still waiting for more lines.
func (p *Parser) Flush() {
	p.terminal.flush()
	if p.unescaper.partial.text != "" {
		p.unescaper.read(plainLine{}, 0)
	}
	p.flushStreams()
}

// readEscapedLog filters and reads a log that was escaped into the line outer.
func (p *Parser) readEscapedLog(outer plainLine, text string, layer int) {
	logs.Scan(strings.NewReader(text), p.vocabulary.prefilter, &filter{parser: p, read: func(_ int, raw string) {
		outer.text = raw
		p.unescaper.read(outer, layer)
	}})
}

// wantsNext reports whether something that was read may go on in the next line.
func (p *Parser) wantsNext() bool {
	holdsPiece := p.terminal.held != "" || p.unescaper.partial.text != ""
	return holdsPiece || p.idle < maxProse && slices.ContainsFunc(p.active, (*stream).wantsNext)
}

// route hands a plain line to the stream that it belongs to.
func (p *Parser) route(l plainLine) {
	if text := lex.SkipSpace(l.text); lex.HasAnyPrefix(text, goTestCues...) {
		verb, test, _ := strings.Cut(text[len("=== "):], " ")
		p.test = strings.Clone(strings.TrimSpace(test))
		if s := p.streams[l.stream+p.test]; s != nil && verb == "RUN" {
			s.flush()
		}
		return
	}
	name := l.stream
	if name != p.test { // go test -json names the test both ways
		name += p.test
	}
	s := p.streams[name]
	if s == nil {
		if len(p.streams) == maxStreams {
			p.flushStreams()
			clear(p.streams)
		}
		s = newStream(p)
		p.streams[strings.Clone(name)] = s
	}
	if !slices.Contains(p.active, s) {
		p.active = append(p.active, s)
	}
	p.idle++
	s.add(l)
}

// flushStreams ends whatever cannot go on across lines that were skipped.
func (p *Parser) flushStreams() {
	for _, s := range p.active {
		s.flush()
	}
	p.active = p.active[:0]
}
