package logs_test

import (
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/ci-analyser/ci-analyser/internal/logs"
)

func TestPeel(t *testing.T) {
	morning := time.Date(2031, 5, 6, 7, 0, 9, 0, time.UTC)
	for _, c := range []struct {
		raw, text string
		at        time.Time
	}{
		{raw: "  plain\ttext  ", text: "  plain\ttext"},
		{raw: "\x1b[1;31mred\x1b[0m\r", text: "red"},
		{raw: "\ufeffno\u200b\u202e marks, café", text: "no marks, café"},
		{raw: "bad \xff byte", text: "bad \uFFFD byte"},
		{raw: "\x1b[36mINFO\x1b[0m[2031-05-06T07:00:09Z] Running", text: "Running", at: morning},
		{raw: "[2031-05-06 07:00:09]   indented", text: "  indented", at: morning},
		{raw: "2031-05-06T09:00:09+02:00 abroad", text: "abroad", at: morning},
		{raw: "2031-13-06T07:00:09Z no such month", text: "2031-13-06T07:00:09Z no such month"},
	} {
		if text, at := logs.Peel([]byte(c.raw)); text != c.text || !at.Equal(c.at) {
			t.Errorf("Peel(%q) = %q, %v", c.raw, text, at)
		}
	}
}

func FuzzPlain(f *testing.F) {
	f.Add("\x1b]8;;https://example.com\x07link\x1b]8;;\x07\u009b\x00\n")
	f.Fuzz(func(t *testing.T, raw string) {
		text := logs.Plain(raw)
		control := func(r rune) bool { return unicode.IsControl(r) && r != '\t' && r != '\n' }
		if !utf8.ValidString(text) || strings.ContainsFunc(text, control) || logs.Plain(text) != text {
			t.Errorf("Plain(%q) = %q", raw, text)
		}
	})
}
