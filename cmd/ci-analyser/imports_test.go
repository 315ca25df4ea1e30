package main

import (
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"
)

// layers is the table of docs/architecture.md. A package may import its own
// subpackages and whatever stands in an earlier row. A folder covers its subfolders that are not listed.
var layers = [][]string{
	{"internal", "prompts"},
	{"model", "prow", "gitops", "gitops/github", "analyser/read/conditions", "analyser/read/pods", "analyser/read/versions", "analyser/suspect/registry", "bot/bisect", "fixtures"},
	{"prow/gcs", "analyser/read/failure"},
	{"analyser/read/scan", "analyser/history/signature"},
	{"analyser/history"},
	{"analyser/incident"},
	{"analyser/suspect"},
	{"analyser/suspect/landed", "analyser/suspect/sources"},
	{"analyser/link"},
	{"analyser/verdict"},
	{"analyser/tree"},
	{"analyser/tools"},
	{"analyser"},
	{"analyser/brief"},
	{"analyser/overview"},
	{"analyser/investigate", "report"},
	{"slack", "tracker"},
	{"bot/plan"},
	{"bot"},
	{"app"},
	{"cmd/ci-analyser"},
}

// libraryHomes keeps each service's library behind one package.
var libraryHomes = map[string]string{
	"cloud.google.com/":                       "prow/gcs",
	"github.com/aws/":                         "analyser/read/scan/s3",
	"github.com/google/go-containerregistry/": "analyser/suspect/registry",
	"github.com/google/go-github/":            "gitops/github",
	"github.com/sashabaranov/":                "model",
	"github.com/anthropics/":                  "model",
	"github.com/modelcontextprotocol/":        "cmd/ci-analyser",
	"github.com/spf13/cobra":                  "cmd/ci-analyser",
}

// pure are the packages that only decide, and impure is what they have no use for.
var (
	pure = []string{
		"analyser/read/conditions", "analyser/read/conditions/dialect", "analyser/read/failure", "analyser/link", "analyser/read/pods", "analyser/history/signature",
		"analyser/read/versions", "analyser/incident", "analyser/verdict", "analyser/brief", "bot/bisect", "bot/plan", "gitops/pins", "report",
	}
	impure = []string{"os", "os/exec", "net", "net/http", "context", "math/rand", "math/rand/v2"}
)

// placeOf returns the entry that covers a package, and its row. The row is -1 if there is none.
func placeOf(name string) (entry string, row int) {
	for entry = name; entry != "."; entry = path.Dir(entry) {
		if row := slices.IndexFunc(layers, func(layer []string) bool { return slices.Contains(layer, entry) }); row >= 0 {
			return entry, row
		}
	}
	return "", -1
}

func mayImport(name, imported string) bool {
	if own, ours := strings.CutPrefix(imported, module+"/"); ours {
		entry, row := placeOf(name)
		importedEntry, importedRow := placeOf(own)
		return importedRow < row || importedEntry == entry
	}
	for library, home := range libraryHomes {
		if strings.HasPrefix(imported, library) {
			return name == home
		}
	}
	return !slices.Contains(pure, name) || !slices.Contains(impure, imported)
}

func TestPackagesImportOnlyWhatTheirPlaceAllows(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	var linked []string
	for line := range strings.Lines(string(out)) {
		fields := strings.Fields(line)
		name, ours := strings.CutPrefix(fields[0], module+"/")
		if !ours {
			continue
		}
		linked = append(linked, name)
		if _, row := placeOf(name); row < 0 || strings.HasPrefix(name, "fixtures/") {
			t.Errorf("the program links %s, which has no place in it", name)
		}
		for _, imported := range fields[1:] {
			if !mayImport(name, imported) {
				t.Errorf("%s imports %s", name, imported)
			}
		}
	}
	for _, name := range pure {
		if !slices.Contains(linked, name) {
			t.Errorf("%s was not found", name)
		}
	}
}
