package dialect

import "strings"

// A terminal undoes the breaks that one made in raw lines, in mid-word and through
// every layer. A line goes on if it is just as wide as terminals are, and no line
// so far was wider.
type terminal struct {
	yield  func(line)
	held   line
	widest int
}

func isTerminalWidth(width int) bool {
	return width == 80 || width == 100 || width == 120 || width == 132 || width == 160 || width == 200
}

func (t *terminal) read(l line) {
	l.text = strings.TrimSuffix(l.text, "\r")
	width := len(l.text)
	if t.held.text != "" && width <= t.widest && len(t.held.text) < maxPartial && goesOn(t.held.text, l.text) {
		l.text, l.number, t.held = t.held.text+l.text, t.held.number, line{}
	}
	t.flush()
	if t.widest = max(t.widest, width); width == t.widest && isTerminalWidth(width) {
		t.held = l
	} else {
		t.yield(l)
	}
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
	case b == "", strings.HasSuffix(a, ">"), strings.Contains(a, "<![CDATA["), isCommand(a), isCommand(b):
		return false
	case strings.HasPrefix(b, "  ") && !strings.HasSuffix(a, " "), a[0] == ' ' && b[0] == ' ' && a[1] != ' ':
		return false
	case strings.HasPrefix(b, a[:4]) && strings.Trim(a[:4], " -") != "", secondColumn(a) == secondColumn(b) && secondColumn(b) < len(b):
		return false
	}
	return strings.Count(a, `"`)%2 == 1 || strings.ContainsAny(a, `{&\`) || !isField([]byte(b))
}
