package gitops

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/ci-analyser/ci-analyser/internal/list"
)

// MaxUpstreamLog is how many commits [Upstream.Log] searches for a text, if it has to fetch their files.
const MaxUpstreamLog = 100

// A History is the result of [Upstream.Log].
type History struct {
	// Commits are newest first.
	Commits []Commit
	// Partial says that only the newest [MaxUpstreamLog] commits were searched.
	Partial bool
	// Unsearched are the paths of which the clone lacks a version.
	Unsearched []string
}

// Log lists up to limit first-parent commits of tip: those that touched any of some paths, which may be globs,
// and added, removed or edited a line that holds text. An empty path or text asks for all.
func (u *Upstream) Log(ctx context.Context, tip string, paths []string, text string, limit int) (h History, err error) {
	r := u.repo
	if err := r.checkCommits(ctx, tip); err != nil {
		return h, err
	}
	var pathspec []string
	if !slices.Contains(paths, "") {
		for _, path := range paths {
			pathspec = append(pathspec, ":(top,glob)"+path, ":(top,glob)"+path+"/**")
		}
	}
	gitLog := func(selection []string, args ...string) (string, error) {
		args = slices.Concat([]string{"log", "-z", "--format=%H", "--first-parent", "--no-renames", "--root"}, selection, args, []string{"--"}, pathspec)
		return r.git.withEnv("GIT_LITERAL_PATHSPECS=0").run(ctx, args...)
	}

	selection := []string{tip}
	if text != "" && r.remote != nil && r.remote.blobless {
		out, err := gitLog(selection, "--raw", "--no-abbrev", "--max-count="+strconv.Itoa(MaxUpstreamLog))
		if err != nil {
			return h, err
		}
		ids, err := u.fetchChanged(ctx, out)
		if err != nil || len(ids) == 0 {
			return h, err
		}
		selection = slices.Concat(ids, []string{"--no-walk=unsorted"})
		h.Partial = len(ids) == MaxUpstreamLog
	}
	search := []string{"--no-patch", "--max-count=" + strconv.Itoa(limit)}
	if text != "" {
		search = append(search, "-G"+regexp.QuoteMeta(text))
	}
	out, err := gitLog(selection, search...)
	if text != "" && exitedWith(err, statusFatal) {
		// Git gives up at the first file that the clone lacks, so the search is made again without those.
		if out, err = gitLog(selection, "--raw", "--no-abbrev"); err != nil {
			return h, err
		}
		if h.Unsearched, err = u.lackedPaths(ctx, out); err != nil {
			return h, err
		}
		pathspec = append(pathspec, list.Map(h.Unsearched, func(path string) string { return ":(top,literal,exclude)" + path })...)
		out, err = gitLog(selection, search...)
	}
	if err != nil || out == "" {
		return h, err
	}
	entries, err := r.log(ctx, append(records(out), "--no-walk=unsorted")...)
	for _, e := range slices.Backward(entries) {
		h.Commits = append(h.Commits, e.Commit)
	}
	return h, err
}

// parseRawLog returns the commits of a raw log, the files that they changed, and the blobs of those.
func parseRawLog(out string) (commits []string, files []fileChange, blobs []string) {
	for log := records(out); len(log) > 0; {
		commits = append(commits, log[0])
		var changed []fileChange
		changed, log = parseRawDiff(log[1:])
		files = append(files, changed...)
	}
	return commits, files, blobsOf(files...)
}

// lackedPaths returns the paths in a raw log of which the clone lacks a version.
func (u *Upstream) lackedPaths(ctx context.Context, log string) ([]string, error) {
	const most = 500
	_, files, blobs := parseRawLog(log)
	sizes, _, err := u.blobSizes(ctx, blobs)
	if err != nil {
		return nil, err
	}
	lacked := list.Where(files, func(c fileChange) bool {
		_, present := totalSize(blobsOf(c), sizes)
		return !present
	})
	paths := list.SortedUnique(list.Map(lacked, fileChange.path))
	if len(paths) > most {
		return nil, fmt.Errorf("the clone lacks versions of %d files; give a narrower path, or use a full clone", len(paths))
	}
	return paths, nil
}

// fetchChanged fetches the files that the commits of a raw log changed, and returns the commits' ids.
func (u *Upstream) fetchChanged(ctx context.Context, log string) (commits []string, err error) {
	commits, _, blobs := parseRawLog(log)
	if len(blobs) > MaxSearchedFiles {
		return nil, fmt.Errorf("the search would fetch %d files, and at most %d are fetched; give a narrower path", len(blobs), MaxSearchedFiles)
	}
	_, err = u.fetchBlobs(ctx, blobs)
	return commits, err
}
