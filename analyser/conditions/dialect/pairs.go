package dialect

import "strings"

// maxPairsLine is the longest line that is searched for pairs.
const maxPairsLine = 2000

// readPairs reads what scripts print as they poll: "available=False degraded=True",
// "Available: True (AsExpected)" or "nodepool a: readyCondition=False". Prose
// speaks of conditions in the same way, so the type must be a known one and the
// pair must be set off from the words around it.
func (v *voice) readPairs(l line, stated bool) bool {
	text := skipSpace(l.text)
	namesTest := hasAnyPrefix(text, "--- ", "Enter [", "< Exit", "It ", "started:", "passed:", "failed:", "skipped:")
	if len(text) > maxPairsLine || namesTest || !stated && !containsAny(text, "=true", "=false", "=unknown") {
		return false
	}
	text = strings.Replace(text, " should be True, got ", "=", 1)
	var found []Sighting
	lead, last := "", 0 // what comes before the first pair; where the last one ends
	for at := 0; at < len(text); at++ {
		if text[at] != '=' && text[at] != ':' {
			continue
		}
		s, start, end := v.pairAt(text, at)
		if end == 0 {
			continue
		}
		if last == 0 {
			lead = text[:start]
		} else if start > last && startsProse(text[last:start]) {
			return false
		}
		if !v.vocabulary.wished(text[:start], s, v.wishFrom > 0) {
			found = append(found, s)
		}
		at, last = end-1, end
	}
	if len(found) == 0 || startsProse(text[last:]) && found[len(found)-1].Reason == "" && (len(found) < 2 || text[last] != ',' || !strings.HasSuffix(lead, ": ")) {
		return false
	}
	about := v.vocabulary.mention(lead)
	if len(found) == 1 && !introduces(lead, about) {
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

// startsProse reports whether a sentence goes on after a pair, rather than more
// pairs or a remark in brackets. go test puts a duration like (1.00s) after a name.
func startsProse(text string) bool {
	text = strings.TrimLeft(text, " \t,;.|)]\"")
	return text != "" && !fits(text[len(nameAt(text)):], "=") && (!fits(text, "(") || fits(text, "(9") && strings.Contains(text, "."))
}

// introduces reports whether lead ends as it would before a statement: in
// punctuation, or in the resource that it is about.
func introduces(lead string, about Resource) bool {
	word := strings.ToLower(nameBefore(strings.TrimRight(lead, ` "*-`)))
	return word == "" || isDigit(word[0]) || word == about.Name || strings.HasSuffix(word, "/"+about.Name) ||
		strings.EqualFold(word, about.Kind) || about.Name != "" && hasAnyPrefix(word, "is", "has", "condition", "status")
}
