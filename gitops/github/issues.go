package github

import (
	"context"
	"slices"
	"time"

	gh "github.com/google/go-github/v60/github"
)

// An Issue is an issue that is no pull request.
type Issue struct {
	Number            int
	URL, Author, Body string
	Open, Assigned    bool
	// Reason is why it was closed: completed, not_planned or duplicate.
	Reason          string
	Created, Closed time.Time

	isPull bool
}

func issueFrom(i *gh.Issue) Issue {
	if i == nil {
		return Issue{}
	}
	return Issue{
		Number: i.GetNumber(), URL: i.GetHTMLURL(), Author: i.GetUser().GetLogin(), Body: i.GetBody(),
		Open: i.GetState() == "open", Assigned: i.Assignee != nil || len(i.Assignees) > 0, Reason: i.GetStateReason(),
		Created: i.GetCreatedAt().Time, Closed: i.GetClosedAt().Time, isPull: i.IsPullRequest(),
	}
}

// IssuesBy returns the issues, in any state, that login opened.
func (c *Client) IssuesBy(ctx context.Context, login string) ([]Issue, error) {
	return c.issues(ctx, gh.IssueListByRepoOptions{State: "all", Creator: login}, func([]Issue) bool { return false })
}

// RecentIssues returns anyone's issues among the 100 issues and pull requests that were updated last.
func (c *Client) RecentIssues(ctx context.Context) ([]Issue, error) {
	return c.issues(ctx, gh.IssueListByRepoOptions{State: "all", Sort: "updated"}, func(issues []Issue) bool { return len(issues) >= pageSize })
}

func (c *Client) issues(ctx context.Context, options gh.IssueListByRepoOptions, enough func([]Issue) bool) ([]Issue, error) {
	issues, err := listUntil(func(page gh.ListOptions) ([]*gh.Issue, *gh.Response, error) {
		options.ListOptions = page
		return c.api.Issues.ListByRepo(ctx, c.owner, c.name, &options)
	}, issueFrom, enough)
	return slices.DeleteFunc(issues, func(i Issue) bool { return i.isPull }), err
}

// Issue returns one issue.
func (c *Client) Issue(ctx context.Context, number int) (Issue, error) {
	issue, _, err := c.api.Issues.Get(ctx, c.owner, c.name, number)
	return issueFrom(issue), err
}

// CreateIssue opens an issue. GitHub silently drops the labels of an account that may not push.
func (c *Client) CreateIssue(ctx context.Context, title, body string, labels []string) (Issue, error) {
	request := &gh.IssueRequest{Title: &title, Body: &body}
	if len(labels) > 0 {
		request.Labels = &labels
	}
	issue, _, err := c.api.Issues.Create(ctx, c.owner, c.name, request)
	return issueFrom(issue), err
}

// EditIssue replaces an issue's body.
func (c *Client) EditIssue(ctx context.Context, number int, body string) error {
	_, _, err := c.api.Issues.Edit(ctx, c.owner, c.name, number, &gh.IssueRequest{Body: &body})
	return err
}

// SetIssueOpen reopens an issue, or closes it as completed.
func (c *Client) SetIssueOpen(ctx context.Context, number int, open bool) error {
	request := &gh.IssueRequest{State: new("closed"), StateReason: new("completed")}
	if open {
		request = &gh.IssueRequest{State: new("open"), StateReason: new("reopened")}
	}
	_, _, err := c.api.Issues.Edit(ctx, c.owner, c.name, number, request)
	return err
}

// HasIssues reports whether the repository's settings allow issues.
func (c *Client) HasIssues(ctx context.Context) (bool, error) {
	r, _, err := c.api.Repositories.Get(ctx, c.owner, c.name)
	return err == nil && (r.HasIssues == nil || *r.HasIssues), err
}
