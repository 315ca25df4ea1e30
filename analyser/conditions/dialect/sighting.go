// Package dialect finds Kubernetes conditions in text, however they were printed.
//
// Such text is rarely a well-formed document: it is coloured, prefixed, escaped,
// wrapped, interleaved and cut off. So no YAML or JSON library is used. The layers
// come off the lines worth reading (skim.go) in one place (peel.go), broken lines
// are joined (terminal.go, wrap.go), and the plain ones go to a reader for each
// family of dialects: documents of keys and values (document.go), tables (table.go)
// and sentences (sentence.go, pairs.go). What the text wishes for is no sighting.
//
// Each line that might hold a condition costs a few microseconds, and logs have
// tens of thousands, which is why this package scans by hand rather than with
// regular expressions.
package dialect

import (
	"strings"
	"time"
)

// A Sighting is one condition as one place in the text states it. Its strings can
// be pieces of a much longer one.
type Sighting struct {
	Resource
	Type, Status, Reason, Message string

	Line    int
	Since   time.Time      // its last transition
	Seen    time.Time      // when it was looked at
	Waited  *time.Duration // how long a test had been waiting by then, at least
	Closing bool           // it is from a dump, or from a test that is giving up
}

// A Resource is whatever the text says about a condition's owner.
type Resource struct {
	Kind, Namespace, Name string
	Created               time.Time
	Release               Release
}

// Release is what a HostedCluster's dump says about its release.
type Release struct {
	Image, ControlPlaneImage     string
	DesiredImage, DesiredVersion string
	ForceUpgradeTo               string
	Generation                   int
	ObservedGeneration           int // of the sighted condition
}

// A Vocabulary holds the words that loose dialects are recognised by.
type Vocabulary struct {
	// Kinds and Types give the proper spelling of names and aliases in lower case.
	Kinds, Types map[string]string
	// Unhealthy reports whether a status is one that nobody would wait for.
	Unhealthy func(conditionType, status string) bool
}

// conditionType returns the type meant by a known type's name in any letter case,
// or by a name like degradedCondition.
func (v Vocabulary) conditionType(word string) string {
	if stem, ok := strings.CutSuffix(word, "Condition"); ok && isType(stem) {
		if known := lookUp(v.Types, stem); known != "" {
			return known
		}
		return strings.ToUpper(stem[:1]) + stem[1:]
	}
	return lookUp(v.Types, word)
}

// lookUp finds a word whatever its letter case, spaces, hyphens and underscores.
func lookUp[V any](table map[string]V, word string) (none V) {
	var buf [64]byte
	if len(word) > len(buf) {
		return none
	}
	key := buf[:0]
	for i := range len(word) {
		switch c := word[i]; {
		case isUpper(c):
			key = append(key, c-'A'+'a')
		case c != ' ' && c != '_' && c != '-':
			key = append(key, c)
		}
	}
	return table[string(key)]
}

// statusOf returns the status that a word spells, or "".
func statusOf(word string) string {
	for _, status := range [...]string{"True", "False", "Unknown"} {
		if len(word) == len(status) && strings.EqualFold(word, status) {
			return status
		}
	}
	return ""
}

// hasStatus reports whether text holds a status, as Kubernetes spells it.
func hasStatus(text string) bool {
	return strings.Contains(text, "True") || strings.Contains(text, "False") || strings.Contains(text, "Unknown")
}

// isType reports whether a word can be a condition's type.
func isType(word string) bool {
	return word != "" && len(word) <= 316 && isLetter(word[0]) && nameAt(word) == word
}

// nameAt returns the type, key or name that text starts with.
func nameAt(text string) string {
	for i := range len(text) {
		if !isNameByte(text[i]) {
			return text[:i]
		}
	}
	return text
}

// nameBefore returns the type, key or name that text ends with.
func nameBefore(text string) string {
	i := len(text)
	for i > 0 && isNameByte(text[i-1]) {
		i--
	}
	return text[i:]
}

// lettersAt returns the letters that text starts with.
func lettersAt(text string) string {
	i := 0
	for i < len(text) && isLetter(text[i]) {
		i++
	}
	return text[:i]
}

func isUpper(c byte) bool  { return 'A' <= c && c <= 'Z' }
func isLetter(c byte) bool { return isUpper(c) || 'a' <= c && c <= 'z' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isNameByte(c byte) bool {
	return isLetter(c) || isDigit(c) || c == '.' || c == '/' || c == '_' || c == '-'
}

// skipSpace returns text without its leading spaces and tabs.
func skipSpace(text string) string {
	for text != "" && (text[0] == ' ' || text[0] == '\t') {
		text = text[1:]
	}
	return text
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(text, prefix) {
			return true
		}
	}
	return false
}

func containsAny(text string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}
