package prow

import (
	"errors"
	"strings"
	"testing"
)

func TestParseAddress(t *testing.T) {
	const deck = "https://prow.example.com"
	build := Address{Bucket: "ci", JobDir: "logs/nightly", ID: "42"}
	onDeck := func(a Address) Address { a.Deck = deck; return a }
	job := Address{Bucket: "ci", JobDir: "logs/nightly"}
	for target, want := range map[string]Address{
		deck + "/view/gs/ci/logs/nightly/42":                                        onDeck(build),
		" " + deck + "/view/gcs/ci/logs/nightly/42/?x=1#1:build-log.txt%3A120\r\n":  onDeck(build),
		"HTTPS://Prow.Example.com/view/gs/ci/logs/nightly":                          onDeck(job),
		deck + "/job-history/gs/ci/logs/nightly?buildId=41":                         onDeck(job),
		deck + "/job-history/ci/logs/nightly/":                                      onDeck(job),
		deck + "/job-history/gs/ci/pr-logs/directory/e2e":                           {"ci", "pr-logs/directory/e2e", "", deck},
		deck + "/view/gs/ci/pr-logs/directory/e2e/42":                               {"ci", "pr-logs/directory/e2e", "42", deck},
		deck + "/view/prowjob/nightly/42":                                           {"", "logs/nightly", "42", deck},
		deck + "/log?container=test&id=42&job=nightly":                              {"", "logs/nightly", "42", deck},
		deck + "/view/gs/origin-ci-test/logs/nightly":                               {"test-platform-results", "logs/nightly", "", deck},
		"https://gcsweb.example.com/gcs/ci/logs/nightly/42/artifacts/7/x.txt":       build,
		"https://storage.googleapis.com/ci/logs/nightly/42/build-log.txt":           build,
		"https://storage.googleapis.com/storage/v1/b/ci/o/logs%2Fnightly%2F42%2Fx":  build,
		"https://storage.cloud.google.com/ci/logs/nightly/42":                       build,
		"https://ci.storage.googleapis.com/logs/nightly/42/":                        build,
		"https://console.cloud.google.com/storage/browser/ci/logs/nightly/42;tab=o": build,
		"gs://ci/logs/nightly/latest-build.txt":                                     job,
		"gs://ci/pr-logs/directory/e2e/42.txt":                                      {"ci", "pr-logs/directory/e2e", "42", ""},
		"gs://ci/pr-logs/pull/org_repo/7/e2e/42/artifacts/9":                        {"ci", "pr-logs/pull/org_repo/7/e2e", "42", ""},
		"gs://ci/pr-logs/pull/7/e2e/42":                                             {"ci", "pr-logs/pull/7/e2e", "42", ""},
		"gs://ci/pr-logs/pull/batch/e2e/42":                                         {"ci", "pr-logs/pull/batch/e2e", "42", ""},
		"gs://ci/team/logs/nightly/42":                                              {"ci", "team/logs/nightly", "42", ""},
	} {
		if got, err := ParseAddress(target); err != nil || got != want {
			t.Errorf("ParseAddress(%q) = %+v, %v; want %+v", target, got, err, want)
		}
	}
}

func TestParseAddressNamesWhatIsWrong(t *testing.T) {
	for target, want := range map[string]string{
		"https://prow.example.com/view/s3/ci/logs/nightly/42":   "only Google Cloud Storage",
		"https://prow.example.com/pr-history?org=o&repo=r&pr=1": "open one of the builds",
		"https://prow.example.com/prowjob?prowjob=abc":          "open one of the builds",
		"https://prow.example.com/":                             "expected a path like",
		"gs://ci/logs":                                          "ends before the job's name",
		"gs://ci/pr-logs/pull/org_repo/7":                       "ends before the job's name",
		"gs://ci/other/nightly/42":                              "no logs/ or pr-logs/",
		"gs://ci/logs/nightly/latest":                           "not a build's number",
	} {
		if _, err := ParseAddress(target); !errors.Is(err, ErrAddress) || !strings.Contains(err.Error(), want) {
			t.Errorf("ParseAddress(%q) fails with %v, want %q", target, err, want)
		}
	}
}

func FuzzParseAddress(f *testing.F) {
	f.Add("https://prow.example.com/view/gs/ci/pr-logs/pull/org_repo/7/e2e/42")
	f.Add("https://prow.example.com/log?job=../../logs/x&id=1")
	f.Add("gs://ci/logs/nightly/007.txt")
	f.Fuzz(func(t *testing.T, target string) {
		a, err := ParseAddress(target)
		if err != nil {
			return
		}
		if strings.Contains("/"+a.JobDir+"/", "/../") || !strings.Contains(a.JobDir, "logs/") {
			t.Errorf("%q leads to the folder %q", target, a.JobDir)
		}
		if strings.Trim(a.ID, "0123456789") != "" {
			t.Errorf("%q has the id %q", target, a.ID)
		}
	})
}
