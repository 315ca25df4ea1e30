package main

import (
	"fmt"
	"strings"
	"testing"

	fx "github.com/ci-analyser/ci-analyser/fixtures"
	"github.com/ci-analyser/ci-analyser/fixtures/fakegithub"
	"github.com/ci-analyser/ci-analyser/fixtures/fakejira"
	"github.com/ci-analyser/ci-analyser/fixtures/fakeslack"
)

// withJiraAndSlack points a site at both, and returns the keys that configure them.
func withJiraAndSlack(t *testing.T, s site) (*fakejira.Server, *fakeslack.Server, string) {
	jira, slack := fakejira.Start(t), fakeslack.Start(t)
	s.set("GITHUB_TOKEN="+fakegithub.Token, "JIRA_EMAIL="+fakejira.Email, "JIRA_API_TOKEN="+fakejira.Token, "SLACK_BOT_TOKEN="+fakeslack.Token, "SLACK_API_URL="+slack.API)
	return jira, slack, fmt.Sprintf("slack: {channel: %s}\ntickets: {tracker: Jira, url: 'https://jira.example.com/', api_url: '%s', project: fleet, fields: {%s: {id: a-team}}}\n",
		fakeslack.Channel, jira.URL, fakejira.TeamField)
}

func TestAnIncidentsTicketThreadAndRevertAreLinkedEverywhere(t *testing.T) {
	t.Parallel()
	const private, ticketURL = "admission webhook", "https://jira.example.com/browse/FLEET-1"
	s := newSite(t, guiltyLately)
	jira, slack, keys := withJiraAndSlack(t, s)
	s.configure(keys + "gcs: {credentials: default}\npublish_private: [slack]\n")
	s.set("CI=true")
	planned := s.ok("run")
	holds(t, planned, "With --write: file a ticket", "Ticket: ", "With --write: start a thread")
	if strings.Contains(planned, private) || len(jira.Issues())+len(slack.Messages()) > 0 {
		t.Fatalf("a dry run has written, or shows private text:\n%s", planned)
	}

	s.ok("run", "--write", "--digest")
	ticket, messages := jira.Issues()[0], slack.Messages()
	if len(messages) != 2 || strings.Contains(ticket.Summary+string(ticket.Description), private) {
		t.Fatalf("the channel has %+v, and the ticket is %s", messages, ticket.Description)
	}
	holds(t, string(ticket.Description), "TestCreateCluster", "/pull/900")
	holds(t, messages[0].Text(), private, ticketURL, "/pull/900")
	holds(t, messages[1].Text(), ticketURL, "/archives/"+fakeslack.Channel+"/p"+strings.ReplaceAll(messages[0].TS, ".", ""))
	holds(t, s.ok("incidents"), ticketURL)
	holds(t, s.ok("analyse", nightlyURL), ticketURL, "does not check whether the revert is open")
	_, stderr := s.exits(exitDone, "analyse", nightlyURL, "--write")
	holds(t, stderr, "only to pull requests")
	if again := s.ok("run", "--write"); strings.Contains(again, "Tickets and threads") {
		t.Errorf("with nothing new it says:\n%s", again)
	}
}

func TestDoctorChecksTheTrackerAndTheChannel(t *testing.T) {
	t.Parallel()
	s := newSite(t, func(f *fx.Fleet) { f.Nights(fx.Pass) })
	_, _, keys := withJiraAndSlack(t, s)
	s.configure(keys)
	holds(t, s.ok("doctor"), "holds 0 tickets", "can read "+fakeslack.Channel)

	s.configure(strings.NewReplacer(fakejira.TeamField, "customfield_1", fakeslack.Channel, "C404").Replace(keys))
	stdout, _ := s.exits(exitFailed, "doctor")
	holds(t, stdout, "tickets.fields needs "+fakejira.TeamField, "channel_not_found")

	s.set("JIRA_API_TOKEN=", "SLACK_BOT_TOKEN=")
	_, stderr := s.exits(exitDone, "run")
	holds(t, stderr, "The plan leaves out", "JIRA_API_TOKEN", "SLACK_BOT_TOKEN")
	_, stderr = s.exits(exitFailed, "run", "--write")
	holds(t, stderr, "JIRA_API_TOKEN", "SLACK_BOT_TOKEN")

	for keys, complaint := range map[string]string{
		"slack: {channel: '#ci-failures'}":                                       "the channel's id",
		"tickets: {tracker: gitlab}":                                             "github or jira",
		"tickets: {project: FLEET}":                                              "need tracker: jira",
		"tickets: {tracker: jira, url: example.atlassian.net, project: FLEET}":   "tickets.url",
		"tickets: {tracker: jira, url: 'https://jira.example.com', project: ''}": "a project's key",
	} {
		s.configure(keys + "\n")
		_, stderr := s.exits(exitUsage, "doctor")
		holds(t, stderr, complaint)
	}
}
