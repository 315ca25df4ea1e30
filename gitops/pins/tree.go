package pins

import (
	"iter"
	"strconv"
	"strings"
)

type nodeType uint8

const (
	scalarNode nodeType = iota // its children, if any, are pins within its text
	mappingNode
	listNode
	documentsNode // a file, or a block string that holds YAML
)

// A node is a value, with the key that leads to it. Offsets are into the file:
//
//	tag:   "1.2"  # why
//	^   ^  ^^^^^
//	|   |  token
//	|   afterColon
//	start
type node struct {
	parent   *node
	children []*node
	label    string // the key, or what a list item is called
	index    int    // among its siblings
	repeat   int    // how many earlier siblings have its label

	start      int // of the key; of the value if there is none
	afterColon int
	token      byteRange
	value      string // of a scalar, decoded
	rest       string // of a scalar that has children: the words that are not pins
	alias      *node  // the anchored node, if this one is an alias

	place     *place // the pin that it is part of or stands for
	typ       nodeType
	flow      bool // written in brackets
	duplicate bool // its key occurs twice, and no template chooses between them
	aliased   bool // a pin's key is an alias of it
}

// keyed reports whether n is the value of a key, rather than a list item or a document.
func (n *node) keyed() bool { return n.parent != nil && n.parent.typ == mappingNode }

func (n *node) add(child *node) {
	child.parent = n
	child.index = len(n.children)
	n.children = append(n.children, child)
}

// child returns the first child with a label. Like scalar, it accepts a nil node.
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

// scalar returns n's value, or "" if n is nil or no scalar.
func (n *node) scalar() string {
	if n == nil || n.typ != scalarNode {
		return ""
	}
	return n.value
}

// withoutPins returns a scalar's value without the pins within it.
func (n *node) withoutPins() string {
	if len(n.children) == 0 {
		return n.value
	}
	return n.rest
}

// written returns the node that has n's text: n, or the one that it is an alias of.
func (n *node) written() *node {
	if n.alias != nil {
		return n.alias
	}
	return n
}

// key returns the key that says what n is: its own, its list's or its name/value pair's name.
func (n *node) key() string {
	switch {
	case n.parent == nil:
		return ""
	case !n.keyed():
		return n.parent.key()
	case n.label == "value" && n.parent.parent.typ == listNode:
		return n.parent.label
	}
	return n.label
}

// entryValue returns the scalar that a mapping's entry or a name/value pair holds, or nil.
func (n *node) entryValue() *node {
	if n != nil && !n.keyed() {
		n = n.child("value")
	}
	if n == nil || n.written().typ != scalarNode {
		return nil
	}
	return n
}

// path returns the keys and item names that lead to n, as in ".containers[web].image".
// The second of two siblings with one label gets "#2".
func (n *node) path() string {
	if n.parent == nil {
		return ""
	}
	step := n.label
	if n.repeat > 0 {
		step += "#" + strconv.Itoa(n.repeat+1)
	}
	switch {
	case n.keyed():
		step = "." + step
	case n.parent.typ != documentsNode || step != "":
		step = "[" + step + "]"
	}
	return n.parent.path() + step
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

// leaves calls visit with each scalar under n, and with prefix and the keys that lead to it from n.
func (n *node) leaves(prefix string, visit func(keys string, leaf *node)) {
	if n.typ == scalarNode {
		visit(prefix, n)
		return
	}
	for _, c := range n.children {
		if c.keyed() {
			c.leaves(prefix+"/"+c.label, visit)
		} else {
			c.leaves(prefix+"/", visit)
		}
	}
}

// maxLabel bounds an item's name, which is repeated in the path of everything under it.
const maxLabel = 256

// labelChildren names n's items, and numbers the children that share a label.
// With markDuplicates, a key that occurs twice is marked as such.
func (n *node) labelChildren(markDuplicates bool) {
	last := map[string]*node{}
	for _, c := range n.children {
		if n.typ != mappingNode {
			label := itemLabel(c)
			c.label = strings.ToValidUTF8(label[:min(len(label), maxLabel)], "")
		}
		if previous := last[c.label]; previous != nil {
			c.repeat = previous.repeat + 1
			c.duplicate = markDuplicates && n.typ == mappingNode
			previous.duplicate = c.duplicate
		}
		last[c.label] = c
	}
}

// namingKeys are what list items are known by, best first.
var namingKeys = []string{"name", "slug", "id", "key", "path", "display_name"}

// itemLabel says what a list item or a document is called, if anything.
func itemLabel(n *node) string {
	if n.typ == scalarNode {
		return scalarLabel(n.value)
	}
	if target := n.child("target"); target != nil && n.child("patch") != nil {
		return target.child("kind").scalar() + "/" + target.child("name").scalar()
	}
	if kind := n.child("kind").scalar(); kind != "" && n.child("name") == nil {
		return strings.TrimSuffix(kind+"/"+n.child("metadata").child("name").scalar(), "/")
	}
	if n.parent.typ == listNode {
		for _, key := range namingKeys {
			if name := n.child(key).scalar(); name != "" {
				return name
			}
		}
	}
	return ""
}

// scalarLabel names a list item by the part that outlasts a change of version:
// "--image" for "--image=web:1", and "web" for "web:1".
func scalarLabel(value string) string {
	if flag, _, found := strings.Cut(value, "="); found && !strings.Contains(flag, "\n") {
		return flag
	}
	if strings.ContainsAny(value, " \n{") {
		return ""
	}
	if address, ok := parseAddress(value); ok {
		return address.unversioned
	}
	return SplitReference(value).Name
}
