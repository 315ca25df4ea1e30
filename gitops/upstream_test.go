package gitops_test

import (
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/ci-analyser/ci-analyser/fixtures/gittest"
	"github.com/ci-analyser/ci-analyser/gitops"
)

func openUpstream(t *testing.T, opts gitops.Options) *gitops.Upstream {
	t.Helper()
	upstream := must(gitops.OpenUpstream(t.Context(), opts))
	t.Cleanup(func() { is(t, upstream.Close(), nil) })
	return upstream
}

// ledger returns a repository that serves blobless fetches, and its three commits.
func ledger(t *testing.T) (*gittest.Repo, []string) {
	t.Helper()
	origin := gittest.New(t)
	origin.Git("config", "uploadpack.allowFilter", "true")
	return origin, []string{
		origin.Commit("Start", files{"cursor.go": "package ledger\n"}),
		origin.Commit("Reject stale cursors (#212)", files{"cursor.go": "package ledger\nvar ErrStaleCursor error\n", "vendor/lib.go": "package lib\n"}),
		origin.Commit("Add a table", files{"table.csv": strings.Repeat("0,", gitops.MaxUpstreamFileBytes), "README.md": "Ledger\n"}),
	}
}

func TestUpstreamResolvesTagsAndIDsButNoBranch(t *testing.T) {
	origin, commits := ledger(t)
	origin.Git("tag", "--annotate", "--message=Release", "v1.0", commits[1])
	origin.Git("branch", "deadbeef")
	upstream := openUpstream(t, gitops.Options{Location: origin.URL()})
	for _, rev := range []string{"v1.0", commits[1], commits[1][:7]} {
		equal(t, commits[1], must(upstream.Resolve(t.Context(), rev)))
	}
	for _, rev := range []string{"main", "deadbeef", "v1.0~1", "--all", commits[1][:5], ""} {
		_, err := upstream.Resolve(t.Context(), rev)
		is(t, err, fs.ErrNotExist)
	}

	equal(t, commits[1], must(upstream.CommitAt(t.Context(), "", origin.Now.Add(-90*time.Minute))))
	equal(t, commits[2], must(upstream.CommitAt(t.Context(), "deadbeef", origin.Now)))
	_, err := upstream.CommitAt(t.Context(), "main", origin.Now.AddDate(-1, 0, 0))
	is(t, err, fs.ErrNotExist)
}

func TestUpstreamRange(t *testing.T) {
	origin, commits := ledger(t)
	origin.Git("checkout", "--quiet", "-b", "release", commits[0])
	backport := origin.Commit("Backport", nil)
	upstream := openUpstream(t, gitops.Options{Location: origin.URL()})
	for _, c := range []struct {
		from, to string
		limit    int
		want     []any
	}{
		{commits[0], commits[2], 9, []any{gitops.Forward, 2, "Reject stale cursors", "Add a table"}},
		{commits[0], commits[2], 1, []any{gitops.Forward, 2, "Add a table"}},
		{commits[1], commits[1], 9, []any{gitops.Forward, 0}},
		{commits[1], commits[0], 9, []any{gitops.Backward, 1, "Reject stale cursors"}},
		{commits[2], backport, 9, []any{gitops.Sideways, 1, "Backport"}},
	} {
		found := must(upstream.Range(t.Context(), c.from, c.to, c.limit))
		got := []any{found.Direction, found.Total}
		for _, change := range found.Changes {
			got = append(got, change.Title)
		}
		equal(t, c.want, got)
	}
}

func TestUpstreamFetchesOnlyTheFilesAskedFor(t *testing.T) {
	origin, commits := ledger(t)
	server, _ := serve(t, origin, "") // it refuses any token
	opts := gitops.Options{Location: server + "/ledger.git", CacheDir: t.TempDir(), Token: "opensesame", TokenURL: server}
	upstream := openUpstream(t, opts)
	cachedBlobs := func() int {
		clone := must(filepath.Glob(filepath.Join(opts.CacheDir, "*.git")))[0]
		return strings.Count(origin.Git("--git-dir", clone, "cat-file", "--batch-all-objects", "--batch-check"), " blob ")
	}
	equal(t, []string{"cursor.go", "vendor/lib.go"}, must(upstream.Range(t.Context(), commits[0], commits[1], 9)).Changes[0].Files)
	equal(t, 0, cachedBlobs())

	notVendored := func(path string) bool { return !strings.HasPrefix(path, "vendor/") }
	want := map[string][]gitops.FileDiff{
		commits[1]: {{File: "cursor.go", Added: []gitops.DiffLine{{Line: 2, Text: "var ErrStaleCursor error"}}}},
		commits[2]: {{File: "README.md", Added: []gitops.DiffLine{{Line: 1, Text: "Ledger"}}}, {File: "table.csv", Truncated: true}},
	}
	diffs := must(upstream.Diffs(t.Context(), commits[1:], notVendored))
	equal(t, want, diffs, cmpopts.IgnoreFields(gitops.FileDiff{}, "OldBlob", "NewBlob"))
	equal(t, 4, cachedBlobs())

	found := must(upstream.Search(t.Context(), commits[1], []string{"ErrStaleCursor", "ErrStale", "lib"}, notVendored))
	equal(t, map[string][]string{"ErrStaleCursor": {"cursor.go"}}, found)

	equal(t, "Ledger\n", must(upstream.ReadBlob(t.Context(), diffs[commits[2]][0].NewBlob)))
	_, err := upstream.ReadBlob(t.Context(), commits[1]+":cursor.go")
	is(t, err, fs.ErrNotExist)

	newest := origin.Commit("More", files{"more.go": "package ledger // more\n"})
	equal(t, newest, must(openUpstream(t, opts).Resolve(t.Context(), newest)))
	equal(t, []any{false, 4}, []any{upstream.Private(), cachedBlobs()})
}

func TestUpstreamThatNeedsTheTokenIsPrivate(t *testing.T) {
	origin, commits := ledger(t)
	server, _ := serve(t, origin, "opensesame")
	upstream := openUpstream(t, gitops.Options{Location: server + "/ledger.git", Token: "opensesame", TokenURL: server})
	equal(t, true, upstream.Private())
	if _, err := gitops.OpenUpstream(t.Context(), gitops.Options{Location: server + "/ledger.git", Token: "opensesame", TokenURL: server, Anonymous: true}); err == nil {
		t.Error("opened a private repository anonymously")
	}
	equal(t, 2, len(must(upstream.Diffs(t.Context(), commits[1:2], nil))[commits[1]]))
}

func TestUpstreamNeverFillsInALocalClone(t *testing.T) {
	origin, commits := ledger(t)
	clone := origin.Clone("--bare", "--filter=blob:none")
	untouched := snapshot(t, clone.Dir)
	diffs := must(openUpstream(t, gitops.Options{Location: clone.Dir}).Diffs(t.Context(), commits[:1], nil))
	equal(t, []gitops.FileDiff{{File: "cursor.go", Truncated: true}}, diffs[commits[0]])
	equal(t, untouched, snapshot(t, clone.Dir))
}

func TestPullChange(t *testing.T) {
	origin, base := bumped(t)
	origin.Git("checkout", "--quiet", "--detach")
	origin.Commit("Try v3", files{"shop/values.yaml": values("v3")})
	head := origin.Commit("Explain it", files{"README.md": "Why\n"})
	origin.Git("update-ref", "refs/pull/7/head", head)
	origin.Git("checkout", "--quiet", "main")
	origin.Commit("Unrelated", files{"notes.txt": "notes\n"})
	check := func() {
		repo := open(t, origin.URL())
		change := must(repo.PullChange(t.Context(), 7, head))
		equal(t, []any{base, 7, []string{"README.md", "shop/values.yaml"}}, []any{change.Parent, change.PullRequest, change.Files})
		equal(t, "r.example/shop/web:v3", change.Pins[0].After)
		equal(t, 2, len(must(repo.Diffs(t.Context(), change.ID))[change.ID]))
	}
	check()
	_, err := open(t, origin.Clone().Dir).PullChange(t.Context(), 7, head)
	is(t, err, fs.ErrNotExist)
	origin.Merge("Merge pull request #7 from bo/topic", head)
	check()
}
