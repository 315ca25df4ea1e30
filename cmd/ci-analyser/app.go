package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/scan"
	"github.com/ci-analyser/ci-analyser/prow"
	"github.com/ci-analyser/ci-analyser/prow/gcs"
)

// An app is one invocation of the program.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	now            time.Time

	configPath, format, repo string
	timeout                  time.Duration
	write                    bool
	started                  bool

	config       config
	secrets      secrets
	forge        forge
	analyser     *analyser.Analyser
	repositories sync.Map

	mu       sync.Mutex
	cleanups []func()
	busy     bool // a progress line is showing
}

func (a *app) onClose(cleanup func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.cleanups = append(a.cleanups, cleanup)
}

func (a *app) close() {
	a.progress("")
	for _, cleanup := range slices.Backward(a.cleanups) {
		cleanup()
	}
}

// configure reads the configuration and the environment, and wires the analyser. It contacts nothing.
func (a *app) configure() (err error) {
	if a.secrets, err = readSecrets(); err != nil {
		return err
	}
	if a.config, err = loadConfig(a.configPath); err != nil {
		return err
	}
	a.forge = readForge()
	if model := a.config.Model; model != nil {
		model.BaseURL, model.Key, model.Secrets = strings.TrimSpace(os.Getenv("OPENAI_BASE_URL")), a.secrets.model, a.secrets.all()
	}
	if err := a.applyRepoFlag(); err != nil {
		return err
	}
	return a.wire()
}

func (a *app) wire() error {
	c := a.config
	knowledge, err := conditions.NewKnowledge(c.Knowledge.Conditions)
	if err != nil {
		return fmt.Errorf("%s: knowledge: %w", c.path, err)
	}
	scanner, err := scan.New(scan.Options{Failures: c.Knowledge.Failures, Commits: c.Knowledge.Commits, Secrets: a.secrets.all(), Cache: a.buildCache()})
	if err != nil {
		return fmt.Errorf("%s: knowledge: %w", c.path, err)
	}
	a.analyser = &analyser.Analyser{
		Prow:    &prow.Client{Dial: gcs.New(c.GCS.Credentials).Bucket, Buckets: c.buckets(), Private: c.GCS.Credentials != ""},
		Scanner: scanner, Knowledge: knowledge, Jobs: c.Jobs, Lookback: c.Lookback, PublishPrivate: c.PublishPrivate,
		Progress: a.progress,
		Discover: func(ctx context.Context, name, branch string) (*analyser.Repository, error) {
			if !ownerAndName.MatchString(name) {
				return nil, errors.New("that is not the name of a repository")
			}
			return a.openRepository(ctx, name, a.forge.gitURL(name), branch)
		},
	}
	if c.Repository != "" || c.CloneURL != "" {
		a.analyser.Repository = func(ctx context.Context) (*analyser.Repository, error) {
			return a.openRepository(ctx, c.Repository, cmp.Or(c.CloneURL, a.forge.gitURL(c.Repository)), c.Branch)
		}
	}
	return a.wireSources()
}

// cacheDir returns a folder in the user's cache, or "" if there is no such place.
func cacheDir(name string) string {
	base, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(base, "ci-analyser", name)
}

// buildCache is keyed by the executable itself, since builds from source share one version.
func (a *app) buildCache() *scan.Cache {
	executable, _ := os.Executable()
	info, err := os.Stat(executable)
	if err != nil || cacheDir("builds") == "" {
		return nil
	}
	salt := fmt.Sprintf("%s %d %d %s %+v %+v", programVersion(), info.Size(), info.ModTime().UnixNano(),
		os.Getenv("STORAGE_EMULATOR_HOST"), a.config.Knowledge.Failures, a.config.Knowledge.Commits)
	cache := &scan.Cache{Dir: cacheDir("builds"), Salt: salt}
	a.onClose(func() { cache.Trim(scan.MaxCache) })
	return cache
}

// explain asks the model about a failure. A pass needs no explaining.
func (a *app) explain(ctx context.Context, analysis *analyser.Analysis) *analyser.Explanation {
	if a.config.Model == nil || analysis.Build.Result != prow.Failure {
		return nil
	}
	a.progress("asking " + a.config.Model.Name)
	return a.config.Model.Explain(ctx, analysis)
}
