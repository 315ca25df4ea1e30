package analyser

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/link"
	"github.com/ci-analyser/ci-analyser/analyser/read/versions"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/prow"
)

// readRepository places each build on the GitOps repository's branch, and reads what the subject deployed.
func (g *gathering) readRepository(ctx context.Context) error {
	g.openRepository(ctx)
	e := &g.evidence
	if g.repository != nil {
		branch, err := g.repository.Mainline(ctx)
		if err != nil {
			return err
		}
		e.Branch = branch
		if g.replay {
			e.Branch = branch[:max(branch.PositionAt(g.Now), g.subject.newestRecorded(branch))]
		}
	}
	g.place(&g.subject)
	for i := range g.others {
		g.place(&g.others[i])
	}
	e.Subject, e.Runs = g.runs()
	e.Deployment.System = g.Knowledge.System()
	if g.subject.Position == 0 {
		return nil
	}
	commit := e.Branch.Commit(g.subject.Position).ID
	deployment, err := remember(g.Analyser, "deployment "+commit, func() (link.Deployment, error) {
		files, errFiles := g.repository.Files(ctx, commit)
		images, errImages := g.repository.Images(ctx, commit)
		return link.Deployment{Files: files, Images: images, System: e.Deployment.System}, cmp.Or(errFiles, errImages)
	})
	e.Deployment = deployment
	return err
}

// openRepository opens it for a subject that failed. If it cannot, what failed is still worth telling.
func (g *gathering) openRepository(ctx context.Context) {
	build := g.subject.build
	canDiscover := g.Discover != nil && build.Repository != "" && !g.isLocal()
	var err error
	switch {
	case g.alone || !g.failed():
	case g.Repository != nil:
		g.repository, err = g.Repository(ctx)
		if err != nil {
			g.note(err)
			g.evidence.NoRepository = "the repository could not be read"
		}
	case canDiscover:
		// The user did not ask for this repository, so its absence is no error.
		g.repository, err = g.Discover(ctx, build.Repository, build.Branch)
		if err != nil {
			g.evidence.NoRepository = fmt.Sprintf("%s could not be fetched (%v)", build.Repository, err)
		}
	default:
		g.evidence.NoRepository = "no repository was named"
	}
}

// isLocal reports whether the subject is a folder on this machine.
func (g *gathering) isLocal() bool { return g.subject.folder.Address().Bucket == "" }

// tip returns the branch's newest commit, as of the request's time.
func (g *gathering) tip() string { return g.evidence.Branch.Commit(len(g.evidence.Branch)).ID }

// newestRecorded returns the newest position that a run is known to have checked out, or 0.
func (r *run) newestRecorded(branch gitops.Mainline) int {
	position := 0
	for _, c := range r.contents.Checkouts {
		position = max(position, branch.Position(c.Commit))
	}
	return position
}

// place finds the commit that a run tested, and the versions of its other inputs.
func (g *gathering) place(r *run) {
	branch := g.evidence.Branch
	own, others := g.splitCheckouts(r)
	r.Inputs = inputsOf(others, r.contents.Versions)
	switch {
	case len(own) > 0 && !r.Standing:
		r.source = &own[0]
		r.Commit = r.source.Commit
		r.Position = branch.Position(r.Commit)
	case !r.Presubmit:
		r.Position = branch.PositionAt(r.Started)
		r.Commit = branch.Commit(r.Position).ID
		r.Inferred = r.Position > 0
	}
	switch {
	case r.Trial != nil:
		// Prow merges the head into the tip of the day, unless the job says that it deployed the head itself.
		r.Position = max(r.Position, branch.Position(r.Trial.Base))
		r.Commit = branch.Commit(r.Position).ID
	case r.Presubmit:
		r.Position = r.newestRecorded(branch)
	}
}

// splitCheckouts tells a run's checkouts of the GitOps repository from those of others.
func (g *gathering) splitCheckouts(r *run) (own, others []prow.Checkout) {
	isOnBranch := func(c prow.Checkout) bool { return g.evidence.Branch.Position(c.Commit) > 0 }
	name := r.build.Repository
	if i := slices.IndexFunc(r.contents.Checkouts, isOnBranch); i >= 0 {
		name = cmp.Or(r.contents.Checkouts[i].Repository, name) // its name at the time
	} else if g.repository != nil {
		name = cmp.Or(g.repository.Name, name)
	}
	for _, c := range r.contents.Checkouts {
		// A pull request's head is logged under the name of the fork that it comes from.
		isPullHead := c.Commit != "" && c.Commit == r.PullHead
		hasName := c.Repository == "" || name == "" || strings.EqualFold(c.Repository, name)
		if isOnBranch(c) || isPullHead || hasName && !c.Other {
			own = append(own, c)
		} else {
			others = append(others, c)
		}
	}
	return own, others
}

// inputsOf returns the best evidence of each input's version.
func inputsOf(checkouts []prow.Checkout, resolved []versions.Version) []verdict.Input {
	var inputs []verdict.Input
	for _, c := range checkouts {
		isKnown := slices.ContainsFunc(inputs, func(input verdict.Input) bool { return input.Name == c.Repository })
		if c.Commit != "" && !isKnown {
			inputs = append(inputs, verdict.Input{Kind: suspect.RepositoryInput, Name: c.Repository, Version: c.Commit})
		}
	}
	for _, v := range resolved {
		inputs = append(inputs, verdict.Input{Kind: suspect.VersionInput, Name: v.Name, Version: v.Version})
	}
	return inputs
}
