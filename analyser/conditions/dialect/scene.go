package dialect

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// FleetCluster is the kind given to a cluster of the HyperFleet API, whose
// conditions are not those of its HostedCluster.
const FleetCluster = "HyperFleetCluster"

// maxLead is how much prose is searched for whom it names and what it wishes.
const maxLead = 300

// readScene notes what a line says about the lines to come: whom they are about,
// when they were seen and whether a test is giving up. It reports whether the
// line has nothing else to say.
func (v *voice) readScene(l line) bool {
	text := skipSpace(l.text)
	v.noteMatcher(l)
	switch {
	case strings.HasPrefix(text, "Enter ["):
		v.pause()
		_, stamp, _ := strings.Cut(text, " @ ")
		v.entered, v.timedOut = timeOf(stamp), time.Time{}
		v.clock, v.clockAge = cmp.Or(v.entered, l.at), 0
		return true
	case strings.HasPrefix(text, "Timed out after "):
		if d, ok := durationAt(text[len("Timed out after "):]); ok && !v.entered.IsZero() && v.entered.Add(d).After(v.clock) {
			v.clock = v.entered.Add(d)
		}
		v.gaveUp, v.timedOut, v.clockAge, v.idle = true, v.clock, 0, 0
	case strings.HasPrefix(text, "Failed to wait for "):
		v.gaveUp, v.idle = true, 0
		v.closeLastLook(text)
	case hasAnyPrefix(text, "Creating new HCP cluster: ", "HCP cluster created successfully: "):
		if name := nameAt(text[strings.Index(text, ": ")+2:]); name != v.fleet.Name {
			v.fleet = Resource{Name: strings.Clone(name), Created: cmp.Or(v.clock, v.entered)}
		}
		return true
	case hasAnyPrefix(text, "HCP initial cluster status", "HCP final cluster status", "polled cluster /statuses", "GET /clusters/", "all controller_statuses", `"controller_statuses"`):
		v.subject, v.subject.Kind, v.idle = v.fleet, FleetCluster, 0
	case strings.HasPrefix(text, "condition map[string]") && v.fleet.Name != "": // the rosa suite's failure
		if v.subject, v.subject.Kind, v.gaveUp = v.fleet, FleetCluster, true; !v.clock.After(v.entered) {
			v.clock = v.timedOut
		}
	case isCommand(text):
		v.document.end()
		v.subject, v.table, v.awaited = v.vocabulary.mention(text), table{}, awaitedBy(text)
		return true
	}
	return false
}

// isCommand reports whether text echoes a call of oc or kubectl.
func isCommand(text string) bool {
	prompted := hasAnyPrefix(text, "$ ", "+", "% ", "# ", "oc ", "kubectl ")
	return prompted && containsAny(text, "oc ", "kubectl ", "$ k ") && containsAny(text, " get ", " describe ", " wait ") ||
		strings.Contains(text, "--for") && strings.Contains(text, "wait ")
}

// noteMatcher keeps track of the second half of Gomega's "Expected … to equal …".
func (v *voice) noteMatcher(l line) {
	text := skipSpace(l.text)
	indent := len(l.text) - len(text)
	if hasAnyPrefix(strings.TrimPrefix(text, "not "), "to equal", "to contain", "to consist", "to match", "to have", "to be ") {
		v.document.end()
		v.wishFrom = indent + 1
	} else if indent < v.wishFrom && text != "" {
		v.wishFrom = 0
	}
}

// waited returns how long a resource has been watched, given a heading that says
// "after d". HyperShift counts d from the last poll, except when it gives up, so
// the total is at least the greatest so far. An echo of a heading gets its answer.
func (p *Parser) waited(resource, heading string, d time.Duration) *time.Duration {
	total, echo := p.waits[heading]
	if !echo {
		if len(p.waits) > 10000 {
			clear(p.waits)
		}
		if total = d; p.waits[resource] > 0 {
			total = max(d, p.waits[resource]+time.Millisecond)
		}
		p.waits[strings.Clone(heading)], p.waits[strings.Clone(resource)] = total, total
	}
	return &total
}

// notNames are the words that follow a kind in prose.
var notNames = []string{"condition", "conditions", "status", "state", "is", "has", "to", "not", "with", "collection", "ready", "available"}

// mention returns the resource that prose or a command names first: as
// kind/name, or as a kind and then something that reads like a name.
func (v Vocabulary) mention(text string) (found Resource) {
	words := strings.Fields(text[:min(len(text), maxLead)])
	for i, word := range words {
		word = skipPunctuation(word)
		if kind, name, ok := strings.Cut(nameAt(word), "/"); ok && v.kindOf(kind) != "" && name != "" {
			return named(v.kindOf(kind), name)
		}
		kind, command := v.kindOf(nameAt(word)), i > 0 && slices.Contains([]string{"get", "describe", "wait"}, words[i-1])
		if len(word) <= 4 && !command && !strings.EqualFold(word, kind) {
			continue // short aliases are words too
		}
		after := words[i+1:]
		for command && len(after) > 2 && (after[0] == "-n" || after[0] == "--namespace" || after[0] == "-o") {
			after = after[2:]
		}
		if kind == "" && isUpper(cmp.Or(word, " ")[0]) && lettersAt(word) == word && strings.ToUpper(word) != word && i > 0 && len(after) > 1 && strings.HasPrefix(after[1], "condition") {
			kind = word
		}
		if kind == "" {
			continue
		}
		if name, likely := nameIn(after); name != "" && (likely || command) {
			return named(kind, name)
		}
		found.Kind = cmp.Or(found.Kind, kind)
	}
	return found
}

// nameIn returns the first word if it can be a name, and whether more than its
// place suggests that it is one.
func nameIn(words []string) (name string, likely bool) {
	if len(words) == 0 {
		return "", false
	}
	word := strings.TrimLeft(words[0], `"'`)
	name = strings.TrimRight(nameAt(word), ".")
	if name == "" || name[0] == '-' || strings.ToLower(name) != name || slices.Contains(notNames, name) || fits(word[len(name):], "=") {
		return "", false
	}
	return name, strings.ContainsAny(words[0], `/-0123456789"':`) ||
		len(words) > 1 && (hasAnyPrefix(words[1], "condition", "status") || strings.Contains(words[1], "="))
}

// kindOf returns the kind meant by an alias, a Go type like v1beta1.NodePool or a
// qualified resource like nodepools.hypershift.openshift.io.
func (v Vocabulary) kindOf(word string) string {
	first, second, dotted := strings.Cut(word, ".")
	if dotted && second != "" && isUpper(second[0]) && lettersAt(second) == second && strings.Contains(first, "v1") {
		if strings.Contains(second, "Condition") || strings.HasSuffix(second, "Time") {
			return ""
		}
		return strings.TrimSuffix(second, "Status")
	}
	return lookUp(v.Kinds, first)
}

func named(kind, name string) Resource {
	if namespace, name, ok := strings.Cut(name, "/"); ok {
		return Resource{Kind: kind, Namespace: namespace, Name: name}
	}
	return Resource{Kind: kind, Name: name}
}

// wished reports whether the prose that leads up to a condition makes it a wish, or
// else answers usually. The last telling word decides. Nobody waits for an
// unhealthy condition, so after "waiting:" that is an observation.
func (v Vocabulary) wished(lead string, s Sighting, usually bool) bool {
	waiting := false
	for lead = lead[max(0, len(lead)-maxLead):]; lead != ""; {
		i := strings.LastIndexByte(lead, ' ')
		word := skipPunctuation(lead[i+1:])
		switch lead = lead[:max(0, i)]; {
		case hasStem(word, "got", "but", "actual", "current", "observed", "found", "last"):
			lead, usually = "", false
		case hasStem(word, "want", "expect", "should", "desired", "until", "requir", "must", "ensur", "verif", "assert", "for="), strings.EqualFold(word, "if"):
			return true
		case hasStem(word, "wait", "poll", "check"):
			waiting = true
		}
	}
	return usually || waiting && (s.Type == "" || !v.Unhealthy(s.Type, s.Status))
}

// hasStem reports whether a word starts with one of the stems, in any letter case.
func hasStem(word string, stems ...string) bool {
	return slices.ContainsFunc(stems, func(stem string) bool {
		return len(word) >= len(stem) && lower(word[0]) == stem[0] && lower(word[1]) == stem[1] && strings.EqualFold(word[:len(stem)], stem)
	})
}
