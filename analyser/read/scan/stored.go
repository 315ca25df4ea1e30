package scan

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/ci-analyser/ci-analyser/internal/privacy"
	"github.com/ci-analyser/ci-analyser/prow"
)

// Files lists all of a build's files, or the first [prow.MaxFiles] of them.
func (s *Scanner) Files(ctx context.Context, job prow.Job, build prow.Build) ([]prow.File, error) {
	return cached(ctx, s.cache, cacheKey{"files", job, build.ID}, func() ([]prow.File, bool, error) {
		listed, _, err := listFiles(ctx, job, build, nil)
		return listed, uploadIsOver(build, false, time.Now()), err
	})
}

// ReadStored is [prow.Job.Read] through the cache. The bytes are not masked, so the
// cache keeps only those that anybody can download.
func (s *Scanner) ReadStored(ctx context.Context, job prow.Job, build prow.Build, file prow.File, read func(stored io.Reader) error) error {
	path := s.cache.path(cacheKey{fmt.Sprintf("file %q %d", file.Name, file.Size), job, build.ID})
	if path == "" || s.cache.DownloadDir == "" || job.Private() == privacy.Private || file.Size > MaxCache {
		return job.Read(ctx, build, file.Name, read)
	}
	path = filepath.Join(s.cache.DownloadDir, filepath.Base(path))
	if info, err := os.Stat(path); err != nil || info.Size() != file.Size {
		err := job.Read(ctx, build, file.Name, func(stored io.Reader) error { return writeWhole(path, stored) })
		if _, cannotWrite := errors.AsType[*os.PathError](err); err != nil && !cannotWrite {
			return err
		}
	}
	kept, err := os.Open(path)
	if err != nil {
		return job.Read(ctx, build, file.Name, read)
	}
	defer kept.Close()
	return read(kept)
}

// ReadS3 passes the bytes of a dump on S3 to read. Check [Scanner.MayReadDump] first, unless the user gave the address.
func (s *Scanner) ReadS3(ctx context.Context, address string, read func(stored io.Reader) error) error {
	return s.s3.Read(ctx, address, read)
}

// IsNoise reports whether the rules count a message as noise.
func (s *Scanner) IsNoise(message string) bool { return s.rules.IsNoise(message) }

// Secrets returns the values that are masked wherever they appear.
func (s *Scanner) Secrets() []string { return s.secrets }
