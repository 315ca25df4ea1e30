package s3_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser/read/scan/s3"
	"github.com/ci-analyser/ci-analyser/fixtures/seaweed"
)

// isolate clears the machine's own AWS settings, writes a file of profiles, and points the SDK at an
// endpoint. It stands a loopback server in for the metadata address, and fails the test if that is contacted.
func isolate(t *testing.T, endpoint, profiles string) {
	t.Helper()
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	metadata := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the metadata address was contacted") })
	config := filepath.Join(t.TempDir(), "config")
	if err := os.WriteFile(config, []byte(profiles), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("AWS_CONFIG_FILE", config)
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull)
	t.Setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", metadata)
	t.Setenv("AWS_ENDPOINT_URL", endpoint)
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func setKeys(t *testing.T, id string) {
	t.Setenv("AWS_ACCESS_KEY_ID", id)
	t.Setenv("AWS_SECRET_ACCESS_KEY", seaweed.SecretKey+"\n")
}

func read(t *testing.T, client *s3.Client, address string) (content string, err error) {
	err = client.Read(t.Context(), address, func(r io.Reader) error {
		all, err := io.ReadAll(r)
		content = string(all)
		return err
	})
	return content, err
}

func TestEachBucketIsReadWithAProfileThatMayReadIt(t *testing.T) {
	buckets := []string{"dumps-regional", "dumps-management", "dumps-closed", "scratch"}
	server := seaweed.Start(t, buckets...)
	for _, bucket := range buckets {
		server.Put(bucket, "a b/dump+1.tar.gz", []byte(bucket))
	}
	profile := func(name string) string {
		return fmt.Sprintf("[profile %s]\naws_access_key_id = dumps-%[1]s\naws_secret_access_key = %s\n", name, seaweed.SecretKey)
	}
	isolate(t, server.URL, profile("regional")+profile("management"))
	setKeys(t, "scratch")
	client := s3.New([]s3.Rule{{Buckets: []string{"dumps-*"}, Profile: "regional"}, {Buckets: []string{"dumps-*"}, Profile: "management"}})

	for _, bucket := range []string{"dumps-regional", "dumps-management", "scratch"} {
		if got, err := read(t, client, "s3://"+bucket+"/a b/dump+1.tar.gz"); err != nil || got != bucket {
			t.Errorf("%s gives %q, %v", bucket, got, err)
		}
	}
	for address, want := range map[string]error{
		"s3://dumps-management/expired.tar.gz": s3.ErrNotFound,
		"s3://dumps-closed/a b/dump+1.tar.gz":  s3.ErrForbidden,
	} {
		if _, err := read(t, client, address); !errors.Is(err, want) {
			t.Errorf("%s fails with %v, want %v", address, err, want)
		}
	}
	for profile, want := range map[string]error{"regional": nil, "management": s3.ErrForbidden, "absent": s3.ErrCredentials} {
		if err := client.CheckBucket(t.Context(), profile, "dumps-regional"); !errors.Is(err, want) {
			t.Errorf("checking with %s gives %v, want %v", profile, err, want)
		}
	}
}

func TestOnlyPlainAddressesInListedBucketsAreAllowed(t *testing.T) {
	client := s3.New([]s3.Rule{{Buckets: []string{"dumps-*"}}})
	for address, want := range map[string]bool{
		"s3://dumps-1/a/dump.tar.gz":    true,
		"s3://other-dumps-1/dump.tar":   false,
		"s3://dumps-1/../other/dump":    false,
		"s3://dumps-1:8080/dump.tar.gz": false,
		"s3://dumps-1/folder/":          false,
	} {
		if client.Allows(address) != want {
			t.Errorf("%s: want allowed to be %t", address, want)
		}
	}
}

func TestWithoutCredentialsNothingIsContacted(t *testing.T) {
	endpoint := serve(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was requested", r.URL) })
	isolate(t, endpoint, "[profile empty]\nregion = eu-west-1\n[profile role]\nrole_arn = arn:aws:iam::1:role/r\ncredential_source = Ec2InstanceMetadata\n")
	t.Setenv("AWS_DEFAULTS_MODE", "auto")
	t.Setenv("AWS_EC2_METADATA_DISABLED", "false")
	for profile, want := range map[string]string{"": "AWS_ACCESS_KEY_ID", "empty": "empty has no credentials", "role": "IMDS", "absent": "absent"} {
		_, err := read(t, s3.New([]s3.Rule{{Buckets: []string{"*"}, Profile: profile}}), "s3://dumps/dump.tar.gz")
		if !errors.Is(err, s3.ErrCredentials) || !strings.Contains(err.Error(), want) {
			t.Errorf("the profile %q fails with %v, want %q in it", profile, err, want)
		}
	}
}

// These are answers of Amazon's that SeaweedFS does not give.
func TestAnotherRegionABrokenDownloadAndAHugeObject(t *testing.T) {
	var brokeOff atomic.Bool
	isolate(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !strings.Contains(r.Header.Get("Authorization"), "/eu-west-2/"):
			w.Header().Set("X-Amz-Bucket-Region", "eu-west-2")
			w.WriteHeader(http.StatusMovedPermanently)
		case strings.Contains(r.URL.Path, "huge"):
			w.Header().Set("Content-Length", fmt.Sprint(s3.MaxSize+1))
		case !brokeOff.Swap(true):
			w.Header().Set("Content-Length", "100")
			fmt.Fprint(w, "a part")
		default:
			fmt.Fprint(w, "the whole")
		}
	}), "")
	setKeys(t, "any")
	client := s3.New(nil)
	if got, err := read(t, client, "s3://dumps/dump.tar.gz"); err != nil || got != "the whole" {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := read(t, client, "s3://dumps/huge.tar.gz"); !errors.Is(err, s3.ErrTooLarge) {
		t.Errorf("a huge object gives %v", err)
	}
}

func TestASilentServerIsWaitedForOnce(t *testing.T) {
	isolate(t, serve(t, func(_ http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/first.tar.gz") {
			t.Errorf("%s was asked for too", r.URL.Path)
		}
		<-r.Context().Done()
	}), "")
	setKeys(t, "any")
	t.Setenv("AWS_MAX_ATTEMPTS", "1")
	client := s3.New(nil)
	client.SetStall(200 * time.Millisecond)

	for _, address := range []string{"s3://dumps-1/first.tar.gz", "s3://dumps-1/second.tar.gz", "s3://dumps-2/third.tar.gz"} {
		if _, err := read(t, client, address); !errors.Is(err, s3.ErrUnavailable) {
			t.Errorf("%s fails with %v, want %v", address, err, s3.ErrUnavailable)
		}
	}
}
