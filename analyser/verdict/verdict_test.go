package verdict

import (
	"strings"
	"testing"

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
		"two failures":                                {"P L FF", "culprit revert"},
		"one failure in each of two jobs":             {"P L F f", "culprit revert"},
		"a control is no recovery":                    {"P L FF C", "culprit revert"},
		"a control between two failures":              {"P L F C F", "culprit revert"},
		"a pass is a recovery":                        {"P L FF P", "suspects none still-failing"},
		"a further failure resumes the incident":      {"PP L FF P F", "suspects draft no-pass-inside"},
		"a new failure that strikes most nights":      {quiet + "L F P FFF P FF", "suspects draft no-pass-inside"},
		"a flake, twice running":                      {flaky + "L FF", "flake none not-flake"},
		"a flake that now strikes every night":        {flaky + "L FFFFF", "suspects draft new-failure"},
		"a flake with a bump before every night":      {"P LF LP LP LF LF LP LF LP LP LF LF", "flake none not-flake"},
		"an old incident that was mended is no flake": {strings.Repeat("F", 12) + strings.Repeat("P", 15) + "L FFFFF", "suspects draft new-failure"},
		"a flake that another job has shown":          {"f p PP L FF", "flake none not-flake"},
		"another job passes":                          {"P L FF p", "culprit draft no-pass-elsewhere"},
		"another job fails without the change":        {"P f L FF", "unexplained none has-suspect"},
		"another job passed with it, and then fails":  {"P L p D FF f", "suspects none linked"},
		"a service and its operator":                  {"P L O FF", "suspects draft singled-out"},
		"a trial fails alike":                         {"P L FF -", "unexplained none has-suspect"},
		"a trial outweighs another job":               {"P L FF p +", "culprit revert"},
		"a trial tells rivals apart":                  {"P L O FF +", "culprit revert"},
		"a trial on a base that has not failed":       {"P L O FF D +", "suspects draft singled-out"},
		"an intermittent fault and one trial":         {"PP L FF P F + F", "suspects draft no-pass-inside"},
		"two trials, and no failure since":            {"PP L FF P F + +", "suspects draft no-pass-inside"},
		"two trials, and a failure since the first":   {"PP L FF P F + F +", "culprit revert"},
	} {
		if got := newWorld().play(tc.script).decide(); brief(got) != tc.want {
			t.Errorf("%s (%s): got %q, want %q. %s", name, tc.script, brief(got), tc.want, got.Summary)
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
	for nights, want := range map[string]string{"F": "Report the flake", "FF": "2 failures in a row"} {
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
	if got := brief(w.decide()); got != "suspects draft specific-error" {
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
		{"P L FF", moved, "culprit revert"},
		{"P L FF", linked, "suspects"},
		{"P D FF", linked, "culprit none image-change"},
		{"P FF", moved, "unexplained none has-suspect"},
	} {
		e := newWorld().play(tc.script).evidence()
		e.Suspects = append(e.Suspects, tc.suspect)
		if v := Decide(e); !strings.HasPrefix(brief(v), tc.want) || len(v.Suspects) != len(e.Suspects) {
			t.Errorf("%s: got %q with %d suspects, want %q", tc.script, brief(v), len(v.Suspects), tc.want)
		}
	}
}

func TestAPinThatIsNoImageGivesADraftUntilATrialPasses(t *testing.T) {
	for script, want := range map[string]string{"P L FF": "culprit draft safe-to-downgrade", "P L FF +": "culprit revert"} {
		e := newWorld().play(script).evidence()
		e.Suspects[0].Pins[0].Kind = gitops.KindChart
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
	if v := w.play("FF").decide(); len(v.Tied) != 5 || v.Tied[0] != "commit2" || v.RunsToSettle != 5 {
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
