// Package whole finds a name or a version in text only where it is not part of a longer one.
package whole

import "strings"

// An Alphabet is the characters that would make a word longer if they stood
// next to it. A dot does so too, if one of them is on its other side.
type Alphabet string

const (
	// Number is for a version that may have text attached: "1.2" is in "v1.2"
	// and "web-1.2-linux.tgz", but not in "11.2" or "1.2.3".
	Number Alphabet = "0123456789"
	// Name is for a name, a tag or a reference: "redis:7.2" is in "library/redis:7.2.",
	// but not in "session-redis:7.2", "redis:7.2.1" or "redis:7.2-alpine".
	Name Alphabet = Number + "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_-"
)

// In reports whether text holds the whole word. No text holds an empty one.
func (a Alphabet) In(text, word string) bool {
	for from := 0; word != ""; from++ {
		skipped := strings.Index(text[from:], word)
		if skipped < 0 {
			break
		}
		from += skipped
		if a.At(text, from, word) {
			return true
		}
	}
	return false
}

// At reports whether text holds the whole word at an offset.
func (a Alphabet) At(text string, offset int, word string) bool {
	after, found := strings.CutPrefix(text[offset:], word)
	if !found || word == "" {
		return false
	}
	before := strings.TrimSuffix(text[:offset], ".")
	after = strings.TrimPrefix(after, ".")
	startsEarlier := before != "" && a.has(before[len(before)-1]) && a.has(word[0])
	goesOn := after != "" && a.has(after[0]) && a.has(word[len(word)-1])
	return !startsEarlier && !goesOn
}

func (a Alphabet) has(c byte) bool { return strings.IndexByte(string(a), c) >= 0 }
