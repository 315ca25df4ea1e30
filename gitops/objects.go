package gitops

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"strconv"
	"strings"
	"sync"

	"github.com/ci-analyser/ci-analyser/gitops/images"
)

// objects reads from the repository through one long-lived "git cat-file".
type objects struct {
	git git

	mu     sync.Mutex
	closed bool
	cmd    *exec.Cmd // nil until needed, and again after a failure
	stop   context.CancelFunc
	in     *bufio.Writer
	out    *bufio.Reader
}

// An object is the content asked for, or else fs.ErrNotExist or images.ErrTooLarge.
type object struct {
	content []byte
	err     error
}

// readAll returns objects of one type. Asking for many at once saves waiting for git in between.
func (o *objects) readAll(ctx context.Context, kind string, names ...string) ([]object, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if err := cmp.Or(ctx.Err(), o.start()); err != nil {
		return nil, err
	}
	stillWanted := context.AfterFunc(ctx, o.stop)
	var asking sync.WaitGroup
	defer asking.Wait()
	asking.Go(func() {
		for _, name := range names {
			_, _ = o.in.WriteString(name + "\n")
		}
		_ = o.in.Flush() // a failure shows as a missing answer
	})
	found := make([]object, len(names))
	var err error
	for i := 0; i < len(names) && err == nil; i++ {
		found[i], err = o.answer(kind)
	}
	if !stillWanted() || err != nil {
		o.end()
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("git cannot read the repository's objects, which may be damaged: %w", err))
	}
	return found, nil
}

func (o *objects) read(ctx context.Context, kind, name string) ([]byte, error) {
	found, err := o.readAll(ctx, kind, name)
	if err != nil {
		return nil, err
	}
	return found[0].content, found[0].err
}

func (o *objects) start() error {
	if o.closed {
		return fs.ErrClosed
	}
	if o.cmd != nil {
		return nil
	}
	ctx, stop := context.WithCancel(context.Background())
	cmd := o.git.command(ctx, "cat-file", "--batch")
	in, errIn := cmd.StdinPipe()
	out, errOut := cmd.StdoutPipe()
	if err := errors.Join(errIn, errOut, cmd.Start()); err != nil {
		stop()
		return err
	}
	o.cmd, o.stop, o.in, o.out = cmd, stop, bufio.NewWriter(in), bufio.NewReaderSize(out, 64<<10)
	return nil
}

func (o *objects) answer(kind string) (object, error) {
	header, err := o.out.ReadString('\n')
	if err != nil {
		return object{}, err
	}
	fields := strings.Fields(header)
	if len(fields) != 3 || !wholeID.MatchString(fields[0]) { // "NAME missing"
		return object{err: fs.ErrNotExist}, nil
	}
	size, err := strconv.Atoi(fields[2])
	if err != nil {
		return object{}, err
	}
	var found object
	switch {
	case fields[1] != kind:
		found.err = fs.ErrNotExist
	case size > images.MaxFileSize:
		found.err = images.ErrTooLarge
	default:
		found.content = make([]byte, size)
	}
	if _, err := io.ReadFull(o.out, found.content); err != nil {
		return object{}, err
	}
	_, err = o.out.Discard(size - len(found.content) + len("\n"))
	return found, err
}

func (o *objects) end() {
	if o.cmd != nil {
		o.stop()
		_ = o.cmd.Wait() // reports the signal just sent
		o.cmd = nil
	}
}

func (o *objects) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.end()
	o.closed = true
}

// blobs reads contents that a tree refers to, and so ought to be there.
func (o *objects) blobs(ctx context.Context, ids ...string) ([]object, error) {
	found, err := o.readAll(ctx, "blob", ids...)
	for i, blob := range found {
		if errors.Is(blob.err, fs.ErrNotExist) {
			return nil, fmt.Errorf("the clone lacks object %s: it is partial or damaged; give a full clone or the repository's URL", ids[i])
		}
	}
	return found, err
}

// header is the part of a commit that git log does not give for a second parent.
type header struct {
	parents []string
	author  string
}

func parseHeader(commit []byte) header {
	var h header
	for line := range strings.Lines(string(commit)) {
		switch key, value, _ := strings.Cut(strings.TrimSpace(line), " "); key {
		case "parent":
			h.parents = append(h.parents, value)
		case "author":
			name, _, _ := strings.Cut(value, "<")
			h.author = strings.TrimSpace(name)
			return h
		}
	}
	return h
}
