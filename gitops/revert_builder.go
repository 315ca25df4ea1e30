package gitops

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/gitops/pins"
	"github.com/ci-analyser/ci-analyser/internal/list"
)

// A revertBuilder is a revert in progress, which works back from the newest commit.
type revertBuilder struct {
	repo    *Repo
	only    string
	kept    []PinChange // those that only does not stand for
	revert  Revert
	files   tree // at Onto
	edited  map[string]*editedFile
	authors []string
}

// An editedFile is a file at Onto and as it has been edited so far. Either is nil where the file is absent.
type editedFile struct {
	original, current *pins.File
	mode              string
	blob              string // of current, if the repository has that already
}

// undoAll takes back the later bumps, and then the commits.
func (b *revertBuilder) undoAll(ctx context.Context, undo Undo) error {
	if len(undo.Later) > 0 {
		if err := b.undoLaterBumps(ctx, undo); err != nil {
			return err
		}
	}
	for _, commit := range slices.Backward(undo.Commits) {
		if err := b.undo(ctx, commit, func(files []pins.ChangedFile) (pins.Reverted, error) { return pins.Revert(files, b.only) }); err != nil {
			return err
		}
	}
	return nil
}

// undoLaterBumps takes the pins back to where the commits had left them.
func (b *revertBuilder) undoLaterBumps(ctx context.Context, undo Undo) error {
	var moved []PinChange
	for _, commit := range undo.Commits {
		entry, err := b.repo.logEntryOf(ctx, commit)
		if err != nil {
			return err
		}
		changes, err := b.repo.Changes(ctx, entry.Parent, commit)
		if err != nil {
			return err
		}
		moved = append(moved, changes[0].Pins...)
	}
	following := func(files []pins.ChangedFile) (pins.Reverted, error) {
		return pins.RevertFollowing(files, moved, b.only)
	}
	for _, commit := range slices.Backward(undo.Later) {
		if err := b.undo(ctx, commit, following); err != nil {
			return err
		}
	}
	// The rest of those commits is history like any other, and no part of what is reverted.
	b.revert.LeftBehind, b.kept = nil, nil
	return nil
}

// undo takes back those of one commit's pins that revert chooses.
func (b *revertBuilder) undo(ctx context.Context, commit string, revert func([]pins.ChangedFile) (pins.Reverted, error)) error {
	entry, err := b.repo.logEntryOf(ctx, commit)
	if err != nil {
		return err
	}
	b.authors = append(b.authors, entry.Author)
	paths, err := b.currentPaths(ctx, entry)
	if err != nil {
		return err
	}
	files, err := b.readChangedFiles(ctx, entry.files, paths)
	if err != nil {
		return err
	}
	reverted, err := revert(files)
	if err != nil {
		return refusal(err.Error())
	}
	b.revert.LeftBehind = append(b.revert.LeftBehind, reverted.LeftBehind...)
	b.kept = append(b.kept, reverted.Kept...)
	for i, file := range files {
		change := entry.files[i]
		if result, ok := reverted.Edited[file.Path]; ok {
			b.recordEdit(file, result, change.old)
		}
		if err := reverted.Unreadable[file.Path]; err != nil {
			b.revert.Unreadable = append(b.revert.Unreadable, Unreadable{file.Path, err.Error()})
		}
		if change.leavesMoreThanContent(b.files[file.Path]) {
			b.revert.LeftBehind = append(b.revert.LeftBehind, file.Path)
		}
	}
	for _, skip := range reverted.Skipped {
		b.recordSkip(skip)
	}
	return nil
}

// currentPaths returns what each of a commit's files is called at Onto.
func (b *revertBuilder) currentPaths(ctx context.Context, entry logEntry) ([]string, error) {
	paths := make([]string, len(entry.files))
	missing := map[string]int{} // indexes in paths, by the latest name known
	for i, file := range entry.files {
		paths[i] = file.path()
		if _, present := b.files[file.new.path]; file.new.path != "" && !present {
			missing[file.new.path] = i
		}
	}
	if len(missing) == 0 {
		return paths, nil
	}
	since, err := b.repo.log(ctx, slices.Concat(withFiles, []string{"--diff-filter=R", b.revert.Onto, "^" + entry.ID})...)
	for _, later := range since {
		for _, rename := range later.files {
			if i, ok := missing[rename.old.path]; ok {
				delete(missing, rename.old.path)
				missing[rename.new.path] = i
				paths[i] = rename.new.path
			}
		}
	}
	return paths, err
}

// readChangedFiles reads each changed file before the commit, after it, and as edited so far.
func (b *revertBuilder) readChangedFiles(ctx context.Context, changes []fileChange, paths []string) ([]pins.ChangedFile, error) {
	var files []pins.ChangedFile
	bytesRead := 0
	for i, change := range changes {
		path := paths[i]
		before, after, now := change.old.at(path), change.new.at(path), b.files[path]
		versions, err := b.repo.readFiles(ctx, nil, before, after, now)
		if err != nil {
			return nil, err
		}
		file := pins.ChangedFile{Path: path, Before: versions[before], After: versions[after], Now: versions[now]}
		if edited := b.edited[path]; edited != nil {
			file.Now = edited.current
		}
		files = append(files, file)
		for _, version := range versions {
			if version != nil {
				bytesRead += len(version.Content())
			}
		}
		if bytesRead > MaxRevertBytes {
			return nil, refusal(fmt.Sprintf("its files hold more than %d MiB", MaxRevertBytes>>20))
		}
	}
	return files, nil
}

// leavesMoreThanContent reports whether a commit's rename, change of mode, link or submodule is still in effect.
func (c fileChange) leavesMoreThanContent(now treeFile) bool {
	if now.path == "" || c.new.path == "" || now == c.old {
		return false
	}
	renamed := c.old.path != "" && c.old.path != c.new.path
	modeChanged := c.old.path != "" && c.old.mode != c.new.mode && now.mode != c.old.mode
	isSpecial := !c.new.regular() || !now.regular()
	return renamed || modeChanged || isSpecial
}

// recordEdit notes what a file becomes. Old is the file before the commit that is being undone.
func (b *revertBuilder) recordEdit(file pins.ChangedFile, result *pins.File, old treeFile) {
	edited := b.edited[file.Path]
	if edited == nil {
		edited = &editedFile{original: file.Now, mode: cmp.Or(b.files[file.Path].mode, old.mode)}
		b.edited[file.Path] = edited
	}
	edited.current = result
	edited.blob = ""
	if result == file.Before {
		edited.blob = old.blob
	}
}

// recordSkip notes a skipped place once, from its oldest value to its newest.
func (b *revertBuilder) recordSkip(skip pins.Skip) {
	s := Skipped{PinChange: skip.Change, Now: skip.Now, Reason: skip.Reason}
	if i := slices.IndexFunc(b.revert.Skipped, func(later Skipped) bool { return samePlace(later.PinChange, s.PinChange) }); i >= 0 {
		s.After = b.revert.Skipped[i].After
		b.revert.Skipped = slices.Delete(b.revert.Skipped, i, i+1)
	}
	b.revert.Skipped = append(b.revert.Skipped, s)
}

func samePlace(a, b PinChange) bool { return a.File == b.File && a.Place == b.Place }

// finish turns the edited files into a patch, and describes it.
func (b *revertBuilder) finish(ctx context.Context) (Revert, error) {
	v := &b.revert
	for _, path := range slices.Sorted(maps.Keys(b.edited)) {
		if file := b.edited[path]; file.original != nil {
			restored, _ := pins.Compare(file.current, file.original) // an error is in v.Unreadable already
			v.Restored = append(v.Restored, restored...)
		}
	}
	v.Restored = pins.Relate(v.Restored)
	// A later change may be already back while an earlier one to the same place is not.
	v.Skipped = slices.DeleteFunc(v.Skipped, func(s Skipped) bool {
		return s.Reason == AlreadyBack && slices.ContainsFunc(v.Restored, func(c PinChange) bool { return samePlace(c, s.PinChange) })
	})
	v.LeftBehind = list.SortedUnique(v.LeftBehind)
	if len(v.Restored) == 0 {
		v.Refusal = b.whyNothing()
		return *v, nil
	}
	result, err := b.writeTree(ctx)
	if err != nil {
		return Revert{}, err
	}
	if v.Patch, v.MaskedPatch, err = b.repo.patch(ctx, v.Onto, result); err != nil {
		return Revert{}, err
	}
	err = b.repo.addCaveats(ctx, v, result, b.authors)
	return *v, err
}

// writeTree returns Onto's tree with the edited files.
func (b *revertBuilder) writeTree(ctx context.Context) (string, error) {
	entries := tree{}
	var unwritten, contents []string
	for path, file := range b.edited {
		switch {
		case file.current == nil: // mode 0 removes a file from the index
			entries[path] = treeFile{mode: "0", blob: strings.Repeat("0", len(b.revert.Onto))}
		case file.blob != "":
			entries[path] = treeFile{mode: file.mode, blob: file.blob}
		default:
			unwritten = append(unwritten, path)
			contents = append(contents, file.current.Content())
		}
	}
	blobs, err := b.repo.writeBlobs(ctx, contents)
	if err != nil {
		return "", err
	}
	for i, path := range unwritten {
		entries[path] = treeFile{mode: b.edited[path].mode, blob: blobs[i]}
	}
	return b.repo.editTree(ctx, b.revert.Onto, indexInfo(entries), "update-index", "-z", "--index-info")
}

// whyNothing says why no pin was restored.
func (b *revertBuilder) whyNothing() string {
	v := b.revert
	if i := slices.IndexFunc(v.Skipped, func(s Skipped) bool { return s.Reason != AlreadyBack }); i >= 0 {
		switch s := v.Skipped[i]; {
		case s.Reason == SourceChanged:
			return fmt.Sprintf("the chart in %s cannot go back alone: %s", s.File, s.Reason)
		case s.Now == "":
			return fmt.Sprintf("the versions have moved on: %s is no longer in %s", s.After, s.File)
		default:
			return fmt.Sprintf("the versions have moved on: %s now has %s", s.File, s.Now)
		}
	}
	switch {
	case len(v.Skipped) > 0 || len(b.edited) > 0:
		return "the versions are already back at their old values"
	case len(b.kept) > 0:
		return fmt.Sprintf("it changed no version of that name, only %s", namesOf(b.kept))
	case len(v.Unreadable) > 0:
		return fmt.Sprintf("no changed version was found, but %s could not be analysed: %s", v.Unreadable[0].File, v.Unreadable[0].Reason)
	}
	return "no image or other version changed"
}

// namesOf lists the names that the changes go by.
func namesOf(changes []PinChange) string {
	const most = 30
	names := list.Map(changes, func(c PinChange) string { return cmp.Or(c.Component, c.Place) })
	names = list.SortedUnique(names)
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
