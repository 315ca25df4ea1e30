package images

import (
	"slices"
	"strings"
)

// Meaning lists what a YAML file says, one statement for each value, so that two
// versions compare equal when only comments, quoting or layout differ. Template
// actions are statements too. It reports false for a file that does not parse.
func Meaning(src []byte) ([]string, bool) {
	f, err := parse(string(src))
	if err != nil || len(f.root.children) == 0 {
		return nil, false
	}
	return append(f.statements(f.root, nil), f.actions()...), true
}

func (f *File) statements(n *node, found []string) []string {
	switch {
	case n.kind == mapping && len(n.children) > 0:
		// The order of keys says nothing.
		for _, c := range slices.SortedStableFunc(slices.Values(n.children), func(a, b *node) int { return strings.Compare(a.label, b.label) }) {
			found = f.statements(c, found)
		}
		return found
	case n.kind != scalar && len(n.children) > 0:
		for _, c := range n.children {
			found = f.statements(c, found)
		}
		return found
	case n.alias != nil, n.value == "":
		return append(found, pathTo(n)+"="+f.slice(n.token))
	case !survivesUnquoted(n.value) && f.slice(n.token) == n.value:
		return append(found, pathTo(n)+"=!"+n.value) // 1.20 is not "1.20"
	}
	return append(found, pathTo(n)+"="+n.value)
}

// actions lists the lines that the mask hid from the parser, each with the key that follows it.
func (f *File) actions() []string {
	var found []string
	masked, unmasked := f.masked(), plain(f.src)
	pending := 0
	for i, l := range f.lines {
		text := f.trimmed(i)
		if text == "" || strings.HasPrefix(text, "#") || strings.HasPrefix(strings.TrimLeft(text, "{- "), "/*") {
			continue
		}
		if key, _, ok := strings.Cut(text, ":"); ok {
			for ; pending < len(found); pending++ {
				found[pending] += " before " + key
			}
		}
		if !slices.Equal(masked[l.start:l.end], unmasked[l.start:l.end]) {
			found = append(found, text)
		}
	}
	return found
}
