package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	fx "github.com/ci-analyser/ci-analyser/fixtures"
	"github.com/ci-analyser/ci-analyser/fixtures/seaweed"
)

func TestADumpOnARealS3Server(t *testing.T) {
	t.Parallel()
	const (
		address = "s3://dumps-1/pods.yaml"
		pod     = "metadata: {name: tenant-pod}\nstatus:\n  containerStatuses:\n  - {name: app, image: 'cart:v2', state: {waiting: {reason: ErrImagePull}}}\n"
	)
	server := seaweed.Start(t, "dumps-1", "dumps-2")
	server.Put("dumps-1", "pods.yaml", []byte(pod))
	s := newSite(t, func(f *fx.Fleet) {
		f.Nights(fx.Pass, fx.Outcome{State: "failure", Provision: "aws s3 cp " + address + " .\nerror: the cluster never became ready"})
	})
	s.set("AWS_ENDPOINT_URL_S3="+server.URL, "AWS_ACCESS_KEY_ID=dumps-1", "AWS_SECRET_ACCESS_KEY="+seaweed.SecretKey)
	analyse := func(args ...string) string {
		return s.ok(append([]string{"analyse", nightlyURL, "-o", "json"}, args...)...)
	}

	s.configure("")
	if out := analyse(); !strings.Contains(out, address) || strings.Contains(out, "tenant-pod") {
		t.Errorf("a dump in a bucket that is not listed must be named, and not read:\n%s", out)
	}
	s.exits(exitFailed, "show", nightlyURL, address)
	holds(t, analyse("--evidence", address), "tenant-pod")
	holds(t, analyse("--evidence", "s3://dumps-1/old.tar.gz"), "missing-evidence", "expired")

	s.configure("dumps:\r\n  - buckets: [' S3://Dumps-*/ ']\r\n")
	holds(t, analyse(), "tenant-pod")
	holds(t, s.ok("grep", nightlyURL, "tenant", "dumps"), "dumps/dumps-1/pods.yaml:1: metadata: {name: tenant-pod}")
	holds(t, s.ok("doctor"), address+" can be read")
	s.set("AWS_ACCESS_KEY_ID=dumps-2")
	holds(t, analyse(), "missing-evidence", "denied")
	report, _ := s.exits(exitFailed, "doctor")
	holds(t, report, "is denied", "s3:GetObject")

	s.set("AWS_ACCESS_KEY_ID=dumps-1", "CI=true")
	if out := analyse(); strings.Contains(out, "tenant-pod") {
		t.Errorf("a CI system's log shows private text:\n%s", out)
	}
}

func TestDumpsThatCannotBeMeantAreRefused(t *testing.T) {
	t.Parallel()
	for entry, want := range map[string]string{
		"{profile: ci}":                   "has no buckets",
		"{buckets: [dumps/folder]}":       "without a path",
		"{buckets: ['dumps-1, dumps-2']}": "one bucket's name",
	} {
		s := newShell(t)
		s.write(defaultConfig, "dumps: ["+entry+"]")
		out, _ := s.command("doctor").CombinedOutput()
		holds(t, string(out), "dumps entry 1", want)
	}
}

func TestAFailureIsKnownByItsDump(t *testing.T) {
	t.Parallel()
	const cluster = "kind: HostedCluster\nmetadata: {name: a}\nstatus:\n  conditions:\n  - {type: Degraded, status: 'True', reason: Locked, message: the tenant is locked}\n"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, cluster) }))
	t.Cleanup(server.Close)
	s := newSite(t, func(f *fx.Fleet) {
		f.Now = time.Now().UTC().AddDate(0, 0, -3)
		f.Nights(fx.Pass, fx.Outcome{State: "failure", Provision: "aws s3 cp s3://dumps/hostedclusters.yaml .\nerror: the cluster never became ready"})
	})
	s.set("AWS_ENDPOINT_URL_S3="+server.URL, "AWS_ACCESS_KEY_ID=any", "AWS_SECRET_ACCESS_KEY=any")
	s.configure("dumps: [{buckets: [dumps]}]\nknown: [{match: tenant is locked, ticket: FLEET-7, until: 2099-01-01}]\n")

	holds(t, s.ok("incidents", "-o", "json"), `"ticket": "FLEET-7"`)
	holds(t, s.ok("doctor"), `"tenant is locked" matches 1 failed build`)
}
