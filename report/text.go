package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/ci-analyser/ci-analyser/internal/inert"
)

const (
	width = 80
	// maxExcerpt keeps one long log line from filling a screen.
	maxExcerpt = 500
)

// Text returns the document for a terminal of 80 columns. With colour it has hyperlinks too.
func (d Document) Text(colour bool) string {
	t := &terminal{colour: colour}
	d.lead.text(t)
	t.sections(d.sections)
	return inert.Actions(t.out.String())
}

type terminal struct {
	out    strings.Builder
	indent string
	colour bool
	begun  bool // a blank line would separate something
}

func (t *terminal) put(line string) {
	t.begun = true
	t.out.WriteString(strings.TrimRight(t.indent+line, " ") + "\n")
}

// wrap breaks text between words only, so that names and addresses can be copied.
func (t *terminal) wrap(first, rest, text string) {
	line, bare := first, true
	for word := range strings.FieldsSeq(text) {
		switch {
		case bare:
			line += word
		case ansi.StringWidth(t.indent+line+" "+word) > width:
			t.put(line)
			line = rest + word
		default:
			line += " " + word
		}
		bare = false
	}
	t.put(line)
}

func (t *terminal) sections(sections []section) {
	for _, s := range sections {
		if s.Detail {
			continue
		}
		if t.begun {
			t.put("")
		}
		if s.Title == "" {
			t.nest("", s.Blocks)
			continue
		}
		t.put(t.paint(strong(s.Title)))
		t.nest("  ", s.Blocks)
	}
}

func (t *terminal) nest(indent string, blocks []block) {
	outer := t.indent
	t.indent += indent
	for _, b := range blocks {
		b.text(t)
	}
	t.indent = outer
}

var colours = map[tone]string{good: "32", bad: "31", caution: "33", faint: "2"}

func (t *terminal) paint(s Span) string {
	text := strings.ReplaceAll(inert.Terminal(s.Text), "\n", " ")
	if !t.colour {
		return text
	}
	if code := colours[s.Tone]; code != "" {
		text = "\x1b[" + code + "m" + text + "\x1b[0m"
	}
	if s.Strong {
		text = "\x1b[1m" + text + "\x1b[0m"
	}
	if s.URL != "" {
		text = ansi.SetHyperlink(inert.Terminal(s.URL)) + text + ansi.ResetHyperlink()
	}
	return text
}

func (t *terminal) render(l Line) string {
	var b strings.Builder
	for _, span := range l {
		b.WriteString(t.paint(span))
	}
	return b.String()
}

// text wraps only the last fact, so that each starts on the line after the one before.
func (fs facts) text(t *terminal) {
	for i, f := range fs {
		label := t.paint(Span{Text: fmt.Sprintf("%-7s", f.Label), Strong: true, Tone: f.Tone}) + " "
		if text := t.render(f.Line); i < len(fs)-1 {
			t.put(ansi.Truncate(label+text, width, "…"))
		} else {
			t.wrap(label, strings.Repeat(" ", ansi.StringWidth(label)), text)
		}
	}
}

func (q quotation) text(t *terminal) {
	outer := t.indent
	t.indent, t.begun = outer+t.paint(toned(faint, "┃"))+" ", false
	t.sections(q.Sections)
	t.indent = outer
}

func (h heading) text(t *terminal) {
	title := "━━ " + t.paint(strong(string(h))) + " "
	t.put(title + strings.Repeat("━", max(0, width-ansi.StringWidth(title))))
}

func (l Line) text(t *terminal) { t.wrap("", "", t.render(l)) }

func (l list) text(t *terminal) {
	for _, item := range l {
		t.wrap(t.paint(toned(item.Tone, cmp.Or(item.Tone.Mark(), "-")))+" ", "  ", t.render(item.Line))
		t.nest("  ", item.Below)
	}
}

func (e excerpt) text(t *terminal) {
	if bar := t.paint(toned(faint, "│")) + " "; e.Text != "" {
		t.wrap(bar, bar, inert.Line(inert.Terminal(e.Text), maxExcerpt))
	}
	source := Line{}
	for _, span := range e.Source {
		span.Tone = faint
		source = append(source, span)
	}
	t.wrap(t.paint(toned(faint, "└"))+" ", "  ", t.render(source))
}

func (v verbatim) text(t *terminal) {
	for line := range strings.Lines(inert.Terminal(v.Text)) {
		t.put(t.paint(toned(v.ToneOf(line), strings.TrimSuffix(line, "\n"))))
	}
}

// ToneOf colours a line of a patch.
func (v verbatim) ToneOf(line string) tone {
	switch {
	case v.Language != "diff" || line == "" || line[0] == ' ':
		return plain
	case line[0] == '+' && !strings.HasPrefix(line, "+++"):
		return good
	case line[0] == '-' && !strings.HasPrefix(line, "---"):
		return bad
	}
	return faint
}

// text aligns the columns. The last one wraps, on lines of its own if little room is left.
func (tb table) text(t *terminal) {
	rows := [][]string{nil}
	for _, head := range tb.Head {
		rows[0] = append(rows[0], t.paint(toned(faint, head)))
	}
	for _, row := range tb.Rows {
		var cells []string
		for _, cell := range row {
			cells = append(cells, t.render(cell))
		}
		rows = append(rows, cells)
	}
	last := len(tb.Head) - 1
	widths := make([]int, last)
	for _, row := range rows {
		for i := range widths {
			widths[i] = max(widths[i], ansi.StringWidth(row[i]))
		}
	}
	const gap, leastRoom = 2, 20
	for _, row := range rows {
		for i, w := range widths {
			row[i] += strings.Repeat(" ", w-ansi.StringWidth(row[i])+gap)
		}
		lead := strings.Join(row[:last], "")
		if used := ansi.StringWidth(lead); ansi.StringWidth(t.indent)+used+min(leastRoom, ansi.StringWidth(row[last])) <= width {
			t.wrap(lead, strings.Repeat(" ", used), row[last])
			continue
		}
		t.put(lead)
		t.wrap("    ", "    ", row[last])
	}
}
