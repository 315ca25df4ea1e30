package gitops

import (
	"context"
	"fmt"
	"strings"
)

// PullChange returns a pull request, at its commit head, as one change on top of
// the commit where it left the branch. The change's ID is a temporary commit,
// which lasts until the repository is closed. A local clone is never fetched: if
// it lacks head, the error matches [io/fs.ErrNotExist].
func (r *Repo) PullChange(ctx context.Context, number int, head string) (Change, error) {
	if err := r.fetchPull(ctx, number, head); err != nil {
		return Change{}, fmt.Errorf("reading pull request %d: %w", number, err)
	}
	base, err := r.forkPoint(ctx, head)
	if err != nil {
		return Change{}, fmt.Errorf("finding where pull request %d left the branch: %w", number, err)
	}
	entries, err := r.log(ctx, head, "-1")
	if err != nil {
		return Change{}, err
	}
	last := entries[0]
	author := Identity{Name: last.Author, Email: scratchAuthor.Email, When: last.Landed}
	squashed, err := r.commitTree(ctx, head+"^{tree}", base, fmt.Sprintf("%s (#%d)", last.Title, number), author)
	if err != nil {
		return Change{}, err
	}
	changes, err := r.Changes(ctx, base, squashed)
	if err != nil {
		return Change{}, err
	}
	return changes[0], nil
}

// fetchPull makes sure that a pull request's commit is at hand. It is asked for
// by its id only if the pull request has been rewritten since, as some servers refuse that.
func (r *Repo) fetchPull(ctx context.Context, number int, head string) error {
	err := r.checkCommits(ctx, head)
	if err == nil || r.remote == nil || !wholeID.MatchString(head) {
		return err
	}
	for _, wanted := range []string{fmt.Sprintf("refs/pull/%d/head", number), head} {
		_, err = r.fetchRef(ctx, r.remote.url, wanted)
		if err == nil && r.checkCommits(ctx, head) == nil {
			return nil
		}
		if isServersFault(err) {
			return r.remote.explain(err)
		}
	}
	return err
}

// forkPoint returns the newest commit that head shares with the branch. For a
// head that has been merged, that is with the branch as it was before the merge.
func (r *Repo) forkPoint(ctx context.Context, head string) (string, error) {
	branch := r.tip
	if r.git.isAncestor(ctx, head, r.tip) {
		descendants, err := r.git.run(ctx, "rev-list", "--ancestry-path", r.tip, "^"+head)
		if err != nil {
			return "", err
		}
		mainline, err := r.Mainline(ctx)
		if err != nil {
			return "", err
		}
		holdsHead := map[string]bool{head: true}
		for id := range strings.FieldsSeq(descendants) {
			holdsHead[id] = true
		}
		for _, c := range mainline {
			if !holdsHead[c.ID] {
				branch = c.ID
			}
		}
	}
	return r.git.runLine(ctx, "merge-base", branch, head)
}
