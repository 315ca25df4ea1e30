package landed

import (
	"context"

	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/list"
)

// read returns a group's change with what links rest on: its edited lines, and how rare their terms are.
func (g group) read(ctx context.Context, reader *suspect.Reader, text suspect.Change) (suspect.Change, error) {
	for _, c := range g {
		edited, err := reader.Edited(ctx, c.diff)
		if err != nil {
			return text, err
		}
		text.Edited = append(text.Edited, edited...)
	}
	return reader.Complete(ctx, text, g[0].Parent, g.newest().ID)
}

// Reader returns a reader of the changes that the job deploys.
func (s Source) Reader(matcher suspect.Matcher) *suspect.Reader {
	return suspect.NewReader(repository{s.Repo}, matcher, s.deploys)
}

// A repository is the GitOps one, as a [suspect.Repository].
type repository struct{ *gitops.Repo }

func (r repository) Search(ctx context.Context, commit string, words []string, wanted func(string) bool) (map[string][]string, error) {
	found := map[string][]string{}
	for _, word := range words {
		files, err := r.Repo.Search(ctx, commit, word)
		if err != nil {
			return nil, err
		}
		found[word] = list.Where(files, wanted)
	}
	return found, nil
}
