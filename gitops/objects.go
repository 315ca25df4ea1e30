package gitops

import (
	"bufio"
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
	in     io.Writer
	out    *bufio.Reader
}

// read returns an object of the given type, or fs.ErrNotExist, or images.ErrTooLarge.
func (o *objects) read(ctx context.Context, kind, name string) ([]byte, error) {
	if strings.ContainsAny(name, "\r\n\x00") {
		return nil, fs.ErrNotExist
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if err := errors.Join(ctx.Err(), o.start()); err != nil {
		return nil, err
	}
	stillWanted := context.AfterFunc(ctx, o.stop)
	content, err := o.ask(kind, name)
	if !stillWanted() || err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, images.ErrTooLarge) {
		o.end()
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return nil, fmt.Errorf("git cannot read %s; the clone is partial or damaged: %w", name, err)
	}
	return content, err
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
	o.cmd, o.stop, o.in, o.out = cmd, stop, in, bufio.NewReaderSize(out, 64<<10)
	return nil
}

func (o *objects) ask(kind, name string) ([]byte, error) {
	if _, err := io.WriteString(o.in, name+"\n"); err != nil {
		return nil, err
	}
	header, err := o.out.ReadString('\n')
	if err != nil {
		return nil, err
	}
	fields := strings.Fields(header)
	size, err := strconv.Atoi(fields[len(fields)-1])
	if err != nil { // "NAME missing"
		return nil, fs.ErrNotExist
	}
	if size > images.MaxFileSize {
		o.end() // quicker than reading past it
		return nil, images.ErrTooLarge
	}
	content := make([]byte, size+len("\n"))
	if _, err := io.ReadFull(o.out, content); err != nil {
		return nil, err
	}
	if fields[1] != kind {
		return nil, fs.ErrNotExist
	}
	return content[:size], nil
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

// blob reads a file's content that a tree refers to, and so ought to be there.
func (o *objects) blob(ctx context.Context, id string) ([]byte, error) {
	content, err := o.read(ctx, "blob", id)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the clone lacks object %s: it is partial or damaged; give a full clone or the repository's URL", id)
	}
	return content, err
}

// header is the part of a commit object that git log cannot give for a second parent.
type header struct {
	parents []string
	author  string
}

func (o *objects) commit(ctx context.Context, id string) (header, error) {
	content, err := o.read(ctx, "commit", id)
	var h header
	for line := range strings.Lines(string(content)) {
		switch key, value, _ := strings.Cut(strings.TrimSpace(line), " "); key {
		case "parent":
			h.parents = append(h.parents, value)
		case "author":
			name, _, _ := strings.Cut(value, "<")
			h.author = strings.TrimSpace(name)
			return h, nil
		}
	}
	return h, err
}
