package signature_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/ci-analyser/ci-analyser/analyser/history/signature"
	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	_ "github.com/ci-analyser/ci-analyser/fixtures/seeded"
	"github.com/ci-analyser/ci-analyser/internal/logs"
)

// reader returns a function that reads a build of one step, which printed these lines.
func reader(t *testing.T) func(passed bool, lines ...string) failure.Record {
	t.Helper()
	rules, err := failure.NewRules(failure.Extension{})
	if err != nil {
		t.Fatal(err)
	}
	prefilter := logs.NewPrefilter(rules.Literals())
	return func(passed bool, lines ...string) failure.Record {
		log := rules.NewLog("artifacts/smoke/run/build-log.txt")
		output := log.Close(logs.Scan(strings.NewReader(strings.Join(lines, "\n")), prefilter, log).Tail())
		finished := rules.Read("artifacts/smoke/run/finished.json", strings.NewReader(fmt.Sprintf(`{"passed": %t}`, passed)))
		return rules.Assemble([]failure.File{output, finished})
	}
}

func TestALineAddedToEveryBuildChangesNothing(t *testing.T) {
	read := reader(t)
	errors := []string{
		"error: the till is short", `secret "till" not found`, "could not open the door", "ERROR: BUILD FAILED",
		"curl: (6) Could not resolve host: tools.example.com", "timed out waiting for the scales", "+ exit 1",
	}
	harmless := []string{
		"panic: the thumbnail cache is cold", "error: branch not found", "Warning: could not warm the cache",
		"make: *** [Makefile:3: docs] Error 1", "fatal: unable to access 'https://github.com/a/b': The requested URL returned error: 503",
	}
	// A message of several lines would take in the line after it, so the filler has no blank or indented ones.
	filler := rapid.Map(rapid.IntRange(1, 70), func(n int) string { return strings.Repeat("copying a file\n", n-1) + "copied" })
	part := rapid.OneOf(rapid.SampledFrom(errors), filler)
	rapid.Check(t, func(t *rapid.T) {
		log := append(rapid.SliceOfN(part, 0, 6).Draw(t, "log"), "error: the shop is shut")
		log = append(log, rapid.SliceOfN(part, 0, 2).Draw(t, "end")...)
		added := rapid.SampledFrom(harmless).Draw(t, "added")
		withAdded := slices.Insert(slices.Clone(log), rapid.IntRange(0, len(log)).Draw(t, "at"), added)

		want := read(false, log...).Against(read(true, "starting"))
		got := read(false, withAdded...).Against(read(true, "starting", added))
		if diff := cmp.Diff(keyLines(want), keyLines(got)); diff != "" {
			t.Fatalf("key lines (-want +got):\n%s", diff)
		}
		if diff := cmp.Diff(signature.Of(want, nil), signature.Of(got, nil)); diff != "" || want.Failure.Kind != got.Failure.Kind {
			t.Fatalf("kind %q became %q; signature (-want +got):\n%s", want.Failure.Kind, got.Failure.Kind, diff)
		}
	})
}

func keyLines(r failure.Record) (lines []string) {
	for _, line := range r.Failure.Lines {
		lines = append(lines, fmt.Sprint(line.Text, line.Guess))
	}
	return lines
}

func goTest(name, message string) string {
	return fmt.Sprintf("=== RUN   %s\n    shop_test.go:9: %s\n--- FAIL: %[1]s (0.00s)", name, message)
}

func TestEachFailingTestHasItsOwnSignature(t *testing.T) {
	read := reader(t)
	goods := strings.Fields("apples pears plums figs limes dates melons grapes lemons quinces peaches cherries")
	var log []string
	for _, name := range goods {
		log = append(log, goTest("Test_"+name, "could not weigh the "+name), goTest("Test_shared_"+name, "the till was not found"))
	}
	crowded := read(false, log...).Against()
	whole := signature.Of(crowded, nil)
	for _, name := range goods {
		for test, message := range map[string]string{"Test_" + name: "could not weigh the " + name, "Test_shared_" + name: "the till was not found"} {
			alone := signature.Of(read(false, goTest(test, message)).Against(), nil)
			leading := crowded
			leading.Failure = new(crowded.Failure.LeadingWith(test))
			if own := signature.Of(leading, nil); own.String() != alone.String() || !own.Recurs(alone) || !alone.Recurs(whole) {
				t.Errorf("%s leads with %q, and is found among the others: %t", test, leading.Failure.Lines[0].Text, alone.Recurs(whole))
			}
		}
	}
	if borrowed := signature.Of(read(false, goTest("Test_apples", "could not weigh the pears")).Against(), nil); borrowed.Recurs(whole) {
		t.Error("one test's message was taken for another's")
	}
}

func TestLikeness(t *testing.T) {
	read := reader(t)
	const till, door, lamp = "till deployment has 1 unavailable replicas", "door deployment has 2 unavailable replicas", "lamp deployment has 1 unavailable replicas"
	for _, c := range []struct {
		a, b  string
		alike bool
	}{
		{"Degraded([" + door + ", " + till + "])", "Degraded(" + till + ")", true},
		{"[" + door + ", " + till + "]", "[" + till + ", " + lamp + "]", true},
		{"[" + door + ", " + till + "]", lamp, false},
		{"Cluster operators dns, ingress are not available", "Cluster operator ingress is not available", true},
		{"Cluster operators dns, ingress are not available", "Cluster operators etcd, storage are not available", false},
		{"components not ready: etcd, router", "components not ready: router", true},
		{"could not list pods: forbidden, aborting", "could not list pods: timeout, aborting", false},
		{"wanted [apples, pears]", "wanted [apples, plums]", false},
		{`deployment "scanner1" is stuck`, `deployment "scanner2" is stuck`, false},
	} {
		a, b := signature.Of(read(false, "error: "+c.a), nil), signature.Of(read(false, "error: "+c.b), nil)
		if a.Alike(b) != c.alike || stored(t, a).Alike(b) != c.alike {
			t.Errorf("%q and %q: alike should be %t, also when stored", c.a, c.b, c.alike)
		}
	}
}

// stored returns a signature as it comes back from a marker.
func stored(t *testing.T, s signature.Signature) signature.Signature {
	t.Helper()
	var back signature.Stored
	text, err := json.Marshal(s.Stored())
	if err != nil || json.Unmarshal(text, &back) != nil || strings.Contains(string(text), "error") {
		t.Fatalf("stored as %s: %v", text, err)
	}
	return back.Signature()
}
