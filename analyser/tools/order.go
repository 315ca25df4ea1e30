package tools

import (
	"context"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/analyser/tree"
)

// sortFiles puts first the files that bear most on the failure. It returns the failed step, if that mattered.
func sortFiles(ctx context.Context, t *tree.Tree, files []tree.File) (failedStep string, err error) {
	if len(files) > 1 && slices.ContainsFunc(files, tree.File.InBuild) {
		subject, err := t.Subject(ctx)
		if err != nil {
			return "", err
		}
		failedStep = subject.FailedStep
	}
	sortByRank(files, failedStep)
	return failedStep, nil
}

func sortByRank(files []tree.File, failedStep string) {
	ranks := map[string]int{}
	for _, f := range files {
		ranks[f.Path] = rank(f, failedStep)
	}
	slices.SortStableFunc(files, func(a, b tree.File) int { return ranks[a.Path] - ranks[b.Path] })
}

// rank is lower for a file that is the better source of a line.
func rank(f tree.File, failedStep string) int {
	const afterRoles = 100
	role := failure.RoleOf(f.Name())
	inFailedStep := failedStep != "" && f.Step() == failedStep
	switch {
	case !f.InBuild() && tree.IsMinor(f.Name()), f.IsArchive():
		return 2 * afterRoles
	case !f.InBuild():
		return 0
	case inFailedStep && role.IsLog():
		return int(role) - afterRoles
	case inFailedStep && role == failure.Ignored:
		return 0
	case role == failure.Ignored:
		return afterRoles
	}
	return int(role)
}
