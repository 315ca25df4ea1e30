package plan

import (
	"crypto/sha256"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/history/signature"
	"github.com/ci-analyser/ci-analyser/analyser/incident"
	"github.com/ci-analyser/ci-analyser/analyser/overview"
	"github.com/ci-analyser/ci-analyser/report"
	"github.com/ci-analyser/ci-analyser/slack"
	"github.com/ci-analyser/ci-analyser/tracker"
)

// followFields are what a ticket and the first message of a thread remember.
type followFields struct {
	// Failure finds it again, however long ago its builds were.
	Failure *signature.Stored `json:"failure,omitempty"`
	// State is the last that it has told of, and LastSeen the start of the newest failed build by then.
	State    incident.State `json:"state,omitempty"`
	LastSeen time.Time      `json:"last_seen,omitzero"`
	// Told are the keys of the other news that a thread has had.
	Told []string `json:"told,omitempty"`
}

// followText returns the text that compose makes of an incident, with its marker.
func followText(kind TextKind, in overview.Incident, state incident.State, compose func(overview.Incident) report.Document) MarkedText {
	m := Marker{Kind: kind}
	m.Failure = new(in.Analysis.StoredFailure())
	m.State = state
	m.LastSeen = in.LastSeen
	m.Diagnosis = in.Analysis.Diagnosis.ToKeep()
	if m.Diagnosis != nil && kind == ThreadMessage {
		m.Diagnosis.Evidence = nil // a thread shows none, and Slack limits metadata to a size that it does not state
	}
	// The next run has only the diagnosis that is kept. That alone must not make it replace a text with the model's private words.
	asKept := in
	asKept.Analysis = new(*in.Analysis)
	asKept.Analysis.Diagnosis = m.Diagnosis
	m.Says = fmt.Sprintf("%.8x", sha256.Sum256([]byte(compose(asKept).Markdown(math.MaxInt))))
	return MarkedText{m, compose(in)}
}

// Follows reports whether m is that of a ticket or a thread about a's failure.
func (m Marker) Follows(a *analyser.Analysis) bool { return m.Failure != nil && a.IsOf(*m.Failure) }

// SharesFailure reports whether the markers of two tickets, or of two threads, are about one failure.
func (m Marker) SharesFailure(other Marker) bool {
	return m.Failure.Signature().Alike(other.Failure.Signature())
}

// changeKey names the comment or reply that tells of a new state. It depends only on the
// stored marker, which is written last, so a run that finishes another's step finds the same key.
func (m Marker) changeKey(to incident.State) string {
	return fmt.Sprintf("%s to %s after %d", m.State, to, m.LastSeen.Unix())
}

// isOutdatedBy reports whether a text with marker m must give way to one with marker wanted.
// The text of an incident that is over stays as it is until the failure strikes again.
func (m Marker) isOutdatedBy(wanted Marker) bool {
	if m.State == incident.Recovered {
		return wanted.LastSeen.After(m.LastSeen)
	}
	return m.Says != wanted.Says || m.State != wanted.State || !slices.Equal(m.Told, wanted.Told)
}

// followable returns the incidents that may be written about. Of two that one ticket or
// thread would stand for, it keeps the first, so that they do not take turns at editing it.
func followable(incidents []overview.Incident, markers []Marker) []overview.Incident {
	var kept []overview.Incident
	for i, in := range incidents {
		isSecond := slices.ContainsFunc(markers, func(m Marker) bool {
			isFollowed := func(in overview.Incident) bool { return m.Follows(in.Analysis) }
			return isFollowed(in) && slices.ContainsFunc(incidents[:i], isFollowed)
		})
		if !isSecond && !in.Analysis.Problems.HalfSeen() {
			kept = append(kept, in)
		}
	}
	return kept
}

// withinDailyLimits marks each step as held that would pass a limit, given the times at which texts of its kind were created.
func withinDailyLimits(steps []Step, limits Limits, kind TextKind, created []time.Time, now time.Time) []Step {
	s := State{Settings: Settings{Limits: limits}}
	for _, t := range created {
		if now.Sub(t) < day {
			s.SpentToday.Add(kind)
		}
	}
	return s.withinLimits(steps, Cost{})
}

// A MarkedText is a text with the marker that it carries.
type MarkedText struct {
	Marker Marker
	Body   report.Document
}

// ForTracker returns the text as a tracker takes it.
func (t MarkedText) ForTracker() tracker.Text {
	return tracker.Text{Marker: t.Marker.String(), Body: t.Body}
}

// ForSlack returns the text as Slack takes it.
func (t MarkedText) ForSlack() slack.Post {
	return slack.Post{Marker: t.Marker.String(), Content: t.Body.Slack()}
}
