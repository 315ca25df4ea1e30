package scan

import (
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"
)

const (
	blockSize = 256 << 10
	// blocksAhead is how far one reader may lag. Logs are dense in some places and
	// sparse in others, and this is what keeps two cores busy across both.
	blocksAhead = 16
)

// broadcast gives all of r to each reader, on a goroutine of its own, and returns
// r's error once they are done. To them an error is the end of the text.
func broadcast(r io.Reader, readers []func(io.Reader)) (err error) {
	var done sync.WaitGroup
	feeds := make([]*feed, len(readers))
	for i, read := range readers {
		feeds[i] = &feed{blocks: make(chan []byte, blocksAhead)}
		done.Go(func() {
			read(feeds[i])
			_, _ = feeds[i].WriteTo(io.Discard) // so that one which stops early holds up nobody
		})
	}
	// A block is reused once every channel has had to take it and the one after it.
	var ring [blocksAhead + 2][]byte
	for i := 0; err == nil; i++ {
		block := &ring[i%len(ring)]
		if *block == nil {
			*block = make([]byte, min(blockSize, 16<<10<<min(i, 8))) // most files are small
		}
		filled := 0
		for filled < len(*block) && err == nil {
			var n int
			n, err = r.Read((*block)[filled:])
			filled += n
		}
		for _, f := range feeds {
			f.blocks <- (*block)[:filled]
		}
	}
	for _, f := range feeds {
		close(f.blocks)
	}
	done.Wait()
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// A feed is one reader's view of a broadcast.
type feed struct {
	blocks chan []byte
	rest   []byte
}

func (f *feed) Read(p []byte) (int, error) {
	for len(f.rest) == 0 {
		var open bool
		if f.rest, open = <-f.blocks; !open {
			return 0, io.EOF
		}
	}
	n := copy(p, f.rest)
	f.rest = f.rest[n:]
	return n, nil
}

// WriteTo spares [io.Copy] a copy.
func (f *feed) WriteTo(w io.Writer) (total int64, _ error) {
	for open := true; open; f.rest, open = <-f.blocks {
		n, err := w.Write(f.rest)
		if total += int64(n); err != nil {
			return total, err
		}
	}
	return total, nil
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

// A byteBudget is how many more bytes may be read. It is negative once that is exceeded.
type byteBudget struct{ atomic.Int64 }

func newBudget() *byteBudget {
	budget := new(byteBudget)
	budget.Store(MaxBytes)
	return budget
}

// metered reads while a budget, which several share, lasts.
type metered struct {
	r      io.Reader
	budget *byteBudget
}

func (m metered) Read(p []byte) (int, error) {
	n, err := m.r.Read(p)
	if m.budget.Add(-int64(n)) < 0 {
		return n, errBudget
	}
	return n, err
}
