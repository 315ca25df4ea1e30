package bot_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	fx "github.com/ci-analyser/ci-analyser/fixtures"
	"github.com/ci-analyser/ci-analyser/fixtures/fakegithub"
)

// eventfulStory has a write of every kind. It calls run whenever the bot is due.
func eventfulStory(t *testing.T, run func(*world)) string {
	t.Helper()
	w := accused(t, fakegithub.MachineUser, fx.Unhealthy)
	w.jobs[0].Presubmit = presubmit
	for _, event := range []func(){
		func() {},
		func() { w.land(fx.Document); w.Nights(fx.Unhealthy) },
		func() { w.test(fx.Healthy); w.Nights(fx.Unhealthy) },
		func() { w.github.Say(first, approver, "/ci-analyser help"); w.Nights(fx.Healthy) },
	} {
		event()
		run(w)
	}
	if len(w.github.Pulls()) != 1 || w.pull(first).Open {
		t.Fatalf("the story ends with %+v", w.github.Pulls())
	}
	return w.outcome()
}

// essential leaves out the requests for review, which the bot need not get through.
func essential(r *http.Request) bool {
	return fakegithub.IsWrite(r) && !strings.HasSuffix(r.URL.Path, "reviewers")
}

func TestARunThatDiesAtAnyWriteIsFinishedByTheNext(t *testing.T) {
	t.Parallel()
	var writes atomic.Int32
	want := eventfulStory(t, func(w *world) {
		w.github.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
			if essential(r) {
				writes.Add(1)
			}
			next.ServeHTTP(rw, r)
		})
		w.run()
	})
	for fatal := range writes.Load() {
		for _, takesEffect := range []bool{false, true} {
			t.Run(fmt.Sprintf("write %d, taking effect %t", fatal+1, takesEffect), func(t *testing.T) {
				t.Parallel()
				var seen atomic.Int32
				got := eventfulStory(t, func(w *world) {
					ctx, die := context.WithCancel(t.Context())
					defer die()
					w.github.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
						if !essential(r) || seen.Add(1) != fatal+1 {
							next.ServeHTTP(rw, r)
							return
						}
						if takesEffect {
							next.ServeHTTP(httptest.NewRecorder(), r)
						}
						die()
						rw.WriteHeader(http.StatusBadGateway)
					})
					if _, err := w.try(ctx, sweep); err != nil {
						w.run()
					}
				})
				if diff := cmp.Diff(want, got); diff != "" {
					t.Errorf("(-undisturbed +interrupted):\n%s", diff)
				}
			})
		}
	}
}

func TestLostAnswersAndRateLimitsDuplicateNothing(t *testing.T) {
	t.Parallel()
	want := eventfulStory(t, func(w *world) { w.run() })
	var requests atomic.Int32
	got := eventfulStory(t, func(w *world) {
		w.github.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
			switch n := requests.Add(1); {
			case n%3 == 0 && !strings.Contains(r.URL.Path, ".git/"):
				rw.Header().Set("Retry-After", "0")
				rw.WriteHeader([]int{http.StatusForbidden, http.StatusTooManyRequests}[n%2])
			case essential(r) && r.Method == http.MethodPost:
				next.ServeHTTP(httptest.NewRecorder(), r)
				rw.WriteHeader(http.StatusBadGateway)
			default:
				next.ServeHTTP(rw, r)
			}
		})
		w.run()
	})
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-undisturbed +disturbed):\n%s", diff)
	}
}

func TestTwoBotsAtOnceEndWhereOneWould(t *testing.T) {
	t.Parallel()
	want := eventfulStory(t, func(w *world) { w.run() })
	got := eventfulStory(t, func(w *world) {
		// Each write waits for the other bot's, so that both have looked before either writes.
		meet, finished := make(chan struct{}), make(chan struct{})
		w.github.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
			if essential(r) && r.Method == http.MethodPost {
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
				if _, err := w.try(t.Context(), sweep); err != nil {
					t.Error(err)
				}
			})
		}
		bots.Wait()
	})
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-one bot +two):\n%s", diff)
	}
}
