package pins

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/list"
)

const (
	// minLikeness is the share of its values that something renamed must keep.
	minLikeness = 0.5
	// maxCandidates bounds the pairs of changed, unnamed siblings that are compared.
	// More than that are paired in order, if their number is the same.
	maxCandidates = 250_000
)

// An alignment says which node of one version of a file is which node of
// another. It aligns a node's children only when one of them is asked for.
type alignment struct {
	identical bool            // the two versions are one tree
	others    map[*node]*node // both ways
	pending   map[*node]bool  // the first version's nodes whose children are not yet aligned
}

func newAlignment(a, b *node) *alignment {
	m := &alignment{identical: a == b, others: map[*node]*node{}, pending: map[*node]bool{}}
	m.pair(a, b)
	return m
}

// other returns n in the other version, or nil.
func (m *alignment) other(n *node) *node {
	if m.identical || n == nil {
		return n
	}
	if other := m.others[n]; other != nil || n.parent == nil {
		return other
	}
	switch parent := m.other(n.parent); {
	case m.pending[n.parent]:
		m.alignChildren(n.parent, parent)
	case m.pending[parent]:
		m.alignChildren(parent, n.parent)
	}
	return m.others[n]
}

// pair records that a, of the first version, and b are one thing.
func (m *alignment) pair(a, b *node) {
	m.others[a] = b
	m.others[b] = a
	if a.typ == b.typ && len(a.children) > 0 && len(b.children) > 0 {
		m.pending[a] = true
	}
}

// alignChildren pairs children by a label that is unique, then by equal content, then by likeness.
func (m *alignment) alignChildren(a, b *node) {
	delete(m.pending, a)
	if keptTheirOrder(a, b) {
		for i, child := range a.children {
			m.pair(child, b.children[i])
		}
		return
	}
	for x, y := range uniquePairs(a.children, b.children, func(n *node) string { return n.label }) {
		m.pair(x, y)
	}
	if as, bs := m.unpaired(a), m.unpaired(b); len(as) > 0 && len(bs) > 0 {
		m.pairEqual(as, bs)
		m.pairAlike(m.unpaired(a), m.unpaired(b))
	}
}

// keptTheirOrder reports whether a's and b's children can be paired by position:
// each is the only one, or they have the same keys or unique names in the same order.
func keptTheirOrder(a, b *node) bool {
	onlyChildren := len(a.children) == 1 && len(b.children) == 1
	if onlyChildren && a.typ == documentsNode {
		return true
	}
	return slices.EqualFunc(a.children, b.children, func(x, y *node) bool {
		isDistinct := onlyChildren || x.keyed() || x.label != "" && x.repeat == 0
		return x.label == y.label && isDistinct
	})
}

func (m *alignment) unpaired(n *node) []*node {
	return list.Where(n.children, func(c *node) bool { return m.others[c] == nil })
}

// uniquePairs yields the elements of as and bs that alone have some key, the empty one aside.
func uniquePairs[T any](as, bs []T, key func(T) string) iter.Seq2[T, T] {
	return func(yield func(a, b T) bool) {
		countInA := map[string]int{}
		inB := map[string][]T{}
		for _, a := range as {
			countInA[key(a)]++
		}
		for _, b := range bs {
			k := key(b)
			inB[k] = append(inB[k], b)
		}
		for _, a := range as {
			k := key(a)
			unique := k != "" && countInA[k] == 1 && len(inB[k]) == 1
			if unique && !yield(a, inB[k][0]) {
				return
			}
		}
	}
}

// pairEqual pairs siblings that hold the same: those that kept their position first.
func (m *alignment) pairEqual(as, bs []*node) {
	content := map[*node]string{}
	for _, n := range slices.Concat(as, bs) {
		content[n] = n.label + "\n" + strings.Join(leafValues(n, (*node).scalar), "\n")
	}
	type key struct {
		content string
		index   int
	}
	inPlace := func(n *node) key { return key{content[n], n.index} }
	anywhere := func(n *node) key { return key{content: content[n]} }
	for _, keyOf := range []func(*node) key{inPlace, anywhere} {
		waiting := map[key][]*node{}
		for _, b := range bs {
			if m.others[b] == nil {
				waiting[keyOf(b)] = append(waiting[keyOf(b)], b)
			}
		}
		for _, a := range as {
			if k := keyOf(a); m.others[a] == nil && len(waiting[k]) > 0 {
				m.pair(a, waiting[k][0])
				waiting[k] = waiting[k][1:]
			}
		}
	}
}

// pairAlike pairs what was renamed or has no name of its own, likeliest first.
func (m *alignment) pairAlike(as, bs []*node) {
	sameCount := len(as) == len(bs)
	if len(as)*len(bs) > maxCandidates {
		for i, a := range as {
			if sameCount && a.label == bs[i].label {
				m.pair(a, bs[i])
			}
		}
		return
	}
	type candidate struct {
		a, b  *node
		score float64
	}
	values := map[*node][]string{}
	for _, n := range slices.Concat(as, bs) {
		values[n] = slices.Sorted(slices.Values(leafValues(n, lastingValue)))
	}
	var candidates []candidate
	for _, a := range as {
		for _, b := range bs {
			if score, ok := pairScore(a, b, likeness(values[a], values[b]), sameCount); ok {
				candidates = append(candidates, candidate{a, b, score})
			}
		}
	}
	slices.SortStableFunc(candidates, func(x, y candidate) int { return cmp.Compare(y.score, x.score) })
	for _, c := range candidates {
		if m.others[c.a] == nil && m.others[c.b] == nil {
			m.pair(c.a, c.b)
		}
	}
}

// pairScore reports whether two unpaired siblings may be one thing, and how likely
// that is. SameCount says that both versions have equally many unpaired ones.
func pairScore(a, b *node, likeness float64, sameCount bool) (score float64, ok bool) {
	inPlace := a.index == b.index && len(a.parent.children) == len(b.parent.children)
	someEvidence := likeness > 0 || inPlace || sameCount
	bothImages := a.isOfImage() && b.isOfImage()
	switch {
	case a.label == b.label && someEvidence:
		return likeness + 1, true
	case a.keyed() && (a.isImagePart() || b.isImagePart()):
		return 0, false
	case inPlace && bothImages && !a.keyed():
		return likeness, true
	}
	return likeness, likeness >= minLikeness
}

func (n *node) isOfImage() bool { return n.place != nil && n.place.kind == Image }

// isImagePart reports whether n is a key such as "tag", which means something else once renamed.
func (n *node) isImagePart() bool {
	if n.typ != scalarNode || !n.isOfImage() {
		return false
	}
	return len(n.place.fields) > 1 || n.place.component == ""
}

// leafValues lists the scalars under n as "keys=value", with each value as show gives it.
func leafValues(n *node, show func(*node) string) []string {
	var found []string
	n.leaves("", func(keys string, leaf *node) { found = append(found, keys+"="+show(leaf)) })
	return found
}

// lastingValue is a scalar's value without what a new version of an image would alter.
func lastingValue(leaf *node) string {
	if leaf.isOfImage() && leaf.place.component != "" {
		return leaf.place.component
	}
	return leaf.withoutPins()
}

// likeness is the share that two sorted lists have in common.
func likeness(a, b []string) float64 {
	common := 0
	for i, j := 0, 0; i < len(a) && j < len(b); {
		order := strings.Compare(a[i], b[j])
		if order == 0 {
			common++
		}
		if order <= 0 {
			i++
		}
		if order >= 0 {
			j++
		}
	}
	return 2 * float64(common) / float64(max(1, len(a)+len(b)))
}
