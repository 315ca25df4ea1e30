package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ci-analyser/ci-analyser/app"
	fx "github.com/ci-analyser/ci-analyser/fixtures"
	"github.com/ci-analyser/ci-analyser/fixtures/fakegithub"
	"github.com/ci-analyser/ci-analyser/fixtures/fakemodel"
	"github.com/ci-analyser/ci-analyser/gitops/github"
	"github.com/ci-analyser/ci-analyser/report"
)

func TestANewTeamsFirstSteps(t *testing.T) {
	t.Parallel()
	s := newSite(t, fx.Guilty.Tell)
	holds(t, s.ok("init", s.night(fx.ReconcileError).URL()), "Wrote ci-analyser.yaml, with 1 job")
	written := s.read(defaultConfig)
	holds(t, written, "repository: "+fx.Repository, nightlyURL+`"`)
	s.exits(exitFailed, "init", nightlyURL)
	if s.read(defaultConfig) != written {
		t.Error("init overwrote the configuration")
	}
	holds(t, s.ok("doctor"), "✓ job 1", "GITHUB_TOKEN is not set")
	holds(t, s.ok("backtest"), "1 proposed: 0 supported, 0 wrong, 1 unknown", "1. Open in nightly", "3 of the 8 builds of nightly", "(2 builds): suspects, with a draft", "infrastructure")

	s.set("GITHUB_TOKEN=" + fakegithub.Token)
	s.write(defaultConfig, strings.Replace(written, `# paths: ["argocd/**", "terraform/**"]`, `paths: [argocd, "Terraform/**"]`, 1)+"model: {name: any}\n")
	stdout, _ := s.exits(exitFailed, "doctor")
	holds(t, stdout, "argocd matches 3 files", "✗ paths of job 1: Terraform/**", "example-bot cannot push", "Fix: Fork the repository", "✗ model")
	s.configure("")
	holds(t, s.ok("doctor"), "✓ fork", "✓ token's rights")
	if len(s.github.Writes()) > 0 {
		t.Error("doctor wrote something")
	}
}

func TestInitTakesSeveralJobsAndOffersTheRest(t *testing.T) {
	t.Parallel()
	s := newSite(t, func(f *fx.Fleet) {
		for _, bucket := range []string{"dumps-b", "dumps-a", "dumps-b"} {
			f.Nights(fx.Outcome{State: "failure", Provision: "aws s3 cp s3://" + bucket + "/dump.tar.gz .\nerror: the cluster never became ready"})
		}
		f.Nights(fx.Pass)
		for _, job := range []string{"europe", "upgrade"} {
			f.Run(strings.Replace(fx.Nightly, "nightly", job, 1), fx.Pass)
		}
		f.Run("periodic-ci-example-org-other-main-nightly", fx.Pass)
	})
	s.gcs.Put(fx.Bucket, "pr-logs/directory/"+fx.Presubmit+"/latest-build.txt", []byte("1"))
	s.github.Add(fakegithub.Pull{Title: "FLEET-12: Raise the quota", Author: "example-dev", MergeCommit: s.fleet.Git("rev-parse", "HEAD")})
	holds(t, s.ok("init", nightlyURL, strings.Replace(nightlyURL, "nightly", "europe", 1), nightlyURL+"/"),
		"with 2 jobs", `title_prefix to "NO-JIRA: "`, "1 other periodic, 1 presubmit")

	offers := regexp.MustCompile(`(?m)^( *)# (- url:|presubmit:|registries:|sources:|dumps:|  - |    images:)`)
	setup, err := app.Load(app.Options{ConfigPath: s.write("accepted.yaml", offers.ReplaceAllString(s.read(defaultConfig), "$1$2"))})
	c := setup.Config
	if err != nil {
		t.Fatalf("with every offer taken: %v\n%s", err, s.read("accepted.yaml"))
	}
	if len(c.Jobs) != 3 || !strings.HasSuffix(c.Jobs[2].URL, "-upgrade") || c.Jobs[0].Presubmit != "on-demand" {
		t.Errorf("the jobs are %+v", c.Jobs)
	}
	if got := fmt.Sprint(c.Dumps); got != "[{[dumps-a] } {[dumps-b] }]" {
		t.Errorf("the dumps are %s", got)
	}
	if c.TitlePrefix != "NO-JIRA: " || !slices.Contains(c.Registries, "quay.io") || len(c.Sources) != 1 {
		t.Errorf("the configuration is:\n%s", s.read(defaultConfig))
	}
}

func TestATitlePrefixIsSuggestedOnlyWhereKeysAreTheRule(t *testing.T) {
	keyed := []string{"FLEET-1: a", "no-jira: b", "A-1, FLEET-2: c"}
	plain := []string{"Use UTF-8 for logs", "fix: b", "Bump x-1: c", "d"}
	for want, cases := range map[bool][][]string{
		true:  {keyed, slices.Concat(slices.Repeat(keyed, 4), slices.Repeat(plain, 20))},
		false: {nil, plain, slices.Concat(keyed, plain)},
	} {
		for _, titles := range cases {
			if got := titlePrefixFor(titles); (got == "NO-JIRA: ") != want {
				t.Errorf("%q gives %q", titles, got)
			}
		}
	}
}

func TestDoctorsVerdictOnATokensScopes(t *testing.T) {
	for _, tc := range []struct {
		scopes          []string
		hasFork         bool
		status, finding string
	}{
		{nil, true, report.Off, "unknown"},
		{[]string{}, false, report.Broken, "public_repo and workflow"},
		{[]string{"repo"}, true, report.Broken, "workflow"},
		{[]string{"repo"}, false, report.Off, "workflow"},
		{[]string{"public_repo", "workflow"}, true, report.Fine, "public_repo, workflow"},
	} {
		if got := checkScopes(github.Repository{Scopes: tc.scopes}, tc.hasFork); got.Status != tc.status || !strings.Contains(got.Finding, tc.finding) {
			t.Errorf("%q, with a fork %t: %+v", tc.scopes, tc.hasFork, got)
		}
	}
}

func TestDoctorFailsSettingsThatCannotWork(t *testing.T) {
	t.Parallel()
	s := newSite(t, func(f *fx.Fleet) { f.Nights(fx.Pass) })
	s.write(defaultConfig, "experiments: 5\nsources: [{repository: a/b, clone_url: ./absent}]\njobs: [{url: "+nightlyURL+"}]\n")
	stdout, stderr := s.exits(exitFailed, "doctor")
	holds(t, stdout+stderr, "no job has a presubmit", "Check its repository and clone_url", "2 checks failed")
}

func TestOnlyDoctorMentionsAnEmptyFormerAddressAndItFailsNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t, func(f *fx.Fleet) { f.Nights(fx.Pass, fx.Quota) })
	model := fakemodel.Start(t, fakemodel.Reply{{Tool: "ping"}})
	s.set("OPENAI_BASE_URL=" + model.URL)
	s.write(defaultConfig, "model: {name: any}\njobs:\n  - url: "+nightlyURL+"\n    formerly: [gs://"+fx.Bucket+"/logs/expired-name, ./expired-folder]\n")
	holds(t, s.ok("doctor"), "expired-name has no builds left", "expired-folder has no builds left", "made the tool call")
	for _, command := range []string{"run", "incidents", "backtest"} {
		if stdout, stderr := s.exits(exitDone, command); strings.Contains(stdout+stderr, "expired-") {
			t.Errorf("%s mentions it:\n%s%s", command, stdout, stderr)
		}
	}
}
