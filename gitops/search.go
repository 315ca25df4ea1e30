package gitops

import (
	"context"
	"slices"
	"strconv"
	"strings"
)

// A FileLine is a line of one of a commit's files. Its text is not masked.
type FileLine struct {
	File string
	Line int
	Text string
}

// notCode are the files that [Repo.SearchCode] leaves out. They are most of a GitOps repository's bytes.
var notCode = []string{"*.yaml", "*.yml", "*.json", "*.md", "*.lock", "*.sum", "*.svg", "*_test.go", "*vendor/*", "*testdata/*", "*node_modules/*"}

// SearchCode returns the lines of a commit's scripts and source code that hold any of the literals.
func (r *Repo) SearchCode(ctx context.Context, commit string, literals []string) ([]FileLine, error) {
	if len(literals) == 0 {
		return nil, nil
	}
	if err := r.checkCommits(ctx, commit); err != nil {
		return nil, err
	}
	args := []string{"grep", "-z", "-I", "--line-number", "--fixed-strings", "-f", "-", commit, "--"}
	for _, pattern := range notCode {
		args = append(args, ":(exclude)"+pattern)
	}
	out, err := r.outputs.run(ctx, r.git.withEnv("GIT_LITERAL_PATHSPECS=0").withStdin(strings.Join(literals, "\n")), args...)
	if err != nil {
		return nil, err
	}
	var lines []FileLine
	for record := range strings.Lines(out) {
		if fields := strings.SplitN(strings.TrimSpace(record), "\x00", 3); len(fields) == 3 { // COMMIT:PATH, LINE and TEXT
			number, _ := strconv.Atoi(fields[1])
			lines = append(lines, FileLine{strings.TrimPrefix(fields[0], commit+":"), number, fields[2]})
		}
	}
	return lines, nil
}

// Search lists the text files of a commit that hold word, as a whole word.
func (r *Repo) Search(ctx context.Context, commit, word string) ([]string, error) {
	if err := r.checkCommits(ctx, commit); err != nil {
		return nil, err
	}
	return r.grep(ctx, commit, []string{word}, "--word-regexp")
}

// grep lists the text files of a commit or tree that hold any of the literals, sorted.
func (r *Repo) grep(ctx context.Context, treeish string, literals []string, options ...string) ([]string, error) {
	args := slices.Concat([]string{"grep", "-z", "-I", "--files-with-matches", "--fixed-strings"}, options, []string{"-f", "-", treeish, "--"})
	out, err := r.git.withStdin(strings.Join(literals, "\n")).run(ctx, args...)
	if err != nil && !exitedWith(err, statusNo) {
		return nil, err
	}
	var paths []string
	for _, record := range records(out) {
		paths = append(paths, strings.TrimPrefix(record, treeish+":"))
	}
	slices.Sort(paths)
	return paths, nil
}
