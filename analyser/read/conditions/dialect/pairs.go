package dialect

import (
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

// maxPairsLine is the longest line that is searched for pairs.
const maxPairsLine = 2000

// pairs reads what scripts print as they poll:
//
//	hostedcluster/heron available=False degraded=True
//	Available: True (AsExpected)
//	nodepool heron-a: readyCondition=False
//
// Prose speaks of conditions in the same way, so the type must be a known one and
// the pair must be set off from the words around it.
type pairs struct {
	lineByLine
	stream *stream
}

func (d *pairs) read(l *plainLine) bool {
	s, text := d.stream, l.trimmed
	if len(text) > maxPairsLine || !l.hasStatus && !lex.ContainsAny(text, "=true", "=false", "=unknown") {
		return false
	}
	if namesTest := lex.HasAnyPrefix(text, "--- ", "< Exit", "It ", "started:", "passed:", "failed:", "skipped:"); namesTest {
		return false
	}
	found, lead, tail := d.pairsIn(text)
	if len(found) == 0 {
		return false
	}
	about := s.vocabulary.resourceIn(lead)
	isList := len(found) > 1 && strings.HasPrefix(tail, ",") && strings.HasSuffix(lead, ": ")
	endsStatement := !startsProse(tail) || found[len(found)-1].Reason != "" || isList
	if !endsStatement || len(found) == 1 && !introduces(lead, about) {
		return false
	}
	for _, c := range found {
		c.Resource = about.nameOr(s.subject.nameOr(about))
		s.emit(c, l)
	}
	return true
}

// pairsIn returns the observed pairs in text, and what comes before the first and
// after the last. It returns none if there is prose between two of them.
func (d *pairs) pairsIn(text string) (found []Condition, lead, tail string) {
	s, last := d.stream, 0 // where the last pair ends
	for at := 0; at < len(text); at++ {
		if text[at] != '=' && text[at] != ':' {
			continue
		}
		c, start, end := d.pairAt(text, at)
		switch {
		case end == 0:
			continue
		case last == 0:
			lead = text[:start]
		case start > last && startsProse(text[last:start]):
			return nil, "", ""
		}
		if !s.vocabulary.isExpectation(text[:start], c.Type, c.Status, s.isExpected) {
			found = append(found, c)
		}
		at, last = end-1, end
	}
	return found, lead, text[last:]
}

// pairAt reads the pair whose "=" or ":" is at text[at], and returns its extent, which is empty if there is none.
func (d *pairs) pairAt(text string, at int) (c Condition, start, end int) {
	value := strings.TrimLeft(text[at+1:], ` "'`)
	word := lex.Letters(value)
	if statusOf(word) == "" {
		return c, 0, 0
	}
	key := lex.LastName(strings.TrimSuffix(text[:at], `"`))
	c.Type, c.Status = d.stream.vocabulary.conditionType(key), statusOf(word)
	// "ready: True" and "ready=true" are a container's, and "degraded: true" is a setting.
	signsOfBoolean := 0
	for _, sign := range []bool{text[at] == ':', !lex.IsCapitalised(word), c.Type == "Ready" && len(key) == len("Ready")} {
		if sign {
			signsOfBoolean++
		}
	}
	isVariableOrFlag := strings.ToUpper(key) == key || strings.HasPrefix(key, "-")
	if c.Type == "" || signsOfBoolean > 1 || isVariableOrFlag {
		return c, 0, 0
	}
	reason, rest := cutReason(strings.TrimLeft(value[len(word):], `"'`))
	c.Reason = reason
	return c, strings.LastIndex(text[:at], key), len(text) - len(rest)
}

// cutReason cuts the reason that follows a pair, if one does.
func cutReason(text string) (reason, rest string) {
	for _, opener := range []string{" reason=", ", reason=", " Reason=", " (", "(", ": ", "/"} {
		if after, ok := strings.CutPrefix(text, opener); ok {
			after = strings.TrimPrefix(after, `"`)
			reason = reasonAt(after)
			rest = after[len(reason):]
			isFirstWord := strings.HasPrefix(rest, " ") && !strings.Contains(opener, "=")
			if lex.IsCapitalised(reason) && !strings.HasPrefix(rest, "=") && !isFirstWord {
				return reason, rest
			}
		}
	}
	return "", text
}

// startsProse reports whether a sentence goes on after a pair, rather than more
// pairs or a remark in brackets.
func startsProse(text string) bool {
	text = strings.TrimLeft(text, " \t,;.|)]\"")
	isTestDuration := lex.HasShape(text, "(9") && strings.Contains(text, ".") // as go test puts after a name
	isRemark := strings.HasPrefix(text, "(") && !isTestDuration
	return text != "" && !isRemark && !strings.HasPrefix(lex.SkipName(text), "=")
}

// introduces reports whether lead ends as it would before a statement: in
// punctuation or a number, or in the resource that it is about.
func introduces(lead string, about Resource) bool {
	word := strings.ToLower(lex.LastName(strings.TrimRight(lead, ` "*-`)))
	if word == "" || lex.IsDigit(word[0]) || strings.EqualFold(word, about.Kind) {
		return true
	}
	endsInName := word == about.Name || strings.HasSuffix(word, "/"+about.Name)
	return endsInName || about.Name != "" && lex.HasAnyPrefix(word, "is", "has", "condition", "status")
}
