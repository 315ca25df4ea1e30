package conditions_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gopkg.in/yaml.v3"

	"github.com/ci-analyser/ci-analyser/analyser/read/conditions"
	"github.com/ci-analyser/ci-analyser/internal/logs"
)

// extend returns the built-in knowledge with some YAML added.
func extend(text string) (*conditions.Knowledge, error) {
	var more conditions.Extension
	if err := yaml.Unmarshal([]byte(text), &more); err != nil {
		return nil, err
	}
	return conditions.NewKnowledge(more)
}

func readWith(k *conditions.Knowledge, text string) []conditions.Timeline {
	reader := k.NewReader("log.txt")
	logs.Scan(strings.NewReader(text), logs.NewPrefilter(k.Literals()), reader)
	timelines, _ := reader.Close()
	return timelines
}

const extension = `
system: {images: [painter]}
kinds: {Database: [db]}
conditions:
  - {types: [Painted], healthy: true, set_by: [painter]}
  - {types: [Degraded], healthy: "False", early: 1h}
  - {kinds: [Database, Ledger], types: [Replicated], healthy: "True"}
phrases:
  - {text: "Ordered database {name}", kind: Database, creates: true}
  - {text: "  the   database is {phase} ", kind: Database, ready: Serving}
  - {text: "no luck with {kind} {name}: {type} stayed {status} ({message})", gives_up: true}`

func TestConfiguredMeaningsComeFirst(t *testing.T) {
	k, err := extend(extension)
	if err != nil {
		t.Fatal(err)
	}
	if got := news(k.Judge(read(look(heron, "30m", degraded, "Painted=False")), nil)); got != "Painted@painter" {
		t.Errorf("news: %q", got)
	}
	images, kinds := k.System().Images, k.System().Kinds
	if !slices.Contains(images, "painter") || !slices.Contains(images, "ocp-release") || !slices.Contains(kinds, "NodePool") {
		t.Errorf("system: %v, %v", images, kinds)
	}
}

func TestConfiguredWordsAreRead(t *testing.T) {
	k, err := extend(extension)
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string][]string{
		"Replicated=False":             {"- - Replicated=False"},
		"ledger/eggs replicated=false": {"Ledger eggs Replicated=False"},
		"$ kubectl get db\nNAME   REPLICATED   AGE\neggs   False        3d":       {"Database eggs Replicated=False"},
		"Ordered database eggs\nthe database is Copying\nthe database is Serving": {"Database eggs Ready=False/Copying", "Database eggs Ready=True/Serving"},
		"no luck with db eggs: Sealed stayed true (no key)":                       {"Database eggs Sealed=True | no key"},
	} {
		if diff := cmp.Diff(want, list(readWith(k, text))); diff != "" {
			t.Errorf("%q: %s", text, diff)
		}
		if got := list(read(text)); got != nil {
			t.Errorf("%q gives %q with no configuration", text, got)
		}
	}
}

func TestBadKnowledgeIsRefused(t *testing.T) {
	tooMany := "phrases: [" + strings.Repeat("{text: heading},", conditions.MaxPhrases+1) + "]"
	for text, want := range map[string]string{
		`conditions: [{healthy: "True"}]`:                  "no types",
		`conditions: [{types: [A], healthy: yes}]`:         "must be True, False or never",
		`conditions: [{types: [A], early: -1m}]`:           "negative",
		`phrases: [{text: "it is {state}"}]`:               "has {state}, which is not one of",
		`phrases: [{text: "{name}: {phase}"}]`:             "at least 4 characters",
		`phrases: [{text: "it is {status}"}]`:              "both a type and a status",
		`phrases: [{text: "gone", type: A, status: gone}]`: "must be True, False or Unknown",
		`phrases: [{text: "made it", creates: true}]`:      "needs a {name}",
		tooMany: "at most " + strconv.Itoa(conditions.MaxPhrases),
	} {
		if _, err := extend(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: %v", text, err)
		}
	}
}

func FuzzExtension(f *testing.F) {
	f.Add(extension, "Ordered database eggs\nthe database is Copying")
	f.Fuzz(func(t *testing.T, extension, text string) {
		k, err := extend(extension)
		if err != nil {
			return
		}
		for _, timeline := range readWith(k, text) {
			for _, o := range timeline.Observations {
				if o.Type == "" || o.Status == "" {
					t.Fatalf("malformed: %#v", o)
				}
			}
		}
	})
}
