package tracker_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	fx "github.com/ci-analyser/ci-analyser/fixtures"
	"github.com/ci-analyser/ci-analyser/fixtures/fakegithub"
	"github.com/ci-analyser/ci-analyser/fixtures/fakejira"
	"github.com/ci-analyser/ci-analyser/fixtures/gittest"
	"github.com/ci-analyser/ci-analyser/fixtures/rig"
	"github.com/ci-analyser/ci-analyser/gitops/github"
	"github.com/ci-analyser/ci-analyser/report"
	"github.com/ci-analyser/ci-analyser/tracker"
)

// A service is a tracker, with what other people and the service itself can do to it.
type service struct {
	tracker.Tracker
	addOthers func()
	decline   func(key string)
	// unlist leaves a ticket out of the service's list or search.
	unlist func(key string)
}

func startGitHub(t *testing.T) service {
	server := fakegithub.Start(t, fx.Repository, gittest.New(t).Dir, fakegithub.App)
	client, err := github.Connect(t.Context(), server.URL, fakegithub.Token, fx.Repository)
	check(t, err)
	change := func(key string, edit func(*fakegithub.Issue)) {
		number, _ := strconv.Atoi(key[1:])
		server.ChangeIssue(number, edit)
	}
	return service{
		Tracker: tracker.GitHub{Client: client, Login: server.Bot.Login, Labels: []string{"ci-failure"}},
		addOthers: func() {
			server.AddIssue(fakegithub.Issue{Author: "somebody", Body: "first"})
			server.Add(fakegithub.Pull{Author: server.Bot.Login, Body: "first"})
		},
		decline: func(key string) { change(key, func(i *fakegithub.Issue) { i.Reason = "not_planned" }) },
		unlist:  func(key string) { change(key, func(i *fakegithub.Issue) { i.Unlisted = true }) },
	}
}

func connectJira(t *testing.T, server *fakejira.Server) *tracker.Jira {
	jira, err := tracker.ConnectJira(t.Context(), tracker.JiraSettings{
		URL: "https://jira.example.com/", APIURL: server.URL, Email: fakejira.Email, Token: fakejira.Token,
		Project: fakejira.Project, Type: "Bug", Labels: []string{"ci-failure"}, Fields: map[string]any{fakejira.TeamField: "a-team"},
	})
	check(t, err)
	return jira
}

func startJira(t *testing.T) service {
	server := fakejira.Start(t)
	return service{
		Tracker: connectJira(t, server),
		addOthers: func() {
			server.Add(fakejira.Issue{Creator: "somebody"})
			server.Add(fakejira.Issue{Creator: "somebody", Hidden: true})
		},
		decline: func(key string) { server.Change(key, func(i *fakejira.Issue) { i.Resolution = "Won't Do" }) },
		unlist:  func(key string) { server.Change(key, func(i *fakejira.Issue) { i.Unindexed = true }) },
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func marked(marker string) tracker.Text {
	return tracker.Text{Marker: marker, Body: report.Note(report.Say("Some text."))}
}

func eachService(t *testing.T, test func(*testing.T, service)) {
	t.Run("GitHub", func(t *testing.T) { test(t, startGitHub(t)) })
	t.Run("Jira", func(t *testing.T) { test(t, startJira(t)) })
}

func TestATicketKeepsItsMarkersAndItsState(t *testing.T) {
	eachService(t, func(t *testing.T, s service) {
		ctx := t.Context()
		created, err := s.Create(ctx, "A failure", marked("first"))
		check(t, err)
		key := created.Key
		expect := func(open, notPlanned bool) {
			t.Helper()
			got, err := s.Ticket(ctx, key)
			check(t, err)
			if got.Open != open || got.NotPlanned != notPlanned || got.URL != created.URL || !strings.HasPrefix(got.Marker, "second") || got.Created.IsZero() {
				t.Errorf("the ticket is %+v", got)
			}
		}
		check(t, s.Edit(ctx, key, marked("second")))
		check(t, s.SetOpen(ctx, key, false))
		expect(false, false)
		check(t, s.SetOpen(ctx, key, true))
		expect(true, false)
		s.decline(key)
		expect(false, true)

		check(t, s.Comment(ctx, key, marked("a comment")))
		check(t, s.Comment(ctx, key, marked("another")))
		comments, err := s.Comments(ctx, key)
		if err != nil || len(comments) != 2 || !strings.HasPrefix(comments[0].Marker, "a comment") {
			t.Fatalf("the comments are %q, %v", comments, err)
		}
		for range 2 {
			check(t, s.DeleteComment(ctx, key, comments[1].ID))
		}
		if left, err := s.Comments(ctx, key); err != nil || !slices.Equal(left, comments[:1]) {
			t.Errorf("the comments that are left are %q, %v", left, err)
		}
	})
}

func TestTheLatestTicketsAreFoundWhenTheListLacksThem(t *testing.T) {
	eachService(t, func(t *testing.T, s service) {
		var last tracker.Ticket
		for i := range 6 {
			s.addOthers()
			var err error
			last, err = s.Create(t.Context(), "A failure", marked(fmt.Sprint(i)))
			check(t, err)
		}
		s.unlist(last.Key)
		isLast := func(ticket tracker.Ticket) bool { return ticket.Key == last.Key }
		if listed, err := s.Tickets(t.Context()); err != nil || len(listed) != 5 || slices.ContainsFunc(listed, isLast) {
			t.Errorf("the list is %+v, %v", listed, err)
		}
		if latest, err := s.Latest(t.Context()); err != nil || len(latest) > 6 || !slices.ContainsFunc(latest, isLast) {
			t.Errorf("the latest are %+v, %v", latest, err)
		}
	})
}

func TestAnExpiredJiraTokenIsNotTakenForAnEmptyProject(t *testing.T) {
	server := fakejira.Start(t)
	jira := connectJira(t, server)
	server.Expired = true
	if _, err := jira.Tickets(t.Context()); err == nil || !strings.Contains(err.Error(), "has expired") {
		t.Errorf("the search gives %v", err)
	}
}

func TestJiraAcceptsAnyReportAndShowsLogsAsText(t *testing.T) {
	server := fakejira.Start(t)
	jira := connectJira(t, server)
	const markup = "[~admin] {code} @here"
	logged := report.Note(report.Line{report.Code(markup + " password=hunter2hunter2"), report.Link("a link", "javascript:alert(1)"), {}})
	tooLong := report.Note(report.Say("%s", strings.Repeat("<long> ", 4000)))
	body := logged.Then(tooLong).Then(report.Analysis(rig.Tell(t, fx.Guilty.Tell)))
	_, err := jira.Create(t.Context(), "A failure", tracker.Text{Body: body})
	check(t, err)
	description := string(server.Issues()[0].Description)
	for part, wanted := range map[string]bool{`"text":"` + markup: true, "admission webhook": true, "left out": true, "hunter2": false, "javascript:": false} {
		if strings.Contains(description, part) != wanted {
			t.Errorf("holding %q should be %v in %s", part, wanted, description)
		}
	}
}

func TestJirasCheckNamesWhatANewIssueLacks(t *testing.T) {
	jira := connectJira(t, fakejira.Start(t))
	check(t, jira.Check(t.Context()))
	jira.Fields = nil
	if err := jira.Check(t.Context()); err == nil || !strings.HasSuffix(err.Error(), "tickets.fields needs "+fakejira.TeamField) {
		t.Errorf("a missing field gives %v", err)
	}
	jira.Type = "Defect"
	if err := jira.Check(t.Context()); err == nil || !strings.Contains(err.Error(), "Defect") {
		t.Errorf("a wrong type gives %v", err)
	}
}
