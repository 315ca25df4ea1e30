package gitops

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/ci-analyser/ci-analyser/internal/list"
)

// AsUpstream returns r with the methods that read any repository. Close r, not the result.
func (r *Repo) AsUpstream() *Upstream { return &Upstream{repo: r} }

// Holds reports whether a commit is in the history of tip. Both are whole ids.
func (u *Upstream) Holds(ctx context.Context, tip, commit string) bool {
	return u.repo.checkCommits(ctx, tip, commit) == nil && u.repo.git.isAncestor(ctx, commit, tip)
}

// A Blob is a regular file of a commit. Its Size is -1 if it has not been fetched.
type Blob struct {
	Path string
	Size int64
	id   string
}

// Blobs lists a commit's files, sorted by path.
func (u *Upstream) Blobs(ctx context.Context, commit string) ([]Blob, error) {
	files, err := u.repo.tree(ctx, commit)
	if err != nil {
		return nil, err
	}
	var blobs []Blob
	for _, path := range files.paths() {
		if files[path].regular() {
			blobs = append(blobs, Blob{Path: path, Size: -1, id: files[path].blob})
		}
	}
	sizes, _, err := u.blobSizes(ctx, idsOf(blobs))
	for i, blob := range blobs {
		if size, fetched := sizes[blob.id]; fetched {
			blobs[i].Size = int64(size)
		}
	}
	return blobs, err
}

func idsOf(blobs []Blob) []string { return list.Map(blobs, func(b Blob) string { return b.id }) }

// Fetch makes blobs readable, in at most one request.
func (u *Upstream) Fetch(ctx context.Context, blobs []Blob) error {
	missing := list.Where(blobs, func(b Blob) bool { return b.Size < 0 })
	if len(missing) == 0 {
		return nil
	}
	_, err := u.fetchBlobs(ctx, idsOf(missing))
	return err
}

// ReadBlob returns the content of a blob that has been fetched. The error is [ErrTooLarge] for one over the limit.
func (u *Upstream) ReadBlob(ctx context.Context, blob Blob) (string, error) {
	return u.repo.readObject(ctx, "blob", blob.id)
}

// MaxUpstreamLog is how many commits [Upstream.Log] searches for a text, if it has to fetch their files.
const MaxUpstreamLog = 100

// Log lists up to limit first-parent commits of tip, newest first: those that touched path,
// which may be a glob, and added or removed text. Either may be empty. A repository that is fetched
// without its files is searched for text only in part, and then whole is false.
func (u *Upstream) Log(ctx context.Context, tip, path, text string, limit int) (commits []Commit, whole bool, err error) {
	r := u.repo
	if err := r.checkCommits(ctx, tip); err != nil {
		return nil, false, err
	}
	var pathspec []string
	if path != "" {
		pathspec = []string{":(top,glob)" + path, ":(top,glob)" + path + "/**"}
	}
	gitLog := func(args ...string) (string, error) {
		args = slices.Concat([]string{"log", "-z", "--first-parent", "--no-renames", "--root"}, args, []string{"--"}, pathspec)
		return r.git.withEnv("GIT_LITERAL_PATHSPECS=0").run(ctx, args...)
	}

	selection := []string{tip}
	whole = true
	if text != "" && r.remote != nil && r.remote.blobless {
		out, err := gitLog("--format=%H", "--raw", "--no-abbrev", "--max-count="+strconv.Itoa(MaxUpstreamLog), tip)
		if err != nil {
			return nil, false, err
		}
		ids, err := u.fetchChanged(ctx, records(out))
		if err != nil || len(ids) == 0 {
			return nil, true, err
		}
		selection = slices.Concat(ids, []string{"--no-walk=unsorted"})
		whole = len(ids) < MaxUpstreamLog
	}
	if text != "" {
		selection = append(selection, "-S"+text)
	}
	out, err := gitLog(append(selection, "--format=%H", "--no-patch", "--max-count="+strconv.Itoa(limit))...)
	if err != nil || out == "" {
		return nil, whole, err
	}
	entries, err := r.log(ctx, append(records(out), "--no-walk=unsorted")...)
	for _, e := range slices.Backward(entries) {
		commits = append(commits, e.Commit)
	}
	return commits, whole, err
}

// fetchChanged takes the records of a raw log, fetches the files that its commits changed, and returns their ids.
func (u *Upstream) fetchChanged(ctx context.Context, log []string) (commits []string, err error) {
	var blobs []string
	for len(log) > 0 {
		commits = append(commits, log[0])
		var files []fileChange
		files, log = parseRawDiff(log[1:])
		for _, c := range files {
			blobs = append(blobs, c.blobs()...)
		}
	}
	if len(blobs) > MaxSearchedFiles {
		return nil, fmt.Errorf("the search would fetch %d files, and at most %d are fetched; give a narrower path", len(blobs), MaxSearchedFiles)
	}
	_, err = u.fetchBlobs(ctx, blobs)
	return commits, err
}
