package dialect

import (
	"slices"
	"strings"
)

// feedback adds one of a ManifestWork's feedback values to the list that it is
// in. Their names are the author's choice: degradedCondition, Available-reason.
func (d *document) feedback(o, list *object) {
	name, value, part := o.record[nameField], o.record[feedbackField], "status"
	for _, suffix := range [...]string{"status", "reason", "message", "lastTransitionTime"} {
		if n := len(name) - len(suffix); n > 0 && strings.EqualFold(name[n:], suffix) {
			name, part = strings.TrimRight(name[:n], "-_."), suffix
		}
	}
	conditionType := d.voice.vocabulary.conditionType(name)
	if conditionType == "" && isType(name) && isUpper(name[0]) {
		conditionType = name
	}
	if conditionType == "" || len(list.held) > maxHeld {
		return
	}
	i := slices.IndexFunc(list.held, func(s Sighting) bool { return s.Type == conditionType && (part != "status" || s.Status == "") })
	if i < 0 {
		i, list.held = len(list.held), append(list.held, d.voice.sight(Sighting{Type: conditionType, Line: o.pending.Line}, d.line))
	}
	switch s := &list.held[i]; part {
	case "status":
		s.Status = statusOf(value)
	case "reason":
		s.Reason = value
	case "message":
		s.Message = value
	default:
		s.Since = timeOf(value)
	}
}
