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
func (ps phrases) in(lower string) bool {
	start, _ := ps.find(lower)
	return start >= 0
}

// find returns where the first phrase that matches begins and ends, or -1.
func (ps phrases) find(lower string) (start, end int) {
	for i := range ps {
		if start, end = ps[i].find(lower); start >= 0 {
			return start, end
		}
	}
	return -1, -1
}

func (p *phrase) find(text string) (start, end int) {
	if p.start && !strings.HasPrefix(text, p.parts[0]) {
		return -1, -1
	}
	start = len(text)
	for i, part := range p.parts {
		for from := end; part != ""; from++ {
			n := strings.Index(text[from:], part)
			if n < 0 {
				return -1, -1
			}
			from, end = from+n, from+n+len(part)
			leftFits := i > 0 || from == 0 || !p.start && !insideWord(text, from)
			rightFits := i < len(p.parts)-1 || end == len(text) || !p.end && !insideWord(text, end)
			if leftFits && rightFits {
				start = min(start, from)
				break
			}
		}
	}
	return start, end
}

func insideWord(text string, at int) bool { return isWordByte(text[at-1]) && isWordByte(text[at]) }

func isWordByte(c byte) bool { return 'a' <= c && c <= 'z' || isDigit(c) || c == '_' || c == '-' }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// A Pattern is a compiled pattern in the syntax that [Extension] describes.
type Pattern struct{ phrase phrase }

// CompilePattern compiles a pattern, or says why it cannot be used.
func CompilePattern(source string) (Pattern, error) {
	p, err := compilePhrase(source)
	return Pattern{p}, err
}

// Matches reports whether the pattern occurs in text, in any letter case.
func (p Pattern) Matches(text string) bool { return phrases{p.phrase}.in(strings.ToLower(text)) }
