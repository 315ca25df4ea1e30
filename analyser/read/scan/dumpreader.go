package scan

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/analyser/read/pods"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/prow"
)

const (
	// maxPreviousLogs bounds the containers of one dump whose last errors are kept.
	maxPreviousLogs = 10_000
	// maxUnmergedPods bounds the pods of one dump, in which each can appear twice.
	maxUnmergedPods = 2 * (pods.MaxPods + 1)

	listTooLarge = "a list of resources over 64 MiB is not read"
	doesNotParse = "some of its resources do not parse, and were left out"
)

// A dumpReader collects the conditions and the failing pods in one cluster dump, file by file.
type dumpReader struct {
	scanner *Scanner
	budget  *byteBudget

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

// readStream reads an archive or a single file, as its name says.
func (d *dumpReader) readStream(ctx context.Context, name string, stored io.Reader) error {
	if !IsArchive(name) {
		return d.readFile(ctx, name, stored)
	}
	err := Entries(ctx, name, stored, func(entry prow.File, content io.Reader) error {
		if IsArchive(entry.Name) {
			d.addGap(name+"/"+entry.Name, ErrNested.Error())
			return nil
		}
		return d.readFile(ctx, name+"/"+entry.Name, content)
	})
	if errors.Is(err, errCutOff) {
		d.addGap(name, errCutOff.Error())
		return nil
	}
	return err
}

// readFile reads a file that is no archive, for its conditions and for what it says of pods.
func (d *dumpReader) readFile(ctx context.Context, name string, stored io.Reader) error {
	d.copied.reset(podBytes(name))
	copies := []io.Writer{&d.copied}
	text := pods.NewTextReader(name)
	if podBytes(name) == 0 {
		copies = append(copies, text)
	}
	// A dump is no part of the build's output, so the reader of failures ignores it.
	f, err := d.scanner.read(ctx, name, failure.Ignored, stored, d.budget, copies...)
	if err != nil {
		return err
	}
	d.found.add(dump{files: 1, timelines: f.timelines, warnings: text.Warnings(), gaps: f.gaps})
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

// notePods takes the failing pods and the warnings from the manifest just copied, or the last error from the log.
func (d *dumpReader) notePods(name string) {
	content, whole := d.copied.tail()
	switch {
	case pods.IsPreviousLog(name):
		if line := pods.LastError(content); line != "" && len(d.lastErrors) < maxPreviousLogs {
			d.lastErrors[name] = line
		}
	case !pods.IsManifest(name):
	case whole:
		d.found.add(readManifest(name, content))
		d.found.pods = list.First(d.found.pods, maxUnmergedPods)
	case pods.IsList(name), pods.MayHoldWarnings(name):
		d.addGap(name, listTooLarge)
	}
}

// readManifest returns the failing pods and the warnings in a YAML or JSON file. Damage is a gap
// only in a file that is named for those: any other may be a template, or just mention a pod.
func readManifest(name string, content []byte) dump {
	failing, podsDamaged := pods.Read(name, content)
	warnings, warningsDamaged := pods.ReadWarnings(name, content)
	found := dump{pods: failing, warnings: warnings}
	isNamedForPods := pods.IsList(name) || pods.IsSingle(name)
	if podsDamaged && isNamedForPods || warningsDamaged && pods.MayHoldWarnings(name) {
		found.gaps = []failure.Gap{{Path: name, Reason: doesNotParse}}
	}
	return found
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

// readPath reads a local file, or every file below a local folder.
func (d *dumpReader) readPath(ctx context.Context, root string) error {
	info, err := os.Stat(root)
	if err != nil {
		return errors.Unwrap(err) // the caller names the path
	}
	if !info.IsDir() {
		return d.readLocalFile(ctx, root, filepath.Base(root))
	}
	files, err := prow.Folder(root).Walk(ctx, ".")
	if err != nil {
		return err
	}
	for _, f := range files {
		if err := d.readLocalFile(ctx, filepath.Join(root, f.Name), f.Name); err != nil {
			return err
		}
	}
	return nil
}

// readLocalFile reads the file at location, and calls it name in what it finds.
func (d *dumpReader) readLocalFile(ctx context.Context, location, name string) error {
	stored, err := os.Open(location)
	if err != nil {
		return err
	}
	defer stored.Close()
	return d.readStream(ctx, name, stored)
}
