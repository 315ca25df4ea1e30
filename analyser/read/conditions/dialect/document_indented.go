package dialect

import (
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

const (
	// maxMessageBytes is how much of a message's further lines is kept.
	maxMessageBytes = 2000
	// maxMessageLines is how many further lines a message can have.
	maxMessageLines = 200
)

// An openMessage is a condition's message that may go on in the next lines.
type openMessage struct {
	isOpen bool
	indent int  // that of its key
	quote  byte // the quote that is still open
	lines  int
}

func (d *document) read(l *plainLine) bool {
	if d.isInterruption(l) {
		return false
	}
	d.lineState = lineState{line: *l}
	text, indent := l.trimmed, len(l.text)-len(l.trimmed)
	isEllipsis := strings.Trim(text, ".…[]<>() ") == "" && lex.ContainsAny(text, "..", "…")
	isComment := strings.HasPrefix(text, "#") && !l.hasStatus
	if text == "" || isEllipsis || isComment {
		return false
	}
	if d.top().isBracketed {
		return d.readInline(text, indent, false)
	}
	if strings.HasPrefix(text, "- ") || text == "-" {
		d.dedent(indent+1, noField)
		d.push(object{indent: indent + 1, isItem: true})
		text, indent = lex.SkipSpace(text[1:]), indent+len("- ")
	}
	name, value, hasKey := cutField(text)
	isFurtherLabel := indent > d.indent && d.top().has(nameField) && !l.hasStatus // in describe
	isOutside := len(d.stack) == 1 || indent <= d.indent && !d.top().isItem
	switch {
	case text == "", hasKey && d.readField(name, value, indent), !hasKey && isFurtherLabel:
		return true
	case hasKey, lex.HasAnyPrefix(text, "}", "]"):
	case isOutside, text == "---":
		d.flush()
	}
	return d.readInline(text, indent, hasKey)
}

// readField reads a line's key, and reports whether it has dealt with the value too.
// A condition's values are left to readInline, since more fields can follow them.
func (d *document) readField(name, value string, indent int) bool {
	k := lookUp(keys, name)
	d.indent = indent
	if value == "" && (!k.field().isOfCondition() || k.field() == statusField) {
		d.dedent(indent, noField)
		o := object{indent: indent}
		if k != nil {
			o.key = k.name
		} else if len(d.stack) == 1 && strings.Contains(name, " ") {
			d.readHeading(name + ":")
		}
		d.push(o)
		return true
	}
	d.dedent(indent, k.field())
	isSimple := k.field() == noField && !lex.ContainsAny(value, "{", "map[")
	mayBeProse := k == nil && (len(d.stack) == 1 || hasStatus(value))
	if isSimple && !mayBeProse {
		d.set(k, strings.Trim(value, `"'`))
	}
	return isSimple && !mayBeProse
}

// isInterruption reports whether l is a logger's remark amid a document that was printed bare.
func (d *document) isInterruption(l *plainLine) bool {
	if !l.isLogged() || d.line.isLogged() || d.stream.parser.idle > nearby {
		return false
	}
	isOpen := len(d.stack) > 1 || d.top().record != record{}
	isRemark := isOpen && !hasStatus(l.text) && !strings.HasSuffix(l.text, ":")
	return isRemark && !isField(l.text)
}

// readHeading takes the subject from a line of prose that ends in a colon.
func (d *document) readHeading(text string) {
	s := d.stream
	if r := s.vocabulary.resourceIn(text); r.Name != "" || r.Kind != "" && s.subject.Kind == "" {
		s.setSubject(r)
	}
}

// dedent closes the objects that a line at this indentation is outside of. Pasted
// text loses its indentation, so a list's item stays open for a field that it still lacks.
func (d *document) dedent(indent int, f field) {
	for o := d.top(); o.indent >= indent && !o.isBracketed; o = d.top() {
		lacksField := f.isOfCondition() && o.hasBegunCondition() && !o.has(f)
		if o.isItem && lacksField {
			return
		}
		d.popTo(len(d.stack) - 1)
	}
}

// cutField cuts a line like "key: value" or describe's "Some Key:  value".
func cutField(text string) (name, value string, ok bool) {
	rest := lex.SkipName(text)
	if len(rest) == len(text) {
		return "", "", false
	}
	const maxWords = 4
	for words := 1; words < maxWords && strings.HasPrefix(rest, " ") && lex.IsCapitalised(rest[1:]); words++ {
		rest = lex.SkipName(rest[1:])
	}
	if rest != ":" && !lex.HasAnyPrefix(rest, ": ", ":\t") {
		return "", "", false
	}
	return text[:len(text)-len(rest)], lex.SkipSpace(rest[1:]), true
}

// startsMessage reports whether a line is a condition's message, which can say anything.
func startsMessage(text string) bool {
	text = strings.TrimPrefix(strings.TrimPrefix(lex.SkipSpace(text), "- "), `"`)
	return hasStem(text, "message: ", `message": `)
}

// continuesMessage adds l to the last message, if it is more of that.
func (d *document) continuesMessage(l *plainLine) bool {
	m := &d.message
	if !m.isOpen || d.isInterruption(l) {
		return false
	}
	o, text := d.top(), lex.SkipSpace(l.text)
	m.isOpen = m.goesOn(o, text, len(l.text)-len(text))
	m.lines++
	if m.isOpen && len(o.record[messageField]) < maxMessageBytes {
		if m.quote != 0 {
			text = strings.TrimSuffix(strings.TrimPrefix(text, `\ `), ",")
			text = unquote(strings.TrimSuffix(text, string(m.quote)), m.quote)
		}
		o.record[messageField] += " " + text
	}
	return m.isOpen
}

// goesOn reports whether a line is more of o's message. Describe does not indent
// further lines, but it prints the time first, so an object with a time is a condition for sure.
func (m *openMessage) goesOn(o *object, text string, indent int) bool {
	name, _, _ := cutField(withoutQuotes(text))
	switch {
	case m.lines > maxMessageLines, strings.Contains(text, hyperShiftComparison):
		return false
	case lookUp(keys, name).field().isOfCondition():
		return indent > m.indent+1 && o.has(sinceField) && !o.isBracketed
	case indent <= m.indent && text != "":
		isUnfinished := o.has(sinceField) && (!o.has(typeField) || !o.has(statusField))
		return isUnfinished && m.lines < maxProse && !lex.HasAnyPrefix(text, "}", "]", "- last")
	}
	return o.has(sinceField) || o.isItem || !hasStatus(text)
}

// withoutQuotes returns the start of a line with JSON's quotes left out, so that cutField reads its key.
func withoutQuotes(text string) string { return strings.ReplaceAll(text[:min(len(text), 80)], `"`, "") }

// unquote returns what a string, or one folded line of it, says within its quotes.
func unquote(text string, quote byte) string {
	if quote == '"' {
		return lex.Unescape(strings.TrimSuffix(text, `\`))
	}
	return strings.ReplaceAll(text, "''", "'")
}
