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
	"github.com/ci-analyser/ci-analyser/bot"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/gitops/github"
	"github.com/ci-analyser/ci-analyser/prow"
	"github.com/ci-analyser/ci-analyser/prow/gcs"
	"github.com/ci-analyser/ci-analyser/report"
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

// applyRepoFlag lets --repo stand in for the configuration's repository.
func (a *app) applyRepoFlag() error {
	c, name, location := &a.config, "", strings.TrimSpace(a.repo)
	info, err := os.Stat(location)
	switch {
	case location == "":
		return nil
	case err == nil && info.IsDir():
		// A clone may be behind the branch or ahead of it, so a pull request never starts from one.
		if !a.write {
			c.CloneURL = location
		}
		return nil
	case holdsCredentials(location):
		return errors.New("--repo holds credentials; put the token in GITHUB_TOKEN instead")
	case isGitURL(location):
		name = cmp.Or(a.forge.repositoryAt(location), c.Repository)
	case ownerAndName.MatchString(location):
		name, location = strings.TrimSuffix(location, ".git"), ""
	default:
		return fmt.Errorf("--repo %q is not a folder, a git address or owner/name", location)
	}
	if c.Repository != "" && !strings.EqualFold(name, c.Repository) {
		c.Branch, c.CloneURL, c.Fork = "", "", ""
	}
	c.Repository, c.CloneURL = name, cmp.Or(location, c.CloneURL)
	return nil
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
	return nil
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

// openRepository fetches each repository once, however many analyses want it.
func (a *app) openRepository(ctx context.Context, name, location, branch string) (*analyser.Repository, error) {
	open, _ := a.repositories.LoadOrStore(location+" "+branch, sync.OnceValues(func() (*analyser.Repository, error) {
		a.progress("fetching " + cmp.Or(name, "the repository"))
		repo, err := gitops.Open(ctx, gitops.Options{Location: location, Branch: branch, CacheDir: cacheDir("repositories"), Token: a.secrets.github, TokenURL: a.forge.tokenURL})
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

func (a *app) botSettings() bot.Settings {
	c := a.config
	s := bot.Settings{
		Fork: c.Fork, PushURL: cmp.Or(c.CloneURL, a.forge.gitURL(c.Repository)), Login: c.Login,
		OpenReverts: c.OpenReverts, Allow: c.Allow, Labels: c.Labels, Buckets: c.buckets(), Limits: c.Limits,
	}
	if c.Fork != "" {
		s.PushURL = a.forge.gitURL(c.Fork)
	}
	return s
}

// checkWritable fails early, before any work is spent on a run that could not write.
func (a *app) checkWritable() error {
	switch {
	case !a.write:
		return nil
	case a.config.Repository == "":
		return usagef("--write needs the repository as owner/name: set repository in the configuration, or pass --repo owner/name")
	case a.secrets.github == "":
		return usagef("--write needs a token in GITHUB_TOKEN")
	}
	return nil
}

func (a *app) connect(ctx context.Context) (*github.Client, error) {
	if err := a.forge.check(); err != nil {
		return nil, usageError{err}
	}
	return github.Connect(ctx, a.forge.api, a.secrets.github, a.config.Repository)
}

// act has the bot do a task on GitHub or, without --write, plan it. The
// incidents' advice is brought up to date with their pull requests.
func (a *app) act(ctx context.Context, task bot.Task) ([]report.Deed, error) {
	a.progress("reading GitHub")
	client, err := a.connect(ctx)
	if err != nil {
		return nil, err
	}
	b := bot.Bot{Settings: a.botSettings(), GitHub: client, Analyser: a.analyser}
	if a.config.Model != nil {
		b.Explain = a.explain
	}
	task.Write, task.Now = a.write, a.now
	result, err := b.Run(ctx, task)
	for _, incident := range task.Incidents {
		incident.Next = cmp.Or(result.Advice[incident.Build.Location], incident.Next)
	}
	return result.Deeds, err
}

// explain asks the model about a failure. A pass needs no explaining.
func (a *app) explain(ctx context.Context, analysis *analyser.Analysis) *analyser.Explanation {
	if a.config.Model == nil || analysis.Build.Result != prow.Failure {
		return nil
	}
	a.progress("asking " + a.config.Model.Name)
	return a.config.Model.Explain(ctx, analysis)
}
