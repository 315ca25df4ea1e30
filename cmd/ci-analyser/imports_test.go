package main

import (
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"
)

// mayImport is the table of docs/architecture.md. Every package may import those
// under internal/ too, and a folder's entry covers its subfolders that have none.
var mayImport = map[string][]string{
	"internal":            {},
	"prow":                {},
	"prow/gcs":            {"prow"},
	"gitops":              {"gitops/images"},
	"gitops/images":       {},
	"gitops/github":       {},
	"analyser/failure":    {"prow"},
	"analyser/signature":  {"analyser/failure", "analyser/conditions"},
	"analyser/conditions": {"analyser/conditions/dialect"},
	"analyser/scan":       {"prow", "analyser/failure", "analyser/conditions"},
	"analyser/verdict":    {"prow", "gitops", "analyser/failure", "analyser/conditions", "analyser/signature"},
	"analyser":            {"prow", "gitops", "gitops/images", "analyser/failure", "analyser/conditions", "analyser/scan", "analyser/signature", "analyser/verdict"},
	"prompts":             {},
	"analyser/explain":    {"prompts", "analyser", "gitops", "analyser/conditions", "analyser/verdict"},
	"report":              {"prow", "gitops", "analyser", "analyser/failure", "analyser/conditions", "analyser/verdict"},
	"bot":                 {"prow", "gitops", "gitops/github", "analyser", "analyser/conditions", "analyser/verdict", "report"},
	"fixtures":            {},
}

// onlyIn keeps each service's library behind one package.
var onlyIn = map[string]string{
	"cloud.google.com/":            "prow/gcs",
	"github.com/google/go-github/": "gitops/github",
	"github.com/sashabaranov/":     "analyser/explain",
	"github.com/spf13/cobra":       "cmd/ci-analyser",
}

// impure is what a package that only decides has no use for.
var impure = []string{"os", "os/exec", "net", "net/http", "context", "math/rand", "math/rand/v2"}

func TestPackagesImportOnlyWhatTheirPlaceAllows(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	checked := 0
	for line := range strings.Lines(string(out)) {
		fields := strings.Fields(line)
		name, ours := strings.CutPrefix(fields[0], module+"/")
		if !ours {
			continue
		}
		checked++
		allowed, listed := mayImport[name]
		if !listed {
			allowed, listed = mayImport[path.Dir(name)]
		}
		if strings.HasPrefix(name, "fixtures/") || !listed && name != "cmd/ci-analyser" {
			t.Errorf("the program links %s, which has no place in it", name)
		}
		for _, imported := range fields[1:] {
			own, ours := strings.CutPrefix(imported, module+"/")
			forbidden := ours && listed && !strings.HasPrefix(own, "internal/") && !slices.Contains(allowed, own) ||
				slices.Contains([]string{"analyser/verdict", "analyser/failure", "analyser/conditions", "gitops/images", "report"}, name) && slices.Contains(impure, imported)
			for library, home := range onlyIn {
				forbidden = forbidden || strings.HasPrefix(imported, library) && name != home
			}
			if forbidden {
				t.Errorf("%s imports %s", name, imported)
			}
		}
	}
	if checked < len(mayImport) {
		t.Errorf("only %d packages were found", checked)
	}
}
