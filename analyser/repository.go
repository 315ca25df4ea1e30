package analyser

import (
	"cmp"
	"context"
	"fmt"

	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/link"
	"github.com/ci-analyser/ci-analyser/gitops"
)

// A Repository is the GitOps repository. Name and URL are empty if they are not known.
type Repository struct {
	*gitops.Repo
	Name string
	URL  string // of its web pages
}

// A branch is the GitOps repository as of a request's time.
type branch struct {
	// repository is nil if it was not read. For a build that failed, whyUnread then says why.
	repository *Repository
	commits    gitops.Mainline
	whyUnread  string
	// problem is set if the user named a repository that could not be read.
	problem error
}

// tip returns the branch's newest commit.
func (b branch) tip() string { return b.commits.Commit(len(b.commits)).ID }

func (b branch) origin() Origin {
	if b.repository == nil {
		return Origin{}
	}
	return Origin{Name: b.repository.Name, URL: b.repository.URL, Branch: b.repository.Branch(), Tip: b.tip()}
}

// readBranch reads the GitOps repository's branch, for a subject that failed.
func (a *Analyser) readBranch(ctx context.Context, r Request, subject history.Build) (branch, error) {
	if r.alone || !subject.IsRed() {
		return branch{}, nil
	}
	return a.openBranch(ctx, r, subject)
}

func (a *Analyser) openBranch(ctx context.Context, r Request, subject history.Build) (branch, error) {
	b := a.openRepository(ctx, subject)
	if b.repository == nil {
		return b, nil
	}
	commits, err := b.repository.Mainline(ctx)
	if err != nil {
		return branch{}, err
	}
	if r.Replay {
		commits = commits[:max(commits.PositionAt(r.Now), subject.NewestCheckout(commits))]
	}
	return branch{repository: b.repository, commits: commits}, nil
}

// openRepository returns no error, since what failed is worth telling without the repository.
func (a *Analyser) openRepository(ctx context.Context, subject history.Build) branch {
	name := subject.Metadata.Repository
	switch {
	case a.Repository != nil:
		repository, err := a.Repository(ctx)
		if err != nil {
			return branch{whyUnread: "the repository could not be read", problem: err}
		}
		return branch{repository: repository}
	case a.Discover != nil && name != "" && !subject.IsLocal():
		// The user did not ask for this repository, so its absence is no problem.
		repository, err := a.Discover(ctx, name, subject.Metadata.Branch)
		if err != nil {
			return branch{whyUnread: fmt.Sprintf("%s could not be fetched (%v)", name, err)}
		}
		return branch{repository: repository}
	}
	return branch{whyUnread: "no repository was named"}
}

// readDeployment reads the commit that a placed build tested.
func (a *Analyser) readDeployment(ctx context.Context, b branch, subject history.Build) (link.Deployment, error) {
	system := a.Knowledge.System()
	if subject.Position == 0 {
		return link.Deployment{System: system}, nil
	}
	commit := b.commits.Commit(subject.Position).ID
	deployment, err := a.deployments.Get(commit, func() (link.Deployment, error) {
		files, errFiles := b.repository.Files(ctx, commit)
		images, errImages := b.repository.Images(ctx, commit)
		return link.Deployment{Files: files, Images: images, System: system}, cmp.Or(errFiles, errImages)
	})
	if err == nil && subject.IsRed() {
		deployment.Code, err = b.repository.SearchCode(ctx, commit, link.MessageParts(*subject.Record.Failure))
	}
	return deployment, err
}
