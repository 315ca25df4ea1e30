package pins

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/ci-analyser/ci-analyser/internal/list"
)

// restorePlaces fills r.edits with what puts the moves' places and their comments back.
func (r *reverter) restorePlaces() error {
	if len(r.moves) == 0 {
		return nil
	}
	var firstOverrides []*node
	for _, m := range r.moves {
		// A key that was written twice before the change is as ambiguous as it always was.
		if key := m.now.duplicateKey(); key != nil && m.after.duplicateKey() == nil {
			return fmt.Errorf("line %d: the key %q is written twice", r.now.lineAt(key.start)+1, key.label)
		}
		if m.before.holder == nil && m.before.owner == nil {
			firstOverrides = append(firstOverrides, m.now.entries()...)
		} else {
			r.restorePlace(m.threeWay)
		}
	}
	if len(firstOverrides) > 0 {
		r.removeEntries(firstOverrides)
	}
	r.restoreComments()
	return nil
}

// duplicateKey returns a key of the place, or above it, that its mapping has twice.
func (p *place) duplicateKey() *node {
	for _, n := range p.nodes() {
		for ; n != nil; n = n.parent {
			if n.duplicate {
				return n
			}
		}
	}
	return nil
}

// restorePlace edits one place back, in the least intrusive way that fits how it changed.
func (r *reverter) restorePlace(p threeWay[*place]) {
	holders := threeWay[*node]{p.before.holder, p.after.holder, p.now.holder}
	alwaysWholeHolder := p.before.wholeHolder && p.after.wholeHolder && p.now.wholeHolder
	if alwaysWholeHolder && holders.before != nil && holders.now != nil {
		r.commented = append(r.commented, holders)
	}
	switch {
	case p.before.single() && p.after.single() && p.now.single():
		before, after, now := p.before.fields[0], p.after.fields[0], p.now.fields[0]
		r.restoreField(threeWay[*node]{before.entry, after.entry, now.entry}, threeWay[*node]{before.value, after.value, now.value})
	case p.after.spelling() != p.now.spelling(): // someone has respelt it since
		r.substituteParts(p)
	case holders.before == nil && len(holders.now.children) == len(p.now.fields): // the commit added "image:"
		r.removeKey(holders.after, holders.now)
	case holders.now == nil: // the commit removed "image:"
		r.insertHolder(p.before, p.now.owner)
	case p.before.wholeHolder != p.now.wholeHolder && !sharesKey(p.before, p.now): // a string became keys, or the reverse
		r.rewrite(p, threeWay[*node]{p.before.node(), p.after.node(), p.now.node()})
	case holders.before != nil && holders.before.typ != holders.now.typ, !keysHaveOwnLines(p):
		r.rewrite(p, holders)
	default:
		r.restoreKeys(p)
	}
}

func (p *place) keys() []string {
	return list.Map(p.fields, func(f field) string { return f.entry.label })
}

func sharesKey(p, q *place) bool {
	return slices.ContainsFunc(p.keys(), func(key string) bool { return slices.Contains(q.keys(), key) })
}

// spelling lists the place's keys that have values, with those values.
func (p *place) spelling() string {
	var lines strings.Builder
	for _, f := range p.fields {
		if f.value.value != "" {
			lines.WriteString(f.entry.label + "=" + f.value.value + "\n")
		}
	}
	return lines.String()
}

// keysOnEitherSide lists the place's keys before and after the change, the old ones first and in order.
func keysOnEitherSide(p threeWay[*place]) []string {
	old := slices.SortedFunc(slices.Values(p.before.fields), func(a, b field) int { return a.entry.index - b.entry.index })
	keys := (&place{fields: old}).keys()
	for _, key := range p.after.keys() {
		if !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return keys
}

// entry returns the place's key, or else its holder's: an empty one is not always a field.
func (p *place) entry(key string) *node {
	if i := slices.Index(p.keys(), key); i >= 0 {
		return p.fields[i].entry
	}
	return p.holder.child(key)
}

// keysHaveOwnLines reports whether each key that must be added or removed has its lines to itself.
func keysHaveOwnLines(p threeWay[*place]) bool {
	inBrackets := p.now.holder.flow || p.before.holder != nil && p.before.holder.flow
	for _, key := range keysOnEitherSide(p) {
		before, now := p.before.entry(key), p.now.entry(key)
		if (before == nil) == (now == nil) {
			continue
		}
		entry := cmp.Or(before, now)
		followsDash := entry.keyed() && entry.index == 0 && entry.parent.parent.typ == listNode
		if inBrackets || followsDash {
			return false
		}
	}
	return true
}

// restoreKeys puts back each of a place's keys by itself.
func (r *reverter) restoreKeys(p threeWay[*place]) {
	for _, key := range keysOnEitherSide(p) {
		e := threeWay[*node]{p.before.entry(key), p.after.entry(key), p.now.entry(key)}
		switch {
		case e.before != nil && e.now != nil:
			r.restoreField(e, threeWay[*node]{e.before.entryValue(), e.after.entryValue(), e.now.entryValue()})
		case e.now != nil:
			r.removeKey(e.after, e.now)
		case e.before != nil && e.after == nil:
			r.insertKey(p.now.holder, e.before, r.before.linesOf(e.before))
		}
	}
}

// restoreField puts back one value with its old quoting.
func (r *reverter) restoreField(entry, value threeWay[*node]) {
	if value.before == nil || value.now == nil {
		return
	}
	r.commented = append(r.commented, value)
	if entry.now != value.now {
		r.commented = append(r.commented, entry)
	}
	// If the key is the same alias as before, it is the anchored value that changed.
	bothAliases := value.before.alias != nil && value.now.alias != nil
	if bothAliases && value.after != nil && r.before.slice(value.before.token) == r.now.slice(value.now.token) {
		value = threeWay[*node]{value.before.alias, value.after.written(), value.now.alias}
		r.commented = append(r.commented, value)
	}
	old := r.before.slice(value.before.token)
	if value.after != nil && old == r.after.slice(value.after.token) {
		return
	}
	target := value.now.token
	if r.gapGoesBack(value) {
		old = r.before.gap(value.before) + old
		target.start = value.now.afterColon
	}
	r.edits = append(r.edits, replacement{target, r.now.fitValue(old, r.shift(value.before, value.now))})
}

// gap returns what stands between a key's colon and its value: spaces, and perhaps an anchor.
func (f *File) gap(n *node) string { return f.src[n.afterColon:max(n.afterColon, n.token.start)] }

// gapGoesBack reports whether the old gap is restored with a value. It is,
// unless it has been edited since or has an anchor that aliases may need.
func (r *reverter) gapGoesBack(value threeWay[*node]) bool {
	gap := r.now.gap(value.now)
	if strings.Contains(gap, "&") {
		return false
	}
	return gap == "" || value.after != nil && gap == r.after.gap(value.after)
}

// shift is how much further right now stands than before did.
func (r *reverter) shift(before, now *node) int {
	return r.now.column(now.start) - r.before.column(before.start)
}

// linesOf spans the whole lines that n is written on.
func (f *File) linesOf(n *node) byteRange {
	return f.lineRange(f.lineAt(n.start), f.lineAt(n.token.end)+1)
}

// removeKey removes the lines of a key or list item that the commit added.
func (r *reverter) removeKey(after, now *node) {
	r.edits = append(r.edits, replacement{byteRange: r.now.linesOf(now)})
	r.commented = append(r.commented, threeWay[*node]{after: after, now: now})
}

// insertKey writes lines of the old file into a holder, after the sibling that the old entry followed.
func (r *reverter) insertKey(holder, oldEntry *node, lines ...byteRange) {
	if len(holder.children) == 0 {
		return
	}
	first := holder.children[0]
	at := r.now.lineRange(r.now.commentsAbove(first)).start
	for _, sibling := range oldEntry.parent.children[:oldEntry.index] {
		if kept := holder.child(sibling.label); kept != nil {
			at = r.now.linesOf(kept).end
		}
	}
	var old strings.Builder
	old.WriteString(r.removedComments(oldEntry))
	for _, s := range lines {
		old.WriteString(r.before.terminated()[s.start:s.end])
	}
	r.edits = append(r.edits, replacement{byteRange{at, at}, r.now.fitLines(old.String(), r.shift(oldEntry, first))})
}

// insertHolder brings back an override together with its "image:" line.
func (r *reverter) insertHolder(old *place, owner *node) {
	if old.holder.flow || len(old.holder.children) == len(old.fields) {
		r.insertKey(owner, old.holder, r.before.linesOf(old.holder))
		return
	}
	keyLine := r.before.lineAt(old.holder.start)
	lines := []byteRange{r.before.lineRange(keyLine, keyLine+1)}
	for _, f := range old.fields {
		lines = append(lines, r.before.linesOf(f.entry))
	}
	r.insertKey(owner, old.holder, lines...)
}

// rewrite puts back a node's whole text, if that undoes nothing but the pin.
func (r *reverter) rewrite(p threeWay[*place], n threeWay[*node]) {
	if n.before == nil || n.after == nil || !slices.Equal(settings(n.before), settings(n.now)) {
		r.substituteParts(p)
		return
	}
	r.replaceValue(n.before, n.now)
	r.commented = append(r.commented, n)
}

// replaceValue gives a key all the text that it had after its colon.
func (r *reverter) replaceValue(before, now *node) {
	valueOf := func(n *node) byteRange { return byteRange{n.afterColon, max(n.afterColon, n.token.end)} }
	r.edits = append(r.edits, replacement{valueOf(now), r.now.fitValue(r.before.slice(valueOf(before)), r.shift(before, now))})
}

// substituteParts keeps a spelling that cannot go back, and writes the old name, tag and digest into it.
func (r *reverter) substituteParts(p threeWay[*place]) {
	old, current := SplitReference(p.before.value), SplitReference(p.now.value)
	for _, f := range p.now.fields {
		n := f.value.written()
		var value string
		switch n.value {
		case "":
			continue
		case p.now.value:
			value = p.before.value
		case current.Name:
			value = old.Name
		case current.Tag:
			value = old.Tag
		case current.Digest:
			value = old.Digest
		default:
			continue
		}
		token := strings.Replace(r.now.slice(n.token), n.value, value, 1)
		unquoted := token == value
		if unquoted && value != n.value && !survivesUnquoted(value) {
			token = `"` + value + `"`
		}
		r.edits = append(r.edits, replacement{n.token, token})
	}
}

// survivesUnquoted reports whether Helm would read a value as the same text without quotes.
func survivesUnquoted(value string) bool {
	var decoded any
	return yaml.Unmarshal([]byte(value), &decoded) == nil && decoded == any(value)
}
