package retry

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/iotest"
	"time"
)

func TestDownloadStartsAgainOnlyIfTheStreamBrokeOff(t *testing.T) {
	for name, tc := range map[string]struct {
		streamErr, readErr error
		wantAttempts       int
	}{
		"a dropped connection":  {streamErr: io.ErrUnexpectedEOF, wantAttempts: 3},
		"a truncated archive":   {streamErr: io.EOF, readErr: io.ErrUnexpectedEOF, wantAttempts: 1},
		"a deadline that is up": {streamErr: context.DeadlineExceeded, wantAttempts: 1},
	} {
		attempts := 0
		open := func() (io.ReadCloser, error) {
			attempts++
			return io.NopCloser(iotest.ErrReader(tc.streamErr)), nil
		}
		err := Download(t.Context(), open, func(r io.Reader) error {
			_, err := io.ReadAll(r)
			return errors.Join(err, tc.readErr)
		})
		if err == nil || attempts != tc.wantAttempts {
			t.Errorf("%s ends with %v after %d attempts, want %d", name, err, attempts, tc.wantAttempts)
		}
	}
}

func TestASlowReaderIsNoStallAndTheRequestIsLogged(t *testing.T) {
	var log strings.Builder
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug})))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, 1<<20)) }))
	defer server.Close()

	const stall = 500 * time.Millisecond
	req, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL+"/file", nil)
	resp, err := Downloads(&http.Transport{}, stall).RoundTrip(req)
	if err != nil {
		t.Fatal(err)
	}
	time.Sleep(stall + stall/5)
	if _, err := io.Copy(io.Discard, resp.Body); errors.Join(err, resp.Body.Close()) != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"/file took=", "status=200 bytes=1048576"} {
		if !strings.Contains(log.String(), want) {
			t.Errorf("%q is not in the log: %s", want, &log)
		}
	}
}
