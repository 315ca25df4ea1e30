package pins

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/list"
)

// A selection is the part of a commit's changes that a revert is limited to.
type selection struct {
	chosen []Change
	kept   []Change // those that stay
}

// selectByName chooses the changes that a name stands for, or all for an empty name.
// With an image go the pins that have no image's name and made the same move, such as an
// overlay's bare digest. Those stay if another image made that move too, as they may be its.
func selectByName(changes []Change, name string) selection {
	if name == "" {
		return selection{chosen: changes}
	}
	hasName := func(c Change) bool {
		return strings.EqualFold(cmp.Or(c.Component, c.Place), name) || c.Kind == Image && strings.EqualFold(SplitReference(c.After).Name, name)
	}
	isComponent := slices.ContainsFunc(changes, hasName)
	isNamed := func(c Change) bool {
		goesByItsPlace := !isComponent || c.Component == ""
		return hasName(c) || goesByItsPlace && c.isFiledUnder(name)
	}
	isNamedImage := func(c Change) bool { return c.Kind == Image && c.Component != "" }

	var s selection
	own, others := swapSet{}, swapSet{}
	components := map[string]bool{}
	for _, c := range list.Where(changes, isNamed) {
		if c.Kind == Image {
			own.add(c)
			components[c.Component] = true
		}
	}
	for _, c := range changes {
		if isNamedImage(c) && !components[c.Component] {
			others.add(c)
		}
	}
	for _, c := range changes {
		if isNamed(c) || own.covers(c) && !others.covers(c) {
			s.chosen = append(s.chosen, c)
		} else {
			s.kept = append(s.kept, c)
		}
	}
	return s
}

// selectFollowing chooses the changes to a pin that an earlier change moved: one in the same file and place,
// or of the same component, since an item of a list can change its place.
func selectFollowing(changes, earlier []Change) selection {
	type pin struct{ file, place, component string }
	moved := map[pin]bool{}
	for _, c := range earlier {
		moved[pin{file: c.File, place: c.Place}] = true
		moved[pin{file: c.File, component: c.Component}] = c.Component != ""
	}
	var s selection
	for _, c := range changes {
		if moved[pin{file: c.File, place: c.Place}] || moved[pin{file: c.File, component: c.Component}] {
			s.chosen = append(s.chosen, c)
		} else {
			s.kept = append(s.kept, c)
		}
	}
	return s
}

// isFiledUnder reports whether a name is one of the folders, keys or list items that lead to the pin.
func (c Change) isFiledUnder(name string) bool {
	steps := strings.FieldsFunc(c.File+"/"+c.Place, func(r rune) bool { return strings.ContainsRune("/.[]", r) })
	return slices.ContainsFunc(steps, func(step string) bool { return strings.EqualFold(step, name) })
}

// relations returns how the chosen changes belong together. A move that a kept
// pin made too is no origin, since no line follows it: its copy goes back as a pin.
func (s selection) relations() relations {
	r := newRelations(s.chosen)
	for shared := range newRelations(s.kept).ofOrigins {
		delete(r.ofOrigins, shared)
	}
	return r
}

// lineSwaps returns the swaps that lines may follow: those of the restored changes that no kept pin made.
func (s selection) lineSwaps(restored []Change) []swap {
	ofKept := setOf(lineSwaps(s.kept))
	return list.Where(lineSwaps(restored), func(candidate swap) bool { return !ofKept[candidate] })
}

func setOf[T comparable](items []T) map[T]bool {
	set := map[T]bool{}
	for _, item := range items {
		set[item] = true
	}
	return set
}

// keep drops the moves of the kept changes, and notes their lines so that nothing else takes them back.
func (r *reverter) keep(kept map[Change]bool) {
	r.keptLines = map[int]bool{}
	for _, m := range r.moves {
		if kept[m.change] {
			r.keptLines[m.change.Line-1] = true
		}
	}
	r.moves = list.Where(r.moves, func(m plannedMove) bool { return !kept[m.change] })
}
