package dialect

import (
	"html"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// indexUnescaped returns the offset of the first quote that no backslash escapes, or len(text).
func indexUnescaped(text string, quote byte) int {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case quote:
			return i
		}
	}
	return len(text)
}

// cutQuoted cuts the string that text starts with, whose first byte is its quote.
func cutQuoted(text string) (quoted, rest string, closed bool) {
	if text == "" || text[0] != '"' && text[0] != '\'' {
		return "", text, false
	}
	for end := 1; ; end += 2 {
		if end += indexUnescaped(text[end:], text[0]); end == len(text) {
			return text[1:], "", false
		}
		if !strings.HasPrefix(text[end:], "''") || end == 1 && !fits(text, "'''") { // YAML doubles a quote to escape it
			return text[1:end], text[end+1:], true
		}
	}
}

// unquote returns what a string, or one folded line of it, says within its quotes.
func unquote(text string, quote byte) string {
	if quote == '"' {
		return unescape(strings.TrimSuffix(text, `\`))
	}
	return strings.ReplaceAll(text, "''", "'")
}

// unescape undoes one layer of JSON's or Go's escapes, and leaves broken ones be.
func unescape(text string) string {
	var out []byte
	for {
		i := strings.IndexByte(text, '\\')
		if i < 0 {
			return string(out) + text
		}
		out, text = append(out, text[:i]...), text[i:]
		if r, _, rest, err := strconv.UnquoteChar(text, '"'); err == nil {
			out, text = utf8.AppendRune(out, r), rest
		} else if fits(text, `\/`) || fits(text, `\'`) {
			text = text[1:]
		} else {
			out, text = append(out, '\\'), text[1:]
		}
	}
}

// junitTag matches a tag of JUnit's, with its message if it has one. <error> alone is Gomega's.
var junitTag = regexp.MustCompile(`<(?:/error>|(?:/?(?:testsuite|testcase|failure|skipped|system-out|system-err|propert)|error )(?:[^>]*?\bmessage="([^"]*))?[^>]*>?)`)

// cutMarkup undoes XML's escapes, and turns JUnit's tags into line breaks. Of
// their attributes only a message stays: a test's name is no observation.
func cutMarkup(text string) (inner string, ok bool) {
	if inner = text; strings.Contains(text, "<") {
		outside, literal, isLiteral := strings.Cut(text, "<![CDATA[")
		if inner = junitTag.ReplaceAllString(strings.Replace(outside, "]]></", "</", 1), "\n$1\n"); isLiteral {
			return inner + "\n" + literal, true
		}
	}
	if inner == text && (!strings.Contains(text, "&") || !containsAny(text, "&#", "&quot;", "&lt;", "&gt;", "&amp;", "&apos;")) {
		return "", false
	}
	return html.UnescapeString(strings.TrimPrefix(inner, "\n")), true
}
