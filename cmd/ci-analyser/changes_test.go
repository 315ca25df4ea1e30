package main

import (
	"fmt"
	"testing"

	"github.com/ci-analyser/ci-analyser/fixtures/gittest"
)

func TestChangesShowsChartsAndTheCommitsInsideABump(t *testing.T) {
	t.Parallel()
	source := gittest.New(t)
	old := source.Commit("Start", nil)
	current := source.Commit("Reject stale cursors (#212)", gittest.Files{"cursor.go": "package ledger\n"})
	fleetAt := func(tag, chart string) gittest.Files {
		return gittest.Files{
			"ledger/values.yaml": "image: quay.io/example/ledger:" + tag + "\n",
			"vault/Chart.yaml":   "dependencies: [{name: vault, version: " + chart + "}]\n",
		}
	}
	fleet := gittest.New(t)
	fleet.Commit("Start", fleetAt(old, "0.30.0"))
	bump := fleet.Commit("Bump", fleetAt(current, "0.30.1"))
	docs := fleet.Commit("Explain", gittest.Files{"README.md": "Hello\n"})
	s := newShell(t)
	s.write(defaultConfig, fmt.Sprintf("sources: [{repository: example/ledger, images: [quay.io/example/ledger], clone_url: %q}]\n", source.Dir))

	holds(t, s.ok("changes", bump, "--repo", fleet.Dir), "Brings 1 commit of example/ledger", "ledger#212 Reject stale cursors", "+ chart vault 0.30.1")
	var got struct {
		Changes []struct {
			Kind   string
			Inside []struct{ Commit string }
		}
	}
	s.json(&got, "changes", bump, "--repo", fleet.Dir)
	if want := fmt.Sprintf("[{image [{%s}]} {chart []}]", current); fmt.Sprint(got.Changes) != want {
		t.Errorf("the rows are %v, want %s", got.Changes, want)
	}

	_, stderr := s.exits(exitFailed, "revert", docs, "--repo", fleet.Dir)
	holds(t, stderr, "no image or other version changed", "--whole")
}

func TestRevertOfOneComponent(t *testing.T) {
	t.Parallel()
	images := func(web, worker string) string {
		return "web:\n  image: shop/web:" + web + "\nworker:\n  image: shop/worker:" + worker + "\n"
	}
	s, fleet := newShell(t), gittest.New(t)
	fleet.Commit("Start", gittest.Files{"values.yaml": images("v1.1", "v1.1")})
	fleet.Commit("Bump both", gittest.Files{"values.yaml": images("v1.2", "v1.2")})
	revert := []string{"revert", "main", "--repo", fleet.Dir, "--only"}

	fleet.Apply(s.ok(append(revert, "worker")...))
	if got, want := fleet.Read("values.yaml"), images("v1.2", "v1.1"); got != want {
		t.Errorf("the revert gives\n%swant\n%s", got, want)
	}
	_, stderr := s.exits(exitFailed, append(revert, "work")...)
	holds(t, stderr, "no version of that name, only web, worker")
	s.exits(exitUsage, append(revert, "")...)
	s.exits(exitUsage, append(revert, "web", "--whole")...)
}

func TestAWholeRevertSaysThatLaterChangesStopIt(t *testing.T) {
	t.Parallel()
	s, fleet := newShell(t), gittest.New(t)
	for _, tag := range []string{"v1", "v2", "v3"} {
		fleet.Commit("Deploy "+tag, gittest.Files{"values.yaml": "image: shop/web:" + tag + "\n"})
	}
	_, stderr := s.exits(exitFailed, "revert", "main~1", "--repo", fleet.Dir, "--whole")
	holds(t, stderr, "conflicts with later changes to values.yaml", "--whole undoes no later change")
}
