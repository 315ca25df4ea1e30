package gitops_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ci-analyser/ci-analyser/fixtures/gittest"
	"github.com/ci-analyser/ci-analyser/gitops"
)

func revertAtTip(t *testing.T, origin *gittest.Repo, commits ...string) gitops.Revert {
	t.Helper()
	repo := open(t, origin.Dir)
	return must(repo.RevertPins(t.Context(), repo.Tip(), gitops.Undo{Commits: commits}))
}

func TestRevertFollowsTheFileAndKeepsItsBytes(t *testing.T) {
	windows := func(s string) string { return "\ufeff" + strings.ReplaceAll(strings.TrimSpace(s), "\n", "\r\n") }
	origin := gittest.New(t)
	origin.Commit("Start", files{"a/values.yaml": windows(values(`"1.10"`))})
	bump := origin.Commit("Bump", files{"a/values.yaml": windows(values("v2"))})
	origin.Commit("Move", files{"a/values.yaml": gittest.Deleted, "b/values.yaml": windows(values("v2"))})
	origin.Git("mv", "b", "é c")
	if err := os.Chmod(filepath.Join(origin.Dir, "é c/values.yaml"), 0o700); err != nil {
		t.Fatal(err)
	}
	origin.Commit("Move again", files{"é c/values.yaml": windows("debug: true\n" + values("v2"))})

	revert := revertAtTip(t, origin, bump)
	origin.Apply(revert.Patch)
	equal(t, windows("debug: true\n"+values(`"1.10"`)), origin.Read("é c/values.yaml"))
	equal(t, "", origin.Git("diff", "--summary"))
	equal(t, gitops.Revert{Onto: origin.Git("rev-parse", "HEAD"), Patch: revert.Patch, MaskedPatch: revert.MaskedPatch, Restored: []gitops.PinChange{{
		Kind: gitops.KindImage, File: "é c/values.yaml", Line: 7, Before: "r.example/shop/web:1.10", After: "r.example/shop/web:v2", Place: "image", Component: "web",
	}}}, revert)
}

func TestRevertOfSuccessiveChanges(t *testing.T) {
	origin, first := bumped(t)
	second := origin.Commit("Bump again", files{"shop/values.yaml": values("v3 # newest")})
	revert := revertAtTip(t, origin, first, second)
	origin.Apply(revert.Patch)
	equal(t, values("v1"), origin.Read("shop/values.yaml"))
	equal(t, []string{"r.example/shop/web:v1", "r.example/shop/web:v3"}, []string{revert.Restored[0].Before, revert.Restored[0].After})
	equal(t, 0, len(revert.Skipped)+len(revert.LeftBehind))

	// A replay reverts onto what was then the tip.
	equal(t, "r.example/shop/web:v2", must(open(t, origin.Dir).RevertPins(t.Context(), first, gitops.Undo{Commits: []string{first}})).Restored[0].After)
}

func TestRevertRefuses(t *testing.T) {
	for _, c := range []struct{ since, refusal, reason string }{
		{values("v3"), "moved on: shop/values.yaml now has r.example/shop/web:v3", gitops.MovedOn},
		{values("v1"), "already back", gitops.AlreadyBack},
		{"name: shop\n", "no longer in shop/values.yaml", gitops.Removed},
		{gittest.Deleted, "no longer in shop/values.yaml", gitops.Removed},
		{values("[v2"), "can no longer be analysed", ""},
		{values("v2") + "image: {}\n", "could not be made exact", ""},
	} {
		origin, bump := bumped(t)
		origin.Commit("Since", files{"shop/values.yaml": c.since})
		revert := revertAtTip(t, origin, bump)
		var reason string
		for _, s := range revert.Skipped {
			reason = s.Reason
		}
		if revert.Patch != "" || !strings.Contains(revert.Refusal, c.refusal) || reason != c.reason {
			t.Errorf("got %+v, want a refusal with %q", revert, c.refusal)
		}
	}
	origin, bump := bumped(t)
	back := origin.Commit("Back", files{"shop/values.yaml": values("v1")})
	equal(t, "the versions are already back at their old values", revertAtTip(t, origin, bump, back).Refusal)
	equal(t, "no image or other version changed", revertAtTip(t, origin, origin.Commit("Docs", files{"README.md": "Hello"})).Refusal)
}

func TestLeftBehind(t *testing.T) {
	const chart, other, tf = "shop/values.yaml", "shop/other.yaml", "main.tf"
	for name, c := range map[string]struct {
		with, since files
		want        []string
	}{
		"nothing":                {},
		"comments and layout":    {with: files{other: "# why\n\nports:\n  - 80 # http\n", tf: "// why\nsize = 1\n\n"}},
		"a revision in step":     {with: files{chart: "revision: v2\n" + values("v2")}},
		"a setting beside it":    {with: files{chart: "revision: v1\ndebug: true\n" + values("v2")}, want: []string{chart}},
		"another revision":       {with: files{chart: "revision: v7\n" + values("v2")}},
		"other files":            {with: files{other: gittest.Deleted, tf: "size = 2\n", "new.txt": "hello"}, want: []string{tf, "new.txt", other}},
		"a removed setting":      {with: files{other: "ports: []\n"}, want: []string{other}},
		"undone since":           {with: files{tf: "size = 2\n", "new.txt": "hello"}, since: files{tf: "size = 1\nzone = 3\n", "new.txt": gittest.Deleted}},
		"changed again since":    {with: files{tf: "size = 2\n"}, since: files{tf: "size = 3\n"}, want: []string{tf}},
		"someone else's setting": {since: files{chart: "revision: v1\ndebug: true\n" + values("v2")}},
	} {
		t.Run(name, func(t *testing.T) {
			origin := gittest.New(t)
			origin.Commit("Start", files{chart: "revision: v1\n" + values("v1"), other: "ports: [80]\n", tf: "size = 1\n"})
			writeFile(t, filepath.Join(origin.Dir, chart), "revision: v1\n"+values("v2"))
			origin.Git("config", "core.fileMode", "false")
			bump := origin.Commit("Bump", c.with)
			origin.Commit("Since", c.since)
			revert := revertAtTip(t, origin, bump)
			equal(t, "r.example/shop/web:v1", revert.Restored[len(revert.Restored)-1].Before)
			equal(t, c.want, revert.LeftBehind)
		})
	}
}

func TestRevertWarns(t *testing.T) {
	const marker = ` # {"$imagepolicy": "flux-system:web:tag"}`
	origin := gittest.New(t)
	origin.Commit("Start", files{"stage/values.yaml": values("latest" + marker), "renovate.json": "{}"})
	bump := origin.Commit("Bump", files{"stage/values.yaml": values("v2" + marker)})
	origin.Commit("Promote", files{
		"production/web.yaml": "image: r.example/shop/web:v2\n", "stage/values-eu.yaml": "image: {tag: v2}\n", "billing/values.yaml": "image: {tag: v2}\n",
		"app.yaml": "annotations:\n  argocd-image-updater.argoproj.io/image-list: web=r.example/shop/web\n",
	})
	revert := revertAtTip(t, origin, bump)
	var elsewhere []string
	for _, image := range revert.Elsewhere {
		elsewhere = append(elsewhere, image.File)
	}
	equal(t, []string{"production/web.yaml", "stage/values-eu.yaml"}, elsewhere)
	equal(t, []string{"r.example/shop/web:latest"}, revert.Mutable)
	equal(t, []string{"Argo CD Image Updater", "Flux", "Renovate"}, revert.Updaters)
}

func TestRevertWhole(t *testing.T) {
	origin := gittest.New(t)
	origin.Commit("Start", files{"shop/values.yaml": values("v1"), "logo": "\x00\x01", "old.txt": "old\n"})
	origin.Git("checkout", "--quiet", "-b", "topic")
	origin.Commit("Bump", files{"shop/values.yaml": values("v2"), "logo": "\x00\x02", "old.txt": gittest.Deleted, "new.txt": "something new\n"})
	origin.Git("checkout", "--quiet", "main")
	unrelated := origin.Commit("Unrelated", files{"notes.txt": "notes\n"})
	merge := origin.Merge("Merge", "topic")
	conflicting := origin.Commit("Edit", files{"new.txt": "edited\n"})
	origin.Git("checkout", "--quiet", merge)
	repo := open(t, origin.Dir)

	refused := must(repo.RevertWhole(t.Context(), conflicting, merge))
	equal(t, gitops.Revert{Onto: conflicting, Conflicts: []string{"new.txt"}, Refusal: "it conflicts with later changes to new.txt"}, refused)

	revert := must(repo.RevertWhole(t.Context(), merge, merge))
	equal(t, 1, len(revert.Restored))
	must(repo.Commit(t.Context(), revert, "Revert", bot))
	origin.Apply(revert.Patch)
	reverted := origin.Commit("Revert", nil)
	equal(t, "", origin.Git("diff", unrelated, reverted))
	equal(t, "nothing of it is left to revert", must(open(t, origin.Dir).RevertWhole(t.Context(), reverted, merge)).Refusal)
}

func TestRevertOfAChartAndAnUpdatersFile(t *testing.T) {
	chart := func(version string) string { return "dependencies:\n  - name: db\n    version: " + version + "\n" }
	origin := gittest.New(t)
	start := origin.Commit("Start", files{
		"stage/Chart.yaml": chart("4.8.3"), "stage/Chart.lock": chart("4.8.3") + "digest: aa\n", "stage/charts/db-4.8.3.tgz": "\x1f\x8b\x00old",
		"production/Chart.yaml": chart("4.9.1"),
	})
	bump := origin.Commit("Bump", files{
		"stage/Chart.yaml": chart("4.9.1"), "stage/Chart.lock": chart("4.9.1") + "digest: bb\n",
		"stage/charts/db-4.8.3.tgz": gittest.Deleted, "stage/charts/db-4.9.1.tgz": "\x1f\x8b\x00newer",
		"stage/.argocd-source-web.yaml": "kustomize:\n  images:\n  - quay.io/shop/web:1.5.0\n",
	})
	revert := revertAtTip(t, origin, bump)
	origin.Apply(revert.Patch)
	equal(t, "", origin.Git("diff", start, origin.Commit("Revert", nil)))
	equal(t, []gitops.Kind{gitops.KindImage, gitops.KindChart}, []gitops.Kind{revert.Restored[0].Kind, revert.Restored[1].Kind})
	equal(t, []any{2, false, 0}, []any{len(revert.Restored), revert.MovesOnlyImages(), len(revert.LeftBehind)})
	equal(t, []gitops.Image{{File: "production/Chart.yaml", Line: 3, Reference: "4.9.1", Place: "dependencies[db].version", Component: "db"}}, revert.Elsewhere)
}

func TestRevertNamesAnUnreadableFile(t *testing.T) {
	utf16 := func(s string) string { return "\xff\xfe" + strings.Join(strings.Split(s, ""), "\x00") + "\x00" }
	origin := gittest.New(t)
	origin.Commit("Start", files{"values.yaml": utf16(values("v1"))})
	bump := origin.Commit("Bump", files{"values.yaml": utf16(values("v2"))})
	if refusal := revertAtTip(t, origin, bump).Refusal; !strings.Contains(refusal, "values.yaml could not be analysed: not UTF-8") {
		t.Errorf("the refusal is %q", refusal)
	}
}
