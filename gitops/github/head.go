package github

import (
	"context"
	"time"

	"github.com/ci-analyser/ci-analyser/internal/retry"
)

const (
	// The pause between looks at a pull request's head doubles from firstPause to lastPause.
	firstPause = 125 * time.Millisecond
	lastPause  = 8 * time.Second
	// webhookDelay is how long github.com is given to tell Prow of a push that its API shows.
	webhookDelay = 30 * time.Second
)

// AwaitHead waits until a pull request shows a commit as its head, and Prow has had time
// to hear of that. It reports false if the head is still another after a quarter of a minute.
//
// GitHub shows the old head for a while after a push. Given a /test in that
// time, Prow runs the old head, or aborts the run when it hears of the push.
func (c *Client) AwaitHead(ctx context.Context, number int, commit string) (bool, error) {
	for pause := firstPause; ; pause *= 2 {
		p, err := c.Pull(ctx, number)
		switch {
		case err != nil:
			return false, err
		case p.Head == commit && c.public:
			return true, retry.Sleep(ctx, webhookDelay)
		case p.Head == commit:
			return true, nil
		case pause > lastPause:
			return false, nil
		}
		if err := retry.Sleep(ctx, pause); err != nil {
			return false, err
		}
	}
}
