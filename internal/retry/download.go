package retry

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
)

// StallTimeout is how long a storage server may send nothing before a request is given up.
const StallTimeout = 15 * time.Second

// ErrInterrupted marks a download that began, and then stalled or broke off.
var ErrInterrupted = errors.New("the download was interrupted")

// IsDownloadError tells a download that broke off or was given up from content that is damaged.
func IsDownloadError(err error) bool {
	return errors.Is(err, ErrInterrupted) || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)
}

// IsStall reports whether a request was given up because its server sent nothing.
func IsStall(err error) bool {
	_, stalled := errors.AsType[stallError](err)
	return stalled
}

// Download opens a stream and passes it to read. If the stream breaks off, it starts
// again from the first byte, so read must discard whatever an earlier call gave it.
// read must return the stream's errors, wrapped or not.
func Download(ctx context.Context, open func() (io.ReadCloser, error), read func(io.Reader) error) error {
	const attempts = 3
	for attempt := 1; ; attempt++ {
		stream, err := open()
		if err != nil {
			return err
		}
		err = read(interruptionMarker{stream})
		_ = stream.Close() // it was only read
		if !errors.Is(err, ErrInterrupted) || attempt == attempts || ctx.Err() != nil {
			return err
		}
	}
}

// An interruptionMarker turns its reader's errors into [ErrInterrupted]. That tells a
// dropped connection from a truncated archive, which both end in an unexpected EOF.
type interruptionMarker struct{ r io.Reader }

func (m interruptionMarker) Read(p []byte) (int, error) {
	n, err := m.r.Read(p)
	contextEnded := errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)
	if err == nil || err == io.EOF || contextEnded {
		return n, err
	}
	return n, fmt.Errorf("%w: %s", ErrInterrupted, err.Error())
}

// Downloads returns a transport like base that fails a request once the server has
// sent nothing for the given time, be that before the headers or within the body.
func Downloads(base *http.Transport, stall time.Duration) http.RoundTripper {
	base = base.Clone()
	base.MaxIdleConnsPerHost = base.MaxIdleConns
	// Pings close a dead HTTP/2 connection in time for the retry to get a new one.
	base.HTTP2 = &http.HTTP2Config{SendPingTimeout: stall / 3, PingTimeout: stall / 2}
	return stallTransport{base, stall}
}

type stallTransport struct {
	base  http.RoundTripper
	stall time.Duration
}

func (t stallTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(req.Context())
	watch := &stallWatch{req: req.WithContext(ctx), start: time.Now(), stall: t.stall, cancel: cancel}
	watch.timer = time.AfterFunc(t.stall, func() { cancel(stallError{t.stall}) })
	resp, err := t.base.RoundTrip(watch.req)
	watch.timer.Stop()
	if err != nil {
		err = watch.explain(err)
		cancel(nil)
		logRequest(req, nil, 0, watch.start, err)
		return nil, err
	}
	watch.resp = resp
	watch.body = resp.Body
	resp.Body = watch
	return resp, nil
}

// A stallWatch is a response's body. Its timer runs only during Read, so a slow
// caller is not taken for a silent server. Closing it logs the request.
type stallWatch struct {
	req    *http.Request
	resp   *http.Response
	body   io.ReadCloser
	start  time.Time
	stall  time.Duration
	timer  *time.Timer
	cancel context.CancelCauseFunc

	size int64
	err  error
}

func (w *stallWatch) Read(p []byte) (int, error) {
	w.timer.Reset(w.stall)
	n, err := w.body.Read(p)
	w.timer.Stop()
	w.size += int64(n)
	if err != nil && err != io.EOF {
		w.err = w.explain(err)
		return n, w.err
	}
	return n, err
}

func (w *stallWatch) Close() error {
	defer w.cancel(nil)
	if w.resp != nil {
		logRequest(w.req, w.resp, w.size, w.start, w.err)
		w.resp = nil // some callers close twice
	}
	return w.body.Close()
}

// explain replaces "context canceled" with the stall that caused it.
func (w *stallWatch) explain(err error) error {
	if stalled, ok := errors.AsType[stallError](context.Cause(w.req.Context())); ok {
		return stalled
	}
	return err
}

type stallError struct{ after time.Duration }

func (e stallError) Error() string { return fmt.Sprintf("the server sent nothing for %s", e.after) }

// Temporary makes the GCS and S3 clients repeat the request.
func (stallError) Temporary() bool { return true }
