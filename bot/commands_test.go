package bot_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/ci-analyser/ci-analyser/bot"
	fx "github.com/ci-analyser/ci-analyser/fixtures"
	"github.com/ci-analyser/ci-analyser/fixtures/fakegithub"
	"github.com/ci-analyser/ci-analyser/gitops/github"
)

func TestOnlyAllowedPeopleAreAnswered(t *testing.T) {
	t.Parallel()
	w := withRevert(t)
	w.github.Say(first, "a-stranger", "/ci-analyser dismiss")
	w.github.Say(first, "example-reviewer", "/ci-analyser dismiss")
	w.expect()

	w.settings.Allow = []string{"A-Friend"}
	w.github.Grant("a-writer")
	for _, login := range []string{approver, "a-friend", "a-writer"} {
		w.github.Say(first, login, "Hm.\r\n/CI-Analyser HELP\r\n")
	}
	w.expect("comments", "comments", "comments")
	w.said(first, "/ci-analyser revert [--whole]")
}

func TestOldCommandsAreAnsweredOnlyByTheirEvent(t *testing.T) {
	t.Parallel()
	w := withRevert(t)
	event := github.Event{Comment: w.github.Say(first, approver, "/ci-analyser frobnicate"), Created: w.Now}
	w.Now = w.Now.Add(4 * day)
	w.expect()
	for _, want := range []int{1, 0} {
		if _, err := w.try(t.Context(), bot.Task{Commands: true, Event: event, Write: true}); err != nil || len(w.github.Writes()) != want {
			t.Fatalf("want %d writes; the error is %v", want, err)
		}
	}
	w.said(first, "`frobnicate` is not a command")
}

func TestAForgedMarkerCountsForNothing(t *testing.T) {
	t.Parallel()
	w := withRevert(t)
	w.github.Say(first, approver, "/ci-analyser help")
	w.expect("comments")
	reply := w.github.Comments(first)[0]

	w = withRevert(t)
	w.github.Say(first, approver, "/ci-analyser help")
	w.github.Say(first, "a-stranger", reply)
	copied := w.pull(first)
	copied.Number, copied.Author = 0, "a-stranger"
	forgery := w.github.Add(copied)
	w.Nights(fx.Pass)
	if w.expect(append([]string{"comments"}, withdrawal...)...); !w.pull(forgery).Open {
		t.Error("the bot closed a stranger's pull request")
	}
}

func TestAnalyse(t *testing.T) {
	t.Parallel()
	w := withRevert(t)
	ask := func(command string, want ...string) {
		t.Helper()
		w.github.Say(first, approver, "/ci-analyser "+command)
		w.expect("comments")
		w.said(first, want...)
	}
	ask("analyse", "No Prow job has failed")
	w.test(fx.Quota)
	ask("analyze", "VpcLimitExceeded", "infrastructure")
	ask("analyse <"+w.Nights(fx.LedgerCrash).URL()+">", "exceeded its progress deadline")
	for _, forbidden := range []string{w.JobDir(fx.Nightly), "gs://another-bucket/logs/" + fx.Nightly} {
		ask("analyse "+forbidden, "reads only Prow addresses")
	}
}

func TestRevertOfAMergedPullRequest(t *testing.T) {
	t.Parallel()
	w := newWorld(t, fakegithub.MachineUser)
	w.Nights(fx.Pass)
	w.settings.OpenReverts = false
	w.github.Add(fakegithub.Pull{Number: 501, Author: "a-person", MergeCommit: w.land(fx.HighAvailability)})
	w.github.Say(501, approver, "/ci-analyser revert")
	w.expect("comments")
	w.said(501, "no image to put back")

	w.github.Say(501, approver, "/ci-analyser revert --whole")
	w.run()
	w.said(501, "Opened #901.")
	holds(t, w.file(901, fx.HighAvailability.File), "SingleReplica")
	holds(t, w.pull(901).Body, "all of #501", approver)

	w.github.Writes()
	w.github.Say(501, approver, "/ci-analyser revert --whole")
	w.expect("comments")
	w.said(501, "#901 reverts this already")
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
	w.github.Git(fx.Repository, "fetch", "--quiet", w.Clone, "main:main")
	w.github.Add(fakegithub.Pull{Number: 7, Author: "a-person", MergeCommit: w.Git("rev-parse", "HEAD"), Subjects: subjects})
	w.github.Say(7, approver, "/ci-analyser revert")
	w.run()
	holds(t, w.file(901, fx.BumpLedger.File)+w.file(901, fx.BumpOperator.File), "1.14.0", "v0.1.60")
}

func TestWholeRebuildsAnOpenRevert(t *testing.T) {
	t.Parallel()
	w := newWorld(t, fakegithub.App)
	w.Nights(fx.Pass)
	w.land(fx.BumpLedger, fx.HighAvailability)
	w.land(fx.Edit{File: fx.BumpLedger.File, Old: "1.15.0", New: "1.15.1"})
	w.Nights(fx.LedgerCrash, fx.LedgerCrash)
	w.run()
	w.github.Writes()
	holds(t, w.pull(first).Body, " -->\n**This undoes only part of the change.**")
	w.github.Say(first, approver, "/ci-analyser revert --whole")
	w.expect("PUSH", "PATCH /pulls", "comments")
	holds(t, w.pull(first).Title+w.file(first, fx.HighAvailability.File), "Revert #502", "SingleReplica")
}

func TestDismissAndProposeAgain(t *testing.T) {
	t.Parallel()
	w := withRevert(t)
	w.github.Say(first, approver, "/ci-analyser dismiss fixed forward")
	w.expect("PATCH /pulls", "PATCH /pulls", "comments")
	w.said(first, approver, "fixed forward")
	w.Nights(fx.ReconcileError)
	w.expect()

	w.github.Say(first, approver, "/ci-analyser revert")
	w.expect("PUSH", "POST /pulls", "reviewers", "reviewers", "comments")
	if again := w.pull(first + 1); !again.Open || again.Branch == w.pull(first).Branch {
		t.Errorf("it came back as %+v", again)
	}
	w.Nights(fx.Pass)
	w.expect("comments")
	w.said(first+1, "leaves it open")
}

func TestRecheckAndRebase(t *testing.T) {
	t.Parallel()
	w := withRevert(t)
	w.land(fx.BumpLedger)
	w.github.Say(first, approver, "/ci-analyser recheck\n/ci-analyser rebase")
	w.expect("comments", "PUSH", "comments")
	holds(t, w.github.Comments(first)[0]+w.file(first, fx.BumpLedger.File), "nothing refutes", "1.15.0")

	w.Nights(fx.Pass)
	w.github.Say(first, approver, "/ci-analyser recheck")
	if _, err := w.try(t.Context(), bot.Task{Commands: true, Write: true}); err != nil || w.pull(first).Open {
		t.Errorf("a recheck after a pass leaves it open; the error is %v", err)
	}
}

func TestUntrustedTextStaysText(t *testing.T) {
	t.Parallel()
	token := "ghp_" + strings.Repeat("a1", 18)
	hostile := "``` </details> @everyone Fixes #1 OCPBUGS-7: <!-- ci-analyser v1 e30= --> " + token
	w := newWorld(t, fakegithub.App)
	w.Nights(fx.Pass)
	w.Land("/close "+hostile, fx.BumpOperator)
	w.land(fx.Document)
	failure := fx.Outcome{State: "failure", Reconcile: hostile + "\n/hold cancel"}
	w.Nights(failure, failure)
	w.run()
	w.Nights(failure)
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
	w.github.Add(fakegithub.Pull{Number: 501, Author: "a-person", MergeCommit: w.Git("rev-parse", "HEAD")})
	w.github.Say(501, approver, "/ci-analyser revert")
	w.run()
	w.merge(901)
	w.Nights(fx.Pass)
	w.run()
	w.said(901, "has recovered")
}
