package gitops_test

import (
	"errors"
	"io/fs"
	"path/filepath"
	"testing"
	"time"

	"github.com/ci-analyser/ci-analyser/gitops"
)

var bot = gitops.Identity{Name: "Bot", Email: "bot@example.com", When: time.Date(2026, 3, 3, 0, 0, 0, 0, time.UTC)}

func revertCommit(t *testing.T, repo *gitops.Repo, message string) string {
	t.Helper()
	return must(repo.Commit(t.Context(), must(repo.RevertPins(t.Context(), repo.Tip(), gitops.Undo{Commits: []string{repo.Tip()}})), message, bot))
}

func is(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got error %v, want %v", err, want)
	}
}

func TestBranchLifecycle(t *testing.T) {
	origin, bump := bumped(t)
	repo, ctx, url := open(t, origin.URL()), t.Context(), origin.URL()
	_, err := repo.FetchBranch(ctx, url, "revert")
	is(t, err, fs.ErrNotExist)

	first, second := revertCommit(t, repo, "--amend\n\n# Why"), revertCommit(t, repo, "Reworded")
	is(t, repo.Push(ctx, url, "revert", first, ""), nil)
	equal(t, values("v1"), origin.Git("show", "revert:shop/values.yaml")+"\n")
	equal(t, gitops.Head{ID: first, Base: bump, Commits: []gitops.BranchCommit{
		{ID: first, AuthorEmail: bot.Email, CommitterEmail: bot.Email, Message: "--amend\n\n# Why"},
	}}, must(repo.FetchBranch(ctx, url, "revert")))

	is(t, repo.Push(ctx, url, "revert", second, ""), gitops.ErrLease)
	is(t, repo.Push(ctx, url, "revert", second, first), nil)

	origin.Git("checkout", "--quiet", "revert")
	origin.Commit("A person's fix", files{"fix": "fix"})
	origin.Git("checkout", "--quiet", "main")
	origin.Commit("Bump again", files{"shop/values.yaml": values("v3")})
	is(t, repo.Push(ctx, url, "revert", first, second), gitops.ErrLease)
	head := must(open(t, url).FetchBranch(ctx, url, "revert"))
	equal(t, []any{bump, true, "ada@example.com"}, []any{head.Base, head.Conflicts, head.Commits[1].AuthorEmail})
}

func TestPushRefusals(t *testing.T) {
	origin, bump := bumped(t)
	fork, repo := origin.Clone("--bare"), open(t, origin.Dir)
	commit := revertCommit(t, repo, "Revert")
	if err := repo.Push(t.Context(), fork.URL(), "main", commit, bump); err == nil {
		t.Error("pushed to the base branch")
	}
	writeFile(t, filepath.Join(fork.Dir, "hooks", "pre-receive"), "#!/bin/sh\necho refusing to allow a token to update a workflow\nexit 1\n")
	is(t, repo.Push(t.Context(), fork.URL(), "revert", commit, ""), gitops.ErrWorkflowScope)
}

func TestCommitWithoutAPatchIsEmpty(t *testing.T) {
	origin, bump := bumped(t)
	repo := open(t, origin.Dir)
	empty := must(repo.Commit(t.Context(), gitops.Revert{Onto: bump}, "Baseline", bot))
	equal(t, []string{}, must(repo.Changes(t.Context(), bump, empty))[0].Files)
	if _, err := repo.Commit(t.Context(), gitops.Revert{Onto: bump, Refusal: "it conflicts"}, "Revert", bot); err == nil {
		t.Error("committed a refused revert")
	}
}
