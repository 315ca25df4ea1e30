package gitops_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ci-analyser/ci-analyser/fixtures/gittest"
	"github.com/ci-analyser/ci-analyser/gitops"
)

type files = gittest.Files

// values is a chart's values file, long enough for git to follow when renamed.
func values(tag string) string {
	return "name: shop\nreplicas: 2\nport: 8080\nimage:\n  repository: r.example/shop/web\n  tag: " + tag + "\n"
}

// bumped returns a repository whose second commit changes an image, and that commit.
func bumped(t *testing.T) (*gittest.Repo, string) {
	t.Helper()
	origin := gittest.New(t)
	origin.Commit("Start", files{"shop/values.yaml": values("v1")})
	return origin, origin.Commit("Bump", files{"shop/values.yaml": values("v2")})
}

func openWith(t testing.TB, opts gitops.Options) *gitops.Repo {
	t.Helper()
	repo, err := gitops.Open(t.Context(), opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := repo.Close(); err != nil {
			t.Error(err)
		}
	})
	return repo
}

func open(t testing.TB, location string) *gitops.Repo {
	t.Helper()
	return openWith(t, gitops.Options{Location: location})
}

// must ends the test, by a panic that shows the caller, if a step fails.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T any](t *testing.T, want, got T, options ...cmp.Option) {
	t.Helper()
	if diff := cmp.Diff(want, got, options...); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func writeFile(t *testing.T, name, content string) {
	t.Helper()
	_ = os.Remove(name) // git's packs are read-only
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o750), os.WriteFile(name, []byte(content), 0o700)); err != nil {
		t.Fatal(err)
	}
}

func TestTip(t *testing.T) {
	origin, second := bumped(t)
	clone := origin.Clone()
	third := origin.Commit("Third", nil)
	equal(t, second, open(t, clone.Dir).Tip())

	clone.Git("fetch", "--quiet")
	clone.Git("checkout", "--quiet", "-b", "feature")
	feature := clone.Commit("Work in progress", nil)
	repo := open(t, filepath.Join(clone.Dir, "shop"))
	equal(t, []string{"main", third}, []string{repo.Branch(), repo.Tip()})
	for rev, want := range map[string]string{"main": third, "main~1": second, "HEAD": feature, " " + second[:8]: second} {
		equal(t, want, must(repo.Resolve(t.Context(), rev)))
	}
	equal(t, feature, openWith(t, gitops.Options{Location: clone.Dir, Branch: "feature"}).Tip())

	clone.Git("checkout", "--quiet", "-B", "main", third)
	equal(t, clone.Commit("Not pushed yet", nil), open(t, clone.Dir).Tip())
	equal(t, third, open(t, origin.Clone("--bare").Dir).Tip())
	origin.Git("checkout", "--quiet", "--detach", second)
	equal(t, second, open(t, origin.Dir).Tip())
}

func TestOpenExplainsFailure(t *testing.T) {
	origin, _ := bumped(t)
	for want, opts := range map[string]gitops.Options{
		"no such file":          {Location: filepath.Join(t.TempDir(), "absent")},
		"not a git repository":  {Location: t.TempDir()},
		`on a branch "main"`:    {Location: gittest.New(t).Dir},
		`on a branch "release"`: {Location: origin.URL(), Branch: "release"},
	} {
		if _, err := gitops.Open(t.Context(), opts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Open(%+v) = %v, want %q", opts, err, want)
		}
	}
}

func TestRevisionsStayText(t *testing.T) {
	origin, bump := bumped(t)
	repo, leak := open(t, origin.Dir), filepath.Join(t.TempDir(), "leak")
	for _, rev := range []string{"--output=" + leak, "main~1..main", "^main", "absent", ""} {
		if id, err := repo.Resolve(t.Context(), rev); err == nil {
			t.Errorf("Resolve(%q) = %s", rev, id)
		}
		if _, err := repo.Changes(t.Context(), bump, rev); err == nil {
			t.Errorf("Changes accepted %q", rev)
		}
	}
	if _, err := os.Stat(leak); err == nil {
		t.Error("a revision was taken for an option")
	}
}

func snapshot(t *testing.T, dir string) map[string]string {
	t.Helper()
	contents := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			contents[name] = string(must(os.ReadFile(filepath.Join(dir, name))))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return contents
}

func TestCloneIsOnlyReadAndConfigurationIgnored(t *testing.T) {
	origin, bump := bumped(t)
	remote := origin.Clone("--bare")
	answers := func(branch string) []string {
		repo := open(t, origin.Dir)
		revert := must(repo.RevertPins(t.Context(), bump, gitops.Undo{Commits: []string{bump}}))
		id := must(repo.Commit(t.Context(), revert, "Revert", bot))
		if err := repo.Push(t.Context(), remote.URL(), branch, id, ""); err != nil {
			t.Fatal(err)
		}
		return []string{revert.Patch, must(repo.RevertWhole(t.Context(), bump, bump)).Patch, must(repo.FetchBranch(t.Context(), remote.URL(), branch)).ID}
	}
	want := answers("first")

	home := t.TempDir()
	config := "[diff]\nnoprefix=true\nexternal=false\ncontext=9\n[core]\nautocrlf=true\n[commit]\ngpgSign=true\n[push]\ngpgSign=true\n" +
		"[log]\nshowSignature=true\n[i18n]\ncommitEncoding=latin1\n[color]\nui=always\n"
	writeFile(t, filepath.Join(home, ".gitconfig"), config+"[core]\nhooksPath="+home+"\n")
	writeFile(t, filepath.Join(home, "pre-push"), "#!/bin/sh\nexit 1\n")
	writeFile(t, filepath.Join(home, ".config/git/attributes"), "* -diff\n")
	origin.Git("replace", bump, bump+"^")
	origin.Git("config", "include.path", filepath.Join(home, ".gitconfig"))
	t.Setenv("HOME", home)
	t.Setenv("GIT_DIR", remote.Dir)
	t.Setenv("GIT_DIFF_OPTS", "--unified=0")
	t.Setenv("GIT_AUTHOR_NAME", "Someone Else")
	untouched := snapshot(t, origin.Dir)
	equal(t, want, answers("second"))
	equal(t, untouched, snapshot(t, origin.Dir))
}

func TestShallowClone(t *testing.T) {
	origin, bump := bumped(t)
	first, tip := origin.Git("rev-parse", "HEAD^"), origin.Commit("Again", files{"shop/values.yaml": values("v3")})
	repo := open(t, origin.Clone("--depth=2").Dir)
	equal(t, true, repo.Shallow())
	equal(t, 1, len(must(repo.Changes(t.Context(), bump, tip))))
	equal(t, 2, len(must(repo.Mainline(t.Context()))))
	errorOf := func(_ any, err error) error { return err }
	for i, err := range []error{
		errorOf(repo.Changes(t.Context(), "", tip)), errorOf(repo.Changes(t.Context(), first, tip)), errorOf(repo.Resolve(t.Context(), "main~2")),
		errorOf(repo.RevertPins(t.Context(), tip, gitops.Undo{Commits: []string{bump}})), errorOf(repo.RevertWhole(t.Context(), tip, bump)), errorOf(repo.Diffs(t.Context(), bump)),
	} {
		if !errors.Is(err, gitops.ErrShallow) {
			t.Errorf("call %d: %v", i, err)
		}
	}
	equal(t, false, open(t, origin.Clone("--depth=3").Dir).Shallow())
}

func TestPartialCloneIsNotFilledIn(t *testing.T) {
	origin, bump := bumped(t)
	origin.Git("config", "uploadpack.allowFilter", "true")
	_, err := open(t, origin.Clone("--bare", "--filter=blob:none").Dir).Changes(t.Context(), "", bump)
	if err == nil || !strings.Contains(err.Error(), "partial") {
		t.Errorf("Changes = %v", err)
	}
}
