package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/read/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/read/scan"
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

// onClose registers a function to run when the program ends, before those registered earlier.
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
		model.BaseURL = strings.TrimSpace(os.Getenv("OPENAI_BASE_URL"))
		model.Key = a.secrets.model
		model.Secrets = a.secrets.all()
	}
	if err := a.applyRepoFlag(); err != nil {
		return err
	}
	return a.wire()
}

// wire builds the analyser from the configuration.
func (a *app) wire() error {
	c := a.config
	knowledge, err := conditions.NewKnowledge(c.Knowledge.Conditions)
	if err != nil {
		return fmt.Errorf("%s: knowledge: %w", c.path, err)
	}
	scanner, err := scan.New(scan.Options{
		Failures:   c.Knowledge.Failures,
		Commits:    c.Knowledge.Commits,
		Versions:   c.Knowledge.Versions,
		Conditions: knowledge,
		Dumps:      c.Dumps,
		Secrets:    a.secrets.all(),
		Cache:      a.buildCache(),
	})
	if err != nil {
		return fmt.Errorf("%s: knowledge: %w", c.path, err)
	}
	a.analyser = &analyser.Analyser{
		Prow:           &prow.Client{Dial: gcs.New(c.GCS.Credentials).Bucket, Buckets: c.buckets(), Private: c.GCS.Credentials != ""},
		Scanner:        scanner,
		Knowledge:      knowledge,
		Jobs:           c.Jobs,
		Lookback:       c.Lookback,
		PublishPrivate: c.PublishPrivate,
		Progress:       a.progress,
		Discover:       a.discoverRepository,
	}
	if c.Repository != "" || c.CloneURL != "" {
		a.analyser.Repository = func(ctx context.Context) (*analyser.Repository, error) {
			return a.openRepository(ctx, c.Repository, cmp.Or(c.CloneURL, a.forge.gitURL(c.Repository)), c.Branch)
		}
	}
	return a.wireSources()
}

// discoverRepository opens a repository that a build names, on the configured GitHub.
func (a *app) discoverRepository(ctx context.Context, name, branch string) (*analyser.Repository, error) {
	if !ownerAndName.MatchString(name) {
		return nil, errors.New("that is not the name of a repository")
	}
	return a.openRepository(ctx, name, a.forge.gitURL(name), branch)
}

// cacheDir returns a folder in the user's cache, or "" if there is no such place.
func cacheDir(name string) string {
	base, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(base, "ci-analyser", name)
}

// buildCache returns the cache of builds, or nil if there can be none. The workflows
// in deploy/actions save the folder "builds", so private builds have another.
func (a *app) buildCache() *scan.Cache {
	program, err := executableID()
	if err != nil {
		return nil
	}
	knowledge, err := yaml.Marshal(a.config.Knowledge)
	if err != nil {
		return nil
	}
	cache := &scan.Cache{
		Dir:        cacheDir("builds"),
		PrivateDir: cacheDir("private-builds"),
		Salt:       fmt.Sprintln(program, os.Getenv("STORAGE_EMULATOR_HOST"), string(knowledge)),
	}
	a.onClose(func() { cache.Trim(scan.MaxCache) })
	return cache
}

// executableID returns a text that changes with the program's code, and not when the same
// source is built again. A version would not do, since all builds from source share one.
func executableID() (string, error) {
	// The linker puts the build ID, a hash of the whole program, near the start of the file.
	const start = 64 << 10
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.CopyN(hash, file, start)
	return fmt.Sprintf("%s %x", programVersion(), hash.Sum(nil)), err
}

// explain asks the model about a failure. A pass needs no explaining.
func (a *app) explain(ctx context.Context, analysis *analyser.Analysis) *analyser.Explanation {
	if a.config.Model == nil || analysis.Build.Result != prow.Failure {
		return nil
	}
	a.progress("asking " + a.config.Model.Name)
	return a.config.Model.Explain(ctx, analysis)
}
