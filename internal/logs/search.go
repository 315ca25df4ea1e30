package logs

import "bytes"

const (
	// MaxLine is the longest line kept whole; the rest of a longer one is dropped.
	MaxLine = 8 << 20
	// maxFirstLine is how much text without a line feed shows that carriage returns end the lines.
	maxFirstLine = 64 << 10
)

// A chunk is some whole lines, each ending in a line feed, and those of them that hold literals.
type chunk struct {
	text    []byte
	matches []lineMatch
}

type lineMatch struct {
	start    int        // the line's offset in its chunk
	handlers handlerSet // those whose literals it holds
}

// A searcher is the first half of a [Scanner]. It takes text in pieces of any
// size, and gives chunks that the prefilter has searched.
type searcher struct {
	prefilter *Prefilter
	partial   []byte // the line that is still arriving
	isCut     bool   // that line has passed MaxLine
	cut       int    // how many lines have
	hasLines  bool
	endsInCR  bool
}

// add returns the lines that p completes. They can share p's memory.
func (s *searcher) add(p []byte) []chunk {
	if s.endsInCR {
		p = bytes.ReplaceAll(p, []byte("\r"), []byte("\n"))
	}
	head, rest, endsLine := bytes.Cut(p, []byte("\n"))
	s.extendPartial(head)
	if !endsLine {
		if len(s.partial) >= maxFirstLine && bytes.IndexByte(p, '\r') >= 0 {
			return s.splitAtCarriageReturns()
		}
		return nil
	}
	end := lastLineStart(rest)
	chunks := []chunk{s.endPartial(), s.search(rest[:end])}
	s.extendPartial(rest[end:])
	return chunks
}

// flush returns a last line that has no line feed.
func (s *searcher) flush() []chunk {
	chunks := s.splitAtCarriageReturns()
	if len(s.partial) > 0 {
		chunks = append(chunks, s.endPartial())
	}
	return chunks
}

// splitAtCarriageReturns makes those end the lines, unless a line has ended already.
func (s *searcher) splitAtCarriageReturns() []chunk {
	if s.hasLines {
		return nil
	}
	text := s.partial
	s.partial = nil
	s.endsInCR = true
	return s.add(text)
}

func (s *searcher) extendPartial(text []byte) {
	room := MaxLine - len(s.partial)
	if len(text) > room && !s.isCut {
		s.isCut = true
		s.cut++
	}
	s.partial = append(s.partial, text[:min(len(text), room)]...)
}

func (s *searcher) endPartial() chunk {
	c := s.search(append(s.partial, '\n'))
	s.partial = nil
	s.isCut = false
	s.hasLines = true
	return c
}

// search finds which of some whole lines hold literals.
func (s *searcher) search(text []byte) chunk {
	if s.prefilter == nil {
		return chunk{text: text}
	}
	// A non-breaking space would hide a literal of several words from the prefilter.
	if bytes.Contains(text, []byte("\u00a0")) {
		text = bytes.ReplaceAll(text, []byte("\u00a0"), []byte(" "))
	}
	const bytesPerMatch = 512 // as in a log with many
	matches := make([]lineMatch, 0, len(text)/bytesPerMatch)
	lineEnd := -1 // of the last match
	for at, l := range s.prefilter.matches(text) {
		if at > lineEnd {
			matches = append(matches, lineMatch{start: lastLineStart(text[:at])})
			lineEnd = at + bytes.IndexByte(text[at:], '\n')
		}
		matches[len(matches)-1].handlers |= l.handler
	}
	return chunk{text, matches}
}

// lastLineStart returns the offset after text's last line feed, or 0. It steps
// back with IndexByte, which is many times faster than LastIndexByte.
func lastLineStart(text []byte) int {
	const step = 32
	for len(text) > step && bytes.IndexByte(text[len(text)-step:], '\n') < 0 {
		text = text[:len(text)-step]
	}
	return bytes.LastIndexByte(text, '\n') + 1
}
