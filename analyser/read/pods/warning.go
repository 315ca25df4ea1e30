package pods

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/logs"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
)

// maxWarnings is how many warnings of each kind [WorstWarnings] keeps.
const maxWarnings = 10

// A WarningKind says where in a dump a warning shows.
type WarningKind string

// The kinds of warning.
const (
	Application   WarningKind = "application"    // an Argo CD application that is out of sync or not healthy
	Event         WarningKind = "event"          // an event of type Warning
	RepeatedError WarningKind = "repeated-error" // an error that a running container keeps logging
)

// A Warning is a sign of trouble that healthy clusters often show too. It can be a lead, and is never proof.
type Warning struct {
	Kind      WarningKind `json:"kind"`
	Namespace string      `json:"namespace,omitempty"`
	// Name is the application's, the pod's, or that of the object which the event is about.
	Name string `json:"name"`
	// Reason is the event's, or the application's sync and health, as in "OutOfSync/Degraded".
	Reason  string `json:"reason,omitempty" privacy:"word"`
	Message string `json:"message,omitempty"`
	Count   int    `json:"count,omitempty"`
	// Since is when it was first seen, or zero.
	Since   time.Time      `json:"since,omitzero"`
	Path    string         `json:"path" privacy:"path"`
	Line    int            `json:"line"`
	Private privacy.Origin `json:"private,omitempty"`
}

// IsLasting tells a warning that can be a lead from what clusters show as they start: an
// event that came a few times, or a healthy application that is merely out of sync.
func (w Warning) IsLasting() bool {
	if w.Kind == Application {
		return w.Message != "" || !strings.HasSuffix(w.Reason, "/Healthy")
	}
	return w.Count >= minRepeats
}

// Text returns the reason and the message as one line.
func (w Warning) Text() string { return strings.Trim(w.Reason+": "+w.Message, ": ") }

// WorstWarnings returns the most frequent warnings of each kind. Of replicas and of copies it keeps one.
func WorstWarnings(found []Warning) (worst []Warning) {
	found = slices.SortedStableFunc(slices.Values(found), func(a, b Warning) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(len(b.Message), len(a.Message)), cmp.Compare(a.Name, b.Name))
	})
	for _, kind := range []WarningKind{Application, Event, RepeatedError} {
		seen := map[string]bool{}
		for _, w := range list.Where(found, func(w Warning) bool { return w.Kind == kind }) {
			if len(seen) < maxWarnings && !seen[w.identity()] {
				seen[w.identity()] = true
				worst = append(worst, w)
			}
		}
	}
	return worst
}

func (w Warning) identity() string {
	if w.Kind == Application {
		return w.Name
	}
	return logs.Shape(w.Name + " " + w.Text())
}
