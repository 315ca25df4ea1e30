package images

import (
	"cmp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// restore edits one place back, in the least intrusive way that fits how it changed.
func (r *reverter) restore(p versions[*Place]) {
	holders := versions[*node]{p.before.holder, p.after.holder, p.now.holder}
	anchors := versions[*node]{p.before.anchor(), p.after.anchor(), p.now.anchor()}
	if p.before.titled && p.after.titled && p.now.titled && holders.before != nil && holders.now != nil {
		r.remarked = append(r.remarked, holders)
	}
	switch {
	case p.before.single() && p.after.single() && p.now.single():
		b, a, n := p.before.fields[0], p.after.fields[0], p.now.fields[0]
		r.restoreField(versions[*node]{b.entry, a.entry, n.entry}, versions[*node]{b.value, a.value, n.value})
	case !sameSpelling(p.after, p.now):
		r.substitute(p)
	case holders.before == nil && len(holders.now.children) == len(p.now.fields):
		r.remove(holders.after, holders.now)
	case holders.now == nil:
		r.insertHolder(p.before, p.now.owner)
	case p.before.titled != p.now.titled && !sharesKey(p.before, p.now):
		r.rewrite(p, anchors)
	case holders.before != nil && holders.before.kind != holders.now.kind, !keysMoveByLine(p):
		r.rewrite(p, holders)
	default:
		r.restoreKeys(p)
	}
}

// single reports whether the place is one value that needs no other key.
func (p *Place) single() bool { return len(p.fields) == 1 && !p.titled }

func (p *Place) keys() []string {
	var keys []string
	for _, f := range p.fields {
		keys = append(keys, f.entry.label)
	}
	return keys
}

func sharesKey(p, q *Place) bool {
	return slices.ContainsFunc(p.keys(), func(key string) bool { return slices.Contains(q.keys(), key) })
}

func sameSpelling(p, q *Place) bool {
	spelling := func(p *Place) (s string) {
		for _, f := range p.fields {
			if f.value.value != "" {
				s += f.entry.label + "=" + f.value.value + "\n"
			}
		}
		return s
	}
	return spelling(p) == spelling(q)
}

// changedKeys lists the place's keys on either side of the change, the old ones first and in order.
func changedKeys(p versions[*Place]) []string {
	old := slices.SortedFunc(slices.Values(p.before.fields), func(a, b field) int { return a.entry.index - b.entry.index })
	keys := (&Place{fields: old}).keys()
	for _, key := range p.after.keys() {
		if !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return keys
}

// entry returns the place's key, or else its holder's: an empty one is not always a field.
func (p *Place) entry(key string) *node {
	if i := slices.Index(p.keys(), key); i >= 0 {
		return p.fields[i].entry
	}
	return p.holder.child(key)
}

// keysMoveByLine reports whether each key that comes or goes has its lines to itself.
func keysMoveByLine(p versions[*Place]) bool {
	for _, key := range changedKeys(p) {
		before, now := p.before.entry(key), p.now.entry(key)
		if before != nil && now != nil || before == nil && now == nil {
			continue
		}
		entry := cmp.Or(before, now)
		if p.before.holder != nil && p.before.holder.flow || p.now.holder.flow || entry.keyed() && entry.index == 0 && entry.parent.parent.kind == list {
			return false
		}
	}
	return true
}

func (r *reverter) restoreKeys(p versions[*Place]) {
	for _, key := range changedKeys(p) {
		e := versions[*node]{p.before.entry(key), p.after.entry(key), p.now.entry(key)}
		switch {
		case e.before != nil && e.now != nil:
			r.restoreField(e, versions[*node]{valueOf(e.before), valueOf(e.after), valueOf(e.now)})
		case e.now != nil:
			r.remove(e.after, e.now)
		case e.before != nil && e.after == nil:
			r.insert(p.now.holder, e.before, r.before.linesOf(e.before))
		}
	}
}

// restoreField puts back one value with its old quoting.
func (r *reverter) restoreField(entry, v versions[*node]) {
	if v.before == nil || v.now == nil {
		return
	}
	r.remarked = append(r.remarked, v)
	if entry.now != v.now {
		r.remarked = append(r.remarked, entry)
	}
	if v.after != nil && v.before.alias != nil && v.now.alias != nil && r.before.slice(v.before.token) == r.now.slice(v.now.token) {
		v = versions[*node]{v.before.alias, v.after.written(), v.now.alias}
		r.remarked = append(r.remarked, v)
	}
	old, target := r.before.slice(v.before.token), v.now.token
	if v.after != nil && old == r.after.slice(v.after.token) {
		return
	}
	// The space after the colon goes back too, but an anchor in it must stay.
	oldGap, gap := r.before.gap(v.before), r.now.gap(v.now)
	if !strings.Contains(oldGap+gap, "&") && (gap == "" || v.after != nil && gap == r.after.gap(v.after)) {
		old, target.start = oldGap+old, v.now.lead
	}
	r.edits = append(r.edits, edit{target, r.now.adoptInline(old, r.shift(v.before, v.now))})
}

func (f *File) gap(n *node) string { return f.src[n.lead:max(n.lead, n.token.start)] }

// shift is how much further right now stands than before did.
func (r *reverter) shift(before, now *node) int {
	return r.now.column(now.start) - r.before.column(before.start)
}

// linesOf spans the whole lines that n is written on.
func (f *File) linesOf(n *node) span {
	return f.between(f.lineAt(n.start), f.lineAt(n.token.end)+1)
}

func (r *reverter) remove(after, now *node) {
	r.edits = append(r.edits, edit{span: r.now.linesOf(now)})
	r.remarked = append(r.remarked, versions[*node]{after: after, now: now})
}

// insert writes lines of the old file into a holder, after the sibling that entry then followed.
func (r *reverter) insert(holder, entry *node, lines ...span) {
	if len(holder.children) == 0 {
		return
	}
	first := holder.children[0]
	at := r.now.between(r.now.commentsAbove(first)).start
	for _, sibling := range entry.parent.children[:entry.index] {
		if kept := holder.child(sibling.label); kept != nil {
			at = r.now.linesOf(kept).end
		}
	}
	var old strings.Builder
	for _, s := range lines {
		old.WriteString(r.before.terminated()[s.start:s.end])
	}
	r.edits = append(r.edits, edit{span{at, at}, r.now.adopt(r.removedComments(entry)+old.String(), r.shift(entry, first))})
}

// insertHolder brings back an override together with its "image:" line.
func (r *reverter) insertHolder(old *Place, owner *node) {
	if old.holder.flow || len(old.holder.children) == len(old.fields) {
		r.insert(owner, old.holder, r.before.linesOf(old.holder))
		return
	}
	title := r.before.lineAt(old.holder.start)
	lines := []span{r.before.between(title, title+1)}
	for _, f := range old.fields {
		lines = append(lines, r.before.linesOf(f.entry))
	}
	r.insert(owner, old.holder, lines...)
}

// rewrite puts back a node's whole text, where that undoes nothing but the image.
func (r *reverter) rewrite(p versions[*Place], n versions[*node]) {
	if n.before == nil || n.after == nil || !slices.Equal(settings(n.before), settings(n.now)) {
		r.substitute(p)
		return
	}
	old := r.before.src[n.before.lead:max(n.before.lead, n.before.token.end)]
	r.edits = append(r.edits, edit{span{n.now.lead, max(n.now.lead, n.now.token.end)}, r.now.adoptInline(old, r.shift(n.before, n.now))})
	r.remarked = append(r.remarked, n)
}

// substitute keeps a spelling that cannot go back, and writes the old parts into it.
func (r *reverter) substitute(p versions[*Place]) {
	old, bad := split(p.before.Reference), split(p.now.Reference)
	for _, f := range p.now.fields {
		n := f.value.written()
		var value string
		switch n.value {
		case "":
			continue
		case p.now.Reference:
			value = p.before.Reference
		case bad.name:
			value = old.name
		case bad.tag:
			value = old.tag
		case bad.digest:
			value = old.digest
		default:
			continue
		}
		token := strings.Replace(r.now.slice(n.token), n.value, value, 1)
		if token == value && value != n.value && !survivesUnquoted(value) {
			token = `"` + value + `"`
		}
		r.edits = append(r.edits, edit{n.token, token})
	}
}

// survivesUnquoted reports whether Helm would read a value as the same text without quotes.
func survivesUnquoted(value string) bool {
	var decoded any
	return yaml.Unmarshal([]byte(value), &decoded) == nil && decoded == any(value)
}
