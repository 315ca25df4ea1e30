package scan

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"path"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/failure"
	"github.com/ci-analyser/ci-analyser/analyser/pods"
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
	name string
	// suffixes end the name of every file that choose can take, so that the bucket need list no others.
	suffixes []string
	// choose returns the names to read, best source first, and a gap for each limit that it hit.
	choose func([]prow.File, prow.Build) ([]string, []failure.Gap)
}

var (
	everything = selection{
		name:     "contents",
		suffixes: []string{consoleLog, "ci-operator.log", ".FAILED.log", ".xml", ".json", ".yaml", ".yml", ".tar", ".tgz", ".gz"},
		choose:   chooseEverything,
	}
	onlyLogs = selection{name: "logs", suffixes: []string{consoleLog}, choose: chooseLogs}
)

func chooseEverything(files []prow.File, build prow.Build) ([]string, []failure.Gap) {
	// What ci-operator records about its steps matters when a build fails. When
	// it passes, the console log says all of it.
	consoleSuffices := build.Result == prow.Success && slices.ContainsFunc(files, func(f prow.File) bool { return f.Name == consoleLog })
	var reports, resources, guesses []string
	for _, f := range files {
		switch role := failure.RoleOf(f.Name); {
		case consoleSuffices && !isStepOutput(role) && role != failure.Ignored:
		case role != failure.Ignored:
			reports = append(reports, f.Name)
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

// isStepOutput reports whether a file holds what the job's steps wrote, rather than Prow's or ci-operator's records of them.
func isStepOutput(role failure.Role) bool {
	return slices.Contains([]failure.Role{failure.ConsoleLog, failure.StepLog, failure.FailedLog, failure.TestJUnit}, role)
}

func chooseLogs(files []prow.File, _ prow.Build) ([]string, []failure.Gap) {
	var names []string
	for _, f := range files {
		if role := failure.RoleOf(f.Name); role == failure.ConsoleLog || role == failure.StepLog {
			names = append(names, f.Name)
		}
	}
	return keepBest(names, maxReports, "logs")
}

// keepBest sorts names by their role, and then the shallowest first, and keeps at
// most limit of them. If it drops any, it returns a gap that calls them what.
func keepBest(names []string, limit int, what string) ([]string, []failure.Gap) {
	slices.SortFunc(names, func(a, b string) int {
		return cmp.Or(cmp.Compare(failure.RoleOf(a), failure.RoleOf(b)), cmp.Compare(strings.Count(a, "/"), strings.Count(b, "/")), cmp.Compare(a, b))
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
