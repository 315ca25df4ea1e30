package scan

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/analyser/read/pods"
	"github.com/ci-analyser/ci-analyser/prow"
)

const (
	// maxRemoteZip bounds a zip file that is not on disk. A zip cannot be streamed, and
	// private text is never written to a temporary file, so it is held in memory.
	maxRemoteZip = 100 << 20
	// maxPreviousLogs bounds the containers of one dump whose last errors are kept.
	maxPreviousLogs = 10_000
	// maxUnmergedPods bounds the pods of one dump, in which each can appear twice.
	maxUnmergedPods = 2 * (pods.MaxPods + 1)

	podListTooLarge = "a list of pods over 64 MiB is not read"
)

var errLargeZip = errors.New("a zip file over 100 MiB is read only from disk; download it, or pack it as .tar.gz")

// A dumpReader collects the conditions and the failing pods in one cluster dump, file by file.
type dumpReader struct {
	scanner *Scanner
	budget  *byteBudget
	entries int

	found dump
	// lastErrors holds the last error of each previous log, by its path. In an
	// archive, a log can come before the manifest that says whether it matters.
	lastErrors map[string]string
	// copied is the buffer for what is kept of the current file.
	copied tailBuffer
}

func (s *Scanner) newDumpReader(budget *byteBudget) *dumpReader {
	return &dumpReader{scanner: s, budget: budget, lastErrors: map[string]string{}}
}

// close returns what was found, with each crashing pod's last error taken from its log.
func (d *dumpReader) close() dump {
	logs := slices.Sorted(maps.Keys(d.lastErrors))
	for i, pod := range d.found.pods {
		if at := slices.IndexFunc(logs, pod.WantsLog); at >= 0 {
			d.found.pods[i].LastError = d.lastErrors[logs[at]]
		}
	}
	return d.found
}

func isZip(name string) bool { return extension(name) == ".zip" }

func isTar(name string) bool { return extension(name) == ".tar" || extension(name) == ".tgz" }

// extension returns a file's extension in lower case, looking past .gz.
func extension(name string) string {
	return path.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz"))
}

// readStream reads an archive or a single file, as its name says.
func (d *dumpReader) readStream(ctx context.Context, name string, stored io.Reader) error {
	switch {
	case isTar(name):
		return d.readTar(ctx, name, stored)
	case isZip(name):
		content, err := io.ReadAll(io.LimitReader(stored, maxRemoteZip+1))
		if err != nil {
			return err
		}
		if len(content) > maxRemoteZip {
			return errLargeZip
		}
		return d.readZip(ctx, name, bytes.NewReader(content), int64(len(content)))
	}
	return d.readFile(ctx, name, stored)
}

func (d *dumpReader) readZip(ctx context.Context, name string, stored io.ReaderAt, size int64) error {
	archive, err := zip.NewReader(stored, size)
	if err != nil {
		return err
	}
	if len(archive.File) > prow.MaxFiles {
		return prow.ErrTooManyFiles
	}
	for _, entry := range archive.File {
		content, err := entry.Open()
		if err != nil {
			return err
		}
		err = d.readEntry(ctx, name+"/"+entry.Name, entry.Mode(), content)
		if err := errors.Join(err, content.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (d *dumpReader) readTar(ctx context.Context, name string, stored io.Reader) error {
	content, err := prow.Inflate(&storedReader{ctx: ctx, r: stored})
	if err != nil {
		return err
	}
	// Entries that are skipped get decompressed too, so the archive has a budget of its own.
	archive := tar.NewReader(budgetedReader{content, newBudget()})
	for {
		header, err := archive.Next()
		if err == nil {
			err = d.readEntry(ctx, name+"/"+strings.TrimPrefix(header.Name, "./"), header.FileInfo().Mode(), archive)
		}
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, io.ErrUnexpectedEOF):
			d.addGap(name, "the archive is cut off, and was read only up to there")
			return nil
		case err != nil:
			return err
		}
	}
}

// readEntry reads one entry of an archive, if it is a file.
func (d *dumpReader) readEntry(ctx context.Context, name string, mode fs.FileMode, content io.Reader) error {
	d.entries++
	switch {
	case d.entries > prow.MaxFiles:
		return prow.ErrTooManyFiles
	case !mode.IsRegular():
		return nil
	case isTar(name) || isZip(name):
		d.addGap(name, "an archive inside an archive is not read; unpack the outer one")
		return nil
	}
	return d.readFile(ctx, name, content)
}

// readFile reads a file that is no archive, for its conditions and for what it says of pods.
func (d *dumpReader) readFile(ctx context.Context, name string, stored io.Reader) error {
	d.copied.reset(podBytes(name))
	// A dump is no part of the build's output, so the reader of failures ignores it.
	f, err := d.scanner.read(ctx, name, failure.Ignored, stored, d.budget, &d.copied)
	if err != nil {
		return err
	}
	d.found.add(dump{timelines: f.timelines, gaps: f.gaps})
	if d.budget.Load() < 0 {
		return errBudget
	}
	d.notePods(name)
	return nil
}

// podBytes returns how much of a file's end is needed to learn about pods from it.
func podBytes(name string) int {
	switch {
	case pods.IsPreviousLog(name):
		return pods.LogTail
	case pods.IsManifest(name):
		return pods.MaxFile
	}
	return 0
}

// notePods takes the failing pods from the manifest just copied, or the last error from the log.
func (d *dumpReader) notePods(name string) {
	content, whole := d.copied.tail()
	switch {
	case pods.IsPreviousLog(name):
		if line := pods.LastError(content); line != "" && len(d.lastErrors) < maxPreviousLogs {
			d.lastErrors[name] = line
		}
	case !pods.IsManifest(name):
	case whole:
		if len(d.found.pods) < maxUnmergedPods {
			d.found.pods = append(d.found.pods, pods.Read(name, content)...)
		}
	case pods.IsList(name):
		d.addGap(name, podListTooLarge)
	}
}

func (d *dumpReader) addGap(name, reason string) {
	d.found.gaps = append(d.found.gaps, failure.Gap{Path: name, Reason: reason})
}

// A tailBuffer is a writer that keeps the last limit bytes written to it.
type tailBuffer struct {
	limit   int
	buf     []byte
	dropped bool
}

func (b *tailBuffer) reset(limit int) { *b = tailBuffer{limit: limit, buf: b.buf[:0]} }

func (b *tailBuffer) Write(p []byte) (int, error) {
	if b.limit == 0 {
		return len(p), nil
	}
	// Dropping a quarter of the limit at a time keeps the copying linear.
	if len(b.buf) > b.limit+b.limit/4 {
		b.buf = b.buf[:copy(b.buf, b.buf[len(b.buf)-b.limit:])]
		b.dropped = true
	}
	b.buf = append(b.buf, p...)
	return len(p), nil
}

// tail returns the whole lines that were kept, and whether they are all that were written.
func (b *tailBuffer) tail() (content []byte, whole bool) {
	if len(b.buf) <= b.limit && !b.dropped {
		return b.buf, true
	}
	_, content, _ = bytes.Cut(b.buf[len(b.buf)-b.limit:], []byte("\n"))
	return content, false
}
