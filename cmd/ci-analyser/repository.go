package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/gitops"
)

// applyRepoFlag lets --repo stand in for the configuration's repository.
func (a *app) applyRepoFlag() error {
	value := strings.TrimSpace(a.repo)
	switch {
	case value == "":
	case isFolder(value):
		// A clone may be behind the branch or ahead of it, so a pull request never starts from one.
		if !a.write {
			a.config.CloneURL = value
		}
	case holdsCredentials(value):
		return errors.New("--repo holds credentials; put the token in GITHUB_TOKEN instead")
	case isGitURL(value):
		a.switchRepository(cmp.Or(a.forge.repositoryAt(value), a.config.Repository))
		a.config.CloneURL = value
	case ownerAndName.MatchString(value):
		a.switchRepository(strings.TrimSuffix(value, ".git"))
	default:
		return fmt.Errorf("--repo %q is not a folder, a git address or owner/name", value)
	}
	return nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// switchRepository sets the repository's owner/name, and forgets what the configuration said of another one.
func (a *app) switchRepository(name string) {
	if a.config.Repository != "" && !strings.EqualFold(name, a.config.Repository) {
		a.config.Branch = ""
		a.config.CloneURL = ""
		a.config.Fork = ""
	}
	a.config.Repository = name
}

// openRepository fetches each repository once, however many analyses want it.
func (a *app) openRepository(ctx context.Context, name, location, branch string) (*analyser.Repository, error) {
	open, _ := a.repositories.LoadOrStore(location+" "+branch, sync.OnceValues(func() (*analyser.Repository, error) {
		a.progress("fetching " + cmp.Or(name, "the repository"))
		repo, err := gitops.Open(ctx, a.gitOptions(location, branch))
		if err != nil {
			return nil, err
		}
		a.onClose(func() { _ = repo.Close() })
		opened := &analyser.Repository{Repo: repo, Name: name}
		if name != "" {
			opened.URL = a.forge.webURL(name)
		}
		return opened, nil
	}))
	return open.(func() (*analyser.Repository, error))()
}

// repository opens the one that the user named.
func (a *app) repository(ctx context.Context) (*analyser.Repository, error) {
	if a.analyser.Repository == nil {
		return nil, usagef("name the repository with --repo, or in the configuration")
	}
	return a.analyser.Repository(ctx)
}

// gitOptions says how to open a local clone or a git address. A CI system shares
// its cache with other people's jobs, so private repositories are not cached there.
func (a *app) gitOptions(location, branch string) gitops.Options {
	opts := gitops.Options{
		Location: location, Branch: branch,
		Token: a.secrets.github, TokenURL: a.forge.tokenURL,
		CacheDir: cacheDir("repositories"),
	}
	if os.Getenv("CI") == "" {
		opts.PrivateCacheDir = cacheDir("private-repositories")
	}
	return opts
}
