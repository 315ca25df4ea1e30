package pods_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"gopkg.in/yaml.v3"

	"github.com/ci-analyser/ci-analyser/analyser/read/pods"
)

const list = `apiVersion: v1
items:
- metadata: {name: healthy, namespace: shop, creationTimestamp: null}
  status:
    containerStatuses:
    - {name: app, ready: true, restartCount: 9, lastState: {terminated: {exitCode: 1}}}
- metadata: {name: crashing, namespace: shop, creationTimestamp: "2026-01-01T00:00:00Z"}
  spec:
    containers: [{name: app, image: "shop:v2"}]
  status:
    conditions: [{type: Ready, status: "False", lastTransitionTime: "2026-06-16T04:00:00Z"}]
    containerStatuses:
    - name: app
      image: shop:latest
      restartCount: 12
      state: {waiting: {reason: CrashLoopBackOff}}
      lastState: {terminated: {exitCode: 2, startedAt: "2026-06-16T04:00:00Z", finishedAt: "2026-06-16T04:00:00Z"}}
- metadata: {name: between-restarts, namespace: shop}
  status:
    containerStatuses:
    - {name: app, image: "cart:v1", restartCount: 4, state: {terminated: {exitCode: 137, reason: OOMKilled}}}
- metadata: {name: pulling, namespace: shop, creationTimestamp: "2026-06-16T02:00:00Z"}
  status:
    initContainerStatuses:
    - {name: migrate, image: "db:v9", state: {waiting: {reason: ImagePullBackOff, message: not found}}}
    containerStatuses:
    - {name: app, state: {waiting: {reason: PodInitializing}}}
- metadata: {name: pending, namespace: shop}
  spec:
    containers: [{name: app, image: "search:v3"}]
  status:
    conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: Insufficient cpu, lastTransitionTime: "2026-06-16T01:00:00Z"}]
- metadata: {name: leaving, namespace: shop, deletionTimestamp: "2026-06-16T04:00:00Z"}
  status:
    containerStatuses:
    - {name: app, state: {waiting: {reason: CrashLoopBackOff}}}
kind: PodList
`

func at(hour int) time.Time { return time.Date(2026, 6, 16, hour, 0, 0, 0, time.UTC) }

var failing = []pods.Pod{
	// Twelve restarts take an hour, though the pod was ready for a moment after the last.
	{Name: "crashing", Container: "app", Image: "shop:v2", Reason: pods.CrashLoop, LastError: "exit code 2", Since: at(3), Line: 10},
	{Name: "between-restarts", Container: "app", Image: "cart:v1", Reason: pods.CrashLoop, LastError: "OOMKilled: the container used more memory than its limit", Line: 19},
	{Name: "pulling", Container: "migrate", Image: "db:v9", Reason: "ImagePullBackOff", LastError: "not found", Since: at(2), Line: 23},
	{Name: "pending", Container: "app", Image: "search:v3", Reason: pods.Unschedulable, LastError: "Insufficient cpu", Since: at(1), Line: 31},
}

func TestReadFindsTheContainersThatFail(t *testing.T) {
	found, _ := pods.Read("pods.yaml", []byte(list))
	if diff := cmp.Diff(failing, found, cmpopts.IgnoreFields(pods.Pod{}, "Namespace", "Path")); diff != "" {
		t.Error(diff)
	}
}

func TestAListReadsTheSameInAnyForm(t *testing.T) {
	var parsed struct {
		Items []any `json:"items"`
	}
	if err := yaml.Unmarshal([]byte(list), &parsed); err != nil {
		t.Fatal(err)
	}
	asJSON, _ := json.MarshalIndent(parsed, "", "  ")
	indented, _ := yaml.Marshal(parsed)
	var documents, objects string
	for _, item := range parsed.Items {
		document, _ := yaml.Marshal(item)
		object, _ := json.Marshal(item)
		documents += "---\n" + string(document)
		objects += string(object) + "\n"
	}
	for name, content := range map[string]string{
		"JSON": string(asJSON), "indented items": string(indented), "YAML documents": documents, "JSON objects": objects,
		"CRLF":           strings.ReplaceAll(list, "\n", "\r\n"),
		"a damaged item": strings.Replace(list, "{name: healthy,", "{{name: healthy,", 1),
	} {
		found, isDamaged := pods.Read("pods", []byte(content))
		if isDamaged != (name == "a damaged item") {
			t.Errorf("%s: damaged is %t", name, isDamaged)
		}
		if diff := cmp.Diff(failing, found, cmpopts.IgnoreFields(pods.Pod{}, "Namespace", "Path", "Line")); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestAnObjectTooLargeToBeAPodIsNotParsed(t *testing.T) {
	huge := `{"metadata": {"name": "a"}, "status": {"containerStatuses": [` + strings.Repeat("{},", 200_000) + `{"state": {"waiting": {"reason": "ErrImagePull"}}}]}}`
	if found, _ := pods.Read("pod.json", []byte(huge)); len(found) > 0 {
		t.Errorf("got %+v", found)
	}
}

func TestMergeKeepsEachContainerOnceAndUpToALimit(t *testing.T) {
	if merged, truncated := pods.Merge(append(failing, failing...)); len(merged) != len(failing) || truncated {
		t.Errorf("got %d pods, truncated %t", len(merged), truncated)
	}
	var many []pods.Pod
	for i := range pods.MaxPods + 1 {
		many = append(many, pods.Pod{Name: strings.Repeat("x", i)})
	}
	if merged, truncated := pods.Merge(many); len(merged) != pods.MaxPods || !truncated {
		t.Errorf("got %d pods, truncated %t", len(merged), truncated)
	}
}

func TestWantsLogKnowsThreeLayouts(t *testing.T) {
	pod := pods.Pod{Namespace: "shop", Name: "cart-0", Container: "app", Reason: pods.CrashLoop}
	for name, want := range map[string]bool{
		"namespaces/shop/pods/cart-0/app/app/logs/previous.log":       true,
		"dump/namespaces/shop/core/pods/logs/cart-0-app-previous.log": true,
		"artifacts/pods/shop_cart-0_app_previous.log.gz":              true,
		"namespaces/other/pods/cart-0/app/app/logs/previous.log":      false,
		"namespaces/shop/pods/cart-0/proxy/proxy/logs/previous.log":   false,
		"namespaces/shop/pods/cart-0/app/app/logs/current.log":        false,
	} {
		if pod.WantsLog(name) != want {
			t.Errorf("%s: want %t", name, want)
		}
	}
}

func TestLastErrorIsWhyTheProgramExited(t *testing.T) {
	frames := strings.Repeat("goroutine 7 [select]:\nmain.handleError(0xc0)\n\t/src/errors.go:12 +0x1d\n", 100)
	quiet := strings.Repeat("serving\n", 100)
	for log, want := range map[string]string{
		"2026-06-16T04:00:00.1Z error: no such column\n2026-06-16T04:00:01.1Z shutting down\n": "error: no such column",
		"fatal: bad flag\nerror: could not flush\n":                                            "fatal: bad flag",
		"panic: nil map\n" + frames:                                                            "panic: nil map",
		"Traceback (most recent call last):\n  File \"a.py\", line 1\nKeyError: 'region'\n":    "KeyError: 'region'",
		"error: survived\n" + quiet + "got signal 15\n":                                        "got signal 15",
		"error: dial postgres://ci:letmein@db\n":                                               "error: dial postgres://ci:[redacted]@db",
		"\n":                                                                                   "",
	} {
		if got := pods.LastError([]byte(log)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(list)
	f.Add(`{"metadata":{"name":"a"},"status":{"containerStatuses":[{"state":{"waiting":{"reason":"ErrImagePull"}}}]}}`)
	f.Fuzz(func(t *testing.T, content string) {
		found, _ := pods.Read("pods", []byte(content))
		for _, pod := range found {
			if pod.Reason == "" || pod.Line < 1 || pod.Line > strings.Count(content, "\n")+1 {
				t.Errorf("got %+v", pod)
			}
		}
		pods.LastError([]byte(content))
	})
}
