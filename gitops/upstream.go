package gitops

import (
	"context"
	"fmt"
	"io/fs"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// An Upstream is a repository other than the GitOps one, such as an image's
// source or the tests. A remote one is fetched without its files, which are
// fetched when a diff needs them. It is safe for concurrent use.
type Upstream struct {
	repo     *Repo
	fetching sync.Mutex // held while blobs are fetched
}

// OpenUpstream opens a local clone, or fetches a remote's commits and trees. The caller must close it.
func OpenUpstream(ctx context.Context, opts Options) (*Upstream, error) {
	repo, err := open(ctx, opts, true)
	if err != nil {
		return nil, err
	}
	return &Upstream{repo: repo}, nil
}

// Close stops the repository's processes and removes its temporary files.
func (u *Upstream) Close() error { return u.repo.Close() }

// Private reports whether the repository is a remote that cannot be read without credentials.
func (u *Upstream) Private() bool { return u.repo.remote != nil && u.repo.remote.private }

var (
	abbreviatedID = regexp.MustCompile(`^[0-9a-f]{7,64}$`)
	// refName matches names that hold none of git's revision syntax, such as "~" or "@{".
	refName = regexp.MustCompile(`^\w[\w./+-]*$`)
)

// Resolve returns the commit that a git tag or an id of at least seven digits
// names. A branch is not accepted, because it moves. If there is no such commit,
// the error matches [fs.ErrNotExist], or [ErrShallow] in a shallow clone.
func (u *Upstream) Resolve(ctx context.Context, rev string) (string, error) {
	if refName.MatchString(rev) {
		if id, err := u.repo.clone.commitID(ctx, "refs/tags/"+rev); err == nil {
			return id, nil
		}
	}
	if digits := strings.ToLower(rev); abbreviatedID.MatchString(digits) {
		// The scratch repository has no branch that could have the same name.
		if id, err := u.repo.git.commitID(ctx, digits); err == nil {
			return id, nil
		}
	}
	return "", u.repo.noSuchCommit(ctx, rev)
}

// CommitAt returns the commit that was a branch's tip at a time, going by commit
// dates. An empty branch means the default one. If there is no such branch, or
// it is younger, the error matches [fs.ErrNotExist].
func (u *Upstream) CommitAt(ctx context.Context, branch string, t time.Time) (string, error) {
	tip := u.repo.tip
	if branch != "" {
		var err error
		tip, err = findTip(ctx, u.repo.clone, branch)
		if err != nil || !refName.MatchString(branch) {
			return "", u.repo.noSuchCommit(ctx, branch)
		}
	}
	id, err := u.repo.git.runLine(ctx, "rev-list", "--first-parent", "--max-count=1", "--min-age="+strconv.FormatInt(t.Unix(), 10), tip)
	if err == nil && id == "" {
		return "", fmt.Errorf("the branch had no commit at %s: %w", t.UTC().Format(time.RFC3339), fs.ErrNotExist)
	}
	return id, err
}

// A Direction says how the two ends of a range are related.
type Direction string

// The directions.
const (
	Forward  Direction = "forward"  // the new commit descends from the old one, or is the same
	Backward Direction = "backward" // the new commit is an ancestor of the old one
	Sideways Direction = "sideways" // each has commits that the other lacks
)

// A Range is the first-parent commits between two commits: those that were
// gained or, if it goes backward, those that were taken out.
type Range struct {
	Direction Direction
	Changes   []Change // the newest ones, oldest first, with their Files and without Pins
	Total     int      // how many there are in all
}

// Range lists up to limit commits between two whole ids. It reads no file's content.
func (u *Upstream) Range(ctx context.Context, from, to string, limit int) (Range, error) {
	r := u.repo
	if err := r.checkCommits(ctx, from, to); err != nil {
		return Range{}, err
	}
	var found Range
	switch {
	case r.git.isAncestor(ctx, from, to):
		found.Direction = Forward
	case r.git.isAncestor(ctx, to, from):
		found.Direction = Backward
		from, to = to, from
	default:
		found.Direction = Sideways
	}
	total, err := r.git.runLine(ctx, "rev-list", "--count", "--first-parent", to, "^"+from)
	if err != nil {
		return Range{}, err
	}
	found.Total, _ = strconv.Atoi(total)
	// Finding renames would read blobs.
	entries, err := r.logWithFiles(ctx, to, "^"+from, "--no-renames", "--max-count="+strconv.Itoa(limit))
	for _, e := range entries {
		found.Changes = append(found.Changes, Change{Commit: e.Commit, Files: sortedPaths(e.files)})
	}
	return found, err
}

// AsUpstream returns r with the methods that read any repository. Close r, not the result.
func (r *Repo) AsUpstream() *Upstream { return &Upstream{repo: r} }

// Holds reports whether a commit is in the history of tip. Both are whole ids.
func (u *Upstream) Holds(ctx context.Context, tip, commit string) bool {
	return u.repo.checkCommits(ctx, tip, commit) == nil && u.repo.git.isAncestor(ctx, commit, tip)
}
