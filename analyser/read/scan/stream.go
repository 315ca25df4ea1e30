package scan

import (
	"context"
	"errors"
	"io"
	"sync/atomic"
)

// An endingReader turns an error into the end of the text, and remembers it. So
// the readers keep what they found in a damaged file, and the damage is reported once.
type endingReader struct {
	r   io.Reader
	err error
}

func (e *endingReader) Read(p []byte) (n int, _ error) {
	if e.err == nil {
		n, e.err = e.r.Read(p)
	}
	if e.err != nil {
		return n, io.EOF
	}
	return n, nil
}

// A storedReader reads a file's bytes as they are stored, until its context ends. It
// remembers a failure to read, which a decompressor would report as damaged content.
type storedReader struct {
	ctx context.Context
	r   io.Reader
	err error
}

func (s *storedReader) Read(p []byte) (int, error) {
	s.err = s.ctx.Err()
	if s.err != nil {
		return 0, s.err
	}
	n, err := s.r.Read(p)
	if !errors.Is(err, io.EOF) {
		s.err = err
	}
	return n, err
}

// A byteBudget is how many more bytes may be read. It is negative once that is exceeded.
type byteBudget struct{ atomic.Int64 }

func newBudget() *byteBudget {
	budget := new(byteBudget)
	budget.Store(MaxBytes)
	return budget
}

// A budgetedReader takes what it reads off a budget, and fails once that is used up.
// Several readers can share one budget.
type budgetedReader struct {
	r      io.Reader
	budget *byteBudget
}

func (b budgetedReader) Read(p []byte) (int, error) {
	n, err := b.r.Read(p)
	if b.budget.Add(-int64(n)) < 0 {
		return n, errBudget
	}
	return n, err
}
