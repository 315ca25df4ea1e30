package tools

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"

	"github.com/ci-analyser/ci-analyser/analyser/tree"
	"github.com/ci-analyser/ci-analyser/internal/list"
)

// A pattern is a regular expression that minds no letter case.
type pattern struct {
	*regexp.Regexp
	// literals are in lower case, and a line that matches holds one of them, whether it is
	// masked or not. They spare most text the masking and the expression. Nil rules nothing out.
	literals []string
}

func compilePattern(expression string) (pattern, error) {
	if expression == "" {
		return pattern{}, errors.New("grep needs a pattern")
	}
	parsed, err := syntax.Parse(expression, syntax.Perl|syntax.FoldCase)
	if err != nil {
		return pattern{}, fmt.Errorf(`%w; put \ before any of ( ) [ ] { } . * + ? | that stands for itself`, err)
	}
	compiled, err := regexp.Compile("(?i)" + expression)
	return pattern{compiled, requiredLiterals(parsed)}, err
}

// requiredLiterals returns texts of which each match holds one, or nil if it finds none.
func requiredLiterals(re *syntax.Regexp) []string {
	switch re.Op {
	case syntax.OpLiteral:
		asciiParts := strings.FieldsFunc(strings.ToLower(string(re.Rune)), func(r rune) bool { return r > unicode.MaxASCII })
		if literal := tree.LongestUnmasked(asciiParts); literal != "" {
			return []string{literal}
		}
	case syntax.OpCapture, syntax.OpPlus:
		return requiredLiterals(re.Sub[0])
	case syntax.OpConcat:
		var best []string
		for _, part := range re.Sub {
			if literals := requiredLiterals(part); shortest(literals) > shortest(best) {
				best = literals
			}
		}
		return best
	case syntax.OpAlternate:
		var all []string
		for _, choice := range re.Sub {
			literals := requiredLiterals(choice)
			if literals == nil {
				return nil
			}
			all = append(all, literals...)
		}
		return all
	}
	return nil
}

// shortest returns the length of the shortest text, or 0 if there is none.
func shortest(texts []string) int {
	if len(texts) == 0 {
		return 0
	}
	return len(slices.MinFunc(texts, func(a, b string) int { return len(a) - len(b) }))
}

// A sieve finds the literals of a pattern. It reuses its memory, so each goroutine needs its own.
type sieve struct {
	literals [][]byte
	folded   []byte
}

func newSieve(literals []string) *sieve {
	return &sieve{literals: list.Map(literals, func(literal string) []byte { return foldCase(nil, literal) })}
}

// lets reports whether text may hold a match.
func (s *sieve) lets(text string) bool {
	if s.literals == nil {
		return true
	}
	s.folded = foldCase(s.folded[:0], text)
	return slices.ContainsFunc(s.literals, func(literal []byte) bool { return bytes.Contains(s.folded, literal) })
}

// foldCase copies text into an empty buffer, with the bit set that tells a small ASCII letter from its capital. That makes a few other
// bytes alike too, which does no harm to a sieve, and is many times faster than bytes.ToLower.
func foldCase(to []byte, text string) []byte {
	const caseBits = 0x2020202020202020
	to = append(to, text...)
	rest := to
	for ; len(rest) >= 8; rest = rest[8:] {
		binary.LittleEndian.PutUint64(rest, binary.LittleEndian.Uint64(rest)|caseBits)
	}
	for i := range rest {
		rest[i] |= caseBits & 0xff
	}
	return to
}
