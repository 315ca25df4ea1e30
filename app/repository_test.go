package app

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestOnlyTheConfiguredGitHubIsAskedWhetherARepositoryIsPublic(t *testing.T) {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/repos/example/ledger" {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = io.WriteString(w, `{"private": false}`)
	}))
	defer api.Close()
	const address = "https://github.example/example/ledger.git"
	a := &App{}
	a.Forge = Forge{API: api.URL, Server: "https://github.example"}
	if public, err := a.gitOptions(address, "").IsPublic(t.Context(), ""); !public || err != nil {
		t.Errorf("the repository is public: %v, %v", public, err)
	}
	for _, other := range []string{"https://github.example.org/example/ledger.git", "git@github.example:example/ledger.git", "../ledger"} {
		if a.gitOptions(other, "").IsPublic != nil {
			t.Errorf("the API would be asked about %s", other)
		}
	}
	a.Forge.API += "/api/v3"
	if a.gitOptions(address, "").IsPublic != nil {
		t.Error("an Enterprise Server would be asked")
	}
}
