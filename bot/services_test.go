package bot_test

import (
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ci-analyser/ci-analyser/bot"
	fx "github.com/ci-analyser/ci-analyser/fixtures"
	"github.com/ci-analyser/ci-analyser/fixtures/fakegithub"
	"github.com/ci-analyser/ci-analyser/report"
)

func TestThePresubmitIsAskedForOnlyOnceGitHubShowsThePush(t *testing.T) {
	t.Parallel()
	w := withRevert(t)
	old := w.github.Head(w.pull(first))
	w.jobs[0].Presubmit = presubmit
	w.land(nextLine)

	// After the push, the pull request's own address shows the old head twice.
	var staleAnswers atomic.Int32
	staleAnswers.Store(2)
	w.github.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		if isWrite(r) && strings.HasSuffix(r.URL.Path, "/comments") && staleAnswers.Load() >= 0 {
			t.Error("the bot asks before GitHub has shown the new head")
		}
		if !strings.HasSuffix(r.URL.Path, "/pulls/900") || staleAnswers.Add(-1) < 0 {
			next.ServeHTTP(rw, r)
			return
		}
		answer := httptest.NewRecorder()
		next.ServeHTTP(answer, r)
		_, _ = rw.Write([]byte(strings.ReplaceAll(answer.Body.String(), w.github.Head(w.pull(first)), old)))
	})
	w.expect("PUSH", "comments")
	w.said(first, "\n/test on-demand\n")
}

func TestAQueuedJobIsNoPlaceholder(t *testing.T) {
	t.Parallel()
	w := withRevert(t)
	setPending := func() { w.github.SetStatus(w.github.Head(w.pull(first)), "ci/prow/"+presubmit, "pending", "") }
	w.jobs[0].Presubmit = presubmit
	setPending()
	w.Now = w.Now.Add(time.Minute)
	w.expect("comments")

	setPending()
	w.Now = w.Now.Add(4 * time.Hour)
	w.land(nextLine) // neither a second request nor a push may abort it
	w.expect()
}

func TestARunThatCannotBeSeenMayBeRunning(t *testing.T) {
	t.Parallel()
	w := withRevert(t)
	w.jobs[0].Presubmit = presubmit
	w.land(nextLine)
	w.github.SetStatus(w.github.Head(w.pull(first)), "ci/prow/"+presubmit, "a-new-state", "https://prow.example.com")
	w.expect()

	w.github.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/status") {
			rw.Header().Set("Retry-After", "0")
			rw.WriteHeader(http.StatusBadGateway)
			return
		}
		next.ServeHTTP(rw, r)
	})
	if _, err := w.try(t.Context(), sweep); err == nil || len(w.github.Writes()) > 0 {
		t.Errorf("the error is %v, and the pull request is %+v", err, w.pull(first))
	}
}

func TestARunWithoutATokenLeavesOutWhatIsOptional(t *testing.T) {
	t.Parallel()
	w := accused(t, fakegithub.App, fx.ReconcileError)
	w.token = ""
	w.settings.CommentOnPresubmits = true
	for number := 601; number < 607; number++ {
		w.github.Add(fakegithub.Pull{Number: number, Title: "A change", Author: "a-developer", Open: true})
	}
	w.github.Say(601, "a-stranger", "/ci-analyser help")
	w.github.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		if slices.Contains([]string{"files", "status", "permission"}, path.Base(r.URL.Path)) {
			t.Errorf("it spends a request on %s", r.URL.Path)
		}
		next.ServeHTTP(rw, r)
	})
	result, err := w.try(t.Context(), bot.Task{Sweep: true, Commands: true})
	if err != nil {
		t.Fatal(err)
	}
	holds(t, report.ActionResults(result.Actions).Markdown(1<<20), "diffs of other people's", "presubmits of other people's", "open a ")
}

func TestAPersonsQueuedRunIsNoPlaceholder(t *testing.T) {
	t.Parallel()
	for comment, writes := range map[string][]string{
		"Let us see.\r\n/test unit on-demand\r\n": nil,
		"/retest":                nil,
		"/test on-demand-europe": {"comments"},
	} {
		w := withRevert(t)
		w.jobs[0].Presubmit = presubmit
		w.github.Say(first, approver, comment)
		w.Now = w.Now.Add(time.Minute)
		w.github.SetStatus(w.github.Head(w.pull(first)), "ci/prow/"+presubmit, "pending", "")
		w.expect(writes...)
	}
}

// failDiffs makes GitHub answer 502 for the diff of any pull request.
func (w *world) failDiffs() {
	w.github.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		if path.Base(r.URL.Path) == "files" {
			rw.Header().Set("Retry-After", "0")
			rw.WriteHeader(http.StatusBadGateway)
			return
		}
		next.ServeHTTP(rw, r)
	})
}

func TestADiffThatGitHubNeverGivesOnlyDelaysARevert(t *testing.T) {
	t.Parallel()
	w := accused(t, fakegithub.App, fx.ReconcileError)
	w.propose(801, "Vendor everything", fx.Document)
	w.failDiffs()
	if _, err := w.try(t.Context(), sweep); err == nil || len(w.github.Writes()) > 0 {
		t.Fatalf("the error is %v, after:\n%s", err, w.visible())
	}
	w.Now = w.Now.Add(7 * time.Hour)
	w.expect(opening...)
	holds(t, report.ActionResults(w.run().Actions).Markdown(1<<20), "which GitHub fails to give")
}

func TestAPersonsRevertIsStillTheirsWithoutItsDiff(t *testing.T) {
	t.Parallel()
	w := accused(t, fakegithub.App, fx.ReconcileError)
	w.propose(801, "Mend the nightly", fx.BumpOperator.Undone())
	w.expect("comments")
	w.failDiffs()
	w.Now = w.Now.Add(7 * time.Hour)
	w.expect()
}
