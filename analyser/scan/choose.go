package scan

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/failure"
	"github.com/ci-analyser/ci-analyser/prow"
)

// A build can hold tens of thousands of files. These say how many are fetched.
const (
	maxReports = 600 // logs and test reports
	maxDumps   = 200 // files named after a resource with conditions
	maxGuesses = 20  // other small text files, which may be dumps under any name
	maxGuess   = 1 << 20
)

// choose returns the files to read, best source first, and a gap for each limit that it hit.
func choose(files []prow.File) ([]string, []failure.Gap) {
	var reports, dumps, guesses []string
	for _, f := range files {
		switch {
		case failure.RoleOf(f.Name) != failure.Ignored:
			reports = append(reports, f.Name)
		case conditions.IsDump(f.Name):
			dumps = append(dumps, f.Name)
		case f.Size <= maxGuess && mayBeDump(f.Name):
			guesses = append(guesses, f.Name)
		}
	}
	for _, names := range [][]string{reports, dumps, guesses} {
		slices.SortFunc(names, byWorth)
	}
	var gaps []failure.Gap
	first := func(names []string, limit int, what string) []string {
		if len(names) > limit {
			gaps = append(gaps, failure.Gap{Path: names[limit], Reason: fmt.Sprintf("only %d of the build's %d %s were read", limit, len(names), what)})
		}
		return names[:min(len(names), limit)]
	}
	names := slices.Concat(first(reports, maxReports, "logs and reports"), first(dumps, maxDumps, "dumps"), guesses[:min(len(guesses), maxGuesses)])
	return names, gaps
}

// byWorth orders files by their role, and then the shallowest first.
func byWorth(a, b string) int {
	return cmp.Or(cmp.Compare(failure.RoleOf(a), failure.RoleOf(b)), cmp.Compare(strings.Count(a, "/"), strings.Count(b, "/")), cmp.Compare(a, b))
}

// prowFiles are written by Prow and ci-operator, whose own pods' conditions are no news.
var prowFiles = []string{"prowjob.json", "started.json", "finished.json", "podinfo.json", "clone-records.json", "sidecar-logs.json", "metadata.json"}

func mayBeDump(name string) bool {
	name = strings.TrimSuffix(strings.ToLower(name), ".gz")
	return slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(name)) &&
		!slices.Contains(prowFiles, path.Base(name)) && !strings.HasPrefix(name, "artifacts/build-resources/") &&
		!strings.HasPrefix(name, "artifacts/release/") && !strings.Contains(name, "/gather-")
}
