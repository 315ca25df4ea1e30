package scan

import (
	"archive/tar"
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/ci-analyser/ci-analyser/analyser/failure"
	"github.com/ci-analyser/ci-analyser/prow"
)

// Dumps reads the conditions in local files, folders and archives, in place.
// An archive inside an archive is reported as a gap.
func (s *Scanner) Dumps(ctx context.Context, paths []string, private bool) (Contents, error) {
	d := dumpReader{scanner: s, budget: newBudget()}
	for _, root := range paths {
		if err := d.readPath(ctx, root); err != nil {
			return Contents{}, fmt.Errorf("reading %s: %w", root, err)
		}
	}
	return d.contents(private), nil
}

// Stream reads the conditions in r.
func (s *Scanner) Stream(ctx context.Context, name string, r io.Reader) (Contents, error) {
	d := dumpReader{scanner: s, budget: newBudget()}
	err := d.readText(ctx, name, r)
	return d.contents(false), err
}

type dumpReader struct {
	scanner *Scanner
	budget  *atomic.Int64
	entries int
	files   []file
}

func (d *dumpReader) contents(private bool) Contents {
	c := d.scanner.assemble(d.files, nil, private)
	// No failure was looked for, so that no log of one turned up is no gap.
	c.Record = failure.Record{}
	for _, f := range d.files {
		c.Record.Gaps = append(c.Record.Gaps, f.gaps...)
	}
	return c
}

func (d *dumpReader) readPath(ctx context.Context, root string) error {
	info, err := os.Stat(root)
	if err != nil {
		return errors.Unwrap(err)
	}
	if !info.IsDir() {
		return d.readFile(ctx, root, filepath.Base(root))
	}
	files, err := prow.Folder(root).Walk(ctx, ".")
	for _, f := range files {
		if err == nil {
			err = d.readFile(ctx, filepath.Join(root, f.Name), f.Name)
		}
	}
	return err
}

func (d *dumpReader) readFile(ctx context.Context, location, name string) error {
	if archiveKind(name) == "zip" {
		return d.readZip(ctx, location, name)
	}
	stored, err := os.Open(location)
	if err != nil {
		return err
	}
	defer stored.Close()
	if archiveKind(name) == "tar" {
		return d.readTar(ctx, name, stored)
	}
	return d.readText(ctx, name, stored)
}

func archiveKind(name string) string {
	switch path.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz")) {
	case ".zip":
		return "zip"
	case ".tar", ".tgz":
		return "tar"
	}
	return ""
}

func (d *dumpReader) readZip(ctx context.Context, location, name string) error {
	archive, err := zip.OpenReader(location)
	if err != nil {
		return err
	}
	defer archive.Close()
	if len(archive.File) > prow.MaxFiles {
		return prow.ErrTooManyFiles
	}
	for _, entry := range archive.File {
		content, err := entry.Open()
		if err == nil {
			err = errors.Join(d.readEntry(ctx, name+"/"+entry.Name, entry.Mode(), content), content.Close())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *dumpReader) readTar(ctx context.Context, name string, stored io.Reader) error {
	content, err := prow.Inflate(&source{ctx: ctx, r: stored})
	if err != nil {
		return err
	}
	// Entries that are skipped get decompressed too, so the archive has a budget of its own.
	for archive := tar.NewReader(metered{content, newBudget()}); err == nil; {
		var header *tar.Header
		if header, err = archive.Next(); err == nil {
			err = d.readEntry(ctx, name+"/"+header.Name, header.FileInfo().Mode(), archive)
		}
	}
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		d.gap(name, "the archive is cut off, and was read only up to there")
	case !errors.Is(err, io.EOF):
		return err
	}
	return nil
}

func (d *dumpReader) readEntry(ctx context.Context, name string, mode fs.FileMode, content io.Reader) error {
	if d.entries++; d.entries > prow.MaxFiles {
		return prow.ErrTooManyFiles
	}
	switch {
	case !mode.IsRegular():
		return nil
	case archiveKind(name) != "":
		d.gap(name, "an archive inside an archive is not read; unpack the outer one")
		return nil
	}
	return d.readText(ctx, name, content)
}

func (d *dumpReader) readText(ctx context.Context, name string, r io.Reader) error {
	f, err := d.scanner.read(ctx, name, failure.Ignored, r, d.budget)
	if len(f.timelines)+len(f.gaps) > 0 {
		d.files = append(d.files, f)
	}
	if d.budget.Load() < 0 {
		return errBudget
	}
	return err
}

func (d *dumpReader) gap(name, reason string) {
	d.files = append(d.files, file{gaps: []failure.Gap{{Path: name, Reason: reason}}})
}
