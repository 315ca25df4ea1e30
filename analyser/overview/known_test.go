package overview

import (
	"testing"

	"github.com/ci-analyser/ci-analyser/analyser"
)

func TestASuggestedMatchLeavesOutWhatVaries(t *testing.T) {
	for _, tc := range []struct{ headline, test, want string }{
		{"cluster e2e-4e78c: subnet-0f3a has no free address.", "TestPool", "has no free address"},
		{"Expected 200 to equal 429", "API [It] rejects the eleventh request", "API rejects the eleventh request"},
		{"exit status 1", "", "exit status"},
	} {
		got := suggestMatch(tc.headline, tc.test)
		if got != tc.want || !(KnownFailure{Match: got}).matches([]string{tc.headline, analyser.TestTitle(tc.test)}) {
			t.Errorf("the match for %q is %q", tc.headline, got)
		}
	}
}
