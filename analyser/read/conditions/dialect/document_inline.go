package dialect

import (
	"cmp"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

// readInline reads the brackets, keys and values on a line, skipping any prose
// between them. It reports whether the line was part of a document.
//
//	HostedCluster birds/heron: [{Type:Ready Status:False} map[status:True type:Degraded]]
//	"Condition changed" name="tls" type="Ready" status="False"
func (d *document) readInline(text string, indent int, hasKey bool) (isDocument bool) {
	wasInside, depth := d.top().isBracketed, len(d.stack)
	rest := text
	if !wasInside && !hasKey {
		rest = skipProse(text)
	}
	if rest != "" {
		d.readTokens(text, rest, indent)
		isDocument = d.fields > 1 || wasInside && !lex.IsLetter(text[0])
		if !isDocument && (d.fields == 1 || wasInside) {
			_, _, isDocument = cutField(withoutQuotes(text))
		}
		d.endLine(text, hasKey)
		isDocument = isDocument || len(d.stack) > depth
	}
	if !isDocument && strings.HasSuffix(text, ":") && !d.line.hasStatus {
		d.readHeading(text)
	}
	return isDocument
}

// readTokens reads rest, which is the end of the line text.
func (d *document) readTokens(text, rest string, indent int) {
	wasInside, depth := d.top().isBracketed, len(d.stack)
	prose := text // from the end of the last record on
	opens := ""   // the key of the object that the next bracket opens
	for rest != "" {
		switch c := rest[0]; {
		case c == '{' || c == '[':
			if len(d.stack) == depth && !wasInside {
				d.readLead(prose[:len(prose)-len(rest)], len(rest) == 1)
			}
			if after, ok := d.readPositional(rest); ok {
				rest, prose = after, after
				continue
			}
			d.push(object{key: opens, isBracketed: true, restOfLine: len(rest)})
			opens, rest = "", rest[1:]
		case c == '}' || c == ']':
			d.closeBracket()
			opens, rest = "", rest[1:]
			prose = rest
		case c == '"' || c == '\'' || lex.IsNameByte(c):
			if d.fields == 0 && !d.top().isBracketed && lex.HasAnyPrefix(rest, "type=", "status=", "Type:", "Status:") {
				d.readLead(prose[:len(prose)-len(rest)], false)
			}
			opens, rest = d.readWord(rest, opens, indent, len(rest) == len(text))
		default:
			rest = rest[1:]
		}
	}
}

// skipProse returns the part of a line from which on it can hold keys.
func skipProse(text string) string {
	start := firstBracket(text)
	hasBareKeys := lex.ContainsAny(text[:start], "status=", "Status=", "status:", "Status:", `status"`, `Status"`, "name=")
	if hasBareKeys || lex.HasAnyPrefix(text, `"`, "}", "]") {
		return text
	}
	return text[start:]
}

// firstBracket returns the offset of the first record or list of them, or len(text).
func firstBracket(text string) int {
	before, _, _ := strings.Cut(text, "{")
	before, _, _ = strings.Cut(before, "map[")
	return len(strings.TrimRight(before, "["))
}

// readLead notes the prose that leads up to a record. If that record spans lines,
// what the prose names is the subject of them all.
func (d *document) readLead(prose string, spansLines bool) {
	if len(prose) < 3 || len(d.lead) > 3*maxLead {
		return
	}
	s := d.stream
	d.lead += prose
	isNamed := d.about.Name != "" || s.subject.Name != ""
	if about := s.vocabulary.resourceIn(prose); about.Name != "" || !isNamed {
		d.about = about
	}
	if spansLines && d.about.Kind != "" {
		s.setSubject(d.about)
	}
}

// endLine closes what was meant to end on this line: a record that is cut off, or
// one with no brackets.
func (d *document) endLine(text string, hasKey bool) {
	goesOn := d.message.isOpen || endsInOpeningBracket(text)
	for i := range d.stack {
		if isCutOff := d.stack[i].restOfLine > len("[{") && !goesOn; isCutOff {
			d.popTo(i)
			break
		}
		d.stack[i].restOfLine = 0
	}
	isWholeRecord := d.fields > 1 || !hasKey && strings.HasSuffix(text, "}")
	if len(d.stack) == 1 && !goesOn && isWholeRecord {
		d.flush()
	}
}

func (d *document) closeBracket() {
	d.message.isOpen = false
	for i := len(d.stack) - 1; i > 0; i-- {
		if d.stack[i].isBracketed {
			d.popTo(i)
			return
		}
	}
	d.top()
	d.finishCondition(len(d.stack) - 1) // its opening bracket was cut off
}

// readWord reads a key and its value, or skips a word that is no key. It takes and
// returns the key of the object that the next bracket opens.
func (d *document) readWord(text, opens string, indent int, startsLine bool) (_, rest string) {
	name, rest := cutKey(text, startsLine)
	if name == "" {
		if text[0] == '"' && d.top().isBracketed {
			if quoted, after, closed := lex.CutQuoted(text); closed && !hasStatus(quoted) {
				return opens, after
			}
		}
		return opens, text[max(1, len(lex.Name(text))):]
	}
	k := lookUp(keys, name)
	if k == nil {
		return "", rest
	}
	f, value, isSpaced := k.field(), skipAnnotation(lex.SkipSpace(rest)), strings.HasPrefix(rest, " ")
	takesWholeLine := startsLine && isSpaced && !d.top().isBracketed
	next, _ := cutKey(value, false)
	switch {
	case f == reasonField && lookUp(keys, next).field() == messageField: // %+v of an empty reason
		return "", value
	case lex.HasAnyPrefix(value, `"`, "'"):
		return "", d.readQuoted(k, value, indent)
	case f == messageField && takesWholeLine:
		d.set(k, cmp.Or(strings.TrimLeft(value, "|>-+"), " "))
		d.message = openMessage{isOpen: true, indent: indent}
		return "", ""
	case f != messageField && opensObject(value):
		return k.name, value
	}
	n := unquotedLength(value, f, isSpaced)
	if isCutOff := n == len(value) && d.top().restOfLine > 0; !isCutOff || f == messageField {
		d.set(k, strings.TrimRight(value[:n], ", "))
	}
	return "", value[n:]
}

// readQuoted stores the string that text starts with, and returns the rest.
func (d *document) readQuoted(k *key, text string, indent int) string {
	value, rest, closed := lex.CutQuoted(text)
	isMessage := k.field() == messageField
	isFreeText := isMessage || k.field() == reasonField
	if holdsRecord := !isFreeText && strings.ContainsAny(value, "{[") && hasStatus(value); holdsRecord {
		return text[1:]
	}
	if closed || isMessage {
		d.set(k, unquote(value, text[0]))
	}
	if !closed && isMessage && d.top().restOfLine == 0 {
		d.message = openMessage{isOpen: true, indent: indent, quote: text[0]}
	}
	return rest
}

// cutKey cuts a key, quoted or not, and its ":" or "=". Only a line's first key can have spaces.
func cutKey(text string, startsLine bool) (name, rest string) {
	if startsLine {
		if name, _, ok := cutField(text); ok {
			return name, text[len(name)+1:]
		}
	}
	name = lex.Name(text)
	rest = text[len(name):]
	if name == "" && len(text) > 1 {
		name = lex.Name(text[1:])
		after, isQuoted := strings.CutPrefix(text[1+len(name):], text[:1])
		if !isQuoted {
			return "", text
		}
		rest = lex.SkipSpace(after)
	}
	if !lex.HasAnyPrefix(rest, ":", "=") {
		return "", text
	}
	return name, rest[1:]
}

// skipAnnotation skips the <type> that Gomega puts before a value.
func skipAnnotation(value string) string {
	if !strings.HasPrefix(value, "<") || lex.HasAnyPrefix(value, "<nil>", "<none>") {
		return value
	}
	return strings.TrimLeft(value[strings.IndexByte(value[:min(len(value), 100)], '>')+1:], ": ")
}

// opensObject reports whether a value is an object or a list, perhaps with a Go type.
func opensObject(value string) bool {
	return lex.HasAnyPrefix(lex.SkipName(strings.TrimLeft(value, "&*")), "{", "[")
}

// unquotedLength returns the length of an unquoted value. One that can have spaces
// runs up to the next key, or to a bracket that it did not open.
func unquotedLength(text string, f field, isSpaced bool) int {
	isOneWord := f == typeField || f == statusField || f >= observedGenerationField
	depth := 0
	for i := range len(text) {
		switch c := text[i]; c {
		case '{', '[', '(':
			if isOneWord && c != '(' {
				return i
			}
			depth++
		case '}', ']', ')':
			if depth == 0 && c != ')' {
				return i
			}
			depth = max(0, depth-1)
		case ' ', ',':
			if depth == 0 && (isOneWord || endsValue(text[i:], f, isSpaced)) {
				return i
			}
		}
	}
	return len(text)
}

// endsValue reports whether the separator that text starts with ends a value of
// several words. Only a condition's key, written like the message's own, ends a message.
func endsValue(text string, f field, isSpaced bool) bool {
	name, rest := cutKey(text[1:], false)
	if f != messageField {
		return isType(name) || strings.HasPrefix(text, " - ")
	}
	isWrittenAlike := strings.HasPrefix(rest, " ") == isSpaced || rest == ""
	return lookUp(keys, name).field().isOfCondition() && isWrittenAlike
}
