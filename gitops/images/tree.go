package images

import (
	"iter"
	"strings"
)

type kind int

const (
	scalar kind = iota // its children, if any, are references within the text
	mapping
	list
	documents // a file, or a block string that holds YAML
)

// A node is a value, with the key that leads to it.
type node struct {
	parent   *node
	children []*node
	kind     kind
	label    string // the key, or what a list item is called
	index    int    // among its siblings
	repeat   int    // how many earlier siblings have its label
	shadowed bool   // its key occurs twice, and no template chooses between them
	flow     bool   // written in brackets
	start    int    // of the key; of the value if there is none
	lead     int    // just after the key's colon
	token    span   // the value as written, with its quotes
	value    string
	alias    *node
	anchors  bool   // an image's key is an alias of it
	place    *Place // the image that it is part of or stands for
}

func (n *node) keyed() bool { return n.parent != nil && n.parent.kind == mapping }

func (n *node) add(child *node) {
	child.parent, child.index = n, len(n.children)
	n.children = append(n.children, child)
}

// child returns the first child with a label. Like text, it accepts a nil node.
func (n *node) child(label string) *node {
	if n != nil {
		for _, c := range n.children {
			if c.label == label {
				return c
			}
		}
	}
	return nil
}

func (n *node) text() string {
	if n == nil || n.kind != scalar {
		return ""
	}
	return n.value
}

// all yields n and everything under it, in the file's order.
func (n *node) all() iter.Seq[*node] {
	return func(yield func(*node) bool) { n.walk(yield) }
}

func (n *node) walk(yield func(*node) bool) bool {
	if !yield(n) {
		return false
	}
	for _, c := range n.children {
		if !c.walk(yield) {
			return false
		}
	}
	return true
}

// leaves calls visit with each scalar under n and the keys that lead to it from n.
func (n *node) leaves(keys string, visit func(keys string, leaf *node)) {
	if n.kind == scalar {
		visit(keys, n)
		return
	}
	for _, c := range n.children {
		if c.keyed() {
			c.leaves(keys+"/"+c.label, visit)
		} else {
			c.leaves(keys+"/", visit)
		}
	}
}

// namingKeys are what list items are known by, best first.
var namingKeys = []string{"name", "slug", "id", "key", "path", "display_name"}

// itemLabel says what a list item or a document is called, if anything.
func itemLabel(n *node) string {
	if n.kind == scalar {
		if flag, _, found := strings.Cut(n.value, "="); found && !strings.Contains(flag, "\n") {
			return flag
		}
		if strings.ContainsAny(n.value, " \n{") {
			return ""
		}
		return split(n.value).name
	}
	if target := n.child("target"); target != nil && n.child("patch") != nil {
		return target.child("kind").text() + "/" + target.child("name").text()
	}
	if kind := n.child("kind").text(); kind != "" && n.child("name") == nil {
		return strings.TrimSuffix(kind+"/"+n.child("metadata").child("name").text(), "/")
	}
	if n.parent.kind == list {
		for _, key := range namingKeys {
			if name := n.child(key).text(); name != "" {
				return name
			}
		}
	}
	return ""
}
