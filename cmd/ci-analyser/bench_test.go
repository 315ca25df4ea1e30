package main

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ci-analyser/ci-analyser/fixtures/fakegcs"
)

// scale multiplies the size of the log and the number of jobs.
func scale() int {
	n, _ := strconv.Atoi(os.Getenv("BENCH_SCALE"))
	return max(n, 1)
}

func needed(b *testing.B, variable, what string) string {
	b.Helper()
	path := os.Getenv(variable)
	if path == "" {
		b.Skipf("skipped: set %s to %s", variable, what)
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(root, path)
}

// A sample is one run of a program.
type sample struct {
	took, cpu time.Duration
	megabytes float64
	output    string
}

func measure(b *testing.B, cmd *exec.Cmd) sample {
	b.Helper()
	start := time.Now()
	out, err := cmd.Output()
	if err != nil {
		b.Fatalf("%s: %v", cmd, err)
	}
	state := cmd.ProcessState
	return sample{
		took:      time.Since(start),
		cpu:       state.UserTime() + state.SystemTime(),
		megabytes: float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1e3,
		output:    string(out),
	}
}

// race runs the command, with an empty cache, and a baseline in turn, and reports their medians.
func race(b *testing.B, baseline string, args ...string) sample {
	b.Helper()
	const rounds = 5
	var ourRuns, theirRuns []sample
	for range rounds {
		ourRuns = append(ourRuns, measure(b, newShell(b).command(args...)))
		theirRuns = append(theirRuns, measure(b, exec.CommandContext(b.Context(), "sh", "-c", baseline)))
	}
	median := func(samples []sample) sample {
		return slices.SortedFunc(slices.Values(samples), func(a, b sample) int { return cmp.Compare(a.took, b.took) })[rounds/2]
	}
	ours, theirs := median(ourRuns), median(theirRuns)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ours.took.Seconds(), "s")
	b.ReportMetric(ours.cpu.Seconds(), "cpu-s")
	b.ReportMetric(theirs.took.Seconds(), "baseline-s")
	b.ReportMetric(ours.took.Seconds()/theirs.took.Seconds(), "x-baseline")
	b.ReportMetric(ours.cpu.Seconds()/theirs.cpu.Seconds(), "x-baseline-cpu")
	b.ReportMetric(ours.megabytes, "MB")
	return ours
}

// writeLargeLog writes real logs over and over into one of 200 MB, gzipped, with a needle in the middle.
func writeLargeLog(b *testing.B, path, needle string) {
	b.Helper()
	var logs []string
	err := filepath.WalkDir(needed(b, "BENCH_LOGS", "a folder with real build-log.txt files below it"), func(path string, _ fs.DirEntry, err error) error {
		if filepath.Base(path) == "build-log.txt" {
			logs = append(logs, path)
		}
		return err
	})
	if err != nil || len(logs) == 0 {
		b.Fatalf("no build-log.txt was found in BENCH_LOGS: %v", err)
	}
	file, err := os.Create(path)
	if err != nil {
		b.Fatal(err)
	}
	packed := gzip.NewWriter(file)
	for _, after := range []string{needle, ""} {
		for i, written := 0, 0; written < 100e6*scale(); i++ {
			content, _ := os.ReadFile(logs[i%len(logs)])
			n, _ := packed.Write(append(content, '\n'))
			written += n
		}
		_, _ = io.WriteString(packed, after)
	}
	if err := cmp.Or(packed.Close(), file.Close()); err != nil {
		b.Fatal(err)
	}
}

func BenchmarkAnalyseALargeLog(b *testing.B) {
	const needle = "\n    eventually.go:1: observed *v1beta1.HostedCluster ns/midway invalid at RV 1 after 20m0s:\n" +
		"    eventually.go:1:  - incorrect condition: wanted Degraded=False, got Degraded=True: NeedleInTheMiddle(found)\n"
	path := filepath.Join(b.TempDir(), "build-log.txt")
	writeLargeLog(b, path, needle)
	result := race(b, "zcat <'"+path+"' | LC_ALL=C grep -ciE 'error|fail|degraded'", "analyse", filepath.Dir(path), "-o", "json")
	if !strings.Contains(result.output, "NeedleInTheMiddle") {
		b.Error("the condition in the middle of the log is not reported")
	}
}

func BenchmarkChangesOverAHistory(b *testing.B) {
	clone, _ := filepath.Abs(needed(b, "GITOPS_CLONE", "a clone of a GitOps repository"))
	race(b, "git -C '"+clone+"' log --first-parent -p -- '*.yaml' '*.yml' >/dev/null", "changes", "..", "--repo", clone, "-o", "json")
}

func BenchmarkSweepOfGreenJobs(b *testing.B) {
	const builds, latency = 12, 50 * time.Millisecond
	jobs, s, server := 200*scale(), newShell(b), fakegcs.Start(b)
	s.set("STORAGE_EMULATOR_HOST=" + server.URL)
	var config bytes.Buffer
	config.WriteString("jobs:\n")
	for job := range jobs {
		// The emulator's own time to list grows with its bucket, so each job gets one.
		bucket := fmt.Sprint("results-", job)
		fmt.Fprintf(&config, "  - url: gs://%s/logs/job-%d\n", bucket, job)
		for age := range builds {
			started := time.Now().Add(-3*time.Hour).AddDate(0, 0, -age)
			dir := fmt.Sprintf("logs/job-%d/%d/", job, (started.UnixMilli()-1288834974657)<<22)
			const record = `{"status": {"state": "success", "startTime": %q, "completionTime": %q}}`
			server.Put(bucket, dir+"prowjob.json", fmt.Appendf(nil, record, started.Format(time.RFC3339), started.Add(time.Hour).Format(time.RFC3339)))
			// Only the newest builds' logs are read.
			if age < 3 {
				for _, step := range []string{"", "artifacts/nightly/provision/", "artifacts/nightly/e2e/", "artifacts/nightly/teardown/"} {
					server.Put(bucket, dir+step+"build-log.txt", []byte("Error: the cache is cold, continuing\ndone\n"))
				}
			}
		}
	}
	s.write(defaultConfig, config.String())
	server.Intercept(func(string) int { time.Sleep(latency); return 0 })

	cold := measure(b, s.command("run"))
	requests := server.Requests()
	warm := measure(b, s.command("run"))
	warmRequests := len(server.Requests())
	if want := fmt.Sprint(jobs, " passed"); !strings.Contains(cold.output, want) || warm.output != cold.output {
		b.Fatalf("want %s, twice over; got:\n%s", want, warm.output)
	}

	// At a larger scale the baseline takes as many requests as at scale 1, and is multiplied.
	start := time.Now()
	for _, request := range requests[:len(requests)/scale()] {
		path, query, _ := strings.Cut(request, "?")
		req, _ := http.NewRequestWithContext(b.Context(), http.MethodGet, server.URL+(&url.URL{Path: path, RawQuery: query}).String(), nil)
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			b.Fatal(err)
		}
		_, _ = io.Copy(io.Discard, resp.Body)
		_ = resp.Body.Close()
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(time.Since(start).Seconds()*float64(scale())/cold.took.Seconds(), "x-faster")
	b.ReportMetric(cold.took.Seconds(), "cold-s")
	b.ReportMetric(warm.took.Seconds(), "warm-s")
	b.ReportMetric(float64(len(requests))/float64(jobs), "cold-requests/job")
	b.ReportMetric(float64(warmRequests)/float64(jobs), "warm-requests/job")
	b.ReportMetric(cold.megabytes, "MB")
}
