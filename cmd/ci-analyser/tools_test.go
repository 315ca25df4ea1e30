package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	fx "github.com/ci-analyser/ci-analyser/fixtures"
	"github.com/ci-analyser/ci-analyser/fixtures/fakegithub"
	"github.com/ci-analyser/ci-analyser/fixtures/rig"
)

// bumpAndBreak is a story in which the job fails twice after a bump, among updates of libraries.
func bumpAndBreak(f *fx.Fleet) {
	f.Now = time.Now().UTC().AddDate(0, 0, -8)
	f.Nights(fx.Pass, fx.Pass, fx.Pass)
	for i := range 5 {
		f.Land(fmt.Sprintf("Bump example.com/library%d from 1.0.0 to 1.0.1", i), fx.Edit{File: "settings.txt", New: "library\n"})
	}
	f.Land("Update the ledger", fx.BumpLedger)
	f.Nights(fx.LedgerCrash, fx.LedgerCrash)
}

func TestTheCommandsLeadFromABriefToAChange(t *testing.T) {
	s := newSite(t, bumpAndBreak)
	s.configure("")
	brief := s.ok("analyse", nightlyURL, "--brief")
	holds(t, brief, "P P P F [F]", "5 dependency bumps", "#506 Update the ledger", "1.14.0 → 1.15.0", "The rules' guess")

	keyLine := regexp.MustCompile(`build/\S+:\d+`).FindString(brief)
	holds(t, s.ok("show", nightlyURL, keyLine), "exceeded its progress deadline")
	holds(t, s.ok("show", nightlyURL, regexp.MustCompile(`(changes/\S+) #506`).FindStringSubmatch(brief)[1]), "1.15.0")
	holds(t, s.ok("ls", nightlyURL, regexp.MustCompile(`builds/\S+/`).FindString(brief)), "provision/build-log.txt")
	holds(t, s.ok("compare", nightlyURL), "exceeded its progress deadline", "All applications are synced")
	holds(t, s.ok("grep", nightlyURL, `1\.15`, "repo/**/*.yaml", "-C", "1"), "repo/argocd/ledger-api/values.yaml:")
	holds(t, s.ok("log", nightlyURL, "-S", "1.14.0"), "[in the window] #506", "Lay out the fleet")

	_, stderr := s.exits(exitFailed, "show", nightlyURL, "repo/ledger-api/values.yaml")
	holds(t, stderr, "nearest paths are: | repo/argocd/ledger-api/values.yaml")
	s.exits(exitUsage, "grep", nightlyURL)
}

func TestAPassingBuildCanBeDugInto(t *testing.T) {
	s := newSite(t, func(f *fx.Fleet) { f.Nights(fx.Pass, fx.Pass) })
	s.configure("")
	holds(t, s.ok("ls", nightlyURL), "build/ success", "pass/ success", "repo/ at")
	holds(t, s.ok("compare", nightlyURL), "Nothing differs")
}

func TestAReportSaysWhatNeverCameBeforeATimeOut(t *testing.T) {
	s := newSite(t, func(f *fx.Fleet) {
		f.Nights(fx.Pass, fx.Pass, fx.Outcome{State: "failure", Provision: "error: timed out waiting for the applications"})
	})
	s.configure("")
	holds(t, s.ok("analyse", nightlyURL), "Missing the line that recent passes print next: All applications are synced and healthy")
	holds(t, s.ok("analyse", nightlyURL, "--brief"), "Empty: nothing landed", "healthy (never came in this build)")
}

func TestTheToolsKeepDumpsOutOfACILog(t *testing.T) {
	s := newSite(t, bumpAndBreak)
	grep := []string{"grep", nightlyURL, "shard", "dumps", "--evidence", s.write("gateway.log", "tenant opal-heron has no shard\n")}
	holds(t, s.ok(grep...), "dumps/gateway.log:1: tenant opal-heron")
	s.set("CI=true")
	stdout, stderr := s.exits(exitFailed, grep...)
	if holds(t, stderr, "it is private"); strings.Contains(stdout+stderr, "opal-heron") {
		t.Errorf("a CI log got private text: %s%s", stdout, stderr)
	}
}

// An agent is the SDK's client, connected to the MCP server.
type agent struct {
	*mcp.ClientSession
	t testing.TB
}

func (s *shell) serve(flags ...string) agent {
	s.t.Helper()
	command := s.command(append([]string{"mcp"}, flags...)...)
	command.Stdin = nil
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil).Connect(s.t.Context(), &mcp.CommandTransport{Command: command}, nil)
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { _ = session.Close() })
	return agent{session, s.t}
}

func (a agent) call(name string, wantError bool, arguments map[string]any) string {
	a.t.Helper()
	result, err := a.CallTool(a.t.Context(), &mcp.CallToolParams{Name: name, Arguments: arguments})
	if err != nil {
		a.t.Fatal(err)
	}
	text := result.Content[0].(*mcp.TextContent).Text
	if result.IsError != wantError {
		a.t.Errorf("%s %v: IsError is %t: %s", name, arguments, result.IsError, text)
	}
	return text
}

func TestABriefCountsTheRunOfADraft(t *testing.T) {
	s := newSite(t, func(f *fx.Fleet) {
		f.Now = time.Now().UTC().AddDate(0, 0, -9)
		fx.Guilty.Tell(f)
	})
	s.configure("")
	s.write(defaultConfig, s.read(defaultConfig)+"    presubmit: on-demand\n")
	s.set("GITHUB_TOKEN=" + fakegithub.Token)
	s.ok("run", "--write")
	draft := s.github.Pulls()[0]
	head := s.github.Head(draft)
	trial := s.fleet.Test(draft.Number, head, fx.Pass)
	s.github.SetStatus(head, "ci/prow/on-demand", "success", trial.URL())
	s.gcs.Upload(fx.Bucket, "", s.fleet.Results)
	s.ok("run", "--write") // records the run in the draft
	s.night(fx.ReconcileError)

	holds(t, s.ok("analyse", nightlyURL), "Verdict: culprit")
	holds(t, s.ok("analyse", nightlyURL, "--brief"), "culprit")
	holds(t, s.serve().call("analyse", false, map[string]any{"target": nightlyURL}), "culprit")
	s.set("GITHUB_TOKEN=")
	if brief := s.ok("analyse", nightlyURL, "--brief"); strings.Contains(brief, "culprit") {
		t.Errorf("the change is a culprit without the run:\n%s", brief)
	}
}

func TestTheMCPServerAnswersTheSDKsClient(t *testing.T) {
	s := newSite(t, bumpAndBreak)
	s.configure("")
	session := s.serve()
	call := session.call

	var readOnly []string
	for tool, err := range session.Tools(t.Context(), nil) {
		if err == nil && tool.Annotations.ReadOnlyHint {
			readOnly = append(readOnly, tool.Name)
		}
	}
	holds(t, strings.Join(readOnly, " "), "analyse compare grep incidents log ls show")
	holds(t, call("analyse", false, map[string]any{"target": nightlyURL}), "#506 Update the ledger")
	holds(t, call("incidents", false, nil), "progress deadline", "target: gs://")
	holds(t, call("log", false, map[string]any{"target": nightlyURL}), "[in the window] #506")
	holds(t, call("show", false, map[string]any{"target": nightlyURL, "path": "repo/argocd/ledger-api/values.yaml"}), "1.15.0")
	holds(t, call("show", true, map[string]any{"target": nightlyURL, "path": 7}), "do not fit")
	if err := os.Mkdir(filepath.Join(s.dir, "2026"), 0o700); err != nil {
		t.Fatal(err)
	}
	s.write("2026/notes.txt", "opal-heron\n")
	holds(t, call("grep", true, map[string]any{"target": s.dir, "pattern": "opal"}), "target must be")

	s.night(fx.Quota)
	holds(t, call("grep", false, map[string]any{"target": nightlyURL, "pattern": "error: creating"}), "VpcLimitExceeded")
	if err := session.Close(); err != nil {
		t.Errorf("the server did not end cleanly: %v", err)
	}
}

func TestAPresubmitsTreeHoldsItsPullRequest(t *testing.T) {
	fleet := rig.Fleet(t)
	base := fleet.Git("rev-parse", "HEAD")
	fleet.Git("switch", "--quiet", "--create", "proposal")
	head := fleet.Land("Update the ledger", fx.BumpLedger)
	fleet.Git("switch", "--quiet", "main")
	fleet.Test(7, base, fx.Pass)
	build := filepath.Join(fleet.Results, fleet.Test(7, head, fx.LedgerCrash).Dir)
	s := newShell(t)
	holds(t, s.ok("ls", build, "changes", "--repo", fleet.Clone), "[in the window] #501 Update the ledger")
	holds(t, s.ok("grep", build, `1\.15`, "repo", "--repo", fleet.Clone), "repo/argocd/ledger-api/values.yaml:")
}
