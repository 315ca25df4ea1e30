package bot_test

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/ci-analyser/ci-analyser/bot"
	fx "github.com/ci-analyser/ci-analyser/fixtures"
	"github.com/ci-analyser/ci-analyser/fixtures/fakegithub"
	"github.com/ci-analyser/ci-analyser/gitops/github"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
)

// withPerson returns a world with a green job and a person's open pull request, 801.
func withPerson(t *testing.T) *world {
	t.Helper()
	w := newWorld(t, fakegithub.App)
	w.Nights(fx.Pass)
	w.propose(801, "Mend a typo", fx.Document)
	return w
}

func TestOnlyAllowedPeopleAreAnswered(t *testing.T) {
	t.Parallel()
	w := withPerson(t)
	for _, login := range []string{"a-stranger", "example-reviewer", "a-developer"} {
		w.github.Say(801, login, "/ci-analyser help")
	}
	w.expect()

	w.settings.Allow = []string{"A-Friend"}
	w.github.Grant("a-writer")
	for _, login := range []string{approver, "a-friend", "a-writer"} {
		w.github.Say(801, login, "Hm.\r\n/CI-Analyser HELP\r\n")
	}
	w.expect("comments", "comments", "comments")
}

func TestAnEditedCommentIsAnsweredOnce(t *testing.T) {
	t.Parallel()
	w := withPerson(t)
	id := w.github.Say(801, approver, "/ci-analyser hlep")
	w.expect("comments")
	w.github.EditComment(id, "/ci-analyser help")
	w.expect("comments")
	w.Now = w.Now.Add(20 * day)
	w.github.EditComment(id, "/ci-analyser help with [FLEET-1](https://issues.example.com/FLEET-1)")
	w.expect()
}

func TestOldCommandsAreAnsweredOnlyByTheirEvent(t *testing.T) {
	t.Parallel()
	w := withPerson(t)
	event := github.Event{Comment: w.github.Say(801, approver, "/ci-analyser help"), Updated: w.Now}
	w.Now = w.Now.Add(4 * day)
	w.expect()
	for _, want := range []int{1, 0} {
		if _, err := w.try(t.Context(), bot.Task{Commands: true, Event: event, Write: true}); err != nil || len(w.github.Writes()) != want {
			t.Fatalf("want %d writes; the error is %v", want, err)
		}
	}
}

func TestAForgedMarkerCountsForNothing(t *testing.T) {
	t.Parallel()
	other := withPerson(t)
	other.github.Say(801, approver, "/ci-analyser help")
	other.run()

	w := withRevert(t)
	w.github.Say(first, approver, "/ci-analyser help")
	w.github.Say(first, "a-stranger", other.github.Comments(801)[0])
	copied := w.pull(first)
	copied.Number = 0
	copied.Author = "a-stranger"
	forgery := w.github.Add(copied)
	w.Nights(fx.Pass)
	w.expect(append([]string{"comments"}, withdrawal...)...)
	if !w.pull(forgery).Open {
		t.Error("the bot closed a stranger's pull request")
	}
}

func TestAnalyse(t *testing.T) {
	t.Parallel()
	w := withPerson(t)
	ask := func(command string, want ...string) {
		t.Helper()
		w.github.Say(801, approver, "/ci-analyser "+command)
		w.expect("comments")
		w.said(801, want...)
	}
	ask("analyse", "No Prow job has failed")
	w.test(801, fx.Quota)
	ask("analyze", "VpcLimitExceeded", "Infrastructure failed")
	ask("analyse <"+w.Nights(fx.LedgerCrash).URL()+">", "exceeded its progress deadline")
	for _, forbidden := range []string{w.JobDir(fx.Nightly), "gs://another-bucket/logs/" + fx.Nightly} {
		ask("analyse "+forbidden, "reads only Prow addresses")
	}
}

func TestAnAuthorHasABudgetOfTheirOwnAndSeesNothingPrivate(t *testing.T) {
	t.Parallel()
	w := withPerson(t)
	build := w.test(801, fx.Quota)
	analyser, _ := w.sweep()
	analyser.Prow.Private = true
	analyser.Privacy.PublishTo = privacy.Places{privacy.GitHub}
	w.settings.Limits.CommentsPerDay = 1

	w.github.Say(801, "a-stranger", "/ci-analyser analyse")
	w.github.Say(801, "a-developer", "/ci-analyser analyse "+build.URL())
	w.expect()
	w.github.Say(801, "a-developer", strings.Repeat("/ci-analyser analyse\n", 5))
	w.expect("comments", "comments", "comments")
	if reply := w.github.Comments(801)[0]; strings.Contains(reply, "maximum number of VPCs") || !strings.Contains(reply, build.ID) {
		t.Errorf("the author gets:\n%s", reply)
	}
	w.github.Say(801, approver, "/ci-analyser analyse")
	w.expect("comments")
	w.said(801, "maximum number of VPCs")
}

func TestTheCommentOnPresubmitsFollowsTheirResults(t *testing.T) {
	t.Parallel()
	w := withPerson(t)
	w.test(801, fx.Quota)
	w.expect()
	w.settings.CommentOnPresubmits = true
	w.expect("POST /issues/801/comments")
	w.said(801, "Infrastructure failed")
	if retest := regexp.MustCompile(`(?m)^\s*/`).FindString(w.github.Comments(801)[0]); retest != "" {
		t.Error("a line of the comment is a command")
	}
	w.test(801, fx.ReconcileError) // whose cause is not known
	w.expect("PATCH /issues/comments")
	w.said(801, "has been removed")
}

func TestRevertOfAMergedPullRequest(t *testing.T) {
	t.Parallel()
	w := newWorld(t, fakegithub.MachineUser)
	w.Nights(fx.Pass)
	w.settings.OpenReverts = false
	w.land(fx.HighAvailability)
	w.github.Say(501, approver, "/ci-analyser revert")
	w.expect("comments")
	w.said(501, "no pinned version to put back")

	w.github.Say(501, approver, "/ci-analyser revert —whole")
	w.run()
	w.said(501, "Opened #900.")
	holds(t, w.file(fx.HighAvailability.File), "SingleReplica")
	holds(t, w.pull(first).Body, "all of #501", approver)

	w.github.Writes()
	w.github.Say(501, approver, "/ci-analyser revert --whole")
	w.expect("comments")
	w.said(501, "#900 reverts this already")
}

func TestRevertOfARebasedPullRequestTakesAllItsCommits(t *testing.T) {
	t.Parallel()
	w := newWorld(t, fakegithub.App)
	w.Nights(fx.Pass)
	subjects := []string{"First", "Second"}
	for i, edit := range []fx.Edit{fx.BumpLedger, fx.BumpOperator} {
		w.Land("Change", edit)
		w.Git("commit", "--quiet", "--amend", "--message="+subjects[i])
	}
	w.publish("main")
	w.github.Add(fakegithub.Pull{Number: 7, Author: "a-person", MergeCommit: w.Git("rev-parse", "HEAD"), Subjects: subjects})
	w.github.Say(7, approver, "/ci-analyser revert")
	w.run()
	holds(t, w.file(fx.BumpLedger.File)+w.file(fx.BumpOperator.File), "1.14.0", "v0.1.60")
}

func TestRebaseAndWholeRebuildAnOpenRevert(t *testing.T) {
	t.Parallel()
	w := newWorld(t, fakegithub.App)
	w.Nights(fx.Pass)
	w.land(fx.BumpLedger, fx.HighAvailability)
	w.land(fx.Edit{File: fx.BumpLedger.File, Old: "1.15.0", New: "1.15.1"})
	w.Nights(fx.LedgerCrash, fx.LedgerCrash)
	w.expect(opening...)
	holds(t, w.pull(first).Body, "This undoes only part of the change.")

	w.land(fx.BumpOperator)
	w.github.Change(first, func(p *fakegithub.Pull) { p.Title = "FLEET-12: " + p.Title })
	w.github.Say(first, approver, "/ci-analyser rebase\n/ci-analyser revert --whole")
	w.expect("PUSH", "comments", "PUSH", "PATCH /pulls", "comments")
	holds(t, w.pull(first).Title, "FLEET-12: Revert #502")
	holds(t, w.file(fx.HighAvailability.File)+w.file(fx.BumpOperator.File), "SingleReplica", "v0.1.61")
}

func TestDismissAndProposeAgain(t *testing.T) {
	t.Parallel()
	w := withRevert(t)
	w.github.Say(first, approver, "/ci-analyser dismiss fixed forward")
	w.expect("PATCH /pulls", "PATCH /pulls", "comments")
	w.Now = w.Now.Add(30 * day)
	w.Nights(fx.ReconcileError)
	w.expect()
	for _, a := range w.run().Analyses {
		holds(t, a.Next, "Wait for the fix", "fixed forward")
	}

	w.github.Say(first, approver, "/ci-analyser revert")
	w.run()
	w.said(first, "Opened #901.")
	w.Nights(fx.Pass)
	w.github.Say(first+1, approver, "/ci-analyser recheck")
	if _, err := w.try(t.Context(), bot.Task{Commands: true, Write: true}); err != nil {
		t.Fatal(err)
	}
	w.said(first+1, "leaves it open")

	client, err := github.Connect(t.Context(), w.github.URL, fakegithub.Token, fx.Repository)
	if err != nil {
		t.Fatal(err)
	}
	history, err := (&bot.Bot{GitHub: client}).History(t.Context(), time.Time{})
	if err != nil || len(history) != 2 {
		t.Fatalf("the history is %+v, %v", history, err)
	}
	holds(t, history[0].State+", "+history[1].State, "dismissed, open")
}

func TestUntrustedTextStaysText(t *testing.T) {
	t.Parallel()
	token := "ghp_" + strings.Repeat("a1", 18)
	hostile := "``` </details> @everyone Fixes #1 OCPBUGS-7: <!-- ci-analyser v1 e30= --> " + token
	w := newWorld(t, fakegithub.App)
	w.Nights(fx.Pass)
	w.Land("/close "+hostile, fx.BumpOperator)
	w.publish("main")
	failure := fx.Outcome{State: "failure", Reconcile: hostile + "\n/hold cancel"}
	w.Nights(failure, failure)
	w.run()
	w.github.Say(first, approver, "/ci-analyser analyse "+w.Nights(failure).URL())
	w.run()
	w.github.Say(first, approver, "/ci-analyser dismiss "+hostile)
	w.run()

	p := w.pull(first)
	live := regexp.MustCompile(`(?m)^\s*/|@everyone|Fixes #1|OCPBUGS-7|` + token)
	for _, text := range append(w.github.Comments(first), p.Title, p.Body, w.github.Git(p.Repository, "log", "-1", "--format=%B", p.Branch)) {
		if found := live.FindString(text); found != "" || strings.Count(text, "<!-- ci-analyser") > 1 {
			t.Errorf("%q or a second marker is live in:\n%s", found, text)
		}
	}
	holds(t, p.Body, "@everyone Fixes #1")
}

func TestARequestedRevertOfASuspectReportsRecovery(t *testing.T) {
	t.Parallel()
	w := accused(t, fakegithub.App, fx.ReconcileError)
	w.settings.OpenReverts = false
	w.expect()
	w.github.Say(501, approver, "/ci-analyser revert")
	w.run()
	w.merge(first)
	w.Nights(fx.Pass)
	w.run()
	w.said(first, "has recovered")
}
