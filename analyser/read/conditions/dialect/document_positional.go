package dialect

import (
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/logs"
	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

const digits = "0123456789"

// readPositional reads Go's %v of a condition, which has no keys:
//
//	{Degraded True 2 2026-03-04 05:06:07 +0000 UTC Reason Some message}
//	{Ready False Warning 2026-03-04 05:06:07 +0000 UTC Reason Some message 2}
//
// Types differ in the generation, severity and second time that come before the
// reason, and an empty field leaves two spaces.
func (d *document) readPositional(text string) (rest string, ok bool) {
	conditionType := lex.Name(text[1:])
	rest, isSpaced := strings.CutPrefix(text[1+len(conditionType):], " ")
	if text[0] != '{' || !isType(conditionType) || !isSpaced {
		return text, false
	}
	hasGeneration := lex.HasShape(rest, "9")
	rest = strings.TrimLeft(rest, digits+" ")
	c := Condition{Resource: d.about, Type: conditionType, Status: lex.Letters(rest)}
	if c.Status == "" || statusOf(c.Status) != c.Status {
		return text, false
	}
	rest = rest[len(c.Status):]
	times := 0
	for fields := 0; fields < 4 && strings.HasPrefix(rest, " "); fields++ {
		if at, after, isTime := logs.CutTime(rest[1:]); isTime {
			c.Since, rest = at, after
			times++
		} else if after, isNil := strings.CutPrefix(rest, " <nil>"); isNil {
			rest = after
			times++
		} else if times == 0 {
			hasGeneration = hasGeneration || lex.HasShape(rest, " 9")
			rest = lex.SkipName(rest[1:])
		}
	}
	if times == 0 {
		return text, false
	}
	words, rest, isClosed := cutAtClosingBrace(strings.TrimPrefix(rest, " "))
	c.Reason, c.Message, _ = strings.Cut(words, " ")
	if !isClosed && c.Message == "" {
		c.Reason = "" // it may be cut off
	}
	lastWord := lex.LastName(c.Message)
	if isSmallNumber := len(lastWord) < 4 && strings.Trim(lastWord, digits) == ""; isSmallNumber && !hasGeneration && times == 1 {
		c.Message = strings.TrimSuffix(c.Message, lastWord) // a NodePool's generation comes last
	}
	if !d.isExpectation(c, false) {
		d.hold(len(d.stack)-1, d.stream.complete(c, &d.line))
	}
	d.fields += 2
	return rest, true
}

// cutAtClosingBrace cuts text around the brace that closes the record which it is inside of.
func cutAtClosingBrace(text string) (inside, rest string, isClosed bool) {
	for at, depth := 0, 0; ; at++ {
		n := strings.IndexByte(text[at:], '}')
		if n < 0 {
			return text, "", false
		}
		depth += strings.Count(text[at:at+n], "{") - 1
		at += n
		if depth < 0 {
			return text[:at], text[at+1:], true
		}
	}
}
