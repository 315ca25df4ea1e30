package failure

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/prose"
)

// maxHeadline is the longest headline, in bytes.
const maxHeadline = 300

// boilerplate is the text around an error that says nothing about its cause, with what replaces it.
var boilerplate = []struct {
	pattern     *regexp.Regexp
	replacement string
}{
	// A runner's or a logger's label.
	{regexp.MustCompile(`^(?:\[(?:FAILED|PANICKED|TIMEDOUT)\] |(?:\{ +)?fail \[[^\]]*\]: |[\w.-]+\.go:\d+:\s+(?:- )?)`), ""},
	{regexp.MustCompile(`^(?:time="[^"]*" )?level=\w+ msg=`), ""},
	// A matcher's scaffolding.
	{regexp.MustCompile(`(?:Unexpected error|Expected success, but got an error): `), ""},
	{regexp.MustCompile(`(.) Expected <bool>: (?:false to be true|true to be false)$`), "$1"},
	{regexp.MustCompile(`(.) Expected <[^>]*>: (?:\[\] |nil )?not to be (?:empty|nil)$`), "$1"},
	{regexp.MustCompile(`<(?:\*|\[\])*(?:u?int\d*|string|bool|map\[|\w+\.\w)[^>]*>: `), ""},
	{regexp.MustCompile(`(Timed out after \d+)\.\d+s`), "${1}s"},
	// An SDK's account of its request.
	{regexp.MustCompile(`operation error [\w -]+: \w+, (?:exceeded maximum number of attempts, \d+, )?https response error StatusCode: \d+, `), ""},
	{regexp.MustCompile(`(?i),? ?\b(?:status code: \d+, )?(?:request|host|correlation) ?id: [\w+/=-]+,?`), ""},
	{regexp.MustCompile(`\bapi error `), ""},
	// Terraform's quotation of the source, and an error page's markup.
	{regexp.MustCompile(`,? on \S+\.tf line \d+(?:, in [^:]+)?:(?: +\d+: .*?[{=]\s)?`), " "},
	{regexp.MustCompile(`(?i)</?(?:html|head|title|body|center|h1|hr)>`), " "},
}

// failingCondition is a condition as "Type=Status: Reason(message)".
var failingCondition = regexp.MustCompile(`\b(\w+=(?:True|False|Unknown)): (\w+)\((.+)\)`)

// longPath is a path whose middle a long headline can do without. Its groups are its two ends.
var longPath = regexp.MustCompile(`(/[\w.-]+)/[\w./-]{40,}/([\w.-]+)`)

// Headline returns the best line without its boilerplate, or "" if there is no line.
// Of a line that holds a condition, it returns the condition and its message.
func (f Failure) Headline() string {
	if len(f.Lines) == 0 {
		return ""
	}
	text := f.Lines[0].Text
	if m := failingCondition.FindStringSubmatch(text); m != nil {
		text = m[1] + "/" + m[2] + ": " + m[3]
	}
	text = withoutRepeatedComparison(cmp.Or(withoutBoilerplate(text), text))
	if len(text) > maxHeadline {
		text = longPath.ReplaceAllString(text, "$1/…/$2")
		text = prose.ShortDigests(text)
	}
	return shorten(text, maxHeadline, 0)
}

// comparison is Gomega's account of two values, after the test's own message.
var comparison = regexp.MustCompile(`^(.+) Expected (\S+) to equal (\S+)$`)

// withoutRepeatedComparison drops a comparison whose values the message has given already:
//
//	phase should be Ready, got Failed Expected Failed to equal Ready
func withoutRepeatedComparison(text string) string {
	m := comparison.FindStringSubmatch(text)
	if m == nil {
		return text
	}
	message, got, want := m[1], m[2], m[3]
	words := strings.Fields(strings.ReplaceAll(message, ",", " "))
	if slices.Contains(words, got) && slices.Contains(words, want) {
		return message
	}
	return text
}

func withoutBoilerplate(text string) string {
	for _, b := range boilerplate {
		text = b.pattern.ReplaceAllString(text, b.replacement)
	}
	return strings.Join(strings.Fields(text), " ")
}
