package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/ci-analyser/ci-analyser/bot"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
	"github.com/ci-analyser/ci-analyser/slack"
	"github.com/ci-analyser/ci-analyser/tracker"
)

// ErrNoCredentials reports a service that is configured, and whose variables are not set.
var ErrNoCredentials = errors.New("not set")

// Tracker connects to the configured tracker. It returns nil if there is none.
func (a *App) Tracker(ctx context.Context) (tracker.Tracker, error) {
	switch t := a.Config.Tickets; t.Tracker {
	case privacy.GitHub:
		if a.Secrets.GitHub == "" {
			return nil, fmt.Errorf("tickets need GITHUB_TOKEN, which is %w", ErrNoCredentials)
		}
		client, err := a.Connect(ctx)
		if err != nil {
			return nil, err
		}
		login, err := client.Login(ctx, a.Config.Login)
		if err != nil {
			return nil, err
		}
		return tracker.GitHub{Client: client, Login: login, Labels: t.Labels}, nil
	case privacy.Jira:
		if a.Secrets.JiraEmail == "" || a.Secrets.JiraToken == "" {
			return nil, fmt.Errorf("tickets need JIRA_EMAIL and JIRA_API_TOKEN, of which one is %w", ErrNoCredentials)
		}
		jira, err := tracker.ConnectJira(ctx, tracker.JiraSettings{
			URL: t.URL, APIURL: t.APIURL, Email: a.Secrets.JiraEmail, Token: a.Secrets.JiraToken,
			Project: t.Project, Type: cmp.Or(t.Type, "Bug"), Labels: t.Labels, Fields: t.Fields,
		})
		if err != nil {
			return nil, err
		}
		return jira, nil
	}
	return nil, nil
}

// Slack connects to the configured channel. It returns nil if there is none.
func (a *App) Slack(ctx context.Context) (*slack.Client, error) {
	switch {
	case a.Config.Slack.Channel == "":
		return nil, nil
	case a.Secrets.SlackBot == "":
		return nil, fmt.Errorf("slack.channel needs SLACK_BOT_TOKEN, which is %w", ErrNoCredentials)
	}
	return slack.Connect(ctx, cmp.Or(strings.TrimSpace(os.Getenv("SLACK_API_URL")), slack.PublicAPI), a.Secrets.SlackBot, a.Config.Slack.Channel)
}

// Follower returns one for the services that it can connect to. unset names those that
// lack their credentials, and err has the failures of the others.
func (a *App) Follower(ctx context.Context) (follower *bot.Follower, unset, err error) {
	tickets, trackerErr := a.Tracker(ctx)
	channel, slackErr := a.Slack(ctx)
	for _, problem := range []error{trackerErr, slackErr} {
		if errors.Is(problem, ErrNoCredentials) {
			unset = errors.Join(unset, problem)
		} else {
			err = errors.Join(err, problem)
		}
	}
	return &bot.Follower{Analyser: a.Analyser, Limits: a.Config.Limits, Tracker: tickets, TrackerPlace: a.Config.Tickets.Tracker, Slack: channel}, unset, err
}
