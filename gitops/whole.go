package gitops

import (
	"context"
	"slices"
	"strings"
	"time"
)

// RevertWhole undoes everything that commits, given oldest first, did to the branch,
// on top of onto. If later changes conflict with that, the result names their files and has no Patch.
func (r *Repo) RevertWhole(ctx context.Context, onto string, commits ...string) (Revert, error) {
	if err := r.check(ctx, onto); err != nil {
		return Revert{}, err
	}
	revert, result := Revert{Onto: onto}, onto
	var authors []string
	for _, commit := range slices.Backward(commits) {
		entries, err := r.landed(ctx, commit, "-1")
		if err != nil {
			return Revert{}, err
		}
		c := entries[0].Commit
		if authors = append(authors, c.Author); c.Parent == "" {
			revert.Refusal = "it is the repository's first commit"
			return revert, nil
		}
		var clean bool
		if result, clean, revert.Conflicts, err = r.without(ctx, result, c); err != nil {
			return Revert{}, err
		} else if !clean {
			revert.Refusal = "it conflicts with later changes to " + strings.Join(revert.Conflicts, ", ")
			return revert, nil
		}
	}
	err := r.describe(ctx, &revert, result, authors)
	if err == nil && revert.Patch == "" {
		revert.Refusal = "nothing of it is left to revert"
	}
	return revert, err
}

// without takes a commit's changes out of a tree. Git 2.39 cannot be told a
// merge's base, so both sides become children of the commit.
func (r *Repo) without(ctx context.Context, from string, c Commit) (tree string, clean bool, conflicts []string, err error) {
	nobody := Identity{"ci-analyser", "ci-analyser@invalid", time.Unix(0, 0)}
	var sides [2]string
	for i, content := range []string{from, c.Parent} {
		if sides[i], err = r.commitTree(ctx, content+"^{tree}", c.ID, "side", nobody); err != nil {
			return "", false, nil, err
		}
	}
	return r.merge(ctx, sides[0], sides[1])
}

// merge merges two commits without a work tree.
func (r *Repo) merge(ctx context.Context, ours, theirs string) (tree string, clean bool, conflicts []string, err error) {
	out, err := r.git.run(ctx, "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs)
	found := records(out)
	if len(found) == 0 || err != nil && !saidNo(err) {
		return "", false, nil, err
	}
	return found[0], err == nil, found[1:], nil
}
