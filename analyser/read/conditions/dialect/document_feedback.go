package dialect

import (
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

// addFeedback adds one of a ManifestWork's feedback values to the conditions of the
// list that it is in. Their names are the author's choice:
//
//	{name: degradedCondition, fieldValue: {string: "True"}}
//	{name: Available-reason, fieldValue: {string: NotFound}}
func (d *document) addFeedback(o, list *object) {
	name, value, part := o.record[nameField], o.record[feedbackField], "status"
	for _, suffix := range []string{"status", "reason", "message", "lastTransitionTime"} {
		if n := len(name) - len(suffix); n > 0 && strings.EqualFold(name[n:], suffix) {
			name, part = strings.TrimRight(name[:n], "-_."), suffix
		}
	}
	conditionType := d.stream.vocabulary.conditionType(name)
	if conditionType == "" && isType(name) && lex.IsCapitalised(name) {
		conditionType = name
	}
	if conditionType == "" || len(list.held) > maxHeld {
		return
	}
	i := slices.IndexFunc(list.held, func(c Condition) bool { return c.Type == conditionType && (part != "status" || c.Status == "") })
	if i < 0 {
		i = len(list.held)
		list.held = append(list.held, d.stream.complete(Condition{Type: conditionType, Line: o.place.Line}, &d.line))
	}
	switch c := &list.held[i]; part {
	case "status":
		c.Status = statusOf(value)
	case "reason":
		c.Reason = value
	case "message":
		c.Message = value
	default:
		c.Since = timeOf(value)
	}
}
