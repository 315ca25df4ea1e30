package gitops_test

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ci-analyser/ci-analyser/fixtures/gittest"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/gitops/pins"
	"github.com/ci-analyser/ci-analyser/internal/list"
)

func TestCommitsAreNamedAsPeopleNameThem(t *testing.T) {
	origin := gittest.New(t)
	start := origin.Now
	first := origin.Commit("Start (see #3)\n\nMore.", nil)
	squashed := origin.Commit(`Revert "Bump (#11)" (#12)`, nil)
	land := func(message string) string {
		origin.Git("checkout", "--quiet", "-B", "topic")
		origin.Author = "Bo Writer"
		origin.Commit("wip", nil)
		origin.Git("checkout", "--quiet", "main")
		origin.Author = "Merge Robot"
		return origin.Merge(message, "topic")
	}
	github := land("Merge pull request #13 from bo/topic\n\nBump the shop")
	gitlab := land("Merge branch 'topic' into 'main'\n\nBump it again\n\nSee merge request team/fleet!14")
	equal(t, gitops.Mainline{
		{ID: first, Title: "Start (see #3)", Author: "Ada Example", Landed: start},
		{ID: squashed, Parent: first, Title: `Revert "Bump (#11)"`, PullRequest: 12, Author: "Ada Example", Landed: start.Add(time.Hour)},
		{ID: github, Parent: squashed, Title: "Bump the shop", PullRequest: 13, Author: "Bo Writer", Landed: start.Add(3 * time.Hour)},
		{ID: gitlab, Parent: github, Title: "Bump it again", PullRequest: 14, Author: "Bo Writer", Landed: start.Add(5 * time.Hour)},
	}, must(open(t, origin.Dir).Mainline(t.Context())))
}

func TestChanges(t *testing.T) {
	origin := gittest.New(t)
	large := "image: a:1\n" + strings.Repeat("#\n", pins.MaxFileSize/2)
	first := origin.Commit("Start", files{"old/values.yaml": values("v1"), "broken.yaml": "image: a:1", "run": "echo image: [", "large.yaml": large})
	origin.Git("checkout", "--quiet", "-b", "topic")
	origin.Commit("Never deployed", files{"old/values.yaml": values("v2")})
	origin.Commit("Move", files{"old/values.yaml": gittest.Deleted, "a \"néw\"/values.yaml": values("v3")})
	origin.Git("checkout", "--quiet", "main")
	origin.Merge(":100644 looks like a diff", "topic")
	tip := origin.Commit("Break", files{"broken.yaml": "image: [a:2", "run": "echo image: [[", "large.yaml": large + "#"})

	repo := open(t, origin.Dir)
	var group sync.WaitGroup
	for range 3 {
		group.Go(func() {
			changes := must(repo.Changes(t.Context(), first, tip))
			equal(t, 2, len(changes))
			equal(t, []string{"a \"néw\"/values.yaml", "old/values.yaml"}, changes[0].Files)
			equal(t, []gitops.PinChange{{
				Kind: gitops.KindImage, File: "a \"néw\"/values.yaml", Line: 6, Before: "r.example/shop/web:v1", After: "r.example/shop/web:v3", Place: "image", Component: "web",
			}}, changes[0].Pins)
			equal(t, []gitops.Unreadable{
				{File: "broken.yaml", Reason: "not valid YAML: line 1: did not find expected ',' or ']'"},
				{File: "large.yaml", Reason: "larger than 8 MiB"},
			}, changes[1].Unreadable)
		})
	}
	group.Wait()
	equal(t, 3, len(must(repo.Changes(t.Context(), "", tip))))
}

func TestDiff(t *testing.T) {
	origin := gittest.New(t)
	start := origin.Commit("Start", files{"a b.sql": "one\n-- two\nthree\n", "gone": "bye\n"})
	tip := origin.Commit("Edit", files{
		"a b.sql": "one\nthree\n++ four", "gone": gittest.Deleted, "logo": "\x00\x01",
		"é": strings.Repeat("x\n", gitops.MaxDiffLinesPerFile+1),
	})
	byCommit := must(open(t, origin.Dir).Diffs(t.Context(), start, tip))
	started, diffs := byCommit[start], byCommit[tip]
	edited := strings.TrimSpace(origin.Git("rev-parse", tip+":a b.sql"))
	equal(t, []gitops.FileDiff{
		{File: "a b.sql", OldBlob: started[0].NewBlob, NewBlob: edited, Added: []gitops.DiffLine{{Line: 3, Text: "++ four"}}, Removed: []gitops.DiffLine{{Line: 2, Text: "-- two"}}},
		{File: "gone", OldBlob: started[1].NewBlob, NewBlob: strings.Repeat("0", len(tip)), Removed: []gitops.DiffLine{{Line: 1, Text: "bye"}}},
	}, diffs[:2])
	equal(t, []any{"é", gitops.MaxDiffLinesPerFile, true}, []any{diffs[2].File, len(diffs[2].Added), diffs[2].Truncated})
}

func TestTree(t *testing.T) {
	origin := gittest.New(t)
	tip := origin.Commit("Start", files{"shop/values.yaml": values("latest"), "README.md": "image: a:1\n"})
	repo := open(t, origin.Dir)
	equal(t, []string{"README.md", "shop/values.yaml"}, must(repo.Files(t.Context(), tip)))
	equal(t, []gitops.Image{
		{File: "shop/values.yaml", Line: 6, Reference: "r.example/shop/web:latest", Place: "image", Component: "web", Mutable: true},
	}, must(repo.Images(t.Context(), tip)))
	for _, absent := range []string{"absent 1", "shop", "../README.md", "README.md\n" + tip, ""} {
		if _, err := repo.ReadFile(t.Context(), tip, absent); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("ReadFile(%q) = %v", absent, err)
		}
	}
	equal(t, values("latest"), string(must(repo.ReadFile(t.Context(), tip, "shop/values.yaml"))))
}

func TestImagesAreThoseOfTheCommitAskedFor(t *testing.T) {
	const rendered = "apiVersion: v1\nkind: CustomResourceDefinition\nexample: r.example/shop/any:v1\n---\nimage: r.example/shop/db:v1\n"
	origin := gittest.New(t)
	first := origin.Commit("Start", files{"all.yaml": rendered, "shop/values.yaml": values("v1")})
	second := origin.Commit("Bump and copy", files{"copy.yaml": rendered, "shop/values.yaml": values("v2")})
	repo := open(t, origin.Dir)
	images := func(commit string) []string {
		return list.Map(must(repo.Images(t.Context(), commit)), func(i gitops.Image) string { return fmt.Sprint(i.File, ":", i.Line, " ", i.Reference) })
	}
	equal(t, []string{"all.yaml:5 r.example/shop/db:v1", "shop/values.yaml:6 r.example/shop/web:v1"}, images(first))
	equal(t, []string{"all.yaml:5 r.example/shop/db:v1", "copy.yaml:5 r.example/shop/db:v1", "shop/values.yaml:6 r.example/shop/web:v2"}, images(second))
}

func TestMainlinePositions(t *testing.T) {
	origin, bump := bumped(t)
	mainline := must(open(t, origin.Dir).Mainline(t.Context()))
	landed := mainline.Commit(2).Landed
	equal(t, []int{2, 0}, []int{mainline.Position(bump), mainline.Position("unknown")})
	equal(t, []string{bump, "", ""}, []string{mainline.Commit(2).ID, mainline.Commit(0).ID, mainline.Commit(3).ID})
	equal(t, []int{2, 1, 0}, []int{mainline.PositionAt(landed), mainline.PositionAt(landed.Add(-time.Second)), mainline.PositionAt(time.Time{})})
}
