package sources

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/redact"
)

const (
	// diffsPerInterval and diffsPerAnalysis bound the commits whose diffs are read.
	diffsPerInterval = 10
	diffsPerAnalysis = 200
	// maxCommitBytes bounds the edited lines and whole files that are kept of one commit.
	maxCommitBytes = 512 << 10
)

// readBestCommits orders each interval's commits by what their titles and paths
// share with the failure, and reads the diffs of the best.
func (s *search) readBestCommits(ctx context.Context) {
	s.chooseCommits()
	forEach(ctx, s.intervals, func(ctx context.Context, v *interval) { v.err = s.readDiffs(ctx, v) })
	for _, v := range s.intervals {
		if v.err != nil {
			s.notSeenOf(v, "some of the files", v.err)
		}
	}
}

// chooseCommits sorts the commits of each interval, best first, and marks those whose diffs are wanted.
func (s *search) chooseCommits() {
	var all []*commit
	var changes []suspect.Change
	for _, v := range s.intervals {
		for _, c := range v.commits {
			all = append(all, c)
			changes = append(changes, c.Change)
		}
	}
	scores := map[*commit]float64{}
	for i, score := range s.Matcher.Scores(changes) {
		scores[all[i]] = score
	}
	bestFirst := func(a, b *commit) int { return cmp.Compare(scores[b], scores[a]) }

	var candidates []*commit
	for _, v := range s.intervals {
		slices.SortStableFunc(v.commits, bestFirst)
		candidates = append(candidates, v.commits[:min(len(v.commits), diffsPerInterval)]...)
	}
	slices.SortStableFunc(candidates, bestFirst)
	for _, c := range candidates[:min(len(candidates), diffsPerAnalysis)] {
		c.wanted = true
	}
}

// readDiffs adds to an interval's wanted commits the text that links rest on.
func (s *search) readDiffs(ctx context.Context, v *interval) error {
	wanted := slices.DeleteFunc(slices.Clone(v.commits), func(c *commit) bool { return !c.wanted })
	var ids []string
	for _, c := range wanted {
		ids = append(ids, c.ID)
	}
	diffs, err := v.repo.Diffs(ctx, ids, s.filesThatRan(v))
	if err != nil {
		return err
	}
	for _, c := range wanted {
		if err := s.addDiff(ctx, v.repo, c, diffs[c.ID]); err != nil {
			return err
		}
	}
	// This may fetch a whole tree, so it comes after all that is cheap.
	for _, c := range wanted {
		if err := s.addUniqueTerms(ctx, v.repo, c); err != nil {
			return err
		}
	}
	return nil
}

// addDiff keeps a commit's masked diff and its edited tests and manifests, within maxCommitBytes.
func (s *search) addDiff(ctx context.Context, repo *repository, c *commit, diffs []gitops.FileDiff) error {
	c.Contents = map[string]suspect.Contents{}
	room := maxCommitBytes
	for _, diff := range diffs {
		size := sizeOf(diff)
		if size == 0 || size > room {
			continue
		}
		room -= size
		contents, err := repo.contents(ctx, c, diff.File)
		if err != nil {
			return err
		}
		masked := suspect.Masked(diff, contents)
		redact.Value(&masked, s.Secrets...)
		c.Diff = append(c.Diff, masked)
		if size := len(contents.Before) + len(contents.After); suspect.NeedsContents(diff.File) && size <= room {
			room -= size
			c.Contents[diff.File] = contents
		}
	}
	return nil
}

// sizeOf returns the bytes in a diff's lines, with their line feeds.
func sizeOf(diff gitops.FileDiff) int {
	size := 0
	for _, line := range slices.Concat(diff.Added, diff.Removed) {
		size += len(line.Text) + 1
	}
	return size
}

// contents returns a file on both sides of a commit.
func (r *repository) contents(ctx context.Context, c *commit, file string) (suspect.Contents, error) {
	var sides [2]string
	for i, id := range []string{c.parent, c.ID} {
		if id == "" {
			continue // the first commit has no parent
		}
		content, err := r.ReadFile(ctx, id, file)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return suspect.Contents{}, err
		}
		sides[i] = string(content)
	}
	return suspect.Contents{Before: sides[0], After: sides[1]}, nil
}
