package failure_test

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
)

// TestEveryFeatureDecidesSomething has a log for each feature, whose first key line is right only with that feature.
func TestEveryFeatureDecidesSomething(t *testing.T) {
	const short, stuck = "error: the till is short", "error: the door is stuck"
	goTest := func(name, message string) string {
		return "=== RUN   " + name + "\n    shop_test.go:9: " + message + "\n--- FAIL: " + name + " (0.00s)"
	}
	cases := map[string]struct {
		log  []string
		want string
	}{
		"crash":           {[]string{"panic: no till", filler(9), stuck}, "panic: no till"},
		"message":         {[]string{"│ Error: no till", filler(9), stuck}, "Error: no till"},
		"test-heading":    {[]string{"CartTest > pays FAILED", "    the sum is 3", filler(9), stuck}, "CartTest > pays FAILED the sum is 3"},
		"error":           {[]string{short, "could not tidy up"}, short},
		"trouble":         {[]string{"could not open the till", "goodbye"}, "could not open the till"},
		"cause":           {[]string{"error: till not found", filler(9), stuck}, "error: till not found"},
		"symptom":         {[]string{short, filler(4), "error: timed out"}, short},
		"summary":         {[]string{short, filler(9), "ERROR: BUILD FAILED"}, short},
		"near-failure":    {[]string{stuck, filler(9), short}, short},
		"carried-on":      {[]string{"error: branch not found", filler(6), short + ": by 3"}, short + ": by 3"},
		"after-failure":   {[]string{short, filler(9), "+ exit 1", stuck}, short},
		"follows-error":   {[]string{short, stuck}, short},
		"in-failed-test":  {[]string{goTest("TestSum", "the sum is 3"), stuck}, "shop_test.go:9: the sum is 3"},
		"shared-by-tests": {[]string{goTest("TestA", "a is wrong"), goTest("TestB", "no till"), goTest("TestC", "no till")}, "shop_test.go:9: no till"},
	}
	r := newReader(t, failure.Extension{})
	for _, name := range failure.FeatureNames() {
		t.Run(name, func(t *testing.T) {
			c, ok := cases[name]
			if !ok {
				t.Fatal("no log shows what this feature is for")
			}
			best := r.read(console(c.log...)).Failure.Lines[0]
			if best.Text != c.want {
				t.Errorf("got %q (%s), want %q", best.Text, best.Features, c.want)
			}
			failure.DisableFeature(t, name)
			if got := r.read(console(c.log...)).Failure.Lines[0].Text; got == c.want {
				t.Errorf("%q leads without the feature too", got)
			}
		})
	}
}

func TestFeaturesAreLoggedWithoutTheText(t *testing.T) {
	var out strings.Builder
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&out, &slog.HandlerOptions{Level: slog.LevelDebug})))
	newReader(t, failure.Extension{}).read(console("error: till not found")).Failure.LogFeatures()
	if got := out.String(); !strings.Contains(got, "cause=+") || strings.Contains(got, "till") {
		t.Errorf("logged %s", got)
	}
}

func TestFirstLine(t *testing.T) {
	const down = "curl: (6) Could not resolve host: tools.example.com"
	r := newReader(t, failure.Extension{})
	for name, c := range map[string]struct {
		log        []string
		want, kind string
	}{
		"the start of a burst":       {[]string{down, "run.sh: line 4: /tmp/weigh: No such file or directory"}, down, "network"},
		"an outage that it survived": {[]string{down, filler(60), "error: the till is short"}, "error: the till is short", ""},
		"tidying up what was never made": {
			[]string{"error: the till is short", filler(10), "cp: cannot stat '/tmp/receipt': No such file or directory"}, "error: the till is short", "",
		},
		"the first command to fail the job": {
			[]string{"$ weigh", "error: too heavy", `The command "weigh" exited with 1.`, filler(400), "error: no scales", `The command "sweep" exited with 1.`}, "error: too heavy", "",
		},
		"a panic that the script got past": {
			[]string{"panic: no thumbnails", filler(30), "error: till not found", "+ exit 1", filler(90)}, "error: till not found", "",
		},
		"a panic that explains a time-out": {[]string{"panic: no till", filler(30), "error: timed out"}, "panic: no till", ""},
		"a panic that a script reports":    {[]string{"panic: no till", filler(30), "ERROR: could not open the shop"}, "panic: no till", ""},
		"a last complaint":                 {[]string{"error: no such branch", filler(8), "weigh: the scales are too old"}, "weigh: the scales are too old", ""},
		"a push's reason": {
			[]string{" ! [remote rejected] main -> main (protected branch)", "error: failed to push some refs to 'https://git.example.com/shop/till.git'"},
			"! [remote rejected] main -> main (protected branch)", "",
		},
		"the innermost of nested errors": {
			[]string{"Rollout failed: {", `  "message": "see details",`, `  "details": [{`, `    "message": "the shelf is full"`, "  }]", "}"},
			`Rollout failed: { "message": "the shelf is full"`, "",
		},
		"a heading": {[]string{"  === ERROR", "  -----", "  * spec.doors: wanted 2", "", "goodbye"}, "=== ERROR spec.doors: wanted 2", ""},
		"what a wait was for": {
			[]string{"till is not ready: 0 of 2", "till is not ready: 1 of 2", filler(5), "Error: INSTALLATION FAILED: context deadline exceeded"},
			"Error: INSTALLATION FAILED: context deadline exceeded (after: till is not ready: 1 of 2)", "",
		},
		"a wait that had ended": {[]string{"Waiting for the door", filler(5), "error: timed out"}, "error: timed out", ""},
		"a registry's limit":    {[]string{"toomanyrequests: slow down", "ERROR: could not make the till"}, "toomanyrequests: slow down", "registry"},
		"a full disk":           {[]string{"tar: write error: No space left on device"}, "tar: write error: No space left on device", "build cluster"},
		"an answer that the cloud relays": {
			[]string{"error: RESPONSE 200: 200 OK ERROR CODE: TillJammed"}, "error: RESPONSE 200: 200 OK ERROR CODE: TillJammed", "",
		},
		"a linter's finding": {[]string{"README.md:12: line too long", "Checked 3 files"}, "README.md:12: line too long", ""},
		"an exception under its traceback": {
			[]string{"Traceback (most recent call last):", `  File "till.py", line 3, in count`, "    fail()", "KeyError: 'coin'", "goodbye"}, "KeyError: 'coin'", "",
		},
	} {
		if got := r.read(console(c.log...)).Failure; got.Lines[0].Text != c.want || got.Kind != c.kind {
			t.Errorf("%s: got %q and kind %q", name, texts(got), got.Kind)
		}
	}
}

func TestVagueErrorBringsWhatCameBefore(t *testing.T) {
	got := newReader(t, failure.Extension{}).read(console(
		"weigh: the scales are odd:", "  left pan", "  right pan", "  both pans", "error: command exited with code 3")).Failure
	want := []string{"error: command exited with code 3", "both pans", "right pan"}
	if diff := cmp.Diff(want, texts(got)); diff != "" || got.Lines[0].Guess || !got.Lines[2].Guess {
		t.Errorf("%+v (-want +got):\n%s", got.Lines, diff)
	}
}
