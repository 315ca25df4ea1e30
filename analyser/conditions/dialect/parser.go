package dialect

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/internal/logs"
)

// maxVoices is how many interleaved tests or pods are told apart at once.
const maxVoices = 256

// A Parser reads one file's lines, as a [logs.Handler].
type Parser struct {
	vocabulary Vocabulary
	receiver   func(Sighting)
	file       skimmer

	terminal terminal
	peeler   peeler
	idle     int // how many lines have been read since one mattered

	voices map[string]*voice
	active []*voice // those that have spoken since the last pause
	test   string   // the test that go test last named

	fleet    Resource  // the cluster that the rosa suite created
	entered  time.Time // when Ginkgo entered the current node
	timedOut time.Time // when it gave up on that node
	waits    map[string]time.Duration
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
	last     line       // the last line, if it stood alone
	said     []Sighting // what that line stated, up to maxPieces
	wishFrom int        // 1 + the indentation of Gomega's "to equal", within what follows it

	watched  Sighting   // the resource and age in HyperShift's last heading
	lastLook []Sighting // the conditions under that heading
	awaited  Sighting   // the condition in the last wait command
}

// NewParser returns a parser that calls report with each sighting.
func NewParser(vocabulary Vocabulary, report func(Sighting)) *Parser {
	p := &Parser{vocabulary: vocabulary, receiver: report, voices: map[string]*voice{}, waits: map[string]time.Duration{}}
	p.file.Parser, p.peeler = p, peeler{yield: p.route, skim: p.skim}
	p.terminal.yield = func(l line) { p.peeler.peel(l, 0) }
	return p
}

// HandleLine reads a line, and reports whether it needs the next one too.
func (p *Parser) HandleLine(raw logs.Line) bool { return p.file.HandleLine(raw) }

// Flush reports what was still waiting for more lines.
func (p *Parser) Flush() {
	p.terminal.flush()
	if l := p.peeler.partial; l.text != "" {
		p.peeler.partial = line{}
		p.peeler.peel(l, 1)
	}
	p.pause()
}

// busy reports whether something that was read goes on in the next line.
func (p *Parser) busy() bool {
	return p.terminal.held.text != "" || p.peeler.partial.text != "" || p.idle < maxProse && slices.ContainsFunc(p.active, func(v *voice) bool {
		return !v.settled() || v.wishFrom > 0 || len(v.table.columns) > 0 && v.table.misses == 0
	})
}

// route hands a plain line to the voice that spoke it.
func (p *Parser) route(l line) {
	if verb, test, ok := cutGoTest(l.text); ok {
		p.test = strings.Clone(test)
		if v := p.voices[l.speaker+p.test]; v != nil && verb == "RUN" {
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

// cutGoTest cuts a line like "=== NAME  TestA", by which go test switches tests.
func cutGoTest(text string) (verb, test string, ok bool) {
	text, ok = strings.CutPrefix(skipSpace(text), "=== ")
	verb = lettersAt(text)
	return verb, strings.TrimSpace(text[len(verb):]), ok && slices.Contains([]string{"RUN", "NAME", "CONT", "PAUSE"}, verb)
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
	v.subject, v.clock, v.gaveUp, v.wishFrom, v.last = Resource{}, time.Time{}, false, 0, line{}
}

// hear reads a line, unless it is a poll that says just what the last one said.
func (v *voice) hear(l line) {
	if last := &v.last; len(v.said) > 0 && l.text != "" && l.text == last.text && l.about.Name == last.about.Name && l.waited == nil {
		v.clock, v.idle = cmp.Or(l.at, v.clock), 0
		for _, s := range v.said {
			if s.Line = l.number; s.Seen.Equal(last.at) {
				s.Seen = l.at
			}
			v.receiver(s)
		}
		return
	}
	fresh := v.settled()
	v.last, v.said = line{}, v.said[:0]
	if v.join(l); fresh && v.settled() && len(v.said) < maxPieces {
		v.last = l
	}
}

// settled reports whether nothing is waiting for the voice's next line.
func (v *voice) settled() bool { return len(v.wrapped) == 0 && !v.document.holding() }

// join joins wrapped lines, and reads whole ones.
func (v *voice) join(l line) {
	if len(v.wrapped) > 0 && !v.wrapped.accepts(l) {
		v.release()
	}
	switch {
	case len(v.wrapped) == 0 && v.document.continues(l):
		v.idle = 0
	case len(v.wrapped) == 0 && v.document.top().bracketed && isPlainJSON(l.text):
		v.clock, v.idle = cmp.Or(l.at, v.clock), 0
		v.document.read(l)
	default:
		v.wrapped = append(v.wrapped, l)
		if text := v.wrapped.join().text; startsMessage(text) || !unfinished(text) {
			v.release()
		}
	}
}

// isPlainJSON reports whether a line of indented JSON can be nothing else, like most.
func isPlainJSON(text string) bool {
	text = strings.TrimSuffix(skipSpace(text), ",")
	return text == "{" || text == "}" || text == "]" || fits(text, `"`) && !containsAny(text, `{"`, "_statuses") && strings.IndexByte(`"{[`, text[len(text)-1]) >= 0
}

func (v *voice) release() {
	if len(v.wrapped) == 0 {
		return
	}
	l := v.wrapped.join()
	l.text, v.wrapped = strings.TrimRight(l.text, " \t"), v.wrapped[:0]
	if !l.at.IsZero() {
		v.clock, v.clockAge = l.at, 0
	}
	stated := hasStatus(l.text)
	if v.readScene(l) || v.readTable(l, stated) || v.readSentence(l, stated) || v.document.read(l) || v.readPairs(l, stated) {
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

func (v *voice) report(s Sighting) {
	if s.Message = strings.TrimSpace(s.Message); strings.Contains(s.Message, "\n") || strings.Contains(s.Message, "  ") {
		s.Message = strings.Join(strings.Fields(s.Message), " ")
	}
	v.said = append(v.said[:min(len(v.said), maxPieces)], s)
	v.receiver(s)
}
