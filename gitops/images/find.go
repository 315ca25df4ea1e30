package images

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// find records the places under n: first those that keys announce, then
// references that stand in other text.
func (f *File) find(n *node) {
	if n.kind == scalar {
		if n.place == nil && n.alias == nil && n.label != "description" {
			f.findInText(n)
		}
		return
	}
	for _, g := range groups(n) {
		if ref, fields := g.image(); ref != "" {
			f.record(&Place{Reference: ref, fields: fields, holder: n, titled: g.titled(), Mutable: g.impliesLatest(ref)})
		}
	}
	for _, c := range n.children {
		f.find(c)
	}
}

func (f *File) findInText(n *node) {
	if !hasVersion(n.value) && !strings.Contains(n.value, "=") {
		return
	}
	key := fold(keyOf(n))
	if !n.keyed() && n.index > 0 && strings.HasPrefix(n.parent.children[n.index-1].text(), "--") {
		key = fold(n.parent.children[n.index-1].text())
	}
	announced := strings.Contains(key, "image") && !machineImage.MatchString(key)
	if isReference(n.value, announced) || underVariableRegistry(n.value, announced) {
		f.record(&Place{Reference: n.value, fields: []field{{n, n}}, holder: n.parent})
		return
	}
	repeats := map[string]int{}
	for w := range words(f.slice(n.token)) {
		start := n.token.start + w.start
		ref, label := referenceIn(w, f.src[start-min(start, 1):start] == "=", strings.HasSuffix(key, "images"))
		if ref == "" {
			continue
		}
		c := &node{label: label, repeat: repeats[label], value: w.text, start: start, lead: start, token: span{start, start + len(w.text)}}
		repeats[label]++
		n.add(c)
		f.record(&Place{Reference: ref, fields: []field{{c, c}}, holder: n})
	}
}

// referenceIn returns the image that a word of a longer text is, if any, and what to call it.
func referenceIn(w word, assigned, listed bool) (ref, label string) {
	if !assigned && !strings.ContainsAny(w.text, ":@") {
		return "", ""
	}
	key := fold(w.previous)
	announced := strings.HasSuffix(key, "image") && !strings.Contains(key, ":") || assigned && listed
	switch {
	case assigned && strings.HasSuffix(key, "imagetag") && couldBeImage(":"+w.text):
		return ":" + w.text, w.previous
	case !isReference(w.text, announced):
		return "", ""
	case announced || assigned:
		return w.text, w.previous
	}
	return w.text, split(w.text).component()
}

func (f *File) record(p *Place) {
	ref := split(p.Reference)
	p.Component = ref.component()
	p.Mutable = p.Mutable || Mutable(p.Reference)
	p.Line = f.lineAt(p.fields[len(p.fields)-1].value.written().token.end) + 1
	for _, field := range p.fields {
		field.value.place = p
		if target := field.value.alias; target != nil {
			target.anchors = true
		}
	}
	if p.titled {
		p.holder.place = p
	}
	// "image: *main" repeats a place that is written elsewhere.
	if target := p.fields[0].value.alias; len(p.fields) > 1 || target == nil || target.place == nil {
		f.places = append(f.places, p)
	}
}

// written returns the node that has n's text.
func (n *node) written() *node { return cmp.Or(n.alias, n) }

// anchor is the node that stands for the place as a whole.
func (p *Place) anchor() *node {
	if p.titled || len(p.fields) == 0 {
		return p.holder
	}
	if i := slices.IndexFunc(p.fields, func(f field) bool { return strings.HasSuffix(fold(f.entry.label), "image") }); i >= 0 {
		return p.fields[i].value
	}
	return p.fields[0].value
}

// identify puts the places in the file's order and gives each its ID.
func (f *File) identify() {
	slices.SortStableFunc(f.places, func(a, b *Place) int { return a.anchor().start - b.anchor().start })
	for _, p := range f.places {
		p.ID = strings.TrimPrefix(pathTo(p.anchor()), ".")
	}
}

func pathTo(n *node) string {
	if n.parent == nil {
		return ""
	}
	step := n.label
	if n.repeat > 0 {
		step += "#" + strconv.Itoa(n.repeat+1)
	}
	switch {
	case n.keyed():
		step = "." + step
	case n.parent.kind != documents || step != "":
		step = "[" + step + "]"
	}
	return pathTo(n.parent) + step
}
