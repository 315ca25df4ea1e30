package dialect

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

const (
	waitFlag     = "--for"
	conditionMet = " condition met"
)

var (
	commandCues  = []string{waitFlag + "=", waitFlag + " ", conditionMet}
	commandVerbs = []string{"get", "describe", "wait"}
	// awaitedCondition matches --for=condition=Degraded=False.
	awaitedCondition = regexp.MustCompile(`--for[= "']+condition=["']?([A-Za-z][\w./-]*)(?:=([A-Za-z]+))?`)
)

// command reads an echoed call of oc or kubectl, which names the resource of the
// output below it, and the answer of a wait that succeeded:
//
//	$ oc wait --for=condition=Available hostedcluster/heron
//	hostedcluster.hypershift.openshift.io/heron condition met
type command struct {
	lineByLine
	stream  *stream
	awaited Condition // by the last command
}

func (d *command) read(l *plainLine) bool {
	s := d.stream
	if isCommand(l.trimmed) {
		s.flushDialects()
		s.setSubject(s.vocabulary.resourceIn(l.trimmed))
		d.awaited = Condition{}
		if m := awaitedCondition.FindStringSubmatch(l.trimmed); m != nil {
			d.awaited.Type = cmp.Or(s.vocabulary.conditionType(m[1]), capitalise(m[1]))
			d.awaited.Status = cmp.Or(statusOf(m[2]), "True")
		}
		return true
	}
	if d.awaited.Type == "" {
		return false
	}
	lead, _, isMet := strings.Cut(l.trimmed, conditionMet)
	qualifiedKind, name, _ := strings.Cut(lex.LastName(lead), "/")
	if !isMet || name == "" {
		return false
	}
	kind, _, _ := strings.Cut(qualifiedKind, ".")
	c := d.awaited
	c.Resource = Resource{Kind: cmp.Or(s.vocabulary.kindOf(kind), kind), Name: name}
	s.emit(c, l)
	return true
}

// isCommand reports whether text echoes a call of oc or kubectl.
func isCommand(text string) bool {
	if strings.Contains(text, waitFlag) && strings.Contains(text, "wait ") {
		return true
	}
	isPrompted := lex.HasAnyPrefix(text, "$ ", "+", "% ", "# ", "oc ", "kubectl ")
	return isPrompted && lex.ContainsAny(text, "oc ", "kubectl ", " k ") && lex.ContainsAny(text, " get ", " describe ", " wait ")
}
