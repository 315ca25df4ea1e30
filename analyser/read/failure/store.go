package failure

const (
	// generationSize is what each of a store's three generations may hold, in
	// bytes of text plus lineOverhead a line.
	generationSize = 160 << 10
	lineOverhead   = 64
)

// A store holds the first lines that it is given and the most recent ones, and
// forgets those between. A line replaces a recent one with the same key.
type store struct {
	generations []map[uint64]*logLine // the first, and at most the two latest
	size        int                   // of the latest
}

func (s *store) put(key uint64, line logLine) {
	if s.generations == nil || s.size > generationSize {
		s.startGeneration()
	}
	latest := s.generations[len(s.generations)-1]
	kept := latest[key]
	if kept == nil {
		kept = &logLine{}
		latest[key] = kept
		s.size += lineOverhead
	}
	s.size += len(line.text) - len(kept.text)
	*kept = line
}

func (s *store) startGeneration() {
	s.size = 0
	if len(s.generations) < 3 {
		s.generations = append(s.generations, map[uint64]*logLine{})
		return
	}
	clear(s.generations[1])
	s.generations[1], s.generations[2] = s.generations[2], s.generations[1]
}

// hashWithoutDigits is the same for the lines of a polling loop, so that a thousand
// of them take one place in a store. It is far cheaper than a shape.
func hashWithoutDigits(text string) (sum uint64) {
	for i := range min(len(text), 400) {
		if c := text[i]; c > '9' {
			sum = sum*33 + uint64(c)
		}
	}
	return sum
}
