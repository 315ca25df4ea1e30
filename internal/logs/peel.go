package logs

import (
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/charmbracelet/x/ansi"
)

// Plain returns text as a terminal would leave it: valid UTF-8 with no escape
// sequences, and no control or invisible characters but tabs and line feeds.
func Plain(text string) string {
	if printable(text) {
		return text
	}
	if text = strings.ToValidUTF8(text, "\uFFFD"); strings.Contains(text, "\x1b") {
		text = ansi.Strip(text)
	}
	return strings.Map(func(r rune) rune {
		if (r < ' ' || r > '~') && r != '\t' && r != '\n' && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) {
			return -1
		}
		return r
	}, text)
}

// printable reports whether text is all printable ASCII and tabs, as most lines are.
func printable(text string) bool {
	for i := range len(text) {
		if c := text[i]; c-' ' > '~'-' ' && c != '\t' {
			return false
		}
	}
	return true
}

// clockPrefix is a leading time, bare or in brackets, with ci-operator's level before it.
var clockPrefix = regexp.MustCompile(`^(?:[A-Z]{4}\[|\[)?(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d(?:\.\d+)?)(Z|[+-]\d\d:\d\d)?\]?(?: |$)`)

// Peel returns what a line says, without colours, trailing space or a leading
// time, and that time if there was one. Indentation is kept.
func Peel(raw []byte) (text string, at time.Time) {
	text = strings.TrimRight(Plain(string(raw)), " \t")
	m := clockPrefix.FindStringSubmatch(text)
	if m == nil {
		return text, time.Time{}
	}
	zone := m[3]
	if zone == "" {
		zone = "Z"
	}
	at, err := time.Parse(time.RFC3339, m[1]+"T"+m[2]+zone)
	if err != nil {
		return text, time.Time{}
	}
	return text[len(m[0]):], at.UTC()
}
