package pins

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

// fromKey labels a Dockerfile's base image.
const fromKey = "FROM"

var (
	// fromLine matches "FROM --platform=linux/amd64 golang:1.24 AS build".
	fromLine = regexp.MustCompile(`(?i)^FROM\s+(?:--\S+\s+)*(\S+)`)
	// declarations may stand before an assignment's key.
	declarations = []string{"-", "export", "readonly", "local", "ARG", "ENV", "param", "var"}
)

// readScript builds the tree of a Terraform file, a Dockerfile, a script or the
// like. It knows no grammar: a line that ends in "{" opens a mapping, one that
// starts with "}" closes it, and an assignment is a key. Each other line that
// has a digit is an item of the list "lines", where pins are looked for as in
// any longer text.
func (f *File) readScript() {
	f.root = &node{typ: documentsNode}
	top := &node{typ: mappingNode, token: byteRange{0, len(f.src)}}
	f.root.add(top)
	lines := &node{typ: listNode, label: "lines"}
	open := []*node{top}
	r := scriptReader{File: f, isDockerfile: isDockerfile(f.path), quotesStrings: slices.Contains(quotingExtensions, path.Ext(f.path))}
	for _, line := range f.lines {
		code := WithoutComment(f.path, f.slice(line))
		trimmed := strings.TrimSpace(code)
		start := line.start + strings.Index(code, trimmed)
		if strings.HasPrefix(trimmed, "}") && len(open) > 1 {
			open[len(open)-1].token.end = start + 1
			open = open[:len(open)-1]
		}
		block := open[len(open)-1]
		if entry := r.readEntry(trimmed, start); entry != nil {
			block.add(entry)
		} else if strings.HasSuffix(trimmed, "{") && len(open) < MaxDepth {
			inner := &node{typ: mappingNode, label: blockLabel(trimmed), start: start, afterColon: line.end, token: byteRange{line.end, line.end}}
			block.add(inner)
			open = append(open, inner)
		} else if strings.ContainsAny(trimmed, "0123456789") {
			lines.add(&node{start: start, afterColon: start, token: byteRange{start, start + len(trimmed)}, value: trimmed})
		}
	}
	top.add(lines)
	for n := range f.root.all() {
		n.labelChildren(false)
	}
}

// A scriptReader reads the keys of one script.
type scriptReader struct {
	*File
	isDockerfile  bool
	quotesStrings bool
}

// readEntry returns the key and value on a trimmed line that starts at an offset, or nil.
func (r scriptReader) readEntry(line string, offset int) *node {
	key, value, ok := r.split(line)
	if !ok {
		return nil
	}
	written := line[value.start:value.end]
	n := &node{label: key, start: offset, afterColon: offset + value.start, token: byteRange{offset + value.start, offset + value.end}}
	n.value = strings.Trim(written, `"'`)
	// A bare "web:1.2" is no expression: it is in a manifest within a long string.
	isExpression := r.quotesStrings && n.value == written && !lex.IsDigit(written[0]) && !hasTagColon(written)
	if isExpression {
		n.value = "${" + written + "}"
	}
	return n
}

// split returns a line's key, and where in the line its value is.
func (r scriptReader) split(line string) (key string, value byteRange, ok bool) {
	if r.isDockerfile {
		if m := fromLine.FindStringSubmatchIndex(line); m != nil {
			return fromKey, byteRange{m[2], m[3]}, true
		}
	}
	if len(r.lines) == 1 && isVersion(line) { // a file such as .terraform-version
		return strings.TrimPrefix(path.Base(r.path), "."), byteRange{0, len(line)}, true
	}
	return splitAssignment(line)
}

// splitAssignment reads a trimmed line that gives one key one plain value:
//
//	version = "~> 5.1"
//	export KUBE_VERSION=1.31.2
//	ARG BASE=${BASE:-golang:1.24}
//	tag: 'v1.2',
func splitAssignment(line string) (key string, value byteRange, ok bool) {
	rest := line
	if first, others, found := strings.Cut(line, " "); found && slices.Contains(declarations, first) {
		rest = others
	}
	at := strings.IndexAny(rest, "=:?")
	if at < 0 {
		return "", byteRange{}, false
	}
	key = strings.Trim(rest[:at], " \t\"'")
	afterOperator := strings.TrimLeft(rest[at:], "=:?")
	operator := rest[at : len(rest)-len(afterOperator)]
	written := strings.TrimLeft(afterOperator, " \t")
	isOperator := slices.Contains([]string{"=", ":=", "?="}, operator) || strings.Trim(operator, ":") == "" && written != afterOperator
	value.start = len(line) - len(written)
	written = strings.TrimRight(written, ",;")
	value.end = value.start + len(written)
	isKey := key != "" && !strings.ContainsFunc(key, func(r rune) bool { return r > '~' || !inToken(byte(r)) })
	return key, value, isOperator && isKey && isPlainValue(written)
}

// isPlainValue reports whether text is one quoted string, one variable or one bare word.
func isPlainValue(text string) bool {
	switch {
	case text == "":
		return false
	case text[0] == '"' || text[0] == '\'':
		return strings.IndexByte(text[1:], text[0]) == len(text)-2 && len(text) > 1
	case strings.HasPrefix(text, "${"):
		return strings.IndexByte(text, '}') == len(text)-1
	}
	return !strings.ContainsAny(text, " \t\"',;(){}[]")
}

// blockLabel returns "module vpc" for `module "vpc" {`, and "aws" for "aws = {".
func blockLabel(line string) string {
	label := strings.Join(strings.FieldsFunc(line, func(r rune) bool { return r > '~' || !inToken(byte(r)) && r != '/' }), " ")
	return label[:min(len(label), maxLabel)]
}
