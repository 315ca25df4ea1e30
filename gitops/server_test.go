package gitops_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/ci-analyser/ci-analyser/gitops"
)

func isLasting(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission)
}

func isForNow(t *testing.T, err error) {
	t.Helper()
	if err == nil || isLasting(err) {
		t.Errorf("want an error that will pass, got %v", err)
	}
}

// intercept serves a public repository, except for the requests that answer handles.
func intercept(t *testing.T, backend string, answer func(http.ResponseWriter, *http.Request) bool) string {
	t.Helper()
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(backend)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !answer(w, r) {
			r.Header.Del("Authorization")
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func challenge(w http.ResponseWriter, _ *http.Request) bool {
	w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
	w.WriteHeader(http.StatusUnauthorized)
	return true
}

// limit greets as usual, and answers the request that follows with an error packet.
func limit(w http.ResponseWriter, r *http.Request) bool {
	const packet = "ERR GitHub is temporarily limiting some unauthenticated downloads"
	if r.Method == http.MethodPost {
		w.Header().Set("Content-Type", "application/x-git-upload-pack-result")
		_, _ = fmt.Fprintf(w, "%04x%s", len(packet)+4, packet)
	}
	return r.Method == http.MethodPost
}

func TestThrottlingNeverMakesAPublicRepositoryPrivate(t *testing.T) {
	origin, commits := ledger(t)
	backend, _ := serve(t, origin, "")
	home := t.TempDir()
	t.Setenv("HOME", home)
	writeFile(t, filepath.Join(home, ".netrc"), "machine 127.0.0.1 login me password mine\n")
	for name, throttle := range map[string]func(http.ResponseWriter, *http.Request) bool{"401": challenge, "temporarily limiting": limit} {
		t.Run(name, func(t *testing.T) {
			var throttling atomic.Bool
			var identified atomic.Int32
			server := intercept(t, backend, func(w http.ResponseWriter, r *http.Request) bool {
				if r.Header.Get("Authorization") != "" {
					identified.Add(1)
					return false
				}
				return throttling.Load() && throttle(w, r)
			})
			var apiErr error
			var apiTokens string
			listed := gitops.Options{
				Location: server + "/ledger.git", Token: "opensesame", TokenURL: server, CacheDir: t.TempDir(), PrivateCacheDir: t.TempDir(),
				IsPublic: func(_ context.Context, token string) (bool, error) {
					apiTokens += token
					return apiErr == nil, apiErr
				},
			}
			unlisted := listed
			unlisted.Anonymous = true
			opened := openUpstream(t, unlisted)
			witness := filepath.Join(must(filepath.Glob(filepath.Join(listed.CacheDir, "*.git")))[0], "witness")
			writeFile(t, witness, "")

			throttling.Store(true)
			_, err := opened.Diffs(t.Context(), commits[1:2], nil)
			isForNow(t, err)
			_, err = gitops.OpenUpstream(t.Context(), unlisted)
			isForNow(t, err)
			equal(t, []any{int32(0), ""}, []any{identified.Load(), apiTokens})

			upstream := openUpstream(t, listed)
			equal(t, []any{false, "opensesame"}, []any{upstream.Private(), apiTokens})
			equal(t, 2, len(must(upstream.Diffs(t.Context(), commits[1:2], nil))[commits[1]]))

			apiErr = errors.New("the API's quota is spent")
			_, err = gitops.OpenUpstream(t.Context(), listed)
			isForNow(t, err)
			_, err = os.Stat(witness)
			is(t, err, nil)
			equal(t, 0, countEntries(listed.PrivateCacheDir))
		})
	}
}

func TestAnErrorSaysWhetherItWillLast(t *testing.T) {
	origin, _ := bumped(t)
	backend, _ := serve(t, origin, "")
	for status, lasts := range map[int]bool{401: true, 403: true, 404: true, 429: false, 500: false, 503: false} {
		server := intercept(t, backend, func(w http.ResponseWriter, _ *http.Request) bool {
			w.WriteHeader(status)
			return true
		})
		_, err := gitops.Open(t.Context(), gitops.Options{Location: server + "/fleet.git"})
		if err == nil || isLasting(err) != lasts {
			t.Errorf("after %d: %v", status, err)
		}
		// A repository that cannot be read does not show that a branch is absent.
		_, err = openWith(t, gitops.Options{Location: origin.Dir}).FetchBranch(t.Context(), server+"/fleet.git", "revert")
		equal(t, false, errors.Is(err, fs.ErrNotExist))
	}
	for _, opts := range []gitops.Options{
		{Location: t.TempDir()}, {Location: filepath.Join(origin.Dir, "absent")}, {Location: origin.URL() + "/absent"},
		{Location: origin.URL(), Branch: "absent"},
	} {
		if _, err := gitops.Open(t.Context(), opts); !isLasting(err) {
			t.Errorf("opening %s: %v", opts.Location, err)
		}
	}
}

func TestASilentServerIsWaitedForOnce(t *testing.T) {
	t.Setenv("GIT_HTTP_LOW_SPEED_TIME", "1")
	origin, _ := bumped(t)
	backend, _ := serve(t, origin, "")
	var requests, silentFrom atomic.Int32
	silentFrom.Store(100)
	server := intercept(t, backend, func(_ http.ResponseWriter, r *http.Request) bool {
		isSilent := r.Method == http.MethodGet && requests.Add(1) >= silentFrom.Load()
		if isSilent {
			<-r.Context().Done()
		}
		return isSilent
	})
	opts := gitops.Options{Location: server + "/fleet.git", CacheDir: t.TempDir()}
	openWith(t, opts)
	for _, first := range []int32{1, 2} { // the listing, then the fetch
		requests.Store(0)
		silentFrom.Store(first)
		_, err := gitops.Open(t.Context(), opts)
		isForNow(t, err)
		equal(t, []any{first, 1}, []any{requests.Load(), countEntries(opts.CacheDir)})
	}
}
