// Package retry repeats HTTP requests that were turned away for the moment.
//
// General retry libraries resend a POST after any 5xx, which posts a comment
// twice when only the answer was lost. Here a request that creates something is
// resent only after a rate limit, which proves that it had no effect.
package retry

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"time"
)

const attempts = 4

// A Transport is an [http.RoundTripper] that waits out rate limits and server errors.
type Transport struct {
	// Backoff is the first pause after a server error; each later one doubles.
	Backoff time.Duration
	// Cooldown is the first pause after a rate limit that names no time.
	Cooldown time.Duration
	// MaxWait is the longest pause. The request's deadline bounds it too.
	MaxWait time.Duration
	// Timeout bounds each attempt, if set.
	Timeout time.Duration
	// Harmless says that the server's POST requests create nothing.
	Harmless bool
}

// maxAnswer bounds a response, which is read whole.
const maxAnswer = 32 << 20

// RoundTrip implements [http.RoundTripper].
func (t Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	for attempt := 0; ; attempt++ {
		resp, body, err := t.send(req)
		wait, again := t.pause(req, resp, body, attempt)
		deadline, bounded := req.Context().Deadline()
		if !again || attempt == attempts-1 || wait > t.MaxWait || bounded && time.Until(deadline) < wait {
			return resp, err
		}
		if err := Sleep(req.Context(), wait); err != nil {
			return nil, err
		}
	}
}

func (t Transport) send(req *http.Request) (*http.Response, []byte, error) {
	ctx, cancel := req.Context(), context.CancelFunc(func() {})
	if t.Timeout > 0 {
		ctx, cancel = context.WithTimeout(ctx, t.Timeout)
	}
	defer cancel()
	req = req.Clone(ctx)
	if req.GetBody != nil {
		var err error
		if req.Body, err = req.GetBody(); err != nil {
			return nil, nil, err
		}
	}
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return nil, nil, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxAnswer))
	if err != nil {
		return nil, nil, err
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return resp, body, nil
}

// pause says whether to send req again, and after how long. resp is nil if no answer came.
func (t Transport) pause(req *http.Request, resp *http.Response, body []byte, attempt int) (time.Duration, bool) {
	creates := req.Method == http.MethodPost
	if resp == nil {
		return t.Backoff << attempt, !creates
	}
	exhausted := resp.Header.Get("X-RateLimit-Remaining") == "0"
	seconds, err := strconv.Atoi(resp.Header.Get("Retry-After"))
	told := err == nil
	limited := resp.StatusCode == http.StatusTooManyRequests || resp.StatusCode == http.StatusForbidden &&
		(told || exhausted || bytes.Contains(bytes.ToLower(body), []byte("rate limit")))
	faulty := resp.StatusCode >= http.StatusInternalServerError && (!creates || t.Harmless)
	reset, err := strconv.ParseInt(resp.Header.Get("X-RateLimit-Reset"), 10, 64)
	switch {
	case told:
		return time.Duration(seconds) * time.Second, limited || faulty
	case limited && exhausted && err == nil:
		return time.Until(time.Unix(reset+1, 0)), true
	case limited:
		return t.Cooldown << attempt, true
	}
	return t.Backoff << attempt, faulty
}

// Sleep pauses for d, or until ctx ends.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}

// SameHost is a redirect policy that keeps credentials on the host they were
// meant for, and refuses to turn a write into a read that would look like success.
func SameHost(req *http.Request, via []*http.Request) error {
	switch first := via[0]; {
	case req.URL.Host != first.URL.Host || req.URL.Scheme != first.URL.Scheme:
		return errors.New("refusing a redirect to another host")
	case req.Method != first.Method:
		return errors.New("refusing a redirect that changes the method")
	case len(via) > 5:
		return errors.New("too many redirects")
	}
	return nil
}
