package pins

import (
	"sort"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

// A bump usually changes nothing but a few words within values, and then both
// versions of a file have the same tree. Copying it is far quicker than parsing again.

// A wordChange spans a word of one version that is different in the other.
type wordChange struct {
	byteRange
	shift int // how much longer the other version is up to the end of this word
}

// readLike gives f a copy of its twin's tree, with its own offsets and values.
// It reports false, and leaves f unread, if the two may differ in structure.
func (f *File) readLike(twin *File) bool {
	if twin == nil || twin.root == nil || !twin.format.isYAML() {
		return false
	}
	if len(twin.brokenBlocks) > 0 || mayBeTemplate(twin.src) {
		return false
	}
	changes, ok := wordChanges(twin, f)
	if !ok {
		return false
	}
	c := treeCopier{from: twin, to: f, changes: changes, placed: make([]bool, len(changes))}
	root, ok := c.copy(twin.root)
	for i, change := range changes {
		ok = ok && (c.placed[i] || twin.isCommentLine(twin.lineAt(change.start)))
	}
	if ok {
		f.root = root
	}
	return ok
}

// wordChanges lists how b differs from a, if each line differs in at most one word with a digit.
func wordChanges(a, b *File) (changes []wordChange, ok bool) {
	if len(a.lines) != len(b.lines) {
		return nil, false
	}
	shift := 0
	for i, line := range a.lines {
		if b.lines[i].start != line.start+shift { // the line ends differ
			return nil, false
		}
		x, y := a.slice(line), b.slice(b.lines[i])
		if x == y {
			continue
		}
		start, fromEnd := aroundChangedWord(x, y)
		from, to := x[start:len(x)-fromEnd], y[start:len(y)-fromEnd]
		if !isNumberedWord(from) || !isNumberedWord(to) {
			return nil, false
		}
		shift += len(to) - len(from)
		changes = append(changes, wordChange{byteRange{line.start + start, line.end - fromEnd}, shift})
	}
	return changes, true
}

// aroundChangedWord returns how many bytes of whole words two lines share at their start and at their end.
func aroundChangedWord(x, y string) (atStart, atEnd int) {
	shorter := min(len(x), len(y))
	for i := 0; i < shorter && x[i] == y[i]; i++ {
		if !inToken(x[i]) {
			atStart = i + 1
		}
	}
	for i := 1; i <= shorter-atStart && x[len(x)-i] == y[len(y)-i]; i++ {
		if !inToken(x[len(x)-i]) {
			atEnd = i
		}
	}
	return atStart, atEnd
}

// isNumberedWord reports whether s is a word such as "v1.2-rc1", which means nothing special to YAML.
func isNumberedWord(s string) bool {
	if s == "" || !lex.IsAlphanumeric(s[0]) || !strings.ContainsAny(s, "0123456789") {
		return false
	}
	return !strings.ContainsFunc(s, func(r rune) bool { return r > '~' || !inToken(byte(r)) })
}

type treeCopier struct {
	from, to *File
	changes  []wordChange
	placed   []bool // for each change, whether it is within a value
}

// firstAfter returns the index of the first change that ends after an offset.
func (c treeCopier) firstAfter(offset int) int {
	return sort.Search(len(c.changes), func(i int) bool { return c.changes[i].end > offset })
}

func (c treeCopier) offset(in int) int {
	if i := c.firstAfter(in); i > 0 {
		return in + c.changes[i-1].shift
	}
	return in
}

// copy returns n as the reader would have made it for the other version. It
// fails on an alias, and on a changed value that has escapes or several lines.
func (c treeCopier) copy(n *node) (*node, bool) {
	out := &node{
		typ: n.typ, flow: n.flow, duplicate: n.duplicate, label: n.label, repeat: n.repeat, value: n.value,
		start: c.offset(n.start), afterColon: c.offset(n.afterColon), token: byteRange{c.offset(n.token.start), c.offset(n.token.end)},
	}
	if n.typ == scalarNode {
		i := c.firstAfter(n.token.start)
		if i == len(c.changes) || c.changes[i].start >= n.token.end {
			return out, n.alias == nil
		}
		c.placed[i] = true
		written := c.from.slice(n.token)
		out.value = strings.Trim(c.to.slice(out.token), `"'`)
		isVerbatim := strings.Trim(written, `"'`) == n.value && !strings.ContainsAny(written, "\\\n")
		return out, isVerbatim && n.alias == nil
	}
	out.children = make([]*node, 0, len(n.children))
	for _, child := range n.children {
		copied, ok := c.copy(child)
		if !ok {
			return nil, false
		}
		if n.typ != mappingNode {
			copied.repeat = 0
		}
		out.add(copied)
	}
	if n.typ != mappingNode { // an item may be named after a changed value
		out.labelChildren(false)
	}
	return out, true
}
