package scan_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/ci-analyser/ci-analyser/analyser/read/scan"
	"github.com/ci-analyser/ci-analyser/analyser/read/scan/s3"
	"github.com/ci-analyser/ci-analyser/fixtures/fakegcs"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
)

const crashingPod = `metadata: {name: cart-0, namespace: tenant}
status:
  containerStatuses:
  - {name: app, image: "cart:v2", state: {waiting: {reason: CrashLoopBackOff}}}
`

// cluster is a dump with an unready node pool, and a pod that crashes. The pod's log sorts before its manifest.
var cluster = map[string]string{
	"namespaces/tenant/nodepools/workers.yaml":                  dump,
	"namespaces/tenant/pods/cart-0/app/app/logs/previous.log":   strings.Repeat("serving\n", 100_000) + "fatal: password=letmein was refused\n",
	"namespaces/tenant/pods/cart-0/cart-0.yaml":                 crashingPod,
	"namespaces/tenant/pods/other-0/app/app/logs/previous.log":  "error: of a pod that has recovered\n",
	"namespaces/tenant/core/events.yaml":                        "items: []\n",
	"namespaces/tenant/an-archive-that-is-not-unpacked/etc.zip": "",
}

func archives(t testing.TB, files map[string]string) (tarred, zipped string) {
	t.Helper()
	tree := fstest.MapFS{}
	for name, content := range files {
		tree[name] = &fstest.MapFile{Data: []byte(content)}
	}
	var tarBytes, zipBytes bytes.Buffer
	tarWriter := tar.NewWriter(&tarBytes)
	zipWriter := zip.NewWriter(&zipBytes)
	if err := errors.Join(tarWriter.AddFS(tree), tarWriter.Close(), zipWriter.AddFS(tree), zipWriter.Close()); err != nil {
		t.Fatal(err)
	}
	return string(gzipped(tarBytes.Bytes())), zipBytes.String()
}

// expectCrashingPod checks for the one pod of cluster, found at a path that starts with prefix.
func expectCrashingPod(t *testing.T, c scan.Contents, prefix string, private privacy.Origin) {
	t.Helper()
	if len(c.Pods) != 1 {
		t.Fatalf("%s: the pods are %+v, and the gaps %+v", prefix, c.Pods, c.Record.Gaps)
	}
	pod := c.Pods[0]
	if pod.Image != "cart:v2" || pod.LastError != "fatal: password=[redacted] was refused" {
		t.Errorf("%s: the pod is %+v", prefix, pod)
	}
	if pod.Private != private || !strings.HasPrefix(pod.Path, prefix) {
		t.Errorf("%s: the pod is at %s, and private is %t", prefix, pod.Path, pod.Private)
	}
}

func TestLocalDumpsAreReadInPlace(t *testing.T) {
	tarred, zipped := archives(t, cluster)
	dir := folder(t, map[string]string{"a.TAR.GZ": tarred, "b.zip": zipped, "broken.zip": "no"})
	scanner, _ := scan.New(scan.Options{})
	for _, name := range []string{"a.TAR.GZ", "b.zip"} {
		c, err := scanner.Dumps(t.Context(), []string{filepath.Join(dir, name)}, true)
		if err != nil {
			t.Fatal(err)
		}
		expectCrashingPod(t, c, name+"/namespaces/", true)
		if len(c.Timelines) != 1 || c.Timelines[0].Private == privacy.Public || len(c.Record.Gaps) != 1 {
			t.Errorf("%s gives %+v", name, c)
		}
	}
	for _, name := range []string{"broken.zip", "absent"} {
		if _, err := scanner.Dumps(t.Context(), []string{filepath.Join(dir, name)}, true); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s fails with %v", name, err)
		}
	}
}

func TestABuildsOwnMustGatherIsReadOnlyWhenAskedFor(t *testing.T) {
	const gather = "artifacts/e2e/gather/artifacts/"
	tarred, _ := archives(t, cluster)
	for name, files := range map[string]map[string]string{"loose files": cluster, "an archive": {"must-gather.tar": tarred}} {
		server := fakegcs.Start(t)
		server.Upload("ci", "logs/nightly/1/"+gather, folder(t, files))
		server.Put("ci", "logs/nightly/1/artifacts/build-resources/pods.json", []byte(strings.ReplaceAll(crashingPod, "cart-0", "a-step")))
		server.Put("ci", "logs/nightly/1/finished.json", []byte(failed))
		scanner, job, build := open(t, scan.Options{}, "gs://ci/logs/nightly/1")
		requested := func(part string) bool {
			return slices.ContainsFunc(server.Requests(), func(request string) bool { return strings.Contains(request, part) })
		}
		contents, err := scanner.Build(t.Context(), job, build)
		if err != nil || requested("cart-0") {
			t.Fatalf("%s: Build reads pods, or fails with %v", name, err)
		}
		dumps, err := scanner.ReadDumps(t.Context(), job, build, contents)
		if err != nil || requested("other-0") {
			t.Fatalf("%s: ReadDumps reads the log of a healthy pod, or fails with %v", name, err)
		}
		expectCrashingPod(t, dumps, gather, false)
	}
}

func TestTheFailedStepsLogGivesTheAddresses(t *testing.T) {
	const console = "INFO[2026-06-16T04:00:00Z] Running step e2e-setup.\nINFO[2026-06-16T04:01:00Z] Step e2e-setup succeeded after 1m0s.\n" +
		"INFO[2026-06-16T04:01:00Z] Running step e2e-run.\nINFO[2026-06-16T04:02:00Z] Step e2e-run failed after 1m0s.\n"
	contents := mustRead(t, scan.Options{}, folder(t, map[string]string{
		"finished.json":                     failed,
		"build-log.txt":                     console,
		"artifacts/e2e/setup/build-log.txt": "aws s3 cp s3://tools/cli.tar.gz .\n",
		"artifacts/e2e/run/build-log.txt": `mkdir -p /tmp/d && aws s3 cp s3://dumps/a.tar.gz /tmp/d && tar xzf /tmp/d/a.tar.gz
aws --profile ci s3 cp --region eu-west-1 --quiet "s3://dumps/b/c.tgz" .` + "\r" + `
aws s3 cp s3://dumps/a.tar.gz .
aws s3 cp s3://dumps/$KEY .
aws s3 cp --recursive s3://dumps/folder/ .
state is in s3://state/terraform.tfstate
error: not ready`,
	}))
	const path = "artifacts/e2e/run/build-log.txt"
	want := []scan.DumpAddress{{URL: "s3://dumps/a.tar.gz", Path: path, Line: 1}, {URL: "s3://dumps/b/c.tgz", Path: path, Line: 2}}
	if !slices.Equal(contents.DumpAddresses, want) {
		t.Errorf("got %+v", contents.DumpAddresses)
	}
}

// standInForS3 serves objects by their paths. It refuses a path that says "forbidden", and fails on one that says "failing".
func standInForS3(t *testing.T, objects map[string]string) {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		content, exists := objects[r.URL.Path]
		switch {
		case !strings.HasPrefix(r.URL.Path, "/dumps/"):
			t.Errorf("%s is in no listed bucket", r.URL.Path)
		case strings.Contains(r.URL.Path, "forbidden"):
			http.Error(w, "<Error><Code>AccessDenied</Code><Message>the user tenant may not</Message></Error>", http.StatusForbidden)
		case strings.Contains(r.URL.Path, "failing"):
			http.Error(w, "<Error><Code>SlowDown</Code></Error>", http.StatusServiceUnavailable)
		case !exists:
			http.Error(w, "<Error><Code>NoSuchKey</Code></Error>", http.StatusNotFound)
		default:
			fmt.Fprint(w, content)
		}
	}))
	t.Cleanup(server.Close)
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL_S3": server.URL, "AWS_ACCESS_KEY_ID": "any", "AWS_SECRET_ACCESS_KEY": "any", "AWS_SESSION_TOKEN": "",
		"AWS_MAX_ATTEMPTS": "1", "AWS_PROFILE": "", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		t.Setenv(name, value)
	}
}

// readRemoteDumps reads the dumps of a failed build whose log points to the addresses.
func readRemoteDumps(t *testing.T, cache *scan.Cache, addresses ...string) scan.Contents {
	t.Helper()
	server := fakegcs.Start(t)
	server.Put("ci", "logs/nightly/1/finished.json", []byte(failed))
	server.Put("ci", "logs/nightly/1/build-log.txt", []byte("error: not ready\naws s3 cp "+strings.Join(addresses, " .\naws s3 cp ")+" .\n"))
	scanner, job, build := open(t, scan.Options{Dumps: []s3.Rule{{Buckets: []string{"dumps"}}}, Cache: cache}, "gs://ci/logs/nightly/1")
	contents, err := scanner.Build(t.Context(), job, build)
	if err != nil {
		t.Fatal(err)
	}
	dumps, err := scanner.ReadDumps(t.Context(), job, build, contents)
	if err != nil {
		t.Fatal(err)
	}
	return dumps
}

func TestADumpOnS3IsPrivateAndNeverCached(t *testing.T) {
	files := maps.Clone(cluster)
	files["namespaces/tenant/pods/job/job.yaml"] = strings.Replace(dump, "NodePool", "Pod", 1) // has finished, and is no timeline
	tarred, zipped := archives(t, files)
	standInForS3(t, map[string]string{"/dumps/a.tar.gz": tarred, "/dumps/a.zip": zipped})
	for _, address := range []string{"s3://dumps/a.tar.gz", "s3://dumps/a.zip"} {
		dir := t.TempDir()
		dumps := readRemoteDumps(t, &scan.Cache{Dir: dir, PrivateDir: dir}, "s3://unlisted/a.tar.gz", address)
		expectCrashingPod(t, dumps, address+"/", true)
		if len(dumps.Timelines) != 1 || dumps.Timelines[0].Private == privacy.Public {
			t.Errorf("the timelines are %+v", dumps.Timelines)
		}
		published := fmt.Append(nil, dumps.Record.Gaps)
		entries, _ := filepath.Glob(filepath.Join(dir, "*"))
		for _, entry := range entries {
			content, _ := os.ReadFile(entry)
			published = append(published, content...)
		}
		if len(entries) == 0 || bytes.Contains(published, []byte("tenant")) {
			t.Errorf("the gaps and the cache hold %s", published)
		}
	}
}

func TestADumpThatCannotBeReadIsAGap(t *testing.T) {
	tarred, _ := archives(t, cluster)
	standInForS3(t, map[string]string{"/dumps/cut.tar.gz": tarred[:len(tarred)/2], "/dumps/text.tar.gz": strings.Repeat("tenant ", 100)})
	for key, want := range map[string]string{"old.tar.gz": "expired", "forbidden.tar.gz": "denied", "cut.tar.gz": "cut off", "text.tar.gz": "damaged", "failing.tar.gz": "with an error"} {
		dumps := readRemoteDumps(t, nil, "s3://dumps/"+key)
		if mayPass := key == "failing.tar.gz"; dumps.Unread.HalfSeen() != mayPass || (dumps.Unread.Err() != nil) != mayPass {
			t.Errorf("%s leaves unread %+v", key, dumps.Unread)
		}
		gaps := dumps.Record.Gaps
		if text := fmt.Sprint(gaps); !strings.Contains(text, want) || strings.Contains(text, "tenant") || gaps[0].Blinding {
			t.Errorf("%s gives %+v", key, gaps)
		}
	}
	var many []string
	for i := range 2 * scan.MaxDumpAddresses {
		many = append(many, fmt.Sprintf("s3://dumps/%d.tar.gz", i))
	}
	if gaps := readRemoteDumps(t, nil, many...).Record.Gaps; len(gaps) != scan.MaxDumpAddresses+1 || !strings.Contains(gaps[scan.MaxDumpAddresses].Reason, "only the first") {
		t.Errorf("too many addresses give %+v", gaps)
	}
}

func FuzzArchive(f *testing.F) {
	tarred, zipped := archives(f, map[string]string{"pods.yaml": crashingPod, "pool.yaml": dump})
	f.Add(tarred)
	f.Add(zipped)
	scanner, _ := scan.New(scan.Options{})
	f.Fuzz(func(t *testing.T, content string) {
		for _, name := range []string{"a.tar.gz", "a.zip"} {
			c, err := scanner.Dumps(t.Context(), []string{filepath.Join(folder(t, map[string]string{name: content}), name)}, true)
			if err == nil && len(c.Pods) > 0 && c.Pods[0].Private == privacy.Public {
				t.Errorf("got %+v", c.Pods)
			}
		}
	})
}
