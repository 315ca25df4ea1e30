package suspect

import (
	"slices"
	"strings"
)

// A Block is a line of a file, and what is indented below it: a key with its
// settings, a test, a function or a resource. Going by indentation alone serves
// for formatted code in any language, and for templates that do not parse.
type Block struct {
	// code is its first line, without the spaces around it. It is empty for a whole document.
	code  string
	depth int
	// name is what a document's metadata or a list item calls itself.
	name  string
	outer *Block
}

// An ObjectType is a Kubernetes object's. Group is empty unless the line above the kind gives it.
type ObjectType struct{ Group, Kind string }

// An outline says what each line of a file belongs to.
type outline struct {
	// blocks holds the innermost one of each line.
	blocks  []*Block
	objects []ObjectType
}

func outlineOf(content string) outline {
	var o outline
	open := &Block{depth: -1}
	for line := range strings.Lines(content) {
		code := strings.TrimSpace(line)
		switch {
		case strings.HasPrefix(line, "---"):
			open = &Block{depth: -1}
		case !isIndentedFreely(code):
			previous := open
			open = open.followedBy(line, code)
			switch key, _ := cutKey(code); key {
			case "kind":
				o.objects = append(o.objects, ObjectType{previous.apiGroup(), open.value()})
			case "name":
				open.passNameOn()
			}
		}
		o.blocks = append(o.blocks, open)
	}
	return o
}

// isIndentedFreely is true of blank lines, comments and a template's actions.
func isIndentedFreely(code string) bool {
	return code == "" || code[0] == '#' || strings.HasPrefix(code, "//") || strings.HasPrefix(code, "{{")
}

// followedBy returns the block of the line that comes after b's first.
func (b *Block) followedBy(line, code string) *Block {
	next := &Block{code: code, depth: len(line) - len(strings.TrimLeft(line, " \t")), outer: b}
	if strings.HasPrefix(code, "- ") {
		next.depth++ // a list may be indented as far as its key
	}
	for next.outer.depth >= next.depth {
		next.outer = next.outer.outer
	}
	return next
}

// passNameOn gives the name that b's line sets to the list item or document that it is of.
func (b *Block) passNameOn() {
	switch {
	case b.isListItem():
		b.name = b.value()
	case b.outer.isListItem():
		b.outer.name = b.value()
	case strings.Contains(b.outer.code, "metadata"):
		b.outer.outer.name = b.value()
	}
}

func (b *Block) isListItem() bool { return strings.HasPrefix(b.code, "- ") || b.code == "{" }

func (b *Block) apiGroup() string {
	key, _ := cutKey(b.code)
	group, _, hasGroup := strings.Cut(b.value(), "/")
	if key != "apiVersion" || !hasGroup {
		return ""
	}
	return group
}

// cutKey takes a line of YAML or JSON such as `- name: "web"` apart at its colon. Both are empty if it has no key.
func cutKey(code string) (key, rest string) {
	key, rest, found := strings.Cut(strings.TrimPrefix(code, "- "), ":")
	if !found || strings.Contains(key, " ") || rest != "" && rest[0] != ' ' {
		return "", ""
	}
	return strings.Trim(key, `"`), rest
}

// value returns what follows the key on b's line, without quotes or a comment.
func (b *Block) value() string {
	_, rest := cutKey(b.code)
	rest, _, _ = strings.Cut(rest, " #")
	return strings.Trim(rest, ` "',`)
}

// holdingKey returns the key on b's line if other keys may be under it, and otherwise "".
func (b *Block) holdingKey() string {
	key, _ := cutKey(b.code)
	value := b.value()
	isScalar := value != "" && !strings.ContainsAny(value[:1], "{[|>&") || strings.HasPrefix(value, "{{")
	if isScalar {
		return ""
	}
	return key
}

// Section returns b, or the block around it if that has the same keys.
func (b *Block) Section() *Block {
	if b.outer != nil && b.name == "" && b.holdingKey() == "" {
		return b.outer
	}
	return b
}

// at returns the block of a line, numbered from 1, or nil.
func (o outline) at(line int) *Block {
	if line < 1 || line > len(o.blocks) {
		return nil
	}
	return o.blocks[line-1]
}

// Keys returns the name of a manifest's document, and the keys and list items that hold b's line:
//
//	["web", "spec", "containers", "nginx"]
func (b *Block) Keys() []string {
	var keys []string
	for at := b; at != nil; at = at.outer {
		if key := at.holdingKey(); key != "" {
			keys = append(keys, key)
		}
		if at.name != "" {
			keys = append(keys, at.name)
		}
	}
	slices.Reverse(keys)
	return keys
}

// Title returns the first that declared finds on the line of b, or of a block around it.
func (b *Block) Title(declared func(code string) string) string {
	for at := b; at != nil; at = at.outer {
		if title := declared(at.code); title != "" {
			return title
		}
	}
	return ""
}
