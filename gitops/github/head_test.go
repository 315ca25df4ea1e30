package github

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	gh "github.com/google/go-github/v60/github"
)

// headShownAt answers, in memory, with a pull request whose head changes at that time.
type headShownAt time.Time

func (at headShownAt) RoundTrip(*http.Request) (*http.Response, error) {
	head := "new"
	if time.Now().Before(time.Time(at)) {
		head = "old"
	}
	answer := httptest.NewRecorder()
	fmt.Fprintf(answer, `{"head": {"sha": %q}}`, head)
	return answer.Result(), nil
}

func TestAwaitHead(t *testing.T) {
	for name, test := range map[string]struct {
		public, shown    bool
		lag, least, most time.Duration
	}{
		"at once":       {shown: true},
		"late":          {shown: true, lag: 5 * time.Second, least: 5 * time.Second, most: 10 * time.Second},
		"on github.com": {shown: true, public: true, lag: 5 * time.Second, least: 35 * time.Second, most: 40 * time.Second},
		"never":         {lag: time.Hour, most: 20 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			c := &Client{public: test.public, api: gh.NewClient(&http.Client{Transport: headShownAt(start.Add(test.lag))})}
			shown, err := c.AwaitHead(t.Context(), 1, "new")
			if waited := time.Since(start); err != nil || shown != test.shown || waited < test.least || waited > test.most {
				t.Errorf("%s: after %s it gives %t, %v", name, waited, shown, err)
			}
		})
	}
}
