package pins

import (
	"path"
	"slices"
	"strings"
)

// Outline returns, for each line of a YAML or JSON file, the names of the
// document, keys and list items that it is in, outermost first. It returns nil
// for a file that does not parse.
func Outline(source string) [][]string {
	f := NewFile("any.yaml", source)
	if !f.isText() {
		return nil
	}
	f.indexLines()
	if f.readYAML() != nil {
		return nil
	}
	innermost := make([]*node, len(f.lines))
	for n := range f.root.all() {
		if line := f.lineAt(n.start); innermost[line] == nil || !n.parent.flow { // of "a: {b: c}", that is a
			innermost[line] = n
		}
	}
	outline := make([][]string, len(f.lines))
	var names []string
	for line, n := range innermost {
		if n != nil {
			names = n.names()
		}
		outline[line] = names
	}
	return outline
}

// names lists the labels from the file's top down to n. A label such as
// "Deployment/web" gives only "web", and a list item that is a scalar gives none.
func (n *node) names() []string {
	var names []string
	for ; n.parent != nil; n = n.parent {
		switch {
		case n.keyed():
			names = append(names, n.label)
		case n.typ != scalarNode && n.label != "" && n.label != n.child("kind").scalar():
			names = append(names, path.Base(n.label))
		}
	}
	slices.Reverse(names)
	return names
}

// commentMarks says what starts a comment, by a file's extension. It is "#" in all other files.
var commentMarks = map[string][]string{
	".tf": {"#", "//"}, ".tfvars": {"#", "//"}, ".hcl": {"#", "//"}, ".jsonnet": {"#", "//"}, ".libsonnet": {"#", "//"},
	".cue": {"//"}, ".bicep": {"//"}, ".bicepparam": {"//"}, ".json5": {"//"}, ".jsonc": {"//"},
	".go": {"//"}, ".js": {"//"}, ".ts": {"//"}, ".java": {"//"}, ".groovy": {"//"}, ".rs": {"//"},
	".json": {}, ".md": {},
}

// WithoutComment returns a line of the named file up to its comment. A comment
// starts the line or follows a space, outside quotes. "#!" starts none.
func WithoutComment(file, line string) string {
	if !containsAny(line, "#", "//") || strings.HasPrefix(line, "#!") {
		return line
	}
	marks, listed := commentMarks[strings.ToLower(path.Ext(file))]
	if !listed {
		marks = []string{"#"}
	}
	for i := 0; i < len(line); i++ {
		afterSpace := i == 0 || line[i-1] == ' ' || line[i-1] == '\t'
		startsComment := func(mark string) bool { return strings.HasPrefix(line[i:], mark) }
		if afterSpace && slices.ContainsFunc(marks, startsComment) {
			return line[:i]
		}
		isQuote := line[i] == '"' || line[i] == '\''
		if isQuote && (i == 0 || !isAlphanumeric(line[i-1])) {
			i += quotedLength(line[i:]) - 1
		}
	}
	return line
}
