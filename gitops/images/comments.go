package images

import (
	"slices"
	"strings"
)

// commentsAbove returns the range of comment lines directly above n's line.
func (f *File) commentsAbove(n *node) (first, limit int) {
	limit = f.lineAt(n.start)
	first = limit
	for first > 0 && strings.HasPrefix(f.trimmed(first-1), "#") {
		first--
	}
	return first, limit
}

// comments returns those lines, trimmed.
func (f *File) comments(n *node) []string {
	var lines []string
	if n != nil {
		for line, limit := f.commentsAbove(n); line < limit; line++ {
			lines = append(lines, f.trimmed(line))
		}
	}
	return lines
}

// beside spans the comment, or the trailing space, on the line where n's key or value ends.
func (f *File) beside(n *node) span {
	from := n.lead
	if n.kind == scalar || n.flow {
		from = n.token.end
	}
	end := max(from, f.lines[f.lineAt(from)].end)
	rest := f.src[from:end]
	if at := strings.Index(strings.ReplaceAll(rest, "\t", " "), " #"); at >= 0 {
		rest = rest[:at]
	}
	return span{from + len(strings.TrimRight(rest, " \t")), end}
}

// strays counts the comment lines that stand above none of the places' keys. One
// that is a stray on only one side was not added or removed: a key came between.
func (f *File) strays(places []*Place) map[string]int {
	attached := map[int]bool{}
	for _, p := range places {
		nodes := p.nodes()
		for _, field := range p.fields {
			nodes = append(nodes, field.entry)
		}
		for _, n := range nodes {
			if n != nil {
				for line, limit := f.commentsAbove(n); line < limit; line++ {
					attached[line] = true
				}
			}
		}
	}
	count := map[string]int{}
	for line := range f.lines {
		if text := f.trimmed(line); strings.HasPrefix(text, "#") && !attached[line] {
			count[text]++
		}
	}
	return count
}

// removedComments returns the lines above an old key that are not still in the file elsewhere.
func (r *reverter) removedComments(before *node) string {
	var lines strings.Builder
	for line, limit := r.before.commentsAbove(before); line < limit; line++ {
		if text := r.before.trimmed(line); r.strays.after[text] <= r.strays.before[text] {
			lines.WriteString(r.before.slice(r.before.lines[line]) + "\n")
		}
	}
	return lines.String()
}

// restoreComments undoes what the change did to the comments of the restored
// keys. Comments that someone has rewritten since stay as they are.
func (r *reverter) restoreComments() {
	// Above a line that starts a list item, the item and its first key compete; the item comes first.
	above, beside := map[int]bool{}, map[int]bool{}
	rewritten := newCoverage(r.edits)
	for _, n := range r.remarked {
		if line := r.now.lineAt(n.now.start); !above[line] {
			above[line] = true
			r.restoreAbove(n)
		}
		if n.before == nil || n.after == nil {
			continue
		}
		old, bad, target := r.before.slice(r.before.beside(n.before)), r.after.slice(r.after.beside(n.after)), r.now.beside(n.now)
		ownsLine := n.now.kind == scalar || n.now.keyed() || n.now.flow
		if old != bad && r.now.slice(target) == bad && ownsLine && !beside[target.start] && !rewritten.overlaps(target) {
			beside[target.start] = true
			r.edits = append(r.edits, edit{target, old})
		}
	}
}

func (r *reverter) restoreAbove(n versions[*node]) {
	old, bad, current := r.before.comments(n.before), r.after.comments(n.after), r.now.comments(n.now)
	if slices.Equal(old, bad) || slices.Equal(old, current) {
		return
	}
	// Later comments may stand above or below the change's own.
	at := len(current) - len(bad)
	if at > 0 && !slices.Equal(current[at:], bad) {
		at = 0
	}
	if at < 0 || !slices.Equal(current[at:at+len(bad)], bad) {
		return
	}
	first, _ := r.now.commentsAbove(n.now)
	first += at
	var with strings.Builder
	for i, text := range bad {
		if r.strays.before[text] > r.strays.after[text] && !slices.Contains(old, text) {
			with.WriteString(r.now.slice(r.now.between(first+i, first+i+1)))
		}
	}
	if n.before != nil {
		with.WriteString(r.now.adopt(r.removedComments(n.before), r.shift(n.before, n.now)))
	}
	r.edits = append(r.edits, edit{r.now.between(first, first+len(bad)), with.String()})
}
