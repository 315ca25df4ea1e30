package images

import (
	"cmp"
	"slices"
	"strings"
)

const (
	// minLikeness is the share of its values that something renamed must keep.
	minLikeness = 0.5
	// maxRivals bounds the pairs of changed, unnamed siblings that are weighed.
	// More than that are paired in order, if their number is the same.
	maxRivals = 250_000
)

// An alignment maps the nodes of one version to those of another, and back.
type alignment map[*node]*node

// pair records that a and b are one thing, and aligns their children: by a
// label that is unique, then by equal content, then by likeness.
func (m alignment) pair(a, b *node) {
	m[a], m[b] = b, a
	if len(a.children) == 0 || len(b.children) == 0 || a.kind != b.kind {
		return
	}
	if a.kind == documents && len(a.children) == 1 && len(b.children) == 1 {
		m.pair(a.children[0], b.children[0])
		return
	}
	m.pairByLabel(a.children, b.children)
	as, bs := m.unpaired(a), m.unpaired(b)
	if len(as) > 0 && len(bs) > 0 {
		m.pairEqual(as, bs)
		m.pairAlike(m.unpaired(a), m.unpaired(b))
	}
}

func (m alignment) unpaired(n *node) []*node {
	return slices.DeleteFunc(slices.Clone(n.children), func(c *node) bool { return m[c] != nil })
}

func (m alignment) pairByLabel(as, bs []*node) {
	label := func(n *node) string { return n.label }
	for a, b := range uniquePairs(as, bs, label) {
		m.pair(a, b)
	}
}

// uniquePairs yields the elements of as and bs that alone have some key, the empty one aside.
func uniquePairs[T any](as, bs []T, key func(T) string) func(yield func(a, b T) bool) {
	return func(yield func(a, b T) bool) {
		count, others := map[string]int{}, map[string][]T{}
		for _, a := range as {
			count[key(a)]++
		}
		for _, b := range bs {
			others[key(b)] = append(others[key(b)], b)
		}
		for _, a := range as {
			if k := key(a); k != "" && count[k] == 1 && len(others[k]) == 1 && !yield(a, others[k][0]) {
				return
			}
		}
	}
}

// pairEqual pairs siblings that are written alike: those that kept their position first.
func (m alignment) pairEqual(as, bs []*node) {
	type key struct {
		content string
		index   int
	}
	for _, weight := range []int{1, 0} {
		waiting := map[key][]*node{}
		keyOf := func(n *node) key {
			return key{n.label + "\n" + strings.Join(values(n, (*node).text), "\n"), n.index * weight}
		}
		for _, b := range bs {
			if m[b] == nil {
				k := keyOf(b)
				waiting[k] = append(waiting[k], b)
			}
		}
		for _, a := range as {
			if k := keyOf(a); m[a] == nil && len(waiting[k]) > 0 {
				m.pair(a, waiting[k][0])
				waiting[k] = waiting[k][1:]
			}
		}
	}
}

// pairAlike pairs what was renamed or has no name of its own, likeliest first.
func (m alignment) pairAlike(as, bs []*node) {
	if len(as)*len(bs) > maxRivals {
		for i, a := range as {
			if len(as) == len(bs) && a.label == bs[i].label {
				m.pair(a, bs[i])
			}
		}
		return
	}
	type candidate struct {
		a, b  *node
		score float64
	}
	traits := map[*node][]string{}
	for _, n := range slices.Concat(as, bs) {
		traits[n] = slices.Sorted(slices.Values(values(n, trait)))
	}
	var candidates []candidate
	for _, a := range as {
		for _, b := range bs {
			score := likeness(traits[a], traits[b])
			inPlace := a.index == b.index && len(a.parent.children) == len(b.parent.children)
			switch {
			case a.label == b.label && (score > 0 || inPlace || len(as) == len(bs)):
				candidates = append(candidates, candidate{a, b, score + 1})
			case a.keyed() && (partOfImage(a) || partOfImage(b)):
			case score >= minLikeness, inPlace && !a.keyed() && a.place != nil && b.place != nil:
				candidates = append(candidates, candidate{a, b, score})
			}
		}
	}
	slices.SortStableFunc(candidates, func(x, y candidate) int { return cmp.Compare(y.score, x.score) })
	for _, c := range candidates {
		if m[c.a] == nil && m[c.b] == nil {
			m.pair(c.a, c.b)
		}
	}
}

// partOfImage reports whether n is a key such as "tag", which means something else once renamed.
func partOfImage(n *node) bool {
	return n.kind == scalar && n.place != nil && (len(n.place.fields) > 1 || n.place.Component == "")
}

// values lists the scalars under n with their keys.
func values(n *node, show func(*node) string) []string {
	var found []string
	n.leaves("", func(keys string, leaf *node) { found = append(found, keys+"="+show(leaf)) })
	return found
}

// trait is a scalar's value less what an image change would alter.
func trait(leaf *node) string {
	if leaf.place != nil && leaf.place.Component != "" {
		return leaf.place.Component
	}
	return leaf.around()
}

// around returns a scalar's value without the references in it.
func (n *node) around() string {
	if len(n.children) == 0 {
		return n.value
	}
	references := map[string]bool{}
	for _, c := range n.children {
		references[c.value] = true
	}
	var rest strings.Builder
	for w := range words(n.value) {
		if !references[w.text] {
			rest.WriteString(w.text + " ")
		}
	}
	return rest.String()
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
