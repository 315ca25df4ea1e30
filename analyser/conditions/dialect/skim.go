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

// cues mark the lines that hold no status but matter to those that do. Some lack
// their first letters, because a sieve is slowed by common beginnings.
var cues = []string{
	"=== ", " Enter [", "d out after", "o wait for", "HCP cluster", "--for", "n met",
	"observed *", "PROGRESSING", "UPDATINGVERSION",
}

// Literals returns what a [Parser] must hear.
func Literals() []string { return append([]string{"true", "false", "unknown"}, cues...) }

var sieve = sync.OnceValue(func() *logs.Sieve { return logs.NewSieve(Literals()) })

// A skimmer picks the lines worth reading out of a file, or out of a log that is
// escaped into one line of it: those with a status or a cue, those above that they
// depend on, and those below for as long as something is unfinished.
type skimmer struct {
	*Parser
	outer line // the line that the text is escaped into, if any
	layer int
	heard int         // the number of the last line read
	above []logs.Line // reused by catchUp
}

// skim reads a log that was escaped into l.
func (p *Parser) skim(l line, text string, layer int) {
	scanner := logs.NewScanner(sieve(), &skimmer{Parser: p, outer: l, layer: layer})
	_, _ = scanner.Write([]byte(text))
	scanner.Flush()
}

// Hear reads a line, and reports whether it needs the next one too.
func (s *skimmer) Hear(raw logs.Line) bool {
	if raw.Number != s.heard+1 || !s.busy() {
		stated := s.statesCondition(raw.Text)
		if !stated && (len(raw.Text) > maxRow || !holdsAny(raw.Text, cues...)) {
			return false
		}
		// The last poll above a timeout tells the time.
		if s.idle = 0; raw.Number > s.heard+1 && (stated || holdsAny(raw.Text, "out after") || isField(raw.Text)) {
			s.catchUp(raw)
		} else if raw.Number > s.heard+1+context {
			s.pause()
		}
	}
	s.read(raw)
	return s.busy()
}

func (s *skimmer) read(raw logs.Line) {
	l := s.outer
	if l.text, s.heard = string(raw.Text), raw.Number; s.layer > 0 {
		s.peeler.peel(l, s.layer)
		return
	}
	l.number = raw.Number
	s.terminal.read(l)
}

// statesCondition is the cheap test that most lines with a literal fail.
func (s *skimmer) statesCondition(raw []byte) bool {
	for _, status := range [...]string{"True", "False", "Unknown", "true", "false", "unknown"} {
		for at := 0; ; at += len(status) {
			i := bytes.Index(raw[at:], []byte(status))
			if i < 0 {
				break
			}
			if at += i; s.isStatus(string(raw[max(0, at-48):at]), status) {
				return true
			}
		}
	}
	return false
}

// isStatus reports whether a word may be a status, going by the raw text before it.
// Booleans are everywhere, so one in lower case must follow a telling key.
func (s *skimmer) isStatus(before, word string) bool {
	lead := strings.TrimRight(before, `"'\:= `)
	key, gap := nameBefore(lead), before[len(lead):]
	assigned, known := strings.Contains(gap, "="), s.vocabulary.conditionType(key) != ""
	switch {
	case strings.EqualFold(key, "status"), assigned && known:
		return true
	case !isUpper(word[0]), strings.HasSuffix(before, "["), strings.HasSuffix(before, ", "), strings.HasSuffix(before, `   "`):
		return false
	case key == "" || isDigit(key[0]) || strings.HasSuffix(lead, `\`+key): // a colour or an escape hides the key
		return true
	case assigned:
		return strings.ToUpper(key) != key && strings.ToLower(key) != key
	case strings.Contains(gap, ":"):
		return known || key == "string" || strings.HasSuffix(key, "tatus")
	}
	return gap != " " || key == "is" || key == "got" || isUpper(key[0]) || lettersAt(key) != key
}

// catchUp reads the unheard lines above raw that it may depend on: back to a
// heading nearby, or to the start of the document that it is part of.
func (s *skimmer) catchUp(raw logs.Line) {
	reach, margin, indented := context, marginOf(raw.Text), holdsAny(raw.Text, "   ")
	if isField(raw.Text) {
		reach = maxProse
	}
	above, needed, prose, first := s.above[:0], 0, 0, raw.Number
	for l := raw; l.Number > s.heard+1 && prose < reach && len(l.Text) < maxFieldLine; {
		var ok bool
		if l, ok = l.Previous(); !ok {
			break
		}
		// Most of a large document lies deeper than anything that names a resource.
		if reach == maxProse && len(above) > 2*context && marginOf(l.Text) > max(margin+2, namingMargin) {
			prose, first = 0, l.Number
			continue
		}
		above, prose = append(above, l), prose+1
		switch {
		case (indented || reach == maxProse) && isField(l.Text), len(l.Text) == len(raw.Text) && isTerminalWidth(len(l.Text)):
			reach, prose, needed, first = maxProse, 0, len(above), l.Number
		case prose <= context && mayIntroduce(l.Text):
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

// marginOf returns the width of a raw line's first wide gap, which behind any
// prefix is its indentation, unless it follows a key.
func marginOf(raw []byte) int {
	start := bytes.Index(raw, []byte("   "))
	if start < 0 || start > 0 && raw[start-1] == ':' {
		return 0
	}
	return len(raw) - start - len(bytes.TrimLeft(raw[start:], " "))
}

// isField reports whether a raw line starts with a key or a bracket, once peeled.
func isField(raw []byte) (is bool) {
	p := peeler{yield: func(l line) {
		text := strings.TrimLeft(l.text, " \t-")
		_, _, keyed := cutField(text)
		is = is || keyed || strings.HasPrefix(text, "Type  ") || hasAnyPrefix(text, `"`, "{", "}", "]")
	}}
	p.peel(line{text: string(raw[:min(len(raw), 256)])}, 0)
	return is
}

// mayIntroduce reports whether a line may be a heading, a command, a table's
// header or the start of a wrapped line. It sees all layers on, and errs towards yes.
func mayIntroduce(raw []byte) bool {
	return len(raw) < maxRow && (isTerminalWidth(len(bytes.TrimSuffix(raw, []byte("\r")))) || bytes.HasSuffix(bytes.TrimRight(raw, " \r\x1b[0m\",\\n"), []byte(":")) ||
		holdsAny(raw, "{", "|", "$ ", "oc ", "kubectl", "NAME", "Status", "STATUS", "statuses", "wanted", "map[", "clusteroperator", "*v1", "essage"))
}

func holdsAny(raw []byte, parts ...string) bool {
	for _, part := range parts {
		if bytes.Contains(raw, []byte(part)) {
			return true
		}
	}
	return false
}
