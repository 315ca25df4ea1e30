package report

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/inert"
)

// Markdown returns the document as GitHub's Markdown of at most limit bytes. To
// fit, it drops whole sections, longest first, so that no fence is left open.
func (d Document) Markdown(limit int) string {
	const leftOut = "_A section is left out here, as it is too long._"
	parts := []string{blocksMarkdown([]block{d.answer})}
	for _, s := range d.sections {
		parts = append(parts, s.markdown())
	}
	for {
		text := strings.TrimSpace(strings.Join(parts, "\n\n")) + "\n"
		if len(text) <= limit {
			return text
		}
		longest := slices.MaxFunc(parts, func(a, b string) int { return len(a) - len(b) })
		if len(longest) <= len(leftOut) {
			return leftOut + "\n"
		}
		parts[slices.Index(parts, longest)] = leftOut
	}
}

func (s section) markdown() string {
	switch body := blocksMarkdown(s.Blocks); {
	case s.Folded:
		return fmt.Sprintf("<details><summary>%s</summary>\n\n%s\n\n</details>", escape(s.Title), body)
	case s.Title != "":
		return "### " + escape(s.Title) + "\n\n" + body
	default:
		return body
	}
}

func blocksMarkdown(blocks []block) string {
	var b strings.Builder
	for _, block := range blocks {
		block.markdown(&b)
		b.WriteString("\n")
	}
	return strings.TrimSpace(b.String())
}

var (
	// markup matches the characters that Markdown interprets. An underscore inside
	// a word is not one, and reads better unescaped in a notification e-mail.
	markup = regexp.MustCompile("[\\\\`*\\[\\]~$]|\\b_|_\\b")
	// entities also breaks addresses, which GitHub would turn into links.
	entities  = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "\n", " ", "://", ":\u2060//", "www.", "www\u2060.")
	backticks = regexp.MustCompile("`+")
)

// escape returns text that Markdown shows as it is, on one line.
func escape(text string) string {
	return entities.Replace(markup.ReplaceAllString(inert.GitHub(text), `\$0`))
}

// fence returns a run of at least n backticks that is longer than any in text.
func fence(text string, n int) string {
	for _, run := range backticks.FindAllString(text, -1) {
		n = max(n, len(run)+1)
	}
	return strings.Repeat("`", n)
}

// Markdown returns the line as GitHub's Markdown.
func (l Line) Markdown() string {
	var b strings.Builder
	for _, span := range l {
		b.WriteString(span.markdown())
	}
	return b.String()
}

func (s Span) markdown() string {
	text := escape(s.Text)
	switch {
	case s.Text == "":
		return ""
	case s.live:
		text = s.Text
	case s.Code:
		// The added backtick keeps a leading slash from being taken for the start of a line, and so for a command.
		text = inert.GitHub("`" + strings.ReplaceAll(s.Text, "\n", " "))[1:]
		ticks := fence(text, 1)
		if len(ticks) > 1 {
			text = " " + text + " "
		}
		text = ticks + text + ticks
	case s.Strong:
		text = "**" + text + "**"
	}
	if s.URL != "" {
		text = "[" + text + "](" + strings.ReplaceAll(inert.Terminal(cmp.Or(s.markdownURL, s.URL)), "@", "%40") + ")"
	}
	return text
}

func (fs facts) markdown(b *strings.Builder) {
	for _, f := range fs {
		fmt.Fprintf(b, "**%s:** %s  \n", f.Label, f.Line.Markdown())
	}
}

func (q quotation) markdown(b *strings.Builder) {
	for line := range strings.Lines(Document{sections: q.Sections}.Markdown(math.MaxInt)) {
		b.WriteString("> " + line)
	}
}

// MarshalText writes the document as Markdown.
func (d Document) MarshalText() ([]byte, error) { return []byte(d.Markdown(math.MaxInt)), nil }

func (h heading) markdown(b *strings.Builder) { b.WriteString("## " + escape(string(h)) + "\n") }

func (l Line) markdown(b *strings.Builder) { b.WriteString(l.Markdown() + "\n") }

func (l bullets) markdown(b *strings.Builder) {
	for _, item := range l {
		b.WriteString("- " + strings.TrimSpace(item.Tone.Mark()+" "+item.Line.Markdown()) + "\n")
		if len(item.Below) == 0 {
			continue
		}
		for line := range strings.Lines("\n" + blocksMarkdown(item.Below) + "\n\n") {
			b.WriteString(strings.TrimRight("  "+line, " \n") + "\n")
		}
	}
}

func (e excerpt) markdown(b *strings.Builder) {
	if e.Text != "" {
		b.WriteString("> " + quoted(e.Text, maxExcerpt).markdown() + "  \n")
	}
	b.WriteString("> " + e.Source.Markdown() + "\n")
}

func (bareAddress) markdown(*strings.Builder) {}

func (v verbatim) markdown(b *strings.Builder) {
	text := strings.TrimRight(inert.GitHub(v.Text), "\n")
	ticks := fence(text, 3)
	b.WriteString(ticks + cmp.Or(v.Language, "text") + "\n" + text + "\n" + ticks + "\n")
}

func (tb table) markdown(b *strings.Builder) {
	row := func(cells []string) { b.WriteString("| " + strings.Join(cells, " | ") + " |\n") }
	row(tb.Head)
	row(slices.Repeat([]string{"---"}, len(tb.Head)))
	for _, lines := range tb.Rows {
		var cells []string
		for _, cell := range lines {
			cells = append(cells, strings.ReplaceAll(cell.Markdown(), "|", `\|`))
		}
		row(cells)
	}
}
