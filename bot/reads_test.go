package bot_test

import (
	"context"
	"errors"
	"flag"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/bot"
	"github.com/ci-analyser/ci-analyser/fixtures/fakegithub"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/report"
)

var everyRead = flag.Bool("every-read", false, "fail every read at every step of both stories, which takes about a minute")

var errOutage = errors.New("503 Service Unavailable")

// An outage stands between a run and all that it reads: GitHub, git and the bucket.
// A read is named by its source and its address, as in "github /user".
type outage struct {
	mu sync.Mutex
	// fails says whether a read starts to fail. It then does so for the rest of the run.
	fails  func(read string, hasWritten bool) bool
	failed map[string]bool // by read, for all that were made
	wrote  bool
}

func (o *outage) check(read string) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.failed[read] = o.failed[read] || o.fails(read, o.wrote)
	if o.failed[read] {
		return errOutage
	}
	return nil
}

func (o *outage) serve(rw http.ResponseWriter, r *http.Request, next http.Handler) {
	if isWrite(r) {
		o.mu.Lock()
		o.wrote = true
		o.mu.Unlock()
	} else if o.check("github "+r.URL.RequestURI()) != nil {
		rw.Header().Set("Retry-After", "0")
		rw.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	next.ServeHTTP(rw, r)
}

// runDuring runs the bot during an outage, and returns what it did or would do, in full. If
// it is fresh, the run reads the builds and the repository too, and not only GitHub.
func (w *world) runDuring(o *outage, task bot.Task, fresh bool) (actions []string, err error) {
	o.failed = map[string]bool{}
	w.github.Intercept(o.serve)
	defer w.github.Intercept(nil)
	shared, incidents := w.sweep()
	if fresh {
		bucket, repository, madeAt := w.bucket, w.repository, w.madeAt
		defer func() {
			w.bucket, w.repository, w.madeAt = bucket, repository, madeAt
			w.analyser, w.incidents, w.unread = shared, incidents, nil
		}()
		w.madeAt = time.Time{}
		w.bucket.Refuse = func(name string) error { return o.check("file " + name) }
		w.bucket.RefuseList = func(dir string) error { return o.check("folder " + dir) }
		w.repository = func(ctx context.Context) (*analyser.Repository, error) {
			if err := o.check("repository"); err != nil {
				return nil, err
			}
			return repository(ctx)
		}
	}
	result, err := w.try(w.t.Context(), task)
	for _, action := range result.Actions {
		if action.Status != report.Skipped {
			actions = append(actions, action.Summary+"\n"+action.Text.Markdown(1<<20))
		}
	}
	return actions, errors.Join(err, w.unread)
}

// failEachRead first fails, of the reads that lead up to the plan, each that is due. Those runs write nothing, so each starts from
// the same state. It then fails the reads between the writes, one in each run, until a run gets through.
func failEachRead(w *world, isDue func(read string) bool) {
	dry := bot.Task{Sweep: true, Commands: true}
	none := &outage{fails: func(string, bool) bool { return false }}
	clean, err := w.runDuring(none, dry, true)
	if err != nil {
		w.t.Fatal(err)
	}
	for _, read := range list.Where(slices.Sorted(maps.Keys(none.failed)), isDue) {
		one := &outage{fails: func(other string, _ bool) bool { return other == read }}
		planned, err := w.runDuring(one, dry, !strings.HasPrefix(read, "github "))
		for _, action := range planned {
			if !slices.Contains(clean, action) {
				w.t.Errorf("without %s, it would %s\n\nThe clean run would: %q", read, action, clean)
			}
		}
		if len(planned) < len(clean) && err == nil {
			w.t.Errorf("without %s, it does less and reports no error", read)
		}
	}

	for allowed := 0; ; allowed++ {
		left := allowed + 1
		nth := &outage{fails: func(_ string, hasWritten bool) bool {
			if hasWritten {
				left--
			}
			return left == 0
		}}
		if _, err := w.runDuring(nth, sweep, false); err != nil && left > 0 {
			w.t.Fatal(err)
		}
		if left > 0 {
			return
		}
	}
}

// By default each read of one story fails once, in the first run that makes it. With -short, only every fifth does.
func TestHalfSeenNothingChanges(t *testing.T) {
	t.Parallel()
	stories := map[string]story{"draft": lifeOfADraft}
	if *everyRead {
		stories["bisection"] = bisection
	}
	for name, tell := range stories {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tried := map[string]bool{}
			isDue := func(read string) bool {
				isNew := !tried[read]
				tried[read] = true
				isSampled := !testing.Short() || len(tried)%5 == 0
				return isNew && isSampled || *everyRead
			}
			clean := tell(t, func(w *world) { w.run() })
			disturbed := tell(t, func(w *world) { failEachRead(w, isDue) })
			if diff := cmp.Diff(clean.visible(), disturbed.visible()); diff != "" {
				t.Errorf("the story ends otherwise (-clean +disturbed):\n%s", diff)
			}
			writes := func(s *fakegithub.Server) []string { return slices.Sorted(slices.Values(s.Writes())) }
			if diff := cmp.Diff(writes(clean.github), writes(disturbed.github)); diff != "" {
				t.Errorf("the writes differ (-clean +disturbed):\n%s", diff)
			}
		})
	}
}
