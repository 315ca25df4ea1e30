package gitops

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/ci-analyser/ci-analyser/internal/list"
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

// Limits on one call of [Upstream.Diffs].
const (
	MaxUpstreamFiles     = 1_000    // files, of all the commits together
	MaxUpstreamBytes     = 64 << 20 // their old and new contents together
	MaxUpstreamFileBytes = 2 << 20  // one file's old and new contents
)

// Diffs returns the diffs of commits against their first parents, by commit, for
// the files that wanted accepts. A nil wanted accepts all. Files past the limits,
// and those that a partial clone lacks, are listed as Truncated with no lines.
// Each commit has an equal share of the limits.
func (u *Upstream) Diffs(ctx context.Context, commits []string, wanted func(path string) bool) (map[string][]FileDiff, error) {
	diffs := map[string][]FileDiff{}
	if len(commits) == 0 {
		return diffs, nil
	}
	if err := u.repo.checkCommits(ctx, commits...); err != nil {
		return nil, err
	}
	entries, err := u.repo.logWithFiles(ctx, commits[0], slices.Concat(commits[1:], []string{"--no-walk", "--no-renames"})...)
	if err != nil {
		return nil, err
	}
	maxFiles := max(1, MaxUpstreamFiles/len(entries))
	var blobs []string
	for i, e := range entries {
		entries[i].files = slices.DeleteFunc(e.files, func(c fileChange) bool { return wanted != nil && !wanted(c.path()) })
		for _, c := range list.First(entries[i].files, maxFiles) {
			blobs = append(blobs, c.blobs()...)
		}
	}
	sizes, err := u.fetchBlobs(ctx, blobs)
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		diffs[e.ID], err = u.diffWithin(ctx, e, sizes, MaxUpstreamBytes/len(entries))
		if err != nil {
			return nil, err
		}
	}
	return diffs, nil
}

// blobs lists the ids of the file's old and new contents.
func (c fileChange) blobs() []string {
	const submodule = "160000"
	var ids []string
	for _, f := range []treeFile{c.old, c.new} {
		if f.path != "" && f.mode != submodule {
			ids = append(ids, f.blob)
		}
	}
	return ids
}

// diffWithin returns the diff of those of a commit's files whose blobs are in sizes and fit in budget bytes.
func (u *Upstream) diffWithin(ctx context.Context, e logEntry, sizes map[string]int, budget int) ([]FileDiff, error) {
	var paths []string
	var unread []FileDiff
	for _, c := range e.files {
		size, present := totalSize(c.blobs(), sizes)
		if !present || size > min(budget, MaxUpstreamFileBytes) {
			unread = append(unread, FileDiff{File: c.path(), Truncated: true})
			continue
		}
		budget -= size
		paths = append(paths, c.path())
	}
	if len(paths) == 0 {
		return unread, nil
	}
	diffs, err := u.repo.readDiffs(ctx, []string{e.ID}, paths)
	return append(diffs[e.ID], unread...), err
}

func totalSize(blobs []string, sizes map[string]int) (total int, present bool) {
	for _, id := range blobs {
		size, ok := sizes[id]
		if !ok {
			return 0, false
		}
		total += size
	}
	return total, true
}

// ReadFile is [Repo.ReadFile], after fetching the file if need be.
func (u *Upstream) ReadFile(ctx context.Context, commit, path string) ([]byte, error) {
	content, readErr := u.repo.ReadFile(ctx, commit, path)
	mayBeUnfetched := errors.Is(readErr, fs.ErrNotExist) && u.repo.remote != nil
	if !mayBeUnfetched || !fs.ValidPath(path) || !wholeID.MatchString(commit) {
		return content, readErr
	}
	blob, err := u.repo.git.runLine(ctx, "rev-parse", "--verify", "--quiet", commit+":"+path)
	if exitedWith(err, statusNo) {
		return nil, readErr
	} else if err != nil {
		return nil, err
	}
	if _, err := u.fetchBlobs(ctx, []string{blob}); err != nil {
		return nil, err
	}
	return u.repo.ReadFile(ctx, commit, path)
}

// MaxSearchedFiles is how many files [Upstream.Search] reads.
const MaxSearchedFiles = 20_000

// Search returns, for each word that a commit's files hold as a whole word, those
// files. It fetches and reads only the files that wanted accepts. If there are
// too many, or one cannot be read, that is an error and nothing is known.
func (u *Upstream) Search(ctx context.Context, commit string, words []string, wanted func(path string) bool) (map[string][]string, error) {
	files, err := u.repo.tree(ctx, commit)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(files, func(path string, f treeFile) bool { return !f.regular() || wanted != nil && !wanted(path) })
	if len(files) > MaxSearchedFiles {
		return nil, refused(fmt.Errorf("it has %d files, and at most %d are searched", len(files), MaxSearchedFiles))
	}
	var blobs []string
	for _, f := range files {
		blobs = append(blobs, f.blob)
	}
	sizes, err := u.fetchBlobs(ctx, blobs)
	if err != nil {
		return nil, err
	}
	if _, present := totalSize(blobs, sizes); !present {
		return nil, refused(errors.New("the clone lacks some of its files"))
	}
	// A tree of only those files keeps git from asking for the others.
	searched, err := u.repo.makeTree(ctx, files)
	if err != nil {
		return nil, err
	}
	found := map[string][]string{}
	for _, word := range words {
		paths, err := u.repo.grep(ctx, searched, []string{word}, "--word-regexp")
		if err != nil {
			return nil, err
		}
		if len(paths) > 0 {
			found[word] = paths
		}
	}
	return found, nil
}

// fetchBlobs fetches the blobs that the copy of a remote lacks, in one request.
// It returns the sizes of those that are then present. A local clone is never fetched.
func (u *Upstream) fetchBlobs(ctx context.Context, ids []string) (sizes map[string]int, err error) {
	u.fetching.Lock()
	defer u.fetching.Unlock()
	sizes, missing, err := u.blobSizes(ctx, ids)
	if err != nil || len(missing) == 0 || u.repo.remote == nil {
		return sizes, err
	}
	if err := u.repo.remote.fetch(ctx, u.repo.clone, missing); err != nil {
		return nil, fmt.Errorf("fetching %d files: %w", len(missing), err)
	}
	sizes, _, err = u.blobSizes(ctx, ids)
	return sizes, err
}

func (u *Upstream) blobSizes(ctx context.Context, ids []string) (sizes map[string]int, missing []string, err error) {
	ids = list.SortedUnique(ids)
	out, err := u.repo.git.withStdin(strings.Join(ids, "\n")).run(ctx, "cat-file", "--batch-check=%(objectname) %(objectsize)")
	sizes = map[string]int{}
	for line := range strings.Lines(out) {
		id, answer, _ := strings.Cut(strings.TrimSpace(line), " ") // "ID SIZE" or "ID missing"
		if size, err := strconv.Atoi(answer); err == nil {
			sizes[id] = size
		} else {
			missing = append(missing, id)
		}
	}
	return sizes, missing, err
}
