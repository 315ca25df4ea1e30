// Package inert keeps untrusted text from acting on the places that show it.
//
// Prow's plugins match raw text, inside fences and comments too, and GitHub
// closes issues and notifies people from it. Escaping for Markdown stops none of
// that, so each trigger is broken by a character that cannot be seen.
package inert

import (
	"regexp"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/logs"
	"github.com/ci-analyser/ci-analyser/internal/redact"
)

// joiner has no width, and is neither a space nor a letter to a regular expression.
const joiner = "\u2060"

// Each trigger is broken between its two groups.
var triggers = []*regexp.Regexp{
	regexp.MustCompile(`(?m)^(\s*)(/)`),                                                 // a command to Prow or to this bot
	regexp.MustCompile(`(\B@)(\w)`),                                                     // a mention; not image@sha256
	regexp.MustCompile(`(#)(\d)`),                                                       // a reference to an issue
	regexp.MustCompile(`(?i)(/(?:issues|pull)/|\bGH-)(\d)`),                             // its other spellings
	regexp.MustCompile(`(?i)\b(clos|fi|resolv)((?:e[sd]?|x|xe[sd])[:\s]+\S*(?:#|://))`), // a closing keyword
	regexp.MustCompile(`(\b[A-Z][A-Z0-9]+)(-\d+\b)`),                                    // a Jira key
	regexp.MustCompile(`(?i)(\b(?:[a-z]+bugs|projquay))(-\d+\b)`),                       // a bug's, which counts in any case
	regexp.MustCompile(`(?i)(\bno)(-(?:jira|issue):)`),
	regexp.MustCompile(`(<!)(--)`), // a forged marker
}

// Terminal returns text with no control characters and no secrets.
func Terminal(text string) string { return redact.String(logs.Plain(text)) }

// GitHub returns text that does nothing in a title, body, comment or commit
// message. It is not escaped for Markdown.
func GitHub(text string) string {
	text = Terminal(text)
	for _, trigger := range triggers {
		text = trigger.ReplaceAllString(text, "${1}"+joiner+"${2}")
	}
	return text
}

// Line returns text on one line of at most limit characters, with an ellipsis if it was cut.
func Line(text string, limit int) string {
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > limit {
		runes = append(runes[:limit-1], '…')
	}
	return string(runes)
}
