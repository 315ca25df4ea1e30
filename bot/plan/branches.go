package plan

import (
	"fmt"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser"
)

const (
	revertBranchPrefix     = "ci-analyser/revert-"
	experimentBranchPrefix = "ci-analyser/bisect-"
)

// IsOwnBranch reports whether a branch is named as the bot's are.
func IsOwnBranch(branch string) bool {
	return strings.HasPrefix(branch, revertBranchPrefix) || strings.HasPrefix(branch, experimentBranchPrefix)
}

// RevertBranch names the branch for an attempt, counted from 0, at reverting a
// commit. A closed pull request's branch is never pushed to again.
func RevertBranch(commit string, attempt int) string {
	name := fmt.Sprintf("%s%.12s", revertBranchPrefix, commit)
	if attempt > 0 {
		name += fmt.Sprint("-", attempt+1)
	}
	return name
}

// ExperimentBranch names the branch that bisects an incident, after its first failed build.
func ExperimentBranch(a *analyser.Analysis) string {
	return experimentBranchPrefix + a.History.Failures[0].ID
}
