package pins

import (
	"fmt"
	"slices"

	"github.com/ci-analyser/ci-analyser/internal/list"
)

// A ChangedFile is one file before a commit, after it, and now. A version is
// nil where the file is absent. Path is the file's current or last name.
type ChangedFile struct {
	Path               string
	Before, After, Now *File
}

// Reverted is a commit's files with its pins undone.
type Reverted struct {
	Edited     map[string]*File // by path; nil for a file to delete
	Skipped    []Skip
	Kept       []Change         // those that the name does not stand for
	LeftBehind []string         // the files where something else that the commit wrote stays
	Unreadable map[string]error // the files that may hold more changes
}

// A Skip is a changed place that a revert leaves alone. Now is its value, if it has changed again.
type Skip struct {
	Change
	Now    string
	Reason string
}

// The reasons for skipping a place.
const (
	MovedOn       = "moved on"
	AlreadyBack   = "already back"
	Removed       = "no longer there"
	SourceChanged = "its Helm repository changed with it"
)

// Revert undoes a commit's pin changes in the current files, place by place.
// With a pin go its source, the keys that the commit added to it or removed, the
// comments directly above or beside it, the lines of any file that made the same
// move, and its lock file. It returns an error rather than a result that it has
// not verified.
//
// If only is not empty, just the pins of that name go back: an image's, a chart's or
// a key's or, if no pin has it, that of a key or folder which they are under.
func Revert(files []ChangedFile, only string) (Reverted, error) {
	return revertSelected(files, func(changes []Change) selection { return selectByName(changes, only) })
}

// RevertFollowing is [Revert] for just the pins that earlier changes had moved too. only limits those changes.
func RevertFollowing(files []ChangedFile, earlier []Change, only string) (Reverted, error) {
	earlier = selectByName(earlier, only).chosen
	return revertSelected(files, func(changes []Change) selection { return selectFollowing(changes, earlier) })
}

func revertSelected(files []ChangedFile, choose func([]Change) selection) (Reverted, error) {
	out := Reverted{Edited: map[string]*File{}, Unreadable: map[string]error{}}
	var reverters []*reverter
	var changes []Change
	for _, file := range files {
		r, err := newReverter(file)
		if err != nil {
			out.Unreadable[file.Path] = err
		}
		reverters = append(reverters, r)
		for _, m := range r.moves {
			changes = append(changes, m.change)
		}
	}
	selected := choose(changes)
	out.Kept = selected.kept
	if len(selected.chosen) == 0 {
		return out, nil
	}

	restored, skips, err := planMoves(files, reverters, selected)
	if err != nil {
		return Reverted{}, err
	}
	out.Skipped = skips
	restoredSwaps := newSwapTable(selected.lineSwaps(restored)...)
	allSwaps := newSwapTable(lineSwaps(changes)...)
	allRelations := newRelations(changes)
	skipped := list.Map(out.Skipped, func(s Skip) Change { return s.Change })
	companions := newCompanions(files, restored, append(skipped, selected.kept...))
	for i, r := range reverters {
		result, isCompanion := companions.revert(files[i])
		if !isCompanion {
			swaps := restoredSwaps
			if own := companions.ownVersion(files[i]); len(own) > 0 {
				swaps = newSwapTable(append(own, selected.lineSwaps(restored)...)...)
			}
			result, err = r.revert(swaps)
			if err != nil {
				return Reverted{}, fmt.Errorf("the revert of %s could not be made exact: %w", r.path, err)
			}
		}
		if !sameContent(result, files[i].Now) {
			out.Edited[r.path] = result
		}
		if leavesBehind(files[i], result, allRelations, allSwaps) {
			out.LeftBehind = append(out.LeftBehind, r.path)
		}
	}
	return out, nil
}

// planMoves leaves each reverter with the selected moves that can go back. It returns their changes, and the places that it skips.
func planMoves(files []ChangedFile, reverters []*reverter, selected selection) (restored []Change, skips []Skip, err error) {
	relations := selected.relations()
	kept := setOf(selected.kept)
	lostRepositories := lostHelmRepositories(files)
	for _, r := range reverters {
		r.keep(kept)
		skips = append(skips, r.skipChartsFrom(lostRepositories)...)
		skipped, err := r.locateMoves(relations)
		if err != nil {
			return nil, nil, fmt.Errorf("%s can no longer be analysed: %w", r.path, err)
		}
		skips = append(skips, skipped...)
	}
	return chooseMoves(reverters, relations), skips, nil
}

// chooseMoves drops the moves that cannot or must not go back, and returns the
// changes of the rest. A pin that follows an image stays if the image stays,
// since the newer image belongs with the newer manifests.
func chooseMoves(reverters []*reverter, relations relations) []Change {
	restoredImages := swapSet{}
	for _, r := range reverters {
		r.moves = slices.DeleteFunc(r.moves, func(m plannedMove) bool { return m.now == nil })
		for _, m := range r.moves {
			if m.change.Kind == Image {
				restoredImages.add(m.change)
			}
		}
	}
	var restored []Change
	for _, r := range reverters {
		r.moves = slices.DeleteFunc(r.moves, func(m plannedMove) bool {
			return relations.followsImage(m.change) && !restoredImages.covers(m.change)
		})
		for _, m := range r.moves {
			restored = append(restored, m.change)
		}
	}
	return restored
}
