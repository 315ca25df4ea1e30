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
	return numbered(fmt.Sprintf("%s%.12s", revertBranchPrefix, commit), attempt)
}

// ExperimentBranch names the branch for an incident's experiment, counted from 0, after its first failed build.
func ExperimentBranch(a *analyser.Analysis, attempt int) string {
	return numbered(experimentBranchPrefix+a.History.Failures[0].ID, attempt)
}

func numbered(branch string, attempt int) string {
	if attempt == 0 {
		return branch
	}
	return fmt.Sprint(branch, "-", attempt+1)
}
