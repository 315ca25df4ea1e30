// Package github reads and writes the pull requests of one repository.
//
// It returns small types of its own, such as [Pull] and [Comment], and follows a
// list's pages. It changes three of go-github's defaults: the token follows no
// redirect to another host, a rate limit is waited out, and every request has a timeout.
package github

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	gh "github.com/google/go-github/v60/github"

	"github.com/ci-analyser/ci-analyser/internal/retry"
)

// PublicAPI is the API of github.com.
const PublicAPI = "https://api.github.com"

const pageSize = 100

// A Client acts on one repository.
type Client struct {
	api         *gh.Client
	owner, name string
	anonymous   bool
	public      bool // it is github.com
}

// Connect returns a client for repository, "owner/name", under its current name.
// With an empty token it can read a public repository.
func Connect(ctx context.Context, apiURL, token, repository string) (*Client, error) {
	c, err := newClient(apiURL, token)
	if err != nil {
		return nil, err
	}
	found, err := c.Repository(ctx, repository)
	if err != nil {
		return nil, err
	}
	c.owner, c.name, _ = strings.Cut(found.Name, "/")
	return c, nil
}

// newClient returns a client that has no repository yet.
func newClient(apiURL, token string) (*Client, error) {
	base, err := url.Parse(strings.TrimRight(apiURL, "/") + "/")
	if err != nil {
		return nil, fmt.Errorf("GITHUB_API_URL: %w", err)
	}
	public := strings.HasPrefix(base.Host, "api.github.com")
	c := &Client{anonymous: token == "", public: public, api: gh.NewClient(&http.Client{
		CheckRedirect: retry.SameHost,
		Transport:     transport{token: token, paced: public},
	})}
	c.api.BaseURL = base // WithEnterpriseURLs would guess a suffix
	return c, nil
}

// Name returns the repository as "owner/name".
func (c *Client) Name() string { return c.owner + "/" + c.name }

// Anonymous reports whether the client has no token. GitHub then allows 60 requests an hour.
func (c *Client) Anonymous() bool { return c.anonymous }

// ErrRateLimited is a rate limit that could not be waited out.
var ErrRateLimited = errors.New("GitHub's rate limit is reached")

// A transport adds the token to each request, and retries it. It turns a rate limit
// into [ErrRateLimited], so that no caller takes its 403 or 429 for an answer.
type transport struct {
	token string
	paced bool // github.com asks for a second between writes
}

func (t transport) RoundTrip(req *http.Request) (*http.Response, error) {
	if t.paced && req.Method != http.MethodGet {
		if err := retry.Sleep(req.Context(), time.Second); err != nil {
			return nil, err
		}
	}
	retrying := retry.Transport{Backoff: 200 * time.Millisecond, Cooldown: time.Minute, MaxWait: time.Minute, Timeout: time.Minute}
	if t.token != "" {
		req = req.Clone(req.Context())
		req.Header.Set("Authorization", "Bearer "+t.token)
		retrying.MaxWait = time.Hour // a person without a token wants the message, not the wait
	}
	resp, err := retrying.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	body, _ := io.ReadAll(resp.Body) // it is in memory
	if retry.IsRateLimit(resp, body) {
		return nil, ErrRateLimited
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	// Once it has seen a spent quota, go-github fails requests without sending them.
	resp.Header.Del("X-RateLimit-Remaining")
	resp.Header.Del("X-RateLimit-Reset")
	return resp, nil
}

// A graphQLError comes with the status 200.
type graphQLError struct{ Type, Message string }

func (e graphQLError) Error() string { return "GraphQL: " + e.Message }

func (c *Client) graphQL(ctx context.Context, query string, variables map[string]any, data any) error {
	endpoint := "graphql"
	if strings.HasSuffix(c.api.BaseURL.Path, "/api/v3/") {
		endpoint = "../graphql" // Enterprise Server keeps it beside v3
	}
	req, err := c.api.NewRequest(http.MethodPost, endpoint, map[string]any{"query": query, "variables": variables})
	if err != nil {
		return err
	}
	answer := struct {
		Data   any
		Errors []graphQLError
	}{Data: data}
	if _, err := c.api.Do(ctx, req, &answer); err != nil {
		return err
	}
	if len(answer.Errors) > 0 {
		return answer.Errors[0]
	}
	return nil
}

// Refused reports whether err is GitHub's "no", which asking again would not change. A rate
// limit or an expired token is not. After a timeout or a 5xx, a write may have happened.
func Refused(err error) bool {
	if answer, ok := errors.AsType[graphQLError](err); ok {
		return answer.Type == "FORBIDDEN" || answer.Type == "UNPROCESSABLE"
	}
	code := status(err)
	if code == http.StatusUnauthorized || code == http.StatusRequestTimeout {
		return false
	}
	return code >= http.StatusBadRequest && code < http.StatusInternalServerError
}

// IsServerError reports whether GitHub answered with a server's error.
func IsServerError(err error) bool { return status(err) >= http.StatusInternalServerError }

// status returns the HTTP status of an error, or 0 if it has none.
func status(err error) int {
	if answer, ok := errors.AsType[*gh.ErrorResponse](err); ok {
		return answer.Response.StatusCode
	}
	return 0
}

// A listPage fetches one page of a list.
type listPage[T any] func(gh.ListOptions) ([]T, *gh.Response, error)

// listAll fetches every page of a list, and converts the items.
func listAll[From, To any](list listPage[From], convert func(From) To) ([]To, error) {
	return listUntil(list, convert, func([]To) bool { return false })
}

// listUntil is listAll, but fetches no further page once enough reports true of the items so far.
func listUntil[From, To any](list listPage[From], convert func(From) To, enough func([]To) bool) ([]To, error) {
	var all []To
	for page := 1; page != 0; {
		items, resp, err := list(gh.ListOptions{Page: page, PerPage: pageSize})
		if err != nil {
			return nil, err
		}
		for _, item := range items {
			all = append(all, convert(item))
		}
		if len(all) > 0 && enough(all) {
			break
		}
		page = resp.NextPage
	}
	return all, nil
}
