package sources

import (
	"cmp"
	"context"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/list"
)

const (
	// diffsPerInterval and diffsPerAnalysis bound the commits whose diffs are read.
	diffsPerInterval = 10
	diffsPerAnalysis = 200
	// maxCommitBytes bounds the edited lines that are kept of one commit.
	maxCommitBytes = 512 << 10
)

// readBestCommits returns the intervals with their commits best first, and with the diffs of the best.
func (s *search) readBestCommits(ctx context.Context, intervals []interval) []interval {
	intervals = ranked(intervals, s.Matcher)
	wanted := commitsWorthReading(intervals)
	results := runStage(ctx, intervals, func(ctx context.Context, v interval) (interval, error) {
		var err error
		v.commits, err = s.withDiffs(ctx, v, wanted)
		return v, err
	})
	return list.Map(results, func(r result[interval]) interval {
		if r.err != nil {
			s.notSeenOf(r.value, "some of the files", r.err)
		}
		return r.value
	})
}

// ranked returns the intervals with their commits in the order of what their titles and paths share with the failure.
func ranked(intervals []interval, matcher suspect.Matcher) []interval {
	var changes []suspect.Change
	for _, v := range intervals {
		changes = append(changes, list.Map(v.commits, func(c commit) suspect.Change { return c.Change })...)
	}
	scores := matcher.Scores(changes)
	return list.Map(intervals, func(v interval) interval {
		v.commits = slices.Clone(v.commits)
		for i := range v.commits {
			v.commits[i].score = scores[i]
		}
		scores = scores[len(v.commits):]
		slices.SortStableFunc(v.commits, bestFirst)
		return v
	})
}

func bestFirst(a, b commit) int { return cmp.Compare(b.score, a.score) }

// commitsWorthReading returns the ids of the best commits of ranked intervals.
func commitsWorthReading(intervals []interval) map[string]bool {
	var candidates []commit
	for _, v := range intervals {
		candidates = append(candidates, list.First(v.commits, diffsPerInterval)...)
	}
	slices.SortStableFunc(candidates, bestFirst)
	wanted := map[string]bool{}
	for _, c := range list.First(candidates, diffsPerAnalysis) {
		wanted[c.ID] = true
	}
	return wanted
}

// withDiffs returns an interval's commits, the wanted ones with the text that links rest on.
// With an error, they have what was read until then.
func (s *search) withDiffs(ctx context.Context, v interval, wanted map[string]bool) ([]commit, error) {
	commits := slices.Clone(v.commits)
	ids := list.Map(list.First(commits, diffsPerInterval), func(c commit) string { return c.ID })
	ids = list.Where(ids, func(id string) bool { return wanted[id] })
	diffs, err := v.repo.Diffs(ctx, ids, s.filesThatRan(v))
	if err != nil {
		return commits, err
	}
	reader := suspect.NewReader(v.repo, s.Matcher, isWrittenByHand, s.Secrets...)
	for i, c := range commits {
		if commits[i].Edited, err = reader.Edited(ctx, withinLimit(diffs[c.ID])); err != nil {
			return commits, err
		}
	}
	// This may fetch a whole tree, so it comes after all that is cheap.
	for i, c := range commits {
		change, err := reader.Complete(ctx, c.Change, c.parent, c.ID)
		if err != nil {
			return commits, err
		}
		// What it removed may be deployed, as a flag is. What it added must be new to the whole system.
		added := s.Matcher.SharedTerms(change).Added
		change.Unique = slices.DeleteFunc(change.Unique, func(term string) bool { return slices.Contains(added, term) && s.wasDeployed(ctx, term) })
		commits[i].Change = change
	}
	return commits, nil
}

// wasDeployed reports whether the GitOps repository had a term at the last pass, as it has the names of other services.
func (s *search) wasDeployed(ctx context.Context, term string) bool {
	if s.Repository == nil || s.LastPass.Commit == "" {
		return false
	}
	files, err := s.Repository.Search(ctx, s.LastPass.Commit, term)
	return err == nil && len(files) > 0
}

// withinLimit returns as many of a commit's diffs as fit in maxCommitBytes.
func withinLimit(diffs []gitops.FileDiff) []gitops.FileDiff {
	var kept []gitops.FileDiff
	room := maxCommitBytes
	for _, diff := range diffs {
		if size := sizeOf(diff); size <= room {
			room -= size
			kept = append(kept, diff)
		}
	}
	return kept
}

// sizeOf returns the bytes in a diff's lines, with their line feeds.
func sizeOf(diff gitops.FileDiff) int {
	size := 0
	for _, line := range slices.Concat(diff.Added, diff.Removed) {
		size += len(line.Text) + 1
	}
	return size
}
