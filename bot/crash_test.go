package bot_test

import (
	"context"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	fx "github.com/ci-analyser/ci-analyser/fixtures"
	"github.com/ci-analyser/ci-analyser/fixtures/fakegithub"
)

// A story tells a world's events, calls run whenever the bot is due, and checks the end.
type story func(t *testing.T, run func(*world)) *world

// lifeOfADraft goes from a draft through a rebuild, a passing presubmit and another failure to ready, and to withdrawal.
func lifeOfADraft(t *testing.T, run func(*world)) *world {
	w := accused(t, fakegithub.App, fx.Unhealthy)
	w.jobs[0].Presubmit = presubmit
	w.settings.Labels = []string{"do-not-merge/hold"}
	run(w)
	w.said(first, "\n/test on-demand\n")
	w.github.Change(first, func(p *fakegithub.Pull) { p.Body += "\n\nA summary by another bot." })

	w.land(fx.BumpLedger)
	w.Nights(fx.Unhealthy)
	run(w)
	holds(t, w.file(fx.BumpLedger.File), "1.15.0")

	pass := w.test(first, fx.Healthy)
	run(w)
	w.said(first, "stays a draft")
	w.Nights(fx.Unhealthy)
	run(w)
	w.said(first, "no longer a draft", pass.ID)
	holds(t, w.pull(first).Body, "ready to merge", "A summary by another bot.", "@the-author")

	w.github.Say(first, approver, "/ci-analyser help")
	w.Nights(fx.Healthy)
	run(w)
	w.said(first, "Withdrawn.")
	p := w.pull(first)
	isTriaged := len(p.Labels) == 1 && len(p.Reviewers) == 3
	if p.Open || p.Draft || !isTriaged {
		t.Errorf("the story ends with %+v", p)
	}
	return w
}

// bisection finds that the first of three settings is the culprit, tells its author,
// and edits that comment after the fix. Meanwhile a developer's presubmit fails alike.
func bisection(t *testing.T, run func(*world)) *world {
	unexplained := fx.Outcome{State: "failure", Provision: "Error: invalid character 'I' looking for beginning of value"}
	w := newWorld(t, fakegithub.App)
	w.jobs[0].Presubmit = presubmit
	w.settings.Experiments = 5
	w.settings.CommentOnPresubmits = true
	w.Nights(fx.Pass, fx.Pass, fx.Pass)
	for _, name := range []string{"a", "b", "c"} {
		w.land(fx.Edit{File: "settings/" + name + ".conf", New: "on\n"})
	}
	w.Nights(unexplained, unexplained)
	var builds []fx.Build
	for run(w); w.pull(first).Open; run(w) {
		if len(builds) == 5 {
			t.Fatalf("the experiment goes on:\n%s", w.visible())
		}
		outcome := fx.Pass
		if w.github.Git(fx.Repository, "ls-tree", w.pull(first).Branch, "settings/a.conf") != "" {
			outcome = unexplained
		}
		builds = append(builds, w.test(first, outcome))
	}
	w.said(first, "comes from #501")
	w.said(501, "This pull request broke", builds[0].ID, builds[len(builds)-1].ID)

	w.propose(801, "Mend a typo", fx.Document)
	w.test(801, unexplained)
	run(w)
	w.said(801, "base branch is broken")
	w.github.Say(801, "a-developer", "/ci-analyser analyse")
	w.Nights(fx.Pass)
	run(w)
	w.said(501, "since recovered")
	for number, want := range map[int]int{501: 1, 502: 0, 503: 0, 801: 2} {
		if got := w.github.Comments(number); len(got) != want {
			t.Errorf("the comments on %d are %q", number, got)
		}
	}
	return w
}

// isWrite reports whether a request changes something. An App's GraphQL query for its login does not.
func isWrite(r *http.Request) bool {
	isLoginQuery := strings.HasSuffix(r.URL.Path, "graphql") && r.ContentLength < 100
	return fakegithub.IsWrite(r) && !isLoginQuery
}

// dieAfterEveryWrite kills each run as soon as one of its writes has taken effect, and
// starts another. A run that dies before a write leaves GitHub as one that dies after the previous.
func dieAfterEveryWrite(w *world) {
	for range 30 {
		ctx, die := context.WithCancel(w.t.Context())
		w.github.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
			if !isWrite(r) {
				next.ServeHTTP(rw, r)
				return
			}
			next.ServeHTTP(httptest.NewRecorder(), r)
			die()
			rw.WriteHeader(http.StatusBadGateway)
		})
		_, err := w.try(ctx, sweep)
		died := ctx.Err() != nil
		die()
		if !died && err != nil {
			w.t.Fatal(err)
		} else if !died {
			return
		}
	}
	w.t.Fatalf("the runs never finish; they wrote %q", w.github.Writes())
}

// loseAnswers limits the rate of every third request, and loses the answer to every POST.
func loseAnswers(w *world) {
	var requests atomic.Int32
	w.github.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		n := requests.Add(1)
		switch {
		case n%3 == 0 && !strings.Contains(r.URL.Path, ".git/"):
			rw.Header().Set("Retry-After", "0")
			rw.WriteHeader([]int{http.StatusForbidden, http.StatusTooManyRequests}[n%2])
		case isWrite(r) && r.Method == http.MethodPost:
			next.ServeHTTP(httptest.NewRecorder(), r)
			rw.WriteHeader(http.StatusBadGateway)
		default:
			next.ServeHTTP(rw, r)
		}
	})
	w.run()
}

// runTwoAtOnce makes each POST wait for the other bot's, so that both have looked before either writes.
func runTwoAtOnce(w *world) {
	meet, finished := make(chan struct{}), make(chan struct{})
	w.github.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		if isWrite(r) && r.Method == http.MethodPost {
			select {
			case meet <- struct{}{}:
			case <-meet:
			case <-finished:
			}
		}
		next.ServeHTTP(rw, r)
	})
	finish := sync.OnceFunc(func() { close(finished) })
	var bots sync.WaitGroup
	for range 2 {
		bots.Go(func() {
			defer finish()
			if _, err := w.try(w.t.Context(), sweep); err != nil {
				w.t.Error(err)
			}
		})
	}
	bots.Wait()
}

// faults are ways to run the bot, by name.
type faults map[string]func(*world)

// inTurn returns a way to run the bot that meets the next of the faults each time.
func (f faults) inTurn() func(*world) {
	names := slices.Sorted(maps.Keys(f))
	runs := 0
	return func(w *world) {
		f[names[runs%len(names)]](w)
		runs++
	}
}

// Each story is told once for each of its faults. With -short it is told once for all, and they take turns.
func TestFaultsDoNotChangeHowAStoryEnds(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		tell   story
		faults faults
	}{
		"draft":     {lifeOfADraft, faults{"death after every write": dieAfterEveryWrite, "lost answers": loseAnswers, "two bots": runTwoAtOnce}},
		"bisection": {bisection, faults{"death after every write": dieAfterEveryWrite}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			want := test.tell(t, func(w *world) { w.run() }).visible()
			if testing.Short() {
				test.faults = faults{"in turn": test.faults.inTurn()}
			}
			for name, run := range test.faults {
				t.Run(name, func(t *testing.T) {
					t.Parallel()
					if diff := cmp.Diff(want, test.tell(t, run).visible()); diff != "" {
						t.Errorf("(-undisturbed +disturbed):\n%s", diff)
					}
				})
			}
		})
	}
}
