package failure

import (
	"path"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

// A Role is what a file is to this package.
type Role int

// The roles, in the order in which their files are preferred as the source of a line.
const (
	Ignored       Role = iota
	StepLog            // a step's build-log.txt
	FailedLog          // a *.FAILED.log that a step left
	ConsoleLog         // the job's build-log.txt
	TestJUnit          // a test runner's report
	OperatorLog        // ci-operator.log, the console log as JSON
	OperatorJUnit      // junit_operator.xml or junit_job.xml
	StepGraph          // ci-operator-step-graph.json
	StepFinished       // a step's finished.json
	PodInfo            // podinfo.json, which says nothing of use about a passing build
)

// IsLog reports whether the file is for [Rules.NewLog] rather than [Rules.Read].
func (r Role) IsLog() bool {
	return slices.Contains([]Role{StepLog, FailedLog, ConsoleLog, OperatorLog}, r)
}

// RoleOf returns the role of the file at a slash path relative to the build's root.
func RoleOf(name string) Role {
	name = strings.TrimSuffix(strings.ToLower(name), ".gz")
	switch name {
	case "build-log.txt":
		return ConsoleLog
	case "artifacts/ci-operator.log":
		return OperatorLog
	case "artifacts/junit_operator.xml", "artifacts/junit_job.xml":
		return OperatorJUnit
	case "artifacts/ci-operator-step-graph.json":
		return StepGraph
	case "podinfo.json":
		return PodInfo
	}
	folder, base := path.Split(name)
	// A test of one container keeps its files in artifacts/test, whatever its name.
	inStep := folder == "artifacts/test/" || StepOf(name) != "" && strings.Count(name, "/") == 3
	switch {
	case inStep && base == "build-log.txt":
		return StepLog
	case inStep && base == "finished.json":
		return StepFinished
	case strings.HasSuffix(base, ".failed.log"):
		return FailedLog
	case path.Ext(base) == ".xml" && (strings.Contains(folder, "junit") || lex.ContainsAny(base, "unit", "test", "result", "report", "e2e")):
		return TestJUnit
	}
	return Ignored
}

// StepOf returns "<test>-<step>" for a file under artifacts/<test>/<step>/, and otherwise "".
func StepOf(name string) string {
	if test, step := folderOf(name); test != "" {
		return test + "-" + step
	}
	return ""
}

// folderOf returns the two folders of a file under artifacts/<test>/<step>/.
func folderOf(name string) (test, step string) {
	parts := strings.SplitN(name, "/", 4)
	if len(parts) < 4 || parts[0] != "artifacts" || parts[2] == "artifacts" {
		return "", ""
	}
	return parts[1], parts[2]
}
