package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// A Repository is what the token can see of one.
type Repository struct {
	Name    string
	Parent  string // what it is a fork of
	Private bool
	// CanPush is the right of the token's account, which the token itself may lack.
	// It is nil if GitHub does not say, as for an App.
	CanPush *bool
	// Scopes are those of a classic token, and empty if it has none. They are nil
	// for any other token, whose rights GitHub does not show.
	Scopes []string
}

// MissingScopes returns the scopes that a classic token lacks for pushing a branch
// and opening a pull request. It needs "workflow" whenever a fork is behind on .github/workflows.
func (r Repository) MissingScopes() []string {
	if r.Scopes == nil {
		return nil
	}
	var missing []string
	switch {
	case slices.Contains(r.Scopes, "repo"):
	case r.Private:
		missing = append(missing, "repo")
	case !slices.Contains(r.Scopes, "public_repo"):
		missing = append(missing, "public_repo")
	}
	if !slices.Contains(r.Scopes, "workflow") {
		missing = append(missing, "workflow")
	}
	return missing
}

// ErrNoRepository says that a repository does not exist, or is hidden from the token.
var ErrNoRepository = errors.New("GitHub has no repository")

// Repository looks up "owner/name".
func (c *Client) Repository(ctx context.Context, repository string) (Repository, error) {
	owner, name, _ := strings.Cut(repository, "/")
	r, resp, err := c.api.Repositories.Get(ctx, owner, name)
	switch {
	case status(err) == http.StatusUnauthorized:
		return Repository{}, errors.New("GitHub rejects GITHUB_TOKEN: it is mistyped or has expired")
	case status(err) == http.StatusNotFound:
		return Repository{}, fmt.Errorf("%w %s that GITHUB_TOKEN can read: check the name, and the token if it is private", ErrNoRepository, repository)
	case err != nil:
		return Repository{}, fmt.Errorf("reading %s on GitHub: %w", repository, err)
	}
	found := Repository{
		Name:    cmp.Or(r.GetFullName(), repository),
		Parent:  r.GetParent().GetFullName(),
		Private: r.GetPrivate(),
		Scopes:  scopesOf(resp.Header),
	}
	// An installation token is shown every permission as false.
	if r.Permissions["pull"] {
		found.CanPush = new(r.Permissions["push"])
	}
	return found, nil
}

// scopesOf reads "X-OAuth-Scopes: repo, workflow". It returns nil only if the header is absent.
func scopesOf(header http.Header) []string {
	values := header.Values("X-OAuth-Scopes")
	if len(values) == 0 {
		return nil
	}
	return append([]string{}, strings.Fields(strings.ReplaceAll(values[0], ",", " "))...)
}

// Login returns the name that the token posts under. If there is no token, or
// GitHub does not say, it returns the configured name.
func (c *Client) Login(ctx context.Context, configured string) (string, error) {
	if c.anonymous {
		return configured, nil
	}
	user, _, err := c.api.Users.Get(ctx, "")
	if status(err) != http.StatusForbidden {
		return user.GetLogin(), err
	}
	// The tokens of Apps and of Actions are refused there, and known to GraphQL.
	var data struct{ Viewer struct{ Login string } }
	err = c.graphQL(ctx, "query { viewer { login } }", nil, &data)
	login := cmp.Or(data.Viewer.Login, configured)
	if login == "" {
		return "", errors.Join(errors.New("GitHub does not say whose token this is; set login in the configuration"), err)
	}
	return strings.TrimSuffix(login, "[bot]") + "[bot]", nil
}

// CanWrite reports whether login has write access. GitHub does not tell a token
// that lacks it too, which counts as no.
func (c *Client) CanWrite(ctx context.Context, login string) (bool, error) {
	if c.anonymous {
		return false, nil
	}
	level, _, err := c.api.Repositories.GetPermissionLevel(ctx, c.owner, c.name, login)
	if Refused(err) {
		return false, nil
	}
	return level.GetPermission() == "admin" || level.GetPermission() == "write", err
}
