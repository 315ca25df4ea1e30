package pins

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

// A place is where a file holds one pin, in one key or several.
type place struct {
	kind      Kind
	value     string // an image's reference, joined from its keys, or another pin's version
	source    string // for a pin that is no image: its repository, path and chart, joined
	address   string // the repository alone
	component string
	line      int // from 1, of the key that holds the version

	fields []field
	holder *node // the mapping, list or longer text that has the fields
	// wholeHolder is set if the holder stands for the image, as in "image: {tag: x}".
	wholeHolder bool
	// impliesLatest is set for "image: busybox", but not for a repository whose tag the chart supplies.
	impliesLatest bool
	// owner is set for a place that is not written down: its holder would go there.
	owner *node
}

// A field is one key of a place. Entry and value differ for a name/value pair.
type field struct{ entry, value *node }

// node returns the node that stands for the place as a whole.
func (p *place) node() *node {
	if p.wholeHolder || len(p.fields) == 0 {
		return p.holder
	}
	for _, f := range p.fields[1:] {
		if strings.HasSuffix(foldKey(f.entry.label), "image") {
			return f.value
		}
	}
	return p.fields[0].value
}

// nodes lists the place's values and then the node that stands for it.
func (p *place) nodes() []*node {
	values := list.Map(p.fields, func(f field) *node { return f.value })
	return append(values, p.node())
}

func (p *place) id() string { return strings.TrimPrefix(p.node().path(), ".") }

// name returns what the place is a version of: an image's name, or another pin's source.
func (p *place) name() string {
	if p.kind == Image {
		return SplitReference(p.value).Name
	}
	return p.source
}

// holdsSame reports whether two places hold the same version of the same thing.
func (p *place) holdsSame(q *place) bool { return p.value == q.value && p.source == q.source }

// single reports whether the place is one value that needs no other key.
func (p *place) single() bool { return len(p.fields) == 1 && !p.wholeHolder }

// isOverride reports whether the place holds only a version, for an image that is named elsewhere.
func (p *place) isOverride() bool { return p.kind == Image && p.name() == "" }

func (p *place) mutable() bool {
	return p.kind == Image && (p.impliesLatest || SplitReference(p.value).Mutable())
}

// findPlaces records the file's pins. Images come first, so that their tags are not taken for other versions.
func (f *File) findPlaces() {
	hasMarkers := strings.Contains(f.src, imagePolicyMarker)
	for n := range f.root.all() {
		switch {
		case n.typ == mappingNode || n.typ == listNode:
			f.findImageKeys(n)
			if hasMarkers {
				f.findMarkedImages(n)
			}
		case n.isFreeText():
			f.findImagesInText(n)
		}
	}
	f.findVersions(f.root)
	slices.SortStableFunc(f.places, func(a, b *place) int { return a.node().start - b.node().start })
}

// isFreeText reports whether n is a scalar that may hold pins, and is not yet part of one.
func (n *node) isFreeText() bool {
	isClaimed := n.place != nil || n.alias != nil
	return n.typ == scalarNode && !isClaimed && n.label != "description"
}

// addPlace records a place and claims its nodes.
func (f *File) addPlace(p *place) {
	p.value = withDefaults(p.value)
	versionField := p.fields[0]
	if p.kind == Image {
		p.component = SplitReference(p.value).component()
		versionField = p.fields[len(p.fields)-1]
	}
	p.line = f.lineAt(versionField.value.written().token.end) + 1
	// "image: *main" only repeats a place that is written elsewhere.
	target := p.fields[0].value.alias
	isRepeat := len(p.fields) == 1 && target != nil && target.place != nil
	if !isRepeat {
		f.places = append(f.places, p)
	}
	for _, field := range p.fields {
		field.value.place = p
		if target := field.value.alias; target != nil {
			target.aliased = true
		}
	}
	if p.wholeHolder {
		p.holder.place = p
	}
}

// addScalar records a place that is all of one scalar.
func (f *File) addScalar(p *place, n *node) {
	p.fields = []field{{n, n}}
	p.holder = n.parent
	f.addPlace(p)
}

// addWord records a place that is one word of a scalar, as a new child of that scalar.
func (f *File) addWord(p *place, in *node, w word, label string) {
	start := in.token.start + w.start
	n := &node{label: label, value: w.text, start: start, afterColon: start, token: byteRange{start, start + len(w.text)}}
	in.add(n)
	f.addScalar(p, n)
}

// finishWords completes a scalar after addWord has given it children.
func (f *File) finishWords(n *node) {
	if len(n.children) == 0 {
		return
	}
	pins := n.pinRanges()
	var rest strings.Builder
	for w := range words(f.slice(n.token), inReference) {
		if !pins.overlaps(w.within(n)) {
			rest.WriteString(w.text + " ")
		}
	}
	n.rest = rest.String()
	seen := map[string]int{}
	for _, c := range n.children {
		c.repeat = seen[c.label]
		seen[c.label]++
	}
}

// pinRanges returns where the pins within a scalar are.
func (n *node) pinRanges() rangeSet {
	set := list.Map(n.children, func(c *node) byteRange { return c.token })
	slices.SortFunc(set, compareRanges)
	return set
}

// within returns where a word of a scalar is in the file.
func (w word) within(n *node) byteRange {
	return byteRange{n.token.start + w.start, n.token.start + w.start + len(w.text)}
}

// flagOrKey returns what introduces a scalar: the flag before it in a list of arguments, or else its key.
func (n *node) flagOrKey() string {
	if !n.keyed() && n.index > 0 {
		if previous := n.parent.children[n.index-1].scalar(); strings.HasPrefix(previous, "--") {
			return previous
		}
	}
	return n.key()
}

// findImagesInText records the images that a scalar is or mentions.
func (f *File) findImagesInText(n *node) {
	if !hasTagColon(n.value) && !lex.ContainsAny(n.value, "=", "default") {
		return
	}
	key := foldKey(n.flagOrKey())
	calledImage := n.label == fromKey || strings.Contains(key, "image") && !machineImage.MatchString(key)
	if isReference(n.value, calledImage) || isTemplatedReference(n.value, calledImage) {
		f.addScalar(&place{kind: Image, value: n.value}, n)
		return
	}
	for w := range words(f.slice(n.token), inReference) {
		if ref, label := imageInWord(w, strings.HasSuffix(key, "images")); ref != "" {
			f.addWord(&place{kind: Image, value: ref}, n, w, label)
		}
	}
	f.finishWords(n)
}

// imageInWord returns the image that a word of a longer text is, if any, and
// what to call it. InImages says that the text is an item of a list of images,
// such as "web=quay.io/web:2".
func imageInWord(w word, inImages bool) (ref, label string) {
	if !w.assigned && !strings.ContainsAny(w.text, ":@") {
		return "", ""
	}
	key := foldKey(w.previous)
	afterImageKey := strings.HasSuffix(key, "image") && !strings.Contains(key, ":")
	calledImage := afterImageKey || w.assigned && inImages
	switch {
	case w.assigned && strings.HasSuffix(key, "imagetag") && couldBeImage(":"+w.text):
		return ":" + w.text, w.previous
	case !isReference(w.text, calledImage):
		return "", ""
	case calledImage || w.assigned:
		return w.text, w.previous
	}
	return w.text, SplitReference(w.text).component()
}

// lastElement returns "vault" for "https://example.com/charts/vault.git/".
func lastElement(address string) string {
	address = strings.TrimSuffix(strings.TrimRight(address, "/"), ".git")
	return cmp.Or(address[strings.LastIndexAny(address, "/:")+1:], address)
}
