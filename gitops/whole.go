package gitops

import (
	"context"
	"strings"
	"time"
)

// RevertWhole undoes everything that a commit did to the branch, on top of onto.
// If later changes conflict with that, the result names their files and has no Patch.
func (r *Repo) RevertWhole(ctx context.Context, onto, commit string) (Revert, error) {
	if err := r.check(ctx, onto); err != nil {
		return Revert{}, err
	}
	entries, err := r.landed(ctx, commit, "-1")
	if err != nil {
		return Revert{}, err
	}
	revert, c := Revert{Onto: onto}, entries[0].Commit
	if c.Parent == "" {
		revert.Refusal = "it is the repository's first commit"
		return revert, nil
	}
	// Git 2.39 cannot be told a merge's base, so both sides become children of the commit.
	nobody := Identity{"ci-analyser", "ci-analyser@invalid", time.Unix(0, 0)}
	var sides [2]string
	for i, content := range []string{onto, c.Parent} {
		if sides[i], err = r.commitTree(ctx, content+"^{tree}", commit, "side", nobody); err != nil {
			return Revert{}, err
		}
	}
	result, clean, conflicts, err := r.merge(ctx, sides[0], sides[1])
	if err != nil {
		return Revert{}, err
	}
	if !clean {
		revert.Conflicts, revert.Refusal = conflicts, "it conflicts with later changes to "+strings.Join(conflicts, ", ")
		return revert, nil
	}
	err = r.describe(ctx, &revert, result, []string{c.Author})
	if err == nil && revert.Patch == "" {
		revert.Refusal = "nothing of it is left to revert"
	}
	return revert, err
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
