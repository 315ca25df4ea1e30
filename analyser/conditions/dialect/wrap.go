package dialect

import (
	"slices"
	"strings"
)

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
	case len(w.pieces) >= maxPieces || w.pieces[len(w.pieces)-1].width > 4096 || l.sourced && !w.pieces[0].sourced:
		return false
	case w.hard():
		return !l.sourced
	case l.sourced, hasAnyPrefix(text, "=== ", "--- ", "$ ", "+ ", "Cluster operator "), containsAny(text, "condition: wanted ", " condition/"):
		return dangles(w.join().text) && !l.sourced
	}
	_, _, bare := cutCondition(strings.TrimPrefix(text, "- "))
	return !bare || dangles(w.join().text)
}

// hard reports whether the pieces were cut at a column, and so in mid-word.
func (w *wrapped) hard() bool {
	width := w.pieces[0].width
	even := !slices.ContainsFunc(w.pieces, func(l line) bool { return l.width != width })
	return even && width >= 40 && (len(w.pieces) > 1 || width%20 == 0 || width == 72 || width == 132)
}

func (w *wrapped) join() line {
	joined := w.pieces[0]
	if len(w.pieces) == 1 {
		return joined
	}
	hard := (&wrapped{w.pieces[:len(w.pieces)-1]}).hard()
	texts := make([]string, len(w.pieces))
	for i, l := range w.pieces {
		if texts[i] = l.text; !hard && i > 0 {
			texts[i] = " " + skipSpace(l.text)
		}
	}
	joined.text = strings.Join(texts, "")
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
	start := strings.IndexByte(text, '{')
	if i := strings.Index(text, "map["); i >= 0 && (start < 0 || i < start) {
		start = i + len("map")
	}
	if start < 0 {
		return false
	}
	depth, record, quoted := 0, false, false
	for i := start; i < len(text); i++ {
		switch c := text[i]; c {
		case '"':
			i += 1 + indexUnescaped(text[i+1:], '"')
			quoted = i >= len(text)
		case '{', '[':
			depth++
			record = record || i+1 < len(text) && (isLetter(text[i+1]) || text[i+1] == '"' || text[i+1] == '\'')
		case '}', ']':
			if depth = max(0, depth-1); depth == 0 {
				record = false
			}
		}
	}
	opener := strings.HasSuffix(text, "{") || strings.HasSuffix(text, "[")
	return record && (quoted || !opener || len(text) > 60) || !record && strings.HasSuffix(text, "interface")
}

// dangles reports whether text begins one of the known sentences and stops before
// its status and reason.
func dangles(text string) bool {
	if _, after, ok := strings.Cut(text, "condition: wanted"); ok {
		_, got, _ := strings.Cut(after, " got ")
		s, _, whole := cutCondition(skipSpace(got))
		return !strings.Contains(after, "did not find") && (!whole || s.Message == "" && !strings.HasSuffix(strings.TrimSpace(got), s.Status))
	}
	if _, after, ok := strings.Cut(text, "E clusteroperator/"); ok {
		return !containsAny(after, "status/True", "status/False", "status/Unknown", " changed: ")
	}
	return false
}
