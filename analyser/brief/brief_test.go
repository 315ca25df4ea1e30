package brief_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/brief"
	"github.com/ci-analyser/ci-analyser/analyser/link"
	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	fx "github.com/ci-analyser/ci-analyser/fixtures"
	"github.com/ci-analyser/ci-analyser/fixtures/rig"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/prow"
)

func TestABriefOfAHugeWindowFitsAndKeepsTheBestSuspect(t *testing.T) {
	long := strings.Repeat("very long\nand untrusted ", 500)
	a := &analyser.Analysis{Failure: &failure.Failure{Step: long, Tests: slices.Repeat([]string{long}, 50)}}
	a.Build.Result = prow.Failure
	a.Failure.Lines = slices.Repeat([]failure.Line{{Text: "no quorum " + long, Path: "build-log.txt", Line: 7}}, 10)
	a.Window = &verdict.Window{}
	for i := range 1000 {
		a.Window.Changes = append(a.Window.Changes, gitops.Commit{ID: fmt.Sprintf("%012x", i), Title: long})
	}
	a.Suspects = []verdict.Suspect{{Suspect: suspect.Suspect{Kind: suspect.CommitInput, ID: a.Window.Changes[1].ID}, For: []link.Reason{{Text: "It edits the quorum."}}}}

	text := brief.Of(a)

	if len(text) > brief.MaxSize || strings.Contains(text, "\nand untrusted") {
		t.Errorf("it has %d bytes, or a line that untrusted text began:\n%s", len(text), text)
	}
	for _, want := range []string{"build/build-log.txt:7: no quorum", "changes/000000000001.diff", "It edits the quorum.", "`ls changes`", "The rules' guess"} {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}

func TestABriefSaysWhereTheOtherEvidenceIsAndWhatIsLacking(t *testing.T) {
	a := rig.Tell(t, func(f *fx.Fleet) {
		f.Nights(fx.Pass, fx.LedgerCrash, fx.Pass, fx.LedgerCrash)
	})
	a.Job.Standing = true
	earlier := a.History.Builds[1]

	text := brief.Of(a)

	for _, want := range []string{"P F P [F]", earlier.ID + "/, of " + earlier.Day() + ", failed alike", "Nothing was read from dumps/.", "Empty: nothing landed", "long-lived environment"} {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}
