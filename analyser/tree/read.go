package tree

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/ci-analyser/ci-analyser/analyser/read/scan"
	"github.com/ci-analyser/ci-analyser/analyser/read/scan/s3"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/logs"
	"github.com/ci-analyser/ci-analyser/internal/redact"
	"github.com/ci-analyser/ci-analyser/prow"
)

// Limits on one call of [Read]. A single file is downloaded up to [scan.MaxArchiveSize].
const (
	maxDownloads     = 2_000
	maxDownloadBytes = scan.MaxCache
	filesAtOnce      = 8
)

// margin is how many lines on each side of a page are masked with it. A line
// may be secret only because of those around it, as the data of a Secret is.
const margin = 300

// A Page is a run of whole lines of a file, as plain text.
type Page struct {
	// First is the number of its first line, and Last of its last.
	First, Last int
	// Unmasked is its text. Masking is slow, so this tells whether a page is worth it. It is never shown.
	Unmasked string

	previous, next string // the text of the pages beside it
	secrets        []string
	// masked gives the lines from maskedFrom up to maskedTo, which is past the last.
	masked               func(i int) string
	maskedFrom, maskedTo int
}

// Line returns the masked line with a number. It may lie a little outside the page.
func (p *Page) Line(number int) (text string, exists bool) {
	if p.masked == nil {
		before := list.Last(slices.Collect(strings.Lines(p.previous)), margin)
		after := strings.SplitAfterN(p.next, "\n", margin+1)
		var count int
		text := strings.Join(before, "") + p.Unmasked + strings.Join(after[:len(after)-1], "")
		p.masked, count = redact.ByLine(maskBrokenLines(text, p.secrets), p.secrets...)
		p.maskedFrom = p.First - len(before)
		p.maskedTo = p.maskedFrom + count
	}
	if number < p.maskedFrom || number >= p.maskedTo {
		return "", false
	}
	return p.masked(number - p.maskedFrom), true
}

// UnmaskedLines yields the number and the unmasked text of each line.
func (p *Page) UnmaskedLines() iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		number := p.First
		for line := range strings.Lines(p.Unmasked) {
			if !yield(number, line[:len(line)-1]) {
				return
			}
			number++
		}
	}
}

// Pages are the text of one file. They can be ranged over once.
type Pages = iter.Seq[*Page]

// Read returns what read makes of each text file among those found, in their order, and a sentence
// on each that was not read whole. It calls read for several files at once. It fails only if ctx ends.
func Read[T any](ctx context.Context, t *Tree, files []File, read func(File, Pages) T) (results []T, gaps []string, err error) {
	files, gaps = withinLimits(files)
	gaps = append(gaps, fetchBlobs(ctx, files)...)
	found := make([][]T, len(files))
	unread := make([][]string, len(files))
	var total atomic.Int64
	var group errgroup.Group
	group.SetLimit(filesAtOnce)
	for i, file := range files {
		readText := func(f File, stored io.Reader) error {
			return t.paginate(ctx, f, stored, &total, func(pages Pages) { found[i] = append(found[i], read(f, pages)) })
		}
		readEntry := func(entry prow.File, content io.Reader) error {
			f := t.entryOf(file, entry)
			if !Matches(file.entries, f.Path) {
				return nil
			}
			if scan.IsArchive(f.Path) {
				unread[i] = append(unread[i], f.Path+": "+scan.ErrNested.Error())
				return nil
			}
			return readText(f, content)
		}
		group.Go(func() error {
			err := file.open(ctx, func(stored io.Reader) error {
				found[i], unread[i] = nil, nil
				if file.IsArchive() {
					return scan.Entries(ctx, file.Path, stored, readEntry)
				}
				return readText(file, stored)
			})
			if err != nil {
				unread[i] = append(unread[i], file.Path+": "+reason(err))
			}
			return ctx.Err()
		})
	}
	err = group.Wait()
	return slices.Concat(found...), append(gaps, slices.Concat(unread...)...), err
}

// reason says why a file was not read. Of S3's answer, which can name an account, it gives only the kind.
func reason(err error) string {
	if text, fromS3 := s3.Reason(err); fromS3 {
		return text
	}
	return redact.String(err.Error())
}

// withinLimits keeps the first files that may be fetched in one go.
func withinLimits(files []File) (kept []File, gaps []string) {
	var downloads int
	var size int64
	var left []File
	for _, f := range files {
		fits := len(kept) < gitops.MaxSearchedFiles
		if isRemote := f.InBuild() && f.mount.build.Folder.Address().Bucket != ""; isRemote {
			fits = downloads < maxDownloads && size+f.Size <= maxDownloadBytes || downloads == 0 && f.Size <= scan.MaxArchiveSize
			if fits {
				downloads++
				size += f.Size
			}
		}
		if fits {
			kept = append(kept, f)
		} else {
			left = append(left, f)
		}
	}
	if len(left) > 0 {
		gaps = []string{fmt.Sprintf("%d of %d files, such as %s, are past the limit for one call; give a narrower path", len(left), len(files), left[0].Path)}
	}
	return kept, gaps
}

var errTooMuch = errors.New("the limit of 3 GiB of text for one call was reached here")

// paginate passes the pages of a stored file to read, unless it is binary. total counts the bytes of all files.
func (t *Tree) paginate(ctx context.Context, f File, stored io.Reader, total *atomic.Int64, read func(Pages)) error {
	content, err := scan.Text(stored)
	if err != nil {
		return err
	}
	if f.isXML() {
		content = unescapeXML(content)
	}
	const sample = 512
	text := bufio.NewReaderSize(content, sample)
	if start, err := text.Peek(sample); err != nil && !errors.Is(err, io.EOF) {
		return err
	} else if bytes.IndexByte(start, 0) >= 0 {
		return nil
	}
	read(func(yield func(*Page) bool) {
		// A page is held back until the next one, which is part of its margin, has been read.
		held := &Page{}
		wanted := true
		err = logs.Blocks(text, func(block string) bool {
			held.next = block
			wanted = held.Unmasked == "" || yield(held)
			held = &Page{First: held.Last + 1, Last: held.Last + strings.Count(block, "\n"), Unmasked: block, previous: held.Unmasked, secrets: t.scanner.Secrets()}
			return wanted && ctx.Err() == nil && total.Add(int64(len(block))) <= scan.MaxBytes
		})
		if wanted && held.Unmasked != "" {
			yield(held)
		}
	})
	if total.Load() > scan.MaxBytes {
		return errTooMuch
	}
	return err
}

// ReadOne returns what read makes of the one file at a path, and a sentence if that was not read whole.
func ReadOne[T any](ctx context.Context, t *Tree, name string, read func(File, Pages) T) (result T, gaps []string, err error) {
	name = Clean(name)
	files, err := t.Find(ctx, name)
	if err != nil {
		return result, nil, err
	}
	isWanted := func(f File) bool { return f.Path == name && !f.IsArchive() }
	if i := slices.IndexFunc(files, isWanted); i >= 0 {
		files = files[i : i+1]
	}
	isEntry := files[0].IsArchive() && isBelow(name, files[0].Path) && name != files[0].Path && !isGlob(name)
	if len(files) == 1 && (isEntry || !files[0].IsArchive()) {
		results, gaps, err := Read(ctx, t, files, read)
		switch {
		case err != nil:
			return result, nil, err
		case len(results) == 1:
			return results[0], gaps, nil
		case len(gaps) > 0:
			return result, nil, errors.New(gaps[0])
		}
	}

	listed, err := t.List(ctx, name)
	switch {
	case err != nil:
		return result, nil, err
	case len(listed) == 1 && isWanted(listed[0]):
		return result, nil, fmt.Errorf("%s is not text", name)
	}
	const shown = 5
	return result, nil, fmt.Errorf("%s is not one file. It holds %d, such as:\n%s", name, len(listed), strings.Join(pathsOf(list.First(listed, shown)), "\n"))
}
