package tools_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ci-analyser/ci-analyser/analyser/tools"
	"github.com/ci-analyser/ci-analyser/analyser/tree"
)

// slowNight returns the tree of a build in which a database was slow, after three passes. Those collected its log in another step.
func slowNight(t *testing.T) *tree.Tree {
	w := newWorld(t)
	applyLog := func(night int) string {
		return fmt.Sprintf("artifacts/e2e/install/artifacts/env-%d4a9c1-apply.2026060%d-041500.log", night, night)
	}
	for night, weather := range []string{"rain", "fog", "snow"} {
		w.build(true, map[string]string{
			stepLog: fmt.Sprintf("2026-06-01T04:00:00Z Using runner v2.%d.0\n2026-06-01T04:00:01Z Warmed the cache\n2026-06-01T04:00:02Z Today has %s\n", night, weather) +
				"2026-06-01T04:00:03Z Fetching the charts\n2026-06-01T04:00:09Z Waiting for the ledger\n2026-06-01T04:09:00Z The ledger is up\n",
			strings.Replace(applyLog(night), "install", "teardown", 1): fmt.Sprintf("Installed example/cloud v5.1.0\nerror: retrying request %d\ndatabase: ready after 4m0%ds\n", night, night),
		})
	}
	w.build(false, map[string]string{
		stepLog: "2026-06-04T04:00:00Z Using runner v2.9.0\n2026-06-04T04:00:03Z Fetching the charts\n2026-06-04T04:12:03Z Waiting for the ledger\n" +
			"2026-06-04T04:20:00Z + oc login -p " + password + "\n2026-06-04T04:20:00Z error: timed out waiting for the ledger\n",
		strings.Replace(applyLog(4), ".log", ".FAILED.log", 1): "Installed example/cloud v5.2.0\nerror: retrying request 77\ndatabase: ready after 31m07s\n",
	})
	return w.tree()
}

func TestCompareShowsOnlyWhatIsUnusual(t *testing.T) {
	expect(t, ask(t, slowNight(t), "compare", args{}),
		"31m7s, and at most 4m2s in the passes", "12m0s until the next line, and at most 6s",
		"v5.1.0 → v5.2.0", "!v2.9.0",
		"5: 2026-06-04T04:20:00Z error: timed out", "-p [redacted]", "!retrying request",
		"that ran, of pass/"+stepLog+":\n  2: 2026-06-01T04:00:01Z Warmed the cache\nNever reached", "The ledger is up", "!Today has",
	)
}

func TestCompareKeepsAVersionAtTheEndOfALongLine(t *testing.T) {
	line := strings.Repeat("a long preamble ", 200) + "image=registry.example.com/ledger:%s\n"
	w := newWorld(t)
	w.build(true, map[string]string{stepLog: fmt.Sprintf(line, "4.21.0-rc.1")})
	w.build(false, map[string]string{stepLog: fmt.Sprintf(line, "4.22.0-rc.3")})
	expect(t, ask(t, w.tree(), "compare", args{Path: stepLog}), "ledger:4.21.0-rc.1 → registry.example.com/ledger:4.22.0-rc.3")
}

func TestAQuotationIsFoundAndSetAgainstThePass(t *testing.T) {
	evidence := slowNight(t)
	for quote, want := range map[string]int{"Fetching  the charts": 2, "charts\n2026-06-04T04:12:03Z Waiting": 2, "login -p [redacted]": 4, password: 0, " ": 0} {
		if line, err := evidence.Locate(t.Context(), stepLog, quote); line.Number != want || (err != nil) != (want == 0) {
			t.Errorf("%q: got line %d and %v, want line %d", quote, line.Number, err, want)
		}
	}
	for quote, want := range map[string]bool{
		"2026-06-04T04:00:03Z Fetching the charts": true,
		"retrying request 77":                      true,
		"ready after 4m30s":                        true,
		"ready after 31m07s":                       false,
		"example/cloud v5.2.0":                     false,
		"timed out waiting":                        false,
		"trigger/pull.go:165":                      false,
	} {
		if got, err := tools.PassPrinted(t.Context(), evidence, quote); got != want || err != nil {
			t.Errorf("%q: got %t and %v", quote, got, err)
		}
	}
}

func TestCompareShowsANumberOnlyIfItWasSteady(t *testing.T) {
	w := newWorld(t)
	for night, ready := range []string{"3/3", "3/3", "3/3", "0/3"} {
		w.build(night < 3, map[string]string{stepLog: fmt.Sprintf("ledger has %s replicas\nfetched %d charts\n", ready, 40+night)})
	}
	expect(t, ask(t, w.tree(), "compare", args{}), "Numbers that moved:\n  build/"+stepLog+":1: ledger has 0/3 replicas\n    was: ledger has 3/3 replicas\n", "!charts")
}

func TestCompareLeavesOutWhatAnyFailurePrints(t *testing.T) {
	const running = "INFO[2026-06-01T04:00:00Z] Running step e2e-install.\n"
	failing := "error: no quorum\nmake: *** [Makefile:9: install] Error 1\n"
	w := newWorld(t)
	w.build(true, map[string]string{stepLog: "starting\n", "build-log.txt": "Using release 4.21.1\n" + running + "Reporting job state 'succeeded'\n"})
	w.build(false, map[string]string{stepLog: "starting\n" + failing, "build-log.txt": "Using release 4.21.2\n" + running + failing + "Reporting job state 'failed'\n"})
	expect(t, ask(t, w.tree(), "compare", args{}), "4.21.1 → 4.21.2", "2: error: no quorum\n  … 1 more", "!make:", "!Reporting")
	expect(t, ask(t, w.tree(), "compare", args{Path: "build-log.txt"}), "make:", "Reporting")
}

func TestCompareNeedsAPassWithLogs(t *testing.T) {
	w := newWorld(t)
	w.build(true, nil)
	w.build(false, map[string]string{stepLog: "no quorum\n"})
	expect(t, ask(t, w.tree(), "compare", args{}), "error: the recent passes left no logs")

	w = newWorld(t)
	w.build(true, map[string]string{stepLog: "starting\n"})
	w.build(true, nil)
	w.build(false, map[string]string{stepLog: "starting\nno quorum\n", "notes.txt": "none\n"})
	expect(t, ask(t, w.tree(), "compare", args{}), "against builds/nightly/101/", "2: no quorum", "!starting")
	expect(t, ask(t, w.tree(), "compare", args{Path: "notes.txt"}), "no file like build/notes.txt")
}
