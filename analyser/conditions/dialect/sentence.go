package dialect

import (
	"cmp"
	"regexp"
	"strings"
)

// readSentence reads the dialects that state one condition in a fixed sentence.
func (v *voice) readSentence(l line, stated bool) bool {
	text := strings.TrimPrefix(skipSpace(l.text), "- ")
	if !stated && !strings.Contains(text, "*v1") && v.awaited.Type == "" || startsMessage(text) {
		return false
	}
	if v.readChanges(l) {
		return true
	}
	heading := v.readHeading(text)
	for _, read := range [...]func(string) (Sighting, bool){v.hypershift, installer, v.monitor, v.conditionMet} {
		if s, ok := read(text); ok {
			if s = v.sight(s, l); s.Waited != nil && len(v.lastLook) < maxHeld {
				v.lastLook = append(v.lastLook, s)
			}
			v.report(s)
			return true
		}
	}
	return heading
}

// readHeading reads the lines by which HyperShift's e2e tests name a resource:
//
//	observed *v1beta1.HostedCluster ns/name invalid at RV 7 after 3s:
//	observed invalid **v1beta1.NodePool state after 3s
//	observed **v1beta1.NodePool ns/name invalid:
//	*v1beta1.HostedCluster ns/name conditions:
func (v *voice) readHeading(text string) bool {
	_, typed, _ := strings.Cut(text, "*v1")
	heading, rest, _ := strings.Cut("v1"+typed, ":")
	words := strings.Fields(heading)
	if len(words) < 3 || words[1] != "state" && !hasAnyPrefix(words[2], "valid", "invalid", "conditions") {
		return false
	}
	previous := v.watched
	v.lastLook = nil
	v.watched = Sighting{Closing: words[2] == "conditions" && len(words) == 3}
	resource := words[0] + " " + words[1]
	if strings.Contains(words[1], "/") {
		v.watched.Resource = named(v.vocabulary.kindOf(words[0]), words[1])
	}
	if d, ok := durationAt(words[len(words)-1]); ok && words[len(words)-2] == "after" {
		v.watched.Waited = v.waited(resource, heading, d)
	} else if strings.Contains(text, "**v1") || previous.Name == v.watched.Name {
		v.watched.Waited = previous.Waited
	}
	if words[2] == "conditions" {
		v.subject = v.watched.Resource
	}
	return !hasStatus(rest)
}

// closeLastLook takes the conditions above "Failed to wait for … in 10m0s" for the
// closing ones, if they were seen as that time ran out.
func (v *voice) closeLastLook(failure string) {
	failure, _, _ = strings.Cut(failure, ": ")
	timeout, ok := durationAt(nameBefore(failure))
	for _, s := range v.lastLook {
		if s.Closing = true; ok && *s.Waited >= timeout*9/10 {
			v.report(s)
		}
	}
	v.lastLook = nil
}

// hypershift reads "wanted A=True, got A=False: Reason(message)" and, on a line
// of its own, the part after "got".
func (v *voice) hypershift(text string) (Sighting, bool) {
	_, got, compared := strings.Cut(text, "got ")
	if !compared && !fits(text[len(nameAt(text)):], "=") {
		return Sighting{}, false
	}
	s, rest, ok := cutCondition(text)
	if ok && fits(rest, ", got ") || !ok && compared { // the line's start can be cut off
		s, rest, ok = cutCondition(skipSpace(got))
	}
	plain := s.Reason == "" && s.Message == ""
	if !ok || !compared && (rest != "" || plain && v.watched.Name == "" && v.vocabulary.conditionType(s.Type) == "") || plain && strings.Contains(rest, "=") {
		return s, false
	}
	s.Resource, s.Waited, s.Closing = v.watched.Resource, v.watched.Waited, v.watched.Closing
	if lead, _, _ := strings.Cut(text, "="); compared && !strings.Contains(lead, "*v1") {
		s.Resource = cmp.Or(withName(v.vocabulary.mention(lead)), s.Resource)
	} else if v.subject.Name != "" && v.subject.Name != s.Name && !compared {
		s.Resource, s.Waited, s.Closing = v.subject, nil, false
	}
	return s, true
}

// withName returns r if it has a name.
func withName(r Resource) Resource {
	if r.Name == "" {
		return Resource{}
	}
	return r
}

// cutCondition cuts "Type=Status", then any ": Reason" and "(message)", off the
// start of text.
func cutCondition(text string) (s Sighting, rest string, ok bool) {
	s.Type = nameAt(text)
	rest, ok = strings.CutPrefix(text[len(s.Type):], "=")
	word := lettersAt(rest)
	proper := isType(s.Type) && strings.ToUpper(s.Type) != s.Type && (isUpper(s.Type[0]) || strings.Contains(s.Type, "/"))
	if s.Status = statusOf(word); !ok || !proper || s.Status != word || word == "" {
		return Sighting{}, text, false
	}
	rest = rest[len(word):]
	if after, ok := strings.CutPrefix(rest, ": "); ok {
		s.Reason = reasonAt(after)
		rest = after[len(s.Reason):]
	}
	if message, ok := strings.CutPrefix(rest, "("); ok {
		if end := strings.LastIndexByte(message, ')'); end >= 0 && strings.Count(message, "(") < strings.Count(message, ")") {
			message = message[:end]
		}
		s.Message, rest = message, ""
	}
	return s, rest, true
}

// reasonAt returns the reason that text starts with. Operators join theirs with "::".
func reasonAt(text string) string {
	n := len(nameAt(text))
	for fits(text[n:], "::") || fits(text[n:], ",?") && isLetter(text[n+1]) {
		n = len(text) - len(strings.TrimLeft(text[n:], ":,"))
		n += len(nameAt(text[n:]))
	}
	return text[:n]
}

// installer reads "Cluster operator dns Degraded is True with Reason: message".
func installer(text string) (Sighting, bool) {
	_, rest, _ := strings.Cut(text, "Cluster operator ")
	words := strings.SplitN(rest, " ", 6)
	if len(words) < 5 || words[2] != "is" || statusOf(words[3]) == "" || words[4] != "with" || !isType(words[1]) {
		return Sighting{}, false
	}
	s := Sighting{Resource: Resource{Kind: "ClusterOperator", Name: words[0]}, Type: words[1], Status: statusOf(words[3])}
	if len(words) == 6 {
		s.Reason = reasonAt(words[5])
		s.Message = strings.TrimLeft(words[5][len(s.Reason):], ": ")
	}
	return s, true
}

// monitor reads "clusteroperator/dns condition/Available reason/R status/False message".
func (v *voice) monitor(text string) (Sighting, bool) {
	lead, rest, ok := strings.Cut(text, " condition/")
	if !ok {
		return Sighting{}, false
	}
	s := Sighting{Resource: v.vocabulary.mention(nameBefore(lead)), Type: nameAt(rest)}
	for rest = skipSpace(rest[len(s.Type):]); hasAnyPrefix(rest, "reason/", "status/"); {
		key, value, _ := strings.Cut(rest, "/")
		word := reasonAt(value)
		if rest = skipSpace(value[len(word):]); key == "reason" {
			s.Reason = word
		} else {
			s.Status = statusOf(word)
		}
	}
	s.Message, _, _ = strings.Cut(strings.TrimPrefix(rest, "changed: "), " (exception: ")
	return s, s.Status != "" && isType(s.Type)
}

// change is one clause of an operator's event, and any other quoted text.
var change = regexp.MustCompile(`(\w+) (?:changed from \w+ to|set to) (True|False|Unknown)(?: \("((?:[^"\\]|\\.)*)"?)?|"(?:[^"\\]|\\.)*"`)

// readChanges reads `Status for clusteroperator/dns changed: Degraded changed from False to True ("message"),…`.
func (v *voice) readChanges(l line) bool {
	_, rest, ok := strings.Cut(l.text, "Status for clusteroperator/")
	name := nameAt(rest)
	for _, m := range change.FindAllStringSubmatch(rest[:min(len(rest), maxRow)], -1) {
		if m[1] != "" {
			v.tell(Sighting{Resource: named("ClusterOperator", name), Type: m[1], Status: m[2], Message: unescape(m[3])}, l)
		}
	}
	return ok
}

// awaitedBy returns the condition that a wait command names.
func awaitedBy(command string) Sighting {
	_, flag, _ := strings.Cut(command, "--for")
	flag, ok := strings.CutPrefix(strings.TrimLeft(flag, `= "'`), "condition=")
	name := nameAt(strings.TrimLeft(flag, `"'`))
	if !ok || !isType(name) {
		return Sighting{}
	}
	_, status, _ := strings.Cut(flag, name+"=")
	return Sighting{Type: strings.ToUpper(name[:1]) + name[1:], Status: cmp.Or(statusOf(lettersAt(status)), "True")}
}

// conditionMet reads the answer of a wait command, "pod/name condition met".
func (v *voice) conditionMet(text string) (Sighting, bool) {
	lead, _, ok := strings.Cut(text, " condition met")
	resource, name, _ := strings.Cut(nameBefore(lead), "/")
	if !ok || name == "" || v.awaited.Type == "" {
		return Sighting{}, false
	}
	s := v.awaited
	kind, _, _ := strings.Cut(resource, ".")
	s.Kind, s.Name, s.Type = cmp.Or(v.vocabulary.kindOf(kind), kind), name, cmp.Or(v.vocabulary.conditionType(s.Type), s.Type)
	return s, true
}
