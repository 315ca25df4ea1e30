// Package prow finds the builds of Prow jobs and opens their files, in a
// storage bucket or a local folder.
//
// People paste whatever address their browser shows, so [ParseAddress] goes by
// the path alone and the pasted host is never contacted. A [Client] resolves an
// address to a [Job] and its [Build] values. A bucket is laid out like this:
//
//	logs/JOB/ID/build-log.txt                          a periodic's build
//	pr-logs/pull/ORG_REPO/NUMBER/JOB/ID/build-log.txt  a presubmit's build
//	pr-logs/directory/JOB/ID.txt                       a link to that build
package prow

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/unread"
)

// An Address names a job, or one build of it, in a bucket.
type Address struct {
	Bucket string // empty if the address does not say
	JobDir string // the folder that holds the job's builds, or links to them
	ID     string // empty for a job
	Deck   string // the origin of Prow's web pages, if the address was one
}

const (
	// periodicsDir holds a folder for each periodic and postsubmit job.
	periodicsDir = "logs/"
	// linksDir holds a folder for each presubmit, with a link to each of its builds on any pull request.
	linksDir = "pr-logs/directory/"

	// OpenShift closed its bucket to anonymous readers, and copied nothing to the new one.
	closedBucket = "test-platform-results"
	publicBucket = "test-platform-results-public"
	// Deck, but not GCS, knows the closed bucket by its first name too.
	closedBucketAlias = "origin-ci-test"
)

// deckBuckets holds where well-known installations write, for addresses without a bucket.
var deckBuckets = map[string]string{
	"https://prow.ci.openshift.org": publicBucket,
	"https://prow.k8s.io":           "kubernetes-ci-logs",
}

// routes are the paths that come before "<bucket>/<object>", longest first.
var routes = []struct {
	prefix string
	deck   bool // the route is one of Prow's own pages
}{
	{"/view/gs/", true},
	{"/view/gcs/", true},
	{"/job-history/gs/", true},
	{"/job-history/gcs/", true},
	{"/job-history/", true},
	{"/gcs/", false},
	{"/storage/browser/_details/", false},
	{"/storage/browser/", false},
	{"/download/storage/v1/b/", false},
	{"/storage/v1/b/", false},
}

// ErrAddress marks an address that names no job or build.
var ErrAddress = unread.ForGood(errors.New("not the address of a Prow job or build"))

// IsRemote reports whether target is an address rather than a local path.
func IsRemote(target string) bool { return strings.Contains(target, "://") }

// ParseAddress reads a Prow, gcsweb, Cloud Storage or gs:// address. A link to
// a file inside a build names that build.
func ParseAddress(target string) (Address, error) {
	a, err := parseAddress(strings.Trim(target, " \t\r\n<>"))
	if err != nil {
		return Address{}, fmt.Errorf("%q is %w: %w", target, ErrAddress, err)
	}
	return a, nil
}

func parseAddress(target string) (Address, error) {
	u, err := url.Parse(target)
	if err != nil {
		return Address{}, errors.Unwrap(err)
	}
	host := strings.ToLower(u.Host)
	route := path.Clean("/" + u.Path)
	deck := u.Scheme + "://" + host
	isWeb := u.Scheme == "http" || u.Scheme == "https"
	isS3Page := strings.HasPrefix(route, "/view/s3/") || strings.HasPrefix(route, "/job-history/s3/")
	switch {
	case u.Scheme == "gs":
		return locate(host+route, "")
	case !isWeb || isS3Page:
		return Address{}, errors.New("only Google Cloud Storage is supported")
	case strings.HasSuffix(host, ".storage.googleapis.com"):
		return locate(strings.TrimSuffix(host, ".storage.googleapis.com")+route, "")
	case route == "/log":
		return locate("/logs/"+u.Query().Get("job")+"/"+u.Query().Get("id"), deck)
	case strings.HasPrefix(route, "/view/prowjob/"):
		return locate("/logs/"+strings.TrimPrefix(route, "/view/prowjob/"), deck)
	case route == "/pr-history" || route == "/prowjob":
		return Address{}, errors.New("open one of the builds on that page and use its address")
	}
	for _, r := range routes {
		object, ok := strings.CutPrefix(route, r.prefix)
		if !ok {
			continue
		}
		if strings.HasSuffix(r.prefix, "/v1/b/") {
			object = strings.Replace(object, "/o/", "/", 1)
		}
		if !r.deck {
			deck = ""
		}
		object, _, _ = strings.Cut(object, ";") // the Cloud console's tab state
		return locate(object, deck)
	}
	if host == "storage.googleapis.com" || host == "storage.cloud.google.com" {
		return locate(route[1:], "")
	}
	return Address{}, errors.New("expected a path like /view/gs/BUCKET/logs/JOB/ID or /job-history/gs/BUCKET/logs/JOB")
}

// locate cuts "<bucket>/<object>" by position in Prow's layout, since pull
// request numbers and artifact folders are numeric too.
func locate(object, deck string) (Address, error) {
	bucket, rest, _ := strings.Cut(object, "/")
	if deck != "" && bucket == closedBucketAlias {
		bucket = closedBucket
	}
	parts := strings.Split(path.Clean(rest), "/")
	root := slices.IndexFunc(parts, isLayoutFolder)
	if root < 0 || parts[0] == ".." {
		return Address{}, errors.New("its path has no logs/ or pr-logs/ folder")
	}
	depth := root + jobDepth(parts[root:])
	if len(parts) < depth {
		return Address{}, errors.New("its path ends before the job's name")
	}
	a := Address{Bucket: bucket, JobDir: path.Join(parts[:depth]...), Deck: deck}
	if len(parts) == depth || parts[depth] == "latest-build.txt" {
		return a, nil
	}
	id, ok := buildID(parts[depth])
	if !ok {
		return Address{}, fmt.Errorf("%q is not a build's number", parts[depth])
	}
	a.ID = strconv.FormatUint(id, 10)
	return a, nil
}

func isLayoutFolder(name string) bool { return name == "logs" || name == "pr-logs" }

// jobDepth returns how many of parts, which start at logs or pr-logs, name the job's folder.
func jobDepth(parts []string) int {
	if parts[0] == "logs" {
		return 2
	}
	if len(parts) < 3 || parts[1] == "directory" {
		return 3
	}
	if _, isNumber := buildID(parts[2]); isNumber || parts[2] == "batch" {
		return 4 // the installation's default repository has no folder of its own
	}
	return 5
}

// buildID reads the name of a build's folder, or of a link to one.
func buildID(name string) (uint64, bool) {
	id, err := strconv.ParseUint(strings.TrimSuffix(name, ".txt"), 10, 64)
	return id, err == nil
}

// String returns the address in its gs:// form.
func (a Address) String() string { return "gs://" + path.Join(a.Bucket, a.JobDir, a.ID) }
