package analyser_test

import (
	"errors"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	fx "github.com/ci-analyser/ci-analyser/fixtures"
	"github.com/ci-analyser/ci-analyser/fixtures/rig"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/prow"
)

// refusing returns an analyser for which the files with a text in their names fail with an error.
func refusing(t *testing.T, fleet *fx.Fleet, text string, err error, jobs ...history.Job) *analyser.Analyser {
	t.Helper()
	bucket := rig.Bucket{Folder: prow.Folder(fleet.Results), Refuse: func(name string) error {
		if strings.Contains(name, text) {
			return err
		}
		return nil
	}}
	return rig.Analyser(t, bucket, gitops.Options{Location: fleet.Clone}, jobs...)
}

func TestEveryReadThatFailsForNowLeavesTheAnalysisHalfSeen(t *testing.T) {
	t.Parallel()
	fleet := rig.Fleet(t)
	fleet.Nights(fx.Pass)
	fleet.Land("Bump", fx.BumpOperator)
	fleet.Nights(fx.ReconcileError, fx.ReconcileError)
	fleet.Run(secondJob, fx.Pass)
	jobs := []history.Job{{URL: rig.Address(fx.Nightly)}, {URL: rig.Address(secondJob)}}
	var opened sync.Map
	watched := rig.Bucket{Folder: prow.Folder(fleet.Results), Refuse: func(name string) error {
		opened.Store(name, true)
		return nil
	}}
	cleanly := rig.Analyser(t, watched, gitops.Options{Location: fleet.Clone}, jobs...)
	if clean := rig.Analyse(t, cleanly, fleet); len(clean.Problems) > 0 {
		t.Fatal(clean.Problems)
	}

	halfSeen := 0
	for name := range opened.Range {
		a := refusing(t, fleet, name.(string), errors.New("503"), jobs...)
		a.Repository = cleanly.Repository
		analysis, err := a.Analyse(t.Context(), analyser.Request{Target: rig.Address(fx.Nightly), Now: fleet.Now})
		if err != nil {
			continue // the build itself could not be read
		}
		halfSeen++
		if !analysis.Problems.HalfSeen() || analysis.Err() == nil || !strings.Contains(analysis.Summary, "may change") {
			t.Errorf("without %s the problems are %+v, and the summary %q", name, analysis.Problems, analysis.Summary)
		}
	}
	if halfSeen < 5 {
		t.Errorf("only %d reads were tried", halfSeen)
	}
}

func TestWhatIsRefusedOrDamagedHoldsNothingUp(t *testing.T) {
	t.Parallel()
	fleet := rig.Fleet(t)
	old := fleet.Nights(fx.Pass)
	breaks(fx.ReconcileError, fx.BumpOperator)(fleet)
	want := rulingOf(rig.Analyse(t, rig.Local(t, fleet), fleet))

	refused := rig.Analyse(t, refusing(t, fleet, old.ID, fs.ErrPermission), fleet)
	if err := os.WriteFile(filepath.Join(fleet.Results, old.Dir, "prowjob.json"), []byte("\x1f\x8bnot gzip"), 0o600); err != nil {
		t.Fatal(err)
	}
	damaged := rig.Analyse(t, rig.Local(t, fleet), fleet)

	for _, a := range []*analyser.Analysis{refused, damaged} {
		if a.Problems.HalfSeen() || !cmp.Equal(want, rulingOf(a)) {
			t.Errorf("the ruling is %+v, with the problems %+v", rulingOf(a), a.Problems)
		}
	}
}

func TestAPresubmitIsNotExcusedWhileItsDiffCannotBeFetched(t *testing.T) {
	t.Parallel()
	fleet := rig.Fleet(t)
	fleet.Nights(fx.Pass)
	request := analyser.Request{Target: fleet.Test(9, fleet.Git("rev-parse", "HEAD"), fx.Quota).URL(), Now: fleet.Now}
	down := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
	t.Cleanup(down.Close)

	for location, want := range map[string]verdict.Cause{fleet.Clone: verdict.CauseInfrastructure, down.URL + "/fleet.git": verdict.CauseUnknown} {
		a, err := rig.Analyser(t, rig.Bucket{Folder: prow.Folder(fleet.Results)}, gitops.Options{Location: location}).Analyse(t.Context(), request)
		if err != nil {
			t.Fatal(err)
		}
		if a.Presubmit.Cause != want || a.Problems.HalfSeen() != (want == verdict.CauseUnknown) {
			t.Errorf("from %s the cause is %s, with the problems %+v", location, a.Presubmit.Cause, a.Problems)
		}
	}
}
