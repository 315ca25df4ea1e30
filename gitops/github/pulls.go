package github

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	gh "github.com/google/go-github/v60/github"
)

// A Pull is a pull request.
type Pull struct {
	Number      int
	URL         string
	Title, Body string
	Author      string
	Labels      []string

	Open, Draft, Merged bool
	Created, Updated    time.Time

	Base           string // the branch that it would merge into
	Branch, Head   string
	HeadRepository string // empty once the fork is deleted
	MergeCommit    string

	nodeID string
}

// From reports whether the pull request's branch is in a repository, or was in a fork that is now deleted.
func (p Pull) From(repository string) bool {
	return p.HeadRepository == "" || strings.EqualFold(p.HeadRepository, repository)
}

func pullFrom(p *gh.PullRequest) Pull {
	if p == nil {
		return Pull{}
	}
	pull := Pull{
		Number: p.GetNumber(), URL: p.GetHTMLURL(), Title: p.GetTitle(), Body: p.GetBody(), Author: p.GetUser().GetLogin(),
		Open: p.GetState() == "open", Draft: p.GetDraft(), Merged: !p.GetMergedAt().IsZero(), // lists lack "merged"
		Created: p.GetCreatedAt().Time, Updated: p.GetUpdatedAt().Time,
		Base: p.GetBase().GetRef(), Branch: p.GetHead().GetRef(), Head: p.GetHead().GetSHA(),
		HeadRepository: p.GetHead().GetRepo().GetFullName(), MergeCommit: p.GetMergeCommitSHA(),
		nodeID: p.GetNodeID(),
	}
	for _, label := range p.Labels {
		pull.Labels = append(pull.Labels, label.GetName())
	}
	return pull
}

// Pull returns one pull request.
func (c *Client) Pull(ctx context.Context, number int) (Pull, error) {
	p, _, err := c.api.PullRequests.Get(ctx, c.owner, c.name, number)
	return pullFrom(p), err
}

// OpenPulls returns everyone's open pull requests.
func (c *Client) OpenPulls(ctx context.Context) ([]Pull, error) {
	return c.pulls(ctx, gh.PullRequestListOptions{State: "open"}, time.Time{})
}

// ClosedPulls returns the closed and merged pull requests updated since a time.
func (c *Client) ClosedPulls(ctx context.Context, since time.Time) ([]Pull, error) {
	return c.pulls(ctx, gh.PullRequestListOptions{State: "closed", Sort: "updated", Direction: "desc"}, since)
}

// PullsFrom returns the pull requests, in any state, from a branch of repository.
func (c *Client) PullsFrom(ctx context.Context, repository, branch string) ([]Pull, error) {
	owner, _, _ := strings.Cut(repository, "/")
	pulls, err := c.pulls(ctx, gh.PullRequestListOptions{State: "all", Head: owner + ":" + branch}, time.Time{})
	// GitHub ignores a filter that it cannot make sense of.
	return slices.DeleteFunc(pulls, func(p Pull) bool {
		return p.Branch != branch || !p.From(repository)
	}), err
}

// pulls lists pull requests. If since is set, options must sort them by update, newest first.
func (c *Client) pulls(ctx context.Context, options gh.PullRequestListOptions, since time.Time) ([]Pull, error) {
	tooOld := func(p Pull) bool { return p.Updated.Before(since) }
	pulls, err := listUntil(func(page gh.ListOptions) ([]*gh.PullRequest, *gh.Response, error) {
		options.ListOptions = page
		return c.api.PullRequests.List(ctx, c.owner, c.name, &options)
	}, pullFrom, func(pulls []Pull) bool { return tooOld(pulls[len(pulls)-1]) })
	return slices.DeleteFunc(pulls, tooOld), err
}

// MergedPullOf returns the pull request that brought a commit onto the default
// branch. Its Number is 0 if the commit was pushed directly.
func (c *Client) MergedPullOf(ctx context.Context, commit string) (Pull, error) {
	pulls, _, err := c.api.PullRequests.ListPullRequestsWithCommit(ctx, c.owner, c.name, commit, nil)
	if Refused(err) {
		return Pull{}, nil // GitHub does not know the commit
	}
	for _, p := range pulls {
		if pull := pullFrom(p); pull.Merged {
			return pull, nil
		}
	}
	return Pull{}, err
}

// RecentTitles returns the titles of the merged pull requests among the 100 that were closed last.
func (c *Client) RecentTitles(ctx context.Context) ([]string, error) {
	options := gh.PullRequestListOptions{State: "closed", Sort: "updated", Direction: "desc", ListOptions: gh.ListOptions{PerPage: pageSize}}
	pulls, _, err := c.api.PullRequests.List(ctx, c.owner, c.name, &options)
	var titles []string
	for _, p := range pulls {
		if pull := pullFrom(p); pull.Merged {
			titles = append(titles, pull.Title)
		}
	}
	return titles, err
}

// Create opens a pull request with want's title, body, base, draft state, branch and head repository.
func (c *Client) Create(ctx context.Context, want Pull) (Pull, error) {
	// Left out, maintainer_can_modify acts as true, which not every author may grant.
	request := &gh.NewPullRequest{Title: &want.Title, Body: &want.Body, Base: &want.Base, Head: &want.Branch, Draft: &want.Draft, MaintainerCanModify: new(false)}
	if owner, _, _ := strings.Cut(want.HeadRepository, "/"); !strings.EqualFold(want.HeadRepository, c.Name()) {
		request.Head = new(owner + ":" + want.Branch)
		if strings.EqualFold(owner, c.owner) {
			request.HeadRepo = &want.HeadRepository
		}
	}
	p, _, err := c.api.PullRequests.Create(ctx, c.owner, c.name, request)
	return pullFrom(p), err
}

// Edit replaces a pull request's body and, unless it is empty, its title.
func (c *Client) Edit(ctx context.Context, number int, title, body string) error {
	change := &gh.PullRequest{Body: &body}
	if title != "" {
		change.Title = &title
	}
	_, _, err := c.api.PullRequests.Edit(ctx, c.owner, c.name, number, change)
	return err
}

// Close closes a pull request without merging it.
func (c *Client) Close(ctx context.Context, number int) error {
	_, _, err := c.api.PullRequests.Edit(ctx, c.owner, c.name, number, &gh.PullRequest{State: new("closed")})
	return err
}

// MarkReady takes a pull request out of draft, which REST cannot do.
func (c *Client) MarkReady(ctx context.Context, p Pull) error {
	const mutation = `mutation($id: ID!) { markPullRequestReadyForReview(input: {pullRequestId: $id}) { pullRequest { isDraft } } }`
	return c.graphQL(ctx, mutation, map[string]any{"id": p.nodeID}, nil)
}

// MarkDraft makes a pull request a draft again.
func (c *Client) MarkDraft(ctx context.Context, p Pull) error {
	const mutation = `mutation($id: ID!) { convertPullRequestToDraft(input: {pullRequestId: $id}) { pullRequest { isDraft } } }`
	return c.graphQL(ctx, mutation, map[string]any{"id": p.nodeID}, nil)
}

// Patches returns a pull request's diff, by file. It reads one page of 100 files.
// A diff that is too large for GitHub to generate is empty.
func (c *Client) Patches(ctx context.Context, number int) (map[string]string, error) {
	files, _, err := c.api.PullRequests.ListFiles(ctx, c.owner, c.name, number, &gh.ListOptions{PerPage: pageSize})
	// GitHub says "Sorry, this diff is taking too long to generate" with 422 or with 500.
	if answer, ok := errors.AsType[*gh.ErrorResponse](err); Refused(err) || (ok && strings.Contains(answer.Message, "diff")) {
		return nil, nil
	}
	patches := map[string]string{}
	for _, f := range files {
		patches[f.GetFilename()] = f.GetPatch()
	}
	return patches, err
}

// Subjects returns the first lines of a pull request's commits, oldest first.
func (c *Client) Subjects(ctx context.Context, number int) ([]string, error) {
	return listAll(func(page gh.ListOptions) ([]*gh.RepositoryCommit, *gh.Response, error) {
		return c.api.PullRequests.ListCommits(ctx, c.owner, c.name, number, &page)
	}, func(commit *gh.RepositoryCommit) string {
		subject, _, _ := strings.Cut(commit.GetCommit().GetMessage(), "\n")
		return strings.TrimSpace(subject)
	})
}

// A Status is the latest state of one check, such as a Prow job, on a commit.
type Status struct {
	Context string // such as ci/prow/e2e
	State   string // pending, success, failure or error
	URL     string
	Updated time.Time
}

// Pending reports whether the check has no result yet. A state that is not known counts as that.
func (s Status) Pending() bool { return s.State != "success" && !s.Failed() }

// Failed reports whether the check failed or could not run.
func (s Status) Failed() bool { return s.State == "failure" || s.State == "error" }

// Statuses returns the statuses of a commit.
func (c *Client) Statuses(ctx context.Context, commit string) ([]Status, error) {
	return listAll(func(page gh.ListOptions) ([]*gh.RepoStatus, *gh.Response, error) {
		combined, resp, err := c.api.Repositories.GetCombinedStatus(ctx, c.owner, c.name, commit, &page)
		if err != nil {
			return nil, nil, err
		}
		return combined.Statuses, resp, nil
	}, func(s *gh.RepoStatus) Status {
		return Status{Context: s.GetContext(), State: s.GetState(), URL: s.GetTargetURL(), Updated: s.GetUpdatedAt().Time}
	})
}
