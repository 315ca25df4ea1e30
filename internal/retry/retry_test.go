package retry

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func TestTransportResendsOnlyWhatIsSafe(t *testing.T) {
	for name, tc := range map[string]struct {
		method       string
		status       int
		header, body string
		harmless     bool
		want         int32
	}{
		"a read after 502":                {method: "GET", status: 502, want: 2},
		"a write after 502":               {method: "POST", status: 502, want: 1},
		"a harmless POST after 502":       {method: "POST", status: 502, harmless: true, want: 2},
		"a write after 429":               {method: "POST", status: 429, want: 2},
		"a write after Retry-After":       {method: "POST", status: 403, header: "Retry-After: 0", want: 2},
		"a write after a spent quota":     {method: "POST", status: 403, header: "X-RateLimit-Remaining: 0", want: 2},
		"a write after a secondary limit": {method: "POST", status: 403, body: "a secondary Rate Limit", want: 2},
		"a plain refusal":                 {method: "GET", status: 403, want: 1},
		"a wait past the bound":           {method: "GET", status: 429, header: "Retry-After: 3600", want: 1},
	} {
		t.Run(name, func(t *testing.T) {
			var requests atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if body, _ := io.ReadAll(r.Body); string(body) != "payload" {
					t.Errorf("the body is %q", body)
				}
				if requests.Add(1) > 1 {
					return
				}
				if key, value, ok := strings.Cut(tc.header, ": "); ok {
					w.Header().Set(key, value)
				}
				http.Error(w, tc.body, tc.status)
			}))
			defer server.Close()
			req, _ := http.NewRequestWithContext(t.Context(), tc.method, server.URL, strings.NewReader("payload"))
			resp, err := Transport{MaxWait: time.Minute, Harmless: tc.harmless}.RoundTrip(req)
			if err != nil {
				t.Fatal(err)
			}
			defer resp.Body.Close()
			if got := requests.Load(); got != tc.want {
				t.Errorf("sent %d requests, want %d", got, tc.want)
			}
		})
	}
}
