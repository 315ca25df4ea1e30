// Package retry holds the program's HTTP transports, which repeat requests that
// failed for the moment, and log each one for --verbose.
//
// [Transport] is for APIs with small responses. General retry libraries resend a
// POST after any 5xx, which posts a comment twice when only the response was lost.
// Here a request that creates something is resent only after a rate limit, which
// proves that it had no effect.
//
// [Downloads] is for storage clients, which stream large responses and do their own
// retrying, but wait for ever on a connection that has gone silent.
package retry

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"strconv"
	"time"
)

const (
	maxAttempts  = 4
	maxRedirects = 5
	// maxResponse bounds a response's body, which is read whole.
	maxResponse = 32 << 20
)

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
	// Harmless says that the server's POST requests create nothing, so they may be repeated.
	Harmless bool
}

// RoundTrip implements [http.RoundTripper].
func (t Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	for attempt := 0; ; attempt++ {
		start := time.Now()
		resp, body, err := t.send(req)
		logRequest(req, resp, int64(len(body)), start, err)

		wait, retryable := t.retryAfter(req, resp, body, attempt)
		lastAttempt := attempt == maxAttempts-1
		if !retryable || lastAttempt || !t.canWait(req.Context(), wait) {
			return resp, err
		}
		slog.DebugContext(req.Context(), "waiting to repeat the request", "wait", wait)
		if err := Sleep(req.Context(), wait); err != nil {
			return nil, err
		}
	}
}

// send makes one attempt, and returns the response with a copy of its body.
func (t Transport) send(req *http.Request) (*http.Response, []byte, error) {
	ctx := req.Context()
	if t.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, t.Timeout)
		defer cancel()
	}
	req = req.Clone(ctx)
	if req.GetBody != nil {
		body, err := req.GetBody()
		if err != nil {
			return nil, nil, err
		}
		req.Body = body
	}
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return nil, nil, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxResponse))
	if err != nil {
		return nil, nil, err
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return resp, body, nil
}

// retryAfter says how long to wait before sending req again, and whether to do so
// at all. resp is nil if no response came.
func (t Transport) retryAfter(req *http.Request, resp *http.Response, body []byte, attempt int) (time.Duration, bool) {
	isPost := req.Method == http.MethodPost
	if resp == nil {
		return t.Backoff << attempt, !isPost
	}
	var wait time.Duration
	switch repeatable := !isPost || t.Harmless; {
	case IsRateLimit(resp, body):
		wait = t.Cooldown << attempt
		if reset, ok := quotaReset(resp); ok {
			wait = time.Until(reset)
		}
	case resp.StatusCode >= http.StatusInternalServerError && repeatable:
		wait = t.Backoff << attempt
	default:
		return 0, false
	}
	if seconds, err := strconv.Atoi(resp.Header.Get("Retry-After")); err == nil {
		wait = time.Duration(seconds) * time.Second
	}
	return wait, true
}

// canWait reports whether a pause fits within MaxWait and ctx's deadline.
func (t Transport) canWait(ctx context.Context, wait time.Duration) bool {
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < wait {
		return false
	}
	return wait <= t.MaxWait
}

// IsRateLimit recognises 429, and the three kinds of 403 that GitHub sends instead.
func IsRateLimit(resp *http.Response, body []byte) bool {
	if resp.StatusCode != http.StatusForbidden {
		return resp.StatusCode == http.StatusTooManyRequests
	}
	return resp.Header.Get("Retry-After") != "" || quotaUsedUp(resp) || bytes.Contains(bytes.ToLower(body), []byte("rate limit"))
}

// IsTemporary reports whether an HTTP status says to come back later.
func IsTemporary(status int) bool {
	return status == http.StatusRequestTimeout || status == http.StatusTooManyRequests || status >= http.StatusInternalServerError
}

func quotaUsedUp(resp *http.Response) bool { return resp.Header.Get("X-RateLimit-Remaining") == "0" }

// quotaReset returns when a quota that is used up will be renewed, if resp says so.
func quotaReset(resp *http.Response) (time.Time, bool) {
	seconds, err := strconv.ParseInt(resp.Header.Get("X-RateLimit-Reset"), 10, 64)
	return time.Unix(seconds+1, 0), err == nil && quotaUsedUp(resp)
}

// logRequest logs one attempt. resp is nil if no response came.
func logRequest(req *http.Request, resp *http.Response, size int64, start time.Time, err error) {
	ctx := req.Context()
	if !slog.Default().Enabled(ctx, slog.LevelDebug) {
		return
	}
	attributes := []any{"method", req.Method, "url", req.URL.Redacted(), "took", time.Since(start).Round(time.Millisecond)}
	if resp != nil {
		attributes = append(attributes, "status", resp.StatusCode, "bytes", size)
	}
	if err != nil {
		attributes = append(attributes, "error", err)
	}
	slog.DebugContext(ctx, "request", attributes...)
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
	case len(via) > maxRedirects:
		return errors.New("too many redirects")
	}
	return nil
}
