package pins

import (
	"slices"
	"strings"
)

// commentsAbove returns the range of comment lines directly above n's line.
func (f *File) commentsAbove(n *node) (first, limit int) {
	limit = f.lineAt(n.start)
	first = limit
	for first > 0 && f.isCommentLine(first-1) {
		first--
	}
	return first, limit
}

func (f *File) isCommentLine(line int) bool {
	text := f.trimmedLine(line)
	return text != "" && WithoutComment(f.path, text) == ""
}

// commentTexts returns the comment lines directly above n, trimmed. It accepts a nil node.
func (f *File) commentTexts(n *node) []string {
	var lines []string
	if n != nil {
		for line, limit := f.commentsAbove(n); line < limit; line++ {
			lines = append(lines, f.trimmedLine(line))
		}
	}
	return lines
}

// commentBeside spans the comment, or the trailing space, on the line where n's key or value ends.
func (f *File) commentBeside(n *node) byteRange {
	from := n.afterColon
	if n.typ == scalarNode || n.flow {
		from = n.token.end
	}
	end := max(from, f.lines[f.lineAt(from)].end)
	code, _, _ := strings.Cut(strings.ReplaceAll(f.src[from:end], "\t", " "), " #")
	return byteRange{from + len(strings.TrimRight(code, " ")), end}
}

// revisionBeside returns the commit or release that starts the comment beside one of an image's keys, or "".
func (f *File) revisionBeside(p *place) string {
	for _, field := range slices.Backward(p.fields) {
		comment := strings.TrimLeft(f.slice(f.commentBeside(field.value.written())), " \t#")
		first, _, _ := strings.Cut(comment, " ")
		if p.kind == Image && isVersion(first) && strings.ContainsAny(first, "0123456789") {
			return first
		}
	}
	return ""
}

// countOtherComments counts, by their text, the comment lines that stand above
// none of the places' keys. A comment that is among these on only one side of
// the change was not added or removed: another key came between it and the pin.
func (f *File) countOtherComments(places []*place) map[string]int {
	abovePlace := map[int]bool{}
	for _, p := range places {
		nodes := p.nodes()
		for _, field := range p.fields {
			nodes = append(nodes, field.entry)
		}
		for _, n := range nodes {
			if n != nil {
				for line, limit := f.commentsAbove(n); line < limit; line++ {
					abovePlace[line] = true
				}
			}
		}
	}
	count := map[string]int{}
	for line := range f.lines {
		if f.isCommentLine(line) && !abovePlace[line] {
			count[f.trimmedLine(line)]++
		}
	}
	return count
}

// otherCommentsGained returns how many more times a comment stands apart from
// the moved pins after the change than before it.
func (r *reverter) otherCommentsGained(text string) int {
	if r.otherComments.before == nil {
		var before, after []*place
		for _, m := range r.moves {
			before = append(before, m.before)
			after = append(after, m.after)
		}
		r.otherComments.before = r.before.countOtherComments(before)
		r.otherComments.after = r.after.countOtherComments(after)
	}
	return r.otherComments.after[text] - r.otherComments.before[text]
}

// removedComments returns the lines above an old key that are not still in the file elsewhere.
func (r *reverter) removedComments(before *node) string {
	var lines strings.Builder
	for line, limit := r.before.commentsAbove(before); line < limit; line++ {
		if r.otherCommentsGained(r.before.trimmedLine(line)) <= 0 {
			lines.WriteString(r.before.slice(r.before.lines[line]) + "\n")
		}
	}
	return lines.String()
}

// restoreComments undoes what the change did to the comments of the restored
// keys. Comments that someone has rewritten since stay as they are.
func (r *reverter) restoreComments() {
	// A list item and its first key share a line, and its comments are restored once.
	doneAbove := map[int]bool{}  // by line
	doneBeside := map[int]bool{} // by offset
	rewritten := editedRanges(r.edits)
	for _, n := range r.commented {
		if line := r.now.lineAt(n.now.start); !doneAbove[line] {
			doneAbove[line] = true
			r.restoreCommentsAbove(n)
		}
		e, ok := r.editBeside(n)
		if ok && !doneBeside[e.start] && !rewritten.overlaps(e.byteRange) {
			doneBeside[e.start] = true
			r.edits = append(r.edits, e)
		}
	}
}

// editBeside returns the edit that restores the comment beside a node, if that needs one.
func (r *reverter) editBeside(n threeWay[*node]) (replacement, bool) {
	// The comment on a list item's first line is its first key's.
	isBlockItem := n.now.typ != scalarNode && !n.now.keyed() && !n.now.flow
	if n.before == nil || n.after == nil || isBlockItem {
		return replacement{}, false
	}
	old := r.before.slice(r.before.commentBeside(n.before))
	changed := r.after.slice(r.after.commentBeside(n.after))
	target := r.now.commentBeside(n.now)
	return replacement{target, old}, old != changed && r.now.slice(target) == changed
}

func (r *reverter) restoreCommentsAbove(n threeWay[*node]) {
	old, changed, current := r.before.commentTexts(n.before), r.after.commentTexts(n.after), r.now.commentTexts(n.now)
	if slices.Equal(old, changed) || slices.Equal(old, current) {
		return
	}
	// Later comments may stand above or below the change's own.
	at := len(current) - len(changed)
	if at > 0 && !slices.Equal(current[at:], changed) {
		at = 0
	}
	if at < 0 || !slices.Equal(current[at:at+len(changed)], changed) {
		return
	}
	first, _ := r.now.commentsAbove(n.now)
	first += at
	var with strings.Builder
	for i, text := range changed {
		// This one stood elsewhere before the change, so the change did not write it.
		if r.otherCommentsGained(text) < 0 && !slices.Contains(old, text) {
			with.WriteString(r.now.slice(r.now.lineRange(first+i, first+i+1)))
		}
	}
	if n.before != nil {
		with.WriteString(r.now.fitLines(r.removedComments(n.before), r.shift(n.before, n.now)))
	}
	r.edits = append(r.edits, replacement{r.now.lineRange(first, first+len(changed)), with.String()})
}
