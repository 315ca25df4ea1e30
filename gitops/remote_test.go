package gitops_test

import (
	"context"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ci-analyser/ci-analyser/fixtures/gittest"
	"github.com/ci-analyser/ci-analyser/gitops"
)

func TestCacheNeverChangesTheAnswer(t *testing.T) {
	origin, _ := bumped(t)
	opts := gitops.Options{Location: origin.URL(), CacheDir: filepath.Join(t.TempDir(), "not", "yet")}
	check := func() {
		repo := openWith(t, opts)
		changes := must(repo.Changes(t.Context(), "", repo.Tip()))
		equal(t, origin.Git("rev-parse", "HEAD"), repo.Tip())
		equal(t, "r.example/shop/web:v2", changes[1].Pins[0].After)
	}
	for range 2 { // runs that clone at once, then runs that fetch at once
		var runs sync.WaitGroup
		for range 3 {
			runs.Go(check)
		}
		runs.Wait()
		origin.Commit("More", nil)
	}
	cached := func(pattern string) []string { return must(filepath.Glob(filepath.Join(opts.CacheDir, "*", pattern))) }
	equal(t, 1, len(must(os.ReadDir(opts.CacheDir))))
	writeFile(t, filepath.Join(cached("")[0], "witness"), "")
	check()
	equal(t, 1, len(cached("witness")))

	for _, pattern := range []string{"objects/pack/*.pack", "objects/pack/*.idx", "HEAD", "config", "refs/heads/main"} {
		for _, name := range cached(pattern) {
			content := must(os.ReadFile(name))
			content[len(content)*4/5] ^= 0xff
			writeFile(t, name, string(content))
		}
		check()
	}
	opts.CacheDir = filepath.Join(origin.Dir, "shop", "values.yaml", "unwritable")
	check()
}

// serve serves a repository over HTTP at any path that ends in .git, and counts the requests that bring credentials.
func serve(t *testing.T, origin *gittest.Repo, token string) (string, *atomic.Int32) {
	t.Helper()
	backend := &cgi.Handler{
		Path: must(exec.LookPath("git")), Args: []string{"http-backend"},
		Env: []string{"GIT_PROJECT_ROOT=" + origin.Dir, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=bot"},
	}
	var authorised atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, password, sent := r.BasicAuth()
		if sent {
			authorised.Add(1)
		}
		if !sent && token != "" {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		if password != token {
			http.Error(w, "bad token "+password+" in "+r.Header.Get("Authorization"), http.StatusForbidden)
			return
		}
		_, r.URL.Path, _ = strings.Cut(r.URL.Path, ".git")
		backend.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL, &authorised
}

func TestTokenGoesOnlyWhereItBelongs(t *testing.T) {
	const token = "opensesame"
	origin, bump := bumped(t)
	private, _ := serve(t, origin, token)
	public, leaks := serve(t, origin, "")
	cache := t.TempDir()

	repo := openWith(t, gitops.Options{Location: private + "/fleet.git", PrivateCacheDir: cache, Token: token, TokenURL: private})
	commit := revertCommit(t, repo, "Revert")
	is(t, repo.Push(t.Context(), private+"/fleet.git", "revert", commit, ""), nil)
	equal(t, commit, must(repo.FetchBranch(t.Context(), public+"/fleet.git", "revert")).ID)
	for name, content := range snapshot(t, cache) {
		if strings.Contains(content, token) || strings.Contains(content, "Authorization") {
			t.Errorf("%s holds the token", name)
		}
	}

	renamed := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, public+r.URL.RequestURI(), http.StatusMovedPermanently)
	}))
	defer renamed.Close()
	equal(t, bump, openWith(t, gitops.Options{Location: renamed.URL + "/fleet.git", Token: token, TokenURL: renamed.URL + "/"}).Tip())
	equal(t, 0, leaks.Load())

	_, err := gitops.Open(t.Context(), gitops.Options{Location: private + "/fleet.git", Token: "wrongword", TokenURL: private})
	if err == nil || strings.Contains(err.Error(), "wrongword") || strings.Contains(err.Error(), "eC1hY2Nlc3M") {
		t.Errorf("Open with a wrong token: %v", err)
	}
}

func TestCancellingLeavesNothingBehind(t *testing.T) {
	origin, _ := bumped(t)
	working, _ := serve(t, origin, "")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var greetings atomic.Int32
	hungUp := make(chan struct{})
	stalling := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if greetings.Add(1) == 1 { // the listing of refs works, and the fetch stalls
			http.Redirect(w, r, working+r.URL.RequestURI(), http.StatusFound)
			return
		}
		cancel()
		<-r.Context().Done() // only when git's helper process has ended
		close(hungUp)
	}))
	defer stalling.Close()
	cache, temp := t.TempDir(), t.TempDir()
	t.Setenv("TMPDIR", temp)
	_, err := gitops.Open(ctx, gitops.Options{Location: stalling.URL + "/fleet.git", CacheDir: cache})
	is(t, err, context.Canceled)
	<-hungUp
	equal(t, 0, len(must(os.ReadDir(cache)))+len(must(os.ReadDir(temp))))
}

func TestPrivateCloneStaysOutOfTheSharedCache(t *testing.T) {
	const token = "opensesame"
	origin, bump := bumped(t)
	server, _ := serve(t, origin, token)
	home := t.TempDir()
	t.Setenv("HOME", home)
	for name, opts := range map[string]gitops.Options{"token": {Token: token, TokenURL: server}, "netrc": {}} {
		if name == "netrc" {
			writeFile(t, filepath.Join(home, ".netrc"), "machine 127.0.0.1 login bot password "+token+"\n")
		}
		opts.Location = server + "/fleet.git"
		opts.CacheDir = t.TempDir()
		opts.PrivateCacheDir = t.TempDir()
		equal(t, bump, openWith(t, opts).Tip())
		equal(t, []int{0, 1}, []int{countEntries(opts.CacheDir), countEntries(opts.PrivateCacheDir)})

		// A copy from when the repository was public is removed.
		opts.CacheDir = opts.PrivateCacheDir
		opts.PrivateCacheDir = ""
		equal(t, bump, openWith(t, opts).Tip())
		equal(t, 0, countEntries(opts.CacheDir))
	}
}

func countEntries(dir string) int { return len(must(os.ReadDir(dir))) }

func TestOpeningRemovesWhatNoRunUses(t *testing.T) {
	cache, temp := t.TempDir(), t.TempDir()
	old, _ := bumped(t)
	recent, _ := bumped(t)
	t.Setenv("TMPDIR", temp)
	stillOpen := openWith(t, gitops.Options{Location: old.URL(), CacheDir: cache})
	oldClone := must(filepath.Glob(filepath.Join(cache, "*.git")))[0]
	openWith(t, gitops.Options{Location: recent.URL(), CacheDir: cache})
	equal(t, 2, countEntries(cache))
	equal(t, 2, len(must(stillOpen.Mainline(t.Context()))))

	lastMonth := time.Now().AddDate(0, -1, 0)
	is(t, os.Chtimes(oldClone, lastMonth, lastMonth), nil)
	writeFile(t, filepath.Join(cache, "staging-1", "new.git", "HEAD"), "left by a killed run")
	writeFile(t, filepath.Join(temp, "ci-analyser-work-1", "scratch.git", "HEAD"), "left by a killed run")
	openWith(t, gitops.Options{Location: recent.URL(), CacheDir: cache})
	equal(t, 1, countEntries(cache))
	equal(t, 3, countEntries(temp)) // those of the three open repositories
}
