package scan

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"path"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/read/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/analyser/read/pods"
	"github.com/ci-analyser/ci-analyser/prow"
)

const consoleLog = "build-log.txt"

// A build can hold tens of thousands of files. These say how many are fetched.
const (
	maxReports   = 600 // logs and test reports
	maxResources = 200 // files named after a resource with conditions
	maxGuesses   = 20  // other YAML and JSON files, which may hold such a resource under any name
	maxGuessSize = 1 << 20
)

// A selection is a way to choose which of a build's files to read.
type selection struct {
	// name tells the selection's entries in the cache from the others'.
	name string
	// suffixes end the names of the files that matter, so that the bucket need list no others. Nil means all.
	suffixes []string
	// roles are those of the logs and reports to read. Nil means all.
	roles []failure.Role
	// resources says to read the files that may hold resources with conditions, too.
	resources bool
}

var (
	// forFailure lists every file, since any may be the one that the report says to open next.
	forFailure = selection{name: "contents", resources: true}
	// forSuccess leaves out Prow's and ci-operator's records of the steps, which add nothing to a passing build's console log.
	forSuccess = selection{
		name:      "contents",
		suffixes:  []string{consoleLog, ".FAILED.log", ".xml", ".json", ".yaml", ".yml", ".tar", ".tgz", ".gz"},
		roles:     []failure.Role{failure.ConsoleLog, failure.StepLog, failure.FailedLog, failure.TestJUnit},
		resources: true,
	}
	onlyLogs = selection{name: "logs", suffixes: []string{consoleLog}, roles: []failure.Role{failure.ConsoleLog, failure.StepLog}}
)

// choose returns the names of the files to read, best source first, and a gap for each limit that it hit.
func (s selection) choose(files []prow.File) ([]string, []failure.Gap) {
	var reports, resources, guesses []string
	for _, f := range files {
		switch role := failure.RoleOf(f.Name); {
		case role != failure.Ignored:
			if s.roles == nil || slices.Contains(s.roles, role) {
				reports = append(reports, f.Name)
			}
		case !s.resources:
		case conditions.IsDump(f.Name):
			resources = append(resources, f.Name)
		case f.Size <= maxGuessSize && mayHoldConditions(f.Name):
			guesses = append(guesses, f.Name)
		}
	}
	reports, reportGaps := keepBest(reports, maxReports, "logs and reports")
	resources, resourceGaps := keepBest(resources, maxResources, "dumps")
	guesses, _ = keepBest(guesses, maxGuesses, "")
	return slices.Concat(reports, resources, guesses), slices.Concat(reportGaps, resourceGaps)
}

// keepBest sorts names by their role, and then the shallowest first, and keeps at
// most limit of them. If it drops any, it returns a gap that calls them what.
func keepBest(names []string, limit int, what string) ([]string, []failure.Gap) {
	slices.SortFunc(names, func(a, b string) int {
		byRole := cmp.Compare(failure.RoleOf(a), failure.RoleOf(b))
		byDepth := cmp.Compare(strings.Count(a, "/"), strings.Count(b, "/"))
		return cmp.Or(byRole, byDepth, cmp.Compare(a, b))
	})
	if len(names) <= limit {
		return names, nil
	}
	return names[:limit], []failure.Gap{{Path: names[limit], Reason: fmt.Sprintf("only %d of the build's %d %s were read", limit, len(names), what)}}
}

// prowFiles are written by Prow and ci-operator. The conditions in them are of the CI system's own pods.
var prowFiles = []string{"prowjob.json", "started.json", "finished.json", "podinfo.json", "clone-records.json", "sidecar-logs.json", "metadata.json"}

// unguessedFolders hold ci-operator's own resources, or a must-gather, whose files are named for what they hold.
var unguessedFolders = []string{ciResources, "artifacts/release/", "/gather-", "/namespaces/", "/cluster-scoped-resources/"}

// ciResources is where ci-operator saves the pods that ran the job's steps.
const ciResources = "artifacts/build-resources/"

// mayHoldConditions reports whether a file is worth a look although its name says nothing of what it holds.
func mayHoldConditions(name string) bool {
	name = strings.TrimSuffix(strings.ToLower(name), ".gz")
	inUnguessedFolder := slices.ContainsFunc(unguessedFolders, func(folder string) bool { return strings.Contains(name, folder) })
	return pods.IsManifest(name) && !inUnguessedFolder && !slices.Contains(prowFiles, path.Base(name))
}

// logChoice logs how many of a build's files are read, and the first few that are skipped.
func logChoice(ctx context.Context, build prow.Build, listed []prow.File, chosen []string) {
	const examples = 5
	var skipped []string
	for _, f := range listed {
		if len(skipped) < examples && !slices.Contains(chosen, f.Name) {
			skipped = append(skipped, f.Name)
		}
	}
	slog.DebugContext(ctx, "chose files by their names", "build", build.Location,
		"read", len(chosen), "skipped", len(listed)-len(chosen), "such_as", strings.Join(skipped, " "))
}
