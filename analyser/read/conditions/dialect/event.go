package dialect

import (
	"regexp"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

const clusterOperator = "ClusterOperator"

var eventCues = []string{"Status for clusteroperator/"}

// operatorEvent reads the event that an OpenShift operator records when its conditions change:
//
//	Status for clusteroperator/dns changed: Degraded changed from False to True ("message"),Available set to True ("")
type operatorEvent struct {
	lineByLine
	stream *stream
}

// statusChange matches one clause of the event, or else any quoted text, so that this is passed over.
var statusChange = regexp.MustCompile(`(\w+) (?:changed from \w+ to|set to) (True|False|Unknown)(?: \("((?:[^"\\]|\\.)*)"?)?|"(?:[^"\\]|\\.)*"`)

func (d *operatorEvent) read(l *plainLine) bool {
	if !l.hasCue || !l.hasStatus || startsMessage(l.trimmed) {
		return false
	}
	_, rest, ok := strings.Cut(l.trimmed, eventCues[0])
	if !ok {
		return false
	}
	operator := Resource{Kind: clusterOperator, Name: lex.Name(rest)}
	for _, m := range statusChange.FindAllStringSubmatch(rest[:min(len(rest), maxRow)], -1) {
		if m[1] != "" {
			d.stream.emit(Condition{Resource: operator, Type: m[1], Status: m[2], Message: lex.Unescape(m[3])}, l)
		}
	}
	return true
}
