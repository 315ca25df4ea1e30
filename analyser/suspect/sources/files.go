package sources

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/prow"
)

// testImage matches the name of an image that holds a suite, such as "ledger-e2e".
var testImage = regexp.MustCompile(`(?:^|[_-])(?:tests?|e2e)(?:$|[_-])`)

// isWrittenByHand reports whether a file is the repository's own work.
func isWrittenByHand(file string) bool { return !suspect.IsCopiedOrGenerated(file) }

// filesThatRan returns a test for the files of an interval's repository that the job can have run.
// Only their diffs are read, as reverting an image does nothing about a test that is not in it.
func (s *search) filesThatRan(v interval) func(file string) bool {
	holdsTests := v.isCheckout || slices.ContainsFunc(v.components, testImage.MatchString)
	// One repository may both build the image and be checked out for its tests.
	testsComeFromCheckout := slices.ContainsFunc(s.FirstFailure.Checkouts, func(c prow.Checkout) bool {
		return strings.EqualFold(c.Repository, v.repo.name)
	})
	return func(file string) bool {
		switch {
		case !isWrittenByHand(file) || suspect.IsDocumentation(file):
			return false
		case holdsTests:
			return true
		case suspect.IsTest(file) && testsComeFromCheckout:
			return false
		}
		return !suspect.IsUnitTest(file)
	}
}
