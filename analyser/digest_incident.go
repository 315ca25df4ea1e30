package analyser

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser/history/signature"
	"github.com/ci-analyser/ci-analyser/analyser/link"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/prose"
)

// An Incident is one failure in a digest, in however many jobs.
type Incident struct {
	// Jobs are those in which it goes on or, if it has recovered, those in which it struck.
	Jobs      []string      `json:"jobs"`
	State     IncidentState `json:"state"`
	FirstSeen time.Time     `json:"first_seen"`
	// Failed and Ran count the builds of Jobs since it first struck in each.
	Failed int `json:"failed"`
	Ran    int `json:"ran"`
	// New says that it first struck in the last day. For an older one, Update says what
	// has changed in that time, such as "Now also in europe."
	New    bool          `json:"new"`
	Update string        `json:"update,omitempty"`
	Known  *KnownFailure `json:"known,omitempty"`
	Fix    *Fix          `json:"fix,omitempty"`
	// Analysis is the one among those jobs' whose action goes furthest.
	Analysis *Analysis `json:"analysis"`
}

// A Fix is what landed between an incident's last failure and the pass after it.
type Fix struct {
	// Changes are those that the job deploys.
	Changes []gitops.Commit `json:"changes"`
	// Likely is the only one of them that edits a file of the incident's linked suspect.
	Likely *gitops.Commit `json:"likely,omitempty"`
}

// A jobFailure is a failure in one job, with the analysis of the last build that showed it.
type jobFailure struct {
	job      string
	analysis *Analysis
	fix      *Fix
}

func (f jobFailure) recovered() bool { return f.analysis.History.Recovery != nil }

// builds returns the job's builds from the first that showed the failure. Earlier
// streaks count only if the failure comes and goes.
func (f jobFailure) builds() []verdict.BuildRef {
	history := f.analysis.History
	ended := slices.DeleteFunc(slices.Clone(history.Builds), func(b verdict.BuildRef) bool { return !b.Result.Conclusive() })
	withEarlierStreaks := history.First == nil || f.state() == Flaky
	first := slices.IndexFunc(ended, func(b verdict.BuildRef) bool {
		return b.Outcome == verdict.SameFailure && (withEarlierStreaks || b.Location == history.First.Location)
	})
	if first < 0 {
		return []verdict.BuildRef{f.analysis.subject.BuildRef}
	}
	return ended[first:]
}

// state follows the verdict, which can tell a flake from a rise in the rate. The verdict
// does not say whether an outage or a recovered failure comes and goes, so there the builds decide.
func (f jobFailure) state() IncidentState {
	comesAndGoes := stateAfter(f.analysis.History.Builds) == Flaky
	wasFixed := f.fix != nil && f.fix.Likely != nil
	switch {
	case f.analysis.Kind == verdict.Flake:
		return Flaky
	case f.analysis.Kind == verdict.Infrastructure && comesAndGoes:
		return Flaky
	case !f.recovered():
		return Open
	case comesAndGoes && !wasFixed:
		return Flaky
	}
	return Recovered
}

// earlierFailure returns the last build that showed the failure before the incident began, or nil.
func (f jobFailure) earlierFailure() *verdict.BuildRef {
	began := f.builds()[0].Started
	for _, b := range slices.Backward(sameFailures(f.analysis.History.Builds)) {
		if b.Started.Before(began) {
			return &b
		}
	}
	return nil
}

// endedLately reports whether one of the job's builds finished in the last day. A
// history holds only start times, so it assumes that the build took as long as the analysed one.
func (f jobFailure) endedLately(b verdict.BuildRef, now time.Time) bool {
	analysed := f.analysis.Build.Build
	return inLastDay(b.Started.Add(endOf(analysed).Sub(analysed.Started)), now)
}

// incidentsOf groups the jobs' failures by signature. The newest incident comes first.
func incidentsOf(failures []jobFailure, now time.Time) []Incident {
	var incidents []Incident
	for _, group := range groupAlike(failures, func(f jobFailure) signature.Signature { return f.analysis.Signature }) {
		incidents = append(incidents, incidentOf(group, now))
	}
	slices.SortStableFunc(incidents, func(a, b Incident) int { return b.FirstSeen.Compare(a.FirstSeen) })
	return incidents
}

func incidentOf(failures []jobFailure, now time.Time) Incident {
	current := slices.DeleteFunc(slices.Clone(failures), jobFailure.recovered)
	if len(current) == 0 {
		current = failures
	}
	lead := slices.MaxFunc(current, func(a, b jobFailure) int {
		return cmp.Compare(actionRank[a.analysis.Action], actionRank[b.analysis.Action])
	})
	incident := Incident{State: lead.state(), FirstSeen: lead.builds()[0].Started, New: true, Fix: lead.fix, Analysis: lead.analysis}
	for _, f := range failures {
		first := f.builds()[0]
		if first.Started.Before(incident.FirstSeen) {
			incident.FirstSeen = first.Started
		}
		incident.New = incident.New && f.endedLately(first, now) && f.earlierFailure() == nil
	}
	for _, f := range current {
		if slices.Contains(incident.Jobs, f.job) {
			continue
		}
		incident.Jobs = append(incident.Jobs, f.job)
		incident.Ran += len(f.builds())
		incident.Failed += len(sameFailures(f.builds()))
	}
	if !incident.New && !lead.recovered() {
		incident.Update = updateOf(failures, lead, now)
	}
	return incident
}

// actionRank orders actions by how far they go.
var actionRank = map[verdict.Action]int{verdict.None: 0, verdict.Draft: 1, verdict.Revert: 2}

// updateOf says how an incident that goes on has changed in the last day, or returns "".
func updateOf(failures []jobFailure, lead jobFailure, now time.Time) string {
	var joined, passed []string
	for _, f := range failures {
		if f.recovered() {
			passed = append(passed, f.job)
		} else if len(failures) > 1 && f.endedLately(f.builds()[0], now) {
			joined = append(joined, f.job)
		}
	}
	builds := lead.builds()
	failed := sameFailures(builds)
	isActive := len(failed) > 0 && lead.state() == Open && lead.endedLately(failed[len(failed)-1], now)
	switch earlier := lead.earlierFailure(); {
	case isActive && len(failed) == 1 && earlier != nil:
		return fmt.Sprintf("It is back: it last struck on %s.", earlier.Day())
	case len(joined) > 0:
		return fmt.Sprintf("Now also in %s.", prose.List(joined))
	case len(passed) > 0:
		return fmt.Sprintf("It no longer strikes in %s.", prose.List(passed))
	case !isActive:
		return ""
	case len(builds) > 1 && passedFailure(builds[len(builds)-2]):
		return "It is back after a pass."
	case len(failed) == 2:
		return "It has failed a second time."
	}
	return ""
}

// findFix reads what landed between the analysed failure and its recovery. It returns
// nil if there is no recovery, or if the two builds' commits are not known.
func (a *Analysis) findFix(ctx context.Context) (*Fix, error) {
	recovery := a.History.Recovery
	if a.repository == nil || recovery == nil {
		return nil, nil
	}
	if a.subject.Position == 0 || recovery.Position < a.subject.Position {
		return nil, nil
	}
	changes, err := a.repository.Changes(ctx, a.Build.Commit, recovery.Commit)
	if err != nil {
		return nil, fmt.Errorf("reading what landed before the recovery: %w", err)
	}
	var suspectFiles []string
	if len(a.Suspects) > 0 && a.Suspects[0].Kind == suspect.CommitInput && a.Suspects[0].Link != link.None {
		suspectFiles = a.Suspects[0].Files
	}
	fix := &Fix{Changes: []gitops.Commit{}}
	var related []gitops.Commit
	for _, change := range changes {
		if !slices.ContainsFunc(change.Files, func(file string) bool { return suspect.Deploys(a.Job.Paths, file) }) {
			continue
		}
		fix.Changes = append(fix.Changes, change.Commit)
		if slices.ContainsFunc(change.Files, func(file string) bool { return slices.Contains(suspectFiles, file) }) {
			related = append(related, change.Commit)
		}
	}
	if len(related) == 1 {
		fix.Likely = &related[0]
	}
	return fix, nil
}

// sameFailures returns the builds that showed the failure in question.
func sameFailures(builds []verdict.BuildRef) []verdict.BuildRef {
	return slices.DeleteFunc(slices.Clone(builds), func(b verdict.BuildRef) bool { return b.Outcome != verdict.SameFailure })
}

// passedFailure reports whether a build got through what failed in others.
func passedFailure(b verdict.BuildRef) bool {
	return b.Outcome == verdict.PassedTest
}
