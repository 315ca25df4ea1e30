package images

import (
	"cmp"
	"errors"
	"slices"
	"sort"
	"strings"
)

const bom = "\ufeff"

// A span is a range of bytes in a file.
type span struct{ start, end int }

// text is a file's bytes, indexed by line.
type text struct {
	src   string
	lines []span // without their ends or the BOM
	eol   string
}

func newText(src string) text {
	t := text{src: src, eol: "\n", lines: make([]span, 0, strings.Count(src, "\n")+1)}
	body := strings.TrimPrefix(src, bom)
	at := len(src) - len(body)
	for line := range strings.Lines(body) {
		if len(t.lines) == 0 && strings.HasSuffix(line, "\r\n") {
			t.eol = "\r\n"
		}
		t.lines = append(t.lines, span{at, at + len(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))})
		at += len(line)
	}
	if len(t.lines) == 0 {
		t.lines = []span{{at, at}}
	}
	return t
}

func (t text) slice(s span) string { return t.src[s.start:s.end] }

// lineAt returns the index of the line that holds an offset.
func (t text) lineAt(offset int) int {
	return max(0, sort.Search(len(t.lines), func(i int) bool { return t.lines[i].start > offset })-1)
}

func (t text) column(offset int) int { return offset - t.lines[t.lineAt(offset)].start }

// trimmed returns a line without the space around it.
func (t text) trimmed(line int) string { return strings.TrimSpace(t.slice(t.lines[line])) }

// terminated returns the bytes with a last line end, so that edits need not care.
func (t text) terminated() string {
	if strings.HasSuffix(t.src, "\n") {
		return t.src
	}
	return t.src + t.eol
}

// between spans the lines from first up to limit, with their ends.
func (t text) between(first, limit int) span {
	start := func(line int) int {
		if line < len(t.lines) {
			return t.lines[line].start
		}
		return len(t.terminated())
	}
	return span{start(first), start(limit)}
}

// adopt fits whole lines from another version into this one, moving them right by shift.
func (t text) adopt(lines string, shift int) string {
	var out strings.Builder
	for line := range strings.Lines(lines) {
		line = strings.TrimRight(line, "\r\n")
		if indent := indentOf(line); indent < len(line) {
			line = strings.Repeat(" ", max(0, indent+shift)) + line[indent:]
		}
		out.WriteString(line + t.eol)
	}
	return out.String()
}

// adoptInline is adopt for text that starts and ends within lines.
func (t text) adoptInline(s string, shift int) string {
	first, rest, found := strings.Cut(s, "\n")
	if !found {
		return s
	}
	return strings.TrimSuffix(first, "\r") + t.eol + strings.TrimSuffix(t.adopt(rest, shift), t.eol)
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// An edit replaces a span.
type edit struct {
	span
	with string
}

// splice applies edits. An edit given twice, as for a shared anchor, counts once.
func (t text) splice(edits []edit) (string, error) {
	edits = slices.Clone(edits)
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	var out strings.Builder
	src, at := t.terminated(), 0
	for _, e := range slices.Compact(edits) {
		if e.start < at {
			return "", errors.New("two edits overlap")
		}
		out.WriteString(src[at:e.start])
		out.WriteString(e.with)
		at = e.end
	}
	out.WriteString(src[at:])
	return strings.TrimSuffix(out.String(), src[len(t.src):]), nil
}

// coverage is spans that do not overlap, in order.
type coverage []span

func newCoverage(edits []edit) coverage {
	var c coverage
	for _, e := range edits {
		c = append(c, e.span)
	}
	slices.SortFunc(c, func(a, b span) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	return c
}

func (c coverage) overlaps(s span) bool {
	i := sort.Search(len(c), func(i int) bool { return c[i].end > s.start })
	return i < len(c) && c[i].start < s.end
}
