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
	"slices"
	"strings"
	"sync"
	"time"

	"cloud.google.com/go/storage"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/iterator"
	"google.golang.org/api/option"
	htransport "google.golang.org/api/transport/http"

	"github.com/ci-analyser/ci-analyser/internal/retry"
	"github.com/ci-analyser/ci-analyser/internal/unread"
	"github.com/ci-analyser/ci-analyser/prow"
)

const (
	// DefaultCredentials asks for Google's application default credentials.
	DefaultCredentials = "default"

	// Google's APIs compress a listing only for a user agent that holds "gzip".
	userAgent = "ci-analyser (gzip)"

	listTimeout = 2 * time.Minute
	readTimeout = 5 * time.Minute
	maxAttempts = 3
	// maxRequests bounds the listings and open files of the whole program.
	maxRequests = 48
)

// A Client opens buckets. It sets nothing up until the first is asked for.
type Client struct {
	connect  func() (*storage.Client, error)
	requests chan struct{} // a semaphore
}

// New returns a client that reads anonymously if credentials is empty, and
// otherwise with [DefaultCredentials] or the service account key at that path.
func New(credentials string) *Client { return newClient(credentials, retry.StallTimeout) }

func newClient(credentials string, stall time.Duration) *Client {
	return &Client{
		connect:  sync.OnceValues(func() (*storage.Client, error) { return connect(credentials, stall) }),
		requests: make(chan struct{}, maxRequests),
	}
}

func connect(credentials string, stall time.Duration) (*storage.Client, error) {
	// The client keeps its context to refresh tokens, so that must outlive any one call.
	ctx := context.Background()
	options := []option.ClientOption{option.WithScopes(storage.ScopeReadOnly), option.WithUserAgent(userAgent), option.WithTelemetryDisabled()}
	switch {
	case credentials == "" || os.Getenv("STORAGE_EMULATOR_HOST") != "":
		options = append(options, option.WithoutAuthentication())
	case credentials != DefaultCredentials:
		options = append(options, option.WithAuthCredentialsFile(option.ServiceAccount, credentials))
	}
	transport, err := htransport.NewTransport(ctx, retry.Downloads(http.DefaultTransport.(*http.Transport), stall), options...)
	if err != nil {
		return nil, err
	}
	// The transport signs the requests, so the library must not look for credentials again.
	return storage.NewClient(ctx, option.WithHTTPClient(&http.Client{Transport: transport}), option.WithoutAuthentication())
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

// begin waits until fewer than maxRequests are under way, and returns a context that
// times out from then on. Call end when the request is over.
func (b bucket) begin(ctx context.Context, timeout time.Duration) (_ context.Context, end func()) {
	select {
	case b.requests <- struct{}{}:
	case <-ctx.Done():
		return ctx, func() {}
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	return ctx, sync.OnceFunc(func() {
		cancel()
		<-b.requests
	})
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

// An object is an open file, which counts as a request until it is closed.
type object struct {
	io.ReadCloser
	end func()
}

func (o object) Close() error {
	defer o.end()
	return o.ReadCloser.Close()
}

func (b bucket) Children(ctx context.Context, dir string, hint prow.NameHint) ([]string, error) {
	query := &storage.Query{Prefix: dir + "/" + hint.Prefix, Delimiter: "/"}
	if hint.From != "" {
		query.StartOffset = dir + "/" + hint.From
	}
	files, err := b.list(ctx, dir, query, "Name")
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = strings.TrimSuffix(file.Name, "/")
	}
	return names, err
}

func (b bucket) Walk(ctx context.Context, dir string, suffixes ...string) ([]prow.File, error) {
	return b.list(ctx, dir, &storage.Query{Prefix: dir + "/", MatchGlob: suffixGlob(suffixes)}, "Name", "Size")
}

// suffixGlob returns a pattern such as "**/{*.xml,*.XML}", or "" for no suffixes.
// GCS minds letter case, so each suffix is also given in lower and in upper case.
func suffixGlob(suffixes []string) string {
	if len(suffixes) == 0 {
		return ""
	}
	var patterns []string
	for _, suffix := range suffixes {
		patterns = append(patterns, "*"+suffix, "*"+strings.ToLower(suffix), "*"+strings.ToUpper(suffix))
	}
	slices.Sort(patterns)
	return "**/{" + strings.Join(slices.Compact(patterns), ",") + "}"
}

// list returns the entries that query finds, named relative to dir, with only the given fields.
func (b bucket) list(ctx context.Context, dir string, query *storage.Query, fields ...string) ([]prow.File, error) {
	ctx, end := b.begin(ctx, listTimeout)
	defer end()
	query.Projection = storage.ProjectionNoACL
	if err := query.SetAttrSelection(fields); err != nil {
		return nil, err
	}
	objects := b.handle.Objects(ctx, query)
	var files []prow.File
	for len(files) < prow.MaxFiles {
		attrs, err := objects.Next()
		if errors.Is(err, iterator.Done) {
			return files, nil
		} else if err != nil {
			return nil, translate(err)
		}
		// An entry has a name or, if it is a folder, a prefix.
		files = append(files, prow.File{Name: strings.TrimPrefix(attrs.Name+attrs.Prefix, dir+"/"), Size: attrs.Size})
	}
	return files, prow.ErrTooManyFiles
}

// translate turns the library's errors into those of [prow.Bucket].
func translate(err error) error {
	refusal, answered := errors.AsType[*googleapi.Error](err)
	switch {
	case errors.Is(err, storage.ErrObjectNotExist):
		return fs.ErrNotExist
	case errors.Is(err, storage.ErrBucketNotExist):
		return unread.ForGood(errors.New("there is no such bucket"))
	case answered && (refusal.Code == http.StatusUnauthorized || refusal.Code == http.StatusForbidden):
		return fs.ErrPermission
	case answered && !retry.IsTemporary(refusal.Code):
		return unread.ForGood(err)
	}
	return err
}
