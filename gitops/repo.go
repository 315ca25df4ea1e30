// Package gitops reads a GitOps repository: what landed, which images it changed,
// and the patch that takes them back. It also makes and pushes revert branches.
//
// It drives the git program, 2.39 or later. All work happens in a scratch
// repository that borrows the objects of a user's clone or of the cache. So a
// clone is never written to, and no configuration, hook, attribute or replace ref
// can change an answer. The user's configuration counts only for finding a clone
// and for reaching a remote.
package gitops

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
)

// ErrShallow reports that a shallow clone lacks the history asked for.
var ErrShallow = errors.New(`the clone is shallow; run "git fetch --unshallow" in it`)

// Options says which repository to open.
type Options struct {
	Location string // a local clone, bare or not, or a git URL
	Branch   string // default: the repository's
	CacheDir string // where remotes are kept between runs; default: nowhere
	Token    string // sent only to addresses under TokenURL
	TokenURL string
}

// A Repo is a repository as it stood when opened. It is safe for concurrent use.
type Repo struct {
	temp    string
	source  git // the clone or the cache: asked only about names
	git     git // the scratch repository
	objects objects
	auth    auth
	branch  string
	tip     string
	remote  bool
	shallow map[string]bool // the commits whose parents are missing
	serial  atomic.Int64    // for scratch names

	mu       sync.Mutex
	mainline []Commit
	changes  map[string]Change
}

// Open opens a local clone, or fetches a remote repository. The caller must close it.
func Open(ctx context.Context, opts Options) (*Repo, error) {
	temp, err := os.MkdirTemp("", "ci-analyser-git-")
	if err != nil {
		return nil, err
	}
	r := &Repo{temp: temp, auth: auth{opts.Token, opts.TokenURL}, changes: map[string]Change{}}
	if err := r.open(ctx, opts); err != nil {
		return nil, errors.Join(fmt.Errorf("opening %s: %w", r.auth.redact(opts.Location), err), r.Close())
	}
	return r, nil
}

// isURL follows git: a colon before any slash makes an address.
var isURL = regexp.MustCompile(`^[^/\\:]{2,}:`)

func (r *Repo) open(ctx context.Context, opts Options) (err error) {
	if r.remote = isURL.MatchString(opts.Location); r.remote {
		r.source, opts.Branch, err = r.mirror(ctx, opts)
	} else {
		r.source, err = findClone(ctx, opts.Location)
	}
	if err != nil {
		return err
	}
	if r.branch, r.tip, err = findTip(ctx, r.source, opts.Branch); err != nil {
		return err
	}
	return r.borrow(ctx)
}

func findClone(ctx context.Context, folder string) (git, error) {
	if _, err := os.Stat(folder); err != nil {
		return git{}, errors.Unwrap(err)
	}
	dir, err := git{user: true}.line(ctx, "-C", folder, "rev-parse", "--absolute-git-dir")
	return git{dir: dir}, err
}

// findTip picks the branch and its newest commit. A local branch is often stale,
// so origin's counts unless the local one has all of it.
func findTip(ctx context.Context, source git, branch string) (name, tip string, err error) {
	if branch == "" {
		branch = defaultBranch(ctx, source)
	}
	local, _ := source.commit(ctx, "refs/heads/"+branch)
	origin, _ := source.commit(ctx, "refs/remotes/origin/"+branch)
	if branch == "HEAD" {
		local, _ = source.commit(ctx, "HEAD")
	}
	switch {
	case local == "" && origin == "":
		return "", "", errors.Join(ctx.Err(), fmt.Errorf("it has no commits on a branch %q", branch))
	case origin == "" || local == origin || local != "" && source.isAncestor(ctx, origin, local):
		return branch, local, ctx.Err()
	}
	return branch, origin, ctx.Err()
}

func defaultBranch(ctx context.Context, source git) string {
	if ref, err := source.line(ctx, "symbolic-ref", "refs/remotes/origin/HEAD"); err == nil {
		if _, err := source.commit(ctx, ref); err == nil {
			return strings.TrimPrefix(ref, "refs/remotes/origin/")
		}
	}
	if ref, err := source.line(ctx, "symbolic-ref", "HEAD"); err == nil {
		return strings.TrimPrefix(ref, "refs/heads/")
	}
	return "HEAD"
}

// borrow makes the scratch repository on top of the source's objects.
func (r *Repo) borrow(ctx context.Context) error {
	common, err := r.source.line(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir")
	if err != nil {
		return err
	}
	r.git = git{dir: filepath.Join(r.temp, "scratch.git")}
	r.objects.git = r.git
	if err := r.git.init(ctx, r.tip); err != nil {
		return err
	}
	alternates := filepath.Join(r.git.dir, "objects", "info", "alternates")
	if err := os.WriteFile(alternates, []byte(filepath.Join(common, "objects")+"\n"), 0o600); err != nil {
		return err
	}
	boundary, err := os.ReadFile(filepath.Join(common, "shallow"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	r.shallow = map[string]bool{}
	for id := range strings.FieldsSeq(string(boundary)) {
		// A clone exactly as deep as the history lists its first commit too.
		if commit, err := r.objects.read(ctx, "commit", id); err == nil && len(parseHeader(commit).parents) > 0 {
			r.shallow[id] = true
		}
	}
	return errors.Join(ctx.Err(), os.WriteFile(filepath.Join(r.git.dir, "shallow"), boundary, 0o600))
}

// Close stops the repository's processes and removes its temporary files.
func (r *Repo) Close() error {
	r.objects.close()
	return os.RemoveAll(r.temp)
}

// Branch returns the branch's name, or "HEAD" for a clone that is on none.
func (r *Repo) Branch() string { return r.branch }

// Tip returns the branch's newest commit.
func (r *Repo) Tip() string { return r.tip }

// Shallow reports whether the history is cut off.
func (r *Repo) Shallow() bool { return len(r.shallow) > 0 }

// Resolve returns the commit that a revision names. The branch's name means [Repo.Tip].
func (r *Repo) Resolve(ctx context.Context, rev string) (string, error) {
	rev = strings.TrimSpace(rev)
	name, steps := rev, ""
	if i := strings.IndexAny(rev, "~^"); i >= 0 {
		name, steps = rev[:i], rev[i:]
	}
	if name == r.branch || name == "HEAD" && r.remote {
		name = r.tip
	}
	for _, candidate := range []string{name, "refs/remotes/origin/" + name} {
		if id, err := r.source.commit(ctx, candidate+steps); err == nil {
			return id, nil
		}
	}
	return "", r.unknown(ctx, rev)
}

func (r *Repo) unknown(ctx context.Context, rev string) error {
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case r.Shallow():
		return fmt.Errorf("no commit %q: %w", rev, ErrShallow)
	}
	return fmt.Errorf("no commit %q in the repository", rev)
}

var wholeID = regexp.MustCompile(`^[0-9a-f]{40}([0-9a-f]{24})?$`)

// check admits only the whole ids of known commits, which git cannot take for options.
func (r *Repo) check(ctx context.Context, commits ...string) error {
	for _, id := range commits {
		if !wholeID.MatchString(id) {
			return fmt.Errorf("%q is not a whole commit id", id)
		}
		if _, err := r.objects.read(ctx, "commit", id); errors.Is(err, fs.ErrNotExist) {
			return r.unknown(ctx, id)
		} else if err != nil {
			return err
		}
	}
	return nil
}
