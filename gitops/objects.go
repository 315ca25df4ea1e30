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
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/ci-analyser/ci-analyser/gitops/pins"
)

// A gitObject is the content asked for, or else [fs.ErrNotExist] or [ErrTooLarge].
type gitObject struct {
	content string
	err     error
}

// readObjects returns objects of one type, such as "commit". If git fails, it
// repairs the cache and tries once more.
func (r *Repo) readObjects(ctx context.Context, objectType string, names ...string) ([]gitObject, error) {
	found, err := r.objects.read(ctx, objectType, names)
	if err != nil && r.repairCache(ctx) {
		return r.objects.read(ctx, objectType, names)
	}
	return found, err
}

func (r *Repo) readObject(ctx context.Context, objectType, name string) (string, error) {
	found, err := r.readObjects(ctx, objectType, name)
	if err != nil {
		return "", err
	}
	return found[0].content, found[0].err
}

// requireBlob reads a blob that a tree refers to, so its absence means damage.
func (r *Repo) requireBlob(ctx context.Context, id string) (string, error) {
	content, err := r.readObject(ctx, "blob", id)
	if errors.Is(err, fs.ErrNotExist) && r.repairCache(ctx) {
		content, err = r.readObject(ctx, "blob", id)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return "", refused(fmt.Errorf("the clone lacks object %s: it is partial or damaged; give a full clone or the repository's URL", id))
	}
	return content, err
}

// repairCache clones a cached repository again, and reports whether it is worth retrying a read.
func (r *Repo) repairCache(ctx context.Context) bool {
	if r.git.repair == nil || ctx.Err() != nil {
		return false
	}
	defer r.objects.restart() // the running process has the old packs open
	return r.git.repair(ctx)
}

// An objectReader reads objects through one long-lived "git cat-file --batch".
type objectReader struct {
	git git

	mu      sync.Mutex
	closed  bool
	cmd     *exec.Cmd // nil until needed, and again after a failure
	started time.Time
	cancel  context.CancelFunc // signals cmd to stop
	in      *bufio.Writer
	out     *bufio.Reader
	buffer  []byte // reused for each object
}

var catFile = []string{"cat-file", "--batch"}

// read asks for all the objects at once, which saves waiting for git in between.
func (o *objectReader) read(ctx context.Context, objectType string, names []string) ([]gitObject, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if err := cmp.Or(ctx.Err(), o.start()); err != nil {
		return nil, err
	}
	unwatch := context.AfterFunc(ctx, o.cancel)
	var writer sync.WaitGroup
	defer writer.Wait()
	writer.Go(func() {
		for _, name := range names {
			_, _ = o.in.WriteString(name + "\n")
		}
		_ = o.in.Flush() // a failure shows as a missing answer
	})
	found := make([]gitObject, len(names))
	var err error
	for i := 0; i < len(names) && err == nil; i++ {
		found[i], err = o.readAnswer(objectType)
	}
	cancelled := !unwatch()
	if cancelled || err != nil {
		o.stop()
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("git cannot read the repository's objects, which may be damaged: %w", err))
	}
	return found, nil
}

// start starts the process unless it is running.
func (o *objectReader) start() error {
	if o.closed {
		return fs.ErrClosed
	}
	if o.cmd != nil {
		return nil
	}
	ctx, cancel := context.WithCancel(context.Background())
	cmd := o.git.command(ctx, catFile...)
	in, errIn := cmd.StdinPipe()
	out, errOut := cmd.StdoutPipe()
	if err := errors.Join(errIn, errOut, cmd.Start()); err != nil {
		cancel()
		return err
	}
	o.cmd = cmd
	o.started = time.Now()
	o.cancel = cancel
	o.in = bufio.NewWriter(in)
	o.out = bufio.NewReaderSize(out, 64<<10)
	return nil
}

// readAnswer reads either "NAME missing", or "ID TYPE SIZE" and that many bytes on the next line.
func (o *objectReader) readAnswer(objectType string) (gitObject, error) {
	header, err := o.out.ReadString('\n')
	if err != nil {
		return gitObject{}, err
	}
	fields := strings.Fields(header)
	if len(fields) != 3 || !wholeID.MatchString(fields[0]) {
		return gitObject{err: fs.ErrNotExist}, nil
	}
	size, err := strconv.Atoi(fields[2])
	if err != nil {
		return gitObject{}, err
	}
	switch {
	case fields[1] != objectType:
		_, err = o.out.Discard(size + len("\n"))
		return gitObject{err: fs.ErrNotExist}, err
	case size > pins.MaxFileSize:
		_, err = o.out.Discard(size + len("\n"))
		return gitObject{err: ErrTooLarge}, err
	}
	o.buffer = slices.Grow(o.buffer[:0], size+len("\n"))[:size+len("\n")]
	_, err = io.ReadFull(o.out, o.buffer)
	return gitObject{content: string(o.buffer[:size])}, err
}

// stop ends the process, if it is running. The caller holds o.mu.
func (o *objectReader) stop() {
	if o.cmd == nil {
		return
	}
	o.cancel()
	_ = o.cmd.Wait() // reports the signal just sent
	logCommand(context.Background(), catFile, o.started, 0)
	o.cmd = nil
}

// restart makes the next read start a new process.
func (o *objectReader) restart() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.stop()
}

func (o *objectReader) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.stop()
	o.closed = true
}
