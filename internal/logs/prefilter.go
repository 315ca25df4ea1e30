package logs

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"strings"
)

// MinLiteral is the length of the shortest literal that a [Prefilter] can find.
const MinLiteral = 4

// A handlerSet has one bit for each of a scanner's handlers.
type handlerSet uint8

// A Prefilter finds any of many literals in one pass, ignoring ASCII letter case.
// It is safe for concurrent use.
//
// Each literal is filed under its four rarest bytes in a row, and every four bytes
// of the text are looked up. So the speed hardly depends on how many literals
// there are, and a whole phrase is as cheap as a fragment of it.
type Prefilter struct {
	slots   [1 << 16]uint8 // by the hash of four bytes, an index into buckets; 0 is empty
	buckets [][]literal
}

type literal struct {
	text    []byte
	offset  int // of the four bytes that it is filed under
	handler handlerSet
}

// NewPrefilter returns a prefilter for up to eight sets of literals, one for each
// handler. It panics if a literal is shorter than [MinLiteral].
func NewPrefilter(sets ...[]string) *Prefilter {
	p := &Prefilter{buckets: make([][]literal, 1)}
	for i, set := range sets {
		for _, text := range set {
			if len(text) < MinLiteral {
				panic(fmt.Sprintf("logs: literal %q is shorter than four bytes", text))
			}
			l := literal{text: []byte(text), offset: rarestOffset(text), handler: 1 << i}
			slot := &p.slots[slotOf(l.text[l.offset:])]
			if *slot == 0 {
				if len(p.buckets) <= math.MaxUint8 { // past that, the last bucket takes them all
					p.buckets = append(p.buckets, nil)
				}
				*slot = uint8(len(p.buckets) - 1)
			}
			p.buckets[*slot] = append(p.buckets[*slot], l)
		}
	}
	return p
}

// commonBytes are the most frequent bytes in logs, the rarest of them first.
const commonBytes = `wkv"hbf/:.g-umdpcl0snriaote `

// rarestOffset returns the offset of the four bytes in a row that logs are least
// likely to hold. The join of two words is rarer than any part of one common word.
func rarestOffset(text string) (offset int) {
	least := math.MaxInt
	for start := range len(text) - MinLiteral + 1 {
		frequency := 0
		for i := range MinLiteral {
			frequency += strings.IndexByte(commonBytes, text[start+i]|0x20)
		}
		if joinsWords := strings.Contains(text[start+1:start+MinLiteral-1], " "); joinsWords {
			frequency -= 3 * len(commonBytes)
		}
		if frequency < least {
			least, offset = frequency, start
		}
	}
	return offset
}

func slotOf(text []byte) uint16 {
	const lowerCase, spread = 0x20202020, 0x9e3779b1
	return uint16((binary.LittleEndian.Uint32(text) | lowerCase) * spread >> 16)
}

// MatchesCase reports whether text holds any of the literals, in the same letter case.
func (p *Prefilter) MatchesCase(text []byte) bool {
	for at := p.candidate(text, 0); at >= 0; at = p.candidate(text, at+1) {
		for _, l := range p.buckets[p.slots[slotOf(text[at:])]] {
			if at >= l.offset && bytes.HasPrefix(text[at-l.offset:], l.text) {
				return true
			}
		}
	}
	return false
}

// find returns an offset inside the first literal in text[from:] that belongs to a
// handler outside skip, and that handler. The offset is -1 if there is none.
func (p *Prefilter) find(text []byte, from int, skip handlerSet) (int, handlerSet) {
	for at := p.candidate(text, from); at >= 0; at = p.candidate(text, at+1) {
		for _, l := range p.buckets[p.slots[slotOf(text[at:])]] {
			start, end := at-l.offset, at-l.offset+len(l.text)
			mayMatch := start >= 0 && end <= len(text) && text[start]|0x20 == l.text[0]|0x20
			if mayMatch && l.handler&skip == 0 && bytes.EqualFold(l.text, text[start:end]) {
				return at, l.handler
			}
		}
	}
	return -1, 0
}

// candidate returns the first offset from at on whose slot is taken, or -1.
// This loop sees every byte of every log, so it is unrolled.
func (p *Prefilter) candidate(text []byte, at int) int {
	for ; at+11 <= len(text); at += 8 {
		w := text[at : at+11 : at+11]
		if p.slots[slotOf(w)]|p.slots[slotOf(w[1:])]|p.slots[slotOf(w[2:])]|p.slots[slotOf(w[3:])]|
			p.slots[slotOf(w[4:])]|p.slots[slotOf(w[5:])]|p.slots[slotOf(w[6:])]|p.slots[slotOf(w[7:])] != 0 {
			break
		}
	}
	for ; at+4 <= len(text); at++ {
		if p.slots[slotOf(text[at:])] != 0 {
			return at
		}
	}
	return -1
}
