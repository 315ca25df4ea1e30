package app

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ci-analyser/ci-analyser/analyser/suspect/registry"
	"github.com/ci-analyser/ci-analyser/analyser/suspect/sources"
)

// loadText loads a configuration from a file in dir.
func loadText(t *testing.T, dir, text string) (Config, error) {
	t.Helper()
	path := filepath.Join(dir, DefaultConfig)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return loadConfig(path)
}

func TestSourcesAsPeopleTypeThem(t *testing.T) {
	dir := t.TempDir()
	const clean = "sources:\n  - repository: example/ledger\n    images: [registry.example.com/ledger-*]\n    clone_url: ledger\nregistries: [registry.example.com]\n"
	want := Config{
		Sources:    []sources.Entry{{Repository: "example/ledger", Images: []string{"registry.example.com/ledger-*"}, CloneURL: filepath.Join(dir, "ledger")}},
		Registries: registry.Hosts{"registry.example.com"},
	}
	for _, text := range []string{
		clean,
		"\uFEFF" + strings.ReplaceAll(clean, "\n", " \r\n"),
		`{sources: [{repository: " example/ledger.git ", images: [" registry.example.com/ledger-* "], clone_url: " ./ledger/ "}], registries: [" HTTPS://Registry.Example.com/ "]}`,
	} {
		got, err := loadText(t, dir, text)
		if diff := cmp.Diff(want.Sources, got.Sources) + cmp.Diff(want.Registries, got.Registries); diff != "" || err != nil {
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
