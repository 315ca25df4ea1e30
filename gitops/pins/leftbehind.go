package pins

import (
	"slices"
	"strings"
)

// leavesBehind reports whether something that a commit wrote in a file, other
// than its pins, comments and layout, is still in the reverted file.
func leavesBehind(file ChangedFile, result *File, relations relations, swaps swapTable) bool {
	switch {
	case file.After == nil: // the commit deleted the file
		return result == nil
	case result == nil || sameContent(result, file.Before):
		return false
	case !file.Before.isText() || !file.After.isText() || !result.isText():
		return true
	}
	versions := []*File{file.Before, file.After, withoutPinChanges(file, relations, swaps), result}
	asYAML := !slices.ContainsFunc(versions, func(f *File) bool { return !f.isParsedYAML() })
	said := make([][]string, len(versions))
	for i, f := range versions {
		if same := slices.Index(versions, f); same < i {
			said[i] = said[same]
		} else if asYAML {
			said[i] = append(f.statements(f.root, nil), f.templateLines()...)
		} else {
			said[i] = f.codeLines()
		}
	}
	return outlasts(said[0], said[1], said[2], said[3])
}

func (f *File) isParsedYAML() bool {
	return f.format.isYAML() && f.load() == nil && len(f.root.children) > 0
}

// withoutPinChanges returns a file as the commit would have left it, had it moved no pin.
func withoutPinChanges(file ChangedFile, relations relations, swaps swapTable) *File {
	file.Now = file.After
	r, _ := newReverter(file)
	if _, err := r.locateMoves(relations); err != nil {
		return file.After
	}
	r.moves = slices.DeleteFunc(r.moves, func(m plannedMove) bool { return m.now == nil })
	result, err := r.revert(swaps)
	if err != nil || result == nil {
		return file.After
	}
	return result
}

// outlasts reports whether result still shows the change from before to after.
// Each is a list of statements, and withoutPins is the change less its pins. A
// setting that has since moved to a third value counts, because the old version
// never ran with that one either.
func outlasts(before, after, withoutPins, result []string) bool {
	if slices.Equal(before, result) {
		return false
	}
	// gained counts how much more often a version makes each statement than before did.
	gained := func(version []string) map[string]int {
		count := map[string]int{}
		for _, s := range version {
			count[s]++
		}
		for _, s := range before {
			count[s]--
		}
		return count
	}
	remaining := gained(result)
	onlyReordered := !slices.Equal(before, withoutPins)
	for s, n := range gained(withoutPins) {
		stillAddedOrRemoved := n*remaining[s] > 0
		if stillAddedOrRemoved {
			return true
		}
		onlyReordered = onlyReordered && n == 0
	}
	for s, n := range gained(after) {
		if n > 0 && remaining[s] > 0 {
			return true
		}
	}
	return onlyReordered
}

// statements appends what the YAML under n says, as "path=value" for each value.
// Two versions give the same list when only comments, quoting or layout differ.
func (f *File) statements(n *node, found []string) []string {
	if n.typ != scalarNode && len(n.children) > 0 {
		children := n.children
		if n.typ == mappingNode { // the order of keys says nothing
			children = slices.SortedStableFunc(slices.Values(children), func(a, b *node) int { return strings.Compare(a.label, b.label) })
		}
		for _, c := range children {
			found = f.statements(c, found)
		}
		return found
	}
	written := f.slice(n.token)
	switch {
	case n.alias != nil, n.value == "":
		return append(found, n.path()+"="+written)
	case written == n.value && !survivesUnquoted(n.value):
		return append(found, n.path()+"=!"+n.value) // 1.20 is not "1.20"
	}
	return append(found, n.path()+"="+n.value)
}

// templateLines lists the lines that hold template actions, each with the key that follows it.
func (f *File) templateLines() []string {
	var found []string
	masked, unmasked := f.maskTemplate(), maskNonASCII(f.src)
	withKey := 0 // how many of found have their key
	for i, line := range f.lines {
		text := f.trimmedLine(i)
		isTemplateComment := strings.HasPrefix(strings.TrimLeft(text, "{- "), "/*")
		if text == "" || f.isCommentLine(i) || isTemplateComment {
			continue
		}
		if key, _, ok := strings.Cut(text, ":"); ok {
			for ; withKey < len(found); withKey++ {
				found[withKey] += " before " + key
			}
		}
		if !slices.Equal(masked[line.start:line.end], unmasked[line.start:line.end]) {
			found = append(found, text)
		}
	}
	return found
}

// codeLines lists the lines that are neither blank nor comments.
func (f *File) codeLines() []string {
	f.indexLines()
	var lines []string
	for i, line := range f.lines {
		if f.trimmedLine(i) != "" && !f.isCommentLine(i) {
			lines = append(lines, strings.TrimRight(f.slice(line), " \t"))
		}
	}
	return lines
}
