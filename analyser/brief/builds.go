package brief

import (
	"fmt"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/tree"
	"github.com/ci-analyser/ci-analyser/internal/list"
)

// builds gives the job's last builds as letters, and says where the tree has the last pass and the first failure.
func builds(a *analyser.Analysis) []string {
	const shown = 30
	h := a.History
	letters := list.Map(list.Last(h.Builds, shown), func(b history.BuildRef) string {
		letter, _ := outcome(b)
		if b.Location == a.Build.Location {
			return "[" + letter + "]"
		}
		return letter
	})
	var lines []string
	if a.Job.Standing {
		lines = append(lines, "The job tests a long-lived environment. Its state outlasts a build, and it need not run this commit.")
	}
	if len(letters) > 1 {
		lines = append(lines, "History, oldest first: "+strings.Join(letters, " ")+
			" (by the rules' reading: P passed, F failed alike, p got through this but failed elsewhere, x failed otherwise, - no result, [ ] this build)")
	}
	if h.LastPass != nil {
		lines = append(lines, "The last pass is pass/, of "+h.LastPass.Day())
	}
	if h.LastPass != nil && h.LastPass.IsRed() {
		lines = append(lines, "That build got through what fails now, and failed elsewhere.")
	}
	if h.LastPass != nil && !h.LastPass.Passed() {
		lines = append(lines, "What fails did not run in that pass, and has never been seen to pass.")
	}
	if first := h.First; first != nil && first.Location != a.Build.Location {
		lines = append(lines, fmt.Sprintf("The first failure is %s, of %s", folder(*first), first.Day()))
	}
	return lines
}

// outcome says how a build fared with the subject's failure, as a letter and in words.
func outcome(b history.BuildRef) (letter, words string) {
	switch {
	case b.FailedAlike():
		return "F", "failed alike"
	case b.IsGreen():
		return "P", "passed"
	case b.GotThrough():
		return "p", "got through this but failed elsewhere"
	case b.IsRed():
		return "x", "failed otherwise"
	}
	return "-", "has no result"
}

func folder(b history.BuildRef) string { return short(tree.BuildPath(b.ShortJob, b.ID)) + "/" }

func describeBuild(b history.BuildRef) string {
	_, words := outcome(b)
	return fmt.Sprintf("%s, of %s, %s", folder(b), b.Day(), words)
}

// earlier says what the job's earlier builds show that may bear on this one.
func earlier(a *analyser.Analysis) []string {
	const shown = 4
	var lines []string
	if t := a.FailedTeardown; t != nil {
		lines = append(lines, fmt.Sprintf("A teardown failed in %s, on %s: %s", folder(t.Build), t.Build.Day(), short(t.Text)))
	}
	if e := a.Earlier; e != nil && e.Fix != nil && e.Fix.Likely != nil {
		lines = append(lines, fmt.Sprintf("It failed alike on %s too, which ended after %s", e.LastFailure.Day(), titled(e.Fix.Likely.ID, e.Fix.Likely.PullRequest, e.Fix.Likely.Title)))
	}
	red := list.Where(a.History.Builds, func(b history.BuildRef) bool { return b.IsRed() && b.Started.Before(a.Build.Started) })
	return append(lines, list.Map(list.Last(red, shown), describeBuild)...)
}
