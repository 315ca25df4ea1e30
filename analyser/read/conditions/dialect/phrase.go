package dialect

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/internal/logs"
)

// A Phrase is a line in the words of one test suite or tool. One that gives a type
// and a status, or a phase, states a condition. Any other is a heading: the next
// conditions are those of its resource.
type Phrase struct {
	// Text is how the line starts after its prefixes, with placeholders such as {name}.
	// If it ends in a placeholder, it is the whole line.
	Text string `yaml:"text"`
	// Kind, Type and Status stand in for placeholders that Text does not have.
	Kind   string `yaml:"kind"`
	Type   string `yaml:"type"`
	Status string `yaml:"status"`
	// Ready is the {phase} that means Ready=True; the default is "Ready". Any other
	// phase is Ready=False, with the phase as its reason.
	Ready string `yaml:"ready"`
	// Creates says that the test has just created the resource. Later phrases of that
	// kind that have no {name} are about it.
	Creates bool `yaml:"creates"`
	// GivesUp says that the test has stopped waiting for the resource.
	GivesUp bool `yaml:"gives_up"`
}

// placeholders gives the pattern that each placeholder stands for.
var placeholders = map[string]string{
	"kind": `[\w.]+`, "namespace": `[\w-]+`, "name": `\w[\w./-]*?`, "type": `[A-Za-z][\w./-]*`, "status": `(?i:true|false|unknown)`,
	"phase": `[\w-]*`, "reason": `[\w.,/-]*(?:::[\w.,/-]+)*`, "message": `.*`, "any": `.*?`,
}

var placeholder = regexp.MustCompile(`\{(\w+)\}`)

type compiledPhrase struct {
	Phrase
	pattern *regexp.Regexp
	cue     string // the longest run of plain text in it
}

// compile returns an error that continues the sentence "the phrase …".
func (p Phrase) compile() (compiledPhrase, error) {
	compiled, pattern := compiledPhrase{Phrase: p}, "^"
	text := strings.Join(strings.Fields(p.Text), " ")
	literals, names := placeholder.Split(text, -1), placeholder.FindAllStringSubmatch(text, -1)
	for i, literal := range literals {
		if len(literal) >= len(compiled.cue) {
			compiled.cue = literal
		}
		pattern += strings.ReplaceAll(regexp.QuoteMeta(literal), " ", `\s+`)
		if i == len(names) {
			break
		}
		name := names[i][1]
		if placeholders[name] == "" {
			return compiled, fmt.Errorf("has {%s}, which is not one of {kind}, {namespace}, {name}, {type}, {status}, {phase}, {reason}, {message} and {any}", name)
		}
		pattern += "(?P<" + name + ">" + placeholders[name] + ")"
	}
	if literals[len(literals)-1] == "" {
		pattern += `\.?$`
	}
	hasType := p.Type != "" || strings.Contains(text, "{type}")
	hasStatus := p.Status != "" || strings.Contains(text, "{status}")
	switch {
	case len(compiled.cue) < logs.MinLiteral:
		return compiled, fmt.Errorf("needs at least %d characters in a row that are no placeholder", logs.MinLiteral)
	case p.Status != "" && statusOf(p.Status) == "":
		return compiled, fmt.Errorf("has the status %q, which must be True, False or Unknown", p.Status)
	case hasType != hasStatus:
		return compiled, errors.New("needs both a type and a status, or neither")
	case p.Creates && !strings.Contains(text, "{name}"):
		return compiled, errors.New("creates a resource, and so needs a {name}")
	}
	var err error
	compiled.pattern, err = regexp.Compile(pattern)
	return compiled, err
}

// phrases reads the lines that the vocabulary has a [Phrase] for:
//
//	cluster phase should be Ready, got Provisioning
//	Cluster operator dns Degraded is True with NoPods: none is running
type phrases struct {
	lineByLine
	stream *stream
}

func (d *phrases) read(l *plainLine) bool {
	if !l.hasCue || len(l.trimmed) > maxRow || startsMessage(l.trimmed) {
		return false
	}
	for _, p := range d.stream.vocabulary.phrases {
		if !strings.Contains(l.trimmed, p.cue) {
			continue
		}
		if match := p.pattern.FindStringSubmatch(l.trimmed); match != nil {
			values := map[string]string{"kind": p.Kind, "type": p.Type, "status": p.Status}
			for i, name := range p.pattern.SubexpNames() {
				values[name] = match[i]
			}
			return d.apply(p.Phrase, values, l)
		}
	}
	return false
}

// apply acts on a phrase, given the values of its placeholders. It leaves a
// heading's line to the other dialects, since a condition may follow on it.
func (d *phrases) apply(p Phrase, values map[string]string, l *plainLine) bool {
	s := d.stream
	r := newResource(cmp.Or(s.vocabulary.kindOf(values["kind"]), values["kind"]), values["name"])
	r.Namespace = cmp.Or(values["namespace"], r.Namespace)
	if created, ok := s.parser.created[r.Kind]; ok && (r.Name == "" || r.Name == created.Name) {
		r = created
	} else if p.Creates {
		r.Created = cmp.Or(s.now, s.testTime)
		s.parser.created[r.Kind] = r
	}
	if p.GivesUp {
		s.setTime(later(s.now, s.testTime))
		s.giveUp()
	}
	c := Condition{Resource: r, Type: values["type"], Status: statusOf(values["status"]), Reason: values["reason"], Message: values["message"]}
	phase, hasPhase := values["phase"]
	switch {
	case hasPhase:
		c = Condition{Resource: r, Type: "Ready", Status: "False", Reason: phase, Message: c.Message}
		if strings.EqualFold(phase, cmp.Or(p.Ready, "Ready")) {
			c.Status = "True"
		}
		s.emit(c, l)
		s.setTime(time.Time{}) // the next poll is later, even if it does not say so
	case c.Type != "":
		s.emit(c, l)
	case !p.Creates:
		s.setSubject(r)
		return false
	}
	return true
}
