package dialect

import (
	"html"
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

// unescape undoes one layer of JSON's or Go's escapes, and leaves broken ones be.
func unescape(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	out := make([]byte, 0, len(text))
	for {
		i := strings.IndexByte(text, '\\')
		if i < 0 {
			return string(append(out, text...))
		}
		out, text = append(out, text[:i]...), text[i:]
		if r, _, rest, err := strconv.UnquoteChar(text, '"'); err == nil {
			out, text = utf8.AppendRune(out, r), rest
		} else if fits(text, `\/`) {
			text = text[1:]
		} else {
			out, text = append(out, '\\'), text[1:]
		}
	}
}

var junitTags = []string{"testsuite", "testcase", "failure", "error", "skipped", "system-out", "system-err", "propert"}

// cutMarkup undoes XML's escapes, and turns JUnit's tags into line breaks. Of
// their attributes only a message stays: a test's name is no observation.
func cutMarkup(text string) (string, bool) {
	var out strings.Builder
	rest := text
	for scanned := 0; ; {
		i := strings.IndexByte(rest[scanned:], '<')
		if i < 0 {
			break
		}
		i += scanned
		tag, after, _ := strings.Cut(rest[i+1:], ">")
		switch name := strings.TrimPrefix(tag, "/"); {
		case strings.HasPrefix(tag, "![CDATA["):
			out.WriteString(rest[:i] + "\n")
			rest = rest[i+len("<![CDATA["):]
			if scanned = strings.LastIndex(rest, "]]>"); scanned < 0 {
				scanned = len(rest)
			}
		case hasAnyPrefix(name, junitTags...) && !fits(name, "error>") && !strings.HasPrefix(name, "error:"):
			_, message, _ := strings.Cut(tag, ` message="`)
			message, _, _ = strings.Cut(message, `"`)
			out.WriteString(strings.TrimSuffix(rest[:i], "]]>") + "\n" + message + "\n")
			rest, scanned = after, 0
		default:
			scanned = i + 1 + max(0, strings.LastIndexByte(tag, '<'))
		}
	}
	if out.Len() == 0 && (!strings.Contains(text, "&") || !containsAny(text, "&#", "&quot;", "&lt;", "&gt;", "&amp;", "&apos;")) {
		return "", false
	}
	inner := strings.TrimPrefix(out.String()+rest, "\n")
	if !strings.Contains(text, "<![CDATA[") {
		inner = html.UnescapeString(inner)
	}
	return inner, true
}
