package dialect

import "strings"

// maxPieces is how many lines are joined into one.
const maxPieces = 40

// A wrapped is a line that ends too soon, because a terminal wrapped it or a
// message in it has line breaks, and the pieces that have followed so far.
type wrapped []line

// accepts reports whether l can be the next piece, rather than a new start after
// a line that was cut off.
func (w wrapped) accepts(l line) bool {
	text := skipSpace(l.text)
	switch {
	case len(w) >= maxPieces || w[len(w)-1].width > maxRow || l.sources > 0 && l.sources >= w[0].sources:
		return false
	case strings.Contains(text, "usteroperator/") && strings.Contains(w[0].text, "usteroperator/"):
		return false
	case w.hard(len(w) - 1):
		return true
	}
	_, _, bare := cutCondition(strings.TrimPrefix(text, "- "))
	fresh := bare || hasAnyPrefix(text, "=== ", "--- ", "$ ", "+ ", "Cluster operator ") || containsAny(text, "condition: wanted ", " condition/")
	return !fresh || dangles(w.join().text)
}

// hard reports whether a piece was cut at a terminal's edge, and so in mid-word.
func (w wrapped) hard(piece int) bool {
	width := w[0].width
	return width >= 40 && w[piece].width == width && (isTerminalWidth(width) || len(w) > 1 && w[1].width == width)
}

func (w wrapped) join() line {
	joined := w[0]
	for i, l := range w[1:] {
		if w.hard(i) {
			joined.text += l.text
		} else {
			joined.text = strings.TrimSuffix(joined.text, " ") + " " + skipSpace(l.text)
		}
	}
	return joined
}

// unfinished reports whether text stops within a record, a message or a sentence
// that was meant to be on one line.
func unfinished(text string) bool {
	if dangles(text) || strings.Count(text, "(") > strings.Count(text, ")") && containsAny(text, "=True", "=False", "=Unknown") {
		return true
	}
	start := firstBracket(text)
	depth, record, quoted := 0, false, false
	for i := start; i < len(text); i++ {
		switch c := text[i]; c {
		case '"':
			i += 1 + indexUnescaped(text[i+1:], '"')
			quoted = i >= len(text)
		case '{', '[':
			depth++
			record = record || i+1 < len(text) && (isLetter(text[i+1]) || text[i+1] == '"' || text[i+1] == '{' && i+2 < len(text) || text[i+1] == '\'')
		case '}', ']':
			if depth = max(0, depth-1); depth == 0 {
				record = false
			}
		}
	}
	// A short line that ends in a bracket is the start of an indented document.
	indents := !quoted && len(text) < 60 && (strings.HasSuffix(text, "{") || strings.HasSuffix(text, "["))
	return record && !indents || strings.HasSuffix(strings.TrimSpace(text), "map[string]interface")
}

// dangles reports whether text begins one of the known sentences and stops before
// its status and reason.
func dangles(text string) bool {
	if before, after, ok := strings.Cut(text, "wanted"); ok && strings.HasSuffix(before, "condition: ") {
		_, got, _ := strings.Cut(after, " got ")
		s, _, whole := cutCondition(skipSpace(got))
		return !strings.Contains(after, "did not find") && (!whole || s.Message == "" && !strings.HasSuffix(strings.TrimSpace(got), s.Status))
	}
	if _, heading, ok := strings.Cut(text, "bserved *"); ok && !strings.Contains(heading, ":") {
		return len(heading) < 200
	}
	if after, ok := strings.CutPrefix(text, "Cluster operator "); ok && !strings.Contains(after, ":") {
		return len(after) < 200 && (hasStatus(after) || strings.Count(after, " ") < 3)
	}
	if after, ok := strings.CutPrefix(skipPunctuation(text), "lastTransitionTime: "); ok { // YAML on one line
		return strings.Contains(after, " message: ") && !strings.Contains(after, " type: ")
	}
	return namesOperator(text) && !containsAny(text, "us/True", "us/False", "us/Unknown", " changed", " versions:")
}
