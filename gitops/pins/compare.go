package pins

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ci-analyser/ci-analyser/internal/list"
)

// Compare lists the pins that changed from one version of a file to another.
// Before is nil for a new file. An error means that the file may hold more
// changes, but could not be analysed. [Relate] completes a commit's changes.
func Compare(before, after *File) ([]Change, error) {
	if before != nil && after.format.isYAML() {
		oldRest, oldDefinitions := before.splitDefinitions()
		newRest, newDefinitions := after.splitDefinitions()
		if slices.Equal(oldDefinitions, newDefinitions) {
			before, after = oldRest, newRest
		}
	}
	m, err := matchChange(before, after)
	if m == nil {
		return nil, err
	}
	return list.Map(m.moves(), m.describe), err
}

// matchChange matches the two sides of a change to a file. The matching is nil
// if no pin can have changed. Both results may be set, if a part is unreadable.
func matchChange(before, after *File) (*matching, error) {
	if before == nil && IsOverrideFile(after.path) {
		before = NewFile(after.path, "")
	}
	if before == nil || !mayChangePins(before, after) {
		return nil, nil
	}
	errBefore := before.load()
	err := after.loadLike(before)
	if err == nil && errBefore != nil {
		err = fmt.Errorf("before the change: %w", errBefore)
	}
	if err != nil {
		// A file with no extension may never have been YAML.
		if after.format == maybeYAML && len(before.places)+len(after.places) == 0 {
			return nil, nil
		}
		return nil, err
	}
	if samePlaces(before, after) {
		return nil, brokenBlockError(before, after)
	}
	return match(before, after), brokenBlockError(before, after)
}

// brokenBlockError reports a change to a block string that should be YAML but does not parse.
func brokenBlockError(before, after *File) error {
	if slices.EqualFunc(before.brokenBlocks, after.brokenBlocks, func(a, b *node) bool { return a.value == b.value }) {
		return nil
	}
	return fmt.Errorf("the text under %q is not valid YAML", slices.Concat(after.brokenBlocks, before.brokenBlocks)[0].label)
}

// samePlaces reports whether two files hold the same pins under the same keys.
func samePlaces(a, b *File) bool {
	return slices.EqualFunc(a.places, b.places, (*place).holdsSame) &&
		slices.EqualFunc(a.places, b.places, func(p, q *place) bool { return p.id() == q.id() })
}

// A matching knows which places of two versions of a file are the same place.
type matching struct {
	a, b   *File
	nodes  *alignment
	places map[*place]*place // both ways
}

// match matches two files that have been loaded.
func match(a, b *File) *matching {
	m := &matching{a: a, b: b, nodes: newAlignment(a.root, b.root), places: map[*place]*place{}}
	for _, p := range a.places {
		for _, n := range p.nodes() {
			if other := m.nodes.other(n); other != nil && other.place != nil {
				m.pair(p, other.place)
			}
		}
	}
	m.pairRelocated(func(p *place) bool { return p.kind == Image })
	m.pairRelocated(func(p *place) bool { return p.kind != Image && p.source != "" })
	return m
}

// pair records that two places are one, unless either is taken or only one is an image.
func (m *matching) pair(p, q *place) {
	free := m.places[p] == nil && m.places[q] == nil
	if free && (p.kind == Image) == (q.kind == Image) {
		m.places[p] = q
		m.places[q] = p
	}
}

// pairRelocated pairs those of the wanted places that went under other keys.
func (m *matching) pairRelocated(wanted func(*place) bool) {
	as, bs := list.Where(m.a.places, wanted), list.Where(m.b.places, wanted)
	nearbyKeys := func(p *place) string {
		if len(as) == 1 && len(bs) == 1 {
			return p.node().label
		}
		return p.node().parent.label + " " + p.node().label
	}
	unpaired := func(p *place) bool { return m.places[p] == nil }
	for _, key := range []func(*place) string{
		func(p *place) string { return p.source + p.value + " " + nearbyKeys(p) },
		func(p *place) string { return p.source + p.value },
		func(p *place) string { return p.name() + " " + nearbyKeys(p) },
	} {
		for p, q := range uniquePairs(list.Where(as, unpaired), list.Where(bs, unpaired), key) {
			if m.stayedInItsPart(p, q) {
				m.pair(p, q)
			}
		}
	}
}

// stayedInItsPart reports whether q lies within the part of the file that p
// left. A value that leaves one part for another may have been promoted, from
// staging to production say, and that is a different place.
func (m *matching) stayedInItsPart(p, q *place) bool {
	left := m.nodes.other(m.commonAncestor(p.node()))
	entered := m.commonAncestor(q.node())
	if p.isOverride() { // with no name, only its keys say whose it is
		return entered == left
	}
	for entered != nil && entered != left {
		entered = entered.parent
	}
	return entered == left
}

// commonAncestor returns the nearest node above n that both versions have.
func (m *matching) commonAncestor(n *node) *node {
	for n = n.parent; m.nodes.other(n) == nil; {
		n = n.parent
	}
	return n
}

// counterpart returns p in the other version, or nil. Where a chart's default
// applies there in place of an image, because the key is blank or an override
// is absent, it is a place with an empty value.
func (m *matching) counterpart(p *place) *place {
	if q := m.places[p]; q != nil {
		return q
	}
	if p.kind != Image || p.holder.typ == scalarNode {
		return nil
	}
	if key := m.nodes.other(p.node()); p.single() && key.isBlankKey() {
		return &place{kind: Image, holder: key.parent, fields: []field{{key, key}}}
	}
	if !p.isOverride() {
		return nil
	}
	if holder := m.nodes.other(p.holder); holder != nil && holder.alias == nil && holder.scalar() == "" {
		return &place{kind: Image, holder: holder, wholeHolder: p.wholeHolder}
	}
	// The whole "image:" mapping may be absent.
	isImageMapping := p.wholeHolder && p.holder.keyed() && foldKey(p.holder.label) == "image"
	owner := m.nodes.other(p.holder.parent)
	if !isImageMapping || owner == nil {
		return nil
	}
	if owner.typ != mappingNode || owner.child(p.holder.label) != nil {
		return nil
	}
	return &place{kind: Image, owner: owner, wholeHolder: true}
}

// isBlankKey reports whether n is a key with no value. It accepts a nil node.
func (n *node) isBlankKey() bool {
	if n == nil || !n.keyed() || n.typ != scalarNode {
		return false
	}
	return n.value == "" && n.alias == nil
}

// A move is one place before and after its version changed.
type move struct{ from, to *place }

func (m *matching) moves() []move {
	var moves []move
	added := map[string]bool{}
	isFirstOverride := m.firstOverrides()
	for _, to := range m.b.places {
		from := m.counterpart(to)
		if from == nil && isFirstOverride(to) {
			from = &place{kind: Image}
		}
		if from != nil && differ(from.value, to.value) {
			moves = append(moves, move{from, to})
			added[to.value] = added[to.value] || from.value == ""
		}
	}
	removed := map[string]bool{}
	for _, from := range m.a.places {
		if to := m.counterpart(from); to != nil && to.value == "" && differ(from.value, "") {
			moves = append(moves, move{from, to})
			removed[from.value] = true
		}
	}
	// An override that leaves one key and arrives at another has only been refiled.
	return slices.DeleteFunc(moves, func(v move) bool {
		if v.from.value == "" {
			return removed[v.to.value]
		}
		return v.to.value == "" && added[v.from.value]
	})
}

// differ reports whether two values are known to be different versions.
// Where the template around them changed, nothing is known.
func differ(a, b string) bool { return a != b && slices.Equal(variablesIn(a), variablesIn(b)) }

// describe describes a move for people.
func (m *matching) describe(v move) Change {
	written := v.to
	if written.value == "" {
		written = v.from
	}
	c := Change{
		Kind: written.kind, File: m.b.path, Line: v.line(m.b), Place: written.id(),
		Before: v.from.valueBeside(v.to), After: v.to.valueBeside(v.from),
		Component: cmp.Or(v.to.component, v.from.component), Source: v.to.address,
	}
	// A comment that did not move with its image says nothing about one of the two.
	if before, after := m.a.revisionBeside(v.from), m.b.revisionBeside(v.to); before != "" && after != "" && before != after {
		c.BeforeRevision, c.AfterRevision = before, after
	}
	return c
}

// valueBeside returns the place's value, with its source if the other place has a different one.
func (p *place) valueBeside(other *place) string {
	if p.source == other.source || p.source == "" {
		return p.value
	}
	return p.source + "@" + p.value
}

// line returns a line of the later version where the move shows.
func (v move) line(after *File) int {
	line := v.to.line
	if line == 0 {
		line = after.lineAt(cmp.Or(v.to.holder, v.to.owner).start) + 1
	}
	if v.to.kind != Image || len(v.to.fields) < 2 {
		return line
	}
	// Of an image's several keys, the one that changed need not be the tag.
	for _, f := range v.to.fields {
		if v.from.entry(f.entry.label).entryValue().scalar() != f.value.value {
			line = after.lineAt(f.value.written().token.end) + 1
		}
	}
	return line
}
