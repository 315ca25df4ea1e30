package sources

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/link"
	"github.com/ci-analyser/ci-analyser/prow"
)

var (
	// proseOrSample matches documentation and sample data. They quote other programs'
	// output, so a name that is new in them is no sign that the commit brought it about.
	proseOrSample = regexp.MustCompile(`(?i)(?:^|/)(?:docs?|examples?|samples?|testdata|fixtures?)/|\.(?:md|adoc|rst)$`)
	// unitTest matches tests that a build leaves out of an image.
	unitTest = regexp.MustCompile(`_test\.(?:go|py)$|(?:^|/)test_\w+\.py$|\.(?:spec|test)\.[jt]sx?$`)
	// testFolder matches the folder of a suite, which some images hold.
	testFolder = regexp.MustCompile(`(?:^|/)(?:tests?|e2e)/`)
	// testImage matches the name of an image that holds a suite, such as "ledger-e2e".
	testImage = regexp.MustCompile(`(?:^|[_-])(?:tests?|e2e)(?:$|[_-])`)
)

// isWrittenByHand reports whether a file is the repository's own work.
func isWrittenByHand(file string) bool { return !link.IsCopiedOrGenerated(file) }

// filesThatRan returns a test for the files of an interval's repository that the job can have run.
// Only their diffs are read, as reverting an image does nothing about a test that is not in it.
func (s *search) filesThatRan(v *interval) func(file string) bool {
	holdsTests := !v.isImage || slices.ContainsFunc(v.components, testImage.MatchString)
	// One repository may both build the image and be checked out for its tests.
	testsComeFromCheckout := slices.ContainsFunc(s.FirstFailure.Checkouts, func(c prow.Checkout) bool {
		return strings.EqualFold(c.Repository, v.repo.name)
	})
	return func(file string) bool {
		switch {
		case !isWrittenByHand(file) || proseOrSample.MatchString(file):
			return false
		case holdsTests:
			return true
		case testFolder.MatchString(file) && testsComeFromCheckout:
			return false
		}
		return !unitTest.MatchString(file)
	}
}
