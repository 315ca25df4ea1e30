package sources

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/prow"
)

// scriptedCheckouts returns the repositories under sources that the logs do not name, but that a
// script of the GitOps repository clones. They have no commit, so theirs are inferred from the time.
func (s *search) scriptedCheckouts(ctx context.Context) []prow.Checkout {
	const clones = "git clone"
	logged := slices.Concat(s.LastPass.Checkouts, s.FirstFailure.Checkouts)
	names := list.Map(s.Entries, func(e Entry) string { return e.Repository })
	names = list.Where(names, func(name string) bool {
		return !slices.ContainsFunc(logged, sameRepository(prow.Checkout{Repository: name}))
	})
	if len(names) == 0 || s.Repository == nil || s.FirstFailure.Commit == "" {
		return nil
	}
	lines, err := s.Repository.SearchCode(ctx, s.FirstFailure.Commit, append(names, clones))
	if err != nil {
		s.noteIfPassing(err, "the repository's scripts could not be searched")
	}
	cloning := map[string]bool{} // by file
	for _, line := range lines {
		cloning[line.File] = cloning[line.File] || strings.Contains(gitops.WithoutComment(line.File, line.Text), clones)
	}
	var checkouts []prow.Checkout
	for _, name := range names {
		// Only a git address counts, since an image can have the same owner and name.
		address := regexp.MustCompile(`(?:://|@)[^\s/]+[/:]` + regexp.QuoteMeta(name) + `(?:\.git)?(?:[^\w.:@/-]|$)`)
		isCloned := slices.ContainsFunc(lines, func(line gitops.FileLine) bool {
			return cloning[line.File] && address.MatchString(gitops.WithoutComment(line.File, line.Text))
		})
		if isCloned {
			checkouts = append(checkouts, prow.Checkout{Repository: name})
		}
	}
	return checkouts
}
