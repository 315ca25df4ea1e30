// Package lex cuts words and quoted strings out of lines of logs.
//
// Its functions stand in for regular expressions on paths that see many lines,
// where they are some twenty times faster. A name here is a run of letters,
// digits and the characters . / _ -, such as "pod/feeder-0" or "main.go".
package lex

import "strings"

// IsDigit reports whether c is an ASCII digit.
func IsDigit(c byte) bool { return '0' <= c && c <= '9' }

// IsLetter reports whether c is an ASCII letter.
func IsLetter(c byte) bool { return (c|0x20)-'a' < 26 }

// IsUpper reports whether c is an ASCII capital.
func IsUpper(c byte) bool { return 'A' <= c && c <= 'Z' }

// IsLower reports whether c is a small ASCII letter.
func IsLower(c byte) bool { return 'a' <= c && c <= 'z' }

// IsAlphanumeric reports whether c is an ASCII letter or digit.
func IsAlphanumeric(c byte) bool { return IsLetter(c) || IsDigit(c) }

// IsSpace reports whether c is a space or a tab.
func IsSpace(c byte) bool { return c == ' ' || c == '\t' }

// IsNameByte reports whether c can be part of a name.
func IsNameByte(c byte) bool { return nameBytes[c] }

var nameBytes = func() (table [256]bool) {
	for i := range table {
		c := byte(i)
		table[c] = IsAlphanumeric(c) || strings.IndexByte("./_-", c) >= 0
	}
	return table
}()

// IsCapitalised reports whether text starts with an ASCII capital.
func IsCapitalised(text string) bool { return text != "" && IsUpper(text[0]) }

// Leading returns the bytes at the start of text that are in a class.
func Leading(text string, in func(byte) bool) string {
	n := 0
	for n < len(text) && in(text[n]) {
		n++
	}
	return text[:n]
}

// Name returns the name that text starts with, or "".
func Name(text string) string { return Leading(text, IsNameByte) }

// Letters returns the letters that text starts with.
func Letters(text string) string { return Leading(text, IsLetter) }

// SkipName returns text without the name that it starts with.
func SkipName(text string) string { return text[len(Name(text)):] }

// SkipSpace returns text without its indentation.
func SkipSpace(text string) string { return text[len(Leading(text, IsSpace)):] }

// TrimEnd returns text without the spaces and tabs at its end.
func TrimEnd(text string) string {
	for text != "" && IsSpace(text[len(text)-1]) {
		text = text[:len(text)-1]
	}
	return text
}

// LastName returns the name that text ends with, or "".
func LastName(text string) string {
	start := len(text)
	for start > 0 && IsNameByte(text[start-1]) {
		start--
	}
	return text[start:]
}

// HasShape reports whether text starts like shape, in which 9 is any digit and
// ? is any byte: "07:00 sharp" has the shape "99:99".
func HasShape(text, shape string) bool {
	if len(text) < len(shape) {
		return false
	}
	for i := range len(shape) {
		isWildcard := shape[i] == '?' || shape[i] == '9' && IsDigit(text[i])
		if !isWildcard && shape[i] != text[i] {
			return false
		}
	}
	return true
}

// HasAnyPrefix reports whether text starts with one of the prefixes, none of which may be empty.
func HasAnyPrefix(text string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if text != "" && text[0] == prefix[0] && strings.HasPrefix(text, prefix) {
			return true
		}
	}
	return false
}

// ContainsAny reports whether one of the parts is in text.
func ContainsAny(text string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}
