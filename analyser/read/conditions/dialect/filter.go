package dialect

import (
	"bytes"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/logs"
	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

const (
	// nearby is how many lines can lie between a condition and the heading or time that goes with it.
	nearby = 4
	// maxProse is how many lines with no key a document can have in a row.
	maxProse = 40
	// maxRow is the longest line that can be a heading, a command or a table's row.
	maxRow = 8192
	// maxFieldLine is the longest line that is looked past for a document's start.
	maxFieldLine = 32 << 10
	// namingIndent is the deepest indentation of a field that a resource is known by.
	namingIndent = 12
)

// A filter picks the lines worth reading: those with a status or a cue, those
// above that they depend on, and those below for as long as something is unfinished.
// It is a [logs.Handler].
type filter struct {
	parser *Parser
	read   func(number int, raw string)
	last   int // the number of the last line read
}

type rawLine struct {
	number int
	text   string
}

func (f *filter) HandleLine(l logs.Line) bool {
	if l.Number == f.last+1 && f.parser.wantsNext() {
		return f.accept(l.Number, string(l.Text))
	}
	hasCue, mayStateCondition := f.parser.vocabulary.screen(l.Text)
	if !hasCue && !mayStateCondition || isSchemaDescription(l.Text) {
		return false
	}
	raw := string(l.Text)
	f.parser.idle = 0
	if hasCue && !dependsOnLinesAbove(raw) {
		f.flushIfFar(l.Number)
	} else {
		f.readAbove(l, raw)
	}
	return f.accept(l.Number, raw)
}

// accept reads a line, and reports whether the next is needed too.
func (f *filter) accept(number int, raw string) bool {
	f.last = number
	f.read(number, raw)
	return f.parser.wantsNext()
}

// dependsOnLinesAbove reports whether a line with a cue does: the last poll above a
// timeout tells the time, and a message or an indented line may be part of a document.
func dependsOnLinesAbove(raw string) bool {
	if lex.ContainsAny(raw, "=== ", ".go:") { // go test indents its own lines
		return false
	}
	return hasWideGap(raw) || lex.ContainsAny(raw, timedOut, "message", "Message")
}

// flushIfFar ends what the parser was reading, if that is far above the next line to read.
func (f *filter) flushIfFar(next int) {
	if next > f.last+1+nearby {
		f.parser.flushStreams()
	}
}

// readAbove reads the skipped lines that l may depend on: back to a heading nearby,
// or to the start of the document or table that it is part of.
func (f *filter) readAbove(l logs.Line, raw string) {
	first := l.Number
	if first == f.last+1 {
		return
	}
	reach, isSpaced := nearby, hasWideGap(raw)
	inDocument := isField(raw)
	if inDocument {
		reach = maxProse
	}
	above := make([]rawLine, 0, 4*nearby) // nearest first
	needed := 0                           // how many of those
	ownDepth := max(indentOf(l.Text)+2, namingIndent)
	deepest := ownDepth
	for unrelated := 0; unrelated < reach && len(l.Text) < maxFieldLine; {
		previous, ok := l.Previous()
		if !ok || previous.Number <= f.last {
			break
		}
		l = previous
		indent := indentOf(l.Text)
		isPastCondition := len(above) > 2*nearby || deepest < ownDepth
		if reach == maxProse && isPastCondition && indent > deepest {
			unrelated = 0
			continue // most of a large document lies deeper than anything that names a resource
		}
		text := string(l.Text)
		above = append(above, rawLine{l.Number, text})
		unrelated++
		switch {
		case (inDocument || isSpaced) && isField(text):
			reach = maxProse
			unrelated, needed = 0, len(above)
			if indent > 0 {
				deepest = max(min(deepest, indent+8), namingIndent) // two levels of JSON, as from status to spec.release.image
			}
		case isSpaced && len(above) <= maxProse && isRow(text), len(text) == len(raw) && isTerminalWidth(len(raw)):
			unrelated, needed = 0, len(above)
		case unrelated <= nearby && mayIntroduce(text):
			needed = len(above)
		}
	}
	if needed == 0 {
		f.flushIfFar(first)
		return
	}
	if l.Number > f.last+1 { // the walk stopped short of what has been read
		f.flushIfFar(above[needed-1].number)
	}
	// One more line may tell the time.
	for _, l := range slices.Backward(above[:min(needed+1, len(above))]) {
		f.read(l.number, l.text)
	}
}

// indentOf returns the width of a raw line's first wide gap, which behind any prefix
// is its indentation, unless it follows a key.
func indentOf(raw []byte) int {
	start := bytes.Index(raw, []byte("   "))
	if start < 0 || bytes.HasSuffix(raw[:start], []byte(":")) {
		return 0
	}
	return len(raw) - start - len(bytes.TrimLeft(raw[start:], " "))
}

func hasWideGap(raw string) bool { return lex.ContainsAny(raw, "   ", "\t", `\t`) }

// isRow reports whether a raw line has columns, and not just indentation.
func isRow(raw string) bool {
	return len(raw) < maxRow && strings.Contains(strings.TrimSpace(logs.Normalise(raw).Message), "  ")
}

// isField reports whether a raw line, under its layers, starts with a key or a bracket.
func isField(raw string) (is bool) {
	if _, indented, _ := strings.Cut(raw[:min(len(raw), 64)], "    "); lex.HasAnyPrefix(lex.SkipSpace(indented), `"`, "}", "]") {
		return true // most of any JSON, known without taking off layers
	}
	u := unescaper{yield: func(l plainLine) {
		text := strings.TrimLeft(l.text, " \t-")
		_, _, hasKey := cutField(text)
		is = is || hasKey || lex.HasAnyPrefix(text, "Type  ", "Type\t", `"`, "{", "}", "]")
	}}
	u.read(plainLine{text: raw[:min(len(raw), 256)]}, 0)
	return is
}

// mayIntroduce reports whether a raw line may be a heading, a command, a table's
// header or the start of a wrapped line. It errs towards yes.
func mayIntroduce(raw string) bool {
	if len(raw) >= maxRow {
		return false
	}
	endsInColon := strings.HasSuffix(strings.TrimRight(raw, " \r\x1b[0m\",\\n"), ":")
	mayBeWrapped := isTerminalWidth(len(strings.TrimSuffix(raw, "\r"))) || strings.Contains(raw, "{")
	mayBeHeader := strings.Contains(raw, "|") || introductions.MatchesCase([]byte(raw))
	return endsInColon || mayBeWrapped || mayBeHeader
}

// introductions are the words of commands, tables' headers and wrapped records.
var introductions = logs.NewPrefilter([]string{" get ", " describe ", "NAME", "Status", "STATUS", "map[", "message", "Message"})

// isSchemaDescription reports whether a raw line is the prose that documents a field in a JSON schema.
func isSchemaDescription(raw []byte) bool {
	return bytes.Contains(raw[:min(len(raw), 128)], []byte(`  "description": "`))
}

// screen reports whether a raw line has a cue and, if not, whether it may state a
// condition. Most lines with "true" or "false" in them do neither.
func (v *Vocabulary) screen(raw []byte) (hasCue, mayStateCondition bool) {
	for start, literal := range v.prefilter.Find(raw) {
		written, isStatus := raw[start:start+len(literal)], slices.Contains(statuses, literal)
		isSameCase := string(written) == literal
		switch {
		case !isStatus && isSameCase && len(raw) <= maxRow:
			return true, false
		case isStatus && !mayStateCondition && string(written[1:]) == literal[1:]: // "True" or "true"
			mayStateCondition = v.mayBeStatus(string(raw[max(0, start-maxLead):start]), literal, isSameCase)
		}
	}
	return false, mayStateCondition
}

// mayBeStatus judges a status word by the raw text before it. Booleans are
// everywhere, so one in lower case must follow a telling key. Expectations are
// nearly as common, since polls repeat them.
func (v *Vocabulary) mayBeStatus(before, status string, isCapitalised bool) bool {
	lead := strings.TrimRight(before, `"'\:= `)
	key, separator := lex.LastName(lead), before[len(lead):]
	isAssigned, conditionType := strings.Contains(separator, "="), v.conditionType(key)
	isListItem := strings.HasSuffix(before, "[") || strings.HasSuffix(before, ", ") || strings.HasSuffix(before, `   "`)
	switch {
	case isAssigned && conditionType != "":
		// HyperShift's expectation has its answer close behind, and an escape can hide a line's start.
		return !v.isExpectation(lead, conditionType, status, false) || lex.ContainsAny(before, "wanted", `\`, "&", "\x1b")
	case strings.EqualFold(key, "status"):
		return true
	case !isCapitalised, isListItem:
		return false
	case lex.Letters(key) == "", strings.HasSuffix(lead, `\`+key): // a colour or an escape hides the key
		return true
	case isAssigned:
		return isMixedCase(key)
	case strings.Contains(separator, ":"):
		return conditionType != "" || key == "string" || strings.HasSuffix(key, "Status")
	}
	isOrdinaryWord := separator == " " && lex.Letters(key) == key && !lex.IsCapitalised(key)
	return !isOrdinaryWord || slices.Contains([]string{"is", "got", "to"}, key)
}
