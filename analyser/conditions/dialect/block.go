package dialect

import "strings"

// maxSpill is how many bytes of a message's further lines are kept.
const maxSpill = 2000

// A spill is a message that may go on in the next lines.
type spill struct {
	open   bool
	indent int  // that of its key
	quote  byte // the quote that is still open
	lines  int
}

// read reads a line as part of a document, and reports whether it is one.
func (d *document) read(l line) bool {
	text := skipSpace(l.text)
	indent := len(l.text) - len(text)
	if d.interrupts(l) {
		return false
	}
	d.line, d.lead, d.about, d.fields = l, "", Resource{}, 0
	if text == "" || !isLetter(text[0]) && containsAny(text, "..", "…") && strings.Trim(text, ".…[]<>() ") == "" || text[0] == '#' && !hasStatus(text) {
		return false
	}
	if rest, ok := strings.CutPrefix(text, "- "); (ok || text == "-") && !d.top().bracketed {
		d.dedent(indent+1, noField)
		d.push(object{indent: indent + 1, item: true})
		if text, indent = skipSpace(strings.TrimPrefix(rest, "-")), indent+2; text == "" {
			return true
		}
	}
	name, value, isField := cutField(text)
	switch {
	case d.top().bracketed:
	case isField:
		k := lookUp(keys, name)
		d.indent = indent
		if value == "" && (!k.own().ofCondition() || k.own() == statusField) {
			d.open(k, name, indent)
			return true
		}
		d.dedent(indent, k.own())
		if k.own() == noField && !strings.Contains(value, "{") && !strings.Contains(value, "map[") && (k != nil || len(d.stack) > 1 && !hasStatus(value)) {
			d.set(k, strings.Trim(value, `"'`))
			return true
		}
	case indent > d.indent && d.top().record[nameField] != "" && !hasStatus(text): // describe's further labels
		return true
	case len(d.stack) == 1 || indent <= d.indent && !d.top().item || text == "---":
		if !strings.ContainsAny(text[:min(1, len(text))], "}]") {
			d.end()
		}
	}
	structured := d.scan(text, indent, isField)
	if !structured && strings.HasSuffix(text, ":") && !hasStatus(text) {
		d.voice.heading(text)
	}
	return structured
}

// interrupts reports whether l is a logger's remark amid a document that was printed bare.
func (d *document) interrupts(l line) bool {
	if !l.logged() || d.line.logged() || len(d.stack) < 2 && d.top().record == (record{}) || d.voice.idle > context {
		return false
	}
	return !hasStatus(l.text) && !strings.HasSuffix(l.text, ":") && !isField(l.text)
}

// heading takes the subject from a line of prose that ends in a colon.
func (v *voice) heading(text string) {
	if r := v.vocabulary.mention(text); r.Name != "" || r.Kind != "" && v.subject.Kind == "" {
		v.subject, v.idle = r, 0
	}
}

// open starts the object under a key that has no value on its line.
func (d *document) open(k *key, name string, indent int) {
	d.dedent(indent, noField)
	o := object{indent: indent}
	if k != nil {
		o.key = k.name
	} else if len(d.stack) == 1 && strings.Contains(name, " ") {
		d.voice.heading(name + ":")
	}
	d.push(o)
}

// dedent closes the objects that a line at this indentation is outside of. Pasted
// text loses its indentation, so a list's item keeps a field that it still lacks.
func (d *document) dedent(indent int, f field) {
	for o := d.top(); o.indent >= indent && !o.bracketed; o = d.top() {
		if o.item && f.ofCondition() && o.begun() && o.record[f] == "" {
			return
		}
		d.popTo(len(d.stack) - 1)
	}
}

// cutField cuts a line like "key: value" or describe's "Some Key:  value".
func cutField(text string) (name, value string, ok bool) {
	n := len(nameAt(text))
	for words := 1; words < 4 && n > 0 && fits(text[n:], " ?") && isUpper(text[n+1]); words++ {
		n += 1 + len(nameAt(text[n+1:]))
	}
	if n == 0 || !fits(text[n:], ":") || len(text) > n+1 && !isSpace(text[n+1]) {
		return "", "", false
	}
	return text[:n], skipSpace(text[n+1:]), true
}

// startsMessage reports whether a line is a condition's message, which can say anything.
func startsMessage(text string) bool {
	text = strings.TrimPrefix(strings.TrimPrefix(skipSpace(text), "- "), `"`)
	return hasStem(text, "message: ", `message": `)
}

// continues adds l to the last message, if it is more of that.
func (d *document) continues(l line) bool {
	m := &d.message
	if !m.open || d.interrupts(l) {
		return false
	}
	o, text := d.top(), strings.TrimSpace(l.text)
	indent := len(l.text) - len(skipSpace(l.text))
	name, _, _ := cutField(strings.ReplaceAll(text[:min(len(text), 40)], `"`, ""))
	f := lookUp(keys, name).own()
	lacking := o.record[typeField] == "" || o.record[statusField] == ""
	switch {
	case m.lines > 5*maxProse, strings.Contains(text, "condition: wanted "):
		m.open = false
	case f.ofCondition():
		m.open = indent > m.indent+1 && o.record[sinceField] != "" && !o.bracketed
	case indent <= m.indent && text != "":
		m.open = lacking && o.record[sinceField] != "" && m.lines < maxProse && !strings.ContainsAny(text[:1], "}]") && !strings.HasPrefix(text, "- last")
	default:
		m.open = o.record[sinceField] != "" || o.item || !hasStatus(text)
	}
	if m.lines++; m.open && len(o.record[messageField]) < maxSpill {
		if m.quote != 0 {
			text = unquote(strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(text, `\ `), ","), string(m.quote)), m.quote)
		}
		o.record[messageField] += " " + text
	}
	return m.open
}
