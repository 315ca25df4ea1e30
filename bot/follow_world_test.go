package bot_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/overview"
	"github.com/ci-analyser/ci-analyser/bot"
	"github.com/ci-analyser/ci-analyser/bot/plan"
	fx "github.com/ci-analyser/ci-analyser/fixtures"
	"github.com/ci-analyser/ci-analyser/fixtures/fakegithub"
	"github.com/ci-analyser/ci-analyser/fixtures/fakejira"
	"github.com/ci-analyser/ci-analyser/fixtures/fakeslack"
	"github.com/ci-analyser/ci-analyser/fixtures/rig"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/gitops/github"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
	"github.com/ci-analyser/ci-analyser/prow"
	"github.com/ci-analyser/ci-analyser/slack"
	"github.com/ci-analyser/ci-analyser/tracker"
)

type interceptor = func(w http.ResponseWriter, r *http.Request, next http.Handler)

// A team is a fleet with a tracker on GitHub, another in Jira, and a channel. Each
// run follows its incidents on both trackers, so that every story is told of both.
type team struct {
	*fx.Fleet
	t       *testing.T
	bucket  rig.Bucket
	github  *fakegithub.Server
	jira    *fakejira.Server
	slack   *fakeslack.Server
	jobs    []history.Job
	limits  plan.Limits
	known   overview.Known
	reverts []bot.PullSummary

	// Runs share the sweep until a commit or a build is added.
	mu       sync.Mutex
	analyser *analyser.Analyser
	digest   overview.Digest
}

var (
	addVariable = fx.Edit{File: "terraform/network/main.tf", New: "\nvariable \"vault_role_arn\" {\n  type = string\n}\n"}
	addDefault  = fx.Edit{File: addVariable.File, Old: "vault_role_arn\" {\n", New: "vault_role_arn\" {\n  default = \"\"\n"}
	unset       = fx.Outcome{State: "failure", Provision: `Error: The root module input variable "vault_role_arn" is not set, and has no default value.`}
)

func newTeam(t *testing.T) *team {
	m := &team{Fleet: rig.Fleet(t), t: t, jira: fakejira.Start(t), slack: fakeslack.Start(t), limits: plan.DefaultLimits}
	m.jobs = []history.Job{{URL: rig.Address(fx.Nightly)}}
	m.bucket = rig.Bucket{Folder: prow.Folder(m.Results)}
	m.github = fakegithub.Start(t, fx.Repository, m.Clone, fakegithub.App)
	now := func() time.Time { return m.Now }
	m.github.SetClock(now)
	m.jira.Now, m.slack.Now = now, now
	return m
}

// brokenTeam returns one whose job has failed twice since #501 added a variable.
func brokenTeam(t *testing.T) *team {
	m := newTeam(t)
	m.Nights(fx.Pass, fx.Pass)
	m.Land("Back up the vault", addVariable)
	m.Nights(unset, unset)
	return m
}

func (m *team) intercept(f interceptor) {
	m.github.Intercept(f)
	m.jira.Intercept, m.slack.Intercept = f, f
}

func (m *team) sweep() (*analyser.Analyser, overview.Digest) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.digest.Time.Equal(m.Now) {
		m.analyser = rig.Analyser(m.t, m.bucket, gitops.Options{Location: m.Clone}, m.jobs...)
		m.digest = overview.Sweep(m.t.Context(), m.analyser, m.Now)
	}
	return m.analyser, m.digest.WithKnown(m.known)
}

// try follows the incidents on GitHub, and then in Jira and Slack.
func (m *team) try(ctx context.Context) (bot.FollowResult, error) {
	client, githubErr := github.Connect(ctx, m.github.URL, fakegithub.Token, fx.Repository)
	channel, slackErr := slack.Connect(ctx, m.slack.API, fakeslack.Token, fakeslack.Channel)
	jira, jiraErr := tracker.ConnectJira(ctx, tracker.JiraSettings{
		URL: "https://jira.example.com", APIURL: m.jira.URL, Email: fakejira.Email, Token: fakejira.Token,
		Project: fakejira.Project, Type: "Bug", Fields: map[string]any{fakejira.TeamField: "a-team"},
	})
	if err := errors.Join(githubErr, slackErr, jiraErr); err != nil {
		return bot.FollowResult{}, err
	}
	a, digest := m.sweep()
	task := bot.FollowTask{Digest: digest, Reverts: m.reverts, Write: true}
	onGitHub := bot.Follower{Analyser: a, Limits: m.limits, Tracker: tracker.GitHub{Client: client, Login: m.github.Bot.Login}, TrackerPlace: privacy.GitHub}
	inJira := bot.Follower{Analyser: a, Limits: m.limits, Tracker: jira, TrackerPlace: privacy.Jira, Slack: channel}
	first, githubErr := onGitHub.Run(ctx, task)
	result, jiraErr := inJira.Run(ctx, task)
	result.Actions = slices.Concat(first.Actions, result.Actions)
	return result, errors.Join(githubErr, jiraErr)
}

func (m *team) run() bot.FollowResult {
	m.t.Helper()
	result, err := m.try(m.t.Context())
	if err != nil {
		m.t.Fatal(err)
	}
	return result
}

// A seenTicket is what a reader of either tracker sees.
type seenTicket struct {
	Title, Description string
	Open               bool
	Comments           []string
}

// tickets returns those of each tracker.
func (m *team) tickets() map[string][]seenTicket {
	withoutMarker := func(text string) string { return markers.ReplaceAllString(text, "") }
	return map[string][]seenTicket{
		"GitHub": list.Map(m.github.Issues(), func(i fakegithub.Issue) seenTicket {
			return seenTicket{i.Title, withoutMarker(i.Body), i.Reason == "", list.Map(m.github.Comments(i.Number), withoutMarker)}
		}),
		"Jira": list.Map(m.jira.Issues(), func(i fakejira.Issue) seenTicket {
			return seenTicket{i.Summary, string(i.Description), i.Resolution == "", list.Map(i.Comments, func(c fakejira.Comment) string { return string(c.Body) })}
		}),
	}
}

// has checks that each tracker has that many tickets.
func (m *team) has(tickets int) {
	m.t.Helper()
	for name, seen := range m.tickets() {
		if len(seen) != tickets {
			m.t.Fatalf("%s has %d tickets, want %d: %+v", name, len(seen), tickets, seen)
		}
	}
}

// ticketIs checks each tracker's first ticket, and that its comments hold the texts, one each.
func (m *team) ticketIs(open bool, comments ...string) {
	m.t.Helper()
	for name, seen := range m.tickets() {
		if len(seen) == 0 || seen[0].Open != open || !slices.EqualFunc(seen[0].Comments, comments, strings.Contains) {
			m.t.Fatalf("%s has %+v, want open=%t with %q", name, seen, open, comments)
		}
	}
}

// replied checks that the channel has one thread, whose replies hold the texts, one each.
func (m *team) replied(replies ...string) {
	m.t.Helper()
	messages := m.slack.Messages()
	isReply := func(reply fakeslack.Message, text string) bool {
		return reply.Thread == messages[0].TS && strings.Contains(reply.Text(), text)
	}
	if len(messages) == 0 || !slices.EqualFunc(messages[1:], replies, isReply) {
		m.t.Fatalf("the channel has %q, want the replies %q", list.Map(messages, fakeslack.Message.Text), replies)
	}
}

// handle changes the first ticket of each tracker as a person would.
func (m *team) handle(onGitHub func(*fakegithub.Issue), inJira func(*fakejira.Issue)) {
	m.github.ChangeIssue(m.github.Issues()[0].Number, onGitHub)
	m.jira.Change(m.jira.Issues()[0].Key, inJira)
}

func (m *team) close(reason, resolution string) {
	m.handle(func(i *fakegithub.Issue) { i.Reason, i.Closed = reason, m.Now }, func(i *fakejira.Issue) { i.Resolution, i.Closed = resolution, m.Now })
}

// revert tells of a revert for the job's newest failure.
func (m *team) revert(number int, state string, draft bool) {
	_, digest := m.sweep()
	pull := overview.PullRequest{Number: number, URL: "https://github.example.com/pull/" + strconv.Itoa(number), State: state, Draft: draft}
	m.reverts = []bot.PullSummary{{PullRequest: pull, Builds: []string{digest.Incidents[0].Analysis.Build.ID}}}
}

// visible describes each tracker's first ticket, how many others are open, and the channel.
func (m *team) visible() string {
	var b strings.Builder
	for _, name := range []string{"GitHub", "Jira"} {
		tickets := m.tickets()[name]
		fmt.Fprintf(&b, "%+v\n%d others are open\n", tickets[0], len(list.Where(tickets[1:], func(t seenTicket) bool { return t.Open })))
	}
	for _, message := range m.slack.Messages() {
		fmt.Fprintf(&b, "broadcast=%t %s\n", message.Broadcast, message.Text())
	}
	return b.String()
}
