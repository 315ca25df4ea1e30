package tools_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ci-analyser/ci-analyser/analyser/tree"
	"github.com/ci-analyser/ci-analyser/fixtures/gittest"
)

func TestRepositoriesAreReadAsOfTheAnalysis(t *testing.T) {
	const secret = "apiVersion: v1\ndata:\n  a: b\n  c: d\n  e: f\n  g: h\n  dsn: %s\n  i: j\n  k: l\n  m: n\n  o: p\nkind: Secret\n"
	repo := gittest.New(t)
	repo.Git("config", "uploadpack.allowFilter", "true")
	old := repo.Commit("Add the ledger (#1)", gittest.Files{"ledger/values.yaml": "replicas: 1\n", "ledger/secret.yaml": fmt.Sprintf(secret, "opal-crane")})
	landed := repo.Commit("Scale the ledger (#2)\n\nIt was slow.", gittest.Files{"ledger/values.yaml": "replicas: 3\n", "ledger/secret.yaml": fmt.Sprintf(secret, "opal-heron")})
	later := repo.Commit("Scale it again (#3)", gittest.Files{"ledger/values.yaml": "replicas: 5\n"})
	future := repo.Commit("Mend it (#4)", gittest.Files{"ledger/values.yaml": "replicas: 2\n"})

	for folder, location := range map[string]string{"repo": repo.Dir, "sources/example/ledger": repo.URL()} {
		t.Run(folder, func(t *testing.T) {
			w := newWorld(t)
			w.build(false, nil)
			r := tree.Repository{Name: "example/ledger", URL: "https://example.com/ledger", Commit: landed, Tip: later, Window: []tree.Span{{Before: old, After: landed}}, Open: repository(t, location)}
			if folder == "repo" {
				w.evidence.GitOps = &r
			} else {
				w.sources = []tree.Repository{r}
			}
			evidence := w.tree()

			expect(t, ask(t, evidence, "log", args{Path: folder + "/**/values.yaml"}), "[after this build]", "[in the window]", "#1 Add the ledger", "!Mend it")
			expect(t, ask(t, evidence, "log", args{Path: folder + "/ledger", Text: "replicas: 1"}), tree.ChangePath(landed), "in ledger/values.yaml: -replicas: 1", "!#3")
			expect(t, ask(t, evidence, "log", args{Path: folder, Text: "opal-h"}), "No landed commit")
			expect(t, ask(t, evidence, "grep", args{Pattern: "replicas|dsn", Path: folder}), folder+"/ledger/values.yaml:1: replicas: 3", "!opal")
			expect(t, ask(t, evidence, "show", args{Path: tree.ChangePath(old)}), "+replicas: 1")
			if folder == "repo" && w.analysed > 0 {
				t.Error("reading the GitOps repository waited for the sources")
			}
			expect(t, ask(t, evidence, "ls", args{Path: "changes"}), "#2 Scale the ledger", "!#1", "!#3")
			expect(t, ask(t, evidence, "show", args{Path: "changes/" + landed + ".diff"}), "It was slow.", "+replicas: 3", "+  dsn: [redacted]", "!opal")
			expect(t, ask(t, evidence, "show", args{Path: tree.ChangePath(future)}), "error:", "!Mend it")

			planted := filepath.Join(t.TempDir(), "planted")
			ask(t, evidence, "log", args{Path: folder + "/--output=" + planted, Text: "--output=" + planted})
			ask(t, evidence, "show", args{Path: "changes/--output=" + planted})
			if _, err := os.Stat(planted); err == nil {
				t.Error("an argument reached git as an option")
			}

			for id, want := range map[string]bool{old: false, landed: true, later: false} {
				if change, err := evidence.Commit(t.Context(), id[:7]); err != nil || change.ID != id || change.InWindow != want || change.Later != (id == later) {
					t.Errorf("%s: got %+v and %v", id, change, err)
				}
			}
			line, err := evidence.Locate(t.Context(), folder+"/ledger/values.yaml", "replicas: 3")
			if want := r.URL + "/blob/" + landed + "/ledger/values.yaml#L1"; line.URL != want {
				t.Errorf("got %q and %v, want %q", line.URL, err, want)
			}
		})
	}
}

func TestASourceThatCannotBeReadHidesNoOther(t *testing.T) {
	repo := gittest.New(t)
	commit := repo.Commit("Count the votes", gittest.Files{"vote.go": "no quorum\n"})
	w := newWorld(t)
	w.build(false, nil)
	w.sources = []tree.Repository{
		{Name: "example/opal-heron", Listed: true, Open: repository(t, filepath.Join(w.dir, "gone"))},
		{Name: "example/ledger", Commit: commit, Open: repository(t, repo.Dir)},
	}
	for name, want := range map[string]string{"grep": "ledger/vote.go:1: no quorum", "log": "Count the votes", "ls": "sources/example/ledger/"} {
		expect(t, ask(t, w.tree(), name, args{Path: "sources", Pattern: "quorum"}), want, "sources/example/opal-heron")
		// It may be private, and then so is its name.
		expect(t, ask(t, w.tree().WithoutPrivate(), name, args{Path: "sources", Pattern: "quorum"}), want, "!opal-heron")
	}
}

// treeOf returns a tree whose repo/ is a repository at a commit.
func treeOf(t *testing.T, repo *gittest.Repo, commit string) *tree.Tree {
	w := newWorld(t)
	w.build(false, nil)
	w.evidence.GitOps = &tree.Repository{Commit: commit, Open: repository(t, repo.Dir)}
	return w.tree()
}

func TestLogFindsAnEditedLineInThePathAskedFor(t *testing.T) {
	repo := gittest.New(t)
	repo.Commit("Add (#1)", gittest.Files{"a/db.yaml": "size[0]: 1\n", "b/db.tf": "size[0]: 1\n", "c/db.md": "none\n"})
	repo.Commit("Grow (#2)", gittest.Files{"a/db.yaml": "size[0]: 2\n", "b/db.tf": "size[0]: 3\n"})
	evidence := treeOf(t, repo, repo.Commit("Explain (#3)", gittest.Files{"c/db.md": "some\n"}))

	expect(t, ask(t, evidence, "log", args{Path: "repo/b", Text: "size[0]"}), "#2 Grow", "in b/db.tf: -size[0]: 1\n", ": +size[0]: 3\n", "!db.yaml")
	for _, path := range []string{"repo/**/*.{tf,yaml}", "repo/{a/db.yaml,b}", "{repo,sources}/a"} {
		expect(t, ask(t, evidence, "log", args{Path: path}), "#2 Grow", "!#3")
	}
	expect(t, ask(t, evidence, "log", args{Path: "repo/db.tf"}), "No landed commit", "nearest paths are:\nrepo/b/db.tf")
}

func TestLogSearchesAroundAFileThatTheCloneLacks(t *testing.T) {
	repo := gittest.New(t)
	repo.Commit("Add (#1)", gittest.Files{"db.yaml": "size: 1\n"})
	commit := repo.Commit("Draw (#2)", gittest.Files{"large.svg": "<svg/>\n"})
	blob := strings.TrimSpace(repo.Git("rev-parse", "HEAD:large.svg"))
	if err := os.Remove(filepath.Join(repo.Dir, strings.TrimSpace(repo.Git("rev-parse", "--git-path", "objects")), blob[:2], blob[2:])); err != nil {
		t.Fatal(err)
	}
	expect(t, ask(t, treeOf(t, repo, commit), "log", args{Text: "size"}), "#1 Add", "Not read: repo/large.svg: the clone lacks", "!git:")
}

func TestShowListsTheFilesOfADiffThatItCuts(t *testing.T) {
	repo := gittest.New(t)
	commit := repo.Commit("Add (#1)", gittest.Files{"a.txt": varied(2000), "z é.txt": "last\n"})
	evidence := treeOf(t, repo, commit)
	expect(t, ask(t, evidence, "show", args{Path: tree.ChangePath(commit)}), "Show from ", "Its 2 files", "  7: a.txt\n  2012: z é.txt\n")
	expect(t, ask(t, evidence, "show", args{Path: tree.ChangePath(commit), From: 2012}), "2012: diff --git", "+last")
}
