package verdict

import (
	"fmt"
	"slices"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/history/signature"
	"github.com/ci-analyser/ci-analyser/analyser/incident"
	"github.com/ci-analyser/ci-analyser/analyser/link"
	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/analyser/read/scan"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	_ "github.com/ci-analyser/ci-analyser/fixtures/seeded"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/prow"
)

// The ways in which an invented build ends.
const (
	passes           = "pass"
	fails            = "fail" // naming ledger-api
	failsDifferently = "different"
	diesEarlier      = "earlier"
	isAborted        = "aborted"
)

// A world is a branch and its builds, with no files behind them. Every commit bumps one image.
type world struct {
	branch gitops.Mainline
	// bumped holds the component that each commit bumps.
	bumped []string
	runs   []history.Run
	hours  int
	// message is the error of a build that fails.
	message string
}

func newWorld() *world {
	w := &world{message: `deployment "ledger-api" is not ready`}
	w.bump("first")
	return w
}

// bump lands a new image of a component, and returns its commit.
func (w *world) bump(component string) string {
	id := fmt.Sprint("commit", len(w.branch)+1)
	w.branch = append(w.branch, gitops.Commit{ID: id})
	w.bumped = append(w.bumped, component)
	return id
}

// run adds a build of a job on the tip, an hour after the last.
func (w *world) run(job, ending string) *history.Run {
	w.hours++
	r := history.Run{Read: true, BuildRef: history.BuildRef{
		ID:       fmt.Sprint(w.hours),
		Job:      job,
		Result:   prow.Failure,
		Started:  time.Date(2026, 6, 1, w.hours, 0, 0, 0, time.UTC),
		Commit:   w.branch.Commit(len(w.branch)).ID,
		Position: len(w.branch),
	}}
	switch ending {
	case passes:
		r.Result = prow.Success
		r.Record.Steps = []failure.Step{{Short: "e2e", Result: failure.StepPassed}}
	case isAborted:
		r.Result = prow.Aborted
	case fails:
		r.Record.Failure = &failure.Failure{Step: "e2e", Lines: []failure.Line{{Text: w.message}}}
	case failsDifferently:
		r.Record.Failure = &failure.Failure{Step: "e2e", Lines: []failure.Line{{Text: "something else"}}}
	case diesEarlier:
		r.Record.Failure = &failure.Failure{Step: "provision", Lines: []failure.Line{{Text: "no network"}}}
	}
	if r.Result == prow.Failure {
		r.Signature = signature.Of(r.Record, nil)
	}
	w.runs = append(w.runs, r)
	return &w.runs[len(w.runs)-1]
}

// play adds what a script says, one letter at a time:
//
//	P F  the nightly passes, or fails     L D  ledger-api, or a dashboard, is bumped
//	p f  the same of another job          O    ledger-api's operator is bumped
//	C    the nightly passes on commit 1   + -  a trial with every L reverted passes, or fails
//	X    an exporter is bumped            B b  the same of a baseline
func (w *world) play(script string) *world {
	for _, letter := range script {
		switch letter {
		case 'P':
			w.run("nightly", passes)
		case 'F':
			w.run("nightly", fails)
		case 'p':
			w.run("other", passes)
		case 'f':
			w.run("other", fails)
		case 'L':
			w.bump("ledger-api")
		case 'D':
			w.bump("dashboard")
		case 'O':
			w.bump("ledger-api-operator")
		case 'C':
			r := w.run("nightly", passes)
			r.Commit = "commit1"
			r.Position = 1
		case 'X':
			w.bump("exporter")
		case '+':
			w.trial(passes, w.bumpsOf("ledger-api"))
		case '-':
			w.trial(fails, w.bumpsOf("ledger-api"))
		case 'B':
			w.trial(passes, nil)
		case 'b':
			w.trial(fails, nil)
		}
	}
	return w
}

func (w *world) trial(ending string, reverts []string) {
	r := w.run("presubmit", ending)
	r.Presubmit = true
	r.Trial = &history.Trial{Base: r.Commit, Reverts: reverts}
}

func (w *world) bumpsOf(component string) []string {
	var commits []string
	for i, bumped := range w.bumped {
		if bumped == component {
			commits = append(commits, w.branch[i].ID)
		}
	}
	return commits
}

// evidence is about the nightly's last failure that names ledger-api, with a look-back of 50 builds.
func (w *world) evidence() Evidence {
	at := 0
	for i, r := range w.runs {
		if r.Job == "nightly" && r.Result == prow.Failure && r.Record.Failure.Lines[0].Text == w.message {
			at = i
		}
	}
	return w.evidenceOn(w.runs[at], w.runs[max(0, at-50):])
}

func (w *world) evidenceOn(subject history.Run, runs []history.Run) Evidence {
	in := incident.Find(subject, runs, nil)
	e := Evidence{Incident: in, Branch: w.branch, Matcher: NewMatcher(in, scan.Contents{}, link.Deployment{})}
	if window, placed := in.Window(); placed {
		e.Suspects = w.suspects(window, in.LastFailedPosition())
	}
	return e
}

// suspects stands in for the source: one suspect for each component that was bumped in the window.
// Its later bumps join it, up to the position of the last failure.
func (w *world) suspects(window incident.Span, lastFailed int) []suspect.Suspect {
	var suspects []suspect.Suspect
	for _, component := range slices.Compact(slices.Sorted(slices.Values(w.bumped))) {
		s := suspect.Suspect{Kind: suspect.CommitInput, With: map[string]bool{}, Without: map[string]bool{}}
		movedOn := false
		for i, commit := range w.branch {
			switch isBump := w.bumped[i] == component; {
			case isBump && window.Holds(i+1):
				s.ID = commit.ID
				s.Commits = append(s.Commits, commit.ID)
				clear(s.With)
			case isBump && s.ID != "" && i+1 <= lastFailed:
				s.Later = append(s.Later, commit)
			case isBump && i+1 > window.To:
				movedOn = true
			}
			s.Without[commit.ID] = s.ID == ""
			s.With[commit.ID] = s.ID != "" && !movedOn
		}
		if s.ID == "" {
			continue
		}
		pin := gitops.PinChange{Kind: gitops.KindImage, File: "values.yaml", Component: component, Before: component + ":old", After: component + ":" + s.ID}
		s.Change = suspect.Change{Files: []string{pin.File}, Pins: []gitops.PinChange{pin}}
		s.Revert = &gitops.Revert{Patch: "patch", Restored: s.Pins}
		if movedOn {
			s.Revert = &gitops.Revert{Skipped: []gitops.Skipped{{PinChange: pin}}}
		}
		suspects = append(suspects, s)
	}
	return suspects
}

func (w *world) decide() Verdict { return Decide(w.evidence()) }
