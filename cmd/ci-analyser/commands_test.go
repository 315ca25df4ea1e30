package main

import (
	"bufio"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	fx "github.com/ci-analyser/ci-analyser/fixtures"
	"github.com/ci-analyser/ci-analyser/fixtures/rig"
)

func TestDemo(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.write(defaultConfig, "not: [valid")
	essentials := s.ok("demo")
	holds(t, essentials, "With --write: open a draft pull request", "The revert stays a draft", "marks the revert ready", "incident 2 of 3", "v0.1.61 is cleared", "names flow_log_role_arn")
	if n := strings.Count(essentials, "\n"); n > 75 {
		t.Errorf("the demo takes %d lines", n)
	}
	holds(t, s.ok("demo", "guilty"), "+ image:", "Pull request: Revert")
	for _, format := range formats {
		holds(t, s.ok("demo", "innocent", "-o", strings.ToUpper(format)), "HostedClusterDegraded")
	}
}

func TestChangesAndRevert(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	fleet := rig.Fleet(t)
	fx.Guilty.Tell(fleet)
	var got struct {
		Changes []struct {
			Commit, File, Before, After string
			Line                        int
		}
	}
	s.json(&got, "changes", "main~3..", "--repo", fleet.Clone)
	if len(got.Changes) != 2 || got.Changes[1].After != "quay.io/example/ledger-api:1.15.0" || got.Changes[1].Line != 4 {
		t.Errorf("the changes are %+v", got.Changes)
	}
	holds(t, s.ok("changes", "main..main~2", "--repo", fleet.Clone), "A must be the older")
	holds(t, s.ok("changes", "main~2", "--repo", "file://"+fleet.Clone), "#501 Bump the HyperShift operator", "+ quay.io/example/hypershift-operator:v0.1.61")

	for _, args := range [][]string{{"main~2"}, {"main~1", "--whole"}} {
		fleet.Git("apply", s.write("patch", s.ok(append([]string{"revert", "--repo", fleet.Clone}, args...)...)))
	}
	if left := fleet.Git("diff", "--name-only", "main~3"); left != fx.BumpLedger.File {
		t.Errorf("after both reverts, %q differs", left)
	}
	if stdout, stderr := s.exits(exitFailed, "revert", "main~1", "--repo", fleet.Clone); stdout != "" || !strings.Contains(stderr, "no image") {
		t.Errorf("with nothing to revert it prints %q and %q", stdout, stderr)
	}
}

func TestTimelineOfStandardInputAFileAndAFolder(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.stdin = "kind: NodePool\r\nmetadata:\r\n  name: workers\r\nstatus:\r\n  conditions:\r\n  - status: \"False\"\r\n    type: Ready\r\n"
	for _, target := range []string{"-", s.write("pool.txt", s.stdin), "."} {
		holds(t, s.ok("timeline", target), "NodePool workers", "Ready=False")
	}
}

func TestABuildOfUnknownResultGetsNoGuessForAnError(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.write("build-log.txt", "rolling out the till\nthe till is open\n")
	if out := s.ok("analyse", "."); strings.Contains(out, "the till is open") {
		t.Errorf("the report is:\n%s", out)
	}
	s.write("build-log.txt", "rolling out the till\nError: the till is locked\n")
	holds(t, s.ok("analyse", "."), "What failed", "the till is locked")
}

func TestWrongUsageNamesItsCause(t *testing.T) {
	t.Parallel()
	for want, tc := range map[string]struct {
		config string
		args   []string
	}{
		"unknown command":                 {args: []string{"triage"}},
		"takes one argument":              {args: []string{"analyse"}},
		"must be one of":                  {args: []string{"demo", "-o", "xml"}},
		"not the address of a Prow job":   {args: []string{"analyse", "https://example.com/"}},
		"give the folder of its build":    {args: []string{"analyse", defaultConfig}},
		"name the repository":             {args: []string{"changes", "a..b"}},
		"--write needs the repository":    {args: []string{"analyse", ".", "--write"}},
		"no such file":                    {args: []string{"run", "--config", "absent.yaml"}},
		"--days must be from 1 to 366":    {"jobs: [{url: x}]", []string{"incidents", "--days", "0"}},
		"ci-analyser init":                {},
		"--write needs a token":           {"repository: a/b\njobs: [{url: x}]", []string{"run", "--write"}},
		`line 3: unknown key "presumbit"`: {config: "jobs:\n  - url: x\n    presumbit: y\n"},
		`line 1: unknown key "Jobs"`:      {config: "Jobs: []"},
		"line 1: expected a list":         {config: "jobs: x"},
		"line 2: expected a list":         {config: "branch: a\nregistries: quay.io"},
		"colon outside quotes":            {config: "title_prefix: NO-JIRA:"},
		"line 2: a second YAML document":  {config: "branch: a\n---\nopen_reverts: false\n"},
		"must be owner/name":              {config: "repository: https://github.com/a/b"},
		"holds credentials":               {config: "clone_url: https://a:b@example.com/c"},
		"listed twice":                    {config: "jobs: [{url: gs://b/logs/j}, {url: 'https://p/view/gs/b/logs/j/'}]"},
		"just the name":                   {config: "jobs: [{url: x, presubmit: /test e2e}]"},
		"model has no name":               {config: "model: {timeout: 5s}"},
		"four plain characters":           {config: "knowledge: {commits: [{pattern: x}]}"},
	} {
		s := newShell(t)
		s.write(defaultConfig, tc.config)
		if tc.args == nil {
			tc.args = []string{"run"}
		}
		_, stderr := s.exits(exitUsage, tc.args...)
		holds(t, stderr, want)
	}
}

func TestAConfigurationReadsTheSameHoweverItWasSaved(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	fleet := rig.Fleet(t)
	fx.Guilty.Tell(fleet)
	dir := filepath.Dir(fleet.Clone)
	config := filepath.Join(dir, "team.yaml")
	var outputs []string
	for _, content := range []string{
		"clone_url: fleet-gitops\njobs:\n  - url: example-results/logs/" + fx.Nightly + "\n    paths: [argocd/hypershift/**]\n",
		"\uFEFF---\r\nclone_url: 'fleet-gitops '  \r\njobs:\r\n  - url: ./example-results/logs/" + fx.Nightly + "/\r\n    paths: [' /argocd/hypershift/']\r\n---\r\n",
	} {
		if err := os.WriteFile(config, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		outputs = append(outputs, s.ok("analyse", fleet.JobDir(fx.Nightly), "--config", config))
	}
	holds(t, outputs[0], "draft revert of #501")
	if outputs[0] != outputs[1] || strings.Contains(outputs[0], "ledger") {
		t.Errorf("the reports are:\n%s\n%s", outputs[0], outputs[1])
	}
}

func TestEveryCommandHasExamples(t *testing.T) {
	t.Parallel()
	for _, cmd := range new(cli).rootCommand().Commands() {
		if !strings.Contains(cmd.Example, "ci-analyser "+cmd.Name()) {
			t.Errorf("%s has no example", cmd.Name())
		}
	}
	s := newShell(t)
	holds(t, s.ok("--version")+s.ok("completion", "bash")+s.ok("__complete", "demo", "-o", ""), "ci-analyser version", "complete -o", "markdown")
}

func TestASignalStopsItAndLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	s := newSite(t, fx.Guilty.Tell)
	home, temporary := t.TempDir(), t.TempDir()
	s.set("HOME="+home, "TMPDIR="+temporary)
	fetching, hungUp := make(chan struct{}), make(chan struct{})
	s.github.Intercept(func(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
		close(fetching)
		<-r.Context().Done()
		close(hungUp)
	})
	cmd := s.command("analyse", nightlyURL)
	stderr, _ := cmd.StderrPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	<-fetching
	_ = cmd.Process.Signal(syscall.SIGTERM)
	message, _ := bufio.NewReader(stderr).ReadString('\n')
	_ = cmd.Wait()
	if cmd.ProcessState.ExitCode() != exitFailed || !strings.Contains(message, "interrupted") {
		t.Errorf("it ends with %s and %q", cmd.ProcessState, message)
	}
	<-hungUp // git has been killed, or it would not have hung up
	for _, pattern := range []string{temporary + "/*", home + "/.cache/ci-analyser/*/partial-*", home + "/.cache/ci-analyser/repositories/*/HEAD"} {
		if left, _ := filepath.Glob(pattern); len(left) > 0 {
			t.Errorf("it leaves %v", left)
		}
	}
}
