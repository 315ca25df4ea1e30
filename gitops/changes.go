package gitops

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/ci-analyser/ci-analyser/gitops/images"
)

// A Change is a landed commit and what it did.
type Change struct {
	Commit
	Files      []string     `json:"files"` // both names of a renamed one
	Pins       []PinChange  `json:"images,omitempty"`
	Unreadable []Unreadable `json:"unreadable,omitempty"`
}

// Unreadable is a changed file that may hold images but could not be analysed.
type Unreadable struct {
	File   string `json:"file"`
	Reason string `json:"reason"`
}

// Changes returns the first-parent commits in from..to, oldest first. An empty
// from starts at the first commit.
func (r *Repo) Changes(ctx context.Context, from, to string) ([]Change, error) {
	revisions := []string{to}
	if from != "" {
		revisions = append(revisions, "^"+from)
		if err := r.checkCommits(ctx, from); err != nil {
			return nil, err
		}
	}
	entries, err := r.logWithFiles(ctx, to, revisions[1:]...)
	if err != nil {
		return nil, err
	}
	changes := make([]Change, len(entries))
	var touched []fileChange
	var owners []*Change
	r.mu.Lock()
	for i, e := range entries {
		var known bool
		if changes[i], known = r.changes[e.ID]; !known {
			changes[i] = Change{Commit: e.Commit, Files: sortedPaths(e.files)}
			touched = append(touched, e.files...)
			owners = append(owners, slices.Repeat([]*Change{&changes[i]}, len(e.files))...)
		}
	}
	r.mu.Unlock()
	found, err := r.compareAll(ctx, touched)
	if err != nil {
		return nil, err
	}
	for i, c := range owners {
		c.Pins = append(c.Pins, found[i].images...)
		c.Unreadable = append(c.Unreadable, found[i].unreadable...)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for i, c := range changes {
		r.changes[c.ID] = c
		changes[i] = Change{c.Commit, slices.Clone(c.Files), slices.Clone(c.Pins), slices.Clone(c.Unreadable)}
	}
	return changes, nil
}

// mayChangeImages reports whether the touch edited a file of a kind that holds images.
func (t fileChange) mayChangeImages() bool {
	return t.old.regular() && t.new.regular() && t.old.blob != t.new.blob && images.FormatOf(t.new.path) != images.Other
}

// A comparison is what one touch did to images.
type comparison struct {
	images     []PinChange
	unreadable []Unreadable
}

// batch is how many touches have their blobs read together.
const batch = 16

// compareAll compares the touches, which are in the order they happened. They are
// taken file by file, so that one change's result is still parsed when the next starts from it.
func (r *Repo) compareAll(ctx context.Context, touched []fileChange) ([]comparison, error) {
	var order []int
	for i, t := range touched {
		if t.mayChangeImages() {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(i, j int) int { return strings.Compare(touched[i].new.path, touched[j].new.path) })
	found := make([]comparison, len(touched))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0) + 1) // one is usually waiting for git
	for some := range slices.Chunk(order, batch) {
		group.Go(func() error {
			var ids []string
			for _, i := range some {
				ids = append(ids, touched[i].old.blob, touched[i].new.blob)
			}
			ids = slices.Compact(ids)
			blobs, err := r.readBlobs(ctx, ids...)
			if err != nil {
				return err
			}
			at, current := 0, parse(blobs[0])
			advance := func(id string) parsed {
				if ids[at] != id {
					at++
					current = parse(blobs[at])
				}
				return current
			}
			for _, i := range some {
				found[i] = compare(touched[i].new.path, advance(touched[i].old.blob), advance(touched[i].new.blob))
			}
			return nil
		})
	}
	return found, group.Wait()
}

// parsed is a blob's images, or why they are not known.
type parsed struct {
	file    *images.File
	problem error
}

func parse(blob object) parsed {
	if blob.err != nil {
		return parsed{problem: blob.err}
	}
	file, err := images.Parse(blob.content)
	return parsed{file, err}
}

// holdsImages reports whether the blob parsed and names an image.
func (p parsed) holdsImages() bool { return p.file != nil && len(p.file.Places()) > 0 }

func compare(file string, before, after parsed) comparison {
	var c comparison
	problem := after.problem
	if problem == nil && before.problem != nil {
		problem = fmt.Errorf("before the change: %w", before.problem)
	}
	if problem == nil {
		var changes []images.Change
		changes, problem = images.Compare(before.file, after.file)
		for _, change := range changes {
			c.images = append(c.images, imageChange(file, change))
		}
	}
	// A script with no extension is not YAML gone wrong.
	if problem != nil && (images.FormatOf(file) == images.YAML || before.holdsImages() || after.holdsImages()) {
		c.unreadable = []Unreadable{{file, problem.Error()}}
	}
	return c
}

func imageChange(file string, c images.Change) PinChange {
	return PinChange{Kind: KindImage, File: file, Line: c.Line, Before: c.Before, After: c.After, Place: c.Place, Component: c.Component}
}
