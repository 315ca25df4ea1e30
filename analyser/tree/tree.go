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
	"github.com/ci-analyser/ci-analyser/prow"
)

// Evidence is what the tree holds besides the build itself.
type Evidence struct {
	// Passes are recent builds that passed the same test or step, newest first. Builds includes them.
	Passes []Build
	Builds []Build
	// Dumps are local files and folders, and s3:// addresses that may be read.
	Dumps []string
	// GitOps is nil if that repository is not known.
	GitOps  *Repository
	Sources []Repository
}

// A Tree is the evidence about one build. It is safe for concurrent use.
type Tree struct {
	scanner *scan.Scanner
	build   *mount
	rest    func(context.Context) (layout, error)

	hidesPrivate bool
	sawPrivate   *atomic.Bool
}

// A mount is one of the tree's folders that has a source of its own, such as a build or a repository.
type mount struct {
	path    string
	about   string
	private bool
	files   func(context.Context) ([]File, error)
	// At most one of these is set.
	build      *Build
	repository *repository
}

// A layout is the tree beside build/.
type layout struct {
	mounts []*mount
	// passes are those of the mounts that hold [Evidence.Passes].
	passes []*mount
}

// New returns the tree of a build. It calls gather when something outside build/ is first asked for.
func New(scanner *scan.Scanner, build Build, gather func(context.Context) (Evidence, error)) *Tree {
	t := &Tree{scanner: scanner, sawPrivate: new(atomic.Bool)}
	t.build = t.mountBuild("build", build)
	t.rest = once(func(ctx context.Context) (layout, error) {
		e, err := gather(ctx)
		return t.layOut(e), err
	})
	return t
}

func (t *Tree) layOut(e Evidence) layout {
	var l layout
	for i, pass := range e.Passes {
		if i == 0 {
			l.passes = append(l.passes, t.mountBuild("pass", pass))
			l.passes[0].about = strings.Replace(l.passes[0].about, string(prow.Failure), "got through what failed, but failed elsewhere", 1)
			l.mounts = append(l.mounts, l.passes[0])
		} else {
			l.passes = append(l.passes, t.mountBuild(pass.Path, pass))
		}
	}
	for _, build := range e.Builds {
		l.mounts = append(l.mounts, t.mountBuild(build.Path, build))
	}
	if len(e.Dumps) > 0 {
		l.mounts = append(l.mounts, t.mountDumps(e.Dumps))
	}
	if e.GitOps != nil {
		l.mounts = append(l.mounts, t.mountRepository(gitOpsPath, *e.GitOps))
	}
	for _, source := range e.Sources {
		l.mounts = append(l.mounts, t.mountRepository(path.Join("sources", source.Name), source))
	}
	return l
}

// ErrPrivate is the answer of [Tree.WithoutPrivate] about what is private.
var ErrPrivate = errors.New("it is private, and publish_private does not allow it here")

// WithoutPrivate returns a view of the tree that leaves out whatever is read with credentials or supplied by the user.
func (t *Tree) WithoutPrivate() *Tree {
	view := *t
	view.hidesPrivate = true
	return &view
}

// Watch returns a view of the tree, and a function that reports whether anything private was seen through it.
func (t *Tree) Watch() (view *Tree, sawPrivate func() bool) {
	view = new(*t)
	view.sawPrivate = new(atomic.Bool)
	return view, view.sawPrivate.Load
}

// admit decides whether this view may see something. All access to a mount passes through here.
func (t *Tree) admit(private bool) error {
	if private && t.hidesPrivate {
		return ErrPrivate
	}
	if private {
		t.sawPrivate.Store(true)
	}
	return nil
}

// mountsFor returns the mounts that may hold a match of a clean pattern.
func (t *Tree) mountsFor(ctx context.Context, pattern string) ([]*mount, error) {
	mounts := []*mount{t.build}
	if !isBelow(pattern, t.build.path) {
		rest, err := t.rest(ctx)
		if err != nil {
			return nil, err
		}
		mounts = append(mounts, rest.mounts...)
	}
	mounts = slices.DeleteFunc(mounts, func(m *mount) bool { return !mayHold(pattern, m.path) })
	admitted := list.Where(mounts, func(m *mount) bool { return t.admit(m.private) == nil })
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

// isBelow reports whether name is dir or lies in it. The empty dir is the root.
func isBelow(name, dir string) bool {
	rest, found := strings.CutPrefix(name, dir)
	return found && (dir == "" || rest == "" || rest[0] == '/')
}
