// Package github reads and writes the pull requests of one repository.
//
// It returns small types of its own, pages every list to the end, and keeps
// go-github from doing three things that it does by default: following a redirect
// to another host with the token, giving up on a rate limit, and waiting for ever.
package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
}

// Connect returns a client for repository, "owner/name", under its current name.
// With an empty token it can read a public repository.
func Connect(ctx context.Context, apiURL, token, repository string) (*Client, error) {
	base, err := url.Parse(strings.TrimRight(apiURL, "/") + "/")
	if err != nil {
		return nil, fmt.Errorf("GITHUB_API_URL: %w", err)
	}
	c := &Client{anonymous: token == "", api: gh.NewClient(&http.Client{
		CheckRedirect: retry.SameHost,
		Transport:     transport{token: token, paced: strings.HasPrefix(base.Host, "api.github.com")},
	})}
	c.api.BaseURL = base // WithEnterpriseURLs would guess a suffix
	found, err := c.Repository(ctx, repository)
	if err != nil {
		return nil, err
	}
	c.owner, c.name, _ = strings.Cut(found.Name, "/")
	return c, nil
}

// Name returns the repository as "owner/name".
func (c *Client) Name() string { return c.owner + "/" + c.name }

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
	patient := retry.Transport{Backoff: 200 * time.Millisecond, Cooldown: time.Minute, MaxWait: time.Minute, Timeout: time.Minute}
	if t.token != "" {
		req = req.Clone(req.Context())
		req.Header.Set("Authorization", "Bearer "+t.token)
		patient.MaxWait = time.Hour // a person without a token wants the message, not the wait
	}
	resp, err := patient.RoundTrip(req)
	if err == nil {
		// Once it has seen a spent quota, go-github fails requests without sending them.
		resp.Header.Del("X-RateLimit-Remaining")
		resp.Header.Del("X-RateLimit-Reset")
	}
	return resp, err
}

// A Repository is what the token can see of one.
type Repository struct {
	Name    string
	Parent  string // what it is a fork of
	CanPush *bool  // nil if GitHub does not say, as for an App
}

// Repository looks up "owner/name".
func (c *Client) Repository(ctx context.Context, repository string) (Repository, error) {
	owner, name, _ := strings.Cut(repository, "/")
	r, _, err := c.api.Repositories.Get(ctx, owner, name)
	switch {
	case status(err) == http.StatusUnauthorized:
		return Repository{}, errors.New("GitHub rejects GITHUB_TOKEN: it is mistyped or has expired")
	case status(err) == http.StatusNotFound:
		return Repository{}, fmt.Errorf("GitHub has no repository %s that GITHUB_TOKEN can read: check the name, and the token if it is private", repository)
	case err != nil:
		return Repository{}, fmt.Errorf("reading %s on GitHub: %w", repository, err)
	}
	found := Repository{Name: repository, Parent: r.GetParent().GetFullName()}
	if r.FullName != nil {
		found.Name = *r.FullName
	}
	// An installation token is shown every permission as false.
	if r.Permissions["pull"] {
		found.CanPush = new(r.Permissions["push"])
	}
	return found, nil
}

// Login returns the name that the token posts under, or else, if GitHub does
// not say or there is no token, the name that the caller believes it to be.
func (c *Client) Login(ctx context.Context, believed string) (string, error) {
	if c.anonymous {
		return believed, nil
	}
	user, _, err := c.api.Users.Get(ctx, "")
	if status(err) != http.StatusForbidden {
		return user.GetLogin(), err
	}
	// The tokens of Apps and of Actions are refused there, and known to GraphQL.
	var data struct{ Viewer struct{ Login string } }
	err = c.graphQL(ctx, "query { viewer { login } }", nil, &data)
	login := cmp.Or(data.Viewer.Login, believed)
	if login == "" {
		return "", errors.Join(errors.New("GitHub does not say whose token this is; set login in the configuration"), err)
	}
	return strings.TrimSuffix(login, "[bot]") + "[bot]", nil
}

// CanWrite reports whether login has write access. A token that lacks it too is
// not told, which counts as no.
func (c *Client) CanWrite(ctx context.Context, login string) (bool, error) {
	level, _, err := c.api.Repositories.GetPermissionLevel(ctx, c.owner, c.name, login)
	if Refused(err) {
		return false, nil
	}
	return level.GetPermission() == "admin" || level.GetPermission() == "write", err
}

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
		Errors []struct{ Message string }
	}{Data: data}
	if _, err := c.api.Do(ctx, req, &answer); err != nil {
		return err
	}
	if len(answer.Errors) > 0 {
		return errors.New("GraphQL: " + answer.Errors[0].Message)
	}
	return nil
}

// Refused reports whether GitHub answered err's request with a no, so that it
// certainly had no effect. After any other error a write may have happened.
func Refused(err error) bool {
	code := status(err)
	return code >= http.StatusBadRequest && code < http.StatusInternalServerError
}

func status(err error) int {
	if answer, ok := errors.AsType[*gh.ErrorResponse](err); ok {
		return answer.Response.StatusCode
	}
	return 0
}

// collect converts the items of every page, until keep turns one down.
func collect[From, To any](list func(gh.ListOptions) ([]From, *gh.Response, error), convert func(From) (_ To, keep bool)) ([]To, error) {
	var all []To
	for page := 1; page != 0; {
		items, resp, err := list(gh.ListOptions{Page: page, PerPage: pageSize})
		if err != nil {
			return nil, err
		}
		for _, item := range items {
			converted, keep := convert(item)
			if !keep {
				return all, nil
			}
			all = append(all, converted)
		}
		page = resp.NextPage
	}
	return all, nil
}
