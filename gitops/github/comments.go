package github

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"
	"time"

	gh "github.com/google/go-github/v60/github"
)

// A User is the author of a comment or a review.
type User struct {
	Login string
	Robot bool
}

// Prow and its kin run as ordinary accounts, known only by their names.
var robotName = regexp.MustCompile(`(?i)(\[bot\]|-(ro)?bot)$`)

// IsRobot reports whether a login is named as automation is, such as "renovate[bot]" or "k8s-ci-robot".
func IsRobot(login string) bool { return robotName.MatchString(login) }

func userFrom(u *gh.User) User {
	return User{Login: u.GetLogin(), Robot: u.GetType() == "Bot" || IsRobot(u.GetLogin())}
}

// A Comment is one in the conversation of a pull request or an issue.
type Comment struct {
	ID      int64
	Number  int
	OnIssue bool // rather than on a pull request
	Author  User
	Body    string
	Created time.Time
	Updated time.Time
}

func commentFrom(c *gh.IssueComment) Comment {
	number, _ := strconv.Atoi(path.Base(c.GetIssueURL()))
	return Comment{
		ID: c.GetID(), Number: number, OnIssue: strings.HasSuffix(path.Dir(c.GetHTMLURL()), "/issues"),
		Author: userFrom(c.GetUser()), Body: c.GetBody(),
		Created: c.GetCreatedAt().Time, Updated: c.GetUpdatedAt().Time,
	}
}

// Comments returns a pull request's comments, oldest first.
func (c *Client) Comments(ctx context.Context, number int) ([]Comment, error) {
	return c.comments(ctx, number, gh.IssueListCommentsOptions{})
}

// RecentComments returns the repository's comments written or edited since a time, oldest first.
func (c *Client) RecentComments(ctx context.Context, since time.Time) ([]Comment, error) {
	return c.comments(ctx, 0, gh.IssueListCommentsOptions{Since: new(since.UTC())})
}

func (c *Client) comments(ctx context.Context, number int, options gh.IssueListCommentsOptions) ([]Comment, error) {
	return listAll(func(page gh.ListOptions) ([]*gh.IssueComment, *gh.Response, error) {
		options.ListOptions = page
		return c.api.Issues.ListComments(ctx, c.owner, c.name, number, &options)
	}, commentFrom)
}

// Comment adds a comment to a pull request.
func (c *Client) Comment(ctx context.Context, number int, body string) error {
	_, _, err := c.api.Issues.CreateComment(ctx, c.owner, c.name, number, &gh.IssueComment{Body: &body})
	return err
}

// EditComment replaces a comment's text.
func (c *Client) EditComment(ctx context.Context, id int64, body string) error {
	_, _, err := c.api.Issues.EditComment(ctx, c.owner, c.name, id, &gh.IssueComment{Body: &body})
	return err
}

// DeleteComment removes a comment.
func (c *Client) DeleteComment(ctx context.Context, id int64) error {
	_, err := c.api.Issues.DeleteComment(ctx, c.owner, c.name, id)
	return err
}

// An Event says that a comment was written or edited. Its text is left out,
// because the API has the present text.
type Event struct {
	Repository string
	Comment    int64 // 0 unless a comment was written or edited on a pull request
	Updated    time.Time
}

// ParseEvent reads the payload of an issue_comment event.
func ParseEvent(payload []byte) (Event, error) {
	var e gh.IssueCommentEvent
	if err := json.Unmarshal(payload, &e); err != nil {
		return Event{}, fmt.Errorf("not the JSON of an issue_comment event: %w", err)
	}
	event := Event{Repository: e.GetRepo().GetFullName()}
	hasNewText := e.GetAction() == "created" || e.GetAction() == "edited"
	if hasNewText && e.Issue != nil && e.Issue.IsPullRequest() {
		event.Comment = e.GetComment().GetID()
		event.Updated = e.GetComment().GetUpdatedAt().Time
	}
	return event, nil
}
