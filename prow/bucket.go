package prow

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/ci-analyser/ci-analyser/internal/logs"
	"github.com/ci-analyser/ci-analyser/internal/retry"
	"github.com/ci-analyser/ci-analyser/internal/unread"
)

// MaxFiles is the most entries that one listing returns.
const MaxFiles = 200_000

// ErrTooManyFiles accompanies the first [MaxFiles] entries of a longer listing.
var ErrTooManyFiles = unread.ForGood(errors.New("more than 200,000 files"))

// A Bucket holds Prow's files. It reports a missing file as [fs.ErrNotExist] and
// a refusal as [fs.ErrPermission]; a folder that does not exist is empty.
type Bucket interface {
	// Open returns a file's bytes as stored.
	Open(ctx context.Context, name string) (io.ReadCloser, error)
	// Children returns the names of the files and folders in dir.
	Children(ctx context.Context, dir string, hint NameHint) ([]string, error)
	// Walk returns the files below dir, named relative to it. Given suffixes, it
	// may leave out the files whose names end in none of them.
	Walk(ctx context.Context, dir string, suffixes ...string) ([]File, error)
}

// A NameHint says which names are wanted, so that a remote bucket can send fewer.
// A bucket is free to ignore it.
type NameHint struct {
	Prefix string // only names that start with this
	From   string // only names that do not sort before this
}

// A File is an entry of a bucket. Size is as stored, so perhaps compressed.
type File struct {
	Name string
	Size int64
}

// A Folder is a local directory, read as a [Bucket].
type Folder string

// Open implements [Bucket].
func (f Folder) Open(_ context.Context, name string) (io.ReadCloser, error) {
	return os.DirFS(string(f)).Open(name)
}

// Children implements [Bucket].
func (f Folder) Children(_ context.Context, dir string, _ NameHint) ([]string, error) {
	entries, err := fs.ReadDir(os.DirFS(string(f)), dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, err
}

// Walk implements [Bucket]. It follows no link, since a downloaded build could
// point one at any file of the user's.
func (f Folder) Walk(ctx context.Context, dir string, _ ...string) ([]File, error) {
	var files []File
	err := fs.WalkDir(os.DirFS(string(f)), dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return errors.Join(err, ctx.Err())
		}
		if len(files) == MaxFiles {
			return ErrTooManyFiles
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		files = append(files, File{Name: strings.TrimPrefix(name, path.Clean(dir)+"/"), Size: info.Size()})
		return nil
	})
	return files, err
}

// Inflate returns r's content, decompressed if it is gzip. It goes by the bytes,
// because Prow stores gzip under plain names and strips .gz from others.
func Inflate(r io.Reader) (io.Reader, error) {
	buffered := bufio.NewReaderSize(r, 32<<10)
	magic, err := buffered.Peek(2)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		return gzip.NewReader(buffered)
	}
	return buffered, nil
}

// maxMetadata bounds the JSON files and links that are read whole.
const maxMetadata = 16 << 20

// readSmall returns a file's text, up to [maxMetadata] bytes of it. Of a damaged file it returns what can be read.
func readSmall(ctx context.Context, bucket Bucket, name string) ([]byte, error) {
	var text []byte
	err := download(ctx, bucket, name, func(stored io.Reader) error {
		content, err := Inflate(stored)
		if err == nil {
			text, err = io.ReadAll(io.LimitReader(logs.Text(content), maxMetadata))
		}
		if retry.IsDownloadError(err) {
			return err
		}
		return nil
	})
	return text, err
}

func download(ctx context.Context, bucket Bucket, name string, read func(io.Reader) error) error {
	open := func() (io.ReadCloser, error) { return bucket.Open(ctx, name) }
	return retry.Download(ctx, open, read)
}
