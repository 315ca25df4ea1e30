package dialect

import "strings"

// positional reads Go's %v of a condition, which has no keys:
//
//	{Degraded True 2 2026-03-04 05:06:07 +0000 UTC Reason Some message}
//
// Types differ in the generation, severity and second time that come before the
// reason, and an empty field leaves two spaces.
func (d *document) positional(text string) (rest string, ok bool) {
	s := Sighting{Type: nameAt(text[1:])}
	if text[0] != '{' || !isType(s.Type) || !fits(text[1+len(s.Type):], " ") {
		return text, false
	}
	rest = text[2+len(s.Type):]
	generationFirst := fits(rest, "9")
	rest = strings.TrimLeft(rest, "0123456789 ")
	if s.Status = lettersAt(rest); statusOf(s.Status) != s.Status || s.Status == "" {
		return text, false
	}
	rest = rest[len(s.Status):]
	times := 0
	for n := 0; n < 4 && fits(rest, " "); n++ {
		word := nameAt(rest[1:])
		if at, after, isTime := cutTime(rest[1:]); isTime {
			s.Since, rest, times = at, after, times+1
		} else if fits(rest, " <nil>") {
			rest, times = rest[len(" <nil>"):], times+1
		} else if times == 0 {
			generationFirst, rest = generationFirst || fits(word, "9"), rest[1+len(word):]
		}
	}
	if times == 0 {
		return text, false
	}
	rest = strings.TrimPrefix(rest, " ")
	n := closerIn(rest)
	if s.Reason, s.Message, _ = strings.Cut(rest[:n], " "); n == len(rest) && s.Message == "" {
		s.Reason = "" // it may be cut off
	}
	if generation := nameBefore(s.Message); !generationFirst && times == 1 && len(generation) < 4 && strings.Trim(generation, "0123456789") == "" {
		s.Message = strings.TrimSuffix(s.Message, generation)
	}
	s.Message, s.Resource = strings.TrimSpace(s.Message), d.about
	if d.top(); !s.Since.IsZero() || !d.voice.vocabulary.wished(d.lead, s, d.voice.wishFrom > 0) {
		d.hold(len(d.stack)-1, d.voice.sight(s, d.line))
	}
	d.fields += 2
	return rest[min(n+1, len(rest)):], true
}

// closerIn returns the offset of the brace that closes the text's record, or its length.
func closerIn(text string) int {
	for at, depth := 0, 0; ; at++ {
		n := strings.IndexByte(text[at:], '}')
		if n < 0 {
			return len(text)
		}
		depth += strings.Count(text[at:at+n], "{") - 1
		if at += n; depth < 0 {
			return at
		}
	}
}
