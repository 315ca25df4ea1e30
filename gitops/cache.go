package gitops

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"
)

const (
	// maxUnused is how long a cached clone is kept after the last run that opened it.
	maxUnused = 14 * 24 * time.Hour
	// maxFetchTime is longer than any fetch goes without writing to its temporary pack.
	maxFetchTime = time.Hour
	// stagingPrefix starts the name of a folder in the cache where a clone is being made.
	stagingPrefix = "staging-"
)

// A cachedClone is the copy of a remote that is kept between runs, in a folder
// named after a hash of its address. Several runs may use it at once.
type cachedClone struct {
	remote remote
	git    git
}

// newCachedClone returns the remote's place in a cache folder. It creates nothing.
func newCachedClone(cacheDir string, r remote) (cachedClone, error) {
	key := r.url
	if r.blobless {
		key += " blobless"
	}
	sum := sha256.Sum256([]byte(key))
	dir, err := filepath.Abs(filepath.Join(cacheDir, fmt.Sprintf("%x.git", sum[:12])))
	return cachedClone{r, git{dir: dir}}, err
}

// cacheFor returns the remote's place in the cache that may hold it, and false if none may.
func cacheFor(opts Options, r remote) (cachedClone, bool) {
	cacheDir := opts.CacheDir
	if r.private {
		cacheDir = opts.PrivateCacheDir
	}
	// It may have been public when an earlier run cached it.
	if r.private && r.doubt == nil {
		if shared, err := newCachedClone(opts.CacheDir, r); err == nil && opts.CacheDir != "" {
			_ = os.RemoveAll(shared.git.dir)
		}
	}
	clone, err := newCachedClone(cacheDir, r)
	return clone, cacheDir != "" && err == nil
}

// refresh brings the clone up to date. If it is absent or may be damaged, it clones again.
func (c cachedClone) refresh(ctx context.Context) error {
	now := time.Now()
	if os.Chtimes(c.git.dir, now, now) == nil { // marks it as used, if it exists
		err := c.remote.update(ctx, c.git)
		if err == nil || ctx.Err() != nil || isServersFault(err) {
			return err
		}
		slog.DebugContext(ctx, "cannot update the cached clone", "error", err)
	}
	return c.replace(ctx)
}

// replace clones the remote afresh. The new clone takes the old one's name only once it is complete.
func (c cachedClone) replace(ctx context.Context) error {
	cacheDir := filepath.Dir(c.git.dir)
	if err := os.MkdirAll(cacheDir, 0o700); err != nil {
		return err
	}
	old, _ := os.Stat(c.git.dir) // nil if there is none
	staging, err := newTempFolder(cacheDir, stagingPrefix)
	if err != nil {
		return err
	}
	defer func() { _ = staging.remove() }() // what is left, a later run removes
	staged := git{dir: staging.join("new.git")}
	if err := c.remote.clone(ctx, staged); err != nil {
		return err
	}
	// Another run may have put its own new clone there meanwhile, and be reading it.
	if current, err := os.Stat(c.git.dir); err == nil && os.SameFile(old, current) {
		_ = os.Rename(c.git.dir, staging.join("old.git"))
	}
	if os.Rename(staged.dir, c.git.dir) != nil {
		return c.remote.update(ctx, c.git)
	}
	return nil
}

// tidyCache removes clones that have not been used for maxUnused, and whatever
// killed runs left. It only saves space, so a failure is logged and no more.
func tidyCache(ctx context.Context, cacheDir string) {
	if cacheDir == "" {
		return
	}
	err := errors.Join(
		removeAbandoned(cacheDir, stagingPrefix),
		removeOlderThan(cacheDir, "*.git", maxUnused),
		removeOlderThan(cacheDir, "*.git/objects/pack/tmp_*", maxFetchTime),
	)
	if err != nil {
		slog.DebugContext(ctx, "cannot tidy the cache", "error", err)
	}
}
