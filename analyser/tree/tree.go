// Package tree shows all that bears on a build as one read-only tree of text:
//
//	build/                 the build's files; an archive reads as a folder
//	pass/                  the last build that passed the same test or step
//	builds/JOB/ID/         the job's other builds, and the other jobs'
//	dumps/                 dumps from S3 and from the user, which are private
//	repo/                  the GitOps repository, at the commit that the build tested
//	sources/OWNER/NAME/    each other repository, at the commit that the build used
//	changes/COMMIT.diff    a commit of any of those
//
// Nothing is fetched until it is read. A path is only ever matched against a listing,
// and never passed to a file system or a bucket, so no path leads out of the tree.
package tree

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/ci-analyser/ci-analyser/analyser/read/scan"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
	"github.com/ci-analyser/ci-analyser/prow"
)

// The folders at the top of the tree.
const (
	buildPath   = "build"
	passPath    = "pass"
	buildsPath  = "builds"
	dumpsPath   = "dumps"
	gitOpsPath  = "repo"
	sourcesPath = "sources"
	changesPath = "changes"
)

// Evidence is what the tree holds besides the build itself.
type Evidence struct {
	// Passes are recent builds that passed the same test or step, newest first. Builds includes them.
	Passes []Build
	Builds []Build
	// Dumps are local files and folders, and s3:// addresses that may be read.
	Dumps []string
	// GitOps is nil if that repository is not known.
	GitOps *Repository
	// Sources finds the other repositories, which takes the longest. It may be nil.
	Sources func(context.Context) ([]Repository, error)
}

// A Tree is the evidence about one build. It is safe for concurrent use.
type Tree struct {
	scanner *scan.Scanner
	build   *mount
	// passes are newest first, and the first is pass/. rest are builds/, dumps/ and repo/.
	passes, rest, sources mounter

	hidesPrivate bool
	sawPrivate   *atomic.Bool
}

// A mount is one of the tree's folders that has a source of its own, such as a build or a repository.
type mount struct {
	path    string
	about   string
	private privacy.Origin
	files   func(context.Context) ([]File, error)
	// At most one of these is set.
	build      *Build
	repository *repository
}

// A mounter returns some of the mounts, which it makes when it is first called.
type mounter func(context.Context) ([]*mount, error)

// New returns the tree of a build. It calls gather when something outside build/ is first asked for.
func New(scanner *scan.Scanner, build Build, gather func(context.Context) (Evidence, error)) *Tree {
	gather = once(gather)
	t := &Tree{scanner: scanner, sawPrivate: new(atomic.Bool)}
	t.build = t.mountBuild(buildPath, build)
	t.passes = once(func(ctx context.Context) ([]*mount, error) {
		e, err := gather(ctx)
		return t.mountPasses(e.Passes), err
	})
	t.rest = once(func(ctx context.Context) ([]*mount, error) {
		e, err := gather(ctx)
		return t.mountRest(e), err
	})
	t.sources = once(func(ctx context.Context) ([]*mount, error) {
		e, err := gather(ctx)
		if err != nil || e.Sources == nil {
			return nil, err
		}
		sources, err := e.Sources(ctx)
		return list.Map(sources, func(r Repository) *mount { return t.mountRepository(path.Join(sourcesPath, r.Name), r) }), err
	})
	return t
}

// WithPasses returns a view of the tree that first asks find for [Evidence.Passes], and gathers the evidence for them only if that returns none.
func (t *Tree) WithPasses(find func(context.Context) []Build) *Tree {
	view := *t
	view.passes = once(func(ctx context.Context) ([]*mount, error) {
		if passes := find(ctx); len(passes) > 0 {
			return t.mountPasses(passes), nil
		}
		return t.passes(ctx)
	})
	return &view
}

func (t *Tree) mountPasses(passes []Build) []*mount {
	mounts := list.Map(passes, func(pass Build) *mount { return t.mountBuild(pass.Path, pass) })
	if len(mounts) > 0 {
		mounts[0].path = passPath
		mounts[0].about = strings.Replace(mounts[0].about, string(prow.Failure), "got through what failed, but failed elsewhere", 1)
	}
	return mounts
}

func (t *Tree) mountRest(e Evidence) []*mount {
	newestFirst := slices.SortedStableFunc(slices.Values(e.Builds), func(a, b Build) int { return b.Started.Compare(a.Started) })
	mounts := list.Map(newestFirst, func(b Build) *mount { return t.mountBuild(b.Path, b) })
	if len(e.Dumps) > 0 {
		mounts = append(mounts, t.mountDumps(e.Dumps))
	}
	if e.GitOps != nil {
		mounts = append(mounts, t.mountRepository(gitOpsPath, *e.GitOps))
	}
	return mounts
}

// ErrPrivate is the answer of [Tree.WithoutPrivate] about what is private.
var ErrPrivate = errors.New("it is private, and publish_private does not allow it here")

// WithoutPrivate returns a view of the tree that leaves out whatever is read with credentials or supplied by the user.
func (t *Tree) WithoutPrivate() *Tree {
	view := *t
	view.hidesPrivate = true
	return &view
}

// Origin is that of all that has been read through the tree and its views, errors included.
func (t *Tree) Origin() privacy.Origin { return privacy.Origin(t.sawPrivate.Load()) }

// admit decides whether this view may see a mount. All access to one passes through here.
func (t *Tree) admit(ctx context.Context, m *mount) error {
	if m.origin(ctx) == privacy.Public {
		return nil
	}
	if t.hidesPrivate {
		return ErrPrivate
	}
	t.sawPrivate.Store(true)
	return nil
}

// mountsFor returns the mounts that may hold a match of a clean pattern.
func (t *Tree) mountsFor(ctx context.Context, pattern string) ([]*mount, error) {
	mounts := []*mount{t.build}
	var err error
	add := func(get mounter, folders ...string) {
		if err == nil && slices.ContainsFunc(folders, func(dir string) bool { return mayHold(pattern, dir) }) {
			var found []*mount
			found, err = get(ctx)
			mounts = append(mounts, found...)
		}
	}
	add(t.passes, passPath)
	mounts = list.First(mounts, 2) // the older passes are under builds/
	add(t.rest, buildsPath, dumpsPath, gitOpsPath)
	add(t.sources, sourcesPath)
	if err != nil {
		return nil, err
	}
	mounts = slices.DeleteFunc(mounts, func(m *mount) bool { return !mayHold(pattern, m.path) })
	admitted := list.Where(mounts, func(m *mount) bool { return t.admit(ctx, m) == nil })
	if len(admitted) == 0 && len(mounts) > 0 {
		return nil, fmt.Errorf("%s is left out: %w", pattern, ErrPrivate)
	}
	return admitted, nil
}

// A Folder is a build, a repository or the like, with a few words about it.
type Folder struct{ Path, About string }

// Folders returns what lies below the root, builds/ or sources/, without listing any files.
// For a path at or inside a build or a repository, it returns nothing.
func (t *Tree) Folders(ctx context.Context, dir string) ([]Folder, error) {
	dir = Clean(dir)
	if isGlob(dir) {
		return nil, nil
	}
	mounts, err := t.mountsFor(ctx, dir)
	var folders []Folder
	for _, m := range mounts {
		if !isBelow(dir, m.path) {
			folders = append(folders, Folder{m.path, m.about})
		}
	}
	return folders, err
}

// once remembers the first result of get that is no error.
func once[T any](get func(context.Context) (T, error)) func(context.Context) (T, error) {
	var mu sync.Mutex
	var value T
	var known bool
	return func(ctx context.Context) (_ T, err error) {
		mu.Lock()
		defer mu.Unlock()
		if !known {
			value, err = get(ctx)
			known = err == nil
		}
		return value, err
	}
}
