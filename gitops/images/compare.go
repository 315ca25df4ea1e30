package images

import (
	"cmp"
	"fmt"
	"slices"
)

// A Change is a place whose image differs between two versions of a file.
// Before or After is empty where a tag or digest that overrides a chart's
// default was added or removed. Whole images that come and go are not changes.
type Change struct {
	Place     string
	Line      int // in the later version
	Before    string
	After     string
	Component string
}

// Compare lists the image changes from one version of a file to another. With
// an error, the list may be incomplete.
func Compare(before, after *File) ([]Change, error) {
	err := unreadChange(before, after)
	if samePlaces(before, after) {
		return nil, err
	}
	m, matchErr := match(before, after)
	if matchErr != nil {
		return nil, matchErr
	}
	var changes []Change
	for _, move := range m.moves() {
		changes = append(changes, move.change(m.b))
	}
	return changes, err
}

func samePlaces(a, b *File) bool {
	return slices.EqualFunc(a.places, b.places, func(p, q *Place) bool { return p.ID == q.ID && p.Reference == q.Reference })
}

func unreadChange(before, after *File) error {
	if slices.EqualFunc(before.unread, after.unread, func(a, b *node) bool { return a.value == b.value }) {
		return nil
	}
	return fmt.Errorf("the text under %q is not valid YAML", slices.Concat(after.unread, before.unread)[0].label)
}

// A matching knows which places of two versions are the same place.
type matching struct {
	a, b   *File
	nodes  alignment
	places map[*Place]*Place // both ways
}

func match(a, b *File) (*matching, error) {
	a, errA := a.whole()
	b, errB := b.whole()
	if err := cmp.Or(errA, errB); err != nil {
		return nil, err
	}
	m := &matching{a: a, b: b, nodes: alignment{}, places: map[*Place]*Place{}}
	m.nodes.pair(a.root, b.root)
	for _, p := range a.places {
		for _, n := range p.nodes() {
			if other := m.nodes[n]; other != nil && other.place != nil && m.places[p] == nil && m.places[other.place] == nil {
				m.places[p], m.places[other.place] = other.place, p
			}
		}
	}
	m.followMoves()
	return m, nil
}

// nodes lists what stands for the place, most telling first.
func (p *Place) nodes() []*node {
	var nodes []*node
	for _, f := range p.fields {
		nodes = append(nodes, f.value)
	}
	return append(nodes, p.anchor())
}

// followMoves matches places that went under other keys.
func (m *matching) followMoves() {
	only := len(m.a.places) == 1 && len(m.b.places) == 1
	surroundings := func(p *Place) string {
		if only {
			return p.anchor().label
		}
		return p.anchor().parent.label + " " + p.anchor().label
	}
	for _, key := range []func(*Place) string{
		func(p *Place) string { return p.Reference + " " + surroundings(p) },
		func(p *Place) string { return p.Reference },
		func(p *Place) string { return Name(p.Reference) + " " + surroundings(p) },
	} {
		loose := func(f *File) []*Place {
			return slices.DeleteFunc(slices.Clone(f.places), func(p *Place) bool { return m.places[p] != nil })
		}
		for p, q := range uniquePairs(loose(m.a), loose(m.b), key) {
			if m.restructured(p, q) {
				m.places[p], m.places[q] = q, p
			}
		}
	}
}

// restructured reports whether q lies within the part of the file that p left.
// A value that leaves one part for another may have been promoted, from staging
// to production say, and that is a different place.
func (m *matching) restructured(p, q *Place) bool {
	from, to := m.nodes[m.survivor(p.anchor())], m.survivor(q.anchor())
	for !p.overrides() && to != nil && to != from {
		to = to.parent
	}
	return to == from
}

// survivor returns the nearest node above n that both versions have.
func (m *matching) survivor(n *node) *node {
	for n = n.parent; m.nodes[n] == nil; {
		n = n.parent
	}
	return n
}

// overrides reports whether the place holds only a version, for an image named elsewhere.
func (p *Place) overrides() bool { return Name(p.Reference) == "" }

// counterpart returns p in the other version. Where a chart's default applies
// there instead, because the key is blank or an override is absent, it is an empty place.
func (m *matching) counterpart(p *Place) *Place {
	if q := m.places[p]; q != nil || p.holder.kind == scalar {
		return q
	}
	if key := m.nodes[p.anchor()]; p.single() && key != nil && key.keyed() && key.kind == scalar && key.value == "" && key.alias == nil {
		return &Place{holder: key.parent, fields: []field{{key, key}}}
	}
	if !p.overrides() {
		return nil
	}
	if holder := m.nodes[p.holder]; holder != nil && holder.alias == nil && holder.text() == "" {
		return &Place{holder: holder, titled: p.titled}
	}
	if owner := m.nodes[p.holder.parent]; owner != nil && owner.kind == mapping && p.titled && p.holder.keyed() &&
		fold(p.holder.label) == "image" && owner.child(p.holder.label) == nil {
		return &Place{owner: owner, titled: true}
	}
	return nil
}

// A move is one place before and after its image changed.
type move struct{ from, to *Place }

func (m *matching) moves() []move {
	var moves []move
	added, removed := map[string]bool{}, map[string]bool{}
	for _, to := range m.b.places {
		if from := m.counterpart(to); from != nil && differ(from.Reference, to.Reference) {
			moves = append(moves, move{from, to})
			added[to.Reference] = added[to.Reference] || from.Reference == ""
		}
	}
	for _, from := range m.a.places {
		if to := m.counterpart(from); to != nil && to.Reference == "" && differ(from.Reference, "") {
			moves = append(moves, move{from, to})
			removed[from.Reference] = true
		}
	}
	// An override that leaves one key and arrives at another has only been refiled.
	return slices.DeleteFunc(moves, func(v move) bool {
		return v.from.Reference == "" && removed[v.to.Reference] || v.to.Reference == "" && added[v.from.Reference]
	})
}

// differ reports whether two references are known to be different images.
// Where the template around them changed, nothing is known.
func differ(a, b string) bool {
	return a != b && slices.Equal(variables.FindAllString(a, -1), variables.FindAllString(b, -1))
}

func (v move) change(after *File) Change {
	line := v.to.Line
	if line == 0 {
		line = after.lineAt(cmp.Or(v.to.holder, v.to.owner).start) + 1
	}
	// Point at a key that changed, which need not be the version.
	for _, f := range v.to.fields {
		if len(v.to.fields) > 1 && valueOf(v.from.entry(f.entry.label)).text() != f.value.value {
			line = after.lineAt(f.value.written().token.end) + 1
		}
	}
	return Change{
		Place: cmp.Or(v.to.ID, v.from.ID), Line: line,
		Before: v.from.Reference, After: v.to.Reference,
		Component: cmp.Or(v.to.Component, v.from.Component),
	}
}
