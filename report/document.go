// Package report lays out analyses, digests and backtests for people.
//
// Each is composed once, as a [Document], and then drawn as terminal text,
// Markdown or HTML. That keeps the forms in the same order, and leaves escaping
// to the three renderers: what composes a document never writes markup, so it
// cannot let a log line through as any.
package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Document is a report in no particular form.
type Document struct {
	title    string
	lead     facts
	sections []section
}

// facts are the answer that opens a report, a line each.
type facts []fact

type fact struct {
	Label string
	Tone  tone
	Line  Line
}

type section struct {
	Title string
	// Detail is folded away where that is possible, and left out of a terminal.
	Detail bool
	Blocks []block
}

// add appends a section, unless it is empty.
func (d *Document) add(title string, blocks ...block) {
	if len(blocks) > 0 {
		d.sections = append(d.sections, section{Title: title, Blocks: blocks})
	}
}

func (d *Document) addDetail(title string, blocks ...block) {
	if len(blocks) > 0 {
		d.sections = append(d.sections, section{Title: title, Detail: true, Blocks: blocks})
	}
}

// Note is a document of plain paragraphs.
func Note(paragraphs ...Line) Document {
	var d Document
	for _, p := range paragraphs {
		d.add("", p)
	}
	return d
}

// Chapter is a heading that stands above the sections after it.
func Chapter(title string, opening Line) Document {
	d := Document{title: title}
	d.add("", heading(title), opening)
	return d
}

// Then returns d followed by next, whose answer becomes a section.
func (d Document) Then(next Document) Document {
	d.title, d.sections = cmp.Or(d.title, next.title), slices.Clone(d.sections)
	if len(next.lead) > 0 {
		d.add("", next.lead)
	}
	d.sections = append(d.sections, next.sections...)
	return d
}

// A quotation shows another document inside this one.
type quotation struct{ Sections []section }

// A heading is a block that starts a chapter.
type heading string

// A block is one of the types below, or a [Line] as a paragraph.
type block interface {
	text(*terminal)
	markdown(*strings.Builder)
}

// A list is a run of items, each a line with blocks beneath it.
type list []item

type item struct {
	Tone  tone
	Line  Line
	Below []block
}

// orNothing returns the list as blocks, of which an empty list has none.
func (l list) orNothing() []block {
	if len(l) == 0 {
		return nil
	}
	return []block{l}
}

// An excerpt quotes a line of a file.
type excerpt struct {
	Source  Line
	Text    string
	Context []string
}

// verbatim is text whose lines matter: a patch, or what the bot would post.
type verbatim struct {
	Language string
	Text     string
}

type table struct {
	Head []string
	Rows [][]Line
}

// A tone is what something means for the reader. Every form shows it by a mark as well as by colour.
type tone string

const (
	plain   tone = ""
	good    tone = "good"
	bad     tone = "bad"
	caution tone = "caution"
	faint   tone = "faint"
)

// Mark returns the tone's sign.
func (t tone) Mark() string { return map[tone]string{good: "✓", bad: "✗", caution: "~"}[t] }

// A Line is a run of text.
type Line []Span

// A Span is text in one style. Whatever it holds is shown as it is.
type Span struct {
	Text   string
	URL    string
	Code   bool
	Strong bool
	Tone   tone
	// live lets GitHub and Prow act on it.
	live bool
}

// Say formats a line. Arguments that are a [Span] or a [Line] take the place of
// their %s as they are, and parts of the text between backticks become code.
func Say(format string, args ...any) Line {
	var line Line
	for i, part := range strings.Split(format, "%s") {
		if i > 0 {
			switch arg := args[i-1].(type) {
			case Span:
				line = append(line, arg)
			case Line:
				line = append(line, arg...)
			default:
				line = append(line, sentences(fmt.Sprint(arg))...)
			}
		}
		line = append(line, sentences(part)...)
	}
	return line
}

func sentences(text string) Line {
	var line Line
	for i, part := range strings.Split(text, "`") {
		if part != "" {
			line = append(line, Span{Text: part, Code: i%2 == 1})
		}
	}
	return line
}

// Code returns text as code. It is the style for anything that a stranger wrote.
func Code(text string) Span { return Span{Text: text, Code: true} }

// Link returns text that leads to url, if that is a web address.
func Link(text, url string) Span {
	if !strings.HasPrefix(url, "https://") && !strings.HasPrefix(url, "http://") {
		url = ""
	}
	return Span{Text: text, URL: unsafeInURL.Replace(url)}
}

var unsafeInURL = strings.NewReplacer(" ", "%20", "(", "%28", ")", "%29", "<", "%3C", ">", "%3E", "|", "%7C", `\`, "%5C", "`", "%60", `"`, "%22", "\n", "", "\r", "", "\x1b", "", "\a", "")

// PullRequest returns a reference that GitHub links, and that leaves a trace on that pull request.
func PullRequest(number int) Span { return Span{Text: fmt.Sprint("#", number), live: true} }

// ProwCommand returns a line that Prow obeys. It must be the bot's own words.
func ProwCommand(command string) Line { return Line{{Text: command, live: true}} }

func strong(text string) Span { return Span{Text: text, Strong: true} }

func toned(t tone, text string) Span { return Span{Text: text, Tone: t} }

// String returns the line's bare text.
func (l Line) String() string {
	var b strings.Builder
	for _, span := range l {
		b.WriteString(span.Text)
	}
	return b.String()
}

func join(lines []Line, separator string) Line {
	var joined Line
	for i, line := range lines {
		if i > 0 {
			joined = append(joined, Span{Text: separator})
		}
		joined = append(joined, line...)
	}
	return joined
}
