package prow_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ci-analyser/ci-analyser/fixtures/fakegcs"
	"github.com/ci-analyser/ci-analyser/prow"
	"github.com/ci-analyser/ci-analyser/prow/gcs"
)

var (
	commit = strings.Repeat("ab", 20)
	noon   = time.Date(2026, 6, 16, 12, 0, 0, 0, time.UTC)
)

func snowflake(at time.Time) string { return fmt.Sprint((at.UnixMilli() - 1288834974657) << 22) }

func resolve(t *testing.T, target string) (prow.Job, string) {
	t.Helper()
	client := prow.Client{Dial: gcs.New("").Bucket, Buckets: []string{"ci"}}
	job, id, err := client.Resolve(t.Context(), target)
	if err != nil {
		t.Fatal(err)
	}
	return job, id
}

func TestIDsListsFromAnOffsetAndWidensWhenTooFew(t *testing.T) {
	server := fakegcs.Start(t)
	var all []string
	for days := 90; days >= 0; days -= 10 {
		all = append(all, snowflake(noon.AddDate(0, 0, -days)))
		server.Put("ci", "logs/nightly/"+all[len(all)-1]+"/started.json", nil)
	}
	server.Put("ci", "logs/nightly/latest-build.txt", nil)
	job, _ := resolve(t, "gs://ci/logs/nightly")
	for want, tc := range map[int]struct {
		ids      []string
		listings int
	}{3: {all[5:], 1}, 8: {all, 2}} {
		ids, err := job.IDs(t.Context(), noon, want)
		if listings := len(server.Requests()); err != nil || !slices.Equal(ids, tc.ids) || listings != tc.listings {
			t.Errorf("wanting %d gives %v, %v in %d listings; want %+v", want, ids, err, listings, tc)
		}
	}
}

func TestIDsSortsCountersAsNumbers(t *testing.T) {
	server := fakegcs.Start(t)
	want := []string{"9", "99", "100"}
	for _, id := range want {
		server.Put("ci", "logs/nightly/"+id+"/started.json", nil)
	}
	job, _ := resolve(t, "gs://ci/logs/nightly")
	if ids, err := job.IDs(t.Context(), noon, 1); err != nil || !slices.Equal(ids, want) {
		t.Errorf("got %v, %v; want %v", ids, err, want)
	}
}

func TestBuildReadsWhateverMetadataThereIs(t *testing.T) {
	for name, tc := range map[string]struct {
		files map[string]string
		want  prow.Build
	}{
		"a final state is enough": {
			map[string]string{"prowjob.json": `{"spec":{"extra_refs":[{"org":"o","repo":"r","base_ref":"main"}]},"status":{"state":"error","description":"Pod pending timeout."}}`},
			prow.Build{Result: prow.Failure, Errored: true, Description: "Pod pending timeout.", Repository: "o/r", Branch: "main"},
		},
		"a stale pending state yields to finished.json": {
			map[string]string{"prowjob.json": `{"status":{"state":"pending"}}`, "finished.json": "\uFEFF" + `{"result":"ABORTED","timestamp":1781611200}`},
			prow.Build{Result: prow.Aborted, Finished: noon},
		},
		"started and not finished": {
			map[string]string{"prowjob.json": `{"cut off`, "started.json": `{"timestamp":1781611200,"repos":{"o/r":"main:` + commit + `"}}`},
			prow.Build{Result: prow.Pending, Started: noon, Repository: "o/r", Branch: "main", Checkouts: []prow.Checkout{{Repository: "o/r", Commit: commit, Path: "started.json"}}},
		},
		"a presubmit": {
			map[string]string{"prowjob.json": `{"spec":{"refs":{"org":"o","repo":"r","base_sha":"main","pulls":[{"number":7,"sha":"` + commit + `"}]}},"status":{"state":"success"}}`},
			prow.Build{Result: prow.Success, Repository: "o/r", Presubmit: true, PullRequest: 7, PullHead: commit},
		},
		"a time in milliseconds is no time": {
			map[string]string{"finished.json": `{"result":"FAILURE","timestamp":1781611200000}`},
			prow.Build{Result: prow.Failure},
		},
		"only a log": {map[string]string{"build-log.txt": "hello"}, prow.Build{Result: prow.Unknown}},
	} {
		t.Run(name, func(t *testing.T) {
			server := fakegcs.Start(t)
			for file, content := range tc.files {
				server.Put("ci", "logs/nightly/42/"+file, []byte(content))
			}
			job, id := resolve(t, "gs://ci/logs/nightly/42")
			got, err := job.Build(t.Context(), id)
			if err != nil {
				t.Fatal(err)
			}
			tc.want.ID, tc.want.Job, tc.want.Dir, tc.want.Location = "42", "nightly", "logs/nightly/42", "gs://ci/logs/nightly/42"
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestAnAddressWithoutABucketFollowsThePresubmitLinkToGzippedFiles(t *testing.T) {
	server := fakegcs.Start(t)
	log := strings.Repeat("a line\n", 500)
	server.Put("ci", "pr-logs/directory/e2e/42.txt", []byte("gs://ci/pr-logs/pull/o_r/7/e2e/42"))
	server.Put("ci", "pr-logs/pull/o_r/7/e2e/42/build-log.txt", []byte(log))
	job, id := resolve(t, "https://prow.example.com/view/prowjob/e2e/42")
	build, err := job.Build(t.Context(), id)
	if want := "https://prow.example.com/view/gs/ci/pr-logs/pull/o_r/7/e2e/42"; err != nil || build.URL != want || !build.Presubmit {
		t.Fatalf("got %+v, %v; want a presubmit at %s", build, err, want)
	}
	var got []byte
	err = job.Read(t.Context(), build, "build-log.txt", func(stored io.Reader) error {
		content, err := prow.Inflate(stored)
		if err != nil {
			return err
		}
		got, err = io.ReadAll(content)
		return err
	})
	if err != nil || string(got) != log {
		t.Errorf("read %d bytes, %v; want %d", len(got), err, len(log))
	}
}

func TestEachReasonForNoBuildHasItsOwnMessage(t *testing.T) {
	server := fakegcs.Start(t)
	server.Put("ci", "logs/nightly/42/started.json", []byte("{}"))
	server.Intercept(func(request string) int {
		if strings.Contains(request, "test-platform-results") {
			return http.StatusForbidden
		}
		return 0
	})
	for target, wants := range map[string][]string{
		"gs://ci/logs/nightly/41":                   {"has expired", "oldest", "42"},
		"gs://ci/logs/nightly/43":                   {"no build 43", "newest is 42"},
		"gs://ci/logs/nighlty/42":                   {"no builds", "check the job's name"},
		"gs://nowhere/logs/nightly/42":              {"no such bucket"},
		"gs://test-platform-results/logs/nightly/1": {"closed", "gcs.credentials", "gs://test-platform-results-public/logs/nightly"},
	} {
		job, id := resolve(t, target)
		_, err := job.Build(t.Context(), id)
		for _, want := range wants {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s fails with %v, want %q in it", target, err, want)
			}
		}
	}
}

func TestAFolderIsAJobOrABuild(t *testing.T) {
	dir := t.TempDir()
	clones := `[{"refs":{}},{"refs":{"org":"o","repo":"r"},"final_sha":"` + commit + `"}]`
	if err := os.CopyFS(dir, fstest.MapFS{"7/clone-records.json": {Data: []byte(clones)}, "7/artifacts/1/x": {}}); err != nil {
		t.Fatal(err)
	}
	if job, id := resolve(t, dir); job.Location() != dir || id != "" {
		t.Errorf("the job's folder resolves to %s, build %q", job.Location(), id)
	}
	job, id := resolve(t, filepath.Join(dir, "7"))
	build, err := job.Build(t.Context(), id)
	if err != nil {
		t.Fatal(err)
	}
	got, err := job.Clones(t.Context(), build)
	if want := []prow.Checkout{{Repository: "o/r", Commit: commit, Path: "clone-records.json"}}; err != nil || !slices.Equal(got, want) {
		t.Errorf("clones are %v, %v; want %v", got, err, want)
	}
}

func locations(jobs []prow.Job) []string {
	var all []string
	for _, job := range jobs {
		all = append(all, job.Location())
	}
	return all
}

func TestAPresubmitsBuildsAreListedAcrossPullRequests(t *testing.T) {
	files := fstest.MapFS{}
	for id, pull := range map[string]string{"41": "7", "42": "8"} {
		dir := "pr-logs/pull/o_r/" + pull + "/e2e/" + id
		files["pr-logs/directory/e2e/"+id+".txt"] = &fstest.MapFile{Data: []byte("gs://ci/" + dir)}
		files[dir+"/prowjob.json"] = &fstest.MapFile{Data: []byte(`{"spec":{"refs":{"pulls":[{"number":` + pull + `}]}},"status":{"state":"failure"}}`)}
	}
	local := t.TempDir()
	if err := os.CopyFS(local, files); err != nil {
		t.Fatal(err)
	}
	fakegcs.Start(t).Upload("ci", "", local)
	for _, root := range []string{"gs://ci", local} {
		job, _ := resolve(t, root+"/pr-logs/pull/o_r/7/e2e/41")
		job = job.AcrossPullRequests()
		if ids, err := job.IDs(t.Context(), noon, 5); err != nil || !slices.Equal(ids, []string{"41", "42"}) {
			t.Errorf("%s lists %v, %v", job.Location(), ids, err)
		}
		if build, err := job.Build(t.Context(), "42"); err != nil || build.PullRequest != 8 {
			t.Errorf("%s gives %+v, %v", job.Location(), build, err)
		}
	}
}

func TestRelatedJobsShareARepositoryAndBranch(t *testing.T) {
	server := fakegcs.Start(t)
	for dir := range strings.FieldsSeq(`logs/periodic-ci-o-fleet-main-nightly logs/periodic-ci-o-fleet-main-weekly logs/periodic-ci-o-fleet-api-main-nightly
		pr-logs/directory/pull-ci-o-fleet-main-e2e pr-logs/directory/pull-ci-o-fleet-release-e2e`) {
		server.Put("ci", dir+"/latest-build.txt", nil)
	}
	job, _ := resolve(t, "gs://ci/logs/periodic-ci-o-fleet-main-nightly")
	periodics, presubmits, err := job.Related(t.Context(), prow.Build{Repository: "o/fleet", Branch: "main"})
	want := []string{"gs://ci/logs/periodic-ci-o-fleet-main-weekly", "gs://ci/pr-logs/directory/pull-ci-o-fleet-main-e2e"}
	if got := locations(slices.Concat(periodics, presubmits)); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	server.Requests()
	if _, _, err := job.Related(t.Context(), prow.Build{}); err != nil || len(server.Requests()) > 0 {
		t.Errorf("without a repository, the whole bucket is listed: %v", err)
	}
}
