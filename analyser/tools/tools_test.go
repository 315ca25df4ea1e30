package tools_test

import (
	"errors"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ci-analyser/ci-analyser/analyser/read/scan"
	"github.com/ci-analyser/ci-analyser/analyser/tools"
	"github.com/ci-analyser/ci-analyser/analyser/tree"
	"github.com/ci-analyser/ci-analyser/fixtures/fakegcs"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
	"github.com/ci-analyser/ci-analyser/prow"
	"github.com/ci-analyser/ci-analyser/prow/gcs"
)

type args = tools.Arguments

func TestGrepFoldsRepeatsAndCopies(t *testing.T) {
	w := newWorld(t)
	refusal := `Error: bucket "ledger" refused <root>`
	w.build(false, map[string]string{
		stepLog:         numbered("2026-06-01T04:00:00Z waiting for the ledger", 30) + numbered("still waiting after %d tries", 50) + "\x1b[31mError\x1b[0m: bucket \"ledger\" refused <root>\n",
		"build-log.txt": refusal + "\n",
		"artifacts/e2e/install/artifacts/junit.xml": "<failure>" + html.EscapeString(refusal) + "</failure>\n",
	})
	evidence := w.tree()
	want := "build/" + stepLog + ":81: " + refusal + "  (also in build/build-log.txt:1, …/artifacts/junit.xml:1)\n"
	if got := ask(t, evidence, "grep", args{Pattern: "ERROR: bucket"}); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	expect(t, ask(t, evidence, "grep", args{Pattern: "waiting"}), "30 times, last at line 30", "after 1 tries  (48 more like it", "after 50 tries", "!after 25 tries")
	expect(t, ask(t, evidence, "grep", args{Pattern: "refused", Path: "artifacts/*/install/*.txt", Context: 1}), "  80- still waiting after 50 tries\n")
	if got := ask(t, evidence, "grep", args{Pattern: "after 50|refused", Path: stepLog, Context: 2}); strings.Count(got, "\n") != 4 {
		t.Errorf("lines 78 to 81 are not shown once each:\n%s", got)
	}
	expect(t, ask(t, evidence, "grep", args{Pattern: "refused ("}), "error:", `put \ before`)
	if w.gathered > 0 {
		t.Error("searching the build gathered the rest of the evidence")
	}
}

func TestGrepGivesEachShownHitItsWholeContextOnce(t *testing.T) {
	w := newWorld(t)
	w.build(false, map[string]string{stepLog: "one\ntwo\n" + numbered("retry %d", 9) + "last\n", "wide.txt": strings.Repeat(strings.Repeat("word ", 60)+"\n", 30) + "retry\n" + varied(30)})
	evidence := w.tree()
	want := strings.ReplaceAll("  1- one\n  2- two\nLOG:3: retry 1  (7 more like it are left out)\n  4- retry 2\n  5- retry 3\n  9- retry 7\n  10- retry 8\nLOG:11: retry 9\n  12- last\n", "LOG", "build/"+stepLog)
	if got := ask(t, evidence, "grep", args{Pattern: "retry", Path: stepLog, Context: 2}); got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
	expect(t, ask(t, evidence, "grep", args{Pattern: "retry", Path: "wide.txt", Context: 30}), "wide.txt:31: retry", "  51- ", "!  52- ", "limited to 20 lines")
	answer, _ := tools.Call(t.Context(), evidence, "grep", []byte(`{"pattern": "retry", "path": "wide.txt", "context": 20}`), 1500)
	expect(t, answer, "wide.txt:31: retry", "  30- ", "!  11- ", "less context")
}

func TestShowFoldsRepeatsButNoChangeOfState(t *testing.T) {
	poll := func(first, second string) string {
		return numbered("poll %d\nstatus: "+first+"\ntype: Ready\nstatus: "+second+"\ntype: Degraded", 20)
	}
	w := newWorld(t)
	w.build(false, map[string]string{stepLog: poll("True", "False") + poll("False", "True") + "gave up\n"})
	evidence := w.tree()
	expect(t, ask(t, evidence, "show", args{Path: stepLog}), "… lines 7 to 100 repeat", "102: status: False\n103: type: Ready\n", "200: type: Degraded\n201: gave up\n", "!poll 9")
	expect(t, ask(t, evidence, "show", args{Path: stepLog, From: 1, To: 50}), "poll 9", "!repeat")
}

func TestXMLIsReadAndQuotedWithoutItsEscapes(t *testing.T) {
	secret := "kind: Secret&#xA;data:&#xA;  dsn: opal-heron&#xA;"
	// Some entity of the first line lies across the end of each piece that is read.
	report := strings.Repeat("a &lt;b&gt; ", 20_000) + "\n<failure>got &#34;a&#34; &amp;&amp; &lt;nil&gt;&#xA;\uFFFD[31mwant b&#xA;" + secret + "</failure>\n"
	w := newWorld(t)
	w.build(false, map[string]string{"junit.xml": report})
	evidence := w.tree()
	expect(t, ask(t, evidence, "grep", args{Pattern: "<nil>|&[lg]"}), `junit.xml:2: <failure>got "a" && <nil> ⏎ want b ⏎ `, "dsn: [redacted]", "!junit.xml:1")
	for _, quote := range []string{"<nil> ⏎ want b", "&& <nil>\nwant b"} {
		if line, err := evidence.Locate(t.Context(), "junit.xml", quote); line.Number != 2 {
			t.Errorf("%q: got %+v and %v", quote, line, err)
		}
	}
}

func TestGrepSharesItsBudgetAmongFiles(t *testing.T) {
	w := newWorld(t)
	w.build(false, map[string]string{stepLog: varied(3000), "artifacts/z.txt": "quota exceeded\n"})
	expect(t, ask(t, w.tree(), "grep", args{Pattern: "quota"}), "build/artifacts/z.txt:1: quota exceeded", " more\n", "narrower", "after line 2000")
}

func TestGrepFoldsALineThatManyFilesOfADumpHave(t *testing.T) {
	w := newWorld(t)
	w.build(false, nil)
	files := map[string]string{"dump/zone.log": "error: no quorum\n"}
	for i := range 300 {
		files[fmt.Sprintf("dump/web-%d.log", i)] = "error: the cache is cold\n"
	}
	write(t, w.dir, files)
	w.evidence.Dumps = []string{filepath.Join(w.dir, "dump")}
	expect(t, ask(t, w.tree(), "grep", args{Pattern: "error", Path: "dumps"}), "also in dumps/web-102.log:1, ", " and 287 other files", "dumps/zone.log:1: error: no quorum")
}

func TestNoPatternGuessesAtASecret(t *testing.T) {
	// The Secret's data and its kind lie on either side of the end of the first page.
	const filler = "# nothing to see in this line..\n"
	secret := "apiVersion: v1\ndata:\n  dsn: opal-heron\n" + numbered("  key%d: value", 100) + "kind: Secret\n"
	w := newWorld(t)
	w.build(false, map[string]string{stepLog: "+ oc login -u ci -p " + password + "\n", "artifacts/all.yaml": strings.Repeat(filler, 128<<10/len(filler)-10) + secret})
	evidence := w.tree()
	expect(t, ask(t, evidence, "grep", args{Pattern: "oc login|dsn"}), "-p [redacted]", "dsn: [redacted]")
	for _, pattern := range []string{"-p %s", `-p (%s|\[red)`, `-p (%s|.red)`, `(%s|acted)`, `-p [%s\[]`} {
		right := ask(t, evidence, "grep", args{Pattern: fmt.Sprintf(pattern, password[:4])})
		if wrong := ask(t, evidence, "grep", args{Pattern: fmt.Sprintf(pattern, "Qy7z")}); right != wrong {
			t.Errorf("%s tells a right guess from a wrong one:\n%s\n%s", pattern, right, wrong)
		}
	}
}

func TestShowPagesThroughAFile(t *testing.T) {
	w := newWorld(t)
	w.build(false, map[string]string{stepLog: numbered("line %d", 30_000), "long.txt": strings.Repeat("word ", 1000) + "end\n", "core": "\x00\x01", "short.txt": "fine\n", "varied.txt": varied(3000)})
	evidence := w.tree()
	for want, a := range map[string]args{
		"29999: line 29999\n30000: line 30000\n": {Path: stepLog, From: -2},
		"29998: line 29998\n":                    {Path: stepLog, From: -3, To: -3},
		"7: line 7\n8: line 8\n":                 {Path: stepLog + ":7-8"},
		"1: fine\n":                              {Path: "short.txt", From: -40},
		"20000: line 20000\n20001: line 20001\n": {Path: "build/" + stepLog, From: 20_000, To: 20_001},
		"The file has 30000 lines.\n":            {Path: stepLog, From: 40_000},
		"error: build/core is not text":          {Path: "core"},
	} {
		if got := ask(t, evidence, "show", a); got != want {
			t.Errorf("%+v: got %q, want %q", a, got, want)
		}
	}
	expect(t, ask(t, evidence, "show", args{Path: "varied.txt"}), "1: quota of ggg", "The file has 3000 lines. Show from ")
	expect(t, ask(t, evidence, "show", args{Path: "long.txt"}), "word… …word", "word end\n")
	expect(t, ask(t, evidence, "show", args{Path: "long.txt", From: 1, To: 1}), "word end\n", "!…")
	expect(t, ask(t, evidence, "show", args{Path: "build/artifacts"}), "is not one file", stepLog)
}

func TestAWrongPathLeadsToTheRightOneAndNeverOutside(t *testing.T) {
	w := newWorld(t)
	w.build(false, map[string]string{stepLog: "fine\n", "artifacts/other.json": "{}"})
	write(t, w.dir, map[string]string{"notes.txt": "opal-heron\n"})
	outside := filepath.Join(w.dir, "notes.txt")
	if err := os.Symlink(outside, filepath.Join(w.builds[0].Location, "link.txt")); err != nil {
		t.Fatal(err)
	}
	evidence := w.tree()
	expect(t, ask(t, evidence, "show", args{Path: "build/install/build-log.txt"}), "nearest paths are:\nbuild/"+stepLog)
	expect(t, ask(t, evidence, "ls", args{Path: "repo"}), "no repository is named")
	for _, path := range []string{outside, "../../notes.txt", "build/../../notes.txt", "link.txt", "**/../../notes.txt"} {
		expect(t, ask(t, evidence, "show", args{Path: path}), "error:", "!opal-heron")
	}
}

func TestAnArchiveReadsAsAFolder(t *testing.T) {
	packed := tarGz(t, map[string]string{"./pods/web.log": "starting\nno quorum\n", "../../escape.log": "no quorum either\n", "inner.tar": "x"})
	w := newWorld(t)
	w.build(false, map[string]string{"artifacts/dump.tar": packed, "artifacts/cut.tgz": packed[:len(packed)/2]})
	evidence := w.tree()
	expect(t, ask(t, evidence, "ls", args{Path: "build"}), "build/artifacts/dump.tar/  archive", "!web.log")
	expect(t, ask(t, evidence, "ls", args{Path: "artifacts/dump.tar"}), "build/artifacts/dump.tar/pods/web.log  19 B", "build/artifacts/dump.tar/escape.log")
	expect(t, ask(t, evidence, "grep", args{Pattern: "quorum$"}), "dump.tar/pods/web.log:2: no quorum", "cut.tgz: the archive is cut off", "inner.tar: an archive inside")
	expect(t, ask(t, evidence, "grep", args{Pattern: "quorum", Path: "**/pods/*.log"}), "web.log:2", "!either")
	expect(t, ask(t, evidence, "show", args{Path: "artifacts/dump.tar/pods/web.log", From: -1}), "2: no quorum")
	expect(t, ask(t, evidence, "show", args{Path: "artifacts/dump.tar/web.log"}), "nearest paths are:\nbuild/artifacts/dump.tar/pods/web.log")
}

func TestLsCountsWhatItHasNoRoomFor(t *testing.T) {
	files := map[string]string{"build-log.txt": "fine\n"}
	for i := range 200 {
		files[fmt.Sprintf("artifacts/gather/namespaces/ledger/pods/ledger-%d.yaml", i)] = ""
	}
	w := newWorld(t)
	w.build(true, nil)
	w.build(false, files)
	expect(t, ask(t, w.tree(), "ls", args{Path: "build"}), "build/build-log.txt  5 B", "/ledger/pods/  200 files")
	expect(t, ask(t, w.tree(), "ls", args{}), "build/  failure", "pass/  success", "builds/  1 other build", "!repo")
	expect(t, ask(t, w.tree(), "ls", args{Path: "builds"}), "builds/nightly/101/  success")
}

func TestPrivateTextIsMarkedOrLeftOut(t *testing.T) {
	w := newWorld(t)
	w.build(false, map[string]string{stepLog: "no shard\n"})
	write(t, w.dir, map[string]string{"dump/opal-heron.log": "tenant opal-heron has no shard\n"})
	w.evidence.Dumps = []string{filepath.Join(w.dir, "dump")}
	for call, want := range map[string]privacy.Origin{`{"pattern": "shard"}`: false, `{"pattern": "shard", "path": "dumps"}`: true, `{"pattern": "shard", "path": "dumps/other.log"}`: true} {
		whole, public := w.tree(), w.tree().WithoutPrivate()
		if _, _ = tools.Call(t.Context(), whole, "grep", []byte(call), tools.ModelBudget); whole.Origin() != want {
			t.Errorf("%s: private is %t", call, whole.Origin())
		}
		answer, err := tools.Call(t.Context(), public, "grep", []byte(call), tools.ModelBudget)
		if public.Origin() == privacy.Private || errors.Is(err, tree.ErrPrivate) != bool(want) {
			t.Errorf("%s: without private text, got %q and %v", call, answer, err)
		}
	}
	evidence := w.tree()
	if line, err := evidence.Locate(t.Context(), "dumps/opal-heron.log", "no shard"); err != nil || evidence.Origin() != privacy.Private {
		t.Errorf("got %+v and %v", line, err)
	}
}

func TestOnlyAPublicBuildIsDownloadedOnce(t *testing.T) {
	server := fakegcs.Start(t)
	server.Put("results", "logs/nightly/101/finished.json", []byte(`{"timestamp": 1700000000, "passed": false}`))
	server.Put("results", "logs/nightly/101/build-log.txt", []byte("no quorum\n"))
	cache := &scan.Cache{Dir: t.TempDir(), PrivateDir: t.TempDir(), DownloadDir: t.TempDir()}
	for private, want := range map[privacy.Origin]int{false: 1, true: 2} {
		client := &prow.Client{Dial: gcs.New("").Bucket, Private: private}
		before := len(server.Requests())
		for range 2 {
			evidence := tree.New(newScanner(t, cache), resolve(t, client, "gs://results/logs/nightly/101"), nil)
			expect(t, ask(t, evidence, "grep", args{Pattern: "quorum"}), "build/build-log.txt:1: no quorum")
		}
		if got := strings.Count(strings.Join(server.Requests()[before:], " "), "build-log.txt"); got != want {
			t.Errorf("private %t: %d downloads, want %d", private, got, want)
		}
	}
}
