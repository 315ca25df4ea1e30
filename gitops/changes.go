package gitops

import (
	"context"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/ci-analyser/ci-analyser/gitops/pins"
)

// A Change is a landed commit and what it did.
type Change struct {
	Commit
	Files      []string     `json:"files"` // both names of a renamed one
	Pins       []PinChange  `json:"images,omitempty"`
	Unreadable []Unreadable `json:"unreadable,omitempty"`
}

func (c Change) clone() Change {
	return Change{c.Commit, slices.Clone(c.Files), slices.Clone(c.Pins), slices.Clone(c.Unreadable)}
}

// Unreadable is a changed file that may hold pins but could not be analysed.
type Unreadable struct {
	File   string `json:"file"`
	Reason string `json:"reason"`
}

// Changes returns the first-parent commits in from..to, oldest first. An empty
// from starts at the first commit.
func (r *Repo) Changes(ctx context.Context, from, to string) ([]Change, error) {
	var exclude []string
	if from != "" {
		if err := r.checkCommits(ctx, from); err != nil {
			return nil, err
		}
		exclude = []string{"^" + from}
	}
	entries, err := r.logWithFiles(ctx, to, exclude...)
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	unknown := slices.DeleteFunc(slices.Clone(entries), func(e logEntry) bool { return r.changes[e.ID].ID != "" })
	r.mu.Unlock()
	found, err := r.findPins(ctx, unknown)
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, c := range found {
		r.changes[c.ID] = c
	}
	changes := make([]Change, len(entries))
	for i, e := range entries {
		changes[i] = r.changes[e.ID].clone()
	}
	return changes, nil
}

// A comparison is what one commit did to one file's pins.
type comparison struct {
	fileChange
	entry int // the commit's index
	pins  []PinChange
	err   error // why the file could not be analysed
}

// comparisonsPerRead is how many comparisons have their blobs read together.
const comparisonsPerRead = 16

// findPins turns log entries, oldest first, into changes.
func (r *Repo) findPins(ctx context.Context, entries []logEntry) ([]Change, error) {
	changes := make([]Change, len(entries))
	var comparisons []*comparison
	for i, e := range entries {
		changes[i] = Change{Commit: e.Commit, Files: sortedPaths(e.files)}
		for _, file := range e.files {
			if file.mayChangePins() {
				comparisons = append(comparisons, &comparison{fileChange: file, entry: i})
			}
		}
	}
	// Taken file by file, one commit's result is still parsed when the next starts from it.
	slices.SortStableFunc(comparisons, func(a, b *comparison) int { return strings.Compare(a.new.path, b.new.path) })
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0) + 1) // one is usually waiting for git
	for some := range slices.Chunk(comparisons, comparisonsPerRead) {
		group.Go(func() error { return r.compare(ctx, some) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for _, c := range comparisons {
		change := &changes[c.entry]
		change.Pins = append(change.Pins, c.pins...)
		if c.err != nil {
			change.Unreadable = append(change.Unreadable, Unreadable{c.new.path, c.err.Error()})
		}
	}
	for i := range changes {
		changes[i].Pins = pins.Relate(changes[i].Pins)
	}
	return changes, nil
}

// mayChangePins reports whether a file of a kind that holds pins was edited, or a file of overrides added.
func (c fileChange) mayChangePins() bool {
	if !c.new.regular() || c.old.blob == c.new.blob {
		return false
	}
	return c.old.regular() && pins.MayHoldPins(c.new.path) || pins.IsOverrideFile(c.new.path)
}

// compare fills in the comparisons' results.
func (r *Repo) compare(ctx context.Context, comparisons []*comparison) error {
	var wanted []treeFile
	for _, c := range comparisons {
		wanted = append(wanted, c.old.at(c.new.path), c.new) // so comparison i has files 2i and 2i+1
	}
	files, err := r.readFiles(ctx, wanted)
	if err != nil {
		return err
	}
	for i, c := range comparisons {
		c.pins, c.err = pins.Compare(files[2*i], files[2*i+1])
	}
	return nil
}

// at returns the file under another path, which decides how it is read.
func (f treeFile) at(path string) treeFile {
	f.path = path
	return f
}

// readFiles reads the regular ones of some files, and returns nil for the
// others. A file that is listed twice is read, and later parsed, once.
func (r *Repo) readFiles(ctx context.Context, wanted []treeFile) ([]*pins.File, error) {
	read := map[treeFile]*pins.File{}
	var distinct []treeFile
	var ids []string
	for _, f := range wanted {
		if _, listed := read[f]; f.regular() && !listed {
			read[f] = nil
			distinct = append(distinct, f)
			ids = append(ids, f.blob)
		}
	}
	blobs, err := r.readBlobs(ctx, ids...)
	if err != nil {
		return nil, err
	}
	for i, f := range distinct {
		if blobs[i].err != nil {
			read[f] = pins.UnreadableFile(f.path, blobs[i].err)
		} else {
			read[f] = pins.NewFile(f.path, blobs[i].content)
		}
	}
	files := make([]*pins.File, len(wanted))
	for i, f := range wanted {
		files[i] = read[f]
	}
	return files, nil
}
