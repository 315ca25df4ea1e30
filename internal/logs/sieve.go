package logs

import (
	"bytes"
	"encoding/binary"
	"fmt"
)

// An audience is a set of listeners, one bit each.
type audience uint8

// A Prefilter finds any of many literals in one pass, ignoring ASCII letter case.
// It hashes every four bytes of text into a table of the literals' first four,
// so its speed hardly depends on how many literals there are, but does depend on
// how common their beginnings are. It is safe for concurrent use.
type Prefilter struct {
	slots    [1 << 16]uint8 // index into buckets; 0 is empty
	buckets  [][]literal
	everyone audience
}

type literal struct {
	text     []byte
	listener audience
}

// NewPrefilter returns a sieve for up to eight sets of literals. Literals are
// constants of the program, so one under four bytes long is a panic.
func NewPrefilter(sets ...[]string) *Prefilter {
	s := &Prefilter{buckets: make([][]literal, 1)}
	for i, set := range sets {
		s.everyone |= 1 << i
		for _, text := range set {
			if len(text) < 4 {
				panic(fmt.Sprintf("logs: literal %q is shorter than four bytes", text))
			}
			slot := &s.slots[slotOf([]byte(text))]
			if *slot == 0 {
				// Past 255 beginnings, the last bucket takes them all.
				if len(s.buckets) < 256 {
					s.buckets = append(s.buckets, nil)
				}
				*slot = uint8(len(s.buckets) - 1)
			}
			s.buckets[*slot] = append(s.buckets[*slot], literal{[]byte(text), 1 << i})
		}
	}
	return s
}

func slotOf(text []byte) uint16 {
	const lowerCase, spread = 0x20202020, 0x9e3779b1
	return uint16((binary.LittleEndian.Uint32(text) | lowerCase) * spread >> 16)
}

// find returns the offset of the first literal in text that belongs to a
// listener outside known, and that listener. The offset is -1 if there is none.
func (s *Prefilter) find(text []byte, known audience) (int, audience) {
	for at := 0; ; at++ {
		if at = s.candidate(text, at); at < 0 {
			return -1, 0
		}
		rest := text[at:]
		for _, l := range s.buckets[s.slots[slotOf(rest)]] {
			if l.listener&known == 0 && len(l.text) <= len(rest) && bytes.EqualFold(l.text, rest[:len(l.text)]) {
				return at, l.listener
			}
		}
	}
}

// candidate returns the first offset from at on whose slot is taken, or -1.
// This loop sees every byte of every log, hence the unrolling.
func (s *Prefilter) candidate(text []byte, at int) int {
	for ; at+11 <= len(text); at += 8 {
		w := text[at : at+11 : at+11]
		if s.slots[slotOf(w)]|s.slots[slotOf(w[1:])]|s.slots[slotOf(w[2:])]|s.slots[slotOf(w[3:])]|
			s.slots[slotOf(w[4:])]|s.slots[slotOf(w[5:])]|s.slots[slotOf(w[6:])]|s.slots[slotOf(w[7:])] != 0 {
			break
		}
	}
	for ; at+4 <= len(text); at++ {
		if s.slots[slotOf(text[at:])] != 0 {
			return at
		}
	}
	return -1
}
