package gitops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
)

// Options says which repository to open.
type Options struct {
	Location string // a local clone, bare or not, or a git URL
	Branch   string // default: the repository's
	Token    string // sent only to addresses under TokenURL
	TokenURL string
	// Anonymous makes a private remote an error, without trying any credentials.
	Anonymous bool
	// IsPublic, if set, asks the host's API, with the token unless Anonymous is set. It is called
	// only after an anonymous read has failed. Without it, a remote that refuses such a read is private.
	IsPublic func(ctx context.Context, token string) (bool, error)
	// CacheDir keeps public remotes between runs, and PrivateCacheDir those
	// that cannot be read without credentials. If empty, they are not kept.
	CacheDir        string
	PrivateCacheDir string
}

// workPrefix starts the name of each open repository's temporary folder.
const workPrefix = "ci-analyser-work-"

// Open opens a local clone, or fetches a remote repository. The caller must close it.
func Open(ctx context.Context, opts Options) (*Repo, error) { return open(ctx, opts, false) }

// open opens a repository. With blobless, a remote's files are not fetched.
func open(ctx context.Context, opts Options, blobless bool) (*Repo, error) {
	if opts.Anonymous {
		opts.Token = ""
	}
	_ = removeAbandoned(os.TempDir(), workPrefix) // other users' folders cannot be removed
	temp, err := newTempFolder(os.TempDir(), workPrefix)
	if err != nil {
		return nil, err
	}
	r := &Repo{temp: temp, credentials: credentials{opts.Token, opts.TokenURL}, changes: map[string]Change{}}
	if isURL.MatchString(opts.Location) {
		err = r.openRemote(ctx, opts, blobless)
	} else {
		err = r.openLocal(ctx, opts)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("opening %s: %w", r.credentials.redact(opts.Location), err), r.Close())
	}
	return r, nil
}

// isURL follows git: a colon before any slash makes an address.
var isURL = regexp.MustCompile(`^[^/\\:]{2,}:`)

func (r *Repo) openLocal(ctx context.Context, opts Options) error {
	if _, err := os.Stat(opts.Location); err != nil {
		return errors.Unwrap(err) // the caller names the path
	}
	dir, err := git{userConfig: true}.runLine(ctx, "-C", opts.Location, "rev-parse", "--absolute-git-dir")
	if exitedWith(err, statusFatal) { // it is no repository, or another user's
		return refused(err)
	} else if err != nil {
		return err
	}
	return r.use(ctx, git{dir: dir}, opts.Branch)
}

// openRemote reads a remote through the cache. The cache only saves time: if it
// cannot be used, a temporary clone takes its place.
func (r *Repo) openRemote(ctx context.Context, opts Options, blobless bool) error {
	remote, err := contact(ctx, opts, r.temp.path)
	if err != nil {
		return err
	}
	remote.blobless = blobless
	// What may be quoted of an upstream depends on whether it is private.
	if blobless && remote.doubt != nil {
		return serverError{fmt.Errorf("cannot tell whether it is private: %w", remote.doubt)}
	}
	r.remote = &remote
	branch := cmp.Or(opts.Branch, remote.defaultBranch)
	if branch == "" {
		return gone(errors.New("it has no default branch: name one"))
	}
	defer tidyCache(ctx, opts.CacheDir)
	defer tidyCache(ctx, opts.PrivateCacheDir)
	if cached, ok := cacheFor(opts, remote); ok {
		err := r.useCache(ctx, cached, branch)
		if err == nil || ctx.Err() != nil || isServersFault(err) {
			return err
		}
		slog.DebugContext(ctx, "cannot use the cache", "error", err)
	}
	clone := git{dir: r.temp.join("clone.git")}
	if err := remote.clone(ctx, clone); err != nil {
		return err
	}
	return r.use(ctx, clone, branch)
}

// useCache reads from a cached clone. Checking a clone for damage takes as long
// as making one, so it is cloned again, once, when a command fails on it.
func (r *Repo) useCache(ctx context.Context, cached cachedClone, branch string) error {
	if err := cached.refresh(ctx); err != nil {
		return err
	}
	var once sync.Once
	var repaired bool
	repair := func(ctx context.Context) bool {
		once.Do(func() { repaired = cached.replace(ctx) == nil })
		return repaired
	}
	err := r.use(ctx, cached.git, branch)
	if err != nil && repair(ctx) {
		err = r.use(ctx, cached.git, branch)
	}
	if err == nil {
		r.git.repair = repair
	}
	return err
}

// use makes a clone the one that r reads.
func (r *Repo) use(ctx context.Context, clone git, branch string) error {
	if branch == "" {
		branch = defaultBranch(ctx, clone)
	}
	tip, err := findTip(ctx, clone, branch)
	if err != nil {
		return err
	}
	r.clone = clone
	r.branch = branch
	r.tip = tip
	return r.makeScratch(ctx)
}

// findTip returns a branch's newest commit. A local branch is often stale, so
// origin's counts unless the local one has all of it.
func findTip(ctx context.Context, clone git, branch string) (string, error) {
	localRef := "refs/heads/" + branch
	if branch == "HEAD" {
		localRef = "HEAD"
	}
	local, _ := clone.commitID(ctx, localRef)
	origin, _ := clone.commitID(ctx, "refs/remotes/origin/"+branch)
	switch {
	case local == "" && origin == "":
		return "", cmp.Or(ctx.Err(), gone(fmt.Errorf("it has no commits on a branch %q", branch)))
	case origin == "" || origin == local:
		return local, ctx.Err()
	case local != "" && clone.isAncestor(ctx, origin, local):
		return local, nil
	}
	return origin, ctx.Err()
}

// defaultBranch returns origin's default branch, or else the one that is checked out, or else "HEAD".
func defaultBranch(ctx context.Context, clone git) string {
	if ref, err := clone.runLine(ctx, "symbolic-ref", "refs/remotes/origin/HEAD"); err == nil {
		if _, err := clone.commitID(ctx, ref); err == nil {
			return strings.TrimPrefix(ref, "refs/remotes/origin/")
		}
	}
	if ref, err := clone.runLine(ctx, "symbolic-ref", "HEAD"); err == nil {
		return strings.TrimPrefix(ref, "refs/heads/")
	}
	return "HEAD"
}

// makeScratch makes the scratch repository, with the clone's objects as an alternate store.
func (r *Repo) makeScratch(ctx context.Context) error {
	cloneDir, err := r.clone.runLine(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir")
	if err != nil {
		return err
	}
	r.git = git{dir: r.temp.join("scratch.git")}
	r.objects.git = r.git
	if err := r.git.init(ctx, r.tip); err != nil {
		return err
	}
	alternates := filepath.Join(r.git.dir, "objects", "info", "alternates")
	if err := os.WriteFile(alternates, []byte(filepath.Join(cloneDir, "objects")+"\n"), 0o600); err != nil {
		return err
	}
	return r.copyShallowList(ctx, cloneDir)
}

// copyShallowList tells the scratch repository where a shallow clone's history ends.
func (r *Repo) copyShallowList(ctx context.Context, cloneDir string) error {
	list, err := os.ReadFile(filepath.Join(cloneDir, "shallow"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	r.shallow = map[string]bool{}
	for id := range strings.FieldsSeq(string(list)) {
		// A clone exactly as deep as the history lists its first commit too.
		if commit, err := r.readObject(ctx, "commit", id); err == nil && len(parseCommitHeader(commit).parents) > 0 {
			r.shallow[id] = true
		}
	}
	return errors.Join(ctx.Err(), os.WriteFile(filepath.Join(r.git.dir, "shallow"), list, 0o600))
}
