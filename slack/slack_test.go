package slack_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser/overview"
	"github.com/ci-analyser/ci-analyser/fixtures/fakeslack"
	"github.com/ci-analyser/ci-analyser/report"
	"github.com/ci-analyser/ci-analyser/slack"
)

func TestOnlyTheBotsOwnMarkedMessagesAreFoundAgain(t *testing.T) {
	server := fakeslack.Start(t)
	client, err := slack.Connect(t.Context(), server.API+"/", fakeslack.Token, fakeslack.Channel)
	if err != nil {
		t.Fatal(err)
	}
	content := report.Slack(overview.Digest{}, nil, nil)
	post := func(p slack.Post) (id string) {
		t.Helper()
		p.Content = content
		if err := client.Post(t.Context(), p); err != nil {
			t.Fatal(err)
		}
		messages := server.Messages()
		return messages[len(messages)-1].TS
	}
	now := time.Now()
	server.Now = func() time.Time { return now.AddDate(0, 0, -2) }
	post(slack.Post{Marker: "too old"})
	server.Now = time.Now
	parent := post(slack.Post{Marker: "first"})
	reply := post(slack.Post{Marker: "reply", Thread: parent, Broadcast: true})
	post(slack.Post{})
	for range 3 {
		server.Add(fakeslack.Message{BotID: "B2", Metadata: server.Messages()[1].Metadata})
	}
	if err := client.Update(t.Context(), parent, slack.Post{Content: content, Marker: "edited"}); err != nil {
		t.Fatal(err)
	}

	if threads, err := client.Threads(t.Context(), now.AddDate(0, 0, -1)); err != nil || len(threads) != 1 || threads[0].Marker != "edited" {
		t.Errorf("the threads are %v, %v", threads, err)
	}
	if replies, err := client.Replies(t.Context(), parent); err != nil || len(replies) != 1 || replies[0].ID != reply {
		t.Errorf("the replies are %v, %v", replies, err)
	}
	server.EditsClosed = true
	if err := client.Update(t.Context(), parent, slack.Post{Content: content}); !errors.Is(err, slack.ErrTooOldToEdit) {
		t.Errorf("a refused edit gives %v", err)
	}
}

func TestAWrongSetupSaysWhatToChange(t *testing.T) {
	server := fakeslack.Start(t)
	if _, err := slack.Connect(t.Context(), server.API, "mistyped", fakeslack.Channel); err == nil || !strings.Contains(err.Error(), "check SLACK_BOT_TOKEN") {
		t.Errorf("a wrong token gives %v", err)
	}
	client, err := slack.Connect(t.Context(), server.API, fakeslack.Token, "C404")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := client.Threads(t.Context(), time.Now()); err == nil || !strings.Contains(err.Error(), "slack.channel") {
		t.Errorf("a wrong channel gives %v", err)
	}
}
