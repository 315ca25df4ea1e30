package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/ci-analyser/ci-analyser/internal/inert"
	"github.com/ci-analyser/ci-analyser/internal/list"
)

const (
	width = 80
	// maxExcerpt keeps one long log line from filling a screen.
	maxExcerpt = 500
	// unbreakable stands for a space at which no line may break. No text holds it, as paint removes control characters.
	unbreakable = "\x00"
)

// Text returns the document for a terminal of 80 columns. With colour it has hyperlinks too.
func (d Document) Text(colour bool) string {
	t := &terminal{colour: colour}
	d.answer.text(t)
	t.sections(d.sections)
	return inert.Actions(t.out.String())
}

// A terminal collects the lines of a document.
type terminal struct {
	out    strings.Builder
	indent string
	colour bool
	// needsGap says that the next section must start with a blank line.
	needsGap bool
}

// put writes one line as it is.
func (t *terminal) put(line string) {
	t.needsGap = true
	t.out.WriteString(strings.TrimRight(t.indent+strings.ReplaceAll(line, unbreakable, " "), " ") + "\n")
}

// wrap writes text with one prefix on its first line and another on the rest.
// It breaks between words only, so that names, addresses and commands can be copied.
func (t *terminal) wrap(first, rest, text string) {
	line := first
	for i, word := range strings.Fields(text) {
		switch {
		case i == 0:
			line += word
		case ansi.StringWidth(t.indent+line+" "+word) > width:
			t.put(line)
			line = rest + word
		default:
			line += " " + word
		}
	}
	t.put(line)
}

func (t *terminal) sections(sections []section) {
	for _, s := range sections {
		if s.Folded {
			continue
		}
		if t.needsGap {
			t.put("")
		}
		if s.Title == "" {
			t.indented("", s.Blocks)
			continue
		}
		t.wrap("", "", t.paint(strong(s.Title)))
		t.indented("  ", s.Blocks)
	}
}

func (t *terminal) indented(indent string, blocks []block) {
	outer := t.indent
	t.indent += indent
	for _, b := range blocks {
		b.text(t)
	}
	t.indent = outer
}

var ansiColours = map[tone]string{good: "32", bad: "31", caution: "33", faint: "2"}

// paint returns a span on one line, with escape sequences for its style if colour is on.
// Each word is styled by itself, so that no style runs on into the prefix of a wrapped line.
func (t *terminal) paint(s Span) string {
	if s.printURL {
		s.Text = s.URL
	}
	text := strings.ReplaceAll(inert.Terminal(s.Text), "\n", " ")
	if isCommand := s.Code && strings.HasPrefix(text, "ci-analyser "); isCommand {
		text = strings.ReplaceAll(text, " ", unbreakable)
	}
	if !t.colour {
		return text
	}
	words := strings.Split(text, " ")
	for i, word := range words {
		if word != "" {
			words[i] = styled(word, s)
		}
	}
	return strings.Join(words, " ")
}

func styled(word string, style Span) string {
	if code := ansiColours[style.Tone]; code != "" {
		word = "\x1b[" + code + "m" + word + "\x1b[0m"
	}
	if style.Strong {
		word = "\x1b[1m" + word + "\x1b[0m"
	}
	if style.URL != "" {
		word = ansi.SetHyperlink(inert.Terminal(style.URL), "id=link") + word + ansi.ResetHyperlink()
	}
	return word
}

func (t *terminal) render(l Line) string {
	var b strings.Builder
	for _, span := range l {
		b.WriteString(t.paint(span))
	}
	return b.String()
}

func (fs facts) text(t *terminal) {
	const labelWidth = 7
	for _, f := range fs {
		if len(f.Label) > labelWidth {
			f.Label += ":" // without it, a long label would run into its line
		}
		label := t.paint(Span{Text: fmt.Sprintf("%-*s ", labelWidth, f.Label), Strong: true, Tone: f.Tone})
		t.wrap(label, strings.Repeat(" ", ansi.StringWidth(label)), t.render(f.Line))
	}
}

func (q quotation) text(t *terminal) {
	outer := t.indent
	t.indent += t.paint(toned(faint, "┃ "))
	t.needsGap = false
	t.sections(q.Sections)
	t.indent = outer
}

func (h heading) text(t *terminal) {
	title := "━━ " + t.paint(strong(string(h))) + " "
	t.put(title + strings.Repeat("━", max(0, width-ansi.StringWidth(title))))
}

func (l Line) text(t *terminal) { t.wrap("", "", t.render(l)) }

func (l bullets) text(t *terminal) {
	for _, item := range l {
		bullet := toned(item.Tone, cmp.Or(item.Tone.Mark(), "-")+" ")
		t.wrap(t.paint(bullet), "  ", t.render(item.Line))
		t.indented("  ", item.Below)
	}
}

func (e excerpt) text(t *terminal) {
	if e.Text != "" {
		bar := t.paint(toned(faint, "│ "))
		t.wrap(bar, bar, quoted(e.Text, maxExcerpt).Text)
	}
	var source Line
	for _, span := range e.Source {
		span.Tone = faint
		source = append(source, span)
	}
	t.wrap(t.paint(toned(faint, "└ ")), "  ", t.render(source))
}

func (a bareAddress) text(t *terminal) {
	if a != "" && !t.colour {
		t.put(t.paint(Span{Text: string(a)}))
	}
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
	const gap, leastRoom = 2, 20
	rows := tb.paintedRows(t)
	last := len(tb.Head) - 1
	widths := make([]int, last)
	for _, row := range rows {
		for i := range widths {
			widths[i] = max(widths[i], ansi.StringWidth(row[i]))
		}
	}
	for _, row := range rows {
		for i, w := range widths {
			row[i] += strings.Repeat(" ", w-ansi.StringWidth(row[i])+gap)
		}
		aligned := strings.Join(row[:last], "")
		room := width - ansi.StringWidth(t.indent+aligned)
		if room >= min(leastRoom, ansi.StringWidth(row[last])) {
			t.wrap(aligned, strings.Repeat(" ", ansi.StringWidth(aligned)), row[last])
			continue
		}
		t.put(aligned)
		t.wrap("    ", "    ", row[last])
	}
}

// paintedRows returns the text of each cell, the headings first.
func (tb table) paintedRows(t *terminal) [][]string {
	var head []string
	for _, title := range tb.Head {
		head = append(head, t.paint(toned(faint, title)))
	}
	rows := [][]string{head}
	for _, row := range tb.Rows {
		rows = append(rows, list.Map(row, t.render))
	}
	return rows
}
