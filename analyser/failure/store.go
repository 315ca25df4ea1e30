package failure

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
	return kept{number, shorten(string(raw), maxKept, 0), t}
}

// A store holds the first lines that it is given and the most recent ones, and
// forgets those between. A line replaces a recent one with the same key.
type store struct {
	generations []map[uint64]kept // the first, and at most the two latest
	size        int               // of the latest
}

func (s *store) put(key uint64, k kept) {
	switch full := s.size > generationSize; {
	case full && len(s.generations) == 3:
		clear(s.generations[1])
		s.generations[1], s.generations[2], s.size = s.generations[2], s.generations[1], 0
	case full, s.generations == nil:
		s.generations, s.size = append(s.generations, map[uint64]kept{}), 0
	}
	recent := s.generations[len(s.generations)-1]
	before := len(recent)
	if recent[key] = k; len(recent) > before {
		s.size += len(k.raw) + keptOverhead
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
