package gitops

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

var (
	// ErrLease reports a push refused because the branch is not where it was expected.
	ErrLease = errors.New("the branch has changed since it was read")
	// ErrWorkflowScope reports a push refused because it would bring workflow files into a fork.
	ErrWorkflowScope = refused(errors.New(`the push brings changes to .github/workflows, which the token may not write: ` +
		`sync the fork with its upstream, or give the token the "workflow" scope (an App, the workflows permission)`))
)

// An Identity is the author and committer of a commit.
type Identity struct {
	Name  string    `json:"name"`
	Email string    `json:"email"`
	When  time.Time `json:"when"`
}

// A Head is a remote branch as it relates to the tip.
type Head struct {
	ID        string         `json:"commit"`
	Base      string         `json:"base"`      // its merge base with the tip; empty if there is none
	Commits   []BranchCommit `json:"commits"`   // those that the tip lacks, oldest first
	Conflicts bool           `json:"conflicts"` // with the tip
}

// A BranchCommit tells who has committed to a branch.
type BranchCommit struct {
	ID             string `json:"commit"`
	AuthorEmail    string `json:"author_email"`
	CommitterEmail string `json:"committer_email"`
	Message        string `json:"message"`
}

// Commit records a revert as one commit on v.Onto, for [Repo.Push]. Equal
// arguments give the same id. The commit lasts until the repository is closed.
// A Revert with only Onto set gives an empty commit.
func (r *Repo) Commit(ctx context.Context, v Revert, message string, by Identity) (id string, err error) {
	if v.Refusal != "" {
		return "", fmt.Errorf("the revert has no patch to commit: %s", v.Refusal)
	}
	if err := r.checkCommits(ctx, v.Onto); err != nil {
		return "", err
	}
	tree, err := r.editTree(ctx, v.Onto, v.Patch, "apply", "--cached", "--allow-empty", "--whitespace=nowarn", "-")
	if err != nil {
		return "", fmt.Errorf("applying the revert to %.12s: %w", v.Onto, err)
	}
	return r.commitTree(ctx, tree, v.Onto, message, by)
}

func (r *Repo) commitTree(ctx context.Context, tree, parent, message string, by Identity) (string, error) {
	g := r.git.withStdin(strings.TrimSpace(strings.ReplaceAll(message, "\x00", "")) + "\n")
	for _, role := range []string{"GIT_AUTHOR_", "GIT_COMMITTER_"} {
		g = g.withEnv(role+"NAME="+by.Name, role+"EMAIL="+by.Email, fmt.Sprintf("%sDATE=@%d +0000", role, max(0, by.When.Unix())))
	}
	return g.runLine(ctx, "commit-tree", "-p", parent, tree)
}

// Push sets a remote branch to a commit, provided that it is now at expect or,
// if expect is empty, does not exist. Otherwise the error is [ErrLease].
func (r *Repo) Push(ctx context.Context, url, branch, commit, expect string) error {
	if branch == r.branch {
		return fmt.Errorf("refusing to push to the base branch %s", branch)
	}
	if err := r.checkCommits(ctx, commit); err != nil {
		return err
	}
	ref := "refs/heads/" + branch
	out, err := r.credentials.run(ctx, r.git, forTransfer, "-c", "push.pushOption=", "push", "--porcelain", "--no-follow-tags", "--no-signed", "--recurse-submodules=no",
		"--force-with-lease="+ref+":"+expect, "--", url, commit+":"+ref)
	if err == nil {
		return nil
	}
	return fmt.Errorf("pushing %s to %s: %w", branch, r.credentials.redact(url), r.explainPushError(out, err))
}

// explainPushError turns what a failed push printed into an error that says what to do.
func (r *Repo) explainPushError(out string, err error) error {
	printed := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(out+err.Error(), phrase) })
	}
	switch {
	case printed("refusing to allow"):
		return ErrWorkflowScope
	case printed("(stale info)", "but expected", "reference already exists"):
		return ErrLease
	case printed("HTTP 403", "error: 403", "denied to"):
		return refused(errors.New("the token may not push there: give its account write access, or push to a fork"))
	}
	if _, rest, rejected := strings.Cut(out, "rejected] "); rejected {
		reason, _, _ := strings.Cut(rest, "\n")
		return fmt.Errorf("rejected %s: %w", r.credentials.redact(reason), err)
	}
	return err
}

// FetchBranch reads a remote branch. The error is [io/fs.ErrNotExist] if there is none.
func (r *Repo) FetchBranch(ctx context.Context, url, branch string) (Head, error) {
	id, err := r.fetchRef(ctx, url, "refs/heads/"+branch)
	if err != nil {
		return Head{}, fmt.Errorf("fetching %s from %s: %w", branch, r.credentials.redact(url), err)
	}
	head := Head{ID: id}
	out, err := r.outputs.run(ctx, r.git, "log", "-z", "--reverse", "--format=%H%x00%ae%x00%ce%x00%B", id, "^"+r.tip, "--")
	if err != nil {
		return Head{}, err
	}
	for fields := range slices.Chunk(records(out), 4) {
		head.Commits = append(head.Commits, BranchCommit{fields[0], fields[1], fields[2], strings.TrimSpace(fields[3])})
	}
	base, err := r.outputs.run(ctx, r.git, "merge-base", r.tip, id)
	if exitedWith(err, statusNo) { // the histories are unrelated
		head.Conflicts = true
		return head, nil
	} else if err != nil {
		return Head{}, err
	}
	head.Base = strings.TrimSpace(base)
	if head.Base == r.tip { // a fast-forward cannot conflict
		return head, nil
	}
	merged, err := r.merge(ctx, r.tip, id)
	head.Conflicts = !merged.clean
	return head, err
}

// fetchRef fetches a ref or a commit into the scratch repository and returns
// its id. The error is [io/fs.ErrNotExist] if the remote has no such ref.
func (r *Repo) fetchRef(ctx context.Context, url, ref string) (string, error) {
	local := fmt.Sprint("refs/fetched/", r.serial.Add(1))
	_, err := r.credentials.run(ctx, r.git, forTransfer, "fetch", "--quiet", "--no-tags", "--no-auto-gc", "--no-write-fetch-head", "--no-recurse-submodules",
		"--", url, ref+":"+local)
	if err != nil {
		return "", err
	}
	return r.git.commitID(ctx, local)
}
