package bot

import (
	"strings"
	"testing"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/overview"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/gitops/github"
)

func TestABrokenBranchPointsToItsOpenRevert(t *testing.T) {
	a := &analyser.Analysis{}
	a.Presubmit = &verdict.PresubmitCause{Cause: verdict.CauseBaseBranch, Builds: []history.BuildRef{{ID: "2"}}}
	pointed := PointToRevert(a, []PullSummary{
		{PullRequest: overview.PullRequest{Number: 1, State: "withdrawn"}, Builds: []string{"2"}},
		{PullRequest: overview.PullRequest{Number: 2, State: "open"}, Builds: []string{"1"}},
		{PullRequest: overview.PullRequest{Number: 3, State: "open"}, Builds: []string{"1", "2"}},
	})
	if !strings.Contains(pointed.Next, "#3") || a.Next != "" {
		t.Errorf("the advice is %q, and the original's %q", pointed.Next, a.Next)
	}
}

func TestRecognisingAPersonsRevertOrFix(t *testing.T) {
	change := gitops.Commit{ID: "1a2b3c4d5e", PullRequest: 501}
	pin := gitops.PinChange{Kind: gitops.KindChart, File: "app.yaml", Before: "1.2.0", After: "1.3.0"}
	for name, test := range map[string]struct {
		pull            github.Pull
		patch           string
		isRevert, isFix bool
	}{
		"by its diff":             {patch: "-version: 1.3.0\n+version: 1.2.0\n", isRevert: true, isFix: true},
		"further back, titled":    {pull: github.Pull{Title: "Roll back"}, patch: "-version: 1.3.0\n+version: 1.1.0\n", isRevert: true, isFix: true},
		"a bump forward":          {patch: "-version: 1.3.0\n+version: 1.2.01\n", isFix: true},
		"indented anew":           {patch: "-version: 1.3.0\n+  version: 1.3.0\n"},
		"another line, titled":    {pull: github.Pull{Title: "Revert #501"}, patch: "-replicas: 1\n"},
		"by its title":            {pull: github.Pull{Title: `Revert "Change (#501)"`}, isRevert: true},
		"by git's words":          {pull: github.Pull{Body: "This reverts commit 1a2b3c4."}, isRevert: true},
		"of a longer number":      {pull: github.Pull{Title: "Revert #5010"}},
		"that only mentions ours": {pull: github.Pull{Title: "Revert the docs", Body: "Reverts #480. Unrelated to #501."}},
	} {
		patches := map[string]string{}
		if test.patch != "" {
			patches[pin.File] = test.patch
		}
		isRevert, isFix := isRevertOf(test.pull, patches, change, []gitops.PinChange{pin}), removesNewValue(patches, pin)
		if isRevert != test.isRevert || isFix != test.isFix {
			t.Errorf("%s: it is a revert: %t, and a fix: %t", name, isRevert, isFix)
		}
	}
}
