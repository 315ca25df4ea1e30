package logs_test

import (
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/ci-analyser/ci-analyser/internal/logs"
	"github.com/ci-analyser/ci-analyser/internal/logs/logstest"
)

var morning = time.Date(2031, 5, 6, 7, 0, 9, 0, time.UTC)

func TestNormalise(t *testing.T) {
	for raw, want := range map[string]logs.Entry{
		"  plain\ttext  ":                                                  {Text: "  plain\ttext", Indent: 2},
		"\x1b[1;31mred\x1b[0m\r":                                           {Text: "red"},
		"^[[31mpasted^[[0m after [5m30s]":                                  {Text: "pasted after [5m30s]"},
		"\ufeffno\u200b\u202e\u00a0marks, café":                            {Text: "no marks, café"},
		"bad \xff byte":                                                    {Text: "bad \uFFFD byte"},
		"10%\r99%\rdone\r   \r\x1b[0K":                                     {Text: "done"},
		"\x1b[36mINFO\x1b[0m[2031-05-06T07:00:09Z] Running":                {Text: "Running", Time: morning, OperatorLevel: "INFO"},
		" [2031-05-06 07:00:09]   indented":                                {Text: "  indented", Indent: 3, Time: morning},
		"2031-05-06T09:00:09+02:00 abroad":                                 {Text: "abroad", Time: morning},
		"05/06/31 07:00:09 Ginkgo":                                         {Text: "Ginkgo", Time: morning},
		"2031-05-06 07:00:09 - Started":                                    {Text: "Started", Time: morning},
		"2031-05-06 07:00:09 - type: Ready":                                {Text: "- type: Ready", Time: morning},
		"2031-05-06 07:00:09.000000 | TASK [x]":                            {Text: "TASK [x]", Time: morning},
		"[pod/a] ERROR a.go:1: [5s] late":                                  {Text: "ERROR a.go:1: [5s] late", Message: "late", Stream: "pod/a", Level: "ERROR", Positions: 1, Elapsed: new(5 * time.Second)},
		`time="2031-05-06T07:00:09Z" level=warn msg=x`:                     {Text: `time="2031-05-06T07:00:09Z" level=warn msg=x`, Message: "msg=x", Time: morning, Level: "warn"},
		`{"Time":"2031-05-06T07:00:09Z","Test":"TestA","Output":"\tok\n"}`: {Text: "\tok", Indent: 1, Time: morning, Stream: "TestA"},
	} {
		if want.Message == "" {
			want.Message = want.Text
		}
		if diff := cmp.Diff(want, logs.Normalise(raw), cmpopts.IgnoreUnexported(want)); diff != "" {
			t.Errorf("%q: %s", raw, diff)
		}
	}
}

// ordinaryLines start like a prefix, and have none.
var ordinaryLines = []string{
	"", "    indented", "\tafter a tab", "- item", "--- FAIL: TestA (0.10s)", "| a | b |", "web-a | True | False",
	"2031-13-06T07:00:09Z no such month", "2031-05-06 07:00:09 +0000 UTC Reason", "4.30.1 is out", "#!/bin/sh",
	"a.go:12:3: undefined: x", `["a", "b"]`, "stdout is closed", `{"Action":"pass"}`, "INFORMATION", "12:34:56:78:9a:bc up",
}

func TestOrdinaryLinesStayWhole(t *testing.T) {
	for _, line := range ordinaryLines {
		if e := logs.Normalise(line); e.Text != line || e.Message != line {
			t.Errorf("%q became %q and %q", line, e.Text, e.Message)
		}
	}
}

type collector struct{ entries []logs.Entry }

func (c *collector) HandleLine(l logs.Line) bool {
	c.entries = append(c.entries, l.Entry())
	return true
}

func TestEveryStackOfLayersComesOff(t *testing.T) {
	want := append([]string{"the first line"}, ordinaryLines...)
	prefilter := logs.NewPrefilter([]string{"first line"})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(want, "\n") + "\n"
		headers := rapid.SliceOfN(rapid.SampledFrom(logstest.Headers), 0, 1).Draw(t, "headers")
		carriers := rapid.SliceOfN(rapid.SampledFrom(logstest.Carriers), 0, 3).Draw(t, "carriers")
		files := rapid.SliceOfN(rapid.SampledFrom(logstest.Files), 0, 2).Draw(t, "files")
		for _, layer := range slices.Concat(headers, carriers, files) {
			text = layer.Wrap(text)
		}
		var c collector
		logs.Scan(strings.NewReader(text), prefilter, &c)
		if len(c.entries) != len(want) {
			t.Fatalf("%d lines in %q", len(c.entries), text)
		}
		for i, e := range c.entries {
			if e.Message != want[i] || len(headers) == 0 && e.Text != want[i] {
				t.Fatalf("%q became %q and %q in\n%s", want[i], e.Text, e.Message, text)
			}
		}
	})
}

func TestALongLogWithOnlyCarriageReturnsKeepsItsLines(t *testing.T) {
	var c collector
	s := logs.NewScanner(logs.NewPrefilter([]string{"error"}), &c)
	for range logs.MaxLine / 1000 {
		_, _ = s.Write([]byte(strings.Repeat("all is well\r", 100)))
	}
	_, _ = s.Write([]byte("an error\rand after"))
	s.Flush()
	if len(c.entries) != 2 || c.entries[0].Text != "an error" || s.Cut() != 0 {
		t.Errorf("got %+v, with %d lines cut", c.entries, s.Cut())
	}
}

func TestATimeWithNoYearTakesTheNearest(t *testing.T) {
	newYear := time.Date(2032, 1, 1, 0, 5, 0, 0, time.UTC)
	for raw, want := range map[string]time.Time{
		"Dec 31 23:59:00 late":                    newYear.Add(-6 * time.Minute),
		"E0101 00:06:00.000000 1 a.go:1] early":   newYear.Add(time.Minute),
		"2031-05-06T23:00:00Z May  6 07:00:09 of": morning,
		"07:00:09 no date":                        {},
	} {
		if e := logs.Normalise(raw); !e.TimeNear(newYear).Equal(want) {
			t.Errorf("%q is at %v, want %v", raw, e.TimeNear(newYear), want)
		}
	}
}

func FuzzNormalise(f *testing.F) {
	for _, layer := range slices.Concat(logstest.Carriers, logstest.Headers) {
		f.Add(strings.TrimSuffix(layer.Wrap("text"), "\n"))
	}
	f.Fuzz(func(t *testing.T, raw string) {
		e := logs.Normalise(raw)
		if !utf8.ValidString(e.Text) || !utf8.ValidString(e.Message) || strings.ContainsAny(e.Text+e.Message, "\r\x1b") {
			t.Errorf("Normalise(%q) = %q, %q", raw, e.Text, e.Message)
		}
	})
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
