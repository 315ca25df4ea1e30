package prow

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/ci-analyser/ci-analyser/internal/privacy"
)

// A Client resolves addresses and local paths.
type Client struct {
	// Dial returns the bucket of that name.
	Dial func(ctx context.Context, bucket string) (Bucket, error)
	// Buckets are tried in turn for an address that names none.
	Buckets []string
	// Private says that Dial uses credentials, so what it reads is not for publishing.
	Private privacy.Origin
}

// Resolve returns the job that target names and, if it names a build, its id.
// A target that names its bucket and folder costs no request.
func (c *Client) Resolve(ctx context.Context, target string) (Job, string, error) {
	if !IsRemote(target) {
		return resolveFolder(target)
	}
	address, err := ParseAddress(target)
	if err != nil {
		return Job{}, "", err
	}
	if address.Bucket == "" {
		return c.search(ctx, address)
	}
	job, err := c.job(ctx, address)
	return job, address.ID, err
}

func (c *Client) job(ctx context.Context, a Address) (Job, error) {
	bucket, err := c.Dial(ctx, a.Bucket)
	a.ID = ""
	return Job{Name: path.Base(a.JobDir), address: a, bucket: bucket, private: c.Private}, err
}

// search finds the bucket of an address that has only a job's name and an id.
func (c *Client) search(ctx context.Context, a Address) (Job, string, error) {
	name := path.Base(a.JobDir)
	buckets := slices.Clone(c.Buckets)
	if known, ok := deckBuckets[a.Deck]; ok {
		buckets = append(buckets, known)
	}
	if len(buckets) == 0 {
		return Job{}, "", fmt.Errorf("%w, since it names no bucket: use the build's /view/gs/ address, or configure a job in its bucket", ErrAddress)
	}
	var failures []error
	for _, bucket := range buckets {
		for _, dir := range []string{periodicsDir + name, linksDir + name} {
			job, err := c.job(ctx, Address{Bucket: bucket, JobDir: dir, Deck: a.Deck})
			if err == nil {
				err = job.probe(ctx, a.ID)
			}
			if err == nil {
				return job, a.ID, nil
			}
			failures = append(failures, err)
		}
	}
	return Job{}, "", failures[0]
}

// resolveFolder resolves a local path. A folder is a job's if it holds numbered
// folders and none of a build's own files; any other is a build's.
func resolveFolder(target string) (Job, string, error) {
	dir, err := filepath.Abs(target)
	if err != nil {
		return Job{}, "", err
	}
	entries, err := os.ReadDir(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Job{}, "", fmt.Errorf("%q is %w, nor a folder; an address starts with https:// or gs://", target, ErrAddress)
	case errors.Is(err, syscall.ENOTDIR):
		return Job{}, "", fmt.Errorf("%q is %w, but a file; give the folder of its build", target, ErrAddress)
	case err != nil:
		return Job{}, "", fmt.Errorf("reading the folder of a build or a job: %w", err)
	}
	if !slices.ContainsFunc(entries, belongsToBuild) && slices.ContainsFunc(entries, isBuild) {
		return folderJob(dir), "", nil
	}
	return folderJob(filepath.Dir(dir)), filepath.Base(dir), nil
}

// HoldsBuilds reports whether a local folder looks like a build's or a job's.
func HoldsBuilds(dir string) bool {
	entries, _ := os.ReadDir(dir)
	return slices.ContainsFunc(entries, belongsToBuild) || slices.ContainsFunc(entries, isBuild)
}

func isBuild(entry fs.DirEntry) bool {
	_, numbered := buildID(entry.Name())
	return numbered && !entry.Type().IsRegular()
}

func belongsToBuild(entry fs.DirEntry) bool {
	return slices.Contains([]string{"artifacts", "build-log.txt", "build-log.txt.gz", "prowjob.json", "started.json", "finished.json"}, strings.ToLower(entry.Name()))
}

func folderJob(dir string) Job {
	return Job{Name: filepath.Base(dir), address: Address{JobDir: "."}, bucket: Folder(dir)}
}
