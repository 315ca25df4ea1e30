package gitops

import (
	"context"
	"strings"
)

// Search lists the text files of a commit that hold word, as a whole word.
func (r *Repo) Search(ctx context.Context, commit, word string) ([]string, error) {
	if err := r.check(ctx, commit); err != nil {
		return nil, err
	}
	out, err := r.git.run(ctx, "grep", "-I", "-z", "--files-with-matches", "--fixed-strings", "--word-regexp", "-e", word, commit, "--")
	if saidNo(err) {
		return nil, nil
	}
	files := records(out)
	for i, file := range files {
		files[i] = strings.TrimPrefix(file, commit+":")
	}
	return files, err
}
