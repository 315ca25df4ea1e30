package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/ci-analyser/ci-analyser/analyser/history"
)

// A generatedFleet is a bucket of many jobs that makes up each answer as it is asked.
// The emulator cannot hold its millions of files. Three jobs in twenty are always red.
type generatedFleet struct {
	ids   []string // of every job's builds, oldest first
	files []string // of every build, sorted
	// The step's log of a green and of a red build, gzipped.
	green, red []byte

	mu              sync.Mutex
	requests, bytes int
	logsRead        map[string]bool
}

const (
	fleetBuilds = 60
	stepLog     = "artifacts/nightly/e2e/build-log.txt"
	snowflake   = 1288834974657 // the epoch of Prow's ids, in milliseconds
)

func isRed(job int) bool { return job%20 < 3 }

func newGeneratedFleet(logSize, files int) *generatedFleet {
	f := &generatedFleet{files: []string{"build-log.txt", "prowjob.json", stepLog}, logsRead: map[string]bool{}}
	for age := fleetBuilds - 1; age >= 0; age-- {
		started := time.Now().Add(-3*time.Hour).AddDate(0, 0, -age)
		f.ids = append(f.ids, fmt.Sprint((started.UnixMilli()-snowflake)<<22))
	}
	// Most files are pods' logs, which are only listed. The manifests are fetched, up to a limit.
	for n := range files {
		name := "artifacts/nightly/gather-extra/artifacts/pods/pod-%04d.log"
		if n%5 == 0 {
			name = "artifacts/nightly/e2e/artifacts/manifest-%04d.yaml"
		}
		f.files = append(f.files, fmt.Sprintf(name, n))
	}
	slices.Sort(f.files)
	f.green = gzippedLog(logSize, "--- PASS: TestLimit (1s)\n")
	f.red = gzippedLog(logSize, "=== RUN   TestLimit\n    limit_test.go:9: the eleventh request was let through\n--- FAIL: TestLimit (1s)\n")
	return f
}

func gzippedLog(size int, ending string) []byte {
	var packed bytes.Buffer
	log := gzip.NewWriter(&packed)
	for n, written := 0, 0; written < size; n++ {
		length, _ := fmt.Fprintf(log, "I0601 04:%02d:%02d.%06d sync.go:88] synced object %x of shard %d\n", n/60%60, n%60, n%999983, n*2654435761, n%17)
		written += length
	}
	_, _ = io.WriteString(log, ending)
	_ = log.Close()
	return packed.Bytes()
}

func (f *generatedFleet) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var body []byte
	_, object, _ := strings.Cut(r.URL.Path, "/logs/")
	if object == "" {
		body = f.list(r.URL.Query())
	} else {
		body = f.object(w.Header(), object)
	}
	f.mu.Lock()
	f.requests++
	f.bytes += len(body)
	if build, isLog := strings.CutSuffix(object, stepLog); isLog {
		f.logsRead[build] = true
	}
	f.mu.Unlock()
	if body == nil {
		w.WriteHeader(http.StatusNotFound)
	}
	_, _ = w.Write(body)
}

// object returns the file at job-N/ID/NAME, or nil.
func (f *generatedFleet) object(header http.Header, path string) []byte {
	var job, id int
	var name string
	if _, err := fmt.Sscanf(path, "job-%d/%d/%s", &job, &id, &name); err != nil {
		return nil
	}
	state, step, log := "success", "succeeded", f.green
	if isRed(job) {
		state, step, log = "failure", "failed", f.red
	}
	started := time.UnixMilli(int64(id>>22) + snowflake).UTC()
	switch name {
	case "prowjob.json":
		return fmt.Appendf(nil, `{"status": {"state": %q, "startTime": %q, "completionTime": %q}}`, state, started.Format(time.RFC3339), started.Add(time.Hour).Format(time.RFC3339))
	case "build-log.txt":
		return fmt.Appendf(nil, "INFO[%[1]s] Running step nightly-e2e.\nINFO[%[1]s] Step nightly-e2e %s after 1h0m0s.\n", started.Format(time.RFC3339), step)
	case stepLog:
		header.Set("Content-Encoding", "gzip")
		return log
	}
	if strings.HasSuffix(name, ".yaml") {
		return []byte("kind: ConfigMap\n")
	}
	return nil
}

// list answers a listing of a job's builds or of a build's files, a page at a time.
func (f *generatedFleet) list(query url.Values) []byte {
	const pageSize = 1000
	var page struct {
		Prefixes []string            `json:"prefixes,omitempty"`
		Items    []map[string]string `json:"items,omitempty"`
		Next     string              `json:"nextPageToken,omitempty"`
	}
	prefix, glob := query.Get("prefix"), query.Get("matchGlob")
	var names []string
	if query.Get("delimiter") != "" {
		for _, id := range f.ids {
			if name := prefix + id + "/"; name >= query.Get("startOffset") {
				page.Prefixes = append(page.Prefixes, name)
			}
		}
	} else {
		for _, file := range f.files {
			if glob == "" || doublestar.MatchUnvalidated(glob, prefix+file) {
				names = append(names, prefix+file)
			}
		}
	}
	start, _ := strconv.Atoi(query.Get("pageToken"))
	for _, name := range names[start:min(start+pageSize, len(names))] {
		page.Items = append(page.Items, map[string]string{"name": name, "size": "1000"})
	}
	if start+pageSize < len(names) {
		page.Next = strconv.Itoa(start + pageSize)
	}
	body, _ := json.Marshal(page)
	return body
}

// sweep runs the command over that many of the fleet's jobs, with an empty cache.
func (f *generatedFleet) sweep(b *testing.B, address string, jobs int) sample {
	b.Helper()
	s := newShell(b)
	s.set("STORAGE_EMULATOR_HOST=" + address)
	var config strings.Builder
	config.WriteString("jobs:\n")
	for job := range jobs {
		fmt.Fprintf(&config, "  - url: gs://results/logs/job-%d\n", job)
	}
	s.write(defaultConfig, config.String())
	result := measure(b, s.command("run"))
	if !strings.Contains(result.output, "TestLimit") {
		b.Fatalf("the failing test is not reported:\n%s", result.output)
	}
	return result
}

// The baseline fetches and greps the step's log of every failed build within the look-back.
func BenchmarkSweepOfAFleetWithRedJobs(b *testing.B) {
	const jobs = 20
	fleet := newGeneratedFleet(10e6, 3000)
	server := httptest.NewServer(fleet)
	defer server.Close()
	ours := fleet.sweep(b, server.URL, jobs)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(len(fleet.logsRead)), "builds-read")
	b.ReportMetric(float64(fleet.requests), "requests")
	b.ReportMetric(float64(fleet.bytes)/1e6, "MB-fetched")
	b.ReportMetric(ours.cpu.Seconds(), "cpu-s")
	b.ReportMetric(ours.megabytes, "MB")

	var script strings.Builder
	for job := range jobs {
		for _, id := range fleet.ids[fleetBuilds-history.DefaultLookback-1:] {
			if isRed(job) {
				fmt.Fprintf(&script, "curl -s --noproxy '*' %s/results/logs/job-%d/%s/%s | zcat | LC_ALL=C grep -ciE 'error|fail|degraded'\n", server.URL, job, id, stepLog)
			}
		}
	}
	baseline := measure(b, exec.CommandContext(b.Context(), "sh", "-c", script.String()))
	b.ReportMetric(ours.cpu.Seconds()/baseline.cpu.Seconds(), "x-baseline-cpu")
}

func BenchmarkSweepOfTenTimesTheJobs(b *testing.B) {
	fleet := newGeneratedFleet(100e3, 30)
	server := httptest.NewServer(fleet)
	defer server.Close()
	small, large := fleet.sweep(b, server.URL, 20), fleet.sweep(b, server.URL, 200)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(large.cpu.Seconds()/small.cpu.Seconds(), "x-cpu")
	b.ReportMetric(large.cpu.Seconds(), "cpu-s")
	b.ReportMetric(large.megabytes, "MB")
}
