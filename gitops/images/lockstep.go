package images

import (
	"regexp"
	"strings"
)

// A tag this short could be a replica count, unless its line speaks of versions.
const minDistinctive = 4

var speaksOfVersion = regexp.MustCompile(`(?i)version|revision|\bref\b|tag|image`)

// A swap is one version for another, as a line would mention it.
type swap struct{ old, bad string }

// A step is what an image's digest and tag went from and to.
type step [2]swap

func stepOf(p versions[*Place]) step {
	old, bad := split(p.before.Reference), split(p.after.Reference)
	return step{{strings.TrimPrefix(old.digest, "sha256:"), strings.TrimPrefix(bad.digest, "sha256:")}, {old.tag, bad.tag}}
}

// follow returns an old line as it would read had it followed the image, and
// the edits that take that back, at offsets within it.
func (s step) follow(line string) (string, []edit) {
	var followed strings.Builder
	var back []edit
	for rest := line; ; {
		at, next := len(rest), swap{}
		for _, v := range s {
			if i := strings.Index(rest, v.old); i >= 0 && i < at && v.appliesTo(line) {
				at, next = i, v
			}
		}
		if at == len(rest) {
			return followed.String() + rest, back
		}
		start := followed.Len() + at
		followed.WriteString(rest[:at] + next.bad)
		back, rest = append(back, edit{span{start, followed.Len()}, next.old}), rest[at+len(next.old):]
	}
}

func (v swap) appliesTo(line string) bool {
	return v.old != "" && v.bad != "" && v.old != v.bad && (max(len(v.old), len(v.bad)) >= minDistinctive || speaksOfVersion.MatchString(line))
}

// lockstep undoes the lines whose only change was a restored image's, such as a
// chart's revision: the old image belongs with the old manifests.
func (r *reverter) lockstep(places []versions[*Place]) []edit {
	var steps []step
	seen := map[step]bool{}
	for _, p := range places {
		if s := stepOf(p); !seen[s] {
			steps, seen[s] = append(steps, s), true
		}
	}
	before, after, now := r.before.outline(), r.after.outline(), r.now.outline()
	taken := newCoverage(r.edits)
	var edits []edit
	for line, oldKey := range before.keys {
		old, key := r.before.trimmed(line), r.change.nodes[oldKey]
		if before.imageKeys[line] || len(after.lines[keyedLine{key, old}]) > 0 {
			continue
		}
		for _, s := range steps {
			bad, back := s.follow(old)
			if len(back) == 0 {
				continue
			}
			if key == nil && len(after.anywhere[bad]) == 1 && len(before.anywhere[bad]) == 0 {
				key = after.anywhere[bad][0] // the version is in the name of the key or item
			}
			if len(after.lines[keyedLine{key, bad}]) == 0 {
				continue
			}
			for _, line := range now.lines[keyedLine{r.since.nodes[key], bad}] {
				start := r.now.lines[line].start + strings.Index(r.now.slice(r.now.lines[line]), bad)
				for _, e := range back {
					if e.span = (span{start + e.start, start + e.end}); !taken.overlaps(e.span) && !now.images.overlaps(e.span) {
						edits = append(edits, e)
					}
				}
			}
			break
		}
	}
	return edits
}

// An outline files each line under the last key that starts on or before it.
// That tells equal lines apart and survives reordering, as line numbers do not.
type outline struct {
	keys      []*node // by line
	lines     map[keyedLine][]int
	anywhere  map[string][]*node // the keys that have a line
	images    coverage           // where images are written
	imageKeys map[int]bool       // the lines of keys whose whole value is part of an image
}

type keyedLine struct {
	key  *node
	text string
}

func (f *File) outline() outline {
	o := outline{make([]*node, len(f.lines)), map[keyedLine][]int{}, map[string][]*node{}, nil, map[int]bool{}}
	for n := range f.root.all() {
		if n.keyed() {
			o.keys[f.lineAt(n.start)] = n
		}
		if n.kind == scalar && (n.place != nil || n.anchors) {
			o.images = append(o.images, n.token)
			o.imageKeys[f.lineAt(n.token.end)] = n.keyed() && !n.parent.flow
		}
	}
	key := f.root
	for line := range f.lines {
		if o.keys[line] != nil {
			key = o.keys[line]
		}
		text := f.trimmed(line)
		o.keys[line] = key
		o.lines[keyedLine{key, text}] = append(o.lines[keyedLine{key, text}], line)
		o.anywhere[text] = append(o.anywhere[text], key)
	}
	return o
}
