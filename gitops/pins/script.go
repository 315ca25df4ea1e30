package pins

import (
	"path"
	"regexp"
	"strings"
)

// fromKey labels a Dockerfile's base image.
const fromKey = "FROM"

var (
	// assignment matches a line that gives one key one plain value:
	//
	//	version = "~> 5.1"
	//	export KUBE_VERSION=1.31.2
	//	ARG BASE=golang:1.24
	//	tag: 'v1.2',
	assignment = regexp.MustCompile(`^\s*(?:(?:-|export|readonly|local|ARG|ENV|param|var)\s+)?` +
		`["']?([\w.-]+)["']?\s*(?:[:?]?=|:+\s)\s*` +
		`("[^"]*"|'[^']*'|[^\s"',;(){}\[\]]+|\$\{[^}]*\})[,;]?\s*$`)
	// fromLine matches "FROM --platform=linux/amd64 golang:1.24 AS build".
	fromLine = regexp.MustCompile(`(?i)^\s*(FROM)\s+(?:--\S+\s+)*(\S+)`)
	// loneValue matches the one line of a file such as .terraform-version.
	loneValue = regexp.MustCompile(`^\s*()(\S+)\s*$`)
)

// readScript builds the tree of a Terraform file, a Dockerfile, a script or the
// like. It knows no grammar: a line that ends in "{" opens a mapping, one that
// starts with "}" closes it, and an assignment is a key. Each other line that
// has a digit is an item of the list "lines", where pins are looked for as in
// any longer text.
func (f *File) readScript() {
	f.root = &node{typ: documentsNode}
	top := &node{typ: mappingNode, token: span{0, len(f.src)}}
	f.root.add(top)
	lines := &node{typ: listNode, label: "lines"}
	open := []*node{top}
	for _, line := range f.lines {
		code := WithoutComment(f.path, f.slice(line))
		trimmed := strings.TrimSpace(code)
		start := line.start + strings.Index(code, trimmed)
		if strings.HasPrefix(trimmed, "}") && len(open) > 1 {
			open[len(open)-1].token.end = start + 1
			open = open[:len(open)-1]
		}
		block := open[len(open)-1]
		if entry := f.readAssignment(code, line.start); entry != nil {
			block.add(entry)
		} else if strings.HasSuffix(trimmed, "{") && len(open) < MaxDepth {
			inner := &node{typ: mappingNode, label: blockLabel(trimmed), start: start, afterColon: line.end, token: span{line.end, line.end}}
			block.add(inner)
			open = append(open, inner)
		} else if strings.ContainsAny(trimmed, "0123456789") {
			lines.add(&node{start: start, afterColon: start, token: span{start, start + len(trimmed)}, value: trimmed})
		}
	}
	top.add(lines)
	for n := range f.root.all() {
		n.labelChildren(false)
	}
}

// readAssignment returns the key and value on a line that starts at an offset, or nil.
func (f *File) readAssignment(line string, offset int) *node {
	var label string
	match := assignment.FindStringSubmatchIndex(line)
	switch name := path.Base(f.path); {
	case match != nil:
		label = line[match[2]:match[3]]
	case fromLine.MatchString(line) && dockerName.MatchString(name):
		match = fromLine.FindStringSubmatchIndex(line)
		label = fromKey
	case len(f.lines) == 1 && loneValue.MatchString(line):
		match = loneValue.FindStringSubmatchIndex(line)
		label = strings.TrimPrefix(name, ".")
	default:
		return nil
	}
	token := span{offset + match[4], offset + match[5]}
	return &node{label: label, start: offset + match[2], afterColon: token.start, token: token, value: strings.Trim(f.slice(token), `"'`)}
}

// blockLabel returns "module vpc" for `module "vpc" {`, and "aws" for "aws = {".
func blockLabel(line string) string {
	label := strings.Join(strings.FieldsFunc(line, func(r rune) bool { return r > '~' || !inToken(byte(r)) && r != '/' }), " ")
	return label[:min(len(label), maxLabel)]
}
