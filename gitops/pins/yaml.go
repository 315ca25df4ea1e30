package pins

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

// maxEmbedding is how deep YAML is read inside block strings. Deeper ones are read as text.
const maxEmbedding = 4

var errTooDeep = fmt.Errorf("nested more than %d deep", MaxDepth)

// A yamlReader turns yaml.v3's nodes into ours, which know their bytes.
type yamlReader struct {
	*File
	masked    string      // what the parser sees: the source, byte for byte, with some bytes filled in
	template  bool        // template actions are among those
	view      []byteRange // the lines being parsed: the file's, or a block string's
	embedding int         // how many block strings the view is inside
	anchors   map[*yaml.Node]*node
}

// readYAML builds the tree of YAML or JSON, which may be a Go or Jinja template.
func (f *File) readYAML() error {
	if !mayBeTemplate(f.src) {
		return f.readMasked(maskNonASCII(f.src), false)
	}
	// Braces are not always a template, and hiding them can break good YAML.
	err := f.readMasked(f.maskTemplate(), true)
	if err != nil && f.readMasked(maskNonASCII(f.src), false) == nil {
		return nil
	}
	return err
}

func mayBeTemplate(src string) bool { return lex.ContainsAny(src, "{{", "{%", "{#") }

var unknownAnchor = regexp.MustCompile(`unknown anchor '(.+)' referenced`)

// readMasked builds the tree from a masked copy of the source. An updater that
// rewrites a value may drop its anchor, so aliases without one are masked too.
func (f *File) readMasked(masked []byte, template bool) error {
	const maxLostAnchors = 8
	for lost := 0; ; lost++ {
		f.root = &node{typ: documentsNode}
		f.brokenBlocks = nil
		r := yamlReader{File: f, masked: string(masked), template: template, view: f.lines, anchors: map[*yaml.Node]*node{}}
		err := r.readDocuments(f.root, 0)
		if err == nil {
			return nil
		}
		anchor := unknownAnchor.FindStringSubmatch(err.Error())
		if anchor == nil || lost == maxLostAnchors {
			return err
		}
		alias := regexp.MustCompile(`\*(` + regexp.QuoteMeta(anchor[1]) + `(?:[^\w-]|$))`)
		masked = alias.ReplaceAll(masked, []byte(string(filler)+"$1"))
	}
}

func (r yamlReader) readDocuments(into *node, depth int) error {
	var input bytes.Buffer
	if len(r.view) > 0 {
		input.Grow(r.view[len(r.view)-1].end - r.view[0].start + 1)
	}
	for _, line := range r.view {
		input.WriteString(strings.TrimRight(r.masked[line.start:line.end], " \t"))
		input.WriteByte('\n')
	}
	decoder := yaml.NewDecoder(&input)
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			into.labelChildren(false)
			return nil
		} else if err != nil {
			return fmt.Errorf("not valid YAML: %s", strings.TrimPrefix(err.Error(), "yaml: "))
		}
		if top := document.Content[0]; top.Kind != yaml.ScalarNode {
			if err := r.readItem(into, top, depth); err != nil {
				return err
			}
		}
	}
}

// offset returns where a node starts in the file.
func (r yamlReader) offset(y *yaml.Node) int {
	line := r.view[min(y.Line, len(r.view))-1]
	return min(line.start+y.Column-1, line.end)
}

// readItem adds a list item or a document to parent.
func (r yamlReader) readItem(parent *node, y *yaml.Node, depth int) error {
	n := &node{start: r.offset(y), afterColon: r.offset(y)}
	parent.add(n)
	return r.readValue(n, y, depth+1)
}

// readEntry adds a key and its value to parent.
func (r yamlReader) readEntry(parent *node, key, value *yaml.Node, depth int) error {
	token, label := r.locateScalar(key)
	n := &node{label: label, start: r.offset(key), afterColon: token.end}
	if rest := strings.TrimLeft(r.masked[token.end:], " "); strings.HasPrefix(rest, ":") {
		n.afterColon = len(r.masked) - len(rest) + 1
	}
	parent.add(n)
	return r.readValue(n, value, depth+1)
}

func (r yamlReader) readValue(n *node, y *yaml.Node, depth int) error {
	if depth > MaxDepth {
		return errTooDeep
	}
	if y.Anchor != "" {
		r.anchors[y] = n
	}
	switch y.Kind {
	case yaml.AliasNode:
		n.token = byteRange{r.offset(y), min(r.offset(y)+len("*")+len(y.Value), len(r.src))}
		n.alias = r.anchors[y.Alias]
		n.value = n.alias.scalar()
	case yaml.ScalarNode:
		r.readScalar(n, y, depth)
	default:
		return r.readCollection(n, y, depth)
	}
	return nil
}

func (r yamlReader) readScalar(n *node, y *yaml.Node, depth int) {
	n.token, n.value = r.locateScalar(y)
	if n.token.start == n.token.end {
		n.token = byteRange{n.afterColon, n.afterColon}
	}
	switch {
	case y.Tag == "!!null":
		n.value = ""
	case y.Style == 0 && strings.HasPrefix(n.value, "*"):
		// An alias whose anchor is gone has an unknown value, as a variable has.
		n.value = "${" + n.value[1:] + "}"
		n.alias = &node{start: n.start, afterColon: n.afterColon, token: n.token, value: n.value}
	case isBlockString(y):
		r.readEmbedded(n, y, depth)
	}
}

func isBlockString(y *yaml.Node) bool { return y.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 }

func (r yamlReader) readCollection(n *node, y *yaml.Node, depth int) error {
	n.flow = y.Style&yaml.FlowStyle != 0
	n.token = byteRange{r.offset(y), r.offset(y)}
	var err error
	if y.Kind == yaml.MappingNode {
		n.typ = mappingNode
		n.children = make([]*node, 0, len(y.Content)/2)
		for i := 0; i+1 < len(y.Content) && err == nil; i += 2 {
			err = r.readEntry(n, y.Content[i], y.Content[i+1], depth)
		}
	} else {
		n.typ = listNode
		n.children = make([]*node, 0, len(y.Content))
		for i := 0; i < len(y.Content) && err == nil; i++ {
			err = r.readItem(n, y.Content[i], depth)
		}
	}
	if err != nil {
		return err
	}
	if len(n.children) > 0 {
		n.token.end = max(n.token.end, n.children[len(n.children)-1].token.end)
	}
	if n.flow { // take in the closing bracket
		if rest := strings.TrimLeft(r.masked[n.token.end:], "{[, \t\r\n"); strings.HasPrefix(rest, "}") || strings.HasPrefix(rest, "]") {
			n.token.end = len(r.masked) - len(rest) + 1
		}
	}
	n.labelChildren(!r.template)
	return nil
}

// anchorsAndTags matches what may stand before a scalar, as in "&main !!str ".
var anchorsAndTags = regexp.MustCompile(`^(?:[&!][^\s,\]}]*\s*)+`)

// locateScalar finds a scalar's text, since the parser gives only where it
// starts. It also returns the value, with whatever the mask hid.
func (r yamlReader) locateScalar(y *yaml.Node) (token byteRange, value string) {
	start := r.offset(y)
	quoted := y.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0
	if y.Value == "" && !quoted {
		return byteRange{start, start}, ""
	}
	if y.Anchor != "" || y.Style&yaml.TaggedStyle != 0 {
		start += len(anchorsAndTags.FindString(r.masked[start:]))
	}
	var content byteRange // the token without its quotes or its "|" line
	switch {
	case quoted:
		token = byteRange{start, start + quotedLength(r.masked[start:])}
		content.start = min(start+1, token.end)
		content.end = max(token.end-1, content.start)
	case isBlockString(y):
		content = r.locateUnquoted(r.lines[r.lineAt(start)].end, y.Value)
		token = byteRange{start, content.end}
	default:
		content = r.locateUnquoted(start, y.Value)
		token = content
	}
	parsed := r.masked[content.start:content.end]
	partlyMasked := parsed != r.slice(content)
	if partlyMasked || strings.TrimSpace(parsed) == strings.TrimSpace(y.Value) {
		return token, strings.TrimSpace(r.slice(content))
	}
	return token, y.Value // it has escapes or folded lines
}

// locateUnquoted spans an unquoted value, which differs from its text only in spacing.
func (r yamlReader) locateUnquoted(from int, value string) byteRange {
	if !strings.Contains(value, "\n") && strings.HasPrefix(r.masked[from:], value) {
		return byteRange{from, from + len(value)}
	}
	found := byteRange{from, from}
	for word := range strings.FieldsSeq(value) {
		at := strings.Index(r.masked[found.end:], word)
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

// quotedLength returns the length of the quoted string that s starts with, or len(s) if it is not closed.
func quotedLength(s string) int {
	quote := s[0]
	for i := 1; i < len(s); i++ {
		switch {
		case quote == '"' && s[i] == '\\':
			i++
		case quote == '\'' && strings.HasPrefix(s[i:], "''"):
			i++
		case s[i] == quote:
			return i + 1
		}
	}
	return len(s)
}

var (
	startsLikeYAML = regexp.MustCompile(`^(?:\s*#.*\n)*\s*(?:---|- |[{\[]|["']?[\w./-]+["']?:\s)`)
	// keyOfYAML matches the keys whose text is meant to be YAML.
	keyOfYAML = regexp.MustCompile(`(?i)(^values|^patch|\.ya?ml)$`)
)

// readEmbedded parses a block string that holds YAML or JSON, where it stands.
// If it does not parse, it stays a scalar.
func (r yamlReader) readEmbedded(n *node, y *yaml.Node, depth int) {
	if r.embedding == maxEmbedding || !startsLikeYAML.MatchString(y.Value) {
		return
	}
	r.embedding++
	r.view = nil
	indent := -1 // that of the first line that is not blank
	for _, line := range r.lines[r.lineAt(n.token.start)+1 : r.lineAt(n.token.end)+1] {
		if text := r.masked[line.start:line.end]; indent < 0 && strings.TrimSpace(text) != "" {
			indent = indentOf(text)
		}
		r.view = append(r.view, byteRange{min(line.start+max(indent, 0), line.end), line.end})
	}
	n.typ = documentsNode
	err := r.readDocuments(n, depth)
	if err == nil && len(n.children) > 0 {
		return
	}
	n.typ = scalarNode
	n.children = nil
	if err != nil && keyOfYAML.MatchString(n.label) && mentionsImage(n.value) {
		r.brokenBlocks = append(r.brokenBlocks, n)
	}
}
