package app

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/gitops/github"
)

// openRepository fetches each repository once, however many analyses want it.
func (a *App) openRepository(ctx context.Context, name, location, branch string) (*analyser.Repository, error) {
	return a.repositories.Get(location+" "+branch, func() (*analyser.Repository, error) {
		a.progress("fetching " + cmp.Or(name, "the repository"))
		repo, err := gitops.Open(ctx, a.gitOptions(location, branch))
		if err != nil {
			return nil, err
		}
		a.onClose(func() { _ = repo.Close() })
		opened := &analyser.Repository{Repo: repo, Name: name}
		if name != "" {
			opened.URL = a.Forge.webURL(name)
		}
		return opened, nil
	})
}

// discoverRepository opens a repository that a build names, on the configured GitHub.
func (a *App) discoverRepository(ctx context.Context, name, branch string) (*analyser.Repository, error) {
	if !ownerAndName.MatchString(name) {
		return nil, errors.New("that is not the name of a repository")
	}
	return a.openRepository(ctx, name, a.Forge.gitURL(name), branch)
}

// Repository opens the one that the user named.
func (a *App) Repository(ctx context.Context) (*analyser.Repository, error) {
	if a.Analyser.Repository == nil {
		return nil, UsageError{errors.New("name the repository with --repo, or in the configuration")}
	}
	return a.Analyser.Repository(ctx)
}

// gitOptions says how to open a local clone or a git address. A CI system shares
// its cache with other people's jobs, so private repositories are not cached there.
func (a *App) gitOptions(location, branch string) gitops.Options {
	opts := gitops.Options{
		Location: location, Branch: branch,
		Token: a.Secrets.GitHub, TokenURL: a.Forge.tokenURL,
		IsPublic: a.Forge.publicCheck(location), CacheDir: cacheDir("repositories"),
	}
	if os.Getenv("CI") == "" {
		opts.PrivateCacheDir = cacheDir("private-repositories")
	}
	return opts
}

// publicCheck returns the function that asks the API whether the repository at a git address is public.
// It is nil for another host, for SSH, and for an Enterprise Server, where a public one may still need a login.
func (f Forge) publicCheck(address string) func(ctx context.Context, token string) (bool, error) {
	name := f.repositoryAt(address)
	isEnterpriseServer := strings.HasSuffix(f.API, "/api/v3")
	if name == "" || !strings.HasPrefix(address, f.Server) || isEnterpriseServer {
		return nil
	}
	return func(ctx context.Context, token string) (bool, error) { return github.IsPublic(ctx, f.API, token, name) }
}
