package gitops

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/list"
)

// A Blob is a regular file of a commit. Its Size is -1 if it has not been fetched.
type Blob struct {
	Path string
	Size int64
	ID   string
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
			blobs = append(blobs, Blob{Path: path, Size: -1, ID: files[path].blob})
		}
	}
	sizes, _, err := u.blobSizes(ctx, idsOf(blobs))
	for i, blob := range blobs {
		if size, fetched := sizes[blob.ID]; fetched {
			blobs[i].Size = int64(size)
		}
	}
	return blobs, err
}

func idsOf(blobs []Blob) []string { return list.Map(blobs, func(b Blob) string { return b.ID }) }

// Fetch makes blobs readable, in at most one request.
func (u *Upstream) Fetch(ctx context.Context, blobs []Blob) error {
	missing := list.Where(blobs, func(b Blob) bool { return b.Size < 0 })
	if len(missing) == 0 {
		return nil
	}
	_, err := u.fetchBlobs(ctx, idsOf(missing))
	return err
}

// ReadBlob is [Repo.ReadBlob], for a blob that [Upstream.Fetch] or [Upstream.Diffs] has fetched.
func (u *Upstream) ReadBlob(ctx context.Context, id string) (string, error) {
	return u.repo.ReadBlob(ctx, id)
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
