package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ci-analyser/ci-analyser/analyser/suspect/registry"
	"github.com/ci-analyser/ci-analyser/analyser/suspect/sources"
	fx "github.com/ci-analyser/ci-analyser/fixtures"
	"github.com/ci-analyser/ci-analyser/fixtures/gittest"
	"github.com/ci-analyser/ci-analyser/fixtures/rig"
)

// loadText loads a configuration from a file in dir.
func loadText(t *testing.T, dir, text string) (config, error) {
	t.Helper()
	path := filepath.Join(dir, defaultConfig)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return loadConfig(path)
}

func TestSourcesAsPeopleTypeThem(t *testing.T) {
	dir := t.TempDir()
	const clean = "sources:\n  - repository: example/ledger\n    images: [registry.example.com/ledger-*]\n    clone_url: ledger\nregistries: [registry.example.com]\n"
	want := sourcesConfig{
		Sources:    []sources.Entry{{Repository: "example/ledger", Images: []string{"registry.example.com/ledger-*"}, CloneURL: filepath.Join(dir, "ledger")}},
		Registries: registry.Hosts{"registry.example.com"},
	}
	for _, text := range []string{
		clean,
		"\uFEFF" + strings.ReplaceAll(clean, "\n", " \r\n"),
		`{sources: [{repository: " example/ledger.git ", images: [" registry.example.com/ledger-* "], clone_url: " ./ledger/ "}], registries: [" HTTPS://Registry.Example.com/ "]}`,
	} {
		got, err := loadText(t, dir, text)
		if diff := cmp.Diff(want, got.sourcesConfig); diff != "" || err != nil {
			t.Errorf("%q: %v\n%s", text, err, diff)
		}
	}
}

func TestMistakesInSourcesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		`sources: [{images: [a/b]}]`:                                             "source 1: repository must be owner/name",
		`sources: [{repository: "https://git.example.com/a/b"}]`:                 "a git address goes in clone_url",
		`sources: [{repository: a/b}, {repository: A/B}]`:                        "source 2: A/B is listed twice",
		`sources: [{repository: a/b, images: ["localhost:5000/b:v1"]}]`:          "without a tag or digest",
		`sources: [{repository: a/b, images: ["r.example/a, r.example/b"]}]`:     "must be one name",
		`sources: [{repository: a/b, images: r.example/a}]`:                      "expected a list",
		`sources: [{repository: a/b, clone_url: "https://me:pw@example.com/a"}]`: "holds credentials",
		`registries: [registry.example.com/team]`:                                "registry 1: give only the host",
	} {
		if _, err := loadText(t, t.TempDir(), text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestAnalyseNamesTheCommitInsideABump(t *testing.T) {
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
}

func TestAnalyseSeesAVersionThatTheConfigurationTeaches(t *testing.T) {
	fleet := rig.Fleet(t)
	fleet.Nights(fx.Outcome{State: "success", Tests: "Booting node image 41.2"})
	fleet.Nights(fx.Outcome{State: "failure", Tests: "Booting node image 42.0\nError: node-image has no container runtime"})
	s := newShell(t)
	s.write(defaultConfig, `knowledge: {versions: [{kind: machine image, name: node-image, pattern: 'Booting node image (?P<version>\S+)'}]}`)

	report := s.ok("analyse", fleet.JobDir(fx.Nightly), "--repo", fleet.Clone)

	holds(t, report, "Pin the machine image node-image to 41.2")
}
