package dialect

import "strings"

// A terminal undoes the breaks that one made in raw lines, in mid-word and through
// every layer. A line goes on if no line so far was wider, and that width is a usual
// one or has come twice in a row amid records or escapes.
type terminal struct {
	yield  func(line)
	held   line
	widest int
	wraps  bool // at widest
}

func mayBeTerminalWidth(width int) bool { return 72 <= width && width <= 256 }

func isTerminalWidth(width int) bool {
	return width == 80 || width == 100 || width == 120 || width == 132 || width == 160 || width == 200
}

// lineBreak is how Go's XML writes a line feed.
const lineBreak = "&#xA;"

// breaksMarkup reports whether a raw line stops amid XML text whose own line
// breaks are escaped, and so was wrapped.
func breaksMarkup(raw string) bool {
	return len(raw) < maxRow && strings.Contains(raw, lineBreak) && !strings.Contains(raw[strings.LastIndex(raw, lineBreak):], ">")
}

func (t *terminal) read(l line) {
	l.text = strings.TrimSuffix(l.text, "\r")
	width := len(l.text)
	if held := t.held.text; held != "" && len(held) < maxPartial && (fits(held, lineBreak) || (width == t.widest || width < t.widest && t.wraps) && goesOn(held, l.text)) {
		l.text, l.number, t.held, t.wraps = held+l.text, t.held.number, line{}, t.wraps || width == t.widest
	}
	if t.flush(); width > t.widest {
		t.widest, t.wraps = width, isTerminalWidth(width)
	}
	if width == t.widest && (t.wraps || mayBeTerminalWidth(width) && strings.ContainsAny(l.text, `{&\`)) {
		t.held = l
		return
	}
	if width <= 256 && breaksMarkup(l.text) {
		last := strings.LastIndex(l.text, lineBreak)
		t.held, l.text = line{text: strings.TrimSuffix(l.text[last:], " ") + " ", number: l.number}, l.text[:last]
	}
	t.yield(l)
}

func (t *terminal) flush() {
	if l := t.held; l.text != "" {
		t.held = line{}
		t.yield(l)
	}
}

// goesOn reports whether b is more of a, and not a line in its own right: one with
// the same prefix, indentation, a key or a row's columns.
func goesOn(a, b string) bool {
	secondColumn := func(text string) int {
		_, rest, _ := strings.Cut(skipSpace(text), "  ")
		return len(text) - len(skipSpace(rest))
	}
	switch {
	case b == "", strings.HasSuffix(a, ">"), strings.HasSuffix(a, "|") && fits(b, "|"), strings.Contains(a, "<![CDATA["), isCommand(a), isCommand(b):
		return false
	case strings.HasPrefix(b, "  ") && !strings.HasSuffix(a, " "), a[0] == ' ' && b[0] == ' ' && a[1] != ' ':
		return false
	case strings.HasPrefix(b[1:], a[1:4]) && strings.Trim(a[1:4], " -") != "", secondColumn(a) == secondColumn(b) && secondColumn(b) < len(b):
		return false
	}
	return strings.Count(a, `"`)%2 == 1 || strings.ContainsAny(a, `{&\`) || !isField(b)
}
