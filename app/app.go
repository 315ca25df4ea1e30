// Package app reads the configuration file and the environment, and wires the other packages
// together from them. A program calls [Load] once, and [New] for each command or request.
package app

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/investigate"
	"github.com/ci-analyser/ci-analyser/analyser/read/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/read/scan"
	"github.com/ci-analyser/ci-analyser/analyser/suspect/registry"
	"github.com/ci-analyser/ci-analyser/analyser/suspect/sources"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/memo"
	"github.com/ci-analyser/ci-analyser/prow"
	"github.com/ci-analyser/ci-analyser/prow/gcs"
)

// An App serves one command, or one request of a server. Its analyser remembers listings
// and errors, and its repositories are fetched once, so it must not outlive that request.
type App struct {
	Setup
	Analyser *analyser.Analyser
	Finder   *sources.Finder
	// Investigator is nil if no model is configured.
	Investigator *investigate.Investigator

	progress     func(doing string)
	cache        *scan.Cache
	repositories memo.Map[string, *analyser.Repository] // by location and branch

	mu       sync.Mutex
	cleanups []func()
}

// New wires an App, and contacts nothing. It tells progress, which may be nil, what it is doing. The caller must call Close.
func New(setup Setup, progress func(doing string)) (*App, error) {
	if progress == nil {
		progress = func(string) {}
	}
	a := &App{Setup: setup, progress: progress}
	a.cache = a.buildCache()
	c := a.Config
	scanner, knowledge, err := a.newScanner()
	if err != nil {
		return nil, fmt.Errorf("%s: knowledge: %w", c.Path, err)
	}
	a.Finder = &sources.Finder{
		Entries:    c.Sources,
		Registry:   registry.New(c.Registries),
		GitHub:     a.Forge.Server,
		LocalClone: c.HasLocalClone() || strings.HasPrefix(c.CloneURL, "file:"),
		GitOptions: func(location string) gitops.Options { return a.gitOptions(location, "") },
		Secrets:    a.Secrets.All(),
	}
	a.onClose(a.Finder.Close)
	a.Analyser = &analyser.Analyser{
		Reader: history.Reader{
			Prow:      &prow.Client{Dial: gcs.New(c.GCS.Credentials).Bucket, Buckets: c.Buckets(), Private: c.GCS.Credentials != ""},
			Scanner:   scanner,
			Knowledge: knowledge,
			Jobs:      c.Jobs,
			Lookback:  c.Lookback,
			Progress:  a.progress,
		},
		Sources:  a.Finder,
		Privacy:  a.Privacy(),
		Discover: a.discoverRepository,
	}
	if c.Repository != "" || c.CloneURL != "" {
		a.Analyser.Repository = func(ctx context.Context) (*analyser.Repository, error) {
			return a.openRepository(ctx, c.Repository, cmp.Or(c.CloneURL, a.Forge.gitURL(c.Repository)), c.Branch)
		}
	}
	if c.Model != nil {
		a.Investigator = a.NewInvestigator(*c.Model)
	}
	return a, nil
}

// newScanner compiles the built-in knowledge with the configuration's.
func (a *App) newScanner() (*scan.Scanner, *conditions.Knowledge, error) {
	added := a.Config.Knowledge
	knowledge, err := conditions.NewKnowledge(added.Conditions)
	if err != nil {
		return nil, nil, err
	}
	scanner, err := scan.New(scan.Options{
		Failures:   added.Failures,
		Commits:    added.Commits,
		Versions:   added.Versions,
		Conditions: knowledge,
		Dumps:      a.Config.Dumps,
		Secrets:    a.Secrets.All(),
		Cache:      a.cache,
	})
	return scanner, knowledge, err
}

// onClose registers a function for Close to run, before those registered earlier.
func (a *App) onClose(cleanup func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.cleanups = append(a.cleanups, cleanup)
}

// Close removes the temporary clones, and trims the cache.
func (a *App) Close() {
	for _, cleanup := range slices.Backward(a.cleanups) {
		cleanup()
	}
}
