package conditions_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"

	"github.com/ci-analyser/ci-analyser/analyser/read/conditions"
	"github.com/ci-analyser/ci-analyser/internal/logs"
)

var (
	builtIn, _ = conditions.NewKnowledge(conditions.Extension{})
	prefilter  = logs.NewPrefilter(builtIn.Literals())
)

func readFile(path, text string) ([]conditions.Timeline, bool) {
	reader := builtIn.NewReader(path)
	logs.Scan(strings.NewReader(text), prefilter, reader)
	return reader.Close()
}

func read(text string) []conditions.Timeline {
	timelines, _ := readFile("log.txt", text)
	return timelines
}

// list gives a line for each observation, sorted.
func list(timelines []conditions.Timeline) (lines []string) {
	for _, t := range timelines {
		for _, o := range t.Observations {
			line := fmt.Sprintf("%s %s %s | %s", cmp.Or(t.Kind, "-"), cmp.Or(t.Name, "-"), o, o.Message)
			lines = append(lines, strings.TrimSuffix(line, " | "))
		}
	}
	slices.Sort(lines)
	return lines
}

// states gives a timeline's observations, in order.
func states(observations []conditions.Observation) string {
	return strings.Trim(fmt.Sprint(observations), "[]")
}

type sample struct {
	name, text string
	want       []string
}

func samples(t testing.TB) (all []sample) {
	archive, err := txtar.ParseFile("testdata/dialects.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for pair := range slices.Chunk(archive.Files, 2) {
		s := sample{name: pair[0].Name, text: string(pair[0].Data)}
		for line := range strings.Lines(string(pair[1].Data)) {
			s.want = append(s.want, strings.TrimSpace(line))
		}
		slices.Sort(s.want)
		all = append(all, s)
	}
	return all
}

func TestDialects(t *testing.T) {
	for _, s := range samples(t) {
		t.Run(s.name, func(t *testing.T) {
			if diff := gocmp.Diff(s.want, list(read(s.text))); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestTimesAgesAndLines(t *testing.T) {
	got := read(`  > Enter [It] creates a cluster - /src/cluster_test.go:1 @ 05/06/31 07:00:00
  Creating new HCP cluster: e2e-17
  [2031-05-06T07:01:00Z] GET /clusters/17/statuses (poll)
  {"conditions": [{"type": "Health", "status": "False", "lastTransitionTime": "2031-05-06T09:00:05+02:00"}]}
  [2031-05-06T07:20:00Z] GET /clusters/17/statuses (poll)
  {"conditions": [{"type": "Health", "status": "False", "lastTransitionTime": "2031-05-06T07:00:05Z"}]}
`)
	created := time.Date(2031, 5, 6, 7, 0, 0, 0, time.UTC)
	want := []conditions.Timeline{{Kind: "HyperFleetCluster", Name: "e2e-17", Created: created, Observations: []conditions.Observation{{
		Type: "Health", Status: "False", Path: "log.txt", Line: 4,
		Time: created.Add(5 * time.Second), Age: new(conditions.Age(5 * time.Second)),
		LastSeen: created.Add(20 * time.Minute), LastAge: new(conditions.Age(20 * time.Minute)),
	}}}}
	if diff := gocmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestRepeatedPollsAndBareFailuresKeepTheirTime(t *testing.T) {
	for _, text := range []string{
		"2031-05-06T07:00:00Z pod/a Ready=False\n2031-05-06T07:10:00Z pod/a Ready=False\n2031-05-06T07:30:00Z pod/a Ready=False",
		"> Enter [It] waits - a.go:1 @ 05/06/31 07:00:00\nCreating new HCP cluster: a\nTimed out after 1800s." + strings.Repeat("\n", 9) +
			`condition map[string]interface {}{"lastTransitionTime":"2031-05-06T07:00:05Z", "status":"False", "type":"Health"} should be True`,
	} {
		if got := read(text); len(got) != 1 || got[0].Name != "a" || got[0].Observations[0].LastSeen.Minute() != 30 {
			t.Errorf("%s\ngave %+v", text, got)
		}
	}
}

func TestAPolledPhaseIsATimeline(t *testing.T) {
	const start = `> Enter [It] creates a cluster - a.go:1 @ 05/06/31 07:00:00
Creating new HCP cluster: e2e-18
> Enter [It] waits - a.go:2 @ 05/06/31 07:01:00
[2031-05-06T07:01:00Z] polled cluster /statuses — phase=Provisioning
[2031-05-06T07:08:00Z] polled cluster /statuses — phase=Provisioning
`
	const ready = "[2031-05-06T07:09:00Z] polled cluster /statuses — phase=Ready\n"
	const failure = "[FAILED] Timed out after 2100.001s.\nThe function passed to Eventually failed at a.go:3 with:\n"
	for name, c := range map[string]struct{ end, want string }{
		"never ready": {
			failure + "cluster phase should be Ready, got Provisioning\nExpected\n    <string>: Provisioning\nto equal\n    <string>: Ready\n",
			"e2e-18 Ready=False/Provisioning from 1m0s to 36m0s"},
		"the failure on one line": {
			failure + "cluster phase should be Ready, got Provisioning Expected <string>: Provisioning to equal <string>: Ready\n",
			"e2e-18 Ready=False/Provisioning from 1m0s to 36m0s"},
		"cut off while young": {"", ""},
		"ready":               {ready, ""},
		"a node pool never ready": {
			ready + "  nodepool e2e-18-a: phase=Provisioning\n" + failure + "nodepool e2e-18-a should be Ready\n",
			"e2e-18-a Ready=False/Provisioning"},
	} {
		var got []string
		for _, timeline := range builtIn.Judge(read(start+c.end), nil) {
			for _, o := range timeline.Faults() {
				fault := fmt.Sprint(timeline.Name, " ", o)
				if o.Age != nil {
					fault += fmt.Sprintf(" from %s to %s", o.Age, o.LastAge)
				}
				if !o.Closing || len(o.SetBy) > 0 {
					t.Errorf("%s: a phase must be a closing symptom with no owner: %+v", name, o)
				}
				got = append(got, fault)
			}
		}
		if strings.Join(got, "; ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestWordsInASchemaDoNotPartConditionsFromTheirResource(t *testing.T) {
	fields := strings.Repeat(`                "size": {
                    "type": "string"
                },
`, 20)
	got := list(read(`{
    "kind": "CustomResourceDefinition",
    "metadata": {
        "name": "feeders.example.com"
    },
    "spec": {
        "schema": {
            "properties": {
` + fields + `                "seed": {
                    "description": "Use an ID instead of a name."
                },
` + fields + `                "zone": {}
            }
        }
    },
    "status": {
        "conditions": [
            {
                "status": "False",
                "type": "Established"
            }
        ]
    }
}`))
	if diff := gocmp.Diff([]string{"CustomResourceDefinition feeders.example.com Established=False"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestSpellingsOfOneTime(t *testing.T) {
	want := time.Date(2031, 5, 6, 19, 0, 9, 0, time.UTC)
	for _, text := range []string{
		`{Type:Ready Status:True LastTransitionTime:2031-05-06 13:00:09 -0600 MDT Reason:Fine}`,
		`{Ready True 2031-05-06 19:00:09 +0000 UTC m=+4.5 Fine }`,
		`v1.Condition{Type:"Ready", Status:"True", LastTransitionTime:time.Date(2031, time.May, 6, 19, 0, 9, 0, time.UTC)}`,
		"| type | status | lastTransitionTime |\n| Ready | True | 5/6/2031, 7:00:09 PM |",
		`2031/05/06 19:00:09 available=True degraded=False`,
		`time="2031-05-06T23:00:00Z" level=info msg="replaying" event="May 06 19:00:09.000 W clusteroperator/dns condition/Available status/True"`,
	} {
		if got := read(text); len(got) != 1 || !got[0].Observations[0].Time.Equal(want) {
			t.Errorf("%s\ngave %+v", text, got)
		}
	}
}

func TestDamagedText(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"YAML without its indentation": {
			"- lastTransitionTime: \"2031-05-06T07:00:09Z\"\nmessage: |\nMachine a: late\nreason: Late\nstatus: \"False\"\ntype: Ready\n",
			"- - Ready=False/Late | Machine a: late"},
		"YAML on one line": {
			`- lastTransitionTime: "2031-05-06T07:00:09Z" message: 'a: b' reason: Late status: "False" type: Ready`,
			"- - Ready=False/Late | a: b"},
		"describe without its start": {
			"    Type:  Degraded\n    Last Transition Time:  2031-05-06T07:00:09Z\n    Status:  True\n    Type:  Available\n",
			"- - Available=True"},
		"escaped JSON without either end": {
			`e\",\"type\":\"Degraded\"},{\"status\":\"True\",\"type\":\"Available\"},{\"status\":\"False\",\"type\":\"Progr`,
			"- - Available=True"},
		"a logger amid YAML":     {"kind: Pod\nmetadata:\n  name: a\nI0506 08:00:00.1 1 a.go:1] tick\nstatus:\n  conditions:\n  - {type: Ready, status: \"True\"}", "Pod a Ready=True"},
		"word-wrapped JUnit":     {"<failure>late&#xA;wanted Ready=True, \ngot \nReady=False: Late&#xA;</failure>", "- - Ready=False/Late"},
		"Python's repr":          {`out = 'conditions:\n- status: "True"\n  type: Ready\n'`, "- - Ready=True"},
		"a boolean for a status": {`{"type": "Ready", "status": false}`, "- - Ready=False"},
		"two pods' documents interleaved": {
			"[pod/a] - status: \"True\"\n[pod/b] - status: \"False\"\n[pod/a]   type: Available\n[pod/b]   type: Degraded\n",
			"- - Available=True\n- - Degraded=False"},
		"a line that go test -json split": {
			`{"Action":"output","Test":"T","Output":"` + strings.Repeat(" ", 1000) + `wanted Available=True, got Avai"}` + "\n" + `{"Action":"output","Test":"T","Output":"lable=False\n"}`,
			"- - Available=False"},
	} {
		if got := strings.Join(list(read(c.text)), "\n"); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestLimitsKeepWhatMatters(t *testing.T) {
	pods := func(status string) string {
		var text strings.Builder
		for i := range 3 * conditions.MaxResources {
			fmt.Fprintf(&text, "Pod birds/p-%s-%d: {Type:Ready Status:%s}\n", strings.ToLower(status), i, status)
		}
		return text.String()
	}
	const cluster = "HostedCluster birds/heron: {Type:Degraded Status:True Reason:Rare}\n"
	flapping := strings.Repeat("HostedCluster birds/heron: {Type:Degraded Status:False} {Type:Degraded Status:True Reason:Common}\n", conditions.MaxObservations)
	for name, c := range map[string]struct {
		around    string
		truncated bool
	}{"healthy pods": {pods("True"), false}, "unhealthy pods": {pods("False"), true}, "flapping": {flapping, true}} {
		timelines, truncated := readFile("log.txt", c.around+cluster+c.around)
		kept := list(timelines)
		if !slices.Contains(kept, "HostedCluster heron Degraded=True/Rare") || truncated != c.truncated || len(kept) > conditions.MaxResources {
			t.Errorf("%s: kept %d observations, truncated %v", name, len(kept), truncated)
		}
	}
}

func TestTimelinesSurviveJSON(t *testing.T) {
	for _, s := range samples(t) {
		want := knowledge(t).Judge(read(s.text), nil)
		data, err := json.Marshal(want)
		var got []conditions.Timeline
		if err := cmp.Or(err, json.Unmarshal(data, &got)); err != nil {
			t.Fatal(err)
		}
		if diff := gocmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", s.name, diff)
		}
	}
}

func TestIsDump(t *testing.T) {
	for path, want := range map[string]bool{
		"artifacts/gather-extra/artifacts/clusteroperators.json":                                  true,
		"artifacts/gather-extra/artifacts/clusterversion.json.gz":                                 true,
		"dump/HostedCluster.YAML":                                                                 true,
		"dump/hostedcluster-heron.yml":                                                            true,
		"namespaces/birds/hypershift.openshift.io/hostedcontrolplanes/heron.yaml":                 true,
		"cluster-scoped-resources/config.openshift.io/clusteroperators.yaml":                      true,
		"cluster-scoped-resources/rbac.authorization.k8s.io/clusterroles/nodepool.yaml":           false,
		"namespaces/birds/apps/deployments/cluster-version-operator.yaml":                         false,
		"artifacts/gather-extra/artifacts/pods.json":                                              false,
		"artifacts/gather-extra/artifacts/pods/openshift-cluster-version_cluster-version-pod.log": false,
	} {
		if got := conditions.IsDump(path); got != want {
			t.Errorf("IsDump(%q) = %v", path, got)
		}
	}
}

func FuzzReader(f *testing.F) {
	for _, s := range samples(f) {
		f.Add(s.text)
	}
	k := knowledge(f)
	f.Fuzz(func(t *testing.T, text string) {
		timelines := k.Judge(read(text), nil)
		k.Findings(timelines)
		if _, err := json.Marshal(timelines); err != nil {
			t.Fatal(err)
		}
		for _, timeline := range timelines {
			for _, o := range timeline.Observations {
				isInText := 1 <= o.Line && o.Line <= 1+strings.Count(text, "\n")+strings.Count(text, "\r")
				if o.Type == "" || !slices.Contains([]string{"True", "False", "Unknown"}, o.Status) || !isInText {
					t.Fatalf("malformed: %#v", o)
				}
			}
		}
	})
}
