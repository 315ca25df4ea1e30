package bot_test

import (
	"errors"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/bot"
	fx "github.com/ci-analyser/ci-analyser/fixtures"
	"github.com/ci-analyser/ci-analyser/fixtures/fakegithub"
	"github.com/ci-analyser/ci-analyser/fixtures/rig"
	"github.com/ci-analyser/ci-analyser/report"
)

var (
	bumpAgain = fx.Edit{File: fx.BumpOperator.File, Old: "v0.1.61", New: "v0.1.62"}
	// nextLine makes git's merge conflict with the revert.
	nextLine = fx.Edit{File: fx.BumpOperator.File, Old: "info", New: "debug"}
)

func TestEachIdentityOpensTheRevert(t *testing.T) {
	t.Parallel()
	for _, identity := range []fakegithub.Identity{fakegithub.MachineUser, fakegithub.App, fakegithub.Actions} {
		w := accused(t, identity, fx.ReconcileError)
		w.settings.Labels = []string{"do-not-merge/hold"}
		w.settings.TitlePrefix = "NO-JIRA: "
		w.run()
		p := w.pull(first)
		if !p.Draft || p.Title != "NO-JIRA: Revert the hypershift-operator image of #501 (nightly fails)" || p.Author != identity.Login {
			t.Errorf("%s opened %+v", identity.Login, p)
		}
		holds(t, w.file(fx.BumpOperator.File), "v0.1.60")
		holds(t, p.Body, "a strong lead, but no proof", "a person must decide")
		if !identity.App {
			w.said(first, "\n/hold\n") // it may not label
		} else if want := []string{"example-reviewer", "Example-Approver", "the-author"}; !cmp.Equal(p.Reviewers, want) {
			t.Errorf("the reviewers are %v", p.Reviewers)
		}
	}
}

func TestADryRunWritesNothingAndChangesNoAnalysis(t *testing.T) {
	t.Parallel()
	w := accused(t, fakegithub.App, fx.ReconcileError)
	result, err := w.try(t.Context(), bot.Task{Sweep: true})
	if err != nil || len(result.Actions) != 1 || result.Actions[0].Status != report.Planned {
		t.Errorf("a dry run gives %+v, %v", result.Actions, err)
	}

	w.expect(opening...)
	given := w.incidents[0]
	holds(t, w.run().Analyses[0].Next, "Review the draft revert of #501", "/pull/900")
	if strings.Contains(given.Next, "/pull/900") {
		t.Errorf("the bot wrote into the analysis: %+v", given)
	}
}

func TestLabelsComeAfterAFailureButNotAfterAPersonRemovedThem(t *testing.T) {
	t.Parallel()
	w := accused(t, fakegithub.App, fx.ReconcileError)
	w.settings.Labels = []string{"do-not-merge/hold"}
	w.github.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/requested_reviewers") {
			rw.WriteHeader(http.StatusBadGateway)
			return
		}
		next.ServeHTTP(rw, r)
	})
	if _, err := w.try(t.Context(), sweep); err == nil || len(w.pull(first).Labels) != 1 {
		t.Fatalf("the error is %v, and the labels are %q", err, w.pull(first).Labels)
	}
	w.github.Intercept(nil)
	w.github.Writes()
	w.github.Change(first, func(p *fakegithub.Pull) { p.Labels = nil })
	w.expect("reviewers", "reviewers", "reviewers", "PATCH /pulls")
}

func TestOneCommentCitesEveryJobAndTheBranchFollowsTheTip(t *testing.T) {
	t.Parallel()
	const secondJob = "periodic-ci-example-org-fleet-gitops-main-europe"
	w := withRevert(t)
	third := w.Nights(fx.ReconcileError)
	w.expect("POST /issues/900/comments")
	w.jobs = append(w.jobs, history.Job{URL: rig.Address(secondJob)})
	elsewhere := w.Run(secondJob, fx.ReconcileError)
	w.expect("PATCH /issues/comments")
	w.said(first, third.ID, elsewhere.ID, "4 builds")

	w.land(nextLine)
	w.expect("PUSH")
	holds(t, w.file(fx.BumpOperator.File), "v0.1.60", "debug")

	w.github.CommitTo(w.pull(first))
	w.land(nextLine.Undone())
	w.expect()
	w.land(bumpAgain)
	w.expect("comments")
	w.said(first, "has changed again", "leaves it open")
}

func TestOnlyAFinishedBuildOfTheHeadCounts(t *testing.T) {
	t.Parallel()
	w := accused(t, fakegithub.MachineUser, fx.Unhealthy)
	w.jobs[0].Presubmit = presubmit
	w.expect(append(opening, "comments")...)
	head := w.github.Head(w.pull(first))

	w.github.SetStatus(head, "ci/prow/"+presubmit, "failure", w.Test(first, strings.Repeat("0", 40), fx.Unhealthy).URL())
	w.expect()
	w.Now = w.Now.Add(2 * time.Hour)
	w.expect("comments")
	w.said(first, "started no run", "\n/test on-demand\n")

	w.land(fx.HighAvailability)
	w.test(first, fx.Outcome{State: "success", Symptom: true, Unrecorded: true})
	w.run()
	w.said(first, "stays a draft")
	w.github.Writes()

	w.test(first, fx.Unhealthy)
	w.expect(withdrawal...)
	w.said(first, "has this revert, and failed alike")
}

func TestARevertComesBackOnceAfterALuckyPass(t *testing.T) {
	t.Parallel()
	w := withRevert(t)
	w.Nights(fx.Pass)
	w.expect(withdrawal...)
	w.Nights(fx.ReconcileError, fx.ReconcileError)
	w.run()
	if again := w.pull(first + 1); !again.Draft || again.Branch != w.pull(first).Branch+"-2" || strings.Contains(again.Body, "@the-author") {
		t.Errorf("it came back as %+v", again)
	}
	w.Nights(fx.Pass)
	w.run()
	w.github.Writes()
	w.Nights(fx.ReconcileError, fx.ReconcileError, fx.ReconcileError)
	w.expect()

	w.github.Change(first+1, func(p *fakegithub.Pull) { p.Open = true })
	w.Nights(fx.Pass)
	w.run()
	holds(t, strings.Join(w.github.Comments(first+1), "\n"), "leaves it open")
}

func TestAForcePushRebuildsOrWithdrawsTheRevert(t *testing.T) {
	t.Parallel()
	w := accused(t, fakegithub.App, fx.ReconcileError)
	w.land(fx.Document)
	w.expect(opening...)
	dropTip := func() {
		w.Git("reset", "--quiet", "--hard", "main~1")
		w.publish("main")
		w.Now = w.Now.Add(time.Hour)
	}
	dropTip() // which the revert would bring back
	w.expect("PUSH")
	dropTip() // which is the culprit
	w.Nights(fx.Pass)
	w.expect(withdrawal...)
	w.said(first, "history has been rewritten")
}

func TestWhatAnUpdaterPutsBackIsANewChange(t *testing.T) {
	t.Parallel()
	w := withRevert(t)
	w.merge(first)
	w.land(fx.BumpOperator)
	w.expect("comments")
	w.said(first, "has been undone: #502")

	w.Nights(fx.ReconcileError)
	w.expect(opening...)
	holds(t, w.pull(first+1).Title, "image of #502")
	w.merge(first + 1)
	recovery := w.Nights(fx.Pass)
	w.expect("comments")
	w.said(first+1, "has recovered", recovery.ID)
}

func TestOtherPeoplesPullRequests(t *testing.T) {
	t.Parallel()
	w := accused(t, fakegithub.App, fx.ReconcileError)
	w.github.Add(fakegithub.Pull{Number: 800, Title: "Vendor everything", Author: "a-developer", Open: true, Huge: true})
	w.propose(801, "Calm things down", fx.BumpOperator.Undone())
	w.expect("POST /issues/801/comments")

	w.github.Change(801, func(p *fakegithub.Pull) { p.Open = false })
	w.propose(802, "Update the operator", bumpAgain)
	w.expect(opening...)
	_, top, _ := strings.Cut(w.pull(first).Body, "\n")
	if !strings.HasPrefix(top, "#802 is open") {
		t.Errorf("the description starts with %.100q", top)
	}
	w.github.Change(802, func(p *fakegithub.Pull) { p.Open = false })
	w.expect("PATCH /pulls")
}

func TestABusyRepositoryCostsFewDiffs(t *testing.T) {
	t.Parallel()
	w := accused(t, fakegithub.App, fx.ReconcileError)
	w.propose(600, "Roll back the operator", fx.BumpOperator.Undone())
	w.Now = w.Now.Add(time.Hour)
	for number := 601; number < 700; number++ {
		w.github.Add(fakegithub.Pull{Number: number, Title: "A change", Author: "a-developer", Open: true})
	}
	var diffs atomic.Int32
	w.github.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/files") {
			diffs.Add(1)
		}
		next.ServeHTTP(rw, r)
	})
	w.run()
	w.said(600, "looks like a revert of #501")
	if diffs.Load() > 50 {
		t.Errorf("it read %d diffs", diffs.Load())
	}
}

func TestUnreadableAndExpiredBuilds(t *testing.T) {
	t.Parallel()
	w := accused(t, fakegithub.App, fx.Unhealthy)
	w.settings.Login = "mistyped"
	opener := w.Nights(fx.Unhealthy)
	w.run()
	w.github.Writes()

	w.Now = w.Now.Add(8 * day)
	w.bucket.Refuse = func(string) error { return errors.New("no answer") }
	if _, err := w.try(t.Context(), sweep); err == nil || len(w.github.Writes()) > 0 {
		t.Errorf("the error is %v, and the pull request is %+v", err, w.pull(first))
	}
	w.bucket.Refuse = nil
	if err := os.RemoveAll(filepath.Join(w.Results, opener.Dir)); err != nil {
		t.Fatal(err)
	}
	w.Nights(fx.Healthy)
	w.expect(withdrawal...)
	w.said(first, "recovered")
}

func TestARunWithoutTheDumpsDoesNotOverruleThem(t *testing.T) {
	t.Parallel()
	w := newWorld(t, fakegithub.App)
	w.Nights(fx.Healthy)
	w.land(fx.BumpOperator)
	w.land(fx.BumpLedger)
	w.Nights(fx.Unhealthy, fx.Unhealthy)
	dump := filepath.Join(t.TempDir(), "dump.yaml")
	if err := os.WriteFile(dump, []byte("kind: Deployment\nmetadata:\n  name: ledger\nstatus:\n  conditions:\n"+
		"  - message: cannot pull quay.io/example/ledger-api:1.15.0\n    status: \"False\"\n    type: Available\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	proven := rig.Analyse(t, rig.Local(t, w.Fleet), w.Fleet, dump)
	if _, err := w.try(t.Context(), bot.Task{Incidents: []*analyser.Analysis{proven}, Evidence: []string{dump}, Write: true}); err != nil {
		t.Fatal(err)
	}
	holds(t, w.pull(first).Title, "ledger-api")
	w.github.Writes()
	w.expect()
}

func TestAChartIsRevertedAsADraft(t *testing.T) {
	t.Parallel()
	const chart = "argocd/ledger-api/Chart.yaml"
	w := newWorld(t, fakegithub.App)
	w.land(fx.Edit{File: chart, New: "apiVersion: v2\nname: fleet\nversion: 0.1.0\ndependencies:\n- name: ledger-api\n  version: 4.1.0\n  repository: https://charts.example.com\n"})
	w.Nights(fx.Pass)
	w.land(fx.Edit{File: chart, Old: "4.1.0", New: "4.2.0"})
	w.Nights(fx.LedgerCrash, fx.LedgerCrash)
	w.expect(opening...)
	if p := w.pull(first); !p.Draft || p.Title != "Revert the ledger-api chart version of #502 (nightly fails)" {
		t.Errorf("it opened %+v", p)
	}
	holds(t, w.pull(first).Body, "may not survive a downgrade")
	w.land(fx.Edit{File: chart, Old: "4.2.0", New: "4.1.0"})
	w.expect(withdrawal...)
	w.said(first, "It now has `4.1.0`")
}

func TestSuspectsThatConflictAreBisectedTogetherWithinTheDaysCap(t *testing.T) {
	t.Parallel()
	unexplained := fx.Outcome{State: "failure", Provision: "Error: invalid character 'I' looking for beginning of value"}
	w := newWorld(t, fakegithub.MachineUser)
	w.jobs[0].Presubmit = presubmit
	w.Nights(fx.Pass)
	w.land(fx.Edit{File: "settings/a.conf", New: "low\n"})
	w.land(fx.Edit{File: "settings/b.conf", New: "on\n"})
	w.land(fx.Edit{File: "settings/a.conf", Old: "low", New: "high"})
	w.Nights(unexplained, unexplained)
	w.expect()

	w.settings.Experiments = 1
	w.expect("PUSH", "POST /pulls", "comments")
	holds(t, w.pull(first).Body, "which of 2 changes", "only together with")
	w.test(first, unexplained)
	w.expect("PATCH /pulls")
	w.Now = w.Now.Add(day)
	w.expect("PUSH", "comments")

	w.github.Change(first, func(p *fakegithub.Pull) { p.Open = false })
	w.Now = w.Now.Add(20 * day)
	w.Nights(unexplained)
	w.expect()
}

func TestADraftOfTheFirstReleaseIsCarriedOn(t *testing.T) {
	t.Parallel()
	archive, err := txtar.ParseFile("testdata/version1.txtar")
	if err != nil {
		t.Fatal(err)
	}
	recorded := func(name string) string {
		i := slices.IndexFunc(archive.Files, func(f txtar.File) bool { return f.Name == name })
		return strings.TrimSuffix(string(archive.Files[i].Data), "\n")
	}
	w := newWorld(t, fakegithub.App)
	w.jobs[0].Presubmit = presubmit
	load := exec.CommandContext(t.Context(), "git", "-C", w.github.Dir(fx.Repository), "fast-import", "--force", "--quiet")
	load.Stdin = strings.NewReader(recorded("repository"))
	if out, err := load.CombinedOutput(); err != nil {
		t.Fatal(err, string(out))
	}
	// The same nights give the builds the ids that the marker holds.
	w.Git("fetch", "--quiet", w.github.Dir(fx.Repository), "main")
	w.Git("reset", "--quiet", "--hard", "FETCH_HEAD~1")
	w.Nights(fx.Healthy)
	w.Git("reset", "--quiet", "--hard", "FETCH_HEAD")
	w.Nights(fx.Unhealthy, fx.Unhealthy)
	login := fakegithub.App.Login
	w.github.Add(fakegithub.Pull{Title: recorded("title"), Body: recorded("description"), Branch: recorded("branch"), Author: login, Open: true, Draft: true})
	w.github.Say(first, login, recorded("comment"))
	w.expect()

	w.settings.TitlePrefix = "NO-JIRA: "
	w.expect("PATCH /pulls")
	w.test(first, fx.Healthy)
	w.run()
	w.said(first, "asks for another run") // the job had passed only once
	if p := w.pull(first); p.Title != "NO-JIRA: "+recorded("title") || len(w.github.Pulls()) != 1 {
		t.Errorf("after its presubmit's pass it is %+v", p)
	}
	w.github.Writes()
	w.Nights(fx.Healthy)
	w.expect(withdrawal...)
}
