package main

import (
	"context"
	"errors"
	"io"
	"sync/atomic"
	"time"

	"github.com/ci-analyser/ci-analyser/prow"
)

var errBucketTooSlow = errors.New("the bucket is too slow, and the rest of --timeout is kept for GitHub")

// A bucketDeadline is when reading from buckets stops. Unlike a context's deadline it
// does not stop git or GitHub, so an analysis ends with what it has and the bot can act.
type bucketDeadline struct{ at atomic.Pointer[time.Time] }

// limitBuckets makes a client's buckets obey the deadline that it returns, which must be set before they are read.
func limitBuckets(client *prow.Client) *bucketDeadline {
	deadline := new(bucketDeadline)
	dial := client.Dial
	client.Dial = func(ctx context.Context, name string) (prow.Bucket, error) {
		bucket, err := dial(ctx, name)
		if err != nil {
			return nil, err
		}
		return limitedBucket{bucket, deadline}, nil
	}
	return deadline
}

// set puts the deadline at a share of the timeout after start.
func (d *bucketDeadline) set(start time.Time, timeout time.Duration, share float64) {
	d.at.Store(new(start.Add(time.Duration(share * float64(timeout)))))
}

func (d *bucketDeadline) context(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithDeadlineCause(ctx, *d.at.Load(), errBucketTooSlow)
}

// withCause replaces an error that the deadline caused by one that says so.
func withCause(ctx context.Context, err error) error {
	failed := err != nil && !errors.Is(err, io.EOF)
	if failed && errors.Is(context.Cause(ctx), errBucketTooSlow) {
		return errBucketTooSlow
	}
	return err
}

type limitedBucket struct {
	bucket   prow.Bucket
	deadline *bucketDeadline
}

func (b limitedBucket) Children(ctx context.Context, dir string, hint prow.NameHint) ([]string, error) {
	ctx, cancel := b.deadline.context(ctx)
	defer cancel()
	names, err := b.bucket.Children(ctx, dir, hint)
	return names, withCause(ctx, err)
}

func (b limitedBucket) Walk(ctx context.Context, dir string, suffixes ...string) ([]prow.File, error) {
	ctx, cancel := b.deadline.context(ctx)
	defer cancel()
	files, err := b.bucket.Walk(ctx, dir, suffixes...)
	return files, withCause(ctx, err)
}

func (b limitedBucket) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	ctx, cancel := b.deadline.context(ctx)
	file, err := b.bucket.Open(ctx, name)
	if err != nil {
		defer cancel()
		return nil, withCause(ctx, err)
	}
	return limitedFile{ctx, cancel, file}, nil
}

// A limitedFile keeps its context until it is closed.
type limitedFile struct {
	ctx    context.Context
	cancel context.CancelFunc
	file   io.ReadCloser
}

func (f limitedFile) Read(p []byte) (int, error) {
	n, err := f.file.Read(p)
	return n, withCause(f.ctx, err)
}

func (f limitedFile) Close() error {
	defer f.cancel()
	return f.file.Close()
}
