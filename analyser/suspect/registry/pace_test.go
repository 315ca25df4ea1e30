package registry

import (
	"fmt"
	"sync"
	"testing"

	"github.com/ci-analyser/ci-analyser/fixtures/fakequay"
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
