package suspect

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/list"
)

const (
	// maxContent is the size past which a file was not written by hand.
	maxContent = 256 << 10
	// maxTerms bounds each list of one change's terms that is looked up.
	maxTerms = 10
	// maxFilesOfRareTerm is how many files may hold a term. One that more hold is common.
	maxFilesOfRareTerm = 8
)

// A Repository is the GitOps one, or any other.
type Repository interface {
	ReadBlob(ctx context.Context, id string) (string, error)
	// Search returns, for each word, those of the wanted files of a commit that hold it.
	Search(ctx context.Context, commit string, words []string, wanted func(path string) bool) (map[string][]string, error)
}

// A Reader reads the changes of one repository, for one failure. It does least
// work if they come oldest first. It is not safe for concurrent use.
type Reader struct {
	repository Repository
	matcher    Matcher
	searched   func(file string) bool
	secrets    []string

	// latest holds the version of each file that was read last, since one commit's new file is the next one's old file.
	latest map[string]version
	// common holds the terms that were once found in many files, and are not looked up again.
	common map[string]bool
}

// NewReader returns a reader that looks for terms in the searched files, and masks the secrets wherever they appear.
func NewReader(repository Repository, matcher Matcher, searched func(file string) bool, secrets ...string) *Reader {
	return &Reader{repository, matcher, searched, secrets, map[string]version{}, map[string]bool{}}
}

// Edited places the lines of a commit's diffs in their files.
func (r *Reader) Edited(ctx context.Context, diffs []gitops.FileDiff) ([]EditedFile, error) {
	var files []EditedFile
	for _, diff := range diffs {
		var before, after version
		var errBefore, errAfter error
		if len(diff.Removed) > 0 {
			before, errBefore = r.version(ctx, diff.File, diff.OldBlob)
		}
		if len(diff.Added) > 0 {
			after, errAfter = r.version(ctx, diff.File, diff.NewBlob)
		}
		if err := errors.Join(errBefore, errAfter); err != nil {
			return files, err
		}
		files = append(files, editedFile(diff, before, after, r.secrets))
	}
	return files, nil
}

// version returns a file with the content of a blob. That is empty if no link can quote the file, or if it is too large.
func (r *Reader) version(ctx context.Context, file, blob string) (version, error) {
	if !IsOwnCode(file) {
		return version{}, nil
	}
	if latest, known := r.latest[file]; known && latest.blob == blob {
		return latest, nil
	}
	content, err := r.repository.ReadBlob(ctx, blob)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, gitops.ErrTooLarge) || len(content) > maxContent {
		content = ""
	} else if err != nil {
		return version{}, err
	}
	read := newVersion(file, content)
	read.blob = blob
	r.latest[file] = read
	return read, nil
}

// Complete returns a change between two commits with its unique and its common terms. It keeps
// whole files only if the change is linked, as a long window edits hundreds of megabytes of them.
func (r *Reader) Complete(ctx context.Context, c Change, before, after string) (Change, error) {
	terms := r.matcher.SharedTerms(c)
	added, removed := list.First(terms.Added, maxTerms), list.First(terms.Removed, maxTerms)
	absentBefore, err := r.absent(ctx, before, slices.Concat(added, list.First(terms.Names, maxTerms)))
	if err != nil {
		return c, err
	}
	dropped, err := r.absent(ctx, after, removed)
	introduced := list.Where(added, func(term string) bool { return slices.Contains(absentBefore, term) })
	c.Unique = slices.Concat(introduced, dropped)
	c.Common = list.Where(terms.Names, func(name string) bool { return r.common[name] })
	if !r.matcher.IsLinked(c) {
		c.Edited = list.Map(c.Edited, EditedFile.withoutContents)
	}
	return c, err
}

// absent returns the terms that no searched file of a commit holds, and remembers those that are common.
func (r *Reader) absent(ctx context.Context, commit string, terms []string) ([]string, error) {
	terms = list.Where(list.SortedUnique(terms), func(term string) bool { return !r.common[term] })
	if len(terms) == 0 || commit == "" {
		return nil, nil
	}
	files, err := r.repository.Search(ctx, commit, terms, r.searched)
	if err != nil {
		return nil, err
	}
	for _, term := range terms {
		r.common[term] = len(files[term]) > maxFilesOfRareTerm
	}
	return list.Where(terms, func(term string) bool { return len(files[term]) == 0 }), nil
}
