package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ci-analyser/ci-analyser/fixtures/gittest"
)

// generatedJob is one Prow job, whose image's tag is left to fill in.
const generatedJob = `- name: ci-component-%d-e2e-%d
  interval: 4h
  decorate: true
  labels:
    preset-service-account: "true"
    preset-dind-enabled: "true"
  extra_refs:
  - org: example
    repo: component
    base_ref: main
  spec:
    containers:
    - image: registry.example/ci/runner:%s
      command:
      - runner.sh
      args:
      - --cluster=e2e
      - --extract=ci/latest
      - --provider=gce
      - --test_args=--ginkgo.focus=\[Conformance\] --ginkgo.skip=\[Serial\]|\[Disruptive\]
      - --timeout=120m
      env:
      - name: CLUSTER_ZONE
        value: us-central1-b
      resources:
        limits:
          cpu: 2
          memory: 6Gi
        requests:
          cpu: 2
          memory: 6Gi
  annotations:
    testgrid-dashboards: component-e2e
    description: Runs the conformance tests against the newest build of the component.
`

// jobsAt generates files of the size that kubernetes/test-infra's bd4b114d5a changed: one image in 327 files, of 4.4 MB in all.
func jobsAt(tag string) gittest.Files {
	const fileCount, jobsPerFile = 327, 16
	files := gittest.Files{"generate.sh": "runner=registry.example/ci/runner:" + tag + "\n"}
	for file := 1; file < fileCount; file++ {
		var jobs strings.Builder
		for job := range jobsPerFile {
			fmt.Fprintf(&jobs, generatedJob, file, job, tag)
		}
		files[fmt.Sprintf("jobs/component-%d.yaml", file)] = "periodics:\n" + jobs.String()
	}
	return files
}

func BenchmarkChangesOverBumpsOfManyFiles(b *testing.B) {
	repo := gittest.New(b)
	for day := range 11 {
		repo.Commit("Bump the runner", jobsAt(fmt.Sprintf("v202603%d-1a2b3c4-main", 10+day)))
	}
	repo.Git("gc", "--quiet")
	race(b, "git -C '"+repo.Dir+"' log --first-parent -p >/dev/null", "changes", "..", "--repo", repo.Dir, "-o", "json")
}

// BenchmarkTenTimesThePinsInAFile reports how the CPU time grows from 1,000 images in one file to 10,000.
func BenchmarkTenTimesThePinsInAFile(b *testing.B) {
	bumpOf := func(images int) string {
		repo := gittest.New(b)
		for release := range 2 {
			var rendered strings.Builder
			for i := range images {
				fmt.Fprintf(&rendered, "service%d:\n  image: registry.example/service%[1]d:1.%[1]d.%d\n  builtAt: stamp-%[2]d\n", i, release)
			}
			repo.Commit("Render", gittest.Files{"rendered.yaml": rendered.String()})
		}
		return repo.Dir
	}
	small, large := bumpOf(1_000), bumpOf(10_000)
	b.ReportMetric(0, "ns/op")
	for _, command := range []string{"changes", "revert"} {
		cpu := func(dir string) float64 {
			return measure(b, newShell(b).command(command, "main", "--repo", dir)).cpu.Seconds()
		}
		b.ReportMetric(cpu(large)/cpu(small), "x-"+command+"-cpu")
	}
}

func BenchmarkRevertABumpOfManyFiles(b *testing.B) {
	repo := gittest.New(b)
	repo.Commit("Start", jobsAt("v20260301-1a2b3c4-main"))
	bump := repo.Commit("Bump the runner", jobsAt("v20260308-5d6e7f8-main"))
	repo.Git("gc", "--quiet")

	cmd := newShell(b).command("revert", bump, "--repo", repo.Dir)
	patch, err := cmd.Output()
	if err != nil {
		b.Fatal(err)
	}
	repo.Apply(string(patch))
	if left := repo.Git("diff", "--stat", bump+"^"); left != "" {
		b.Errorf("the revert leaves:\n%s", left)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric((cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), "cpu-s")
}
