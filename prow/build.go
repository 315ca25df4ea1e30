package prow

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/internal/privacy"
)

// A Result is how a build ended.
type Result string

// The results. A pod that could not run is a Failure, with [Build.Errored] set.
const (
	Success Result = "success"
	Failure Result = "failure"
	Aborted Result = "aborted"
	Pending Result = "pending"
	Unknown Result = "unknown"
)

// Conclusive reports whether the build passed or failed.
func (r Result) Conclusive() bool { return r == Success || r == Failure }

// A Build is what Prow recorded about one run of a job.
type Build struct {
	ID       string    `json:"id" privacy:"own,exact"`
	Job      string    `json:"job" privacy:"own,exact"`
	Result   Result    `json:"result"`
	Started  time.Time `json:"started,omitzero"`
	Finished time.Time `json:"finished,omitzero"`
	// Errored says that Prow could not run the pod, for the reason in Description.
	Errored     bool   `json:"errored,omitempty"`
	Description string `json:"description,omitempty"`

	// Repository and Branch are the first that the job names.
	Repository string `json:"repository,omitempty" privacy:"own"`
	Branch     string `json:"branch,omitempty" privacy:"own"`
	// Presubmit says that the build tested unmerged code: PullRequest at PullHead, if known.
	Presubmit   bool   `json:"presubmit,omitempty"`
	PullRequest int    `json:"pull_request,omitempty"`
	PullHead    string `json:"pull_head,omitempty" privacy:"own,exact"`
	// Checkouts are the commits that the metadata records, best evidence first.
	Checkouts []Checkout `json:"checkouts,omitempty"`

	URL      string `json:"url,omitempty" privacy:"own,exact"` // Prow's page
	Location string `json:"location" privacy:"own,exact"`      // a gs:// address or a local path
	Dir      string `json:"dir" privacy:"own,exact"`           // within the bucket
}

// A Checkout is a commit that a build used, and where that is written. Commit is
// empty only if Other is set, for a repository that a log names without one.
type Checkout struct {
	Repository string `json:"repository,omitempty"`
	Commit     string `json:"commit" privacy:"own"`
	Branch     string `json:"branch,omitempty"`
	Path       string `json:"path" privacy:"path"`
	Line       int    `json:"line,omitempty"`
	// Other says that it is known not to be of the repository that the job deploys.
	Other bool `json:"other,omitempty"`
}

// Files lists the files of one of the job's builds. Given suffixes, it may leave
// out the files whose names end in none of them.
func (j Job) Files(ctx context.Context, b Build, suffixes ...string) ([]File, error) {
	files, err := j.bucket.Walk(ctx, b.Dir, suffixes...)
	if err != nil {
		return files, j.explain(err)
	}
	return files, nil
}

// Read passes the bytes of a build's file to read, as stored; see [Inflate]. If
// the download breaks off and read returns that error, read is called afresh.
func (j Job) Read(ctx context.Context, b Build, name string, read func(stored io.Reader) error) error {
	return download(ctx, j.bucket, path.Join(b.Dir, name), read)
}

// ShortName returns a job's name without the repository and branch, if they are this build's.
func (b Build) ShortName(job string) string {
	_, short, _ := strings.Cut(job, strings.ReplaceAll(b.Repository, "/", "-")+"-"+b.Branch+"-")
	return cmp.Or(short, job)
}

// Link returns the web address of the build, or "" if it has none.
func (b Build) Link() string {
	if object, remote := strings.CutPrefix(b.Location, "gs://"); remote && b.URL == "" {
		return "https://console.cloud.google.com/storage/browser/" + object
	}
	return b.URL
}

// FileLink returns the web address of one of the build's files, or "" if it has
// none. Prow's page can point to a line only in the console log.
func (b Build) FileLink(name string, line int, private privacy.Origin) string {
	if name == "build-log.txt" && b.URL != "" && line > 0 {
		return fmt.Sprintf("%s#1:build-log.txt%%3A%d", b.URL, line)
	}
	object, remote := strings.CutPrefix(b.Location, "gs://")
	if !remote {
		// A downloaded build's prowjob.json still says where it came from.
		_, object, remote = strings.Cut(b.URL, "/view/gs/")
	}
	if !remote {
		return ""
	}
	link := url.URL{Scheme: "https", Host: "storage.googleapis.com", Path: path.Join(object, name)}
	if private {
		link.Host = "storage.cloud.google.com" // asks the browser to sign in
	}
	return link.String()
}
