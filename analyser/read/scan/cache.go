package scan

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/ci-analyser/ci-analyser/prow"
)

const (
	// MaxCache is the size to which the program trims each folder of the cache.
	MaxCache = 256 << 20
	// diskBlock is the least space that a file takes.
	diskBlock = 4 << 10

	// uploadTime is how long a build's files may keep arriving after it has ended.
	uploadTime = 30 * time.Minute
	// lateUploadTime is how long to keep looking for a log that should be there and is not.
	lateUploadTime = 24 * time.Hour
)

// A Cache keeps what was learnt about finished builds, a file each. It is only
// ever a shortcut, so whatever goes wrong with it counts as a miss.
type Cache struct {
	// Dir holds what was read anonymously, so it may be shared.
	Dir string
	// PrivateDir holds what was read with credentials. If it is empty, that is not kept.
	PrivateDir string
	// DownloadDir holds files of public builds as their bucket stores them, and so not masked. It may be empty.
	DownloadDir string
	// Salt stands for all else that a result depends on: the program, its rules, the server.
	Salt string
}

// A cacheKey names one thing that is known about a build.
type cacheKey struct {
	kind string
	job  prow.Job
	id   string
}

// cached returns the stored result of read, or calls read and stores its result if it says that is final.
func cached[T any](ctx context.Context, c *Cache, e cacheKey, read func() (_ T, final bool, _ error)) (T, error) {
	path := c.path(e)
	if path == "" {
		value, _, err := read()
		return value, err
	}
	debug := func(message string, attributes ...any) {
		slog.DebugContext(ctx, message, append(attributes, "build", e.job.Location()+"/"+e.id, "part", e.kind)...)
	}
	var value T
	if load(path, &value) {
		debug("found in the cache")
		return value, nil
	}
	value, final, err := read()
	if err != nil {
		return value, err
	}
	if !final {
		debug("not cached, since the build may still be running or uploading")
	} else if err := store(path, value); err != nil {
		debug("could not write to the cache", "error", err)
	}
	return value, nil
}

// path returns the file of a key, or "" if it is not to be kept. A local build is not, since people edit those.
func (c *Cache) path(e cacheKey) string {
	if c == nil || e.job.Address().Bucket == "" {
		return ""
	}
	dir := c.Dir
	if e.job.Private() {
		dir = c.PrivateDir
	}
	if dir == "" {
		return ""
	}
	key := sha256.Sum256(fmt.Appendf(nil, "%q %s %#v %s", c.Salt, e.kind, e.job.Address(), e.id))
	return filepath.Join(dir, fmt.Sprintf("%x", key))
}

func hasEnded(b prow.Build) bool { return b.Result.Conclusive() || b.Result == prow.Aborted }

// uploadIsOver reports whether a build has all the files that it will ever have.
// Prow uploads them side by side with finished.json, so any of them can arrive later.
func uploadIsOver(b prow.Build, looksComplete bool, now time.Time) bool {
	wait := uploadTime
	if !looksComplete || b.Finished.IsZero() {
		wait = lateUploadTime
	}
	return hasEnded(b) && now.Sub(cmp.Or(b.Finished, b.Started)) > wait
}

// isArriving reports whether a build lacks files that Prow is likely to be uploading still. A pod that could not run has none.
func isArriving(b prow.Build, looksComplete bool, now time.Time) bool {
	justEnded := b.Result.Conclusive() && now.Sub(b.Finished).Abs() <= uploadTime
	return justEnded && !b.Errored && !looksComplete
}

// checksum covers a file's name as well as its payload, so that neither damage nor a misplaced file goes unnoticed.
func checksum(path string, payload []byte) []byte {
	return fmt.Appendf(nil, "%x", sha256.Sum256(append([]byte(filepath.Base(path)), payload...)))
}

// load decodes a cached file into value. The file is a line with the checksum, and then JSON.
func load(path string, value any) bool {
	content, _ := os.ReadFile(path) // a missing file fails the checksum
	sum, payload, _ := bytes.Cut(content, []byte{'\n'})
	return bytes.Equal(sum, checksum(path, payload)) && json.Unmarshal(payload, value) == nil
}

func store(path string, value any) error {
	payload, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return writeWhole(path, bytes.NewReader(fmt.Appendf(nil, "%s\n%s", checksum(path, payload), payload)))
}

// writeWhole renames a whole file into place, so that another run never sees half of one.
func writeWhole(path string, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	temporary, err := os.CreateTemp(filepath.Dir(path), "partial-")
	if err != nil {
		return err
	}
	defer os.Remove(temporary.Name())
	_, err = io.Copy(temporary, content)
	if err := errors.Join(err, temporary.Close()); err != nil {
		return err
	}
	return os.Rename(temporary.Name(), path)
}

// Trim removes the oldest files until each of the cache's folders takes at most limit bytes.
func (c *Cache) Trim(limit int64) {
	trim(c.Dir, limit)
	trim(c.PrivateDir, limit)
	trim(c.DownloadDir, limit)
}

func trim(dir string, limit int64) {
	entries, _ := os.ReadDir(dir) // a folder that cannot be read has nothing to remove
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var size int64
	for _, f := range files {
		size += max(f.Size(), diskBlock)
		if size > limit {
			_ = os.Remove(filepath.Join(dir, f.Name()))
		}
	}
}

// Store keeps a value that another package has worked out about a job, under a name. A nil Cache keeps nothing.
func (c *Cache) Store(job prow.Job, name string, value any) {
	if path := c.path(cacheKey{kind: name, job: job}); path != "" {
		if err := store(path, value); err != nil {
			slog.Debug("could not write to the cache", "error", err)
		}
	}
}

// Load decodes what [Cache.Store] kept into value, and reports whether it did.
func (c *Cache) Load(job prow.Job, name string, value any) bool {
	return load(c.path(cacheKey{kind: name, job: job}), value)
}
