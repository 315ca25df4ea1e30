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
	if err := r.checkCommits(ctx, onto); err != nil {
		return Revert{}, err
	}
	result := onto
	var authors []string
	for _, commit := range slices.Backward(commits) {
		entry, err := r.logEntryOf(ctx, commit)
		if err != nil {
			return Revert{}, err
		}
		if entry.Parent == "" {
			return Revert{Onto: onto, Refusal: "it is the repository's first commit"}, nil
		}
		merged, err := r.revertInTree(ctx, result, entry.Commit)
		if err != nil {
			return Revert{}, err
		}
		if !merged.clean {
			refusal := "it conflicts with later changes to " + strings.Join(merged.conflicts, ", ")
			return Revert{Onto: onto, Refusal: refusal, Conflicts: merged.conflicts}, nil
		}
		result = merged.tree
		authors = append(authors, entry.Author)
	}
	return r.describeTree(ctx, onto, result, authors)
}

// describeTree returns the revert that takes a commit to a tree.
func (r *Repo) describeTree(ctx context.Context, onto, result string, authors []string) (Revert, error) {
	patch, masked, err := r.patch(ctx, onto, result)
	if err != nil {
		return Revert{}, err
	}
	if patch == "" {
		return Revert{Onto: onto, Refusal: "nothing of it is left to revert"}, nil
	}
	raw, err := r.git.run(ctx, "diff-tree", "-r", "-z", "--find-renames", result, onto)
	if err != nil {
		return Revert{}, err
	}
	files, _ := parseRawDiff(records(raw))
	undone, err := r.findPins(ctx, []logEntry{{files: files}})
	if err != nil {
		return Revert{}, err
	}
	revert := Revert{Onto: onto, Patch: patch, MaskedPatch: masked, Restored: undone[0].Pins}
	err = r.addCaveats(ctx, &revert, result, authors)
	return revert, err
}

// scratchAuthor makes the commits that never leave the scratch repository.
var scratchAuthor = Identity{Name: "ci-analyser", Email: "ci-analyser@invalid", When: time.Unix(0, 0)}

// revertInTree takes a commit's changes out of a tree, by merging the tree with
// the commit's parent. Git 2.39 cannot be told a merge's base, so both sides are
// first made children of the commit.
func (r *Repo) revertInTree(ctx context.Context, tree string, c Commit) (mergeResult, error) {
	ours, err := r.commitTree(ctx, tree+"^{tree}", c.ID, "ours", scratchAuthor)
	if err != nil {
		return mergeResult{}, err
	}
	theirs, err := r.commitTree(ctx, c.Parent+"^{tree}", c.ID, "theirs", scratchAuthor)
	if err != nil {
		return mergeResult{}, err
	}
	return r.merge(ctx, ours, theirs)
}

type mergeResult struct {
	tree      string
	clean     bool
	conflicts []string // paths
}

// merge merges two commits without a work tree.
func (r *Repo) merge(ctx context.Context, ours, theirs string) (mergeResult, error) {
	out, err := r.git.run(ctx, "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs)
	found := records(out)
	failed := err != nil && !exitedWith(err, statusNo)
	if failed || len(found) == 0 {
		return mergeResult{}, err
	}
	return mergeResult{tree: found[0], clean: err == nil, conflicts: found[1:]}, nil
}
