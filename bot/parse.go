package bot

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

// maxCommands is how many commands of one comment are heard.
const maxCommands = 5

// A call is a command as it was typed.
type call struct {
	name string // in lower case
	rest string
}

var commandLine = regexp.MustCompile(`(?im)^ {0,3}/ci-analy[sz]er(?:[ \t]+(\S+))?(?:[ \t]+(.*))?$`)

var htmlQuote = regexp.MustCompile(`(?is)<blockquote\b.*?(?:</blockquote>|$)`)

// parseCalls returns the commands that start a line of a comment. Quoted lines
// start with ">", and code and HTML are found as GitHub would find them.
func parseCalls(comment string) []call {
	source := []byte(strings.ReplaceAll(strings.TrimPrefix(comment, "\uFEFF"), "\r\n", "\n"))
	matches := commandLine.FindAllSubmatchIndex(source, -1)
	if matches == nil {
		return nil
	}
	var literal []text.Segment
	_ = ast.Walk(goldmark.DefaultParser().Parse(text.NewReader(source)), func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering && n.Type() == ast.TypeBlock && n.IsRaw() {
			literal = append(literal, n.Lines().Sliced(0, n.Lines().Len())...)
		}
		if words, ok := n.(*ast.Text); ok && n.Parent().Kind() == ast.KindCodeSpan {
			literal = append(literal, words.Segment)
		}
		if html, ok := n.(*ast.HTMLBlock); ok && html.HasClosure() {
			literal = append(literal, html.ClosureLine)
		}
		return ast.WalkContinue, nil
	})
	for _, at := range htmlQuote.FindAllIndex(source, -1) {
		literal = append(literal, text.NewSegment(at[0], at[1]))
	}
	var calls []call
	for _, m := range matches {
		if len(calls) < maxCommands && !slices.ContainsFunc(literal, func(s text.Segment) bool {
			slash := m[0] + bytes.IndexByte(source[m[0]:], '/')
			return s.Start <= slash && slash < s.Stop
		}) {
			name, rest := commandLine.Expand(nil, []byte("$1"), source, m), commandLine.Expand(nil, []byte("$2"), source, m)
			calls = append(calls, call{strings.ToLower(string(name)), strings.TrimSpace(string(rest))})
		}
	}
	return calls
}
