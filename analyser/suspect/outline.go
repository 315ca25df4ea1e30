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
			if key, kind := entry(code); key == "kind" {
				o.objects = append(o.objects, ObjectType{previous.apiGroup(), kind})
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
	if key, name := entry(code); key == "name" {
		switch {
		case next.isListItem():
			next.name = name
		case next.outer.isListItem():
			next.outer.name = name
		case strings.Contains(next.outer.code, "metadata"):
			next.outer.outer.name = name
		}
	}
	return next
}

func (b *Block) isListItem() bool { return strings.HasPrefix(b.code, "- ") || b.code == "{" }

func (b *Block) apiGroup() string {
	key, value := entry(b.code)
	group, _, hasGroup := strings.Cut(value, "/")
	if key != "apiVersion" || !hasGroup {
		return ""
	}
	return group
}

// entry takes a line of YAML or JSON such as `- name: "web"` apart. Both are empty if it has no key.
func entry(code string) (key, value string) {
	key, value, found := strings.Cut(strings.TrimPrefix(code, "- "), ":")
	if !found || strings.Contains(key, " ") || value != "" && value[0] != ' ' {
		return "", ""
	}
	value, _, _ = strings.Cut(value, " #")
	return strings.Trim(key, `"'`), strings.Trim(value, ` "',`)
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
		key, value := entry(at.code)
		holdsOthers := value == "" || strings.ContainsAny(value[:1], "{[|>&") && !strings.HasPrefix(value, "{{")
		if key != "" && holdsOthers {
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
