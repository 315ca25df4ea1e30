// Package gcs reads Google Cloud Storage as a [prow.Bucket].
//
// It is the only importer of the storage library, which is most of the program's
// weight, and it holds that library to two rules: look for no credentials unless
// asked, since the search probes a metadata address, and never wait for ever.
package gcs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"cloud.google.com/go/storage"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/iterator"
	"google.golang.org/api/option"

	"github.com/ci-analyser/ci-analyser/prow"
)

const (
	// DefaultCredentials asks for Google's application default credentials.
	DefaultCredentials = "default"

	listTimeout = 2 * time.Minute
	readTimeout = 5 * time.Minute
	maxAttempts = 3
	// maxRequests bounds the listings and open files of the whole program.
	maxRequests = 48
)

// A Client opens buckets. It sets nothing up until the first is asked for.
type Client struct {
	connect  func() (*storage.Client, error)
	requests chan struct{}
}

// New returns a client that reads anonymously if credentials is empty, and
// otherwise with [DefaultCredentials] or the service account key at that path.
func New(credentials string) *Client {
	return &Client{
		requests: make(chan struct{}, maxRequests),
		connect: sync.OnceValues(func() (*storage.Client, error) {
			options := []option.ClientOption{option.WithScopes(storage.ScopeReadOnly)}
			switch {
			case credentials == "" || os.Getenv("STORAGE_EMULATOR_HOST") != "":
				options = append(options, option.WithoutAuthentication())
			case credentials != DefaultCredentials:
				options = append(options, option.WithAuthCredentialsFile(option.ServiceAccount, credentials))
			}
			// The client keeps its context to refresh tokens, so that must outlive any one call.
			return storage.NewClient(context.Background(), options...)
		}),
	}
}

// Bucket returns the bucket of that name, without checking that it exists.
func (c *Client) Bucket(_ context.Context, name string) (prow.Bucket, error) {
	client, err := c.connect()
	if err != nil {
		return nil, fmt.Errorf("setting up Cloud Storage; check gcs.credentials: %w", err)
	}
	return bucket{client.Bucket(name).Retryer(storage.WithMaxAttempts(maxAttempts)), c.requests}, nil
}

type bucket struct {
	handle   *storage.BucketHandle
	requests chan struct{}
}

// begin waits for a turn, then starts the clock. end gives the turn back.
func (b bucket) begin(ctx context.Context, timeout time.Duration) (_ context.Context, end func()) {
	select {
	case b.requests <- struct{}{}:
	case <-ctx.Done():
		return ctx, func() {}
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	return ctx, sync.OnceFunc(func() { cancel(); <-b.requests })
}

func (b bucket) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	ctx, end := b.begin(ctx, readTimeout)
	reader, err := b.handle.Object(name).ReadCompressed(true).NewReader(ctx)
	if err != nil {
		end()
		return nil, translate(err)
	}
	return object{reader, end}, nil
}

type object struct {
	io.ReadCloser
	end func()
}

func (o object) Close() error {
	defer o.end()
	return o.ReadCloser.Close()
}

func (b bucket) Children(ctx context.Context, dir, from string) ([]string, error) {
	query := &storage.Query{Prefix: dir + "/", Delimiter: "/"}
	if from != "" {
		query.StartOffset = query.Prefix + from
	}
	files, err := b.list(ctx, query)
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = strings.TrimSuffix(file.Name, "/")
	}
	return names, err
}

func (b bucket) Walk(ctx context.Context, dir string) ([]prow.File, error) {
	return b.list(ctx, &storage.Query{Prefix: dir + "/"})
}

func (b bucket) list(ctx context.Context, query *storage.Query) ([]prow.File, error) {
	ctx, end := b.begin(ctx, listTimeout)
	defer end()
	if err := query.SetAttrSelection([]string{"Name", "Size"}); err != nil {
		return nil, err
	}
	var files []prow.File
	for objects := b.handle.Objects(ctx, query); len(files) < prow.MaxFiles; {
		attrs, err := objects.Next()
		if errors.Is(err, iterator.Done) {
			return files, nil
		} else if err != nil {
			return nil, translate(err)
		}
		// An entry has a name or, if it is a folder, a prefix.
		files = append(files, prow.File{Name: strings.TrimPrefix(attrs.Name+attrs.Prefix, query.Prefix), Size: attrs.Size})
	}
	return files, prow.ErrTooManyFiles
}

func translate(err error) error {
	refusal, answered := errors.AsType[*googleapi.Error](err)
	switch {
	case errors.Is(err, storage.ErrObjectNotExist):
		return fs.ErrNotExist
	case errors.Is(err, storage.ErrBucketNotExist):
		return errors.New("there is no such bucket")
	case answered && (refusal.Code == http.StatusUnauthorized || refusal.Code == http.StatusForbidden):
		return fs.ErrPermission
	}
	return err
}
