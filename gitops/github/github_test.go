package github_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/ci-analyser/ci-analyser/gitops/github"
)

func TestScopesOfEachKindOfToken(t *testing.T) {
	for name, test := range map[string]struct {
		header  []string
		private bool
		missing []string
	}{
		"fine-grained":       {},
		"classic, no scopes": {header: []string{""}, missing: []string{"public_repo", "workflow"}},
		"classic, public":    {header: []string{"public_repo, workflow"}},
		"classic, private":   {header: []string{"public_repo, workflow"}, private: true, missing: []string{"repo"}},
		"classic, no flows":  {header: []string{"read:org, repo"}, private: true, missing: []string{"workflow"}},
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				w.Header()["X-Oauth-Scopes"] = test.header
				fmt.Fprintf(w, `{"full_name": "a/b", "private": %t}`, test.private)
			}))
			defer server.Close()
			client, err := github.Connect(t.Context(), server.URL, "token", "a/b")
			if err != nil {
				t.Fatal(err)
			}
			got, err := client.Repository(t.Context(), "a/b")
			if err != nil {
				t.Fatal(err)
			}
			if (got.Scopes == nil) != (test.header == nil) || !slices.Equal(got.MissingScopes(), test.missing) {
				t.Errorf("the scopes are %#v, and %q are missing; want %q", got.Scopes, got.MissingScopes(), test.missing)
			}
		})
	}
}

func TestParsePullAddress(t *testing.T) {
	pull := github.PullAddress{Host: "github.com", Repository: "a/b.c", Number: 7}
	for address, want := range map[string]github.PullAddress{
		"https://github.com/a/b.c/pull/7":                       pull,
		"<HTTPS://www.GitHub.com/a/b.c/pull/7/>\r\n":            pull,
		"https://github.com/a/b.c/pull/7/files?w=1#diff-1":      pull,
		"https://github.com/a/b.c/issues/7":                     {},
		"https://github.com/a/b.c/pull/99999999999":             {},
		"https://storage.googleapis.com/b/pr-logs/pull/7/job/1": {},
		"a/b/pull/7": {},
	} {
		if got, _ := github.ParsePullAddress(address); got != want {
			t.Errorf("%q gives %+v, want %+v", address, got, want)
		}
	}
}

func FuzzParsePullAddress(f *testing.F) {
	f.Add("https://github.com/a/b/pull/7/files")
	f.Fuzz(func(t *testing.T, address string) {
		if got, ok := github.ParsePullAddress(address); ok && got.Number < 1 {
			t.Errorf("%q gives %+v", address, got)
		}
	})
}

func TestARateLimitIsNoAnswer(t *testing.T) {
	for name, limit := range map[string]func(http.ResponseWriter){
		"429": func(w http.ResponseWriter) { w.WriteHeader(http.StatusTooManyRequests) },
		"403": func(w http.ResponseWriter) { w.WriteHeader(http.StatusForbidden) },
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/repos/a/b" || r.URL.Path == "/graphql" {
				fmt.Fprint(w, `{"data": {"viewer": {"login": "a-user"}}}`)
				return
			}
			w.Header().Set("Retry-After", "0")
			limit(w)
		}))
		defer server.Close()
		ctx := t.Context()
		client, err := github.Connect(ctx, server.URL, "token", "a/b")
		if err != nil {
			t.Fatal(err)
		}
		_, login := client.Login(ctx, "")
		_, permission := client.CanWrite(ctx, "ada")
		_, merged := client.MergedPullOf(ctx, "abc")
		_, diff := client.Patches(ctx, 1)
		for i, err := range []error{login, permission, merged, diff, client.Label(ctx, 1, []string{"a"})} {
			if !errors.Is(err, github.ErrRateLimited) || github.Refused(err) {
				t.Errorf("%s: request %d gives %v", name, i, err)
			}
		}
	}
}
