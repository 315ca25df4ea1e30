package main

import (
	"strings"
	"testing"

	fx "github.com/ci-analyser/ci-analyser/fixtures"
	"github.com/ci-analyser/ci-analyser/fixtures/fakemodel"
)

// blamesTheNetwork is a conclusion about the incident fx.Guilty, which disagrees with the rules.
func blamesTheNetwork(confidence string) fakemodel.Reply {
	return fakemodel.Reply{{Tool: "conclude", Arguments: map[string]any{
		"cause": "outside", "confidence": confidence, "summary": "The webhook's network is down.", "next": "Call the network team.",
		"evidence": []any{map[string]string{"path": "build/artifacts/nightly/e2e/build-log.txt", "quote": "admission webhook denied the request"}},
	}}}
}

func TestAnalyseAsksAModelOnceAndOverrulesNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t, fx.Guilty.Tell)
	model := fakemodel.Start(t, blamesTheNetwork("high"))
	s.set("OPENAI_BASE_URL="+model.URL, "OPENAI_API_KEY=a-key-in-the-environment")
	type decision struct{ Verdict, Action, Patch string }
	var off, on decision
	s.json(&off, "analyse", nightlyURL)
	s.exits(exitUsage, "analyse", nightlyURL, "--hint", "it began at noon")
	s.configure("model: {name: any, timeout: 60s, max_tokens: 4000, legacy_limit: true}\n")
	holds(t, s.ok("analyse", nightlyURL, "--show-prompt"), "conclude", "admission webhook", `"max_tokens": 4000`)
	if len(model.Requests()) > 0 {
		t.Fatal("the model was asked")
	}

	s.json(&on, "analyse", nightlyURL)
	if on != off {
		t.Errorf("with the model it decides %+v, without it %+v", on, off)
	}
	text := s.ok("analyse", nightlyURL)
	holds(t, text, "What the model found", "from the model: Call the network team.", "points elsewhere")
	if !strings.HasPrefix(text, "Model") || len(model.Requests()) != 1 {
		t.Errorf("after %d requests the report is:\n%s", len(model.Requests()), text)
	}

	model.Play(blamesTheNetwork("low"))
	text = s.ok("analyse", nightlyURL, "--hint", "it began at noon")
	holds(t, text, "The model's guess")
	holds(t, model.Requests()[0], "it began at noon")
	if !strings.HasPrefix(text, "Failed") {
		t.Errorf("a guess opens the report:\n%s", text)
	}
	model.Play()
	holds(t, s.ok("analyse", nightlyURL, "--hint", "look again"), "Test a draft revert of #501", "No new diagnosis: the model's endpoint answered 503")
}

func TestABacktestShowsTheModelOnlyWhatExistedThen(t *testing.T) {
	t.Parallel()
	s := newSite(t, func(f *fx.Fleet) {
		fx.Guilty.Tell(f)
		f.Land("Undo the bump at last", fx.BumpOperator.Undone())
		f.Nights(fx.Pass, fx.Pass)
	})
	model := fakemodel.Start(t, fakemodel.Reply{{Tool: "log"}}, blamesTheNetwork("medium"))
	s.set("OPENAI_BASE_URL=" + model.URL)
	s.configure("model: {name: any}\nlimits: {investigations_per_run: 0}\n")
	text := strings.Join(strings.Fields(s.ok("backtest", "--investigate")), " ")
	holds(t, text, "diagnosed 1 of 2 incidents, with 6000 tokens", "The webhook's network is down", "Undo the bump at last", "No diagnosis: the evidence did not bear out")
	if sent := strings.Join(model.Requests(), ""); !strings.Contains(sent, "Release ledger-api") || strings.Contains(sent, "Undo the bump") {
		t.Errorf("the model got %s", sent)
	}
}

func TestARunWithNoCachePaysForAnIncidentOnce(t *testing.T) {
	t.Parallel()
	s := newSite(t, guiltyLately)
	model := fakemodel.Start(t, blamesTheNetwork("medium"))
	jira, slack, keys := withJiraAndSlack(t, s)
	s.set("OPENAI_BASE_URL=" + model.URL)
	withNoCache := func(requests int, args ...string) string {
		t.Helper()
		s.set("XDG_CACHE_HOME=" + t.TempDir())
		text := s.ok(args...)
		if len(model.Requests()) != requests {
			t.Fatalf("after %q the model has had %d requests, want %d", args, len(model.Requests()), requests)
		}
		return strings.Join(strings.Fields(text), " ")
	}
	const said = "network is down"

	s.configure("model: {name: any}\nopen_reverts: false\n")
	withNoCache(0, "run", "--digest")
	holds(t, withNoCache(1, "run", "--write", "--digest"), said)

	s.configure(keys + "model: {name: any}\nopen_reverts: false\n")
	withNoCache(2, "run", "--write")
	holds(t, string(jira.Issues()[0].Description), said)
	holds(t, slack.Messages()[0].Text(), said)
	if again := withNoCache(2, "run", "--write", "--digest"); !strings.Contains(again, said) || strings.Contains(again, "Tickets and threads") {
		t.Errorf("with nothing new it says: %s", again)
	}
	holds(t, withNoCache(2, "incidents", "-o", "json"), said)
}

func TestATicketKeepsPrivateWordsThatItsMarkerMayNot(t *testing.T) {
	t.Parallel()
	s := newSite(t, guiltyLately)
	model := fakemodel.Start(t, blamesTheNetwork("medium"))
	jira, _, keys := withJiraAndSlack(t, s)
	s.set("OPENAI_BASE_URL=" + model.URL)
	s.configure(keys + "model: {name: any}\ngcs: {credentials: default}\npublish_private: [model, jira]\n")
	s.ok("run", "--write")
	if again := s.ok("run", "--write"); strings.Contains(again, "network is down") || len(model.Requests()) != 1 {
		t.Errorf("after %d requests, a later run says:\n%s", len(model.Requests()), again)
	}
	holds(t, string(jira.Issues()[0].Description), "network is down")
	if body := s.github.Pulls()[0].Body; strings.Contains(body, "network is down") || !strings.Contains(body, "blames something outside") {
		t.Errorf("the pull request says:\n%s", body)
	}
	holds(t, s.ok("analyse", nightlyURL, "--show-prompt"), "admission webhook")
	s.set("CI=true")
	s.exits(exitFailed, "analyse", nightlyURL, "--show-prompt")
}
