package gitops

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/ci-analyser/ci-analyser/gitops/pins"
	"github.com/ci-analyser/ci-analyser/internal/list"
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
	unknown := list.Where(entries, func(e logEntry) bool { return r.changes[e.ID].ID == "" })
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

// findPins turns log entries, oldest first, into changes.
func (r *Repo) findPins(ctx context.Context, entries []logEntry) ([]Change, error) {
	changes := make([]Change, len(entries))
	editsOf := map[string][]landedEdit{} // by path
	for i, e := range entries {
		changes[i] = Change{Commit: e.Commit, Files: sortedPaths(e.files)}
		for _, file := range e.files {
			if file.mayChangePins() {
				editsOf[file.new.path] = append(editsOf[file.new.path], landedEdit{file, i})
			}
		}
	}
	paths := slices.Sorted(maps.Keys(editsOf))
	compared, err := forEachFile(ctx, paths, func(ctx context.Context, path string) ([]comparison, error) {
		return r.compare(ctx, editsOf[path])
	})
	if err != nil {
		return nil, err
	}
	for _, c := range compared {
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

// forEachFile works on several files at once, and joins the results in the files' order.
func forEachFile[T any](ctx context.Context, paths []string, work func(context.Context, string) ([]T, error)) ([]T, error) {
	results := make([][]T, len(paths))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0) + 1) // one is usually waiting for git
	for i, path := range paths {
		group.Go(func() (err error) {
			results[i], err = work(ctx, path)
			return err
		})
	}
	err := group.Wait()
	return slices.Concat(results...), err
}

// A landedEdit is what one commit did to one file.
type landedEdit struct {
	fileChange
	entry int // the commit's index
}

// A comparison is what an edit did to its file's pins.
type comparison struct {
	landedEdit
	pins []PinChange
	err  error // why the file could not be analysed
}

// mayChangePins reports whether a file of a kind that holds pins was edited, or a file of overrides added.
func (c fileChange) mayChangePins() bool {
	if !c.new.regular() || c.old.blob == c.new.blob {
		return false
	}
	return c.old.regular() && pins.MayHoldPins(c.new.path) || pins.IsOverrideFile(c.new.path)
}

// compare goes through one file's edits, oldest first. What one edit leaves is
// what the next starts from, so each version is read and parsed once.
func (r *Repo) compare(ctx context.Context, edits []landedEdit) ([]comparison, error) {
	var compared []comparison
	var versions pinFiles
	for _, edit := range edits {
		old := edit.old.at(edit.new.path)
		var err error
		if versions, err = r.readFiles(ctx, versions, old, edit.new); err != nil {
			return nil, err
		}
		moved, err := pins.Compare(versions[old], versions[edit.new])
		compared = append(compared, comparison{edit, moved, err})
	}
	return compared, nil
}

// at returns the file under another path, which decides how it is read.
func (f treeFile) at(path string) treeFile {
	f.path = path
	return f
}

// pinFiles holds files that have been read. It has none for a link, a submodule or an absent file.
type pinFiles map[treeFile]*pins.File

// readFiles returns the wanted files. It takes those that it can from known, where they may be parsed already.
func (r *Repo) readFiles(ctx context.Context, known pinFiles, wanted ...treeFile) (pinFiles, error) {
	files := pinFiles{}
	for _, f := range wanted {
		files[f] = cmp.Or(files[f], known[f])
		if files[f] != nil || !f.regular() {
			continue
		}
		content, err := r.requireBlob(ctx, f.blob)
		switch {
		case errors.Is(err, ErrTooLarge):
			files[f] = pins.UnreadableFile(f.path, err)
		case err != nil:
			return nil, err
		default:
			files[f] = pins.NewFile(f.path, content)
		}
	}
	return files, nil
}
