package prow

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/internal/privacy"
	"github.com/ci-analyser/ci-analyser/internal/unread"
)

// A Job is a folder of builds.
type Job struct {
	Name    string
	address Address
	bucket  Bucket
	private privacy.Origin
}

// Location returns the job's gs:// address, or its local path.
func (j Job) Location() string { return j.location(j.address.JobDir) }

func (j Job) location(dir string) string {
	if folder, ok := j.bucket.(Folder); ok {
		return filepath.Join(string(folder), dir)
	}
	return "gs://" + path.Join(j.address.Bucket, dir)
}

// Address returns where the job is. For a local folder it has no bucket.
func (j Job) Address() Address { return j.address }

// HistoryURL returns Prow's page for the job if its host is known, and otherwise its location.
func (j Job) HistoryURL() string {
	if j.address.Deck == "" {
		return j.Location()
	}
	return j.address.Deck + "/job-history/gs/" + path.Join(j.address.Bucket, j.address.JobDir)
}

// Private returns the origin of what the job holds, which is private if it is read with credentials.
func (j Job) Private() privacy.Origin { return j.private }

// Most installations number builds with snowflakes, which hold their time of issue.
const (
	snowflakeEpoch = 1288834974657 // Unix milliseconds
	snowflakeShift = 22
	firstSnowflake = 1e18 // smaller ids are counters, and do not sort as text
)

// IssuedAt returns when a build's id was issued, or zero if the id does not say.
func IssuedAt(id string) time.Time {
	n, _ := buildID(id)
	if n < firstSnowflake {
		return time.Time{}
	}
	return time.UnixMilli(int64(n>>snowflakeShift) + snowflakeEpoch).UTC()
}

// recentSpan is how far the first listing goes back. An hourly job fills one page.
const recentSpan = 40 * 24 * time.Hour

// IDs returns the ids of builds, oldest first: all those issued after at, and at
// least want of those before it, if there are so many. A bucket lists only in
// ascending order, so it tries the recent ids first, and lists all if those are too few.
func (j Job) IDs(ctx context.Context, at time.Time, want int) ([]string, error) {
	from := firstIDAt(at.Add(-recentSpan))
	ids, err := j.listIDs(ctx, from)
	if err == nil && from != "" && !reachesBack(ids, at, want) {
		ids, err = j.listIDs(ctx, "")
	}
	if err != nil {
		return nil, err
	}
	if len(ids) == 0 {
		return nil, fmt.Errorf("%w at %s: check the job's name, which changes when its repository or branch is renamed", ErrNoBuilds, j.Location())
	}
	return ids, nil
}

// firstIDAt returns the smallest snowflake that can be issued at t, or "" if t is too early for one.
func firstIDAt(t time.Time) string {
	milliseconds := t.UnixMilli() - snowflakeEpoch
	if milliseconds <= firstSnowflake>>snowflakeShift {
		return ""
	}
	return strconv.FormatInt(milliseconds<<snowflakeShift, 10)
}

// reachesBack reports whether the sorted ids are snowflakes, at least want of them issued by at.
func reachesBack(ids []string, at time.Time, want int) bool {
	if len(ids) < max(want, 1) || IssuedAt(ids[0]).IsZero() {
		return false
	}
	return want <= 0 || !IssuedAt(ids[want-1]).After(at)
}

// ErrNoBuilds marks a job's folder that is empty or does not exist.
var ErrNoBuilds = unread.ForGood(errors.New("no builds"))

// listIDs returns the job's ids in numerical order. It may leave out those that, as text, sort before from.
func (j Job) listIDs(ctx context.Context, from string) ([]string, error) {
	names, err := j.bucket.Children(ctx, j.address.JobDir, NameHint{From: from})
	if err != nil {
		return nil, j.explain(err)
	}
	var numbers []uint64
	for _, name := range names {
		if id, ok := buildID(name); ok {
			numbers = append(numbers, id)
		}
	}
	slices.Sort(numbers)
	var ids []string
	for _, id := range slices.Compact(numbers) {
		ids = append(ids, strconv.FormatUint(id, 10))
	}
	return ids, nil
}

// Build reads one build's metadata. A finished build costs one request, and a
// folder without any metadata is still a build.
func (j Job) Build(ctx context.Context, id string) (Build, error) {
	dir, err := j.buildDir(ctx, id)
	if err != nil {
		return Build{}, err
	}
	b := Build{ID: id, Job: j.Name, Result: Unknown, Location: j.location(dir), Dir: dir, Started: IssuedAt(id)}
	found, err := b.readMetadata(ctx, j.bucket)
	if err != nil {
		return Build{}, j.explain(err)
	}
	if !found {
		names, err := j.bucket.Children(ctx, dir, NameHint{})
		if err != nil {
			return Build{}, j.explain(err)
		}
		if len(names) == 0 {
			return Build{}, j.missing(ctx, id)
		}
	}
	if b.URL == "" && j.address.Deck != "" {
		b.URL = j.address.Deck + "/view/gs/" + path.Join(j.address.Bucket, dir)
	}
	return b, nil
}

// buildDir follows the link by which a presubmit's history points to a build.
func (j Job) buildDir(ctx context.Context, id string) (string, error) {
	dir := path.Join(j.address.JobDir, id)
	if !strings.Contains(dir, linksDir) {
		return dir, nil
	}
	link, err := readSmall(ctx, j.bucket, dir+".txt")
	if errors.Is(err, fs.ErrNotExist) {
		return "", j.missing(ctx, id)
	} else if err != nil {
		return "", j.explain(err)
	}
	// Only the path is taken, so that a link cannot lead to another bucket.
	to, err := ParseAddress(string(link))
	if err != nil {
		return "", unread.ForGood(fmt.Errorf("the link %s.txt is damaged", j.location(dir)))
	}
	return path.Join(to.JobDir, to.ID), nil
}

// probe checks that the job exists and, unless id is empty, has that build.
func (j Job) probe(ctx context.Context, id string) error {
	if id == "" {
		_, err := j.IDs(ctx, time.Time{}, 1)
		return err
	}
	_, err := j.Build(ctx, id)
	return err
}

// missing returns the error for a build that is not there, saying whether it has expired.
func (j Job) missing(ctx context.Context, id string) error {
	if _, local := j.bucket.(Folder); local {
		return unread.ForGood(fmt.Errorf("the folder %s is empty", j.location(id)))
	}
	ids, err := j.IDs(ctx, time.Time{}, 1)
	if err != nil {
		return err
	}
	wanted, _ := buildID(id)
	if oldest, _ := buildID(ids[0]); wanted < oldest {
		return unread.ForGood(fmt.Errorf("build %s has expired: the oldest that %s still holds is %s", id, j.Location(), ids[0]))
	}
	return unread.ForGood(fmt.Errorf("%s has no build %s: it has expired, or the number is wrong; the newest is %s", j.Location(), id, ids[len(ids)-1]))
}

// explain adds the job's address to a bucket's error and, to a refusal, what to do about it.
func (j Job) explain(err error) error {
	switch {
	case j.address.Bucket == "" || !errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("reading %s: %w", j.Location(), err)
	case j.private == privacy.Private:
		return fmt.Errorf("bucket %s refuses the account in gcs.credentials, which needs the Storage Object Viewer role: %w", j.address.Bucket, fs.ErrPermission)
	}
	advice := "to read it with an account, set gcs.credentials in the configuration"
	if j.address.Bucket == closedBucket {
		moved := j.address
		moved.Bucket = publicBucket
		advice += ". Its builds were not copied, but the job's newer ones are at " + moved.String()
	}
	return fmt.Errorf("bucket %s is closed to anonymous readers (%w): %s", j.address.Bucket, fs.ErrPermission, advice)
}
