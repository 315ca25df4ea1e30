package dialect

import (
	"cmp"
	"strings"
)

// scan reads the brackets, keys and values on a line, skipping any prose between
// them. It reports whether the line was part of a document.
func (d *document) scan(text string, indent int, isField bool) bool {
	inside := d.top().bracketed
	rest, prose, depth := text, text, len(d.stack)
	if !inside && !isField {
		if rest = skipProse(text); rest == "" {
			return false
		}
	}
	for pending := ""; rest != ""; {
		switch c := rest[0]; {
		case c == '{' || c == '[':
			if len(d.stack) == depth && !inside {
				d.introduce(prose[:len(prose)-len(rest)], len(rest) == 1)
			}
			if after, ok := d.positional(rest); ok {
				rest, prose = after, after
				continue
			}
			d.push(object{key: pending, bracketed: true, opened: len(rest)})
			pending, rest = "", rest[1:]
		case c == '}' || c == ']':
			d.closeBracket()
			pending, rest, prose = "", rest[1:], rest[1:]
		case c == '"' || c == '\'' || isNameByte(c):
			if d.fields == 0 && !d.top().bracketed && hasAnyPrefix(rest, "type=", "status=", "Type:", "Status:") {
				d.introduce(prose[:len(prose)-len(rest)], false)
			}
			pending, rest = d.word(rest, pending, indent, len(rest) == len(text))
		default:
			rest = rest[1:]
		}
	}
	_, _, keyed := cutField(strings.ReplaceAll(text[:min(len(text), 80)], `"`, ""))
	structured := d.fields > 1 || d.fields == 1 && keyed || inside && (keyed || !isLetter(text[0]))
	d.endLine(text, isField)
	return structured || len(d.stack) > depth
}

// skipProse returns the part of a line from which on it can hold keys.
func skipProse(text string) string {
	start := firstBracket(text)
	if strings.ContainsAny(text[:1], `"}]`) || strings.Contains(text[:start], "us") && containsAny(text[:start], "tatus=", "tatus:", `tatus"`) || strings.Contains(text[:start], "name=") {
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

// introduce notes the prose that leads up to a record. If that spans lines, what
// the prose names is the subject of them all.
func (d *document) introduce(prose string, spansLines bool) {
	if len(prose) < 3 || len(d.lead) > 1000 {
		return
	}
	d.lead += prose
	if about := d.voice.vocabulary.mention(prose); about.Name != "" || d.about.Name == "" && d.voice.subject.Name == "" {
		d.about = about
	}
	if spansLines && d.about.Kind != "" {
		d.voice.subject = d.about
	}
}

// endLine closes what was meant to end on this line: a record that is cut off, or
// one with no brackets.
func (d *document) endLine(text string, isField bool) {
	goesOn := d.message.open || strings.HasSuffix(text, "{") || strings.HasSuffix(text, "[")
	for i := range d.stack {
		if d.stack[i].opened > 2 && !goesOn {
			d.popTo(i)
			break
		}
		d.stack[i].opened = 0
	}
	if len(d.stack) == 1 && !goesOn && (d.fields > 1 || !isField && strings.HasSuffix(text, "}")) {
		d.end()
	}
}

func (d *document) closeBracket() {
	d.message.open = false
	for i := len(d.stack) - 1; i > 0; i-- {
		if d.stack[i].bracketed {
			d.popTo(i)
			return
		}
	}
	d.top()
	d.finish(len(d.stack) - 1) // its opening bracket was cut off
}

// word reads a key and its value, or skips a word that is no key. It returns the
// key of the object that the next bracket opens.
func (d *document) word(text, pending string, indent int, first bool) (opens, rest string) {
	name, rest := cutKey(text, first)
	if name == "" {
		if quoted, after, closed := cutQuoted(text); text[0] == '"' && closed && d.top().bracketed && !hasStatus(quoted) {
			return pending, after
		}
		return pending, text[max(1, len(nameAt(text))):]
	}
	k, spaced := lookUp(keys, name), fits(rest, " ")
	if k == nil {
		return "", rest
	}
	value := skipAnnotation(skipSpace(rest))
	f := k.own()
	if next, _ := cutKey(value, false); f == reasonField && lookUp(keys, next).own() == messageField {
		return "", value // %+v of an empty reason
	}
	switch {
	case value != "" && (value[0] == '"' || value[0] == '\''):
		return "", d.quoted(k, value, indent)
	case f == messageField && first && spaced && !d.top().bracketed:
		d.set(k, cmp.Or(strings.TrimLeft(value, "|>-+"), " "))
		d.message = spill{open: true, indent: indent}
		return "", ""
	case f != messageField && opensObject(value):
		return k.name, value
	}
	n := bareLength(value, f, spaced)
	if cutOff := n == len(value) && d.top().opened > 0; !cutOff || f == messageField {
		d.set(k, strings.TrimRight(value[:n], ", "))
	}
	return "", value[n:]
}

// quoted stores the string that text starts with, and returns the rest.
func (d *document) quoted(k *key, text string, indent int) string {
	value, rest, closed := cutQuoted(text)
	f := k.own()
	if f != messageField && f != reasonField && len(value) > len("Unknown") && hasStatus(value) && strings.ContainsAny(value, "{[") {
		return text[1:] // a record of its own
	}
	if closed || f == messageField {
		d.set(k, unquote(value, text[0]))
	}
	if !closed && f == messageField && d.top().opened == 0 {
		d.message = spill{open: true, indent: indent, quote: text[0]}
	}
	return rest
}

// cutKey cuts a key, quoted or not, and its ":" or "=".
func cutKey(text string, first bool) (name, rest string) {
	if name, _, ok := cutField(text); ok && first {
		return name, text[len(name)+1:]
	}
	name = nameAt(text)
	rest = text[len(name):]
	if name == "" && len(text) > 1 {
		name = nameAt(text[1:])
		if rest = text[1+len(name):]; !fits(rest, text[:1]) {
			return "", text
		}
		rest = skipSpace(rest[1:])
	}
	if !fits(rest, ":") && !fits(rest, "=") {
		return "", text
	}
	return name, rest[1:]
}

// skipAnnotation skips the <type> that Gomega puts before a value.
func skipAnnotation(value string) string {
	if end := strings.IndexByte(value[:min(len(value), 100)], '>'); fits(value, "<") && end > 0 && !fits(value, "<nil>") && !fits(value, "<none>") {
		return strings.TrimLeft(value[end+1:], ": ")
	}
	return value
}

// opensObject reports whether a value is an object or a list, perhaps with a Go type.
func opensObject(value string) bool {
	value = strings.TrimLeft(value, "&*")
	value = value[len(nameAt(value)):]
	return fits(value, "{") || fits(value, "[")
}

// bareLength returns the length of an unquoted value. Free text runs up to the
// next key of a condition, or to a bracket that it did not open.
func bareLength(text string, f field, spaced bool) int {
	free := f == messageField || f == reasonField || f == sinceField || f == otherConditionField || f == noField
	depth := 0
	for i := range len(text) {
		switch c := text[i]; c {
		case '{', '[', '(':
			if depth++; !free && c != '(' {
				return i
			}
		case '}', ']', ')':
			if depth--; depth < 0 && c != ')' {
				return i
			}
			depth = max(0, depth)
		case ' ', ',':
			if depth > 0 {
				continue
			}
			name, rest := cutKey(text[i+1:], false)
			nextKey := isType(name) && (f != messageField || lookUp(keys, name).own().ofCondition() && (fits(rest, " ") == spaced || rest == ""))
			if !free || nextKey || f != messageField && fits(text[i:], " - ") {
				return i
			}
		}
	}
	return len(text)
}
