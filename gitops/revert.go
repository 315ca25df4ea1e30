package gitops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/gitops/images"
)

// A Revert is a patch and what its reviewer should know, or the reason why there is none.
type Revert struct {
	Onto       string      `json:"onto"`
	Patch      string      `json:"patch,omitempty"`       // for git apply
	Refusal    string      `json:"refusal,omitempty"`     // why there is no patch
	Conflicts  []string    `json:"conflicts,omitempty"`   // the files that stop a whole revert
	Restored   []PinChange `json:"restored,omitempty"`    // from After, as at Onto, back to Before
	Skipped    []Skipped   `json:"skipped,omitempty"`     // places that have changed again
	LeftBehind []string    `json:"left_behind,omitempty"` // files where something else of the change stays
	Elsewhere  []Image     `json:"elsewhere,omitempty"`   // other places that hold a bad value
	Mutable    []string    `json:"mutable,omitempty"`     // old values whose tags can move
	Updaters   []string    `json:"updaters,omitempty"`    // tools likely to make the change again
}

// Skipped is an image change that a revert leaves alone.
type Skipped struct {
	PinChange
	Now    string `json:"now,omitempty"`
	Reason string `json:"reason"`
}

// The reasons for skipping a place.
const (
	MovedOn     = "moved on"
	AlreadyBack = "already back"
	Removed     = "no longer there"
)

// A refusal is a reason not to offer a patch. It is an answer rather than an error.
type refusal string

func (r refusal) Error() string { return string(r) }

// Revert undoes the image changes of commits, given oldest first, on top of onto.
// Each place goes back to its value before the first of them. With nothing to
// revert, or no way to do it exactly, the result has a Refusal and no Patch.
func (r *Repo) Revert(ctx context.Context, onto string, commits ...string) (Revert, error) {
	files, err := r.tree(ctx, onto)
	if err != nil {
		return Revert{}, err
	}
	u := undoing{Repo: r, Revert: Revert{Onto: onto}, files: files, edited: map[string]*images.File{}}
	for _, commit := range slices.Backward(commits) {
		err := u.undo(ctx, commit)
		if reason, ok := errors.AsType[refusal](err); ok {
			return Revert{Onto: onto, Refusal: string(reason)}, nil
		} else if err != nil {
			return Revert{}, err
		}
	}
	slices.Sort(u.LeftBehind)
	u.LeftBehind = slices.Compact(u.LeftBehind)
	result, err := u.writeTree(ctx)
	if err == nil {
		err = r.describe(ctx, &u.Revert, result, u.authors)
	}
	// A later change may be already back while an earlier one to the same place is not.
	u.Skipped = slices.DeleteFunc(u.Skipped, func(s Skipped) bool {
		return s.Reason == AlreadyBack && slices.ContainsFunc(u.Restored, func(c PinChange) bool { return c.File == s.File && c.Place == s.Place })
	})
	if err == nil && len(u.Restored) == 0 {
		u.Patch, u.Refusal = "", u.whyNothing()
	}
	return u.Revert, err
}

// undoing is a revert in progress, which works back from the newest commit.
type undoing struct {
	*Repo
	Revert
	files      tree // at Onto
	edited     map[string]*images.File
	authors    []string
	unreadable []Unreadable
}

func (u *undoing) undo(ctx context.Context, commit string) error {
	entries, err := u.logWithFiles(ctx, commit, "-1")
	if err != nil {
		return err
	}
	touched := entries[0].files
	u.authors = append(u.authors, entries[0].Author)
	found, err := u.compareAll(ctx, touched)
	if err != nil {
		return err
	}
	names, err := u.namesAt(ctx, commit, touched)
	if err != nil {
		return err
	}
	for i, t := range touched {
		now := u.files[names[t.path()]]
		u.unreadable = append(u.unreadable, found[i].unreadable...)
		var rest *images.File
		if len(found[i].images) > 0 {
			if rest, err = u.undoImages(ctx, t, now, found[i].images); err != nil {
				return err
			}
		}
		if left, err := u.leftBehind(ctx, t, now, rest); err != nil {
			return err
		} else if left {
			u.LeftBehind = append(u.LeftBehind, cmp.Or(now.path, t.path()))
		}
	}
	return nil
}

// namesAt maps the paths that a commit touched to what they are called at Onto.
func (u *undoing) namesAt(ctx context.Context, commit string, touched []fileChange) (map[string]string, error) {
	names := map[string]string{}
	missing := map[string]string{} // by latest name
	for _, t := range touched {
		names[t.path()] = t.path()
		if _, present := u.files[t.new.path]; t.new.path != "" && !present {
			missing[t.new.path] = t.new.path
		}
	}
	if len(missing) == 0 {
		return names, nil
	}
	since, err := u.log(ctx, slices.Concat(withFiles, []string{"--diff-filter=R", u.Onto, "^" + commit})...)
	for _, e := range since {
		for _, t := range e.files {
			if first, ok := missing[t.old.path]; ok {
				delete(missing, t.old.path)
				missing[t.new.path], names[first] = first, t.new.path
			}
		}
	}
	return names, err
}

// undoImages reverts one file's images. It returns the file as the commit would
// have left it without them.
func (u *undoing) undoImages(ctx context.Context, t fileChange, now treeFile, changes []PinChange) (*images.File, error) {
	blobs, err := u.readBlobs(ctx, t.old.blob, t.new.blob)
	if err != nil {
		return nil, err
	}
	before, after := parse(blobs[0]), parse(blobs[1])
	rest := after.file
	if alone, err := images.Revert(before.file, after.file, after.file); err == nil {
		rest = alone.File
	}
	if !now.regular() {
		for _, change := range changes {
			u.skip(Skipped{PinChange: change, Reason: Removed})
		}
		return rest, nil
	}
	current := parsed{file: u.edited[now.path]}
	if current.file == nil {
		if blobs, err = u.readBlobs(ctx, now.blob); err != nil {
			return nil, err
		}
		current = parse(blobs[0])
	}
	if current.problem != nil {
		return nil, refusal(fmt.Sprintf("%s can no longer be analysed: %v", now.path, current.problem))
	}
	outcome, err := images.Revert(before.file, after.file, current.file)
	if err != nil {
		return nil, refusal(fmt.Sprintf("the revert of %s could not be made exact: %v", now.path, err))
	}
	u.edited[now.path] = outcome.File
	for _, s := range outcome.Skipped {
		skipped := Skipped{imageChange(now.path, s.Change), s.Now, MovedOn}
		if s.Gone {
			skipped.Reason = Removed
		}
		u.skip(skipped)
	}
	return rest, nil
}

// skip records a place once, from its oldest value to its newest.
func (u *undoing) skip(s Skipped) {
	if i := slices.IndexFunc(u.Skipped, func(later Skipped) bool { return later.File == s.File && later.Place == s.Place }); i >= 0 {
		s.After = u.Skipped[i].After
		u.Skipped = slices.Delete(u.Skipped, i, i+1)
	}
	if s.Reason == MovedOn && s.Now == s.Before {
		s.Reason = AlreadyBack
	}
	u.Skipped = append(u.Skipped, s)
}

// writeTree returns Onto's tree with the edited files.
func (u *undoing) writeTree(ctx context.Context) (string, error) {
	if len(u.edited) == 0 {
		return u.Onto, nil
	}
	var entries strings.Builder
	for _, path := range slices.Sorted(maps.Keys(u.edited)) {
		blob, err := u.git.withStdin(string(u.edited[path].Bytes())).runLine(ctx, "hash-object", "-w", "--no-filters", "--stdin")
		if err != nil {
			return "", err
		}
		fmt.Fprintf(&entries, "%s %s\t%s\x00", u.files[path].mode, blob, path)
	}
	return u.editTree(ctx, u.Onto, entries.String(), "update-index", "-z", "--index-info")
}

func (u *undoing) whyNothing() string {
	if len(u.Skipped) == 0 {
		switch {
		case len(u.edited) > 0:
			return "the images are already back at their old values"
		case len(u.unreadable) > 0:
			return fmt.Sprintf("no image change was found, but %s could not be analysed: %s", u.unreadable[0].File, u.unreadable[0].Reason)
		}
		return "no image changed"
	}
	i := slices.IndexFunc(u.Skipped, func(s Skipped) bool { return s.Reason != AlreadyBack })
	if i < 0 {
		return "the images are already back at their old values"
	}
	s := u.Skipped[i]
	if s.Now == "" {
		return fmt.Sprintf("the images have moved on: %s is no longer in %s", s.After, s.File)
	}
	return fmt.Sprintf("the images have moved on: %s now has %s", s.File, s.Now)
}
