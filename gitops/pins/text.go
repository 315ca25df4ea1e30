package pins

import (
	"cmp"
	"errors"
	"slices"
	"sort"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/list"
)

const bom = "\ufeff"

// A byteRange is a part of a file, from start up to end.
type byteRange struct{ start, end int }

func compareRanges(a, b byteRange) int { return cmp.Or(a.start-b.start, a.end-b.end) }

// A text is a file's bytes, indexed by line. Lines are numbered from 0.
type text struct {
	src   string
	lines []byteRange // without their ends or the BOM
	eol   string      // the first line's end
}

func newText(src string) text {
	t := text{src: src, eol: "\n", lines: make([]byteRange, 0, strings.Count(src, "\n")+1)}
	body := strings.TrimPrefix(src, bom)
	at := len(src) - len(body)
	for line := range strings.Lines(body) {
		if len(t.lines) == 0 && strings.HasSuffix(line, "\r\n") {
			t.eol = "\r\n"
		}
		t.lines = append(t.lines, byteRange{at, at + len(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))})
		at += len(line)
	}
	if len(t.lines) == 0 {
		t.lines = []byteRange{{at, at}}
	}
	return t
}

func (t text) slice(s byteRange) string { return t.src[s.start:s.end] }

// lineAt returns the line that holds an offset.
func (t text) lineAt(offset int) int {
	return max(0, sort.Search(len(t.lines), func(i int) bool { return t.lines[i].start > offset })-1)
}

func (t text) column(offset int) int { return offset - t.lines[t.lineAt(offset)].start }

// trimmedLine returns a line without the space around it.
func (t text) trimmedLine(line int) string { return strings.TrimSpace(t.slice(t.lines[line])) }

// terminated returns the bytes with a last line end, so that edits need not care.
func (t text) terminated() string {
	if strings.HasSuffix(t.src, "\n") {
		return t.src
	}
	return t.src + t.eol
}

// lineRange spans the lines from first up to limit, with their ends, in the terminated text.
func (t text) lineRange(first, limit int) byteRange {
	start := func(line int) int {
		if line < len(t.lines) {
			return t.lines[line].start
		}
		return len(t.terminated())
	}
	return byteRange{start(first), start(limit)}
}

// fitLines gives whole lines from another version this one's line ends, and indents them by shift more.
func (t text) fitLines(lines string, shift int) string {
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

// fitValue is fitLines for text that starts and ends within lines.
func (t text) fitValue(s string, shift int) string {
	first, rest, found := strings.Cut(s, "\n")
	if !found {
		return s
	}
	return strings.TrimSuffix(first, "\r") + t.eol + strings.TrimSuffix(t.fitLines(rest, shift), t.eol)
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// A replacement is one edit: new text for a range of bytes.
type replacement struct {
	byteRange
	with string
}

// splice applies edits. An edit given twice, as for a shared anchor, counts once.
func (t text) splice(edits []replacement) (string, error) {
	edits = slices.Clone(edits)
	slices.SortStableFunc(edits, func(a, b replacement) int { return compareRanges(a.byteRange, b.byteRange) })
	src := t.terminated()
	var out strings.Builder
	out.Grow(len(src))
	at := 0
	for _, e := range slices.Compact(edits) {
		if e.start < at {
			return "", errors.New("two edits overlap")
		}
		out.WriteString(src[at:e.start])
		out.WriteString(e.with)
		at = e.end
	}
	out.WriteString(src[at:])
	addedLineEnd := src[len(t.src):]
	return strings.TrimSuffix(out.String(), addedLineEnd), nil
}

// A rangeSet is byte ranges that do not overlap, in order.
type rangeSet []byteRange

func editedRanges(edits []replacement) rangeSet {
	set := list.Map(edits, func(e replacement) byteRange { return e.byteRange })
	slices.SortFunc(set, compareRanges)
	return set
}

func (set rangeSet) overlaps(s byteRange) bool {
	i := sort.Search(len(set), func(i int) bool { return set[i].end > s.start })
	return i < len(set) && set[i].start < s.end
}
