package dialect

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/internal/logs"
)

const (
	// context is how many lines of prose can lie between a condition and the
	// heading, time or other part of a document that goes with it.
	context = 4
	// maxProse is the same within a document, where long values run on.
	maxProse = 40
	// maxVoices is how many interleaved tests or pods are told apart at once.
	maxVoices = 256
)

// cues mark the lines that hold no status but matter to those that do. Some lack
// their first letters, because a sieve is slowed by common beginnings.
var cues = []string{
	"=== ", "> Enter [", "d out after", "o wait for", "HCP cluster", "--for", "n met",
	"observed *", "PROGRESSING", "UPDATINGVERSION",
}

// Literals returns what a [Parser] must hear.
func Literals() []string { return append([]string{"true", "false", "unknown"}, cues...) }

// A Parser reads one file's lines, as a [logs.Listener].
type Parser struct {
	vocabulary Vocabulary
	report     func(Sighting)
	peeler     peeler

	heard int // the number of the last raw line read
	idle  int // how many lines have gone by since one mattered

	voices map[string]*voice
	active []*voice // those that have spoken since the last pause
	test   string   // the test that go test last named

	fleet   Resource  // the cluster that the rosa suite created
	entered time.Time // when Ginkgo entered the current node
	waits   map[string]time.Duration
}

// A voice is one test or pod among those whose lines are interleaved.
type voice struct {
	*Parser
	wrapped  wrapped
	document document
	table    table

	// These last until the next pause.
	subject  Resource // what a heading or command said that the next lines are about
	clock    time.Time
	clockAge int // lines of prose since the clock was set
	gaveUp   bool
	wishFrom int // 1 + the indentation of Gomega's "to equal", within what follows it

	watched Sighting // the resource and age in HyperShift's last heading
	awaited Sighting // the condition in the last wait command
}

// NewParser returns a parser that calls report with each sighting.
func NewParser(vocabulary Vocabulary, report func(Sighting)) *Parser {
	p := &Parser{vocabulary: vocabulary, report: report, voices: map[string]*voice{}, waits: map[string]time.Duration{}}
	p.idle, p.peeler.yield = context, p.route
	return p
}

// Hear reads a line, and reports whether it needs the next one too.
func (p *Parser) Hear(raw logs.Line) bool {
	if !p.following() || raw.Number != p.heard+1 {
		if !p.matters(raw.Text) {
			return false
		}
		p.catchUp(raw)
		p.idle = 0
	}
	p.read(raw)
	return p.following()
}

// Flush reports what was still waiting for more lines.
func (p *Parser) Flush() {
	if p.peeler.partial != "" {
		text := p.peeler.partial
		p.peeler.partial = ""
		p.peeler.peel(line{text: text, number: p.heard}, 1)
	}
	p.pause()
}

func (p *Parser) following() bool {
	return p.idle < 2 || p.peeler.partial != "" || p.idle < maxProse && slices.ContainsFunc(p.active, (*voice).busy)
}

func (v *voice) busy() bool { return len(v.wrapped.pieces) > 0 || v.document.holding() }

func (p *Parser) read(raw logs.Line) {
	p.heard = raw.Number
	p.peeler.peel(line{text: string(raw.Text), number: raw.Number}, 0)
}

// matters is the cheap test that most heard lines fail.
func (p *Parser) matters(raw []byte) bool {
	for _, status := range [...]string{"True", "False", "Unknown", "true", "false", "unknown"} {
		for at := 0; ; at += len(status) {
			i := bytes.Index(raw[at:], []byte(status))
			if i < 0 {
				break
			}
			if at += i; p.isStatus(raw[max(0, at-80):at], status) {
				return true
			}
		}
	}
	return len(raw) < 4096 && slices.ContainsFunc(cues, func(cue string) bool {
		return bytes.Contains(raw, []byte(strings.TrimPrefix(cue, "> ")))
	})
}

// isStatus reports whether the word after before is likely a status. Booleans are
// everywhere, so one in lower case must follow a telling key.
func (p *Parser) isStatus(before []byte, word string) bool {
	if isUpper(word[0]) {
		return !bytes.HasSuffix(before, []byte("["))
	}
	key := nameBefore(string(bytes.TrimRight(before, `"\:= `)))
	return strings.EqualFold(key, "status") || bytes.HasSuffix(before, []byte("=")) && p.vocabulary.conditionType(key) != ""
}

// catchUp reads the unheard lines above raw that it may depend on: a few, or back
// to the start of the document that it is a field of.
func (p *Parser) catchUp(raw logs.Line) {
	var above []logs.Line
	reach, inDocument := context, isStatusField(raw.Text)
	if inDocument {
		reach = maxProse
	}
	l, ok := raw.Previous()
	for prose := 0; ok && l.Number > p.heard && prose < reach; l, ok = l.Previous() {
		above = append(above, l)
		if prose++; inDocument && hasField(l.Text) {
			prose = 0
		}
	}
	if raw.Number-len(above) > p.heard+1 {
		p.pause()
	}
	for _, l := range slices.Backward(above) {
		p.read(l)
	}
}

// isStatusField reports whether a raw line may be one field of a larger document.
func isStatusField(raw []byte) bool {
	if len(raw) > 400 {
		return false
	}
	text := strings.ToLower(string(raw))
	return containsAny(text, "status:", `status"`, `status\`, "status&", "string:", `string"`, `string\`, "string&")
}

// hasField reports, with no peeling, whether a raw line looks like part of a document.
func hasField(raw []byte) bool {
	return bytes.Contains(raw, []byte("  ")) && (bytes.Contains(raw, []byte(": ")) || bytes.ContainsAny(raw, "{}"))
}

// route hands a plain line to the voice that spoke it.
func (p *Parser) route(l line) {
	if words := strings.Fields(cutGoTest(l.text)); len(words) == 2 {
		p.test, p.idle = words[1], 1
		if v := p.voices[l.speaker+p.test]; v != nil && words[0] == "RUN" {
			v.pause()
		}
		return
	}
	name := l.speaker
	if name != p.test {
		name += p.test
	}
	v := p.voices[name]
	if v == nil {
		if len(p.voices) == maxVoices {
			p.pause()
			clear(p.voices)
		}
		v = &voice{Parser: p}
		v.document.voice = v
		p.voices[strings.Clone(name)] = v
	}
	if !slices.Contains(p.active, v) {
		p.active = append(p.active, v)
	}
	p.idle++
	v.hear(l)
}

// cutGoTest returns what follows the "===" with which go test switches tests.
func cutGoTest(text string) string {
	if text = skipSpace(text); hasAnyPrefix(text, "=== RUN", "=== NAME", "=== CONT", "=== PAUSE") {
		return text[len("==="):]
	}
	return ""
}

// pause ends whatever cannot go on across lines that were not heard.
func (p *Parser) pause() {
	for _, v := range p.active {
		v.pause()
	}
	p.active = p.active[:0]
}

func (v *voice) pause() {
	v.release()
	v.document.end()
	v.subject, v.clock, v.gaveUp, v.wishFrom = Resource{}, time.Time{}, false, 0
}

// hear joins wrapped lines, and reads whole ones.
func (v *voice) hear(l line) {
	if len(v.wrapped.pieces) > 0 && !v.wrapped.accepts(l) {
		v.release()
	}
	if len(v.wrapped.pieces) == 0 && v.document.continues(l) {
		v.idle = 0
		return
	}
	v.wrapped.pieces = append(v.wrapped.pieces, l)
	if text := v.wrapped.join().text; startsMessage(text) || !unfinished(text) {
		v.release()
	}
}

func (v *voice) release() {
	if len(v.wrapped.pieces) == 0 {
		return
	}
	l := v.wrapped.join()
	l.text, v.wrapped.pieces = strings.TrimRight(l.text, " \t"), v.wrapped.pieces[:0]
	if !l.at.IsZero() {
		v.clock, v.clockAge = l.at, 0
	}
	if v.readScene(l) || v.readTable(l) || v.readSentence(l) || v.document.read(l) || v.readPairs(l) {
		v.idle = 0
		return
	}
	if v.clockAge++; v.clockAge > context {
		v.clock = time.Time{}
	}
	if v.idle > 2*context {
		v.subject, v.gaveUp = Resource{}, false
	}
}

// sight completes s with what the voice knows of where and when l was printed.
func (v *voice) sight(s Sighting, l line) Sighting {
	s.Line, s.Seen, s.Waited = cmp.Or(s.Line, l.number), cmp.Or(s.Seen, v.clock), cmp.Or(s.Waited, l.waited)
	s.Closing = s.Closing || v.gaveUp
	if s.Name == "" && s.Kind == "" {
		s.Resource = cmp.Or(l.about, v.subject)
	}
	return s
}

// tell reports a sighting on line l.
func (v *voice) tell(s Sighting, l line) { v.report(v.sight(s, l)) }
