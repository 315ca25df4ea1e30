package registry

import (
	"fmt"
	"net/http"
	"sync"
	"testing"

	"github.com/ci-analyser/ci-analyser/fixtures/fakequay"
	"github.com/ci-analyser/ci-analyser/internal/unread"
)

func TestEveryQuestionIsAnsweredPastQuaysBurst(t *testing.T) {
	t.Parallel()
	const tags = 33
	quay := fakequay.New(t)
	for i := range tags {
		quay.Move(fmt.Sprint("example/ledger:v", i), september, digest(i))
	}
	quay.Throttle()
	client := New(Hosts{quay.Host})

	var asking sync.WaitGroup
	for i := range tags {
		asking.Go(func() {
			history, err := client.History(t.Context(), fmt.Sprint(quay.Host, "/example/ledger:v", i))
			if err != nil || len(history) != 1 || history[0].Digest != digest(i) {
				t.Errorf("v%d has the history %v, and the error %v", i, history, err)
			}
		})
	}
	asking.Wait()

	if refused := quay.Refused.Load(); refused > 2*(tags-25) {
		t.Errorf("%d requests were refused, so the client did not slow down", refused)
	}
}

func TestOnlyARefusalIsForGood(t *testing.T) {
	t.Parallel()
	for status, want := range map[int]unread.State{
		http.StatusNotFound: unread.Gone, http.StatusUnauthorized: unread.Gone,
		http.StatusTooManyRequests: unread.Unavailable, http.StatusBadGateway: unread.Unavailable,
	} {
		host := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) })
		if _, err := New(Hosts{host}).History(t.Context(), host+"/example/ledger:v1"); unread.Classify(err) != want {
			t.Errorf("status %d gives %q: %v", status, unread.Classify(err), err)
		}
	}
}
