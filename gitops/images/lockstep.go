package images

import (
	"regexp"
	"slices"
	"strings"
)

// A tag this short could be a replica count, unless its line speaks of versions.
const minDistinctive = 4

var speaksOfVersion = regexp.MustCompile(`(?i)version|revision|\bref\b|tag|image`)

// A step is the versions that an image went from and to: its tag, its digest, or both.
type step struct{ from, to parts }

// forward returns an old line as it would read had it followed the image.
func (s step) forward(line string) string {
	for _, v := range [][2]string{{s.from.digest, s.to.digest}, {s.from.tag, s.to.tag}} {
		from, to := strings.TrimPrefix(v[0], "sha256:"), strings.TrimPrefix(v[1], "sha256:")
		if from != "" && to != "" && strings.Contains(line, from) && (max(len(from), len(to)) >= minDistinctive || speaksOfVersion.MatchString(line)) {
			line = strings.ReplaceAll(line, from, to)
		}
	}
	return line
}

// lockstep undoes the lines whose only change was a restored image's, such as a
// chart's revision: the old image belongs with the old manifests.
func (r *reverter) lockstep(places []versions[*Place]) []edit {
	var steps []step
	for _, p := range places {
		s := step{split(p.before.Reference), split(p.after.Reference)}
		s.from.name, s.to.name = "", ""
		if !slices.Contains(steps, s) {
			steps = append(steps, s)
		}
	}
	before, after, now := r.before.outline(), r.after.outline(), r.now.outline()
	taken := newCoverage(r.edits)
	var edits []edit
	for line, key := range before.keys {
		old := r.before.trimmed(line)
		for _, s := range steps {
			bad := s.forward(old)
			if bad == old || before.images[line] {
				continue
			}
			key := r.change.nodes[key]
			if key == nil && len(after.anywhere[bad]) == 1 && len(before.anywhere[bad]) == 0 {
				key = after.anywhere[bad][0] // the version is in the name of the key or item
			}
			if key == nil || len(after.lines[keyedLine{key, bad}]) == 0 || len(after.lines[keyedLine{key, old}]) > 0 {
				continue
			}
			for _, line := range now.lines[keyedLine{r.since.nodes[key], bad}] {
				start := r.now.lines[line].start + strings.Index(r.now.slice(r.now.lines[line]), bad)
				if target := (span{start, start + len(bad)}); !now.images[line] && !taken.overlaps(target) {
					edits = append(edits, edit{target, old})
				}
			}
		}
	}
	return edits
}

// An outline files each line under the last key that starts on or before it.
// That tells equal lines apart and survives reordering, as line numbers do not.
type outline struct {
	keys     []*node // by line
	lines    map[keyedLine][]int
	anywhere map[string][]*node // the keys that have a line
	images   map[int]bool       // the lines that hold an image's value
}

type keyedLine struct {
	key  *node
	text string
}

func (f *File) outline() outline {
	o := outline{make([]*node, len(f.lines)), map[keyedLine][]int{}, map[string][]*node{}, map[int]bool{}}
	for n := range f.root.all() {
		if n.keyed() {
			o.keys[f.lineAt(n.start)] = n
		}
		if n.kind == scalar && (n.place != nil || n.anchors) {
			o.images[f.lineAt(n.token.end)] = true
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
