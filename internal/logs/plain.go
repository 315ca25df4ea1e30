package logs

import (
	"encoding/binary"
	"io"
	"regexp"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

// Text returns r as UTF-8, by its byte order mark if it has one.
func Text(r io.Reader) io.Reader {
	return transform.NewReader(r, encoding.BOMOverride(transform.Nop))
}

// Plain returns text as valid UTF-8 with no escape sequences, no control or
// invisible characters but tabs and line feeds, and only ordinary spaces.
func Plain(text string) string {
	if isPrintable(text) {
		return text
	}
	text = strings.ToValidUTF8(text, "\uFFFD")
	if strings.Contains(text, "\x1b") {
		text = ansi.Strip(text)
	}
	if isPrintable(text) {
		return text
	}
	return strings.Map(plainRune, text)
}

func plainRune(r rune) rune {
	switch {
	case ' ' <= r && r <= '~', r == '\t', r == '\n':
		return r
	case unicode.Is(unicode.Zs, r):
		return ' '
	case unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp):
		return -1
	}
	return r
}

// isPrintable reports whether text is all printable ASCII and tabs, as most lines are.
func isPrintable(text string) bool {
	for text != "" {
		if len(text) >= 8 && arePrintable(binary.LittleEndian.Uint64([]byte(text[:8]))) {
			text = text[8:]
			continue
		}
		if c := text[0]; c > '~' || c < ' ' && c != '\t' {
			return false
		}
		text = text[1:]
	}
	return true
}

// arePrintable tests eight bytes at once: a top bit comes out set if any is under ' ' or over '~'.
func arePrintable(word uint64) bool {
	const ones, topBits = 0x0101010101010101, 0x8080808080808080
	return ((word-' '*ones)|(word+ones)|word)&topBits == 0
}

// mangledColour matches a colour whose escape byte XML or a paste has lost. It
// also matches a duration such as [5m30s], so that this can be left alone.
var mangledColour = regexp.MustCompile(`(?:\x{FFFD}|\^\[)?\[\d[\d;]*m(?:\d\d?s\])?`)

// visible returns what a terminal would show of one line. A progress bar writes
// over itself after each carriage return, so only its last text is left.
func visible(raw string) string {
	text := raw
	if !isPrintable(raw) {
		text = ""
		for part := range strings.SplitSeq(raw, "\r") {
			if plain := Plain(part); strings.TrimSpace(plain) != "" {
				text = plain
			}
		}
	}
	// An escape byte that is itself escaped comes off later, with its colour.
	if !strings.Contains(text, "[0m") || lex.ContainsAny(text, `\u001b`, `\x1b`, "&#") {
		return text
	}
	return mangledColour.ReplaceAllStringFunc(text, func(match string) string {
		if strings.HasSuffix(match, "m") {
			return ""
		}
		return match
	})
}
