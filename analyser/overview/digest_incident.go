package overview

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/incident"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/prose"
)

// An Incident is one failure in a digest, in however many jobs.
type Incident struct {
	// Jobs are those in which it goes on or, if it has recovered, those in which it struck.
	Jobs      []string       `json:"jobs" privacy:"own"`
	State     incident.State `json:"state"`
	FirstSeen time.Time      `json:"first_seen"`
	LastSeen  time.Time      `json:"last_seen"`
	// Failed and Ran count the builds of Jobs since it first struck in each.
	Failed int `json:"failed"`
	Ran    int `json:"ran"`
	// Passes is how many builds have got through it since it last struck, in the job with the fewest.
	Passes int `json:"passes"`
	// New says that it first struck in the last day. For an older one, Update says what
	// has changed in that time, such as "Now also in europe."
	New    bool          `json:"new"`
	Update string        `json:"update,omitempty" privacy:"own"`
	Known  *KnownFailure `json:"known,omitempty" privacy:"own"`
	Fix    *analyser.Fix `json:"fix,omitempty" privacy:"own"`
	// PullRequest is the bot's newest revert for it, and Thread the address of its thread in Slack.
	PullRequest *PullRequest `json:"pull_request,omitempty" privacy:"own"`
	Thread      string       `json:"thread,omitempty" privacy:"own"`
	// Analysis is the one among those jobs' whose action goes furthest.
	Analysis *analyser.Analysis `json:"analysis"`
}

// IsTolerated reports whether it is a known failure that is not overdue.
func (in Incident) IsTolerated(now time.Time) bool { return in.Known != nil && !in.Known.Overdue(now) }

// A jobFailure is a failure in one job, with the analysis of the last build that showed it.
type jobFailure struct {
	job      string
	analysis *analyser.Analysis
	fix      *analyser.Fix
}

func (f jobFailure) recovered() bool { return f.analysis.History.Recovery != nil }

// builds returns the job's builds from the first that showed the failure. Earlier
// streaks count only if the failure comes and goes.
func (f jobFailure) builds() []history.BuildRef {
	h := f.analysis.History
	ended := list.Where(h.Builds, func(b history.BuildRef) bool { return b.Result.Conclusive() })
	first := slices.IndexFunc(ended, func(b history.BuildRef) bool {
		return b.FailedAlike() && (h.State == incident.Flaky || b.Location == h.First.Location)
	})
	return ended[first:]
}

// passes counts the builds that got through the failure after the analysed one.
func (f jobFailure) passes() int {
	isLaterPass := func(b history.BuildRef) bool { return b.Passed() && b.Started.After(f.analysis.Subject().Started) }
	return len(list.Where(f.analysis.History.Builds, isLaterPass))
}

func (f jobFailure) state() incident.State { return f.analysis.History.State }

// earlierFailure returns the last build that showed the failure before the incident began, or nil.
func (f jobFailure) earlierFailure() *history.BuildRef {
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
func (f jobFailure) endedLately(b history.BuildRef, now time.Time) bool {
	analysed := f.analysis.Subject()
	return inLastDay(b.Started.Add(analysed.Ended().Sub(analysed.Started)), now)
}

// incidentsOf groups the jobs' alike failures. The newest incident comes first.
func incidentsOf(failures []jobFailure, now time.Time) []Incident {
	var groups [][]jobFailure
	for _, f := range failures {
		group := list.Find(groups, func(group []jobFailure) bool {
			return group[0].analysis.Failures()[0].IsAlike(f.analysis.Failures()[0])
		})
		if group == nil {
			groups = append(groups, []jobFailure{f})
		} else {
			*group = append(*group, f)
		}
	}
	incidents := list.Map(groups, func(group []jobFailure) Incident { return incidentOf(group, now) })
	slices.SortStableFunc(incidents, func(a, b Incident) int { return b.FirstSeen.Compare(a.FirstSeen) })
	return incidents
}

func incidentOf(failures []jobFailure, now time.Time) Incident {
	current := slices.DeleteFunc(slices.Clone(failures), jobFailure.recovered)
	if len(current) == 0 {
		current = failures
	}
	lead := slices.MinFunc(current, compareAsLead)
	in := Incident{State: lead.state(), FirstSeen: lead.builds()[0].Started, New: true, Fix: lead.fix, Analysis: lead.analysis}
	in.Passes = slices.Min(list.Map(failures, jobFailure.passes))
	in.LastSeen = slices.MaxFunc(list.Map(failures, func(f jobFailure) time.Time { return f.analysis.Subject().Started }), time.Time.Compare)
	for _, f := range failures {
		first := f.builds()[0]
		if first.Started.Before(in.FirstSeen) {
			in.FirstSeen = first.Started
		}
		in.New = in.New && f.endedLately(first, now) && f.earlierFailure() == nil
	}
	for _, f := range current {
		if slices.Contains(in.Jobs, f.job) {
			continue
		}
		in.Jobs = append(in.Jobs, f.job)
		in.Ran += len(f.builds())
		in.Failed += len(sameFailures(f.builds()))
	}
	if !in.New && !lead.recovered() {
		in.Update = updateOf(failures, lead, now)
	}
	return in
}

// compareAsLead puts first the job whose analysis goes furthest. Of equals it takes the one that broke first.
func compareAsLead(a, b jobFailure) int {
	return cmp.Or(
		cmp.Compare(actionRank[b.analysis.Action], actionRank[a.analysis.Action]),
		list.TrueFirst(a.analysis.Lead() != nil, b.analysis.Lead() != nil),
		a.builds()[0].Started.Compare(b.builds()[0].Started),
	)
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
	isActive := len(failed) > 0 && lead.state() == incident.Open && lead.endedLately(failed[len(failed)-1], now)
	switch earlier := lead.earlierFailure(); {
	case isActive && len(failed) == 1 && earlier != nil:
		return fmt.Sprintf("It is back: it last struck on %s.", earlier.Day())
	case len(joined) > 0:
		return fmt.Sprintf("Now also in %s.", prose.List(joined))
	case len(passed) > 0:
		return fmt.Sprintf("It no longer strikes in %s.", prose.List(passed))
	case !isActive:
		return ""
	case len(builds) > 1 && builds[len(builds)-2].Passed():
		return "It is back after a pass."
	case len(failed) == 2:
		return "It has failed a second time."
	}
	return ""
}

// sameFailures returns the builds that showed the failure in question.
func sameFailures(builds []history.BuildRef) []history.BuildRef {
	return list.Where(builds, history.BuildRef.FailedAlike)
}
