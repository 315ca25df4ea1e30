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

// BenchmarkRevertABumpOfManyFiles reverts a generated commit that is the size of
// kubernetes/test-infra's bd4b114d5a: one image in 327 files, of 4.4 MB in all.
func BenchmarkRevertABumpOfManyFiles(b *testing.B) {
	const fileCount, jobsPerFile = 327, 16
	filesAt := func(tag string) gittest.Files {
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
	repo := gittest.New(b)
	repo.Commit("Start", filesAt("v20260301-1a2b3c4-main"))
	bump := repo.Commit("Bump the runner", filesAt("v20260308-5d6e7f8-main"))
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
