// Package registry asks container registries which commit an image was built
// from, and which digest a tag had at a given time.
//
// It is anonymous: it reads no Docker configuration and runs no credential
// helper. Image references come from pull requests, and redirects and token
// realms from the servers, so every request is checked against the listed
// [Hosts]. Answers are bounded in size and time, and no error quotes their bodies.
package registry

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/ci-analyser/ci-analyser/internal/memo"
	"github.com/ci-analyser/ci-analyser/internal/retry"
	"github.com/ci-analyser/ci-analyser/internal/unread"
)

const (
	// maxAnswer bounds one manifest, image configuration or page of history.
	// It is the size of manifest that the OCI distribution specification asks registries to accept.
	maxAnswer = 4 << 20
	// defaultTimeout bounds all the requests about one image.
	defaultTimeout = 20 * time.Second
)

var errTooLarge = unread.ForGood(fmt.Errorf("the registry's answer is over %d MiB", maxAnswer>>20))

// A Client asks the listed registries. It asks each question once, so make one for each run. It is safe for concurrent use.
type Client struct {
	hosts   Hosts
	timeout time.Duration
	pacer   pacer
	// unresponsive holds the error of each host that timed out, so that only one image waits for it.
	unresponsive sync.Map
	// origins and histories hold the answers by image.
	origins   memo.Map[string, []Origin]
	histories memo.Map[string, History]
}

// New returns a client that contacts only hosts.
func New(hosts Hosts) *Client { return &Client{hosts: hosts, timeout: defaultTimeout} }

// Lists reports whether an image's registry may be asked.
func (c *Client) Lists(image string) bool { return c.hosts.allow(Host(image)) }

// ask runs requests about one image within the time limit, and puts their error in plain words.
func (c *Client) ask(ctx context.Context, image string, requests func(context.Context, name.Reference) error) error {
	ref, err := name.ParseReference(image)
	if err != nil {
		return unread.ForGood(errors.New("it is not a valid image reference"))
	}
	host := Host(image)
	if !c.hosts.allow(host) {
		return unread.ForGood(&UnlistedError{host})
	}
	if earlier, ok := c.unresponsive.Load(host); ok {
		return earlier.(error)
	}
	limited, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	err = requests(limited, ref)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case limited.Err() != nil:
		err = fmt.Errorf("%s did not answer within %s", host, c.timeout)
		c.unresponsive.Store(host, err)
		return err
	}
	return explain(err, host)
}

// explain drops from an error the addresses and the server's own text, and says whether it will last.
func explain(err error, host string) error {
	if unlisted, ok := errors.AsType[*UnlistedError](err); ok {
		return unread.ForGood(fmt.Errorf("%s refers to another host, and %w", host, unlisted))
	}
	if refusal, ok := errors.AsType[*transport.Error](err); ok {
		switch refusal.StatusCode {
		case http.StatusUnauthorized, http.StatusForbidden:
			return unread.ForGood(fmt.Errorf("%s does not show it to anonymous readers", host))
		case http.StatusNotFound:
			return unread.ForGood(fmt.Errorf("%s does not have it", host))
		}
		err := fmt.Errorf("%s answered with status %d", host, refusal.StatusCode)
		if retry.IsTemporary(refusal.StatusCode) {
			return err
		}
		return unread.ForGood(err)
	}
	if errors.Is(err, errTooLarge) {
		return errTooLarge
	}
	if errors.Is(err, ErrNoHistory) {
		return ErrNoHistory
	}
	if _, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("%s could not be reached", host)
	}
	return unread.ForGood(fmt.Errorf("the answer of %s could not be read", host))
}

// guard is the transport under every request. It refuses unlisted hosts, keeps to each host's pace, and bounds each answer.
type guard struct{ *Client }

// RoundTrip implements [http.RoundTripper].
func (g guard) RoundTrip(req *http.Request) (*http.Response, error) {
	if !g.hosts.allow(req.URL.Host) {
		return nil, &UnlistedError{req.URL.Host}
	}
	req = req.Clone(req.Context())
	req.URL.Scheme = scheme(req.URL.Host)
	start := time.Now()
	resp, err := g.pacer.send(req)
	// The query is left out: that of a redirect to storage holds a signature.
	slog.DebugContext(req.Context(), "registry request", "host", req.URL.Host, "path", req.URL.Path, "took", time.Since(start), "error", err)
	return resp, err
}

// send returns a response whose body has been read whole, or errTooLarge.
func send(req *http.Request) (*http.Response, error) {
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxAnswer+1))
	if err != nil {
		return nil, err
	}
	if len(body) > maxAnswer {
		return nil, errTooLarge
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return resp, nil
}
