package main

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser/incident"
	"github.com/ci-analyser/ci-analyser/analyser/overview"
	fx "github.com/ci-analyser/ci-analyser/fixtures"
	"github.com/ci-analyser/ci-analyser/fixtures/fakegithub"
)

// guiltyLately is the guilty incident, moved so that its seven nights are just over.
func guiltyLately(f *fx.Fleet) {
	f.Now = time.Now().UTC().AddDate(0, 0, -8)
	fx.Guilty.Tell(f)
}

func TestAnIncidentFromItsPastedEntryToItsPullRequest(t *testing.T) {
	t.Parallel()
	s := newSite(t, guiltyLately)
	s.set("GITHUB_TOKEN=" + fakegithub.Token)
	s.configure("")
	_, entries, _ := strings.Cut(s.ok("incidents"), "\nknown:")
	known := "known:" + strings.Replace(entries, `ticket: ""`, "ticket: FLEET-9", 1)

	s.configure(known + "  - {match: no such error, until: 2099-01-01}\n")
	holds(t, s.ok("run", "--write"), "Known in nightly", "FLEET-9")
	holds(t, s.ok("doctor"), "matches 2 failed builds", `"no such error" matches nothing`)
	if writes := s.github.Writes(); len(writes) > 0 {
		t.Errorf("a known failure brought about %q", writes)
	}

	s.configure(regexp.MustCompile(`until: .*`).ReplaceAllString(known, "until: 1 Jan 2020"))
	holds(t, s.ok("run", "--write"), "Overdue: FLEET-9, due on 1 Jan 2020", "Done: open")
	var handover struct {
		Incidents []struct {
			State       incident.State
			Ticket      string
			PullRequest *overview.PullRequest `json:"pull_request"`
		}
	}
	s.json(&handover, "incidents")
	if len(handover.Incidents) != 2 {
		t.Fatalf("the incidents are %+v", handover.Incidents)
	}
	open, recovered := handover.Incidents[0], handover.Incidents[1]
	if open.Ticket != "FLEET-9" || open.PullRequest == nil || open.PullRequest.State != "open" {
		t.Errorf("the open incident is %+v", open)
	}
	if recovered.State != incident.Recovered || recovered.PullRequest != nil {
		t.Errorf("the quota's incident is %+v", recovered)
	}
}

func TestABucketThatHangsLeavesTimeForGitHub(t *testing.T) {
	s := newSite(t, guiltyLately)
	s.set("GITHUB_TOKEN=" + fakegithub.Token)
	s.configure("")
	s.write(defaultConfig, s.read(defaultConfig)+"  - url: gs://"+fx.Bucket+"/logs/hanging\n")
	s.gcs.Intercept(func(request string) int {
		if strings.Contains(request, "hanging") {
			<-t.Context().Done()
		}
		return 0
	})
	stdout, stderr := s.exits(exitFailed, "run", "--write", "--timeout", "12s")
	holds(t, stdout+stderr, "1 unreadable", "kept for GitHub", "Left alone: the incident of nightly")
	if pulls := s.github.Pulls(); len(pulls) > 0 { // the other job's builds may clear the change
		t.Errorf("there are %d pull requests:\n%s%s", len(pulls), stdout, stderr)
	}
}
