package gitops

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/redact"
)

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
		blobs = append(blobs, blobsOf(list.First(entries[i].files, maxFiles)...)...)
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

// blobsOf lists the ids of the files' old and new contents.
func blobsOf(files ...fileChange) []string {
	const submodule = "160000"
	var ids []string
	for _, c := range files {
		for _, f := range []treeFile{c.old, c.new} {
			if f.path != "" && f.mode != submodule {
				ids = append(ids, f.blob)
			}
		}
	}
	return ids
}

// withinBudget returns the paths of the files whose blobs are in sizes and fit in budget bytes, and those of the rest.
func withinBudget(files []fileChange, sizes map[string]int, budget int) (paths, unread []string) {
	for _, c := range files {
		size, present := totalSize(blobsOf(c), sizes)
		if !present || size > min(budget, MaxUpstreamFileBytes) {
			unread = append(unread, c.path())
			continue
		}
		budget -= size
		paths = append(paths, c.path())
	}
	return paths, unread
}

// diffWithin returns a commit's diff. The files that are not [withinBudget] have no lines.
func (u *Upstream) diffWithin(ctx context.Context, e logEntry, sizes map[string]int, budget int) ([]FileDiff, error) {
	paths, unread := withinBudget(e.files, sizes, budget)
	truncated := list.Map(unread, func(path string) FileDiff { return FileDiff{File: path, Truncated: true} })
	if len(paths) == 0 {
		return truncated, nil
	}
	diffs, err := u.repo.readDiffs(ctx, []string{e.ID}, paths)
	return append(diffs[e.ID], truncated...), err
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

// Show returns a commit as "git show" prints it, against its first parent and with secrets masked.
// The files for which isMinor is true come last, and are the first to be left out at the limits of [Upstream.Diffs].
func (u *Upstream) Show(ctx context.Context, commit string, isMinor func(path string) bool) (string, error) {
	entries, err := u.repo.logWithFiles(ctx, commit, "-1", "--no-renames")
	if err != nil {
		return "", err
	}
	e := entries[0]
	object, err := u.repo.readObject(ctx, "commit", commit)
	if err != nil {
		return "", err
	}
	_, message, _ := strings.Cut(object, "\n\n")
	var text strings.Builder
	fmt.Fprintf(&text, "commit %s\nAuthor: %s\nLanded: %s\n\n", e.ID, e.Author, e.Landed.Format(time.DateTime))
	for line := range strings.Lines(redact.String(strings.TrimSpace(message) + "\n")) {
		text.WriteString("    " + line)
	}
	text.WriteString("\n")

	major := list.Where(e.files, func(c fileChange) bool { return !isMinor(c.path()) })
	minor := list.Where(e.files, func(c fileChange) bool { return isMinor(c.path()) })
	for _, files := range [][]fileChange{major, minor} {
		patch, err := u.patch(ctx, commit, files)
		if err != nil {
			return "", err
		}
		text.WriteString(patch)
	}
	return text.String(), nil
}

// patch returns the masked diff of some of a commit's files, and then names those that are past the limits.
func (u *Upstream) patch(ctx context.Context, commit string, files []fileChange) (string, error) {
	if len(files) == 0 {
		return "", nil
	}
	sizes, err := u.fetchBlobs(ctx, blobsOf(list.First(files, MaxUpstreamFiles)...))
	if err != nil {
		return "", err
	}
	paths, unread := withinBudget(files, sizes, MaxUpstreamBytes)
	var patch string
	if len(paths) > 0 {
		args := []string{"show", "--format=", "--patch", "--full-index", "--find-renames", "--diff-merges=first-parent", "--root", commit, "--"}
		if patch, err = u.repo.git.run(ctx, append(args, paths...)...); err != nil {
			return "", err
		}
		if patch, err = u.repo.maskPatch(ctx, patch); err != nil {
			return "", err
		}
	}
	for _, path := range unread {
		patch += fmt.Sprintf("Changed, but too large to show or not in the clone: %q\n", path)
	}
	return patch, nil
}
