package dialect

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	"github.com/ci-analyser/ci-analyser/internal/logs"
)

const (
	// context is how many lines can lie between a condition and the heading or
	// time that goes with it.
	context = 4
	// maxProse is how many lines with no key a document can have in a row.
	maxProse = 40
	// maxFieldLine is the longest line that is looked past for a document's start.
	maxFieldLine = 32 << 10
	// namingMargin is the deepest indentation of a field that a resource is known by.
	namingMargin = 12
)

// cues mark the lines that hold no status but matter to those that do. Like other
// phrases here, some lack their first letters: common beginnings slow a search.
var cues = []string{"=== ", " Enter [", "ut after", "o wait for", "HCP cluster", "--for", "n met", "bserved *", "PROGRESSING  ", "PROGRESSING\t", "GVERSION"}

// Literals returns what a [Parser] must hear.
func Literals() []string { return append([]string{"true", "false", "unknown"}, cues...) }

var sieve = sync.OnceValue(func() *logs.Prefilter { return logs.NewPrefilter(Literals()) })

// A skimmer picks the lines worth reading out of a file, or out of a log that is
// escaped into one line of it: those with a status or a cue, those above that they
// depend on, and those below for as long as something is unfinished.
type skimmer struct {
	*Parser
	outer line // the line that the text is escaped into, if any
	layer int
	heard int    // the number of the last line read
	above []line // reused by catchUp
}

// skim reads a log that was escaped into l.
func (p *Parser) skim(l line, text string, layer int) {
	logs.Scan(strings.NewReader(text), sieve(), &skimmer{Parser: p, outer: l, layer: layer})
}

// HandleLine reads a line, and reports whether it needs the next one too.
func (s *skimmer) HandleLine(raw logs.Line) bool {
	text := string(raw.Text)
	if raw.Number != s.heard+1 || !s.busy() {
		stated := s.statesCondition(text)
		if !stated && (len(text) > maxRow || !containsAny(text, cues...)) {
			return false
		}
		// The last poll above a timeout tells the time, and a header may be wrapped.
		if s.idle = 0; raw.Number > s.heard+1 && !namesOperator(text) && (stated || containsAny(text, "out after", "PROGRESSING", "GVERSION") || isField(text)) {
			s.catchUp(raw, text)
		} else if raw.Number > s.heard+1+context {
			s.pause()
		}
	}
	s.read(line{text: text, number: raw.Number})
	return s.busy()
}

func (s *skimmer) read(raw line) {
	if s.heard, s.outer.text = raw.number, raw.text; s.layer == 0 {
		s.terminal.read(raw)
	} else {
		s.peeler.peel(s.outer, s.layer)
	}
}

// statesCondition is the cheap test that most lines with a literal fail.
func (s *skimmer) statesCondition(raw string) bool {
	if strings.Contains(raw[:min(len(raw), 128)], `  "description": "`) {
		return false // a schema's
	}
	for _, status := range [...]struct{ head, tail string }{{"fa", "lse"}, {"tr", "ue"}, {"unkno", "wn"}} {
		for at := len(status.head); at < len(raw); at++ {
			i := strings.Index(raw[at:], status.tail)
			if i < 0 {
				break
			}
			at += i
			if start := at - len(status.head); hasStem(raw[start:], status.head) && s.isStatus(raw[max(0, start-maxLead):start], raw[start:]) {
				return true
			}
		}
	}
	return false
}

// isStatus reports whether the word that rest starts with may be a status, going by
// the raw text before it. Booleans are everywhere, so one in lower case must follow
// a telling key. Wishes are nearly as common, since polls repeat them.
func (s *skimmer) isStatus(before, rest string) bool {
	lead := strings.TrimRight(before, `"'\:= `)
	key, gap := nameBefore(lead), before[len(lead):]
	assigned, conditionType := strings.Contains(gap, "="), s.vocabulary.conditionType(key)
	switch status := strings.EqualFold(key, "status"); {
	case assigned && conditionType != "", status && fits(rest, `True", LastTransitionTime:<nil>`):
		// HyperShift's wish has its answer close behind, and an escape can hide a line's start.
		return !s.vocabulary.wished(lead, Sighting{Type: conditionType, Status: statusOf(lettersAt(rest))}, false) || containsAny(before, "wanted", `\`, "&", "\x1b")
	case status:
		return true
	case !isUpper(rest[0]), strings.HasSuffix(before, "["), strings.HasSuffix(before, ", "), strings.HasSuffix(before, `   "`):
		return false
	case key == "" || isDigit(key[0]) || strings.HasSuffix(lead, `\`+key): // a colour or an escape hides the key
		return true
	case assigned:
		return strings.ToUpper(key) != key && strings.ToLower(key) != key
	case strings.Contains(gap, ":"):
		return conditionType != "" || key == "string" || strings.HasSuffix(key, "tatus")
	}
	return gap != " " || key == "is" || key == "got" || key == "to" || isUpper(key[0]) || lettersAt(key) != key
}

// namesOperator reports whether a raw line is one of the monitor's, which depend on no other.
func namesOperator(raw string) bool {
	before, _, ok := strings.Cut(raw, "usteroperator/")
	return ok && len(nameBefore(strings.TrimSuffix(before, " cl"))) == 1 // a level, like E
}

// catchUp reads the unheard lines above raw that it may depend on: back to a
// heading nearby, or to the start of the document that it is part of.
func (s *skimmer) catchUp(raw logs.Line, text string) {
	_, deepest := marginOf(text)
	reach, indented := context, containsAny(text, "   ", "\t", `\t`)
	if deepest += 2; isField(text) {
		reach = maxProse
	}
	above, needed, prose, first := s.above[:0], 0, 0, raw.Number
	for l, edge := raw, 0; l.Number > s.heard+1 && prose < reach && len(l.Text) < maxFieldLine; {
		var ok bool
		if l, ok = l.Previous(); !ok {
			break
		}
		// Most of a large document lies deeper than anything that names a resource.
		if reach == maxProse && len(above) > 2*context && isBlank(l.Text, edge, max(deepest, namingMargin)+1) {
			prose, first = 0, l.Number
			continue
		}
		previous := string(l.Text)
		above, prose = append(above, line{text: previous, number: l.Number}), prose+1
		switch {
		case (indented || reach == maxProse) && isField(previous), len(previous) == len(text) && mayBeTerminalWidth(len(text)), breaksMarkup(previous):
			reach, prose, needed, first = maxProse, 0, len(above), l.Number
			if start, margin := marginOf(previous); margin > 0 {
				edge, deepest = start, min(deepest, margin+8) // two levels of JSON, as from status to spec.release.image
			}
		case prose <= context && (len(previous) == s.terminal.widest || mayIntroduce(previous)):
			needed, first = len(above), l.Number
		}
	}
	if s.above = above; first > s.heard+1+context {
		s.pause()
	}
	if needed > 0 {
		needed = min(needed+1, len(above)) // which may tell the time
	}
	for _, l := range slices.Backward(above[:needed]) {
		s.read(l)
	}
}

// marginOf returns the offset and width of a raw line's first wide gap, which behind
// any prefix is its indentation, unless it follows a key.
func marginOf(raw string) (start, width int) {
	before, after, ok := strings.Cut(raw, "   ")
	if !ok || strings.HasSuffix(before, ":") {
		return 0, 0
	}
	return len(before), len(raw) - len(before) - len(skipSpace(after))
}

// isBlank reports whether a raw line has width spaces from start on.
func isBlank(raw []byte, start, width int) bool {
	return start+width <= len(raw) && bytes.Count(raw[start:start+width], []byte(" ")) == width
}

// isField reports whether a raw line starts with a key or a bracket, once peeled.
func isField(raw string) (is bool) {
	if _, indented, _ := strings.Cut(raw[:min(len(raw), 64)], "    "); fits(skipSpace(indented), `"`) {
		return true // most of any JSON, known without peeling
	}
	p := peeler{yield: func(l line) {
		text := strings.TrimLeft(l.text, " \t-")
		_, _, keyed := cutField(text)
		is = is || keyed || hasAnyPrefix(text, "Type  ", "Type\t", `"`, "{", "}", "]")
	}}
	p.peel(line{text: raw[:min(len(raw), 256)]}, 0)
	return is
}

// mayIntroduce reports whether a line may be a heading, a command, a table's
// header or the start of a wrapped line. It sees all layers on, and errs towards yes.
func mayIntroduce(raw string) bool {
	return len(raw) < maxRow && (isTerminalWidth(len(strings.TrimSuffix(raw, "\r"))) || strings.HasSuffix(strings.TrimRight(raw, " \r\x1b[0m\",\\n"), ":") ||
		containsAny(raw, "{", "|", "$ ", "oc ", "kubectl", "NAME", "Status", "STATUS", "uses", "wanted", "p[", "usteroperator", "*v1", "ssage"))
}
