package report

import (
	"fmt"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/inert"
)

// A Line is a run of text.
type Line []Span

// A Span is text in one style. Markup in it is shown, never interpreted.
type Span struct {
	Text   string
	URL    string
	Code   bool
	Strong bool
	Tone   tone
	// live leaves the text unescaped in Markdown, so that GitHub and Prow act on it.
	live bool
	// markdownURL replaces URL in Markdown. GitHub adds a note to any pull request that a comment links to.
	markdownURL string
	// printURL makes a terminal show the address in place of the text.
	printURL bool
}

// Say formats a line; %s is its only verb. Arguments that are a [Span] or a [Line]
// are inserted as they are. In the format and in other arguments, text between backticks becomes code.
func Say(format string, args ...any) Line {
	var line Line
	for i, part := range strings.Split(format, "%s") {
		if i > 0 {
			switch arg := args[i-1].(type) {
			case Span:
				line = append(line, arg)
			case Line:
				line = append(line, arg...)
			default:
				line = append(line, splitAtBackticks(fmt.Sprint(arg))...)
			}
		}
		line = append(line, splitAtBackticks(part)...)
	}
	return line
}

// splitAtBackticks returns text as spans, of which those between backticks are code.
func splitAtBackticks(text string) Line {
	var line Line
	for i, part := range strings.Split(text, "`") {
		if part != "" {
			line = append(line, Span{Text: part, Code: i%2 == 1})
		}
	}
	return line
}

// Code returns text as code. Use it for all untrusted text, such as log lines and commit titles.
func Code(text string) Span { return Span{Text: text, Code: true} }

// Link returns text that leads to url, if that is a web address.
func Link(text, url string) Span { return Span{Text: text, URL: webAddress(url)} }

// webAddress returns url with the characters escaped that could end a link, or "" if it is not HTTP.
func webAddress(url string) string {
	if !strings.HasPrefix(url, "https://") && !strings.HasPrefix(url, "http://") {
		return ""
	}
	return unsafeInURL.Replace(url)
}

var unsafeInURL = strings.NewReplacer(
	" ", "%20", "(", "%28", ")", "%29", "<", "%3C", ">", "%3E", "|", "%7C", `\`, "%5C", "`", "%60", `"`, "%22",
	"\n", "", "\r", "", "\x1b", "", "\a", "",
)

func strong(text string) Span { return Span{Text: text, Strong: true} }

func toned(t tone, text string) Span { return Span{Text: text, Tone: t} }

// linkedTo returns the span as a link to url.
func (s Span) linkedTo(url string) Span {
	s.URL = webAddress(url)
	return s
}

// String returns the line's bare text.
func (l Line) String() string {
	var b strings.Builder
	for _, span := range l {
		b.WriteString(span.Text)
	}
	return b.String()
}

func join(lines []Line, separator string) Line {
	var joined Line
	for i, line := range lines {
		if i > 0 {
			joined = append(joined, Span{Text: separator})
		}
		joined = append(joined, line...)
	}
	return joined
}

// quoted returns untrusted text as one line of code. Secrets are masked before it is
// cut to limit characters, since a secret that is cut in two may not be recognised.
func quoted(text string, limit int) Span { return Code(inert.Line(inert.Terminal(text), limit)) }
