package lex

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// IndexUnescaped returns the offset of the first quote that no backslash escapes, or len(text).
func IndexUnescaped(text string, quote byte) int {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case quote:
			return i
		}
	}
	return len(text)
}

// CutQuoted cuts the string in single or double quotes that text starts with, and
// leaves its escapes in. Closed is false if the string is cut off, or there is none.
func CutQuoted(text string) (quoted, rest string, closed bool) {
	if !HasAnyPrefix(text, `"`, "'") {
		return "", text, false
	}
	end := 1 + IndexUnescaped(text[1:], text[0])
	for strings.HasPrefix(text[end:], "''") { // YAML doubles a single quote to escape it
		end += 2 + IndexUnescaped(text[end+2:], text[0])
	}
	if end == len(text) {
		return text[1:], "", false
	}
	return text[1:end], text[end+1:], true
}

// Unescape undoes one layer of JSON's or Go's escapes, and leaves broken ones as they are.
func Unescape(text string) string {
	var out []byte
	for {
		i := strings.IndexByte(text, '\\')
		if i < 0 {
			return string(out) + text
		}
		out = append(slices.Grow(out, len(text)), text[:i]...)
		r, _, rest, err := strconv.UnquoteChar(text[i:], '"')
		switch {
		case err == nil:
			out, text = utf8.AppendRune(out, r), rest
		case HasAnyPrefix(text[i+1:], "/", "'"):
			text = text[i+1:]
		default:
			out, text = append(out, '\\'), text[i+1:]
		}
	}
}

// StringField returns the first string under a key such as `"msg":` in a line of
// JSON, unescaped. Unlike a JSON decoder, it reads a line that is cut off.
func StringField(record, key string) (value string, ok bool) {
	_, rest, _ := strings.Cut(record, key)
	rest = SkipSpace(rest)
	if !strings.HasPrefix(rest, `"`) {
		return "", false
	}
	quoted, _, _ := CutQuoted(rest)
	return Unescape(quoted), true
}
