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
		if !s.matters(raw.Text) {
			return false
		}
		s.catchUp(raw)
		s.idle = 0
	}
	s.read(raw)
	return s.busy()
}

func (s *skimmer) read(raw logs.Line) {
	l := s.outer
	if l.text, s.heard = string(raw.Text), raw.Number; s.layer == 0 {
		l.number = raw.Number
	}
	s.peel(l, s.layer)
}

// matters is the cheap test that most lines with a literal fail.
func (s *skimmer) matters(raw []byte) bool {
	for _, status := range [...]string{"True", "False", "Unknown", "true", "false", "unknown"} {
		for at := 0; ; at += len(status) {
			i := bytes.Index(raw[at:], []byte(status))
			if i < 0 {
				break
			}
			if at += i; s.isStatus(raw[max(0, at-60):at], status) {
				return true
			}
		}
	}
	return len(raw) < maxRow && holdsAny(raw, cues...)
}

// isStatus reports whether the word after before is likely a status. Booleans are
// everywhere, so one in lower case must follow a telling key.
func (s *skimmer) isStatus(before []byte, word string) bool {
	if isUpper(word[0]) {
		return !bytes.HasSuffix(before, []byte("["))
	}
	key := nameBefore(string(bytes.TrimRight(before, `"\:= `)))
	return strings.EqualFold(key, "status") || bytes.HasSuffix(before, []byte("=")) && s.vocabulary.conditionType(key) != ""
}

// catchUp reads the unheard lines above raw that it may depend on: back to a
// heading nearby, or to the start of the document that it is a field of.
func (s *skimmer) catchUp(raw logs.Line) {
	reach, depends := context, mayIntroduce
	if mayBeStatusField(raw.Text) {
		reach, depends = maxProse, mayBeField
	}
	above, needed := make([]logs.Line, 0, 2*context), 0
	for l, ok := raw.Previous(); ok && l.Number > s.heard && len(above) < needed+reach; l, ok = l.Previous() {
		if above = append(above, l); depends(l.Text) {
			needed = len(above)
		}
	}
	if needed > 0 {
		needed = min(needed+context, len(above)) // for a time, or a heading's own heading
	}
	if raw.Number-needed > s.heard+1+context {
		s.pause()
	}
	for _, l := range slices.Backward(above[:needed]) {
		s.read(l)
	}
}

// The tests below see lines with all their layers on, so they err towards yes.

func mayBeStatusField(raw []byte) bool {
	return len(raw) < 1000 && holdsAny(raw, "tatus:", `tatus"`, `tatus\`, "tatus&", "string:", `string"`, `string\`, "string&")
}

func mayBeField(raw []byte) bool {
	return holdsAny(raw, "  ") && holdsAny(raw, ": ", "{", "}") || mayIntroduce(raw)
}

// mayIntroduce reports whether a line may be a heading, a command, a table's
// header or the start of a wrapped line.
func mayIntroduce(raw []byte) bool {
	return len(raw) < maxRow && (bytes.HasSuffix(bytes.TrimRight(raw, " \r\x1b[0m"), []byte(":")) ||
		holdsAny(raw, "{", "|", "$ ", "oc ", "kubectl", "NAME", "Status", "STATUS", "statuses", "wanted", "map[", "operator", "*v1", "Time:"))
}

func holdsAny(raw []byte, parts ...string) bool {
	for _, part := range parts {
		if bytes.Contains(raw, []byte(part)) {
			return true
		}
	}
	return false
}
