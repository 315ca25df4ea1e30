// Package gitops reads a GitOps repository: what landed, which pins it changed,
// and the patch that takes them back. A pin is a deployed version written in the
// repository, such as an image or a chart's version:
//
//	Change{
//		Commit: Commit{ID: "9db069e8…", Title: "Bump the shop", PullRequest: 597},
//		Files:  []string{"shop/values.yaml"},
//		Pins:   []PinChange{{Kind: KindImage, File: "shop/values.yaml", Line: 6, Before: "shop/web:v1", After: "shop/web:v2"}},
//	}
//
// It also makes and pushes revert branches, and an [Upstream] reads the history
// of a repository that an image is built from.
//
// It drives the git program, 2.39 or later. All work happens in a scratch
// repository that reads the objects of a user's clone or of the cache. So a
// clone is never written to, and no configuration, hook, attribute or replace ref
// can change an answer. The user's configuration counts only for finding a clone
// and for reaching a remote.
//
// An error that a later run would meet again matches [fs.ErrNotExist] or, if the
// thing may exist but is refused or over a limit, [fs.ErrPermission]. Any other
// error means that the answer is unavailable for now.
package gitops

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/ci-analyser/ci-analyser/internal/memo"
)

// A Repo is a repository as it stood when opened. It is safe for concurrent use.
type Repo struct {
	temp        tempFolder
	remote      *remote // nil for a local clone
	credentials credentials
	clone       git // the user's clone or the copy of the remote, which has the refs
	git         git // the scratch repository, which has none
	objects     objectReader
	outputs     outputCache
	branch      string
	tip         string
	shallow     map[string]bool             // the commits whose parents are missing
	serial      atomic.Int64                // numbers temporary files and refs
	images      memo.Map[treeFile, []Image] // most files are the same in the next commit

	mu       sync.Mutex
	mainline Mainline
	changes  map[string]Change // those already worked out, by commit

	diffsMu sync.Mutex
	diffs   map[string][]FileDiff // those already read, by commit
}

// Close stops the repository's processes and removes its temporary files.
func (r *Repo) Close() error {
	r.objects.close()
	return r.temp.remove()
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
	name := rev
	if i := strings.IndexAny(rev, "~^"); i >= 0 {
		name = rev[:i]
	}
	steps := rev[len(name):]
	if name == r.branch || name == "HEAD" && r.remote != nil {
		name = r.tip
	}
	for _, candidate := range []string{name, "refs/remotes/origin/" + name} {
		if id, err := r.clone.commitID(ctx, candidate+steps); err == nil {
			return id, nil
		}
	}
	return "", r.noSuchCommit(ctx, rev)
}

// noSuchCommit returns the error for a revision that was not found.
func (r *Repo) noSuchCommit(ctx context.Context, rev string) error {
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case r.Shallow():
		return fmt.Errorf("no commit %q: %w", rev, ErrShallow)
	}
	return gone(fmt.Errorf("no commit %q in the repository", rev))
}

// checkCommits accepts only the whole ids of known commits, which git cannot take for options.
func (r *Repo) checkCommits(ctx context.Context, ids ...string) error {
	for _, id := range ids {
		if !wholeID.MatchString(id) {
			return refused(fmt.Errorf("%q is not a whole commit id", id))
		}
		if _, err := r.readObject(ctx, "commit", id); errors.Is(err, fs.ErrNotExist) {
			return r.noSuchCommit(ctx, id)
		} else if err != nil {
			return err
		}
	}
	return nil
}
