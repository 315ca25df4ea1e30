package tracker

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/ci-analyser/ci-analyser/gitops/github"
	"github.com/ci-analyser/ci-analyser/internal/inert"
)

// maxMarkdown is GitHub's limit on a body.
const maxMarkdown = 65536

// GitHub is the [Tracker] of a repository's issues.
type GitHub struct {
	Client *github.Client
	// Login is the bot's account, and Labels go on each new issue.
	Login  string
	Labels []string
}

// Tickets lists the issues by their creator.
func (g GitHub) Tickets(ctx context.Context) ([]Ticket, error) {
	issues, err := g.Client.IssuesBy(ctx, g.Login)
	return g.own(issues), err
}

// Latest picks the bot's from the issues that were updated last.
func (g GitHub) Latest(ctx context.Context) ([]Ticket, error) {
	issues, err := g.Client.RecentIssues(ctx)
	return g.own(issues), err
}

func (g GitHub) own(issues []github.Issue) []Ticket {
	var tickets []Ticket
	for _, issue := range issues {
		if strings.EqualFold(issue.Author, g.Login) {
			tickets = append(tickets, ticketOf(issue))
		}
	}
	return tickets
}

func ticketOf(issue github.Issue) Ticket {
	return Ticket{
		Key: fmt.Sprint("#", issue.Number), URL: issue.URL, Marker: issue.Body,
		Open: issue.Open, Assigned: issue.Assigned, Created: issue.Created, Closed: issue.Closed,
		NotPlanned: !issue.Open && (issue.Reason == "not_planned" || issue.Reason == "duplicate"),
	}
}

// issueNumber reads a key that [ticketOf] wrote.
func issueNumber(key string) int {
	number, _ := strconv.Atoi(strings.TrimPrefix(key, "#"))
	return number
}

func (t Text) markdown() string {
	return t.Marker + "\n" + t.Body.Markdown(maxMarkdown-len(t.Marker)-1)
}

// Ticket implements [Tracker].
func (g GitHub) Ticket(ctx context.Context, key string) (Ticket, error) {
	issue, err := g.Client.Issue(ctx, issueNumber(key))
	return ticketOf(issue), err
}

// Create implements [Tracker].
func (g GitHub) Create(ctx context.Context, title string, description Text) (Ticket, error) {
	issue, err := g.Client.CreateIssue(ctx, inert.GitHub(title), description.markdown(), g.Labels)
	return ticketOf(issue), err
}

// Edit implements [Tracker].
func (g GitHub) Edit(ctx context.Context, key string, description Text) error {
	return g.Client.EditIssue(ctx, issueNumber(key), description.markdown())
}

// SetOpen implements [Tracker].
func (g GitHub) SetOpen(ctx context.Context, key string, open bool) error {
	return g.Client.SetIssueOpen(ctx, issueNumber(key), open)
}

// Comments implements [Tracker].
func (g GitHub) Comments(ctx context.Context, key string) ([]Comment, error) {
	comments, err := g.Client.Comments(ctx, issueNumber(key))
	var own []Comment
	for _, c := range comments {
		if strings.EqualFold(c.Author.Login, g.Login) {
			own = append(own, Comment{ID: fmt.Sprint(c.ID), Marker: c.Body})
		}
	}
	return own, err
}

// Comment implements [Tracker].
func (g GitHub) Comment(ctx context.Context, key string, comment Text) error {
	return g.Client.Comment(ctx, issueNumber(key), comment.markdown())
}

// DeleteComment implements [Tracker].
func (g GitHub) DeleteComment(ctx context.Context, _, id string) error {
	number, _ := strconv.ParseInt(id, 10, 64)
	if err := g.Client.DeleteComment(ctx, number); !github.Refused(err) {
		return err
	}
	return nil
}

// Check implements [Tracker].
func (g GitHub) Check(ctx context.Context) error {
	enabled, err := g.Client.HasIssues(ctx)
	if err == nil && !enabled {
		return errors.New("issues are turned off in the settings of " + g.Client.Name())
	}
	return err
}
