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
	heard int // the number of the last line read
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
	if l.text, s.heard = string(raw.Text), raw.Number; s.layer == 0 {
		l.number = raw.Number
	}
	s.peeler.peel(l, s.layer)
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
	case !isUpper(word[0]), strings.HasSuffix(before, "["), strings.HasSuffix(before, ", "):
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
	reach, indented := context, holdsAny(raw.Text, "   ")
	if isField(raw.Text) {
		reach = maxProse
	}
	above, fields, needed := make([]logs.Line, 0, 2*context), 0, 0
	for l, ok := raw, true; l.Number > s.heard+1 && len(above) < fields+reach && len(l.Text) < maxFieldLine; {
		if l, ok = l.Previous(); !ok {
			break
		}
		switch above = append(above, l); {
		case (indented || reach == maxProse) && isField(l.Text):
			reach, fields, needed = maxProse, len(above), len(above)
		case len(above) <= fields+context && mayIntroduce(l.Text):
			needed = len(above)
		}
	}
	if needed > 0 {
		needed = min(needed+1, len(above)) // which may tell the time
	}
	if raw.Number-needed > s.heard+1+context {
		s.pause()
	}
	for _, l := range slices.Backward(above[:needed]) {
		s.read(l)
	}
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
	return len(raw) < maxRow && (bytes.HasSuffix(bytes.TrimRight(raw, " \r\x1b[0m\",\\n"), []byte(":")) ||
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
