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
// regular expressions, except on lines that are rare.
package dialect

import (
	"cmp"
	"slices"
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

// Release is what a HostedCluster's dump says about the release that it runs.
type Release struct {
	Image              string `json:"image,omitempty"`               // spec.release.image
	ControlPlaneImage  string `json:"control_plane_image,omitempty"` // spec.controlPlaneRelease.image
	DesiredImage       string `json:"desired_image,omitempty"`       // status.version.desired.image
	DesiredVersion     string `json:"desired_version,omitempty"`     // status.version.desired.version
	ForceUpgradeTo     string `json:"force_upgrade_to,omitempty"`    // the annotation
	Generation         int    `json:"generation,omitempty"`
	ObservedGeneration int    `json:"observed_generation,omitempty"` // of the sighted condition; in a timeline, of Progressing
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
		return cmp.Or(lookUp(v.Types, stem), strings.ToUpper(stem[:1])+stem[1:])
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
		if c := word[i]; c != ' ' && c != '_' && c != '-' {
			key = append(key, lower(c))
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
func hasStatus(text string) bool { return containsAny(text, "True", "False", "Unknown") }

// isType reports whether a word can be a condition's type.
func isType(word string) bool {
	return word != "" && len(word) <= 316 && isLetter(word[0]) && nameAt(word) == word
}

// span returns how many bytes at the start of text are of a class.
func span(text string, in func(byte) bool) (n int) {
	for n < len(text) && in(text[n]) {
		n++
	}
	return n
}

// nameAt returns the type, key or name that text starts with.
func nameAt(text string) string { return text[:span(text, isNameByte)] }

func lettersAt(text string) string       { return text[:span(text, isLetter)] }
func skipSpace(text string) string       { return text[span(text, isSpace):] }
func skipPunctuation(text string) string { return text[span(text, isPunctuation):] }

// nameBefore returns the type, key or name that text ends with.
func nameBefore(text string) string {
	i := len(text)
	for i > 0 && isNameByte(text[i-1]) {
		i--
	}
	return text[i:]
}

// lower returns a letter in lower case, and leaves digits and most punctuation be.
func lower(c byte) byte         { return c | 0x20 }
func isUpper(c byte) bool       { return 'A' <= c && c <= 'Z' }
func isLetter(c byte) bool      { return lower(c)-'a' < 26 }
func isDigit(c byte) bool       { return '0' <= c && c <= '9' }
func isSpace(c byte) bool       { return c == ' ' || c == '\t' }
func isPunctuation(c byte) bool { return !isLetter(c) && !isDigit(c) }
func isNameByte(c byte) bool {
	return isLetter(c) || isDigit(c) || c == '.' || c == '/' || c == '_' || c == '-'
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
