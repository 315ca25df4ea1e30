package sources

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser/link"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/analyser/suspect/registry"
	"github.com/ci-analyser/ci-analyser/fixtures/fakequay"
)

var lastWeek = passStarted.AddDate(0, 0, -7)

func digest(n int) string { return fmt.Sprintf("sha256:%064x", n) }

// deploysLedger lists a new registry, and deploys its example/ledger at one tag for
// the last pass and at v1 for the first failure. The failure names that deployment.
func (w *world) deploysLedger(tagOfLastPass string) *fakequay.Server {
	quay := fakequay.New(w.t)
	w.Registry = registry.New(registry.Hosts{quay.Host})
	values := "image: " + quay.Host + "/example/ledger:"
	w.deploys(values+tagOfLastPass, values+"v1")
	w.failsWith(`deployment "ledger" exceeded its progress deadline`)
	return quay
}

func TestATagThatMovedIsASuspectWithItsCommits(t *testing.T) {
	w := newWorld(t)
	_, commits := w.ledger("example/ledger")
	quay := w.deploysLedger("v1")
	builtFrom := func(commit string) map[string]string {
		return map[string]string{"vcs-url": w.GitHub + "/example/ledger", "vcs-ref": commit}
	}
	before := quay.Publish("example/ledger:v1", lastWeek, builtFrom(commits[0]))
	after := quay.Publish("example/ledger:v1", passStarted.Add(6*time.Hour), builtFrom(commits[1]))
	quay.Move("example/ledger:v1", failureStarted.Add(9*time.Hour), digest(3))

	got := w.only(w.ask())

	equal(t, suspect.TagInput, got.Kind)
	equal(t, []string{before, after}, []string{got.Before, got.After})
	equal(t, link.Strong, link.Strongest(w.matcher.Reasons(got.Change)))
	equal(t, []string{"Update the linter"}, titles(got.Inside))
	contains(t, got.Advice, before)
}

func TestATagThatDidNotMoveIsRuledOut(t *testing.T) {
	w := newWorld(t)
	quay := w.deploysLedger("v1")
	quay.Move("example/ledger:v1", lastWeek, digest(1))
	quay.Move("example/ledger:v1", failureStarted.Add(9*time.Hour), digest(2))

	equal(t, Answer{SteadyTags: []string{quay.Host + "/example/ledger:v1"}}, w.ask())
}

func TestAMoveDuringTheFailedBuildCounts(t *testing.T) {
	w := newWorld(t)
	quay := w.deploysLedger("v1")
	quay.Move("example/ledger:v1", lastWeek, digest(1))
	quay.Move("example/ledger:v1", failureStarted.Add(10*time.Minute), digest(2))

	contains(t, w.only(w.ask()).Notes[0], "while the first failed build ran")
}

func TestSilenceAboutTheLastPassRulesNothingOut(t *testing.T) {
	w := newWorld(t)
	quay := w.deploysLedger("v1")
	quay.Move("example/ledger:v1", passStarted.Add(time.Hour), digest(2))

	answer := w.ask()

	equal(t, 0, len(answer.Suspects)+len(answer.SteadyTags)+len(answer.Unread))
	contains(t, strings.Join(summaries(answer.Findings), " "), "does not reach back to the last pass")
}

func TestATagThatTheLastPassDidNotRunIsNoSuspect(t *testing.T) {
	w := newWorld(t)
	quay := w.deploysLedger("v0")
	quay.Move("example/ledger:v1", lastWeek, digest(1))
	quay.Move("example/ledger:v1", passStarted.Add(6*time.Hour), digest(2))

	equal(t, nil, w.ask().Suspects)
}
