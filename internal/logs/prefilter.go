package logs

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"
)

// MinLiteral is the length of the shortest literal that a [Prefilter] can find.
const MinLiteral = 4

const (
	// hashBits is enough for other text to rarely hash like one of some hundreds of
	// keys, and few enough for the table to stay in a processor's cache.
	hashBits    = 18
	bucketCount = 2048
)

// A handlerSet has one bit for each of a scanner's handlers.
type handlerSet uint8

// A Prefilter finds any of many literals in one pass, ignoring ASCII letter case.
// It is safe for concurrent use.
//
// It looks up the four bytes at every even offset of the text. A literal can start
// at an even offset or an odd one, so it is filed under two keys of four bytes:
// "refused" may be under "fuse" and "efus". The speed hardly depends on how many
// literals there are, and a whole phrase is as cheap as a fragment of it.
type Prefilter struct {
	buckets [bucketCount][]literal     // by the hash of a key
	keys    [1 << hashBits / 32]uint32 // a bit for each hash, set for those of keys
}

type literal struct {
	text      string
	keyOffset int // -1 if the key starts just before it
	handler   handlerSet
}

// NewPrefilter returns a prefilter for up to eight sets of literals, one for each
// handler. It panics if a literal is shorter than [MinLiteral].
func NewPrefilter(sets ...[]string) *Prefilter {
	p := &Prefilter{}
	for i, set := range sets {
		for _, text := range set {
			p.add(text, 1<<i)
		}
	}
	return p
}

func (p *Prefilter) add(text string, handler handlerSet) {
	if len(text) < MinLiteral {
		panic(fmt.Sprintf("logs: literal %q is shorter than four bytes", text))
	}
	file := func(key []byte, offset int) {
		hash := hashOf(key)
		p.keys[hash/32] |= 1 << (hash % 32)
		bucket, l := &p.buckets[hash%bucketCount], literal{text, offset, handler}
		if !slices.Contains(*bucket, l) {
			*bucket = append(*bucket, l)
		}
	}
	even := rarestOffset(text, 0)
	file([]byte(text[even:]), even)
	if len(text) > MinLiteral {
		odd := rarestOffset(text, 1)
		file([]byte(text[odd:]), odd)
		return
	}
	// Four bytes hold only one key. The other starts with whatever comes before them.
	for before := range 256 {
		file(append([]byte{byte(before)}, text...), -1)
	}
}

// commonBytes are the most frequent bytes in logs, the rarest of them first.
const commonBytes = `wkv"hbf/:.g-umdpcl0snriaote `

// rarestOffset returns the offset, among first, first+2 and so on, of the four bytes that
// logs are least likely to hold. The join of two words is rarer than any part of one common word.
func rarestOffset(text string, first int) (offset int) {
	least := math.MaxInt
	for start := first; start+MinLiteral <= len(text); start += 2 {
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

// hashOf hashes the first four bytes of text, ignoring letter case.
func hashOf(text []byte) uint32 {
	const lowerCase, spread = 0x20202020, 0x9e3779b1
	return (binary.LittleEndian.Uint32(text) | lowerCase) * spread >> (32 - hashBits)
}

// Find yields the offset of each literal in text, and that literal as it was given.
func (p *Prefilter) Find(text []byte) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for start, l := range p.matches(text) {
			if !yield(start, l.text) {
				return
			}
		}
	}
}

// Literals returns each literal that text holds in the same letter case, once.
func (p *Prefilter) Literals(text []byte) (found []string) {
	for start, l := range p.matches(text) {
		if bytes.HasPrefix(text[start:], []byte(l.text)) && !slices.Contains(found, l.text) {
			found = append(found, l.text)
		}
	}
	return found
}

// MatchesCase reports whether text holds any of the literals, in the same letter case.
func (p *Prefilter) MatchesCase(text []byte) bool {
	for start, l := range p.matches(text) {
		if bytes.HasPrefix(text[start:], []byte(l.text)) {
			return true
		}
	}
	return false
}

// matches yields the literals in text with their offsets. Those that overlap can come in any order.
func (p *Prefilter) matches(text []byte) iter.Seq2[int, literal] {
	return func(yield func(int, literal) bool) {
		for at := p.nextKey(text, 0); at >= 0; at = p.nextKey(text, at+2) {
			for _, l := range p.buckets[hashOf(text[at:])%bucketCount] {
				start := at - l.keyOffset
				if start >= 0 && hasPrefixFold(text[start:], l.text) && !yield(start, l) {
					return
				}
			}
		}
	}
}

func hasPrefixFold(text []byte, prefix string) bool {
	last := len(prefix) - 1
	mayMatch := last < len(text) && text[last]|0x20 == prefix[last]|0x20
	return mayMatch && bytes.EqualFold(text[:len(prefix)], []byte(prefix))
}

// nextKey returns the first offset, among at, at+2 and so on, that may hold a key, or -1.
// This loop runs over all of every log, so it is unrolled.
func (p *Prefilter) nextKey(text []byte, at int) int {
	for ; at+18 <= len(text); at += 16 {
		w := text[at : at+18 : at+18]
		if (p.keyBit(w)|p.keyBit(w[2:])|p.keyBit(w[4:])|p.keyBit(w[6:])|
			p.keyBit(w[8:])|p.keyBit(w[10:])|p.keyBit(w[12:])|p.keyBit(w[14:]))&1 != 0 {
			break
		}
	}
	for ; at+4 <= len(text); at += 2 {
		if p.keyBit(text[at:])&1 != 0 {
			return at
		}
	}
	return -1
}

// keyBit returns a number whose lowest bit is set if text may start with a key.
func (p *Prefilter) keyBit(text []byte) uint32 {
	hash := hashOf(text)
	return p.keys[hash/32] >> (hash % 32)
}
