package plan

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

// maxCommands is how many commands of one comment are read.
const maxCommands = 5

// A Call is a command as it was typed. "/ci-analyser Dismiss not it" has the name "dismiss" and the rest "not it".
type Call struct {
	Name string
	Rest string
}

var (
	commandLine = regexp.MustCompile(`(?im)^ {0,3}/ci-analy[sz]er(?:[ \t]+(\S+))?(?:[ \t]+(.*))?$`)
	htmlQuote   = regexp.MustCompile(`(?is)<blockquote\b.*?(?:</blockquote>|$)`)
)

// parseCalls returns the commands that start a line of a comment, outside quotations, code and HTML.
func parseCalls(comment string) []Call {
	source := []byte(strings.ReplaceAll(strings.TrimPrefix(comment, "\uFEFF"), "\r\n", "\n"))
	matches := commandLine.FindAllSubmatchIndex(source, -1)
	if matches == nil {
		return nil
	}
	quoted := quotedSegments(source)
	var calls []Call
	for _, match := range matches {
		slash := match[0] + bytes.IndexByte(source[match[0]:], '/')
		if slices.ContainsFunc(quoted, func(s text.Segment) bool { return s.Start <= slash && slash < s.Stop }) {
			continue
		}
		name := commandLine.Expand(nil, []byte("$1"), source, match)
		rest := commandLine.Expand(nil, []byte("$2"), source, match)
		calls = append(calls, Call{strings.ToLower(string(name)), strings.TrimSpace(string(rest))})
		if len(calls) == maxCommands {
			break
		}
	}
	return calls
}

// quotedSegments returns the code and the HTML of a comment, found as GitHub would
// find them. A Markdown quotation needs no finding, as its lines start with ">".
func quotedSegments(source []byte) []text.Segment {
	var quoted []text.Segment
	_ = ast.Walk(goldmark.DefaultParser().Parse(text.NewReader(source)), func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		if n.Type() == ast.TypeBlock && n.IsRaw() {
			quoted = append(quoted, n.Lines().Sliced(0, n.Lines().Len())...)
		}
		if words, ok := n.(*ast.Text); ok && n.Parent().Kind() == ast.KindCodeSpan {
			quoted = append(quoted, words.Segment)
		}
		if html, ok := n.(*ast.HTMLBlock); ok && html.HasClosure() {
			quoted = append(quoted, html.ClosureLine)
		}
		return ast.WalkContinue, nil
	})
	for _, at := range htmlQuote.FindAllIndex(source, -1) {
		quoted = append(quoted, text.NewSegment(at[0], at[1]))
	}
	return quoted
}
