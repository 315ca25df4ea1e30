// Package link says how closely a change is tied to a failure.
//
// A [Matcher] holds the clues of one failure: its key lines, failing conditions
// and broken pods. It holds them against a [suspect.Change], which is only text, so a
// commit of any repository, a moved tag and a new version are matched alike.
//
// There are two answers. [Matcher.Reasons] gives links that a person can check,
// each a line of the log beside a line of the diff:
//
//	log:  Error: the input variable "audit_sink_arn" is not set
//	diff: + variable "audit_sink_arn" {}
//	      strong: The failure names audit_sink_arn, which it introduced.
//
// Most links are leads. [Reason.Proves] tells the few that prove a change guilty.
//
// [Matcher.Scores] grades changes by the rare phrases that they share with the
// failure. Unrelated changes score too, so a score orders suspects and proves nothing.
// One that stands out is a [Matcher.Likeness].
//
// The package does no I/O.
package link

import (
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
)

// A Strength is how closely a change is tied to a failure.
type Strength int

// The strengths, weakest first.
const (
	None Strength = iota
	Weak
	Strong
)

func (s Strength) String() string { return [...]string{"none", "weak", "strong"}[s] }

// MarshalText writes the strength's name.
func (s Strength) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// A Reason ties a change to the failure. Text quotes the change but never the
// log, so it can be published even if the log cannot.
type Reason struct {
	Rule string   `json:"rule" privacy:"own"`
	Link Strength `json:"link"`
	Text string   `json:"text" privacy:"own"`
	Log  Quote    `json:"log,omitzero"`
	Diff Quote    `json:"diff,omitzero"`
	// Pin is the new value of the pin that the reason is about, if it is about one.
	Pin string `json:"image,omitempty" privacy:"own"`
	// Proves is the kind of proof that it is, if any.
	Proves Proof `json:"-"`
	// IsFaint says that it is a test's title alone, or a likeness of phrases.
	IsFaint bool `json:"-"`
	// IsPlainWord says that it rests on a key or an identifier that unrelated changes may have too.
	IsPlainWord bool `json:"-"`
}

// A Quote is a line of a file.
type Quote struct {
	Text    string         `json:"text" privacy:"quote"`
	Path    string         `json:"path" privacy:"path"`
	Line    int            `json:"line,omitempty"`
	Private privacy.Origin `json:"private,omitempty"`
	// PodReason is Kubernetes' word for how a pod fails, if the line is about one.
	PodReason string `json:"pod_reason,omitempty" privacy:"own"`
}

// Strongest returns the strength of the best of the reasons.
func Strongest(reasons []Reason) Strength {
	strongest := None
	for _, reason := range reasons {
		strongest = max(strongest, reason.Link)
	}
	return strongest
}

// Publishable returns the reasons of a change with that change's origin on their quotes of it.
// The text of a private change stays in those quotes, and leaves the sentences.
func Publishable(reasons []Reason, change privacy.Origin) []Reason {
	return list.Map(reasons, func(r Reason) Reason {
		r.Text = change.Say(r.Text, "The failure points to it.")
		r.Diff.Private = change
		return r
	})
}
