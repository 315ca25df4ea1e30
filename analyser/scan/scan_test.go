package scan_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/ci-analyser/ci-analyser/analyser/failure"
	"github.com/ci-analyser/ci-analyser/analyser/scan"
	"github.com/ci-analyser/ci-analyser/fixtures"
	"github.com/ci-analyser/ci-analyser/fixtures/fakegcs"
	"github.com/ci-analyser/ci-analyser/fixtures/rig"
	"github.com/ci-analyser/ci-analyser/prow"
	"github.com/ci-analyser/ci-analyser/prow/gcs"
)

const (
	dump   = "kind: NodePool\nmetadata:\n  name: workers\nstatus:\n  conditions:\n  - status: \"False\"\n    type: Ready\n"
	failed = `{"result": "FAILURE"}`
)

func gzipped(content []byte) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(content)
	_ = w.Close()
	return packed.Bytes()
}

func folder(t *testing.T, files map[string]string) string {
	t.Helper()
	tree := fstest.MapFS{}
	for name, content := range files {
		tree[name] = &fstest.MapFile{Data: []byte(content)}
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, tree); err != nil {
		t.Fatal(err)
	}
	return dir
}

func read(t *testing.T, options scan.Options, target string) (scan.Contents, error) {
	t.Helper()
	scanner, err := scan.New(options)
	if err != nil {
		t.Fatal(err)
	}
	job, id, err := (&prow.Client{Dial: gcs.New("").Bucket}).Resolve(t.Context(), target)
	if err != nil {
		t.Fatal(err)
	}
	build, err := scanner.Metadata(t.Context(), job, id)
	if err != nil {
		return scan.Contents{}, err
	}
	return scanner.Build(t.Context(), job, build)
}

func mustRead(t *testing.T, options scan.Options, target string) scan.Contents {
	t.Helper()
	contents, err := read(t, options, target)
	if err != nil {
		t.Fatal(err)
	}
	return contents
}

func TestALogReadsTheSameHoweverItWasSaved(t *testing.T) {
	log := "Cloned at " + strings.Repeat("a", 40) + "\n" + strings.Repeat("a quiet line\n", 400_000) + dump + "error: the end\n"
	want := mustRead(t, scan.Options{}, folder(t, map[string]string{"build-log.txt": log, "finished.json": failed}))
	if len(want.Timelines) != 1 || len(want.Checkouts) != 1 || want.Record.Failure.Lines[0].Line != 400_009 {
		t.Fatalf("the plain log gives %+v", want)
	}
	for name, saved := range map[string]string{"gzip": string(gzipped([]byte(log))), "Windows": "\uFEFF" + strings.ReplaceAll(log, "\n", "\r\n")} {
		if diff := cmp.Diff(want, mustRead(t, scan.Options{}, folder(t, map[string]string{"build-log.txt": saved, "finished.json": failed}))); diff != "" {
			t.Errorf("%s (-plain +saved):\n%s", name, diff)
		}
	}
}

func TestWhatCannotBeReadIsAGap(t *testing.T) {
	packed := gzipped([]byte(strings.Repeat("error: again\n", 10_000)))
	for want, log := range map[string]string{
		"damaged or cut off": string(packed[:len(packed)/2]),
		"compressed file":    "\x1f\x8b is no header",
		"over 8 MiB":         strings.Repeat("x", 9<<20),
	} {
		gaps := mustRead(t, scan.Options{}, folder(t, map[string]string{"build-log.txt": log, "finished.json": failed})).Record.Gaps
		if !slices.ContainsFunc(gaps, func(g failure.Gap) bool { return strings.Contains(g.Reason, want) }) {
			t.Errorf("want a gap about %q, got %+v", want, gaps)
		}
	}
}

func TestAPodThatNeverRanIsInfrastructure(t *testing.T) {
	f := mustRead(t, scan.Options{}, folder(t, map[string]string{"prowjob.json": `{"status": {"state": "error", "description": "Pod scheduling timeout."}}`})).Record.Failure
	if !f.Infrastructure || f.Lines[0].Text != "Pod scheduling timeout." {
		t.Errorf("the failure is %+v", f)
	}
}

func TestCommitMarkersCanBeAdded(t *testing.T) {
	options := scan.Options{Commits: []scan.CommitMarker{{Pattern: `Deploying revision (?P<commit>\w+)`}}}
	log := "Repo: https://github.com/o/tests.git\nworking commit 1234567\nDeploying revision abc\n"
	want := []prow.Checkout{{Commit: "abc", Path: "build-log.txt", Line: 3}, {Repository: "o/tests", Commit: "1234567", Path: "build-log.txt", Line: 2, Other: true}}
	if diff := cmp.Diff(want, mustRead(t, options, folder(t, map[string]string{"build-log.txt": log})).Checkouts); diff != "" {
		t.Error(diff)
	}
	if _, err := scan.New(scan.Options{Commits: []scan.CommitMarker{{Pattern: `.*(?P<commit>\w+)`}}}); err == nil {
		t.Error("a pattern that the sieve cannot find is accepted")
	}
}

func TestTheCacheSavesRequestsAndNeverChangesAnAnswer(t *testing.T) {
	const secret = "a-secret-of-the-bot"
	fleet, server := rig.Fleet(t), fakegcs.Start(t)
	target := fleet.Nights(fixtures.Outcome{State: "failure", Reconcile: "rejected " + secret}).URL()
	server.Upload(fixtures.Bucket, "", fleet.Results)
	cache := &scan.Cache{Dir: filepath.Join(t.TempDir(), "builds")}
	options := scan.Options{Cache: cache, Secrets: []string{secret}}

	server.Intercept(func(request string) int {
		return map[bool]int{true: http.StatusForbidden}[strings.Contains(request, "e2e/build-log")]
	})
	if _, err := read(t, options, target); err == nil {
		t.Fatal("a file that the bucket refuses is no error")
	}
	server.Intercept(nil)
	want := mustRead(t, options, target)
	expect := func(state string, requests bool) {
		t.Helper()
		server.Requests()
		if diff := cmp.Diff(want, mustRead(t, options, target), cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s:\n%s", state, diff)
		}
		if made := server.Requests(); len(made) > 0 != requests {
			t.Errorf("%s: the requests are %v", state, made)
		}
	}
	expect("warm", false)

	entries, _ := filepath.Glob(filepath.Join(cache.Dir, "*"))
	for _, entry := range entries {
		content, _ := os.ReadFile(entry)
		if bytes.Contains(content, []byte(secret)) {
			t.Error("the cache holds a secret")
		}
		_ = os.WriteFile(entry, bytes.ReplaceAll(content, []byte("failure"), []byte("success")), 0o600)
	}
	expect("damaged", true)
	cache.Salt = "a new version"
	expect("stale", true)
	cache.Trim(0)
	expect("trimmed", true)
	cache.Dir = filepath.Join(entries[0], "\x00")
	expect("unusable", true)
}

func TestDumpsAreReadInPlace(t *testing.T) {
	var tarred, zipped bytes.Buffer
	tw, zw := tar.NewWriter(&tarred), zip.NewWriter(&zipped)
	files := fstest.MapFS{"dump/pool.yaml": {Data: []byte(dump)}, "inner.zip": {}}
	if err := errors.Join(tw.AddFS(files), tw.Close(), zw.AddFS(files), zw.Close()); err != nil {
		t.Fatal(err)
	}
	dir := folder(t, map[string]string{"a.TAR.GZ": string(gzipped(tarred.Bytes())), "b.zip": zipped.String(), "broken.zip": "no"})
	scanner, _ := scan.New(scan.Options{})
	for _, name := range []string{"a.TAR.GZ", "b.zip"} {
		c, err := scanner.Dumps(t.Context(), []string{filepath.Join(dir, name)}, true)
		if err != nil || len(c.Timelines) != 1 || !c.Timelines[0].Private || c.Timelines[0].Observations[0].Path != name+"/dump/pool.yaml" || len(c.Record.Gaps) != 1 {
			t.Errorf("%s gives %+v, %v", name, c, err)
		}
	}
	for _, name := range []string{"broken.zip", "absent"} {
		if _, err := scanner.Dumps(t.Context(), []string{filepath.Join(dir, name)}, true); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s fails with %v", name, err)
		}
	}
}
