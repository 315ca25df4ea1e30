package scan

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/ci-analyser/ci-analyser/analyser/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/failure"
	"github.com/ci-analyser/ci-analyser/internal/logs"
	"github.com/ci-analyser/ci-analyser/prow"
)

const (
	// MaxBytes is how much is read of one build or one set of dumps, after decompression.
	MaxBytes = 3 << 30
	// blockSize is the unit in which decompression hands text to scanning.
	blockSize = 256 << 10
)

var errBudget = errors.New("the limit of 3 GiB of text was reached here")

// file is what one file says.
type file struct {
	failures  []failure.File // none or one
	timelines []conditions.Timeline
	marks     []mark
	gaps      []failure.Gap
}

// read scans a file for everything at once. Damaged content is a gap; only the
// source's own failure is an error.
func (s *Scanner) read(ctx context.Context, name string, role failure.Role, stored io.Reader, budget *atomic.Int64) (file, error) {
	var (
		f       file
		log     *failure.Log
		states  = conditions.NewReader(name)
		commits = &markReader{markers: s.markers, path: name}
		scanner = logs.NewScanner(s.sieve, nil, states)
	)
	switch {
	case role.IsLog():
		log = s.rules.NewLog(name)
		scanner = logs.NewScanner(s.sieve, log, states, commits)
	case role == failure.StepGraph:
		scanner = logs.NewScanner(s.sieve) // its manifests are ci-operator's own pods
	}

	source := &source{ctx: ctx, r: stored}
	text, decompressed := readAhead(source, budget)
	if role != failure.Ignored && !role.IsLog() {
		f.failures = append(f.failures, s.rules.Read(name, bufio.NewReader(io.TeeReader(text, scanner))))
	}
	_, _ = io.CopyBuffer(scanner, text, make([]byte, blockSize)) // neither end can fail
	scanner.Flush()

	gap := func(reason string) { f.gaps = append(f.gaps, failure.Gap{Path: name, Reason: reason}) }
	switch err := <-decompressed; {
	case source.err != nil:
		return file{}, source.err
	case errors.Is(err, errBudget):
		gap(errBudget.Error())
	case err != nil:
		gap("the compressed file is damaged or cut off, and was read only up to there")
	}
	if scanner.Cut() > 0 {
		gap(fmt.Sprintf("lines over %d MiB were cut short", logs.MaxLine>>20))
	}
	if log != nil {
		f.failures = append(f.failures, log.Close(scanner.Tail()))
	}
	timelines, truncated := states.Close()
	if truncated {
		gap("it holds more conditions than are kept")
	}
	f.timelines, f.marks = timelines, commits.marks
	return f, nil
}

// readAhead decompresses r in the background, one block ahead of its reader.
func readAhead(r io.Reader, budget *atomic.Int64) (io.Reader, <-chan error) {
	text, pipe := io.Pipe()
	done := make(chan error, 1)
	go func() {
		defer pipe.Close()
		content, err := prow.Inflate(r)
		if err == nil {
			blocks := bufio.NewWriterSize(pipe, blockSize)
			_, err = blocks.ReadFrom(metered{logs.Text(content), budget})
			err = errors.Join(err, blocks.Flush())
		}
		done <- err
	}()
	return text, done
}

// A source stops when its context ends, and remembers its own failure, which a
// decompressor would pass off as damaged content.
type source struct {
	ctx context.Context
	r   io.Reader
	err error
}

func (s *source) Read(p []byte) (int, error) {
	if s.err = s.ctx.Err(); s.err != nil {
		return 0, s.err
	}
	n, err := s.r.Read(p)
	if !errors.Is(err, io.EOF) {
		s.err = err
	}
	return n, err
}

func newBudget() *atomic.Int64 {
	budget := new(atomic.Int64)
	budget.Store(MaxBytes)
	return budget
}

// metered reads while a budget, which several share, lasts.
type metered struct {
	r      io.Reader
	budget *atomic.Int64
}

func (m metered) Read(p []byte) (int, error) {
	n, err := m.r.Read(p)
	if m.budget.Add(-int64(n)) < 0 {
		return n, errBudget
	}
	return n, err
}
