package tree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/logs"
	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
	"github.com/ci-analyser/ci-analyser/internal/redact"
)

// A Change is a commit of one of the tree's repositories. Its text is masked.
type Change struct {
	gitops.Commit
	// Repository is the owner/name of a source, and empty for the GitOps repository.
	Repository string
	// InWindow says that it landed between the last pass and the first failure, and Later that the build did not have it.
	InWindow, Later bool
	// Spans are those of the window that hold it.
	Spans []Span
	// Diff is its file under changes/. URL is its web address, if it has one.
	Diff File
	URL  string
}

// IsMinor reports whether a repository's file is copied, generated, a unit test or documentation, and so is shown last.
func IsMinor(name string) bool {
	return suspect.IsCopiedOrGenerated(name) || suspect.IsUnitTest(name) || suspect.IsDocumentation(name) || lex.ContainsAny(name, "testdata/", "rendered/", "zz_")
}

func (t *Tree) change(m *mount, o *opened, commit gitops.Commit) Change {
	c := Change{Commit: commit, InWindow: o.inWindow(commit.ID), Spans: o.spans[commit.ID]}
	c.Title = redact.String(logs.Plain(c.Title), t.scanner.Secrets()...)
	c.Author = redact.String(logs.Plain(c.Author), t.scanner.Secrets()...)
	if m.path != gitOpsPath {
		c.Repository = m.repository.Name
	}
	if m.repository.URL != "" {
		c.URL = m.repository.URL + "/commit/" + commit.ID
	}
	show := once(func(ctx context.Context) (string, error) { return o.Show(ctx, commit.ID, IsMinor) })
	c.Diff = File{Path: ChangePath(commit.ID), Size: -1, mount: &mount{path: changesPath, repository: m.repository}, open: openText(show)}
	return c
}

// ChangePath returns the path of a commit's diff.
func ChangePath(commit string) string {
	const digits = 12
	return fmt.Sprintf("%s/%.*s.diff", changesPath, digits, commit)
}

// Window returns what landed between the last pass and the first failure, by repository and then
// newest first. It leaves out a repository that cannot be read, of which the analysis tells.
func (t *Tree) Window(ctx context.Context) ([]Change, error) {
	rest, errRest := t.rest(ctx)
	sources, errSources := t.sources(ctx)
	var changes []Change
	for _, m := range slices.Concat(rest, sources) {
		if m.repository == nil || len(m.repository.Window) == 0 {
			continue
		}
		if o, err := t.open(ctx, m); err == nil {
			for _, commit := range o.window {
				changes = append(changes, t.change(m, o, commit))
			}
		}
	}
	return changes, cmp.Or(errRest, errSources, ctx.Err())
}

// Commit returns the commit that an id of at least seven digits names, in any of the
// tree's repositories. One that is later than the analysis does not exist.
func (t *Tree) Commit(ctx context.Context, id string) (Change, error) {
	for _, get := range []mounter{t.rest, t.sources} {
		mounts, err := get(ctx)
		if err != nil {
			return Change{}, err
		}
		for _, m := range mounts {
			if whole := t.resolve(ctx, m, id); whole != "" {
				return t.commitOf(ctx, m, whole)
			}
		}
	}
	return Change{}, cmp.Or(ctx.Err(), fmt.Errorf("no repository of the tree has a commit %q (%w); `ls changes` and `log` give ids", id, fs.ErrNotExist))
}

// resolve returns the whole id of a mount's commit, or "" if it has none that this view may know of.
func (t *Tree) resolve(ctx context.Context, m *mount, id string) string {
	if m.repository == nil || t.hidesPrivate && m.origin(ctx) == privacy.Private {
		return ""
	}
	o, err := m.repository.open(ctx)
	if err != nil {
		return ""
	}
	whole, err := o.Resolve(ctx, id)
	if isKnown := err == nil && (o.inWindow(whole) || o.Holds(ctx, o.tip, whole) || o.Holds(ctx, o.commit, whole)); !isKnown {
		return ""
	}
	return whole
}

func (t *Tree) commitOf(ctx context.Context, m *mount, id string) (Change, error) {
	o, err := t.open(ctx, m)
	if err != nil {
		return Change{}, err
	}
	newest, err := o.Log(ctx, id, nil, "", 1)
	if err != nil {
		return Change{}, err
	}
	change := t.change(m, o, newest.Commits[0])
	change.Later = !change.InWindow && !o.Holds(ctx, o.commit, id)
	return change, nil
}

// findChanges returns the diff of the commit that a path names, or else those of the window that it matches.
func (t *Tree) findChanges(ctx context.Context, pattern string) ([]File, error) {
	if pattern != changesPath && !isGlob(pattern) {
		change, err := t.Commit(ctx, strings.TrimSuffix(path.Base(pattern), ".diff"))
		if err != nil {
			return nil, err
		}
		return []File{change.Diff}, nil
	}
	window, err := t.Window(ctx)
	var files []File
	for _, change := range window {
		if Matches(pattern, change.Diff.Path) {
			files = append(files, change.Diff)
		}
	}
	if len(files) == 0 {
		return nil, cmp.Or(err, fmt.Errorf("the window holds no such commit (%w); `log` lists earlier ones", fs.ErrNotExist))
	}
	return files, err
}

// A History is the newest commits of a repository that touched something.
type History struct {
	Folder string
	// Changes are newest first.
	Changes []Change
	// Partial says that only the newest [gitops.MaxUpstreamLog] commits were searched.
	Partial bool
}

// Log returns up to limit landed commits of each repository at a path: those that touched
// the path and, unless text is empty, added, removed or edited a line with that. They are not yet checked against masking.
// There is a gap for each repository or file that cannot be searched, unless none can.
func (t *Tree) Log(ctx context.Context, pattern, text string, limit int) (histories []History, gaps []string, err error) {
	pattern = Clean(pattern)
	mounts, err := t.mountsFor(ctx, pattern)
	if err != nil {
		return nil, nil, err
	}
	for _, m := range slices.DeleteFunc(mounts, func(m *mount) bool { return m.repository == nil }) {
		o, err := t.open(ctx, m)
		if err != nil {
			gaps = append(gaps, m.path+": "+reason(err))
			continue
		}
		found, err := o.Log(ctx, o.tip, within(pattern, m.path), text, limit)
		if err != nil {
			gaps = append(gaps, "the history of "+m.path+" could not be searched: "+reason(err))
			continue
		}
		for _, name := range found.Unsearched {
			gaps = append(gaps, t.join(m.path, name)+": the clone lacks a version of it")
		}
		history := History{Folder: m.path, Partial: found.Partial}
		later := o.tip != o.commit
		for _, commit := range found.Commits {
			later = later && !o.Holds(ctx, o.commit, commit.ID)
			change := t.change(m, o, commit)
			change.Later = later
			history.Changes = append(history.Changes, change)
		}
		histories = append(histories, history)
	}
	if len(histories) == 0 && len(gaps) > 0 {
		return nil, nil, cmp.Or(ctx.Err(), errors.New(gaps[0]))
	}
	if len(histories) == 0 {
		return nil, nil, fmt.Errorf("%s is in no repository; `ls` shows which there are, under repo and sources", pattern)
	}
	return histories, gaps, nil
}
