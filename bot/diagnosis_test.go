package bot_test

import (
	"strings"
	"testing"

	"github.com/ci-analyser/ci-analyser/bot"
	fx "github.com/ci-analyser/ci-analyser/fixtures"
	"github.com/ci-analyser/ci-analyser/fixtures/fakegithub"
	"github.com/ci-analyser/ci-analyser/fixtures/fakemodel"
	"github.com/ci-analyser/ci-analyser/fixtures/rig"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
)

// concludes is a model's conclusion about a line of the provisioning step. It blames a commit, if one is given.
func concludes(summary, quote, commit string) fakemodel.Reply {
	evidence := []map[string]string{{"path": "build/artifacts/*/provision/build-log.txt", "quote": quote}}
	cause := "outside"
	if commit != "" {
		cause = "change"
		evidence = append(evidence, map[string]string{"path": "changes/" + commit + ".diff", "quote": "v0.1.61"})
	}
	return fakemodel.Reply{{Tool: "conclude", Arguments: map[string]any{"cause": cause, "suspect": commit, "confidence": "high", "summary": summary, "evidence": evidence}}}
}

func (w *world) asked(times int) {
	w.t.Helper()
	if got := len(w.model.Requests()); got != times {
		w.t.Errorf("the model was asked %d times, want %d", got, times)
	}
}

func TestADraftKeepsItsDiagnosisUntilARecheck(t *testing.T) {
	t.Parallel()
	failure := fx.Outcome{State: "failure", Provision: `error: deployment "hypershift-operator" exceeded its progress deadline`}
	w := accused(t, fakegithub.App, failure)
	w.model = fakemodel.Start(t, concludes("The operator never starts.", "progress deadline", w.Git("rev-parse", "HEAD")))
	if _, err := w.try(t.Context(), bot.Task{Sweep: true}); err != nil {
		t.Fatal(err)
	}
	w.asked(0)

	w.expect(opening...)
	holds(t, w.pull(first).Body, "The operator never starts.", "What the model found")
	w.Nights(failure)
	w.expect("comments")
	w.said(first, "The operator never starts.")
	w.asked(1)

	w.model.Play()
	w.github.Say(first, approver, "/ci-analyser recheck")
	w.expect("comments")
	w.said(first, "The operator never starts.", "No new diagnosis")

	w.model.Play(concludes("The nodes are full.", "progress deadline", ""))
	w.github.Say(first, approver, "/ci-analyser recheck the old operator hangs too")
	w.expect("comments", "PATCH /pulls")
	w.asked(1)
	holds(t, w.model.Requests()[0], "the old operator hangs too")
	holds(t, w.pull(first).Body, "points elsewhere", "The nodes are full.")
	if !w.pull(first).Open {
		t.Error("a diagnosis has withdrawn the draft")
	}
}

func TestLosingADiagnosisWithdrawsNothing(t *testing.T) {
	t.Parallel()
	w := accused(t, fakegithub.App, fx.Quota)
	w.model = fakemodel.Start(t, concludes("The operator leaks networks.", "VpcLimitExceeded", w.Git("rev-parse", "HEAD")))
	w.expect()

	// A maintainer's report leaves the diagnosis in its marker, which the next round finds.
	w.github.Say(501, approver, "/ci-analyser analyse "+rig.Address(fx.Nightly))
	w.expect(append([]string{"comments"}, opening...)...)
	w.asked(1)
	w.model = nil
	w.expect()
}

func TestAPresubmitIsInvestigatedOnlyForAMaintainerAndWithNoPrivateText(t *testing.T) {
	t.Parallel()
	w := withPerson(t)
	w.model = fakemodel.Start(t, concludes("The account is full.", "VpcLimitExceeded", ""))
	w.settings.CommentOnPresubmits = true
	w.test(801, fx.Quota)
	w.github.Say(801, "a-developer", "/ci-analyser analyse")
	w.run()
	w.asked(0)
	w.github.Say(801, approver, "/ci-analyser analyse")
	w.run()
	w.said(801, "The account is full.")

	w.test(801, fx.Quota)
	analyser, _ := w.sweep()
	analyser.Prow.Private = true
	analyser.Privacy.PublishTo = privacy.Places{privacy.Model, privacy.GitHub}
	w.github.Say(801, approver, "/ci-analyser analyse")
	w.run()
	w.asked(1)
	if !strings.Contains(strings.Join(w.github.Comments(801), ""), "No diagnosis: the build is private") {
		t.Errorf("the comments are %q", w.github.Comments(801))
	}
}
