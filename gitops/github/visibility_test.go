package github_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/ci-analyser/ci-analyser/gitops/github"
)

func TestOnlyAnAnswerSaysWhetherARepositoryIsPublic(t *testing.T) {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch token := r.Header.Get("Authorization"); {
		case token == "Bearer expired":
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/repos/example/open":
			_, _ = io.WriteString(w, `{"private": false}`)
		case token == "Bearer good":
			_, _ = io.WriteString(w, `{"private": true}`)
		default:
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	defer api.Close()
	for _, c := range []struct {
		token, repository string
		public, known     bool
	}{
		{"", "example/open", true, true},
		{"", "example/closed", false, true},
		{"good", "example/closed", false, true},
		{"expired", "example/open", false, false},
	} {
		if public, err := github.IsPublic(t.Context(), api.URL, c.token, c.repository); public != c.public || (err == nil) != c.known {
			t.Errorf("%+v: got %v, %v", c, public, err)
		}
	}
}
