package dialect

import (
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

// A terminal joins the raw lines that a terminal broke in mid-word. A line may go on
// if it is exactly as wide as terminals usually are, and no line so far was wider.
type terminal struct {
	yield      func(number int, raw string)
	held       string // a line that may go on
	heldNumber int
	widest     int
}

func isTerminalWidth(width int) bool {
	switch width {
	case 80, 100, 120, 132, 160, 200:
		return true
	}
	return false
}

func (t *terminal) read(number int, raw string) {
	raw = strings.TrimSuffix(raw, "\r")
	width := len(raw)
	if t.held != "" && width <= t.widest && continuesAtEdge(t.held, raw) {
		number, raw = t.heldNumber, t.held+raw
		t.held = ""
	}
	t.flush()
	t.widest = max(t.widest, width)
	if width == t.widest && isTerminalWidth(width) && len(raw) < maxJoined {
		t.heldNumber, t.held = number, raw
		return
	}
	t.yield(number, raw)
}

func (t *terminal) flush() {
	if held := t.held; held != "" {
		t.held = ""
		t.yield(t.heldNumber, held)
	}
}

// continuesAtEdge reports whether b is more of a, and not a line in its own right.
func continuesAtEdge(a, b string) bool {
	secondColumn := func(text string) int {
		_, rest, _ := strings.Cut(lex.SkipSpace(text), "  ")
		return len(text) - len(lex.SkipSpace(rest))
	}
	if b == "" || isCommand(a) || isCommand(b) {
		return false
	}
	endsMarkup := strings.HasSuffix(a, ">") || strings.Contains(a, "<![CDATA[")
	isIndented := strings.HasPrefix(b, "  ") && !strings.HasSuffix(a, " ")
	hasSamePrefix := a[0] == ' ' && b[0] == ' '
	if start := a[1:4]; strings.Trim(start, " -") != "" && strings.HasPrefix(b[1:], start) {
		hasSamePrefix = true
	}
	hasSameColumns := secondColumn(a) == secondColumn(b) && secondColumn(b) < len(b)
	isNextRow := hasSameColumns || strings.HasSuffix(a, "|") && b[0] == '|'
	if startsAfresh := isIndented || hasSamePrefix || isNextRow; startsAfresh || endsMarkup {
		return false
	}
	endsInsideData := strings.Count(a, `"`)%2 == 1 || strings.ContainsAny(a, `{&\=`)
	return endsInsideData || !isField(b)
}

// maxPieces is how many lines are joined into one.
const maxPieces = 40

// A wrappedLine is a line that was wrapped at its spaces, or has a message with line breaks:
//
//	got Degraded=True: UnavailableReplicas([a has 1,
//	    b has 2])
type wrappedLine struct {
	line   plainLine
	pieces int
}

func (w *wrappedLine) add(l plainLine) {
	if w.pieces == 0 {
		w.line = l
	} else {
		w.line.text = strings.TrimRight(w.line.text+" "+lex.SkipSpace(l.text), " ")
	}
	w.pieces++
}

// accepts reports whether l can be the next piece, rather than a new start after
// a line that was cut off.
func (w *wrappedLine) accepts(l *plainLine) bool {
	isNewLogLine := l.positions > 0 && l.positions >= w.line.positions
	isNewInterval := strings.Contains(l.text, monitorLocator) && strings.Contains(w.line.text, monitorLocator)
	if isNewLogLine || isNewInterval {
		return false
	}
	text := lex.SkipSpace(l.text)
	_, _, isCondition := cutCondition(strings.TrimPrefix(text, "- "))
	startsAfresh := isCondition || lex.HasAnyPrefix(text, "=== ", "--- ", "$ ", "+ ", "Cluster operator ") || lex.ContainsAny(text, hyperShiftComparison, monitorCondition)
	return !startsAfresh || w.sentenceEndsEarly()
}

// endsEarly reports whether the line stops within a sentence, a message or a record
// that was meant to be on one line.
func (w *wrappedLine) endsEarly() bool {
	text := w.line.text
	if w.pieces == maxPieces || len(text) > maxRow || startsMessage(text) {
		return false
	}
	inMessage := w.line.hasStatus && strings.Count(text, "(") > strings.Count(text, ")") && lex.ContainsAny(text, "=True", "=False", "=Unknown")
	return inMessage || w.sentenceEndsEarly() || recordEndsEarly(text)
}

func (w *wrappedLine) sentenceEndsEarly() bool {
	return w.line.hasCue && (hyperShiftEndsEarly(w.line.text) || monitorEndsEarly(w.line.text))
}

// recordEndsEarly reports whether text stops within brackets such as `{Type:Ready Status:`,
// or within a condition in YAML that has lost its line breaks.
func recordEndsEarly(text string) bool {
	if after, ok := strings.CutPrefix(skipPunctuation(text), "lastTransitionTime: "); ok {
		return strings.Contains(after, " message: ") && !strings.Contains(after, " type: ")
	}
	if strings.HasSuffix(text, "map[string]interface") {
		return true
	}
	depth, inRecord, inString := 0, false, false
	for i := firstBracket(text); i < len(text); i++ {
		switch text[i] {
		case '"':
			i += 1 + lex.IndexUnescaped(text[i+1:], '"')
			inString = i >= len(text)
		case '{', '[':
			depth++
			inRecord = inRecord || startsRecord(text[i+1:])
		case '}', ']':
			depth = max(0, depth-1)
			inRecord = inRecord && depth > 0
		}
	}
	const shortLine = 60
	opensIndented := !inString && len(text) < shortLine && endsInOpeningBracket(text)
	return inRecord && !opensIndented
}

// startsRecord reports whether the text after a bracket is a key or a further record.
func startsRecord(text string) bool {
	return lex.Letters(text) != "" || lex.HasAnyPrefix(text, `"`, "'") || lex.HasShape(text, "{?")
}

func endsInOpeningBracket(text string) bool {
	return strings.HasSuffix(text, "{") || strings.HasSuffix(text, "[")
}
