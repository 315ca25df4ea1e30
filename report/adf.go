package report

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/inert"
)

// An ADFNode is a node of the Atlassian Document Format, in which Jira takes rich text.
// Jira finds no markup and no mention in the text of a node.
type ADFNode struct {
	Type    string         `json:"type"`
	Version int            `json:"version,omitempty"`
	Attrs   map[string]any `json:"attrs,omitempty"`
	Content []ADFNode      `json:"content,omitempty"`
	Text    string         `json:"text,omitempty"`
	Marks   []ADFNode      `json:"marks,omitempty"`
}

func adfNode(kind string, content ...ADFNode) ADFNode { return ADFNode{Type: kind, Content: content} }

// ADF returns the document in at most limit bytes of JSON. A section that does not fit is left out.
func (d Document) ADF(limit int) ADFNode {
	const roomToSaySo = 200
	doc := ADFNode{Type: "doc", Version: 1}
	var leftOut []ADFNode
	for _, s := range slices.Concat([]section{{Blocks: []block{d.answer}}}, d.sections) {
		longer := doc
		longer.Content = slices.Concat(doc.Content, s.adf())
		if encoded, _ := json.Marshal(longer); len(encoded) <= limit-roomToSaySo {
			doc = longer
		} else {
			leftOut = adfOf(Say("A section is left out, as it is too long."))
		}
	}
	doc.Content = append(doc.Content, leftOut...)
	return doc
}

func (s section) adf() []ADFNode {
	body := adfOf(s.Blocks...)
	switch {
	case s.Title == "" || len(body) == 0:
		return body
	case s.Folded:
		return []ADFNode{{Type: "expand", Attrs: map[string]any{"title": inert.Terminal(s.Title)}, Content: body}}
	}
	return append(adfOf(heading(s.Title)), body...)
}

func adfOf(blocks ...block) []ADFNode {
	var nodes []ADFNode
	for _, b := range blocks {
		switch b := b.(type) {
		case bareAddress:
		case Line:
			nodes = append(nodes, adfParagraph(b))
		case heading:
			nodes = append(nodes, ADFNode{Type: "heading", Attrs: map[string]any{"level": 3}, Content: Line{{Text: string(b)}}.adf()})
		case facts:
			if len(b) > 0 {
				nodes = append(nodes, adfParagraph(b.lines()...))
			}
		case excerpt:
			nodes = append(nodes, adfParagraph(Line{quoted(b.Text, maxExcerpt)}, b.Source))
		case bullets:
			nodes = append(nodes, b.adf()...)
		default: // tables and figures, which a list may not hold as such, are drawn as in a terminal
			var t terminal
			b.text(&t)
			nodes = append(nodes, adfNode("codeBlock", ADFNode{Type: "text", Text: cmp.Or(strings.TrimRight(t.out.String(), "\n"), " ")}))
		}
	}
	return nodes
}

func (l bullets) adf() []ADFNode {
	if len(l) == 0 {
		return nil
	}
	var items []ADFNode
	for _, item := range l {
		line := item.Line
		if mark := item.Tone.Mark(); mark != "" {
			line = Say("%s %s", mark, line)
		}
		items = append(items, adfNode("listItem", append(adfOf(line), adfOf(item.Below...)...)...))
	}
	return []ADFNode{adfNode("bulletList", items...)}
}

func adfParagraph(lines ...Line) ADFNode {
	paragraph := adfNode("paragraph")
	for _, line := range lines {
		if len(paragraph.Content) > 0 {
			paragraph.Content = append(paragraph.Content, adfNode("hardBreak"))
		}
		paragraph.Content = append(paragraph.Content, line.adf()...)
	}
	return paragraph
}

func (l Line) adf() []ADFNode {
	var nodes []ADFNode
	for _, span := range l {
		node := ADFNode{Type: "text", Text: strings.ReplaceAll(inert.Terminal(span.Text), "\n", " ")}
		switch {
		case node.Text == "": // the format allows no empty text
			continue
		case span.Code: // nor bold code
			node.Marks = append(node.Marks, adfNode("code"))
		case span.Strong:
			node.Marks = append(node.Marks, adfNode("strong"))
		}
		if span.URL != "" {
			node.Marks = append(node.Marks, ADFNode{Type: "link", Attrs: map[string]any{"href": inert.Terminal(span.URL)}})
		}
		nodes = append(nodes, node)
	}
	return nodes
}
