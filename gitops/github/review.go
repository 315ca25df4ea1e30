package github

import (
	"context"

	gh "github.com/google/go-github/v60/github"
)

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
	return listAll(func(page gh.ListOptions) ([]*gh.PullRequestReview, *gh.Response, error) {
		return c.api.PullRequests.ListReviews(ctx, c.owner, c.name, number, &page)
	}, func(r *gh.PullRequestReview) User { return userFrom(r.GetUser()) })
}

// A History is what has ever been done to a pull request, even if it was undone later.
type History struct {
	Reopened        bool
	Labels          []string
	ReviewsAskedFor []string // logins
}

// History reads a pull request's events.
func (c *Client) History(ctx context.Context, number int) (History, error) {
	events, err := listAll(func(page gh.ListOptions) ([]*gh.IssueEvent, *gh.Response, error) {
		return c.api.Issues.ListIssueEvents(ctx, c.owner, c.name, number, &page)
	}, func(e *gh.IssueEvent) *gh.IssueEvent { return e })
	var history History
	for _, e := range events {
		switch e.GetEvent() {
		case "reopened":
			history.Reopened = true
		case "labeled", "unlabeled":
			history.Labels = append(history.Labels, e.GetLabel().GetName())
		case "review_requested", "review_request_removed":
			history.ReviewsAskedFor = append(history.ReviewsAskedFor, e.GetRequestedReviewer().GetLogin())
		}
	}
	return history, err
}
