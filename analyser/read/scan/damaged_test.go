package scan_test

import (
	"slices"
	"testing"

	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/analyser/read/scan"
	"github.com/ci-analyser/ci-analyser/internal/list"
)

func TestAManifestOfPodsOrEventsThatDoesNotParseIsAGap(t *testing.T) {
	dir := folder(t, map[string]string{
		"a/pods/cart-0.yaml": crashingPod,
		"b/pods/cart-1.yaml": crashingPod[:len(crashingPod)-5],
		"c/pods.json":        `{"items": [{"status": {"containerStatuses": []}}, {"status": {"conta`,
		"d/events.yaml":      "items:\n- type: Warning\n  involvedObject: {name: cart-0\n",
		"e/pods.json":        `{"items": [{"status": {"containerStatuses": []}}]}` + "\n",
		"f/template.yaml":    "containerStatuses: {{ .statuses\n",
	})
	scanner, _ := scan.New(scan.Options{})
	c, err := scanner.Dumps(t.Context(), []string{dir}, true)
	if err != nil {
		t.Fatal(err)
	}
	got := list.Map(c.Record.Gaps, func(g failure.Gap) string { return g.Path })
	if !slices.Equal(got, []string{"b/pods/cart-1.yaml", "c/pods.json", "d/events.yaml"}) || len(c.Pods) != 1 {
		t.Errorf("the gaps are %q, and the pods %+v", got, c.Pods)
	}
}
