package scan_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/analyser/read/scan"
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

// open returns a scanner, and the build at a path or an address.
func open(t *testing.T, options scan.Options, target string) (*scan.Scanner, prow.Job, prow.Build) {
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
		t.Fatal(err)
	}
	return scanner, job, build
}

func read(t *testing.T, options scan.Options, target string) (scan.Contents, error) {
	t.Helper()
	scanner, job, build := open(t, options, target)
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
		t.Error("a pattern that the prefilter cannot find is accepted")
	}
}

func TestARepositoryIsNamedWithOrWithoutItsOwnerAndCommit(t *testing.T) {
	const job = `{"spec": {"extra_refs": [{"org": "o", "repo": "fleet"}]}, "status": {"state": "failure"}}`
	commit := strings.Repeat("a", 40)
	for line, want := range map[string][]prow.Checkout{
		"Pinned fleet at " + commit:                                {{Repository: "o/fleet", Commit: commit}},
		"Pinned tools at " + commit:                                {{Repository: "tools", Commit: commit}},
		"Pinned fork/fleet at " + commit:                           {{Repository: "fork/fleet", Commit: commit}},
		"Pinned https://github.com/o/fleet.git at " + commit:       {{Repository: "o/fleet", Commit: commit}},
		"Pinned git@github.com:o/fleet.git at " + commit:           {{Repository: "o/fleet", Commit: commit}},
		"Repo: https://github.com/o/tests.git - Branch: release-2": {{Repository: "o/tests", Branch: "release-2", Other: true}},
		"Repo: https://github.com/o/fleet.git - Branch: main":      nil,
	} {
		got := mustRead(t, scan.Options{}, folder(t, map[string]string{"build-log.txt": line, "prowjob.json": job})).Checkouts
		if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(prow.Checkout{}, "Path", "Line"), cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s:\n%s", line, diff)
		}
	}
}

func TestABuildIsCachedOnlyOnceItsFilesHaveHadTimeToArrive(t *testing.T) {
	for name, tc := range map[string]struct {
		endedAgo   time.Duration
		log        string
		wantCached bool
		isArriving bool
	}{
		"just ended":                      {time.Minute, "build-log.txt", false, false},
		"ended hours ago":                 {2 * time.Hour, "build-log.txt", true, false},
		"ended hours ago, without a log":  {2 * time.Hour, "other.txt", false, false},
		"ended last week, without a log":  {7 * 24 * time.Hour, "other.txt", true, false},
		"just ended, without a log":       {time.Minute, "other.txt", false, true},
		"ended, by a clock that is ahead": {-time.Hour, "build-log.txt", false, false},
	} {
		server := fakegcs.Start(t)
		server.Put("ci", "logs/nightly/1/finished.json", fmt.Appendf(nil, `{"result": "FAILURE", "timestamp": %d}`, time.Now().Add(-tc.endedAgo).Unix()))
		server.Put("ci", "logs/nightly/1/"+tc.log, []byte("error: it broke\n"))
		options := scan.Options{Cache: &scan.Cache{Dir: t.TempDir()}}
		if left := mustRead(t, options, "gs://ci/logs/nightly/1").Unread; left.HalfSeen() != tc.isArriving || left.Err() != nil {
			t.Errorf("%s: it leaves unread %+v", name, left)
		}
		server.Requests()
		mustRead(t, options, "gs://ci/logs/nightly/1")
		if requests := server.Requests(); (len(requests) == 0) != tc.wantCached {
			t.Errorf("%s: reading it again requests %q", name, requests)
		}
	}
}

func TestAPassingBuildCostsARequestForEachLogAndReport(t *testing.T) {
	server := fakegcs.Start(t)
	put := func(name string) { server.Put("ci", "logs/nightly/1/"+name, []byte("{}")) }
	for name := range strings.FieldsSeq(`build-log.txt podinfo.json artifacts/ci-operator.log artifacts/junit_operator.xml
		artifacts/e2e/run/build-log.txt artifacts/e2e/run/finished.json artifacts/e2e/run/artifacts/junit.xml`) {
		put(name)
	}
	for i := range 100 {
		put(fmt.Sprintf("artifacts/e2e/dump/artifacts/namespaces/ns/pods/pod-%d.yaml", i))
	}
	server.Put("ci", "logs/nightly/1/finished.json", []byte(`{"result": "SUCCESS"}`))
	scanner, job, build := open(t, scan.Options{}, "gs://ci/logs/nightly/1")
	for want, read := range map[int]func(context.Context, prow.Job, prow.Build) (scan.Contents, error){3: scanner.Logs, 4: scanner.Build} {
		server.Requests()
		_, err := read(t.Context(), job, build)
		if requests := server.Requests(); err != nil || len(requests) != want {
			t.Errorf("want a listing and %d files, got %q and %v", want-1, requests, err)
		}
	}
}

func TestTheCacheSavesRequestsAndNeverChangesAnAnswer(t *testing.T) {
	const secret = "a-secret-of-the-bot"
	fleet := rig.Fleet(t)
	server := fakegcs.Start(t)
	target := fleet.Nights(fixtures.Outcome{State: "failure", Reconcile: "rejected " + secret}).URL()
	server.Upload(fixtures.Bucket, "", fleet.Results)
	cache := &scan.Cache{Dir: filepath.Join(t.TempDir(), "builds")}
	options := scan.Options{Cache: cache, Secrets: []string{secret}}

	server.Intercept(func(request string) int {
		if strings.Contains(request, "e2e/build-log") {
			return http.StatusForbidden
		}
		return 0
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
