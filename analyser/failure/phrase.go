package failure

import (
	"fmt"
	"strings"
)

// A phrase is a compiled pattern of the rules; [Extension] gives the syntax.
// Hundreds of them cost less per line than one regular expression.
type phrase struct {
	parts      []string // what lies between the stars
	start, end bool
}

type phrases []phrase

func compilePhrase(pattern string) (phrase, error) {
	var p phrase
	text := strings.ToLower(pattern)
	text, p.start = strings.CutPrefix(text, "^")
	text, p.end = strings.CutSuffix(text, "$")
	if strings.Trim(text, "* \t") == "" {
		return p, fmt.Errorf("pattern %q would match every line", pattern)
	}
	p.parts = strings.Split(text, "*")
	return p, nil
}

// in reports whether any of the phrases is in lower, a text in lower case.
func (ps phrases) in(lower string) bool { return ps.index(lower) >= 0 }

// index returns where the first phrase that matches begins, or -1.
func (ps phrases) index(lower string) int {
	for i := range ps {
		if at := ps[i].index(lower); at >= 0 {
			return at
		}
	}
	return -1
}

func (p *phrase) index(text string) int {
	first, from := -1, 0
	for i, part := range p.parts {
		if part == "" {
			continue
		}
		at := p.place(text, from, i)
		if at < 0 {
			return -1
		}
		if first < 0 {
			first = at
		}
		from = at + len(part)
	}
	return first
}

// place returns the first offset from from on at which the ith part fits, or -1.
func (p *phrase) place(text string, from, i int) int {
	part := p.parts[i]
	isFirst, isLast := i == 0, i == len(p.parts)-1
	if isFirst && p.start && !strings.HasPrefix(text, part) {
		return -1
	}
	for {
		n := strings.Index(text[from:], part)
		if n < 0 {
			return -1
		}
		at, end := from+n, from+n+len(part)
		leftFits := !isFirst || at == 0 || !p.start && !insideWord(text, at)
		rightFits := !isLast || end == len(text) || !p.end && !insideWord(text, end)
		if leftFits && rightFits {
			return at
		}
		from = at + 1
	}
}

func insideWord(text string, at int) bool { return isWordByte(text[at-1]) && isWordByte(text[at]) }

func isWordByte(c byte) bool { return 'a' <= c && c <= 'z' || isDigit(c) || c == '_' || c == '-' }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
