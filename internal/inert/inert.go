// Package inert keeps untrusted text from acting on the places that show it.
//
// Prow's plugins match raw text, inside code fences and HTML comments too. GitHub
// closes issues and notifies people from it, and an Actions runner obeys commands
// in whatever a step prints. Escaping for Markdown stops none of that, so this
// package puts an invisible character, U+2060, inside each trigger:
//
//	/close      →  <U+2060>/close
//	Fixes #12   →  Fi<U+2060>xes #<U+2060>12
//	##[error]   →  ##<U+2060>[error]
package inert

import (
	"regexp"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/logs"
	"github.com/ci-analyser/ci-analyser/internal/redact"
)

// joiner has no width, and is neither a space nor a letter to a regular expression.
const joiner = "\u2060"

// splitGroups is the replacement that puts the joiner between a pattern's two groups.
const splitGroups = "${1}" + joiner + "${2}"

// gitHubTriggers match what GitHub, Prow or this bot would act on.
var gitHubTriggers = []*regexp.Regexp{
	regexp.MustCompile(`(?m)^(\s*)(/)`),                                                 // a command: /hold
	regexp.MustCompile(`(\B@)(\w)`),                                                     // a mention: @octocat, but not image@sha256
	regexp.MustCompile(`(#)(\d)`),                                                       // a reference: #12
	regexp.MustCompile(`(?i)(/(?:issues|pull)/|\bGH-)(\d)`),                             // a reference: /pull/12, GH-12
	regexp.MustCompile(`(?i)\b(clos|fi|resolv)((?:e[sd]?|x|xe[sd])[:\s]+\S*(?:#|://))`), // a closing keyword: Fixes #12
	regexp.MustCompile(`(\b[A-Z][A-Z0-9]+)(-\d+\b)`),                                    // a Jira key: FLEET-12
	regexp.MustCompile(`(?i)(\b(?:[a-z]+bugs|projquay))(-\d+\b)`),                       // a bug's key, in any letter case: ocpbugs-12
	regexp.MustCompile(`(?i)(\bno)(-(?:jira|issue):)`),                                  // the waiver of a Jira key: NO-JIRA:
	regexp.MustCompile(`(<!)(--)`),                                                      // the start of one of the bot's markers
}

// runnerCommand matches what an Actions runner obeys: "::" at the start of a line,
// after any Unicode white space, and "##[" anywhere.
var runnerCommand = regexp.MustCompile(`(?m)(^[\s\v\x{85}\p{Z}]*:)(:)|(##)(\[)`)

// Terminal returns text with no control characters and no secrets.
func Terminal(text string) string { return redact.String(logs.Plain(text)) }

// GitHub returns text that does nothing in a title, body, comment or commit
// message. It is not escaped for Markdown.
func GitHub(text string) string {
	text = Terminal(text)
	for _, trigger := range gitHubTriggers {
		text = trigger.ReplaceAllString(text, splitGroups)
	}
	return text
}

// Actions returns text in which a GitHub Actions runner finds no command. Apply it
// last, since wrapping or joining text can make a command where there was none.
func Actions(text string) string {
	return runnerCommand.ReplaceAllString(text, "${1}${3}"+joiner+"${2}${4}")
}

// ActionsJSON is [Actions] for a JSON document, which still parses to the same values.
// No line of JSON starts with a colon, and "##[" can stand only inside a string.
func ActionsJSON(document string) string {
	return strings.ReplaceAll(document, "##[", `##\u005b`)
}

// Line returns text on one line of at most limit characters, with an ellipsis if it was cut.
func Line(text string, limit int) string {
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > limit {
		runes = append(runes[:limit-1], '…')
	}
	return string(runes)
}
