package logs_test

import (
	"strings"
	"testing"

	"github.com/ci-analyser/ci-analyser/internal/logs"
)

func TestShapeHoldsAcrossRuns(t *testing.T) {
	for _, pair := range [][2]string{
		{"pod till-7d9fc6b8b5-x2k4q crashed 5 times", "pod till-bcdfghjklm-zzwpq crashed 12 times"},
		{"cluster shop-04417 in env-b07c1e", "cluster shop-fadce in env-eeddab"},
		{"wait.go:104: timed out after 29m58s", "wait.go:98:   timed out after 1h0m0.25s"},
		{"at 2031-03-04T01:02:03Z", "at 2031-11-30T23:59:59.123+01:00"},
		{"Mar 4 01:02:03.456 E0304 lost", "Apr 30 11:12:13.000 E0430 lost"},
		{"dial tcp 10.0.0.7:443: refused", "dial tcp 172.16.200.13:6443: refused"},
		{"dial tcp [fd00:1::a]:443", "dial tcp [fd2e:6f44:5dd8::c956]:443"},
		{"id 3f2a9c1e-beef-4abc-8def-0123456789ab gone", "id deadbeef-77aa-4f0e-abcd-abcdefabcdef gone"},
		{"till@sha256:0a1b2c3d4e5f, tag g1f2e3d4", "till@sha256:ffeeddccbbaa, tag gabc1234"},
		{"in ci-op-qiyxkmtr at /tmp/tmp.AbCdEfGhIj/x", "in ci-op-7k2m9x4b at /tmp/tmp.9f8e7d6c5b/x"},
		{"registry.build03.example.test lost node01", "registry.build11.example.test lost node02"},
		{"worker1 lost test12", "worker3 lost test7"},
		{"no room in us-east-1 or us-west1-b", "no room in ap-southeast-2 or europe-west4-a"},
		{"no room in us-east-1a, us-central1-b or eastus2", "no room in us-west-2c, us-east4-c or centralus"},
		{"pods till-x2k4q, till-zzwpq are down", "pods till-bcdfg are down"},
		{"cluster shop-xwr9 is gone", "cluster shop-7kkd is gone"},
		{"got 404 after 3 tries with 500 items", "got 404 after 7 tries with 500 items"},
	} {
		if a, b := logs.Shape(pair[0]), logs.Shape(pair[1]); a != b {
			t.Errorf("%q and %q have the shapes %q and %q", pair[0], pair[1], a, b)
		}
	}
}

func TestShapeKeepsCausesApart(t *testing.T) {
	for _, pair := range [][2]string{
		{"HTTP 403 from the till", "HTTP 500 from the till"},
		{"StatusCode: 400, no luck", "StatusCode: 429, no luck"},
		{"exit status 1", "exit status 137"},
		{"Expected <int>: 200", "Expected <int>: 503"},
		{"pod till-7d9fc6b8b5-x2k4q crashed", "pod door-7d9fc6b8b5-x2k4q crashed"},
		{"shop-agent is down", "shop-proxy is down"},
		{"no route53 zone", "no ec2 zone"},
		{"no kind in v1beta1", "no kind in v1alpha1"},
		{"no shop-central pod", "no shop-east pod"},
		{"adapter1 crashed", "adapter2 crashed"},
		{"no ipv4 route", "no ipv6 route"},
		{"Ready=True", "Ready=False"},
	} {
		if shape := logs.Shape(pair[0]); shape == logs.Shape(pair[1]) {
			t.Errorf("%q and %q share the shape %q", pair[0], pair[1], shape)
		}
	}
}

func FuzzShape(f *testing.F) {
	f.Add("wait.go:1: pod a-x2k4q: status 503 at 10.0.0.7:443 é")
	f.Fuzz(func(t *testing.T, text string) {
		shape := logs.Shape(text)
		if len(shape) > len(text) || shape != logs.Shape(" "+strings.ReplaceAll(text, " ", " \t")) {
			t.Errorf("the shape of %q, %q, is longer or depends on spacing", text, shape)
		}
	})
}
