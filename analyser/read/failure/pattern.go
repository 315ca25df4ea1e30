package failure

import (
	"fmt"
	"strings"
)

// A Pattern matches whole words anywhere in a line, in any letter case. In its
// source, "*" is any text, a leading "^" is the start of the line and a trailing
// "$" its end. Hundreds of patterns cost less per line than one regular expression.
type Pattern struct {
	parts          []string // what lies between the stars
	atStart, atEnd bool
	pairs          pairSet
}

// CompilePattern compiles a pattern, or says why it cannot be used.
func CompilePattern(source string) (Pattern, error) {
	var p Pattern
	text := strings.ToLower(source)
	text, p.atStart = strings.CutPrefix(text, "^")
	text, p.atEnd = strings.CutSuffix(text, "$")
	if strings.Trim(text, "* \t") == "" {
		return p, fmt.Errorf("pattern %q would match every line", source)
	}
	p.parts = strings.Split(text, "*")
	for _, part := range p.parts {
		p.pairs.add(part)
	}
	return p, nil
}

// Matches reports whether the pattern occurs in text.
func (p Pattern) Matches(text string) bool { return patterns{p}.match(newSearchText(text)) }

// find returns where the pattern begins and ends in a text in lower case.
func (p *Pattern) find(text string) (start, end int, found bool) {
	if len(p.parts) == 0 || p.atStart && !strings.HasPrefix(text, p.parts[0]) {
		return 0, 0, false
	}
	start = len(text)
	for i, part := range p.parts {
		for from := end; part != ""; from++ {
			offset := strings.Index(text[from:], part)
			if offset < 0 {
				return 0, 0, false
			}
			from += offset
			end = from + len(part)
			startFits := i > 0 || isBoundary(text, from, 0, p.atStart)
			endFits := i < len(p.parts)-1 || isBoundary(text, end, len(text), p.atEnd)
			if startFits && endFits {
				start = min(start, from)
				break
			}
		}
	}
	return start, end, true
}

// isBoundary reports whether a match may stop at an offset: at the text's edge,
// or between words if the pattern is not anchored to that edge.
func isBoundary(text string, at, edge int, anchored bool) bool {
	if at == edge || anchored {
		return at == edge
	}
	return !isWordByte(text[at-1]) || !isWordByte(text[at])
}

func isWordByte(c byte) bool {
	isLetter, isDigit := 'a' <= c && c <= 'z', '0' <= c && c <= '9'
	return isLetter || isDigit || strings.IndexByte("_-", c) >= 0
}

type patterns []Pattern

// match reports whether any of the patterns occurs in text.
func (ps patterns) match(text *searchText) bool {
	_, _, found := ps.find(text)
	return found
}

// find returns where the first pattern that matches begins and ends.
func (ps patterns) find(text *searchText) (start, end int, found bool) {
	for i := range ps {
		if !text.pairs.includes(&ps[i].pairs) {
			continue
		}
		if start, end, found := ps[i].find(text.lower); found {
			return start, end, true
		}
	}
	return 0, 0, false
}

// cut returns text without the first match, and whether there was one.
func (ps patterns) cut(text *searchText) (*searchText, bool) {
	if start, end, found := ps.find(text); found {
		return newSearchText(text.lower[:start] + " " + text.lower[end:]), true
	}
	return text, false
}

// A searchText is a text prepared for matching against many patterns.
type searchText struct {
	lower string
	pairs pairSet
}

func newSearchText(text string) *searchText {
	t := &searchText{lower: strings.ToLower(text)}
	t.pairs.add(t.lower)
	return t
}

// A pairSet is a Bloom filter of the pairs of neighbouring bytes in a text. A pattern
// can match only a text that has all its pairs, which rules out most at little cost.
type pairSet [8]uint64

func (s *pairSet) add(text string) {
	for i := 1; i < len(text); i++ {
		bit := (uint(text[i-1])*37 + uint(text[i])) % 512
		s[bit/64] |= 1 << (bit % 64)
	}
}

func (s *pairSet) includes(other *pairSet) bool {
	for i := range s {
		if other[i]&^s[i] != 0 {
			return false
		}
	}
	return true
}
