package conditions_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/ci-analyser/ci-analyser/analyser/read/conditions"
)

func TestMerge(t *testing.T) {
	flap := look(heron, "3s", degraded) + look(heron, "3.1s", "Degraded=False") + look(heron, "2.9s", degraded)
	const (
		flapped = "Degraded=True/UnavailableReplicas Degraded=False Degraded=True/UnavailableReplicas"
		early   = `{"type":"Degraded","status":"True","lastTransitionTime":"2031-05-06T07:00:09Z"}`
		late    = `{"type":"Degraded","status":"False","lastTransitionTime":"2031-05-06T07:05:00Z"}`
		dump    = `{"kind":"HostedCluster","metadata":{"name":"heron"},"status":{"conditions":[` + late + `]}}`
	)
	for name, c := range map[string]struct {
		files []string
		want  string
	}{
		"an echo in the same file": {[]string{flap + flap}, flapped},
		"an echo in another":       {[]string{flap, flap}, flapped},
		"an echo of the tail":      {[]string{flap, flap[len(flap)/2:]}, flapped},
		"an echo without the name": {[]string{early, heron + ": " + early}, "Degraded=True"},
		"one of two events in a second": {
			[]string{"Pod a/b: " + strings.Replace(early, "{", `{"reason":"Other",`, 1) + "\n" + heron + ": " + early, early + late},
			"Degraded=True/Other; Degraded=True; Degraded=False"},
		"times decide the order":       {[]string{heron + ": " + late, heron + ": " + early}, "Degraded=True Degraded=False"},
		"a dump has the last word":     {[]string{dump, look(heron, "30m", degraded)}, "Degraded=True/UnavailableReplicas Degraded=False"},
		"one name, two kinds":          {[]string{dump, "HostedControlPlane birds-heron/heron: " + late}, "Degraded=False; Degraded=False"},
		"one name, two namespaces":     {[]string{heron + ": " + late, "HostedCluster other/heron: " + late}, "Degraded=False; Degraded=False"},
		"unnamed and far apart is two": {[]string{early + strings.Repeat("\n", 1000) + late}, "Degraded=True; Degraded=False"},
	} {
		var timelines []conditions.Timeline
		for i, text := range c.files {
			some, _ := readFile(strings.Repeat("f", i+1), text)
			timelines = append(timelines, some...)
		}
		var got []string
		for _, timeline := range conditions.Merge(timelines) {
			got = append(got, states(timeline.Observations))
		}
		if strings.Join(got, "; ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestMergeCitesTheBestSourceAndKeepsPrivateApart(t *testing.T) {
	text := look(heron, "30m", degraded)
	step, _ := readFile("step.txt", text)
	console, _ := readFile("console.txt", text)
	private, _ := readFile("secret.txt", text)
	private[0].Private = true
	if diff := cmp.Diff(slices.Concat(step, private), conditions.Merge(slices.Concat(step, private, console))); diff != "" {
		t.Error(diff)
	}
}

func TestMergeIsIdempotent(t *testing.T) {
	all := samples(t)
	rapid.Check(t, func(t *rapid.T) {
		var timelines []conditions.Timeline
		for _, i := range rapid.SliceOfN(rapid.IntRange(0, len(all)-1), 1, 4).Draw(t, "samples") {
			timelines = append(timelines, read(all[i].text[rapid.IntRange(0, len(all[i].text)/2).Draw(t, "from"):])...)
		}
		once := conditions.Merge(timelines)
		if diff := cmp.Diff(once, conditions.Merge(once)); diff != "" {
			t.Fatal(diff)
		}
	})
}
