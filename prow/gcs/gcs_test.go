package gcs

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ci-analyser/ci-analyser/fixtures/fakegcs"
	"github.com/ci-analyser/ci-analyser/prow"
)

func TestWalkAsksOnlyForTheNamesThatAreWanted(t *testing.T) {
	server := fakegcs.Start(t)
	for _, name := range []string{"build-log.txt", "a/b/junit.XML", "a/current.log", "a/x.FAILED.log"} {
		server.Put("ci", "logs/1/"+name, []byte("x"))
	}
	bucket, _ := New("").Bucket(t.Context(), "ci")
	files, err := bucket.Walk(t.Context(), "logs/1", "build-log.txt", ".xml", ".FAILED.log")
	want := []prow.File{{Name: "a/b/junit.XML", Size: 1}, {Name: "a/x.FAILED.log", Size: 1}, {Name: "build-log.txt", Size: 1}}
	if err != nil || !slices.Equal(files, want) {
		t.Errorf("got %v, %v; want %v", files, err, want)
	}
	if request := server.Requests()[0]; !strings.Contains(request, "fields=nextPageToken,prefixes,items(") {
		t.Errorf("%s asks for every field", request)
	}
}

func TestAStalledRequestIsMadeAgain(t *testing.T) {
	const content = `{"items": [{"name": "logs/nightly/1/build-log.txt"}]}`
	for name, sent := range map[string]string{"before the headers": "", "within the body": content[:10]} {
		t.Run(name, func(t *testing.T) {
			// This server ignores Range, so a download cannot be resumed and must start again.
			var stallNext atomic.Bool
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if !stallNext.Swap(false) {
					_, _ = io.WriteString(w, content)
					return
				}
				if sent != "" {
					_, _ = io.WriteString(w, sent)
					w.(http.Flusher).Flush()
				}
				<-r.Context().Done()
			}))
			defer server.Close()
			job := jobOn(t, server.URL)

			stallNext.Store(true)
			if files, err := job.Files(t.Context(), prow.Build{Dir: "logs/nightly/1"}); err != nil || len(files) != 1 {
				t.Errorf("the listing is %v, %v", files, err)
			}
			stallNext.Store(true)
			var got []byte
			err := job.Read(t.Context(), prow.Build{}, "build-log.txt", func(r io.Reader) (err error) {
				got, err = io.ReadAll(r)
				return err
			})
			if err != nil || string(got) != content {
				t.Errorf("the file is %q, %v", got, err)
			}
		})
	}
}

// jobOn returns a job on a server, read by a client with little patience.
func jobOn(t *testing.T, url string) prow.Job {
	t.Helper()
	t.Setenv("STORAGE_EMULATOR_HOST", url)
	client := prow.Client{Dial: newClient("", 300*time.Millisecond).Bucket}
	job, _, err := client.Resolve(t.Context(), "gs://ci/logs/nightly")
	if err != nil {
		t.Fatal(err)
	}
	return job
}

// Setting up makes no request, so no server is needed.
func TestTheClientIsSetUpAnonymouslyOrSaysWhichKeyIsMissing(t *testing.T) {
	t.Setenv("STORAGE_EMULATOR_HOST", "")
	if _, err := New("").Bucket(t.Context(), "ci"); err != nil {
		t.Error(err)
	}
	if _, err := New("absent.json").Bucket(t.Context(), "ci"); err == nil || !strings.Contains(err.Error(), "absent.json") {
		t.Errorf("a missing key gives %v", err)
	}
}
