// Package report lays out analyses, digests, hand-overs and backtests for people.
//
// Each is composed once, as a [Document], and then rendered as terminal text, Markdown, HTML,
// Jira's ADF or Slack's blocks. That keeps them all in the same order, and leaves escaping to
// the renderers: the code that composes a document never writes markup, so it cannot
// let a log line through as markup. The package does no I/O.
//
// A document opens with its answer, and sections of evidence follow:
//
//	Failed  e2e: TestCreateCluster
//	Error   admission webhook denied the request
//	Since   Sun 7 Jun; last passed on Sat 6 Jun
//	Count   0 of 4 builds before, 2 of 2 since, in nightly
//	Do      Revert the images of #501.
//
//	Verdict: culprit
//	  The evidence points to #501 alone.
package report

import (
	"cmp"
	"slices"
	"strings"
)

// A Document is a report that has not been rendered yet.
type Document struct {
	title    string
	answer   facts
	sections []section
}

type section struct {
	Title string
	// Folded sections are collapsed in Markdown and HTML, and left out of a terminal.
	Folded bool
	Blocks []block
}

// add appends a section, unless it is empty.
func (d *Document) add(title string, blocks ...block) {
	if len(blocks) > 0 {
		d.sections = append(d.sections, section{Title: title, Blocks: blocks})
	}
}

// addFolded appends a folded section, unless it is empty.
func (d *Document) addFolded(title string, blocks ...block) {
	if len(blocks) > 0 {
		d.sections = append(d.sections, section{Title: title, Folded: true, Blocks: blocks})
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

// Chapter is a heading, with an opening paragraph, that stands above the sections after it.
func Chapter(title string, opening Line) Document {
	d := Document{title: title}
	d.add("", heading(title), opening)
	return d
}

// Titled shows the title of a pull request or a ticket above its description. kind says which it is.
func Titled(kind, title string, body Document) Document {
	return Note(Line{strong(kind + ": " + title)}).Then(body)
}

// Then returns d followed by next, whose answer becomes a section.
func (d Document) Then(next Document) Document {
	d.title = cmp.Or(d.title, next.title)
	d.sections = slices.Clone(d.sections)
	if len(next.answer) > 0 {
		d.add("", next.answer)
	}
	d.sections = append(d.sections, next.sections...)
	return d
}

// Unfolded returns d with its folded sections open, so that a terminal shows them too.
func (d Document) Unfolded() Document {
	d.sections = slices.Clone(d.sections)
	for i := range d.sections {
		d.sections[i].Folded = false
	}
	return d
}

// A block is a part of a section: a [Line] as a paragraph, or one of the types below.
// page.html renders each as HTML, by the name of its type.
type block interface {
	text(*terminal)
	markdown(*strings.Builder)
}

// facts are labelled lines, such as "Since  Sun 7 Jun".
type facts []fact

type fact struct {
	Label string
	Tone  tone
	Line  Line
}

// add appends a fact, unless it is empty.
func (fs *facts) add(label string, line Line) {
	if line.String() != "" {
		*fs = append(*fs, fact{Label: label, Line: line})
	}
}

// A quotation shows another document inside this one.
type quotation struct{ Sections []section }

// A heading starts a chapter.
type heading string

// bullets are a list of items, each a line with blocks beneath it.
type bullets []item

type item struct {
	Tone  tone
	Line  Line
	Below []block
}

// orNothing returns the list as one block, or no block if it is empty.
func (l bullets) orNothing() []block {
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

// verbatim is text that must not be wrapped, such as a patch.
type verbatim struct {
	Language string
	Text     string
}

// A bareAddress is the target of a link nearby. Only piped text shows it, since that has no links.
type bareAddress string

type table struct {
	Head []string
	Rows [][]Line
}

// A tone is what something means for the reader. Every format shows it by a mark as well as by colour.
type tone string

const (
	plain   tone = ""
	good    tone = "good"
	bad     tone = "bad"
	caution tone = "caution"
	faint   tone = "faint"
)

var toneMarks = map[tone]string{good: "✓", bad: "✗", caution: "~"}

// Mark returns the tone's sign, or "" if it has none.
func (t tone) Mark() string { return toneMarks[t] }

// withRest adds an item that counts what a list leaves out of a total.
func withRest(items bullets, total int) bullets {
	if total == len(items) {
		return items
	}
	return append(items, item{Line: Say("and %s more, listed in the JSON", total-len(items))})
}
