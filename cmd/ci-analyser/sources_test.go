package main

import (
	"fmt"
	"testing"

	fx "github.com/ci-analyser/ci-analyser/fixtures"
	"github.com/ci-analyser/ci-analyser/fixtures/gittest"
	"github.com/ci-analyser/ci-analyser/fixtures/rig"
)

func TestAnalyseNamesTheCommitInsideABump(t *testing.T) {
	t.Parallel()
	ledger := gittest.New(t)
	ledger.Commit("Start", gittest.Files{"store.go": "package ledger\n"})
	ledger.Git("tag", "v1.14.0")
	ledger.Commit("Page through results (#212)", gittest.Files{"page.go": "package ledger\n\nvar ErrStaleCursor error\n"})
	ledger.Commit("Update the linter", gittest.Files{"lint.yaml": "strict: true\n"})
	ledger.Git("tag", "v1.15.0")
	fleet := rig.Fleet(t)
	stale := fx.Outcome{State: "failure", Provision: "Error: seeding the accounts failed with ErrStaleCursor"}
	fleet.Nights(fx.Pass, fx.Pass)
	fleet.Land("Bump the ledger", fx.BumpLedger)
	fleet.Land("Bump the operator", fx.BumpOperator)
	fleet.Nights(stale, stale)
	s := newShell(t)
	s.write(defaultConfig, fmt.Sprintf("sources: [{repository: example/ledger, images: [quay.io/example/ledger-*], clone_url: %q}]\n", ledger.Dir))

	report := s.ok("analyse", fleet.JobDir(fx.Nightly), "--repo", fleet.Clone)

	holds(t, report, "#501", "ledger#212", "ErrStaleCursor")
	dig := func(args ...string) string { return s.ok(append(args, "--repo", fleet.Clone)...) }
	holds(t, dig("analyse", fleet.JobDir(fx.Nightly), "--brief"), "#212 Page through results (sources/example/ledger, by #501)")
	holds(t, dig("grep", fleet.JobDir(fx.Nightly), "ErrStale", "sources"), "sources/example/ledger/page.go:3:")
	holds(t, dig("grep", fleet.JobDir(fx.Nightly), "ErrStale", "changes"), "+var ErrStaleCursor error")
}

func TestAnalyseSeesAVersionThatTheConfigurationTeaches(t *testing.T) {
	t.Parallel()
	fleet := rig.Fleet(t)
	fleet.Nights(fx.Outcome{State: "success", Tests: "Booting node image 41.2"})
	fleet.Nights(fx.Outcome{State: "failure", Tests: "Booting node image 42.0\nError: node-image has no container runtime"})
	s := newShell(t)
	s.write(defaultConfig, `knowledge: {versions: [{kind: machine image, name: node-image, pattern: 'Booting node image (?P<version>\S+)'}]}`)

	report := s.ok("analyse", fleet.JobDir(fx.Nightly), "--repo", fleet.Clone)

	holds(t, report, "Pin the machine image node-image to 41.2")
}
