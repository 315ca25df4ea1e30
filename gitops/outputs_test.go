package gitops

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ci-analyser/ci-analyser/fixtures/gittest"
)

func TestAnOutputIsKeptUntilTheCacheIsFullAndAFailureNever(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	commit := repo.Commit("Start", gittest.Files{"a.txt": "a\n"})
	link := filepath.Join(t.TempDir(), "link")
	var cache outputCache
	isListed := func() bool {
		out, err := cache.run(t.Context(), git{dir: link}, "ls-tree", "--name-only", commit)
		return err == nil && out == "a.txt\n"
	}

	if isListed() {
		t.Error("a repository that is absent is listed")
	}
	if err := os.Symlink(filepath.Join(repo.Dir, ".git"), link); err != nil {
		t.Fatal(err)
	}
	if !isListed() {
		t.Error("the failure is kept")
	}
	if err := os.Remove(link); err != nil {
		t.Fatal(err)
	}
	if !isListed() {
		t.Error("git is asked again")
	}
	cache.put("", strings.Repeat("x", maxOutputBytes))
	if isListed() {
		t.Error("the cache grows past its limit")
	}
}
