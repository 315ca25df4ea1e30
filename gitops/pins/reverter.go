package pins

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// A threeWay is one thing before the commit, after it, and now.
type threeWay[T any] struct{ before, after, now T }

// A plannedMove is a changed place. Its now is nil until it is known to be still as the commit left it.
type plannedMove struct {
	threeWay[*place]
	change Change
}

// A reverter works out the edits to one file.
type reverter struct {
	path               string
	before, after, now *File
	isNew              bool // the commit added the file, and before is empty
	moves              []plannedMove
	keptLines          map[int]bool // those of after that hold a pin which is to stay
	since              *matching    // from after to now
	overall            *matching    // from before to now

	edits         []replacement
	commented     []threeWay[*node] // the keys whose comments go back too
	otherComments threeWay[map[string]int]
}

// newReverter finds a file's moves. The error says that it may have more.
func newReverter(file ChangedFile) (*reverter, error) {
	r := &reverter{path: file.Path, before: file.Before, after: file.After, now: file.Now}
	if r.after == nil {
		return r, nil
	}
	if sameContent(r.now, r.after) {
		r.now = r.after // spares parsing it twice
	}
	m, err := matchChange(r.before, r.after)
	if m == nil {
		return r, err
	}
	r.isNew = r.before == nil
	r.before = m.a
	if r.now == r.after {
		r.overall = m
	}
	for _, move := range m.moves() {
		change := m.describe(move)
		change.File = r.path
		r.moves = append(r.moves, plannedMove{threeWay[*place]{before: move.from, after: move.to}, change})
	}
	return r, err
}

// locateMoves finds each move's place in the current file, and returns those that have changed again.
func (r *reverter) locateMoves(relations relations) ([]Skip, error) {
	// A copy is taken back as a line that follows its original.
	r.moves = slices.DeleteFunc(r.moves, func(m plannedMove) bool { return relations.repeatsAnother(m.change) })
	if len(r.moves) > 0 && r.now != nil {
		if err := r.now.load(); err != nil {
			return nil, err
		}
		r.since = match(r.after, r.now)
		if r.overall == nil {
			r.overall = match(r.before, r.now)
		}
	}
	var skipped []Skip
	for i, m := range r.moves {
		m.change.FollowsImage = relations.followsImage(m.change)
		switch current := r.currentPlace(m); {
		case current == nil:
			skipped = append(skipped, Skip{Change: m.change, Reason: Removed})
		case current.holdsSame(m.before):
			skipped = append(skipped, Skip{Change: m.change, Now: m.change.Before, Reason: AlreadyBack})
		case !current.holdsSame(m.after):
			skipped = append(skipped, Skip{Change: m.change, Now: current.valueBeside(m.after), Reason: MovedOn})
		default:
			r.moves[i].now = current
		}
	}
	return skipped, nil
}

// currentPlace returns a moved place in the current file, or nil.
func (r *reverter) currentPlace(m plannedMove) *place {
	switch {
	case r.now == nil:
		return nil
	case m.after.value == "": // the commit removed it, so only the old version has it
		return r.overall.counterpart(m.before)
	}
	return r.since.counterpart(m.after)
}

// revert returns the current file with r.moves undone, and the lines that swaps
// explain. The result is nil if the file is absent or is to be deleted.
func (r *reverter) revert(swaps swapTable) (*File, error) {
	if !r.before.isText() || !r.after.isText() || !r.now.isText() {
		return r.now, nil
	}
	if err := r.restorePlaces(); err != nil {
		return nil, err
	}
	pinsRestored, err := r.applied(r.edits)
	if err != nil {
		return nil, err
	}
	if r.isNew && len(r.moves) > 0 && len(pinsRestored.root.children) == 0 {
		return nil, nil
	}
	// The old file needs no verifying, and has no line left to take back.
	if pinsRestored == r.before {
		return r.before, nil
	}
	if len(r.moves) > 0 {
		if err := r.verify(pinsRestored); err != nil {
			return nil, err
		}
	}
	if lineEdits := r.restoreLines(swaps); len(lineEdits) > 0 {
		return r.applied(append(lineEdits, r.edits...))
	}
	return pinsRestored, nil
}

// applied returns the current file with edits made. If that parsed, the result must too.
func (r *reverter) applied(edits []replacement) (*File, error) {
	if len(edits) == 0 {
		return r.now, nil
	}
	content, err := r.now.splice(edits)
	if err != nil {
		return nil, err
	}
	if content == r.before.src {
		return r.before, nil
	}
	result := NewFile(r.path, content)
	if err := result.load(); err != nil && r.now.load() == nil {
		return nil, fmt.Errorf("the edited file would be %w", err)
	}
	return result, nil
}

// verify checks that the result differs from the current file in exactly the planned moves.
func (r *reverter) verify(result *File) error {
	if !slices.Equal(settings(result.root), settings(r.now.root)) {
		return errors.New("putting the old version back would change other values too")
	}
	type undone struct {
		at                  *node
		old, oldSource, new string
	}
	key := func(old, current *place) undone {
		return undone{cmp.Or(current.node(), current.owner), old.value, old.source, current.value}
	}
	surplus := map[undone]int{}
	for _, m := range match(result, r.now).moves() {
		surplus[key(m.from, m.to)]++
	}
	for _, m := range r.moves {
		surplus[key(m.before, m.now)]--
	}
	for _, n := range surplus {
		if n != 0 {
			return errors.New("editing the file would not put back exactly the old versions")
		}
	}
	return nil
}

// settings lists the values under n that are not pins, as "keys=value".
func settings(n *node) []string {
	var found []string
	n.leaves("", func(keys string, leaf *node) {
		if !leaf.belongsToPin() && leaf.value != "" && leaf.alias == nil {
			found = append(found, keys+"="+leaf.withoutPins())
		}
	})
	return found
}

// belongsToPin reports whether a scalar is part of a pin, or of a list item that only sets one.
func (n *node) belongsToPin() bool {
	if n.place != nil || n.aliased {
		return true
	}
	if n.keyed() && n.parent.parent.typ == listNode { // {name: image.tag, value: v1, forceString: true}
		value := n.parent.child("value")
		return value != nil && (value.place != nil || value.aliased)
	}
	return len(n.children) > 0 && !n.keyed() && n.key() == "images" // web=quay.io/web:2
}
