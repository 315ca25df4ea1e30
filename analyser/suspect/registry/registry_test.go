package registry

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/ci-analyser/ci-analyser/fixtures/fakequay"
	"github.com/ci-analyser/ci-analyser/fixtures/installed"
)

var (
	ledger    = Origin{"https://git.example.com/example/ledger", "1a2b3c4d"}
	ociLabels = map[string]string{"org.opencontainers.image.source": ledger.Source, "org.opencontainers.image.revision": ledger.Revision}
	september = time.Date(2026, 9, 1, 0, 0, 0, 0, time.UTC)
)

func digest(n int) string { return fmt.Sprintf("sha256:%064x", n) }

// serve starts a server on loopback and returns its host.
func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

// startDistribution runs the reference registry, docker-registry, and returns its host.
func startDistribution(t *testing.T) string {
	program := installed.Tool(t, "docker-registry")
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	host := listener.Addr().String()
	listener.Close()
	dir := t.TempDir()
	config := fmt.Sprintf("version: 0.1\nstorage: {filesystem: {rootdirectory: %q}}\nhttp: {addr: %q}\n", dir, host)
	if err := os.WriteFile(filepath.Join(dir, "config.yml"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), program, "serve", filepath.Join(dir, "config.yml"))
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	for range 600 {
		if conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", host); err == nil {
			conn.Close()
			return host
		}
		time.Sleep(50 * time.Millisecond)
	}
	t.Fatal("docker-registry did not start")
	return ""
}

func TestReadsOriginsFromARealRegistry(t *testing.T) {
	host := startDistribution(t)
	client := New(Hosts{host})
	base := Origin{"https://git.example.com/example/base", "99999999"}
	armOnly := mutate.AppendManifests(empty.Index,
		mutate.IndexAddendum{Add: fakequay.Image(t, nil), Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "unknown"}}},
		mutate.IndexAddendum{Add: fakequay.Image(t, ociLabels), Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: "arm64"}}})
	for tag, c := range map[string]struct {
		image remote.Taggable
		want  []Origin
	}{
		"labels":      {fakequay.Image(t, ociLabels), []Origin{ledger}},
		"annotations": {mutate.Annotations(fakequay.Image(t, nil), ociLabels), []Origin{ledger}},
		"index":       {armOnly, []Origin{ledger}},
		"nothing":     {fakequay.Image(t, nil), nil},
		"ci-operator": {fakequay.Image(t, map[string]string{
			"io.openshift.build.source-location": ledger.Source, "io.openshift.build.commit.id": ledger.Revision,
			"org.opencontainers.image.source": base.Source, "org.opencontainers.image.revision": base.Revision,
		}), []Origin{ledger, base}},
	} {
		image := host + "/example/ledger:" + tag
		pushed := fakequay.Push(t, image, c.image)
		for _, reference := range []string{image, image + "@" + pushed} {
			got, err := client.Origins(t.Context(), reference)
			if diff := cmp.Diff(c.want, got); diff != "" || err != nil {
				t.Errorf("%s: %v\n%s", reference, err, diff)
			}
		}
	}
	if _, err := client.Origins(t.Context(), host+"/example/ledger:gone"); err == nil || !strings.Contains(err.Error(), "does not have it") {
		t.Errorf("a missing tag: %v", err)
	}
	if _, err := client.History(t.Context(), host+"/example/ledger:labels"); !errors.Is(err, ErrNoHistory) {
		t.Errorf("the history of a registry that is not Quay: %v", err)
	}
}

func TestHistoryTellsWhatATagWas(t *testing.T) {
	quay := fakequay.New(t)
	hour := func(n int) time.Time { return september.Add(time.Duration(n) * time.Hour) }
	for n := range 1200 {
		quay.Move("example/ledger:v1", hour(n), digest(n))
	}
	client := New(Hosts{quay.Host})
	_, _ = client.History(t.Context(), quay.Host+"/example/ledger:v1")
	history, err := client.History(t.Context(), quay.Host+"/example/ledger:v1")
	if err != nil {
		t.Fatal(err)
	}
	if pages := quay.Requests.Load(); pages != maxPages {
		t.Errorf("two questions read %d pages, want %d", pages, maxPages)
	}
	for at, want := range map[time.Time]string{
		hour(200): digest(200), hour(201).Add(-time.Second): digest(200), hour(9000): digest(1199), hour(199): "",
	} {
		if got, _ := history.At(at); got.Digest != want {
			t.Errorf("at %s: got %q, want %q", at, got.Digest, want)
		}
	}
}

func TestContactsOnlyListedHosts(t *testing.T) {
	var contacted atomic.Bool
	unlisted := serve(t, func(http.ResponseWriter, *http.Request) { contacted.Store(true) })
	redirects := serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "http://"+unlisted+r.URL.Path, http.StatusFound)
	})
	// The library refuses an address as a realm by itself, but not a name.
	_, port, _ := net.SplitHostPort(unlisted)
	wantsToken := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", `Bearer realm="https://localhost:`+port+`/token"`)
		w.WriteHeader(http.StatusUnauthorized)
	})
	client := New(Hosts{redirects, wantsToken})
	for _, host := range []string{unlisted, redirects, wantsToken} {
		_, err := client.Origins(t.Context(), host+"/example/ledger:v1")
		if _, ok := errors.AsType[*UnlistedError](err); !ok {
			t.Errorf("origins from %s: %v", host, err)
		}
		if _, err := client.History(t.Context(), host+"/example/ledger:v1"); err == nil {
			t.Errorf("history from %s: no error", host)
		}
	}
	if contacted.Load() {
		t.Error("the unlisted host was contacted")
	}
}

func TestSendsNoCredentials(t *testing.T) {
	var authorization atomic.Bool
	host := serve(t, func(w http.ResponseWriter, r *http.Request) {
		authorization.CompareAndSwap(false, r.Header.Get("Authorization") != "")
		w.Header().Set("WWW-Authenticate", `Basic realm="registry"`)
		w.WriteHeader(http.StatusUnauthorized)
	})
	dir := t.TempDir()
	config := fmt.Sprintf(`{"auths": {%q: {"username": "someone", "password": "invented"}}}`, host)
	if err := os.WriteFile(filepath.Join(dir, "config.json"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("DOCKER_CONFIG", dir)
	_, err := New(Hosts{host}).Origins(t.Context(), host+"/example/ledger:v1")
	if err == nil || !strings.Contains(err.Error(), "anonymous") || authorization.Load() {
		t.Errorf("error %v, credentials sent: %t", err, authorization.Load())
	}
}

func TestRefusesAnEndlessAnswer(t *testing.T) {
	host := serve(t, func(w http.ResponseWriter, r *http.Request) {
		for r.Context().Err() == nil {
			_, _ = w.Write(make([]byte, 1<<16))
		}
	})
	client := New(Hosts{host})
	if _, err := client.Origins(t.Context(), host+"/example/ledger:v1"); !errors.Is(err, errTooLarge) {
		t.Errorf("origins: %v", err)
	}
	if _, err := client.History(t.Context(), host+"/example/ledger:v1"); !errors.Is(err, errTooLarge) {
		t.Errorf("history: %v", err)
	}
}

func TestWaitsForASilentHostOnlyOnce(t *testing.T) {
	var askedAgain atomic.Bool
	host := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		askedAgain.CompareAndSwap(false, strings.Contains(r.URL.Path, "second"))
		<-r.Context().Done()
	})
	client := New(Hosts{host})
	client.timeout = 50 * time.Millisecond
	for _, name := range []string{"first", "second"} {
		_, err := client.History(t.Context(), host+"/example/"+name+":v1")
		if err == nil || !strings.Contains(err.Error(), "did not answer") {
			t.Errorf("%s: %v", name, err)
		}
	}
	if askedAgain.Load() {
		t.Error("the host was asked again")
	}
}

func TestHosts(t *testing.T) {
	var hosts Hosts
	for _, entry := range []string{" Registry.Example.com ", "https://other.example.com/", "*.cdn.example.com", "localhost:5000", "index.docker.io"} {
		host, err := ParseHost(entry)
		if err != nil {
			t.Fatalf("%q: %v", entry, err)
		}
		hosts = append(hosts, host)
	}
	for image, want := range map[string]bool{
		"registry.example.com/a/b:1": true, "registry.example.com:443/a/b:1": true, "other.example.com/a/b:1": true,
		"eu.cdn.example.com/a/b:1": true, "localhost:5000/a/b:1": true, "grafana/grafana:12": true,
		"registry.example.com:8443/a/b:1": false, "registry.example.com.example.net/a/b:1": false,
		"notcdn.example.com/a/b:1": false, "localhost:5001/a/b:1": false, "{{ .registry }}/b:1": false,
	} {
		if got := New(hosts).Lists(image); got != want {
			t.Errorf("Lists(%q) = %t", image, got)
		}
	}
	for _, entry := range []string{"", "*", "example.com/team", "http://example.com", "a.example.com, b.example.com", "user@example.com"} {
		if _, err := ParseHost(entry); err == nil {
			t.Errorf("%q is accepted", entry)
		}
	}
}

func FuzzTagsAnswer(f *testing.F) {
	f.Add([]byte(`{"tags": [{"name": "v1", "manifest_digest": "` + digest(1) + `", "start_ts": 1790000000, "end_ts": 1790086400}]}`))
	f.Add([]byte(`{"tags": [{"name": "v1", "manifest_digest": "sha256:<b>", "start_ts": 1}]}`))
	f.Fuzz(func(t *testing.T, page []byte) {
		var answer tagsAnswer
		_ = json.Unmarshal(page, &answer)
		for _, period := range answer.periods("v1") {
			_, hex, _ := strings.Cut(period.Digest, ":")
			if hex == "" || strings.Trim(hex, "0123456789abcdef") != "" {
				t.Errorf("kept the digest %q", period.Digest)
			}
		}
	})
}
