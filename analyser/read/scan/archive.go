package scan

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path"
	"strings"

	"github.com/ci-analyser/ci-analyser/prow"
)

const (
	// MaxArchiveSize bounds an archive among a build's files.
	MaxArchiveSize = 1 << 30
	// maxRemoteZip bounds a zip file that is not on disk. A zip cannot be streamed, and
	// private text is never written to a temporary file, so it is held in memory.
	maxRemoteZip = 100 << 20
)

var (
	// ErrNested is the reason for leaving out an archive's entry that is itself an archive.
	ErrNested = errors.New("an archive inside an archive is not read; unpack the outer one")

	errLargeZip = errors.New("a zip file over 100 MiB is read only from disk; download it, or pack it as .tar.gz")
	errCutOff   = errors.New("the archive is cut off, and was read only up to there")
)

// IsArchive reports whether a file is a tar or zip archive, going by its name.
func IsArchive(name string) bool { return isTar(name) || extension(name) == ".zip" }

func isTar(name string) bool { return extension(name) == ".tar" || extension(name) == ".tgz" }

// extension returns a file's extension in lower case, looking past .gz.
func extension(name string) string {
	return path.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz"))
}

// An EntryReader is given a file of an archive. Its error ends the reading.
type EntryReader func(entry prow.File, content io.Reader) error

// Entries passes each file of the named archive to read. It leaves out folders and links.
func Entries(ctx context.Context, name string, stored io.Reader, read EntryReader) error {
	if isTar(name) {
		return tarEntries(ctx, stored, read)
	}
	archive, err := openZip(stored)
	if err != nil {
		return err
	}
	if len(archive.File) > prow.MaxFiles {
		return prow.ErrTooManyFiles
	}
	for _, entry := range archive.File {
		if !entry.Mode().IsRegular() {
			continue
		}
		content, err := entry.Open()
		if err != nil {
			return err
		}
		err = read(prow.File{Name: entry.Name, Size: entry.FileInfo().Size()}, content)
		if err := errors.Join(err, content.Close()); err != nil {
			return err
		}
	}
	return nil
}

func openZip(stored io.Reader) (*zip.Reader, error) {
	if file, onDisk := stored.(*os.File); onDisk {
		info, err := file.Stat()
		if err != nil {
			return nil, err
		}
		return zip.NewReader(file, info.Size())
	}
	content, err := io.ReadAll(io.LimitReader(stored, maxRemoteZip+1))
	if err != nil {
		return nil, err
	}
	if len(content) > maxRemoteZip {
		return nil, errLargeZip
	}
	return zip.NewReader(bytes.NewReader(content), int64(len(content)))
}

func tarEntries(ctx context.Context, stored io.Reader, read EntryReader) error {
	content, err := prow.Inflate(&storedReader{ctx: ctx, r: stored})
	if err != nil {
		return err
	}
	// Entries that are skipped get decompressed too, so the archive has a budget of its own.
	archive := tar.NewReader(budgetedReader{content, newBudget()})
	for range prow.MaxFiles + 1 {
		header, err := archive.Next()
		if err == nil && header.FileInfo().Mode().IsRegular() {
			err = read(prow.File{Name: strings.TrimPrefix(header.Name, "./"), Size: header.Size}, archive)
		}
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, io.ErrUnexpectedEOF):
			return errCutOff
		case err != nil:
			return err
		}
	}
	return prow.ErrTooManyFiles
}
