package verdict

import (
	"strings"
	"testing"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/analyser/read/versions"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/gitops"
)

// brief gives a verdict, its action and the first check that failed.
func brief(v Verdict) string {
	text := string(v.Kind) + " " + string(v.Action)
	if objections := v.Objections(); len(objections) > 0 {
		text += " " + objections[0].Name
	}
	return text
}

func TestOutcomesAreCounted(t *testing.T) {
	quiet := strings.Repeat("P", 23)
	flaky := strings.Repeat("PPPPPPF", 3) + "P"
	for name, tc := range map[string]struct{ script, want string }{
		"one failure":                                 {"P L F", "suspects none established"},
		"two failures":                                {"P L FF", "suspects draft proven"},
		"one failure in each of two jobs":             {"P L F f", "suspects draft proven"},
		"a pass is a recovery":                        {"P L FF P", "suspects none still-failing"},
		"a further failure resumes the incident":      {"PP L FF P F", "suspects draft proven"},
		"a new failure that strikes most nights":      {quiet + "L F P FFF P FF", "suspects draft proven"},
		"a lucky first night":                         {quiet + "L P FF P FFF", "suspects draft proven"},
		"two lucky nights":                            {quiet + "L PP FF P FFF", "unexplained none has-suspect"},
		"a flake, twice running":                      {flaky + "L FF", "flake none not-flake"},
		"a flake that now strikes every night":        {flaky + "L FFFFF", "suspects draft proven"},
		"a flake with a bump before every night":      {"P LF LP LP LF LF LP LF LP LP LF LF", "flake none not-flake"},
		"one old failure, and three running":          {"PFPPPP L FFF", "suspects draft proven"},
		"an old incident that was mended is no flake": {strings.Repeat("F", 12) + strings.Repeat("P", 15) + "L FF", "suspects draft proven"},
		"a flake that another job has shown":          {"f p PP L FF", "flake none not-flake"},
		"another job passes":                          {"P L FF p", "suspects draft proven"},
		"another job fails without the change":        {"p P f L FF", "unexplained none has-suspect"},
		"another job's blip ended before it began":    {"p PPP f p L FF", "suspects draft proven"},
		"another job has long been broken":            {"f P f P f L F f F", "suspects draft proven"},
		"another job failed once, long ago":           {"f p" + quiet + "L p FFFF p", "suspects draft proven"},
		"another job passed with it, and then fails":  {"P L p D FF f", "suspects none linked"},
		"a service and its operator":                  {"P L O FF", "suspects draft proven"},
		"a later bump that no build has tried":        {"PPP L FF L", "suspects none on-branch"},
		"a later bump that fails alike":               {"PPP L F L F", "suspects draft proven"},
	} {
		if got := newWorld().play(tc.script).decide(); brief(got) != tc.want {
			t.Errorf("%s (%s): got %q, want %q. %s", name, tc.script, brief(got), tc.want, got.Summary)
		}
	}
}

func TestATestIsAPassBetweenTwoFailures(t *testing.T) {
	flaky := strings.Repeat("PPPPPPF", 3) + "P"
	quiet := strings.Repeat("P", 23)
	const proven, draft = "culprit revert", "suspects draft proven"
	for name, tc := range map[string]struct{ script, want string }{
		"a trial, and then a failure":            {"PPP L FF + F", proven},
		"a trial, and then a baseline":           {"PPP L F + b", proven},
		"a trial that no failure follows":        {"PPP L FF +", draft},
		"a baseline before the trial":            {"PPP L FF b +", draft},
		"the outage ended":                       {"PPP L FF + P", "suspects none still-failing"},
		"a trial tells rivals apart":             {"PPP L O FF + F", proven},
		"a trial outweighs another job":          {"PPP L FF p + F", proven},
		"a trial from before a later bump":       {"PPP L FF + L F", proven},
		"a later bump may be the fix":            {"PPP L FF + F L", "culprit none on-branch"},
		"only another job fails after the trial": {"p PPP L FF + f", draft},
		"a trial fails alike":                    {"PPP L FF -", "unexplained none has-suspect"},
		"one trial passes, and another fails":    {"PPP L FF + - F", "suspects none not-refuted"},
		"a control":                              {"PPP L F C F", proven},
		"a control that no failure follows":      {"PPP L FF C", draft},
		"a control that lacks another suspect":   {"PPP L D FF C F", draft},
		"a short history, and one trial":         {"P L FF + F", draft},
		"a short history, and two":               {"P L FF + + F", draft},
		"a short history, and many failures":     {"PP L FF + + FFFFFFFF", proven},
		"an intermittent fault and one trial":    {quiet + "L FF P F + F", draft},
		"no failure after the second trial":      {quiet + "L FF P F + F +", draft},
		"an intermittent fault and two trials":   {quiet + "L FF P F + + F", proven},
		"a flaky job has a bad week":             {flaky + "L FFFF + + F", draft},
		"an old flake strikes one trial":         {flaky + "L FFFFF - + + FFFFFF", proven},
		"an old flake does not strike two":       {flaky + "L FFFFF - -", "unexplained none has-suspect"},
		"a presubmit that passes whatever it is": {"PPP L FF B + + F", draft},
	} {
		if got := newWorld().play(tc.script).decide(); brief(got) != tc.want {
			t.Errorf("%s (%s): got %q, want %q. %s", name, tc.script, brief(got), tc.want, got.Summary)
		}
	}
}

func TestAPassThatOverlapsTheFailureIsNotBeforeIt(t *testing.T) {
	w := newWorld().play("PPP L FF + F")
	trial := &w.runs[len(w.runs)-2]
	trial.Finished = trial.Started.Add(90 * time.Minute)
	if got := brief(w.decide()); got != "suspects draft proven" {
		t.Errorf("got %q", got)
	}
}

func TestAFreshPresubmitMustItselfFailToSpeakForAStandingJob(t *testing.T) {
	for script, want := range map[string]Action{"PPP L FF + F": Draft, "PPP L FF + b": Revert} {
		w := newWorld().play(script)
		for i, r := range w.runs {
			w.runs[i].Standing = r.Trial == nil
		}
		if got := w.decide(); got.Action != want {
			t.Errorf("%s: got %q", script, brief(got))
		}
	}
}

func TestADraftSaysWhatWouldMakeItReady(t *testing.T) {
	for script, want := range map[string]string{
		"PPP L FF":     "once the presubmit passes with this revert, and then the job, which lacks the revert, fails alike again",
		"PPP L FF +":   "It has passed without the change",
		"PPP L FF P F": "has passed twice",
	} {
		e := newWorld().play(script).evidence()
		if got := Decide(e).ToBeReady; !strings.Contains(got, "a person must decide") {
			t.Errorf("%s, with no presubmit: %q", script, got)
		}
		e.Presubmit = "e2e"
		if got := Decide(e).ToBeReady; !strings.Contains(got, want) {
			t.Errorf("%s: %q", script, got)
		}
	}
}

func TestAFlakeStillListsItsWindow(t *testing.T) {
	if v := newWorld().play("PFPPFPP L F").decide(); v.Kind != Flake || len(v.Suspects) != 1 || v.Window == nil {
		t.Errorf("%s, with %d suspects", v.Kind, len(v.Suspects))
	}
}

func TestOnlyAFirstFailureIsAnsweredWithARerun(t *testing.T) {
	spoil := map[string]func(*history.Run){
		"an outage":     func(r *history.Run) { r.Record.Failure.Infrastructure = true },
		"a missing log": func(r *history.Run) { r.Record.Gaps = []failure.Gap{{Blinding: true}} },
	}
	for name, change := range spoil {
		for script, want := range map[string]bool{"PPP F": true, "PPP FF": false, "PPP f F": false, "PP f P f F": false} {
			w := newWorld().play(script)
			change(&w.runs[len(w.runs)-1])
			next := w.decide().Next
			if got := strings.Contains(next, "Rerun the job") || strings.Contains(next, "run the job again"); got != want {
				t.Errorf("%s, %s: %q", name, script, next)
			}
		}
	}
}

func TestWhatADiagnosisCanCause(t *testing.T) {
	// The dashboard's bump is commit 2, and nothing in the failure points to it.
	flaky := strings.Repeat("PPPF", 3) + "P"
	for name, tc := range map[string]struct {
		script      string
		confidence  Confidence
		want, first string
	}{
		"a guess changes nothing":           {"PPP D X FF", Low, "suspects none linked", "commit3"},
		"medium only puts it first":         {"PPP D X FF", Medium, "suspects none linked", "commit2"},
		"high allows a draft":               {"PPP D X FF", High, "suspects draft proven", "commit2"},
		"but not on one failure":            {"PPP D X F", High, "suspects none established", "commit2"},
		"it does not overrule the counts":   {flaky + "D X F", High, "flake none not-flake", "commit2"},
		"it does not withdraw a draft":      {"PPP D L FF", High, "suspects draft proven", "commit3"},
		"it does not overrule a proof":      {"PPP D L FF + F", High, "culprit revert", "commit3"},
		"it does not revive a cleared bump": {"D PPP X FF", High, "suspects none linked", "commit3"},
	} {
		e := newWorld().play(tc.script).evidence()
		e.Diagnosis = &Diagnosis{Cause: DiagnosedChange, Suspect: "commit2", Confidence: tc.confidence}
		if v := Decide(e); brief(v) != tc.want || v.Suspects[0].ID != tc.first {
			t.Errorf("%s: got %q, with %s first", name, brief(v), v.Suspects[0].ID)
		}
	}
}

func TestCountsSplitWhereTheRiseIsClearest(t *testing.T) {
	v := newWorld().play(strings.Repeat("P", 23) + "L FFF P FFF").decide()
	if got, want := v.History.Counts.String(), "0 of 23 builds before, 6 of 7 since"; got != want {
		t.Errorf("the counts are %q, want %q", got, want)
	}
}

func TestAnOldIncidentDoesNotLendItsWindowToANewOne(t *testing.T) {
	script := strings.Repeat("P", 15) + "D" + strings.Repeat("F", 10) + strings.Repeat("P", 18) + "L FFFFF"
	if v := newWorld().play(script).decide(); v.Window.From != "commit2" || len(v.Suspects) == 0 || v.Suspects[0].ID != "commit3" {
		t.Errorf("the window starts at %s: %s", v.Window.From, v.Summary)
	}
}

func TestAnOldFlakeMayAccountForTheFirstFailure(t *testing.T) {
	v := newWorld().play(strings.Repeat("PPPPF", 8) + "L FFFFFF").decide()
	if len(v.Suspects) != 1 || v.Suspects[0].ID != "commit2" {
		t.Errorf("the bump after the first failure is no suspect: %s", v.Summary)
	}
}

func TestAFlakeThatKeepsFailingIsNotWavedAway(t *testing.T) {
	flaky := strings.Repeat("PPPPF", 4) + "P"
	for nights, want := range map[string]string{"F": "Track the flake", "FF": "2 failures in a row"} {
		if v := newWorld().play(flaky + nights).decide(); v.Kind != Flake || !strings.Contains(v.Next, want) {
			t.Errorf("after %s: %s, %q", nights, v.Kind, v.Next)
		}
	}
}

func TestAFailureWithNoMessageMakesNoFlakeAndClearsNobody(t *testing.T) {
	w := newWorld().play("PFPFP f L FF")
	for i := range w.runs {
		if f := w.runs[i].Record.Failure; f != nil {
			f.Generic = true
			w.runs[i].Signature.Generic = true
		}
	}
	if got := brief(w.decide()); got != "suspects draft proven" {
		t.Errorf("got %q", got)
	}
}

func TestAnInputOfAnyKindIsASuspect(t *testing.T) {
	moved := suspect.Suspect{Kind: suspect.VersionInput, Input: "hashicorp/helm", Before: "2", After: "3"}
	linked := moved
	linked.Installs = []suspect.Install{{Difference: versions.Difference{After: versions.Version{Name: "ledger-api", Version: "3"}}}}
	for _, tc := range []struct {
		script  string
		suspect suspect.Suspect
		want    string
	}{
		{"P L FF", moved, "suspects draft"},
		{"P L FF", linked, "suspects"},
		{"P D FF", linked, "suspects none image-change"},
		{"P FF", moved, "unexplained none has-suspect"},
	} {
		e := newWorld().play(tc.script).evidence()
		e.Suspects = append(e.Suspects, tc.suspect)
		if v := Decide(e); !strings.HasPrefix(brief(v), tc.want) || len(v.Suspects) != len(e.Suspects) {
			t.Errorf("%s: got %q with %d suspects, want %q", tc.script, brief(v), len(v.Suspects), tc.want)
		}
	}
}

func TestAPinThatIsNoImageIsReadyOnlyOnceItIsTested(t *testing.T) {
	for script, want := range map[string]string{"PPP L F": "culprit draft safe-to-downgrade", "PPP L F + F": "culprit revert"} {
		w := newWorld()
		w.message = `chart ledger-api version "2.0.0" not found`
		e := w.play(script).evidence()
		e.Suspects[0].Pins[0] = gitops.PinChange{Kind: gitops.KindChart, File: "values.yaml", Component: "ledger-api", Before: "1.0.0", After: "2.0.0"}
		if got := brief(Decide(e)); got != want {
			t.Errorf("%s: got %q, want %q", script, got, want)
		}
	}
}

func TestAFailedTrialOfThePinsDoesNotClearTheSettings(t *testing.T) {
	e := newWorld().play("P L FF -").evidence()
	e.Suspects[0].Revert.LeftBehind = []string{"values.yaml"}
	if v := Decide(e); brief(v) != "suspects none not-refuted" || len(v.Cleared) > 0 {
		t.Errorf("got %q, with %d cleared", brief(v), len(v.Cleared))
	}
}

func TestTiedSuspectsAreCountedInRuns(t *testing.T) {
	w := newWorld().play("P")
	for component := range strings.FieldsSeq("aa bb cc dd ee") {
		w.bump(component)
	}
	if v := w.play("FF").decide(); len(v.Tied) != 5 || v.Tied[0] != "commit2" || v.RunsToSettle != 6 {
		t.Errorf("%v are tied, for %d runs", v.Tied, v.RunsToSettle)
	}
}

func TestPresubmitCause(t *testing.T) {
	// A build of the presubmit is its pull request's number and its ending. The last is the subject.
	type build struct {
		pull   int
		ending string
	}
	editsLedger := &suspect.Change{Pins: []gitops.PinChange{{Kind: gitops.KindImage, File: "values.yaml", Component: "ledger-api"}}}
	for name, tc := range map[string]struct {
		nightly string
		builds  []build
		pull    *suspect.Change
		want    Cause
	}{
		"the nightly fails alike":             {"PP FF", []build{{1, fails}}, editsLedger, CauseBaseBranch},
		"the nightly has been mended":         {"P FF PP", []build{{1, fails}}, nil, CauseUnknown},
		"the nightly is flaky":                {"PPFPPPFPPPF", []build{{1, fails}}, nil, CauseFlake},
		"the error names the change":          {"PPP", []build{{1, fails}}, editsLedger, CauseThisChange},
		"nothing else has shown it":           {"PPP", []build{{2, passes}, {1, fails}}, nil, CauseUnknown},
		"two other pull requests fail alike":  {"", []build{{2, passes}, {3, fails}, {4, fails}, {1, fails}}, nil, CauseBaseBranch},
		"one other pull request fails alike":  {"", []build{{3, fails}, {2, passes}, {3, fails}, {1, fails}}, nil, CauseUnknown},
		"other pull requests come and go":     {"", []build{{3, fails}, {2, passes}, {4, fails}, {5, passes}, {1, fails}}, nil, CauseFlake},
		"only this one fails, and every time": {"", []build{{2, passes}, {1, fails}, {3, passes}, {4, passes}, {1, fails}, {5, passes}, {6, passes}, {1, fails}, {1, fails}}, nil, CauseThisChange},
	} {
		w := newWorld().play(tc.nightly)
		for _, b := range tc.builds {
			r := w.run("presubmit", b.ending)
			r.Presubmit = true
			r.PullRequest = b.pull
		}
		last := len(w.runs) - 1
		e := w.evidenceOn(w.runs[last], w.runs)
		e.Pull = tc.pull
		v := Decide(e)
		if v.Presubmit.Cause != tc.want || v.Action != None {
			t.Errorf("%s: got %s and the action %s, want %s. %s", name, v.Presubmit.Cause, v.Action, tc.want, v.Summary)
		}
	}
}

func TestDeploys(t *testing.T) {
	for file, want := range map[string]bool{
		"docs/overview.txt":          false,
		"charts/web/README.md":       false,
		"charts/web/LICENSE":         false,
		"charts/license/values.yaml": true,
		"charts/docs/values.yaml":    true,
	} {
		if got := suspect.Deploys(nil, file); got != want {
			t.Errorf("suspect.Deploys(%q) = %t", file, got)
		}
	}
}
