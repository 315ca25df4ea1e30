package failure_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
)

func TestAgainst(t *testing.T) {
	const chronic, cause = "error: could not resolve host: stats-%d.example.com", "error: the till is short"
	r := newReader(t, failure.Extension{})
	step := func(passed bool, lines ...string) failure.Record {
		return r.read(
			file("artifacts/smoke/run/build-log.txt", lines...),
			file("artifacts/smoke/run/finished.json", fmt.Sprintf(`{"passed": %t}`, passed)))
	}
	red := step(false, cause, fmt.Sprintf(chronic, 1))
	before := summary(red)

	got := red.Against(step(true, fmt.Sprintf(chronic, 2))).Failure
	if !slices.Equal(texts(got), []string{cause}) || got.Infrastructure {
		t.Errorf("beside a pass: %+v", got)
	}
	if got := red.Against(step(true, cause, fmt.Sprintf(chronic, 2))).Failure; len(got.Lines) != 2 || !got.Lines[0].Usual {
		t.Errorf("beside a pass that printed it all: %+v", got)
	}
	if got := red.Against(step(false, fmt.Sprintf(chronic, 2))).Failure; got.Lines[0].Usual || !got.Infrastructure {
		t.Errorf("beside a step that failed: %+v", got)
	}
	if summary(red) != before {
		t.Error("Against changed its receiver")
	}
}

func TestOnlyAWrapperIsLeftBesideAPass(t *testing.T) {
	const chronic = "error: the thumbnail cache is cold"
	r := newReader(t, failure.Extension{})
	red := r.read(console(chronic, "ERROR: build failed", "+ exit 1"))
	if red.Failure.Generic || !red.Against(r.read(console(chronic))).Failure.Generic {
		t.Errorf("the failure should be generic only beside the pass: %+v", red.Failure)
	}
}

func TestNewErrors(t *testing.T) {
	const leak = "Error: deleting VPC (vpc-0abc): DependencyViolation"
	r := newReader(t, failure.Extension{})
	pass := func(step string, lines ...string) failure.Record {
		return r.read(
			console("INFO[2031-03-04T01:00:00Z] Reporting job state 'succeeded'"),
			file("artifacts/smoke/"+step+"/build-log.txt", append(lines, "All done")...),
			file("artifacts/smoke/"+step+"/finished.json", `{"passed": true}`))
	}
	quiet := []failure.Record{pass("teardown"), pass("teardown", "error: the cache 12 is cold")}
	noisy := []failure.Record{pass("teardown", "error: no apples"), pass("teardown", "error: no pears"), pass("teardown")}
	bestEffort := r.read(
		console("INFO[2031-03-04T01:00:00Z] Reporting job state 'succeeded'"),
		file("artifacts/smoke/teardown/build-log.txt", leak),
		file("artifacts/smoke/teardown/finished.json", `{"passed": false}`))
	for name, c := range map[string]struct {
		build   failure.Record
		earlier []failure.Record
		want    []string
	}{
		"a new error":              {pass("teardown", leak, leak), quiet, []string{leak}},
		"a pipeline that failed":   {pass("teardown", "Pipeline east failed: access denied"), quiet, []string{"Pipeline east failed: access denied"}},
		"a best-effort step":       {bestEffort, quiet, []string{leak}},
		"that step, failing again": {bestEffort, []failure.Record{bestEffort}, nil},
		"no earlier pass":          {pass("teardown", leak), nil, nil},
		"a usual error":            {pass("teardown", "error: the cache 34 is cold"), quiet, nil},
		"a warning":                {pass("teardown", "Warning: could not warm the cache"), quiet, nil},
		"a retry":                  {pass("teardown", "error: the bucket is busy, retrying"), quiet, nil},
		"a retry on the next line": {pass("teardown", "error: the bucket is busy", "Retrying in 10s"), quiet, nil},
		"a name that sounds bad":   {pass("teardown", "aws_alarm.pipeline_failure: Destroying..."), quiet, nil},
		"a test's output":          {pass("run", leak, "--- PASS: TestRefusal (0.00s)"), quiet, nil},
		"a gathered log":           {pass("gather-extra", leak), quiet, nil},
		"a log that always varies": {pass("teardown", "error: no plums"), noisy, nil},
	} {
		got := texts(&failure.Failure{Lines: c.build.NewErrors(c.earlier...)})
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestAUsualLineIsNoProgress(t *testing.T) {
	r := newReader(t, failure.Extension{})
	pass := r.read(console("opening shelf 3", filler(500)))
	for last, isProgress := range map[string]bool{"opening shelf 7": false, "moving the safe": true} {
		got := r.read(console(last, "error: timed out", "+ exit 1")).Against(pass).Failure
		if !got.TimedOut || (got.LastProgress != nil) != isProgress {
			t.Errorf("after %q: %+v", last, got)
		}
	}
}

func TestATeardownFailsInConsequenceOfProvisioning(t *testing.T) {
	r := newReader(t, failure.Extension{})
	for step, want := range map[string]bool{"provision": true, "run": false} {
		got := r.read(
			file("artifacts/smoke/"+step+"/finished.json", `{"passed": false}`),
			file("artifacts/smoke/deprovision/finished.json", `{"passed": false}`)).Against()
		if got.Others[0].IsConsequence != want {
			t.Errorf("after %s: %+v", step, got.Others)
		}
	}
}
