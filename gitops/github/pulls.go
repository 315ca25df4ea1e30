package github

import (
	"context"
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
		return p.Branch != branch || p.HeadRepository != "" && !strings.EqualFold(p.HeadRepository, repository)
	}), err
}

func (c *Client) pulls(ctx context.Context, options gh.PullRequestListOptions, since time.Time) ([]Pull, error) {
	return collect(func(page gh.ListOptions) ([]*gh.PullRequest, *gh.Response, error) {
		options.ListOptions = page
		return c.api.PullRequests.List(ctx, c.owner, c.name, &options)
	}, func(p *gh.PullRequest) (Pull, bool) { return pullFrom(p), !p.GetUpdatedAt().Before(since) })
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

// Label adds labels to a pull request.
func (c *Client) Label(ctx context.Context, number int, labels []string) error {
	_, _, err := c.api.Issues.AddLabelsToIssue(ctx, c.owner, c.name, number, labels)
	return err
}

// RequestReview asks one person, since a single name that GitHub refuses voids a whole list.
func (c *Client) RequestReview(ctx context.Context, number int, login string) error {
	_, _, err := c.api.PullRequests.RequestReviewers(ctx, c.owner, c.name, number, gh.ReviewersRequest{Reviewers: []string{login}})
	return err
}

// Reviewers returns the authors of a pull request's reviews.
func (c *Client) Reviewers(ctx context.Context, number int) ([]User, error) {
	return collect(func(page gh.ListOptions) ([]*gh.PullRequestReview, *gh.Response, error) {
		return c.api.PullRequests.ListReviews(ctx, c.owner, c.name, number, &page)
	}, func(r *gh.PullRequestReview) (User, bool) { return userFrom(r.GetUser()), true })
}

// Reopened reports whether a pull request was ever closed and opened again.
func (c *Client) Reopened(ctx context.Context, number int) (bool, error) {
	events, err := collect(func(page gh.ListOptions) ([]*gh.IssueEvent, *gh.Response, error) {
		return c.api.Issues.ListIssueEvents(ctx, c.owner, c.name, number, &page)
	}, func(e *gh.IssueEvent) (string, bool) { return e.GetEvent(), true })
	return slices.Contains(events, "reopened"), err
}

// Patches returns a pull request's diff, by file.
func (c *Client) Patches(ctx context.Context, number int) (map[string]string, error) {
	files, err := collect(func(page gh.ListOptions) ([]*gh.CommitFile, *gh.Response, error) {
		return c.api.PullRequests.ListFiles(ctx, c.owner, c.name, number, &page)
	}, func(f *gh.CommitFile) (*gh.CommitFile, bool) { return f, true })
	patches := map[string]string{}
	for _, f := range files {
		patches[f.GetFilename()] = f.GetPatch()
	}
	return patches, err
}

// Subjects returns the first lines of a pull request's commits, oldest first.
func (c *Client) Subjects(ctx context.Context, number int) ([]string, error) {
	return collect(func(page gh.ListOptions) ([]*gh.RepositoryCommit, *gh.Response, error) {
		return c.api.PullRequests.ListCommits(ctx, c.owner, c.name, number, &page)
	}, func(commit *gh.RepositoryCommit) (string, bool) {
		subject, _, _ := strings.Cut(commit.GetCommit().GetMessage(), "\n")
		return strings.TrimSpace(subject), true
	})
}

// A Status is the latest word of one check, such as a Prow job, on a commit.
type Status struct {
	Context string
	State   string // pending, success, failure or error
	URL     string
}

// Statuses returns the statuses of a commit.
func (c *Client) Statuses(ctx context.Context, commit string) ([]Status, error) {
	return collect(func(page gh.ListOptions) ([]*gh.RepoStatus, *gh.Response, error) {
		combined, resp, err := c.api.Repositories.GetCombinedStatus(ctx, c.owner, c.name, commit, &page)
		if err != nil {
			return nil, nil, err
		}
		return combined.Statuses, resp, nil
	}, func(s *gh.RepoStatus) (Status, bool) {
		return Status{s.GetContext(), s.GetState(), s.GetTargetURL()}, true
	})
}
