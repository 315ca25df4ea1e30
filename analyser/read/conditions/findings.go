package conditions

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/internal/privacy"
)

// The ids of findings.
const (
	StaleCondition                 = "stale-condition"
	ProgressingControlPlaneRelease = "progressing-control-plane-release"
	ProgressingBlocked             = "progressing-blocked"
	ProgressingMismatch            = "progressing-mismatch"
	UpgradeBlocked                 = "upgrade-blocked"
)

// A Finding is a known pattern in timelines, and what to do about it. Summary and
// Next hold nothing from the text but conditions' types, statuses, reasons and
// times, so they can be published even if Private is set. Detail cannot.
type Finding struct {
	ID      string         `json:"id" privacy:"own"`
	Summary string         `json:"summary" privacy:"own"`
	Next    string         `json:"next" privacy:"own"`
	Detail  string         `json:"detail,omitempty"`
	Path    string         `json:"path,omitempty" privacy:"path"`
	Line    int            `json:"line,omitempty"`
	Private privacy.Origin `json:"private,omitempty"`
}

// Findings returns the findings in judged timelines, each once however many
// resources show it.
func (k *Knowledge) Findings(timelines []Timeline) []Finding {
	var findings []Finding
	for _, t := range timelines {
		for _, f := range []*Finding{k.stale(t, timelines), k.progressing(t)} {
			if f != nil && !slices.ContainsFunc(findings, func(known Finding) bool { return known.Summary == f.Summary }) {
				findings = append(findings, *f)
			}
		}
	}
	return findings
}

// finding returns a finding about t that points at o.
func (t Timeline) finding(id string, o Observation, summary, next, detail string) *Finding {
	return &Finding{
		ID: id, Summary: summary, Next: next, Path: o.Path, Line: o.Line, Private: t.Private,
		Detail: strings.TrimSuffix(strings.TrimSpace(t.Kind+" "+t.Name)+": "+detail, ": "),
	}
}

// stale finds a derived condition of t that stayed unhealthy after the cluster recovered.
func (k *Knowledge) stale(t Timeline, all []Timeline) *Finding {
	for _, o := range t.Observations {
		source := k.meaning(t.Kind, o).Copies
		if !o.Final || o.Health != Unhealthy || source == "" {
			continue
		}
		reporter, recovery := t.recovery(source, all)
		// A condition that turned bad after the recovery, or was last seen before it, tells the truth.
		isCurrent := earlier(recovery.Time, o.Time) || !o.Closing && earlier(o.LastSeen, recovery.Time)
		if recovery.Health != Healthy || isCurrent {
			continue
		}
		f := t.finding(StaleCondition, o,
			fmt.Sprintf("%s has not moved%s, although the cluster reported %s=%s%s. The report is stale; it does not show an unhealthy cluster.",
				o, clock(" since ", o.Time), recovery.Type, recovery.Status, clock(" at ", recovery.Time)),
			fmt.Sprintf("Check that whatever derives %s keeps reporting once the cluster is ready, and compare it with the HostedCluster's own %s. Reverting an image would not fix this.",
				o.Type, source),
			fmt.Sprintf("%s is at %s:%d", recovery, recovery.Path, recovery.Line))
		f.Private = f.Private || reporter.Private
		return f
	}
	return nil
}

// recovery returns the best evidence of whether t's cluster is well, and its timeline:
// the HostedCluster's own condition or, failing that, t's readiness.
func (t Timeline) recovery(source string, all []Timeline) (Timeline, Observation) {
	for _, other := range all {
		o := other.last(source)
		isDecided := o.Health == Healthy || o.Health == Unhealthy
		if isDecided && other.Kind == hostedCluster && t.sameCluster(other) {
			return other, o
		}
	}
	if ready := t.last("Ready"); ready.Health == Healthy {
		return t, ready
	}
	return t, t.last("Available")
}

// earlier reports whether a is known to be before b.
func earlier(a, b time.Time) bool { return !a.IsZero() && a.Before(b) }

// clock returns a time of day after a preposition, or "" if the time is unknown.
func clock(preposition string, at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return preposition + at.UTC().Format("15:04:05 UTC")
}
