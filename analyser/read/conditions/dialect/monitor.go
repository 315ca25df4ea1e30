package dialect

import (
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

const (
	monitorLocator   = "clusteroperator/"
	monitorCondition = " condition/"
)

var monitorCues = []string{" E " + monitorLocator, " W " + monitorLocator}

// monitor reads the intervals that OpenShift's test monitor prints:
//
//	May 06 07:00:09.120 E clusteroperator/dns condition/Available reason/NoPods status/False the message
type monitor struct {
	lineByLine
	stream *stream
}

func (d *monitor) read(l *plainLine) bool {
	if !l.hasStatus || startsMessage(l.trimmed) {
		return false
	}
	lead, rest, ok := strings.Cut(l.trimmed, monitorCondition)
	if !ok {
		return false
	}
	c := Condition{Resource: d.stream.vocabulary.resourceIn(lex.LastName(lead)), Type: lex.Name(rest)}
	rest = lex.SkipSpace(lex.SkipName(rest))
	for lex.HasAnyPrefix(rest, "reason/", "status/") {
		key, after, _ := strings.Cut(rest, "/")
		value := reasonAt(after)
		if key == "reason" {
			c.Reason = value
		} else {
			c.Status = statusOf(value)
		}
		rest = lex.SkipSpace(after[len(value):])
	}
	if c.Status == "" || !isType(c.Type) {
		return false
	}
	c.Message, _, _ = strings.Cut(strings.TrimPrefix(rest, "changed: "), " (exception: ")
	d.stream.emit(c, l)
	return true
}

// monitorEndsEarly reports whether text is an interval that stops before its status.
func monitorEndsEarly(text string) bool {
	before, _, ok := strings.Cut(text, " "+monitorLocator)
	hasLevel := ok && len(lex.LastName(before)) == 1
	return hasLevel && !lex.ContainsAny(text, "status/True", "status/False", "status/Unknown", " changed", " versions:")
}
