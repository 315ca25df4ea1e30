package failure

import (
	"bytes"
	"maps"
)

const (
	// maxKept is how much of one line is kept: its beginning and its end.
	maxKept = 8 << 10
	// generationSize is what each of a store's three generations may hold, in
	// bytes of text plus keptOverhead a line.
	generationSize = 160 << 10
	keptOverhead   = 64
)

// A kept line is a copy of a raw line, with the test that printed it.
type kept struct {
	number int
	raw    string
	test   *test
}

func keep(number int, raw []byte, t *test) kept {
	if len(raw) <= maxKept {
		return kept{number, string(raw), t}
	}
	// Cutting at spaces leaves no part of a secret that redaction would not know.
	start, end := raw[:maxKept/2], raw[len(raw)-maxKept/2:]
	start, end = start[:bytes.LastIndexByte(start, ' ')+1], end[max(bytes.IndexByte(end, ' '), 0):]
	if !startsWith(end, " ") {
		end = nil
	}
	return kept{number, string(start) + "…" + string(end), t}
}

// A store holds the first lines that it is given and the most recent ones, and
// forgets those between. A line replaces a recent one with the same key.
type store struct {
	first, older, recent map[uint64]kept
	size                 int // of recent
}

func (s *store) put(key uint64, k kept) {
	if s.size > generationSize {
		if s.first == nil {
			s.first, s.recent = s.recent, nil
		} else {
			clear(s.older)
			s.older, s.recent = s.recent, s.older
		}
		s.size = 0
	}
	if s.recent == nil {
		s.recent = map[uint64]kept{}
	}
	before := len(s.recent)
	if s.recent[key] = k; len(s.recent) > before {
		s.size += len(k.raw) + keptOverhead
	}
}

// copyTo adds the store's lines to a map by line number.
func (s *store) copyTo(lines map[int]kept) {
	for _, generation := range []map[uint64]kept{s.first, s.older, s.recent} {
		for k := range maps.Values(generation) {
			lines[k.number] = k
		}
	}
}

// likeness is a hash that the lines of a polling loop share, so that a thousand
// of them take one place in a store. It is far cheaper than a shape.
func likeness(raw []byte) uint64 {
	var sum uint64
	for _, c := range raw[:min(len(raw), 400)] {
		if c > '9' {
			sum = sum*33 + uint64(c)
		}
	}
	return sum
}
