package dialect

import "strings"

// maxPieces is how many lines are joined into one.
const maxPieces = 40

// A wrapped is a line that ends too soon, because a terminal wrapped it or a
// message in it has line breaks, and the pieces that have followed so far.
type wrapped struct {
	pieces []line
}

// accepts reports whether l can be the next piece, rather than a new start after
// a line that was cut off.
func (w *wrapped) accepts(l line) bool {
	text := skipSpace(l.text)
	switch {
	case len(w.pieces) >= maxPieces || w.pieces[len(w.pieces)-1].width > maxRow || l.sources > 0 && l.sources >= w.pieces[0].sources:
		return false
	case w.hard(len(w.pieces) - 1):
		return true
	}
	_, _, bare := cutCondition(strings.TrimPrefix(text, "- "))
	fresh := bare || hasAnyPrefix(text, "=== ", "--- ", "$ ", "+ ", "Cluster operator ") || containsAny(text, "condition: wanted ", " condition/")
	return !fresh || dangles(w.join().text)
}

// hard reports whether a piece was cut at a terminal's edge, and so in mid-word.
func (w *wrapped) hard(piece int) bool {
	width := w.pieces[0].width
	return width >= 40 && w.pieces[piece].width == width && (isTerminalWidth(width) || len(w.pieces) > 1 && w.pieces[1].width == width)
}

func (w *wrapped) join() line {
	joined := w.pieces[0]
	for i, l := range w.pieces[1:] {
		switch {
		case w.hard(i):
			joined.text += l.text
		case strings.HasSuffix(joined.text, " "):
			joined.text += skipSpace(l.text)
		default:
			joined.text += " " + skipSpace(l.text)
		}
	}
	return joined
}

// unfinished reports whether text stops within a record, a message or a sentence
// that was meant to be on one line.
func unfinished(text string) bool {
	if dangles(text) {
		return true
	}
	if _, after, ok := cutAnyCondition(text); ok && strings.Count(after, "(") > strings.Count(after, ")") {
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
	if _, after, ok := strings.Cut(text, "condition: wanted"); ok {
		_, got, _ := strings.Cut(after, " got ")
		s, _, whole := cutCondition(skipSpace(got))
		return !strings.Contains(after, "did not find") && (!whole || s.Message == "" && !strings.HasSuffix(strings.TrimSpace(got), s.Status))
	}
	if _, heading, ok := strings.Cut(text, "observed *"); ok && !strings.Contains(heading, ":") {
		return len(heading) < 200
	}
	if after, ok := strings.CutPrefix(text, "Cluster operator "); ok && !strings.Contains(after, ":") {
		return len(after) < 200 && (hasStatus(after) || strings.Count(after, " ") < 3)
	}
	if after, ok := strings.CutPrefix(strings.TrimLeft(text, " -"), "lastTransitionTime: "); ok { // YAML on one line
		return strings.Contains(after, " message: ") && !strings.Contains(after, " type: ")
	}
	if before, after, ok := strings.Cut(text, " clusteroperator/"); ok && len(nameBefore(before)) == 1 { // after a level, like E
		return !containsAny(after, "status/True", "status/False", "status/Unknown", " changed", " versions:")
	}
	return false
}
