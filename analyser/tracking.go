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

// StoredFailure returns what a ticket or a thread keeps of the analysed failure.
func (a *Analysis) StoredFailure() signature.Stored { return a.Failures()[0].Signature.Stored() }

// IsOf reports whether the analysed failure is a stored one, by the test that groups builds.
func (a *Analysis) IsOf(stored signature.Stored) bool {
	restored := stored.Signature()
	return a.Subject().IsRed() && a.Failures()[0].IsAlike(incident.Failure{Run: history.Run{Signature: restored}, Tests: restored.Tests})
}
