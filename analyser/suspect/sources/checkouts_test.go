package sources

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/fixtures/gittest"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
	"github.com/ci-analyser/ci-analyser/prow"
)

// suite makes a repository of tests. Between the two builds, one commit edits
// TestList's body and a later one TestCreate's, in the same file.
func (w *world) suite(name string) (first, last string) {
	source := func(list, create int) gittest.Files {
		const format = "package e2e\n\nfunc TestList(t *testing.T) {\n\tlist(%d)\n}\n\nfunc TestCreate(t *testing.T) {\n\tcreate(%d)\n}\n"
		return gittest.Files{"e2e/api_test.go": fmt.Sprintf(format, list, create)}
	}
	repo := w.newRepository(name)
	first = repo.Commit("Start", source(1, 1))
	repo.Now = passStarted.Add(5 * time.Hour)
	repo.Commit("List more", source(2, 1))
	last = repo.Commit("Create more", source(2, 2))
	repo.Now = failureStarted.Add(5 * time.Hour)
	repo.Commit("Too late to matter", source(3, 3))
	w.failsWith("got 1, want 2", "TestList")
	return first, last
}

func (w *world) checksOut(name, before, after string) {
	w.question.LastPass.Checkouts = []prow.Checkout{{Repository: name, Commit: before, Branch: "main"}}
	w.question.FirstFailure.Checkouts = []prow.Checkout{{Repository: name, Commit: after, Branch: "main"}}
}

func TestOnlyAnEditOfTheFailingTestLinksItsRepository(t *testing.T) {
	w := newWorld(t)
	first, last := w.suite("example/tests")
	w.checksOut("example/tests", first[:7], last)

	got := w.only(w.ask())

	equal(t, suspect.RepositoryInput, got.Kind)
	equal(t, w.GitHub+"/example/tests/compare/"+first+"..."+last, got.URL)
	equal(t, 2, len(got.Inside))
	equal(t, []string{"List more"}, w.linked(got))
}

func TestARepositoryThatDidNotMoveIsNotContacted(t *testing.T) {
	w := newWorld(t)
	w.checksOut("example/tests", "1a2b3c4", "1a2b3c4d5e6f")
	equal(t, nil, w.ask().Suspects)
	equal(t, 0, w.github.requests.Load())
}

func TestARangeIsInferredFromTheBuildsTimes(t *testing.T) {
	w := newWorld(t)
	first, last := w.suite("example/tests")
	w.checksOut("example/tests", "", "")

	got := w.only(w.ask())

	equal(t, []string{first, last}, []string{got.Before, got.After})
	contains(t, strings.Join(got.Notes, " "), "inferred")

	w.question.FirstFailure.Build.Started = passStarted.Add(time.Hour)
	answer := w.ask()
	equal(t, 0, len(answer.Suspects)+len(answer.Findings))
}

func TestAListedRepositoryThatOnlyAScriptClonesIsASuspect(t *testing.T) {
	const clones = "tests=${TESTS:-https://git.example.com/example/tests.git}\ngit clone \"$tests\"\n"
	for script, want := range map[string]int{
		clones: 1,
		"git clone https://git.example.com/example/tests-old\n":                            0,
		"git clone $1\npodman run registry.example.com/example/tests\n":                    0,
		"# git clone is slow\ncurl https://git.example.com/example/tests/archive.tar.gz\n": 0,
	} {
		t.Run(script, func(t *testing.T) {
			w := newWorld(t)
			w.suite("example/tests")
			w.holds("ci/e2e.sh", "", script)
			w.Entries = []Entry{{Repository: "example/tests"}}
			equal(t, want, len(w.ask().Suspects))
		})
	}
}

func TestARenamedRepositoryKeepsItsRange(t *testing.T) {
	w := newWorld(t)
	first, last := w.suite("example/tests")
	w.checksOut("example/tests", first, last)
	w.question.LastPass.Checkouts[0].Repository = "example/former-name"
	equal(t, 2, len(w.only(w.ask()).Inside))
}

func TestALocalAnalysisContactsOnlyWhatIsListed(t *testing.T) {
	w := newWorld(t)
	first, last := w.suite("example/tests")
	w.question.Local = true
	w.LocalClone = true

	w.checksOut("example/tests", first, last)
	equal(t, []string{"The commits of example/tests were not read: no entry under sources lists it."}, w.only(w.ask()).Notes)

	w.checksOut("example/tests", "", "")
	answer := w.ask()
	equal(t, 0, len(answer.Suspects))
	contains(t, strings.Join(summaries(answer.Findings), " "), "whether another repository moved")
	equal(t, 0, w.github.requests.Load())

	w.Entries = []Entry{{Repository: "Example/Tests", CloneURL: w.GitHub + "/example/tests.git"}}
	equal(t, 2, len(w.only(w.ask()).Inside))
}

func TestALogCannotAimTheTokenAtARepository(t *testing.T) {
	w := newWorld(t)
	first, last := w.suite("example/private-tests")
	w.checksOut("example/private-tests", first, last)

	answer := w.ask()

	equal(t, nil, w.only(answer).Inside)
	equal(t, []string{"Not seen: the commits of example/private-tests."}, summaries(answer.Findings))
	equal(t, 0, w.github.withToken.Load())
}

func TestAListedRepositoryThatNeedsTheTokenIsPrivate(t *testing.T) {
	w := newWorld(t)
	first, last := w.suite("example/private-tests")
	w.checksOut("example/private-tests", first, last)
	w.Entries = []Entry{{Repository: "example/private-tests"}}

	got := w.only(w.ask())

	equal(t, []privacy.Origin{true, true}, []privacy.Origin{got.Private, got.Inside[0].Private})
}

func TestANameFromAPrivateLogStaysOutOfFindings(t *testing.T) {
	w := newWorld(t)
	w.checksOut("example/unannounced", "1111111", "2222222")
	w.question.FirstFailure.Private = true

	answer := w.ask()

	equal(t, privacy.Private, w.only(answer).Private)
	equal(t, []string{"Not seen: the commits of another repository."}, summaries(answer.Findings))
	equal(t, privacy.Private, answer.Findings[0].Private)
}
