package analyser

import (
	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/history/signature"
	"github.com/ci-analyser/ci-analyser/analyser/incident"
)

// A Ticket is the bot's own for a failure.
type Ticket struct {
	Key string `json:"key"`
	URL string `json:"url"`
}

// An OpenFix is somebody's open pull request that may fix a failure.
type OpenFix struct {
	Number int    `json:"number"`
	URL    string `json:"url"`
	Title  string `json:"title"`
	Author string `json:"author"`
	// Reason is from [Analysis.WhyItMayFix].
	Reason string `json:"reason"`
}

// AwaitsFix reports whether the branch itself is failing, so that a pull request might mend that.
func (a *Analysis) AwaitsFix() bool {
	return a.Subject().IsRed() && a.Subject().Position > 0 && a.Presubmit == nil && a.History.Recovery == nil
}

// StoredFailure returns what a ticket or a thread keeps of the analysed failure.
func (a *Analysis) StoredFailure() signature.Stored { return a.Failures()[0].Signature.Stored() }

// IsOf reports whether the analysed failure is a stored one, by the test that groups builds.
func (a *Analysis) IsOf(stored signature.Stored) bool {
	restored := stored.Signature()
	return a.Subject().IsRed() && a.Failures()[0].IsAlike(incident.Failure{Run: history.Run{Signature: restored}, Tests: restored.Tests})
}
