package pins

import (
	"path"
	"slices"
	"strings"
	"sync"
)

// An image that appears in a file is usually a new workload's, and no change. But
// an updater's first write adds an entry that overrides an image named elsewhere:
//
//	# .argocd-source-cart.yaml          # kustomization.yaml
//	helm:                               images:
//	  parameters:                       - name: shop/cart
//	  - {name: image.tag, value: 1.5}     newTag: "1.5"

// IsOverrideFile reports whether a file only overrides other files' values, so
// that adding the file can change an image.
func IsOverrideFile(file string) bool { return strings.HasPrefix(path.Base(file), ".argocd-source") }

// firstOverrides returns a test of whether a place that only the second version has is such an entry.
func (m *matching) firstOverrides() func(*place) bool {
	// A kustomization that also gains resources has probably gained a workload.
	restUnchanged := sync.OnceValue(func() bool { return slices.Equal(kustomizeSettings(m.a), kustomizeSettings(m.b)) })
	isKustomization := strings.HasPrefix(strings.ToLower(path.Base(m.b.path)), "kustomization")
	return func(p *place) bool {
		if p.kind != Image || SplitReference(p.value).version() == "" {
			return false
		}
		if isKustomization && p.holder.key() == "images" {
			return restUnchanged()
		}
		return IsOverrideFile(m.b.path)
	}
}

// kustomizeSettings lists what a kustomization says besides its pins, as "kustomize edit" leaves it:
// in any order, and with or without the two keys that name the file's type.
func kustomizeSettings(f *File) []string {
	found := slices.DeleteFunc(settings(f.root), func(s string) bool {
		return strings.HasPrefix(s, "//apiVersion=") || strings.HasPrefix(s, "//kind=")
	})
	slices.Sort(found)
	return found
}

// entries returns the list items that hold a place or, outside a list, its keys.
func (p *place) entries() []*node {
	var entries []*node
	for _, f := range p.fields {
		entry := f.entry
		if entry.parent.typ == scalarNode || entry.keyed() && p.holder.parent.typ == listNode {
			entry = entry.parent
		}
		entries = append(entries, entry)
	}
	return entries
}

// removeEntries removes first overrides, and the lists and mappings that were made to hold them.
func (r *reverter) removeEntries(entries []*node) {
	removed := map[*node]bool{}
	for _, n := range entries {
		removed[n] = true
	}
	for _, n := range entries {
		for ; n.parent.parent != nil && r.onlyHolds(n.parent, removed); n = n.parent {
			removed[n.parent] = true
		}
	}
	for n := range r.now.root.all() {
		if !removed[n] || removed[n.parent] {
			continue
		}
		if old := r.overall.nodes.other(n); old != nil && n.keyed() { // it was "images: []"
			r.replaceValue(old, n)
		} else {
			r.removeKey(r.since.nodes.other(n), n)
		}
	}
}

// onlyHolds reports whether n has nothing but removed children, and had none before the change.
func (r *reverter) onlyHolds(n *node, removed map[*node]bool) bool {
	if old := r.overall.nodes.other(n); old != nil && len(old.children) > 0 {
		return false
	}
	return !slices.ContainsFunc(n.children, func(c *node) bool { return !removed[c] })
}
