package pods_test

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gopkg.in/yaml.v3"

	"github.com/ci-analyser/ci-analyser/analyser/read/pods"
)

const resources = `items:
- {type: Normal, reason: Pulled, involvedObject: {name: till-0, namespace: shop}, message: no Warning here}
- {type: Warning, reason: FailedMount, count: 3, involvedObject: {name: till-0, namespace: shop}, message: secret "coins" not found}
- {type: Warning, reason: FailedMount, count: 9, involvedObject: {name: till-1, namespace: shop}, message: secret "coins" not found}
- apiVersion: argoproj.io/v1alpha1
  metadata: {name: door, namespace: argocd}
  status: {sync: {status: Synced}, health: {status: Healthy}, operationState: {phase: Succeeded, message: all tasks run}}
- apiVersion: argoproj.io/v1alpha1
  metadata: {name: till, namespace: argocd}
  status:
    sync: {status: Unknown}
    health: {status: Healthy}
    conditions: [{type: OrphanedResourceWarning, message: 3 orphans}, {type: ComparisonError, message: "the chart\nis gone"}]
    operationState: {phase: Succeeded, message: all tasks run}
`

func described(warnings []pods.Warning) (lines []string) {
	for _, w := range warnings {
		lines = append(lines, fmt.Sprintf("%s %s/%s %s x%d: %s", w.Kind, w.Namespace, w.Name, w.Reason, w.Count, w.Message))
	}
	return lines
}

func TestWarningsInResources(t *testing.T) {
	var value any
	if err := yaml.Unmarshal([]byte(resources), &value); err != nil {
		t.Fatal(err)
	}
	asJSON, _ := json.MarshalIndent(value, "", "  ")
	want := []string{"application argocd/till Unknown/Healthy x0: the chart is gone", `event shop/till-1 FailedMount x9: secret "coins" not found`}
	for _, content := range [][]byte{[]byte(resources), asJSON} {
		found, _ := pods.ReadWarnings("all", content)
		if diff := cmp.Diff(want, described(found)); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
	if got, _ := pods.ReadWarnings("all", []byte(resources)); got[0].Line != 8 || got[1].Line != 4 {
		t.Errorf("found at %+v", got)
	}
}

func TestWarningsInText(t *testing.T) {
	repeated := func(count int, format string) (text string) {
		for i := range count {
			text += fmt.Sprintf(format+"\n", i+10)
		}
		return text
	}
	const running = "namespaces/shop/pods/till-0/app/app/logs/current.log"
	for name, c := range map[string]struct {
		path, text string
		want       []string
	}{
		"an error that repeats": {
			running, repeated(7, "2031-03-04T01:%d:00Z ERROR no table coins") + repeated(4, "ERROR lost %d") + repeated(9, "INFO 0 errors in %ds"),
			[]string{"repeated-error shop/till-0  x7: ERROR no table coins"},
		},
		"klog": {"till.log", repeated(5, "E0304 01:%d:00.000000       1 sync.go:9] failed to list coins"), []string{
			"repeated-error /till  x5: E0304 01:10:00.000000       1 sync.go:9] failed to list coins",
		}},
		"an error that is over": {running, repeated(7, "2031-03-04T01:%d:00Z ERROR no table coins") + "2031-03-04T02:00:00Z INFO serving\n", nil},
		"argocd app list": {
			"apps.txt", "NAME  CLUSTER  PROJECT  STATUS  HEALTH  CONDITIONS\nargocd/door  in-cluster  shop  Synced  Healthy  <none>\nargocd/till  in-cluster  shop  OutOfSync  Missing  <none>\n",
			[]string{"application /till OutOfSync/Missing x0: "},
		},
		"kubectl, twice": {
			"apps.txt", "NAME  SYNC STATUS  HEALTH STATUS\ndoor  Synced  Progressing\n\nNAMESPACE  NAME  SYNC STATUS  HEALTH STATUS\nargocd  bell\nargocd  door  Synced  Healthy\nargocd  till  Synced  Degraded\n",
			[]string{"application /till Synced/Degraded x0: "},
		},
	} {
		reader := pods.NewTextReader(c.path)
		_, _ = io.Copy(reader, strings.NewReader(c.text))
		if diff := cmp.Diff(c.want, described(reader.Warnings())); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
