package dialect

import "strings"

// maxPairsLine is the longest line that is searched for pairs.
const maxPairsLine = 2000

// readPairs reads what scripts print as they poll: "available=False degraded=True",
// "Available: True (AsExpected)" or "nodepool a: readyCondition=False". Prose
// speaks of conditions in the same way, so the type must be a known one and the
// pair must be set off from the words around it.
func (v *voice) readPairs(l line) bool {
	text := skipSpace(l.text)
	if len(text) > maxPairsLine || !containsAny(text, "rue", "alse", "nknown") || hasAnyPrefix(text, "--- ", "Enter [", "< Exit", "It ", "started:", "passed:", "failed:", "skipped:") {
		return false
	}
	text = strings.Replace(text, " should be True, got ", "=", 1)
	var found []Sighting
	var lead, tail string
	for at := 0; at < len(text); at++ {
		if text[at] != '=' && text[at] != ':' {
			continue
		}
		s, start, end := v.pairAt(text, at)
		if end == 0 {
			continue
		}
		if len(found) == 0 && lead == "" {
			lead = text[:start]
		}
		if !v.wished(text[:start], s) && !strings.HasPrefix(text[end:], ", got ") {
			found = append(found, s)
		}
		at, tail = end-1, text[end:]
	}
	about := Resource{}
	if len(found) > 0 {
		about = v.vocabulary.mention(lead)
	}
	if len(found) == 0 || len(found) == 1 && !setOff(lead, tail, about, found[0].Reason != "") {
		return false
	}
	for _, s := range found {
		if s.Resource = about; about.Name == "" && v.subject.Name != "" {
			s.Resource = v.subject
		}
		v.tell(s, l)
	}
	return true
}

// pairAt reads the pair whose "=" or ":" is at text[at], and returns its extent.
func (v *voice) pairAt(text string, at int) (s Sighting, start, end int) {
	value := strings.TrimLeft(text[at+1:], ` "'`)
	word := lettersAt(value)
	if s.Status = statusOf(word); s.Status == "" {
		return s, 0, 0
	}
	key := nameBefore(strings.TrimSuffix(text[:at], `"`))
	s.Type = v.vocabulary.conditionType(key)
	// Containers are ready, and flags are true, without being conditions.
	boolean := !isUpper(word[0]) && (text[at] == ':' || s.Type == "Ready") || text[at] == ':' && strings.EqualFold(key, "ready")
	if s.Type == "" || boolean || strings.ToUpper(key) == key || key[0] == '-' {
		return s, 0, 0
	}
	rest := strings.TrimLeft(value[len(word):], `"'`)
	for _, opener := range [...]string{" reason=", ", reason=", " Reason=", " (", "(", ": ", "/"} {
		if after, ok := strings.CutPrefix(rest, opener); ok {
			after = strings.TrimPrefix(after, `"`)
			if reason := reasonAt(after); reason != "" && isUpper(reason[0]) && !fits(after[len(reason):], "=") && (strings.Contains(opener, "=") || !fits(after[len(reason):], " ")) {
				s.Reason, rest = reason, after[len(reason):]
			}
			break
		}
	}
	return s, strings.LastIndex(text[:at], key), len(text) - len(rest)
}

// setOff reports whether a lone pair, between lead and tail, is a statement.
func setOff(lead, tail string, about Resource, reasoned bool) bool {
	lead = strings.TrimRight(lead, ` "*-`)
	before := strings.ToLower(nameBefore(lead))
	introduced := before == "" || before == about.Name || strings.HasSuffix(before, "/"+about.Name) || isDigit(before[0]) ||
		strings.EqualFold(before, about.Kind) || about.Name != "" && hasAnyPrefix(before, "is", "has", "condition", "status", "got")
	tail = strings.TrimLeft(tail, ` ,;.)]"`)
	return introduced && (tail == "" || reasoned || fits(tail[len(nameAt(tail)):], "="))
}
