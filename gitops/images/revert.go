package images

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// An Outcome is a file with a change's images undone.
type Outcome struct {
	File    *File
	Skipped []Skip
}

// A Skip is a changed place that no longer holds what the change put there.
type Skip struct {
	Change
	Now  string
	Gone bool // the place itself has disappeared
}

// Bytes returns the file's content.
func (f *File) Bytes() []byte { return []byte(f.src) }

// Revert undoes in now the image changes from before to after, place by place.
// With the images go the keys that the change added or removed, the comments
// directly above or beside them, and lines whose only change was the same
// version. It returns an error rather than a result that it cannot vouch for.
func Revert(before, after, now *File) (Outcome, error) {
	if samePlaces(before, after) {
		return Outcome{File: now}, nil
	}
	change, err := match(before, after)
	if err != nil {
		return Outcome{}, err
	}
	since, err := match(change.b, now)
	if err != nil {
		return Outcome{}, err
	}
	throughout, err := match(change.a, since.b)
	if err != nil {
		return Outcome{}, err
	}
	r := reverter{before: change.a, after: change.b, now: since.b, change: change, since: since}
	out := Outcome{File: now}
	var places []versions[*Place]
	for _, v := range change.moves() {
		var current *Place
		if v.to.Reference != "" {
			current = since.counterpart(v.to)
		} else {
			current = throughout.counterpart(v.from)
		}
		switch {
		case current == nil:
			out.Skipped = append(out.Skipped, Skip{Change: v.change(r.after), Gone: true})
		case current.Reference != v.to.Reference:
			out.Skipped = append(out.Skipped, Skip{Change: v.change(r.after), Now: current.Reference})
		default:
			places = append(places, versions[*Place]{v.from, v.to, current})
		}
	}
	if len(places) > 0 {
		out.File, err = r.revert(places)
	}
	return out, err
}

// versions is one thing before the change, after it, and now.
type versions[T any] struct{ before, after, now T }

// A reverter gathers the edits to one file.
type reverter struct {
	before, after, now *File
	change, since      *matching
	strays             versions[map[string]int]
	edits              []edit
	remarked           []versions[*node] // the keys whose comments go back too
}

func (r *reverter) revert(places []versions[*Place]) (*File, error) {
	var olds, bads []*Place
	for _, p := range places {
		olds, bads = append(olds, p.before), append(bads, p.after)
	}
	r.strays.before, r.strays.after = r.before.strays(olds), r.after.strays(bads)
	for _, p := range places {
		if key := p.now.shadowedKey(); key != nil {
			return nil, fmt.Errorf("line %d: the key %q is written twice", r.now.lineAt(key.start)+1, key.label)
		}
		r.restore(p)
	}
	r.restoreComments()
	carried := r.lockstep(places)
	expected, err := r.now.edited(carried)
	if err != nil {
		return nil, err
	}
	result, err := r.now.edited(slices.Concat(r.edits, carried))
	if err != nil {
		return nil, err
	}
	if !slices.Equal(settings(result.root), settings(expected.root)) {
		return nil, errors.New("putting the old image back would change other values too")
	}
	return result, r.verifyImages(result, places)
}

func (p *Place) shadowedKey() *node {
	for _, n := range p.nodes() {
		for ; n != nil; n = n.parent {
			if n.shadowed {
				return n
			}
		}
	}
	return nil
}

func (f *File) edited(edits []edit) (*File, error) {
	if len(edits) == 0 {
		return f, nil
	}
	src, err := f.splice(edits)
	if err != nil {
		return nil, err
	}
	if f, err = parse(src); err != nil {
		return nil, fmt.Errorf("the edited file would be %w", err)
	}
	return f, nil
}

// verifyImages checks that the result has the old image at each place and no other new one.
func (r *reverter) verifyImages(result *File, places []versions[*Place]) error {
	m, err := match(result, r.now)
	if err != nil {
		return err
	}
	type outcome struct {
		at       *node
		from, to string
	}
	surplus := map[outcome]int{}
	for _, v := range m.moves() {
		surplus[outcome{cmp.Or(v.to.anchor(), v.to.owner), v.from.Reference, v.to.Reference}]++
	}
	for _, p := range places {
		surplus[outcome{cmp.Or(p.now.anchor(), p.now.owner), p.before.Reference, p.now.Reference}]--
	}
	for _, n := range surplus {
		if n != 0 {
			return errors.New("editing the file would not put back exactly the old images")
		}
	}
	return nil
}

// settings lists the values under n that are not images.
func settings(n *node) []string {
	var found []string
	n.leaves("", func(keys string, leaf *node) {
		if !leaf.ofImage() && leaf.value != "" && leaf.alias == nil {
			found = append(found, keys+"="+leaf.around())
		}
	})
	return found
}

// ofImage reports whether a scalar is part of an image, or names a pair that is.
func (n *node) ofImage() bool {
	if n.label == "name" && n.keyed() && n.parent.child("value") != nil {
		n = n.parent.child("value")
	}
	return n.place != nil || n.anchors
}
