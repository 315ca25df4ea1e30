package overview

import (
	"context"
	"slices"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/incident"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
	"github.com/ci-analyser/ci-analyser/internal/unread"
)

// A Handover lists each distinct failure of the configured jobs over some days.
type Handover struct {
	Schema int `json:"schema"`
	// From is the midnight, in UTC, that starts the first day.
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	// Jobs are those that could be read.
	Jobs []string `json:"jobs" privacy:"own"`
	// Incidents has the open ones first, then the flaky and the recovered, each by when it was last seen.
	Incidents []IncidentHistory `json:"incidents"`
	// PassingErrors are the new errors of green builds.
	PassingErrors []PassingError `json:"passed_with_errors,omitempty"`
	// Problems are what could not be read.
	Problems unread.Problems `json:"problems,omitempty"`
}

// An IncidentHistory is how one failure has gone, in however many jobs.
type IncidentHistory struct {
	// Summary is its error, and Step and Test where it struck, in the last build that showed it.
	Summary string         `json:"summary" privacy:"quote"`
	Step    string         `json:"step,omitempty" privacy:"own"`
	Test    string         `json:"test,omitempty" privacy:"own"`
	State   incident.State `json:"state"`
	// Jobs are those in which it struck. Ran counts their builds that ran to their end, and Failed those that showed it.
	Jobs      []string                 `json:"jobs" privacy:"own"`
	Failed    int                      `json:"failed"`
	Ran       int                      `json:"ran"`
	FirstSeen time.Time                `json:"first_seen"`
	LastSeen  time.Time                `json:"last_seen"`
	Weekday   *incident.WeekdayPattern `json:"weekday,omitempty"`

	// Verdict, Lead and Diagnosis are those of Analysis. FixUnderWay is the address of an open pull request that may fix it.
	Verdict     verdict.Kind       `json:"verdict,omitempty"`
	Lead        *verdict.Suspect   `json:"lead,omitempty"`
	Diagnosis   *verdict.Diagnosis `json:"diagnosis,omitempty"`
	FixUnderWay string             `json:"fix_under_way,omitempty" privacy:"own"`
	// Fix is what landed as it recovered, and FixedBy the change that probably ended it.
	Fix     *analyser.Fix  `json:"-" privacy:"own"`
	FixedBy *gitops.Commit `json:"fixed_by,omitempty" privacy:"own"`
	// Known is its entry in the configuration, and Ticket that entry's or else the bot's own. Without an entry, Match is a pattern for one.
	Known  *KnownFailure `json:"known,omitempty" privacy:"own"`
	Ticket string        `json:"ticket,omitempty" privacy:"own"`
	Match  string        `json:"match,omitempty"`
	// PullRequest is the bot's latest for it. See [Handover.WithPullRequest].
	PullRequest *PullRequest `json:"pull_request,omitempty" privacy:"own"`

	// Builds are the Ran builds, oldest first. Those that showed it have the outcome [history.SameFailure].
	Builds []history.BuildRef `json:"builds"`
	// Analysis is of its newest build, in the job whose state it has. It is nil if that could not be read.
	Analysis *analyser.Analysis `json:"-"`
	// ShortJobs are Jobs as people call them.
	ShortJobs []string `json:"-" privacy:"own"`

	// Private is the origin of Summary and Match.
	Private privacy.Origin `json:"-"`
}

// A PullRequest is one of the bot's.
type PullRequest struct {
	Number int    `json:"number"`
	URL    string `json:"url"`
	// State is open, merged, withdrawn or dismissed.
	State string `json:"state"`
	Draft bool   `json:"draft,omitempty"`
}

// Failures returns the builds that showed the failure, oldest first.
func (h IncidentHistory) Failures() []history.BuildRef { return sameFailures(h.Builds) }

// WithPullRequest returns a copy of the hand-over in which the incidents that hold
// any of the builds, given by id, have a pull request, unless they have a newer one or are of another test.
func (h Handover) WithPullRequest(pull PullRequest, builds []string, test string) Handover {
	h.Incidents = list.Map(h.Incidents, func(in IncidentHistory) IncidentHistory {
		cited := slices.ContainsFunc(in.Failures(), func(b history.BuildRef) bool { return slices.Contains(builds, b.ID) })
		isOfTest := in.Analysis == nil || in.Analysis.IsOfTest(test)
		if cited && isOfTest && (in.PullRequest == nil || in.PullRequest.Number < pull.Number) {
			in.PullRequest = &pull
		}
		return in
	})
	return h
}

// WithAnalyses returns a copy of the hand-over with what revise makes of each incident's analysis.
func (h Handover) WithAnalyses(revise func(*analyser.Analysis) (*analyser.Analysis, error)) Handover {
	h.Incidents = list.Map(h.Incidents, func(in IncidentHistory) IncidentHistory {
		if in.Analysis == nil {
			return in
		}
		revised, err := revise(in.Analysis)
		h.Problems = unread.Join(h.Problems, unread.Of(err))
		return in.withAnalysis(revised)
	})
	return h
}

// withAnalysis returns the incident with what an analysis says of it.
func (h IncidentHistory) withAnalysis(a *analyser.Analysis) IncidentHistory {
	h.Analysis = a
	h.State = a.History.State
	h.Verdict = a.Kind
	h.Lead = a.Lead()
	h.Diagnosis = a.Diagnosis
	if a.FixUnderWay != nil {
		h.FixUnderWay = a.FixUnderWay.URL
	}
	if h.Known == nil && a.Ticket != nil {
		h.Ticket = a.Ticket.URL
	}
	return h
}

// Incidents reads the last days of every configured job, today included. One that cannot be read does not stop the others.
func Incidents(ctx context.Context, a *analyser.Analyser, days int, known Known, now time.Time) Handover {
	from := firstMidnight(days, now)
	p := readPeriod(ctx, a, a.Jobs, from, now)
	incidents, problems := p.incidents(ctx, a, analyser.Request{Now: now}, known)
	h := Handover{Schema: analyser.Schema, From: from, To: now.UTC(), Jobs: append([]string{}, p.jobs...), Incidents: incidents, Problems: unread.Join(p.problems, problems)}
	for i, in := range incidents {
		var err error
		h.Incidents[i], err = in.withFix(ctx)
		h.Problems = unread.Join(h.Problems, unread.Of(err))
	}
	for _, job := range p.builds {
		found, problems := passingErrors(ctx, a, job)
		h.PassingErrors = append(h.PassingErrors, found...)
		h.Problems = unread.Join(h.Problems, problems)
	}
	return h
}

// withFix returns an incident that has recovered with what ended it. A change that merely
// landed in between counts only if it was alone, and the failure was neither chance nor an outage.
func (h IncidentHistory) withFix(ctx context.Context) (IncidentHistory, error) {
	if h.Analysis == nil || h.State != incident.Recovered {
		return h, nil
	}
	fix, err := h.Analysis.FindFix(ctx)
	if fix == nil {
		return h, err
	}
	h.Fix = fix
	h.FixedBy = fix.Likely
	if len(fix.Changes) == 1 && h.Analysis.History.Established && h.Verdict != verdict.Infrastructure {
		h.FixedBy = &fix.Changes[0]
	}
	return h, nil
}

// firstMidnight returns the start, in UTC, of a period of whole days that ends with today.
func firstMidnight(days int, now time.Time) time.Time {
	return now.UTC().Truncate(oneDay).AddDate(0, 0, 1-days)
}

// Err returns what could not be read as one error, or nil.
func (h Handover) Err() error { return h.Problems.Err() }
