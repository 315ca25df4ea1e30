package history

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/read/versions"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/prow"
)

// PlacedOn returns the build with the commit that it tested, and the versions of its other inputs.
// branch and name are the GitOps repository's. Either may be empty.
func (b Build) PlacedOn(branch gitops.Mainline, name string) Build {
	own, others := b.splitCheckouts(branch, name)
	b.Checkouts = others
	b.Repositories = commitsOf(others)
	b.Versions = list.Map(b.Contents.Versions, func(v versions.Version) Input { return Input{v.Name, v.Version} })

	switch {
	case len(own) > 0 && !b.Standing:
		b.CommitSource = &own[0]
		b.Commit = own[0].Commit
		b.Position = branch.Position(b.Commit)
	case !b.Presubmit:
		b.Position = branch.PositionAt(b.Started)
		b.Commit = branch.Commit(b.Position).ID
		b.Inferred = b.Position > 0
	}
	switch {
	case b.Trial != nil:
		// Prow merges the head into the tip of the day, unless the job says that it deployed the head itself.
		b.Position = max(b.Position, branch.Position(b.Trial.Base))
		b.Commit = branch.Commit(b.Position).ID
	case b.Presubmit:
		b.Position = b.NewestCheckout(branch)
	}
	return b
}

// NewestCheckout returns the newest position that a build is known to have checked out, or 0.
func (b Build) NewestCheckout(branch gitops.Mainline) int {
	position := 0
	for _, c := range b.Contents.Checkouts {
		position = max(position, branch.Position(c.Commit))
	}
	return position
}

// splitCheckouts tells a build's checkouts of the GitOps repository from those of others.
func (b Build) splitCheckouts(branch gitops.Mainline, name string) (own, others []prow.Checkout) {
	isOnBranch := func(c prow.Checkout) bool { return branch.Position(c.Commit) > 0 }
	if onBranch := list.Find(b.Contents.Checkouts, isOnBranch); onBranch != nil {
		name = onBranch.Repository // its name at the time
	}
	name = cmp.Or(name, b.Metadata.Repository)
	for _, c := range b.Contents.Checkouts {
		// A pull request's head is logged under the name of the fork that it comes from.
		isPullHead := c.Commit != "" && c.Commit == b.PullHead
		hasName := c.Repository == "" || name == "" || strings.EqualFold(c.Repository, name)
		if isOnBranch(c) || isPullHead || hasName && !c.Other {
			own = append(own, c)
		} else {
			others = append(others, c)
		}
	}
	return own, others
}

// commitsOf returns the best evidence of each repository's commit.
func commitsOf(checkouts []prow.Checkout) Inputs {
	var inputs Inputs
	for _, c := range checkouts {
		isKnown := slices.ContainsFunc(inputs, func(input Input) bool { return input.Name == c.Repository })
		if c.Commit != "" && !isKnown {
			inputs = append(inputs, Input{c.Repository, c.Commit})
		}
	}
	return inputs
}
