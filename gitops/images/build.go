package images

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"gopkg.in/yaml.v3"
)

// maxLabel bounds an item's name, which is repeated in the path of everything under it.
const maxLabel = 256

var errTooDeep = fmt.Errorf("nested more than %d deep", MaxDepth)

// A builder turns yaml.v3's nodes into ours, which know their bytes.
type builder struct {
	*File
	masked    string // what the parser sees: the same length as the source
	template  bool   // actions are masked
	view      []span // the lines being parsed: the file's, or a block string's
	embedding int
	anchors   map[*yaml.Node]*node
}

func (f *File) build() error {
	attempt := func(masked []byte, template bool) error {
		f.root, f.unread = &node{kind: documents}, nil
		b := builder{File: f, masked: string(masked), template: template, view: f.lines, anchors: map[*yaml.Node]*node{}}
		return b.documents(f.root, 0)
	}
	if !strings.Contains(f.src, "{{") && !strings.Contains(f.src, "{%") && !strings.Contains(f.src, "{#") {
		return attempt(plain(f.src), false)
	}
	// Braces are not always a template, and hiding them can break good YAML.
	if err := attempt(f.masked(), true); err != nil && attempt(plain(f.src), false) != nil {
		return err
	}
	return nil
}

func (b builder) documents(into *node, depth int) error {
	var input bytes.Buffer
	for _, l := range b.view {
		input.WriteString(strings.TrimRight(b.masked[l.start:l.end], " \t"))
		input.WriteByte('\n')
	}
	for decoder := yaml.NewDecoder(&input); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			b.label(into)
			return nil
		} else if err != nil {
			return fmt.Errorf("not valid YAML: %s", strings.TrimPrefix(err.Error(), "yaml: "))
		}
		if y := document.Content[0]; y.Kind != yaml.ScalarNode {
			if err := b.item(into, y, depth); err != nil {
				return err
			}
		}
	}
}

func (b builder) offset(y *yaml.Node) int {
	line := b.view[min(y.Line, len(b.view))-1]
	return min(line.start+y.Column-1, line.end)
}

func (b builder) item(parent *node, y *yaml.Node, depth int) error {
	n := &node{start: b.offset(y), lead: b.offset(y)}
	parent.add(n)
	return b.fill(n, y, depth+1)
}

func (b builder) entry(parent *node, key, y *yaml.Node, depth int) error {
	token, label := b.scalar(key)
	n := &node{label: label, start: b.offset(key), lead: token.end}
	if rest := strings.TrimLeft(b.masked[token.end:], " "); strings.HasPrefix(rest, ":") {
		n.lead = len(b.masked) - len(rest) + 1
	}
	parent.add(n)
	return b.fill(n, y, depth+1)
}

func (b builder) fill(n *node, y *yaml.Node, depth int) error {
	if depth > MaxDepth {
		return errTooDeep
	}
	if y.Anchor != "" {
		b.anchors[y] = n
	}
	switch y.Kind {
	case yaml.AliasNode:
		n.token = span{b.offset(y), min(b.offset(y)+len("*")+len(y.Value), len(b.src))}
		n.alias = b.anchors[y.Alias]
		n.value = n.alias.text()
	case yaml.ScalarNode:
		n.token, n.value = b.scalar(y)
		if n.token.start == n.token.end {
			n.token = span{n.lead, n.lead}
		}
		if y.Tag == "!!null" {
			n.value = ""
		}
		b.embedded(n, y, depth)
	default:
		return b.collection(n, y, depth)
	}
	return nil
}

func (b builder) collection(n *node, y *yaml.Node, depth int) error {
	n.kind, n.flow = list, y.Style&yaml.FlowStyle != 0
	if y.Kind == yaml.MappingNode {
		n.kind = mapping
	}
	n.token = span{b.offset(y), b.offset(y)}
	for i, child := range y.Content {
		var err error
		if n.kind == list {
			err = b.item(n, child, depth)
		} else if i%2 == 1 {
			err = b.entry(n, y.Content[i-1], child, depth)
		}
		if err != nil {
			return err
		}
	}
	if len(n.children) > 0 {
		n.token.end = max(n.token.end, n.children[len(n.children)-1].token.end)
	}
	if n.flow {
		if rest := strings.TrimLeft(b.masked[n.token.end:], "{[, \t\r\n"); strings.IndexAny(rest, "}]") == 0 {
			n.token.end = len(b.masked) - len(rest) + 1
		}
	}
	b.label(n)
	return nil
}

// label names n's items and tells apart children that share a label.
func (b builder) label(n *node) {
	last := map[string]*node{}
	for _, c := range n.children {
		if n.kind != mapping {
			label := itemLabel(c)
			c.label = strings.ToValidUTF8(label[:min(len(label), maxLabel)], "")
		}
		if previous := last[c.label]; previous != nil {
			c.repeat = previous.repeat + 1
			c.shadowed = n.kind == mapping && !b.template
			previous.shadowed = c.shadowed
		}
		last[c.label] = c
	}
}

var properties = regexp.MustCompile(`^(?:[&!][^\s,\]}]*\s*)+`)

// scalar locates a scalar's text, since the parser gives only where it starts,
// and returns its value with whatever the mask hid.
func (b builder) scalar(y *yaml.Node) (span, string) {
	start := b.offset(y)
	quoted := y.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0
	if y.Value == "" && !quoted {
		return span{start, start}, ""
	}
	if y.Anchor != "" || y.Style&yaml.TaggedStyle != 0 {
		start += len(properties.FindString(b.masked[start:]))
	}
	token, inner := span{start, start}, span{}
	switch {
	case quoted:
		token.end += quotedLength(b.masked[start:])
		inner = span{min(start+1, token.end), max(token.end-1, min(start+1, token.end))}
	case y.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		inner = b.locate(b.lines[b.lineAt(start)].end, y.Value)
		token.end = inner.end
	default:
		token = b.locate(start, y.Value)
		inner = token
	}
	if seen := b.masked[inner.start:inner.end]; seen != b.slice(inner) || strings.TrimSpace(seen) == strings.TrimSpace(y.Value) {
		return token, strings.TrimSpace(b.slice(inner))
	}
	return token, y.Value
}

// locate spans an unquoted value, which differs from its text only in spacing.
func (b builder) locate(from int, value string) span {
	if !strings.Contains(value, "\n") && strings.HasPrefix(b.masked[from:], value) {
		return span{from, from + len(value)}
	}
	found := span{from, from}
	for word := range strings.FieldsSeq(value) {
		at := strings.Index(b.masked[found.end:], word)
		if at < 0 {
			break
		}
		if found.start == found.end {
			found.start += at
		}
		found.end += at + len(word)
	}
	return found
}

func quotedLength(s string) int {
	for i := 1; i < len(s); i++ {
		switch {
		case s[0] == '"' && s[i] == '\\', s[0] == '\'' && strings.HasPrefix(s[i:], "''"):
			i++
		case s[i] == s[0]:
			return i + 1
		}
	}
	return len(s)
}

var (
	startsLikeYAML = regexp.MustCompile(`^(?:\s*#.*\n)*\s*(?:---|- |[{\[]|["']?[\w./-]+["']?:\s)`)
	keyOfYAML      = regexp.MustCompile(`(?i)(^values|^patch|\.ya?ml)$`)
)

// embedded parses a block string that holds YAML or JSON, where it stands.
func (b builder) embedded(n *node, y *yaml.Node, depth int) {
	if y.Style&(yaml.LiteralStyle|yaml.FoldedStyle) == 0 || b.embedding == maxEmbedding || !startsLikeYAML.MatchString(y.Value) {
		return
	}
	b.embedding++
	b.view = nil
	indent := -1
	for _, l := range b.lines[b.lineAt(n.token.start)+1 : b.lineAt(n.token.end)+1] {
		if line := b.masked[l.start:l.end]; indent < 0 && strings.TrimSpace(line) != "" {
			indent = indentOf(line)
		}
		b.view = append(b.view, span{min(l.start+max(indent, 0), l.end), l.end})
	}
	n.kind = documents
	if err := b.documents(n, depth); err != nil || len(n.children) == 0 {
		n.kind, n.children = scalar, nil
		if err != nil && keyOfYAML.MatchString(n.label) && mentionsImage(n.value) {
			b.unread = append(b.unread, n)
		}
	}
}
