package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	fx "github.com/ci-analyser/ci-analyser/fixtures"
	"github.com/ci-analyser/ci-analyser/fixtures/fakegithub"
)

// recorder is a server that gives one answer, and keeps what it is sent.
func recorder(t *testing.T, answer string) (url string, received func() []string) {
	t.Helper()
	var mu sync.Mutex
	var bodies []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		bodies = append(bodies, string(body))
		fmt.Fprint(w, answer)
	}))
	t.Cleanup(server.Close)
	return server.URL, func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(bodies)
	}
}

func TestFromTheEmulatorToAnOpenedThenUpdatedPullRequest(t *testing.T) {
	t.Parallel()
	s := newSite(t, fx.Guilty.Tell)
	s.configure("")
	holds(t, s.ok("run"), "1 incident", "With --write: open a draft pull request", "+ image: quay.io/example/hypershift-operator:v0.1.60")
	if writes := s.github.Writes(); len(writes) > 0 {
		t.Fatalf("a dry run writes %v", writes)
	}

	s.set("GITHUB_TOKEN=" + fakegithub.Token)
	holds(t, s.ok("run", "--write"), "Done: open a draft pull request", "/pull/900")
	p := s.github.Pulls()[0]
	holds(t, p.Body, "a strong lead, but no proof", "admission webhook denied the request", "ReconciliationSucceeded")
	git := func(args ...string) string { return s.github.Git(p.Repository, args...) }
	if got, want := git("show", p.Branch+":"+fx.BumpOperator.File), git("show", "main~3:"+fx.BumpOperator.File); got != want {
		t.Errorf("the pushed file is %q, want %q", got, want)
	}
	if got := git("log", "--format=%an", "--name-only", "main.."+p.Branch); got != "example-bot\n\n"+fx.BumpOperator.File+"\n" {
		t.Errorf("the branch holds %q", got)
	}

	for _, want := range []string{"POST /issues/900/comments", "PATCH /issues/comments/1"} {
		s.github.Writes()
		holds(t, s.ok("run", "--write"), "nothing to write")
		build := s.night(fx.ReconcileError)
		s.ok("run", "--write")
		if writes := s.github.Writes(); !slices.Equal(writes, []string{want}) {
			t.Errorf("the writes are %v, want %s", writes, want)
		}
		holds(t, s.github.Comments(p.Number)[0], build.ID)
	}
}

func TestAPastedAddressIsEnough(t *testing.T) {
	t.Parallel()
	s := newSite(t, fx.Guilty.Tell)
	var got struct {
		Schema          int
		Build           struct{ Result, Commit string }
		Verdict, Action string
		Suspects        []struct{ Commit string }
		Patch           string
	}
	s.json(&got, "analyze", nightlyURL+"/?buildId=1#top")
	if got.Schema != 1 || got.Build.Result != "failure" || got.Build.Commit != s.fleet.Git("rev-parse", "main") {
		t.Errorf("the build is %+v, in schema %d", got.Build, got.Schema)
	}
	if got.Verdict != "suspects" || got.Action != "draft" || got.Suspects[0].Commit != s.fleet.Git("rev-parse", "main~2") {
		t.Errorf("the analysis is %+v", got)
	}
	s.fleet.Git("apply", s.write("revert.patch", got.Patch))
}

func TestAPullRequestsAddressGivesItsFailedJobs(t *testing.T) {
	t.Parallel()
	s := newSite(t, fx.Guilty.Tell)
	s.configure("")
	s.github.Git(fx.Repository, "branch", "typo", "main")
	pull := fakegithub.Pull{Number: 801, Author: "a-person", Repository: fx.Repository, Branch: "typo", Open: true}
	s.github.Add(pull)
	head := s.github.CommitTo(pull)
	address := s.github.URL + "/" + fx.Repository + "/pull/801/files"
	holds(t, s.ok("analyse", address), "No Prow job has failed on the head of #801")

	for context, outcome := range map[string]fx.Outcome{"ci/prow/e2e": fx.ReconcileError, "ci/prow/upgrade": fx.ReconcileError, "ci/prow/unit": fx.Pass} {
		build := s.fleet.Test(801, head, outcome)
		s.gcs.Upload(fx.Bucket, build.Dir, filepath.Join(s.fleet.Results, build.Dir))
		s.github.SetStatus(head, context, outcome.State, build.URL())
	}
	var got struct {
		Presubmit struct{ Cause string }
		OtherJobs []struct{} `json:"other_jobs"`
	}
	s.json(&got, "analyse", address)
	if got.Presubmit.Cause != "base-branch" || len(got.OtherJobs) != 1 {
		t.Errorf("the analysis is %+v", got)
	}
	_, stderr := s.exits(exitUsage, "analyse", nowhere+"/a/b/pull/1")
	holds(t, stderr, "set GITHUB_SERVER_URL")
}

func TestTheBotsKeysAsPeopleTypeThem(t *testing.T) {
	t.Parallel()
	s := newSite(t, fx.Guilty.Tell)
	s.configure("title_prefix: ' NO-JIRA:'\r\n")
	holds(t, s.ok("run"), "NO-JIRA: Revert the hypershift-operator image")
	s.configure("known: [{match: admission webhook, ticket: FLEET-1, until: 2999-01-01}]\n")
	if out := s.ok("run") + s.ok("analyse", nightlyURL); strings.Contains(out, "With --write") {
		t.Errorf("a known failure gets a pull request:\n%s", out)
	}
	for keys, want := range map[string]string{"experiments: -1\n": "cannot be negative", "title_prefix: " + strings.Repeat("x", 101) + "\n": "the limit is 100"} {
		s.configure(keys)
		_, stderr := s.exits(exitUsage, "run")
		holds(t, stderr, want)
	}
}

func TestAnalyseWritesForOneIncidentUnlessTheJobHasRecovered(t *testing.T) {
	t.Parallel()
	s := newSite(t, fx.Guilty.Tell)
	s.configure("")
	s.set("GITHUB_TOKEN_FILE=" + s.write("token", fakegithub.Token+"\r\n"))
	old := s.night(fx.ReconcileError)
	// The clone has a commit that was never pushed, which must stay out of the pull request.
	s.fleet.Land("Unpushed", fx.Document)
	s.ok("analyse", old.URL(), "--write", "--repo", s.fleet.Clone)
	p := s.github.Pulls()[0]
	if commits := s.github.Git(p.Repository, "rev-list", "--count", "main.."+p.Branch); commits != "1\n" {
		t.Errorf("the branch has %s commits", commits)
	}
	s.fleet.Git("checkout", "--quiet", "main~1")
	s.night(fx.Pass)
	s.ok("analyse", old.URL(), "--write")
	if pulls := s.github.Pulls(); len(pulls) != 1 || pulls[0].Open {
		t.Errorf("after a pass the pull requests are %+v", pulls)
	}
}

func TestRespondAnswersItsEvent(t *testing.T) {
	t.Parallel()
	s := newSite(t, fx.Guilty.Tell)
	s.configure("")
	number := s.github.Add(fakegithub.Pull{Author: "a-person", Open: true})
	id := s.github.Say(number, "example-approver", "/ci-analyser analyse "+nightlyURL)
	event := fmt.Sprintf(`{"action": "created", "issue": {"number": %d, "pull_request": {}}, "comment": {"id": %d}, "repository": {"full_name": %q}}`, number, id, fx.Repository)
	s.set("GITHUB_TOKEN="+fakegithub.Token, "GITHUB_EVENT_PATH="+s.write("event.json", event))
	holds(t, s.ok("respond"), "With --write: answer example-approver's analyse")
	s.ok("respond", "--write")
	s.ok("respond", "--write")
	if comments := s.github.Comments(number); len(comments) != 1 || len(s.github.Pulls()) != 1 {
		t.Fatalf("the replies are %q", comments)
	}
	holds(t, s.github.Comments(number)[0], "Test a draft revert of [#501]")
}

func TestOneJobsFailureDoesNotStopTheOthers(t *testing.T) {
	t.Parallel()
	s := newSite(t, fx.Guilty.Tell)
	s.configure("")
	s.write(defaultConfig, s.read(defaultConfig)+"  - url: gs://"+fx.Bucket+"/logs/mistyped\n")
	s.set("GITHUB_TOKEN=" + fakegithub.Token)
	stdout, stderr := s.exits(exitFailed, "run", "--write")
	holds(t, stdout, "1 unreadable", "Done: open a draft pull request")
	holds(t, stderr, "logs/mistyped", "check the job's name")
}

func TestPrivateTextReachesOnlyAPersonsTerminal(t *testing.T) {
	t.Parallel()
	const private = "admission webhook"
	s := newSite(t, fx.Guilty.Tell)
	slack, posted := recorder(t, "ok")
	model, asked := recorder(t, "{}")
	s.configure("gcs: {credentials: default}\nmodel: {name: any}\n")
	s.set("GITHUB_TOKEN="+fakegithub.Token, "SLACK_WEBHOOK_URL="+slack, "OPENAI_BASE_URL="+model,
		"ARTIFACTS="+filepath.Join(s.dir, "artifacts"), "GITHUB_STEP_SUMMARY="+filepath.Join(s.dir, "summary.md"))
	holds(t, s.ok("run", "--write", "--digest"), private)
	s.set("CI=true")
	for where, text := range map[string]string{
		"Slack": posted()[0], "GitHub": s.github.Pulls()[0].Body,
		"the artifact": s.read("artifacts/" + artifactName), "the summary": s.read("summary.md"),
		"a job's log": s.ok("run", "-o", "json") + s.ok("analyse", nightlyURL) + s.ok("timeline", nightlyURL),
	} {
		if strings.Contains(text, private) || !strings.Contains(text, "TestCreateCluster") {
			t.Errorf("%s gets:\n%s", where, text)
		}
	}
	if len(asked()) > 0 {
		t.Errorf("the model gets %s", asked())
	}
}

func TestTheDigestIsPostedOnlyByTheDailyRunThatMayWrite(t *testing.T) {
	t.Parallel()
	s := newSite(t, func(f *fx.Fleet) { f.Nights(fx.Pass) })
	slack, posted := recorder(t, "ok")
	s.configure("")
	s.set("GITHUB_TOKEN="+fakegithub.Token, "SLACK_WEBHOOK_URL="+slack+"/secret-path")
	s.ok("run", "--digest")
	s.ok("run", "--write")
	s.ok("run", "--write", "--digest")
	if len(posted()) != 1 {
		t.Fatalf("Slack got %q", posted())
	}
	holds(t, posted()[0], "no incident")
	s.set("SLACK_WEBHOOK_URL=" + nowhere + "/secret-path")
	if _, stderr := s.exits(exitFailed, "run", "--write", "--digest"); strings.Contains(stderr, "secret-path") {
		t.Errorf("the error is %s", stderr)
	}
}

func TestAGreenSweepCostsAListingOnceTheCacheIsWarm(t *testing.T) {
	t.Parallel()
	s := newSite(t, func(f *fx.Fleet) {
		f.Now = time.Now().AddDate(0, 0, -13)
		f.Nights(slices.Repeat([]fx.Outcome{fx.Pass}, 12)...)
	})
	s.write(defaultConfig, "jobs: [{url: "+nightlyURL+"}]")
	for _, most := range []int{40, 2} { // cold, then warm
		s.ok("run")
		if requests := len(s.gcs.Requests()); requests > most {
			t.Errorf("it takes %d requests, want at most %d", requests, most)
		}
	}
	s.night(fx.Quota)
	holds(t, s.ok("run"), "1 incident", "VpcLimitExceeded")
}

func TestTheTokenFollowsNoRedirectToAnotherHost(t *testing.T) {
	t.Parallel()
	s := newSite(t, func(f *fx.Fleet) { f.Nights(fx.Pass) })
	elsewhere, received := recorder(t, "{}")
	s.github.Intercept(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		http.Redirect(w, r, elsewhere, http.StatusTemporaryRedirect)
	})
	s.configure("")
	s.set("GITHUB_TOKEN=" + fakegithub.Token)
	if _, stderr := s.exits(exitFailed, "run", "--write"); len(received()) > 0 || !strings.Contains(stderr, "another host") {
		t.Errorf("the other host got %d requests, and the error is %s", len(received()), stderr)
	}
}
