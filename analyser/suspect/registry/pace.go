package registry

import (
	"net/http"
	"sync"

	"golang.org/x/time/rate"
)

const (
	// slowPace is how many requests a second a host gets once it has answered 429.
	// Quay allows a burst of 25, and then 5 a second.
	slowPace = 4
	// maxAttempts bounds how often one request is sent to a host that answers 429.
	maxAttempts = 4
)

// A pacer sends requests at once until their host answers 429, and at a slow pace from then on.
type pacer struct {
	limiters sync.Map // of *rate.Limiter, by host
}

// send repeats a request that was refused for coming too fast. The request must have no body.
func (p *pacer) send(req *http.Request) (*http.Response, error) {
	for attempt := 1; ; attempt++ {
		if limiter, isSlowed := p.limiters.Load(req.URL.Host); isSlowed {
			if err := limiter.(*rate.Limiter).Wait(req.Context()); err != nil {
				return nil, err
			}
		}
		resp, err := send(req)
		if err != nil || resp.StatusCode != http.StatusTooManyRequests || attempt == maxAttempts {
			return resp, err
		}
		limiter := rate.NewLimiter(slowPace, 1)
		limiter.Allow() // the refused request counts
		p.limiters.LoadOrStore(req.URL.Host, limiter)
	}
}
