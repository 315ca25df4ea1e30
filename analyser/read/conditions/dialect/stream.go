package dialect

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

// A stream is the output of one test or pod, among those whose lines are interleaved.
type stream struct {
	parser     *Parser
	vocabulary *Vocabulary
	dialects   []dialect
	document   document // one of the dialects
	wrapped    wrappedLine

	// A poll prints the same line again and again, which need not be read again.
	poll     plainLine   // the last line, if it had a status and stood alone
	reported []Condition // what that line stated

	streamContext
	// testTime is the last time that the test runner gave. It outlasts the context.
	testTime time.Time
}

// A streamContext is what earlier lines say about the next ones. It lasts until a flush.
type streamContext struct {
	subject    Resource  // what a heading or command named
	now        time.Time // the time of a line nearby
	proseLines int       // how many lines no dialect has used since now was set
	gaveUp     bool      // a test has stopped waiting, so what follows is its last look
	isExpected bool      // the lines show what a test expected
}

func newStream(p *Parser) *stream {
	s := &stream{parser: p, vocabulary: p.vocabulary}
	s.document.stream = s
	s.dialects = newDialects(s)
	return s
}

func (s *stream) wantsNext() bool {
	return s.wrapped.pieces > 0 || slices.ContainsFunc(s.dialects, dialect.wantsNext)
}

// flush reports what the dialects hold, and forgets the context.
func (s *stream) flush() {
	s.readWrapped()
	s.flushDialects()
	s.streamContext = streamContext{}
	s.poll = plainLine{}
}

func (s *stream) flushDialects() {
	for _, d := range s.dialects {
		d.flush()
	}
}

// add takes the stream's next line.
func (s *stream) add(l plainLine) {
	isRepeat := l.text == s.poll.text && l.about.Name == s.poll.about.Name && l.waited == nil
	if isRepeat && l.text != "" {
		s.repeatPoll(&l)
		return
	}
	startsAfresh := !s.wantsNext()
	s.poll, s.reported = plainLine{}, s.reported[:0]
	s.join(l)
	if startsAfresh && !s.wantsNext() && s.wrapped.line.hasStatus {
		s.poll = l
	}
}

// repeatPoll reports again, at l's time, what the last line stated.
func (s *stream) repeatPoll(l *plainLine) {
	s.now = cmp.Or(l.at, s.now)
	for _, c := range s.reported {
		c.Line = l.number
		if c.Seen.Equal(s.poll.at) {
			c.Seen = l.at
		}
		s.parser.idle = 0
		s.parser.report(c)
	}
}

// join adds l to the line that is being joined, and reads that once it is whole.
func (s *stream) join(l plainLine) {
	if s.wrapped.pieces > 0 && !s.wrapped.accepts(&l) {
		s.readWrapped()
	}
	// A message can say anything, so its further lines are not offered to the dialects.
	if s.wrapped.pieces == 0 && s.document.continuesMessage(&l) {
		s.parser.idle = 0
		return
	}
	s.wrapped.add(l)
	joined := &s.wrapped.line
	joined.trimmed = lex.SkipSpace(joined.text)
	joined.hasStatus = hasStatus(joined.trimmed)
	joined.hasCue = s.vocabulary.cueFilter.MatchesCase([]byte(joined.text))
	if !s.wrapped.endsEarly() {
		s.readWrapped()
	}
}

// readWrapped offers the line that has been joined so far to each dialect in turn.
func (s *stream) readWrapped() {
	if s.wrapped.pieces == 0 {
		return
	}
	s.wrapped.pieces = 0
	l := &s.wrapped.line
	if !l.at.IsZero() {
		s.setTime(l.at)
	}
	dialects := s.dialects
	if !l.hasCue && !l.hasStatus && strings.HasPrefix(l.trimmed, `"`) { // JSON, like most lines that are read
		dialects = []dialect{&s.document}
	}
	for _, d := range dialects {
		if d.read(l) {
			s.parser.idle = 0
			return
		}
	}
	s.proseLines++
	if s.proseLines > nearby {
		s.now = time.Time{}
	}
	if s.parser.idle > 2*nearby {
		s.subject, s.gaveUp = Resource{}, false
	}
}

func (s *stream) setTime(at time.Time) { s.now, s.proseLines = at, 0 }

// setSubject makes r the owner of the next conditions that name none.
func (s *stream) setSubject(r Resource) { s.subject, s.parser.idle = r, 0 }

// giveUp makes the next conditions the closing ones.
func (s *stream) giveUp() { s.gaveUp, s.parser.idle = true, 0 }

// complete fills in what c lacks from the line that states it and from the context.
func (s *stream) complete(c Condition, l *plainLine) Condition {
	c.Line = cmp.Or(c.Line, l.number)
	c.Seen = cmp.Or(c.Seen, s.now)
	c.Waited = cmp.Or(c.Waited, l.waited)
	c.Closing = c.Closing || s.gaveUp
	if c.Name == "" && c.Kind == "" {
		c.Resource = cmp.Or(l.about, s.subject)
	}
	return c
}

// emit completes and reports a condition that l states.
func (s *stream) emit(c Condition, l *plainLine) { s.report(s.complete(c, l)) }

func (s *stream) report(c Condition) {
	c.Message = strings.TrimSpace(c.Message)
	if lex.ContainsAny(c.Message, "\n", "  ") {
		c.Message = strings.Join(strings.Fields(c.Message), " ")
	}
	s.reported = append(s.reported, c)
	s.parser.report(c)
}
