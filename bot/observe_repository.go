package bot

import (
	"context"
	"fmt"
	"slices"

	"github.com/ci-analyser/ci-analyser/bot/plan"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/list"
)

// openRepository fetches the repository, which a quiet run never needs.
func (o *observer) openRepository(ctx context.Context) error {
	if o.repo != nil {
		return nil
	}
	repo, err := o.Analyser.Repository(ctx)
	if err != nil {
		return err
	}
	if o.mainline, err = repo.Mainline(ctx); err != nil {
		return err
	}
	o.repo = repo
	return nil
}

// changeOnBranch returns a first-parent commit of the branch. For any other it gives only the id, and false.
func (o *observer) changeOnBranch(id string) (gitops.Commit, bool) {
	position := o.mainline.Position(id)
	if position == 0 {
		return gitops.Commit{ID: id}, false
	}
	return o.mainline.Commit(position), true
}

// revertOf reverts commits on the tip. Their pins go back through the later bumps, of which nothing else is undone.
func (o *observer) revertOf(ctx context.Context, commits, later []string, scope plan.Scope) (gitops.Revert, error) {
	later = list.Where(later, func(id string) bool { return o.mainline.Position(id) > 0 }) // a force push may have dropped some
	return cached(o.reverts, revertKey(o.repo.Tip(), commits, later, scope), func() (gitops.Revert, error) {
		if scope.Whole {
			return o.repo.RevertWhole(ctx, o.repo.Tip(), commits...)
		}
		return o.repo.RevertPins(ctx, o.repo.Tip(), gitops.Undo{Commits: commits, Later: later, Only: scope.Only})
	})
}

func revertKey(onto string, commits, later []string, scope plan.Scope) string {
	return fmt.Sprint(onto, commits, later, scope)
}

// revertWhole reverts commits, given in any order, on the tip. With none, the result has no patch.
func (o *observer) revertWhole(ctx context.Context, commits []string) (gitops.Revert, error) {
	if len(commits) == 0 {
		return gitops.Revert{Onto: o.repo.Tip()}, nil
	}
	return o.revertOf(ctx, o.inOrder(commits), nil, plan.Scope{Whole: true})
}

// inOrder returns commits of the branch oldest first, each once. A later bump may belong to several suspects.
func (o *observer) inOrder(commits []string) []string {
	byPosition := func(a, b string) int { return o.mainline.Position(a) - o.mainline.Position(b) }
	return slices.Compact(slices.SortedFunc(slices.Values(commits), byPosition))
}

// landedAs returns the commits that a merged pull request put on the branch. There
// are several only after a rebase, which keeps their subjects.
func (o *observer) landedAs(ctx context.Context, p *plan.Pull) ([]string, error) {
	position := o.mainline.Position(p.MergeCommit)
	if position == 0 {
		return nil, fmt.Errorf("its merge, %s, is not on the branch as fetched", p.MergeCommit)
	}
	single := []string{p.MergeCommit}
	if o.mainline.Commit(position).PullRequest != 0 { // a merge or a squash names its pull request
		return single, nil
	}
	subjects, err := o.GitHub.Subjects(ctx, p.Number)
	if err != nil || len(subjects) == 0 || len(subjects) > position {
		return single, err
	}
	rebased := o.mainline[position-len(subjects) : position]
	var commits []string
	for i, commit := range rebased {
		if commit.Title != subjects[i] {
			return single, nil
		}
		commits = append(commits, commit.ID)
	}
	return commits, nil
}
