package analyser

import (
	"context"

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

// FailedOnBranch reports whether the build failed on a commit of the branch, and not of a pull request.
func (a *Analysis) FailedOnBranch() bool {
	return a.Subject().IsRed() && a.Subject().Position > 0 && a.Presubmit == nil
}

// Test returns the [Request.Test] that asks for the analysed failure. It is empty if that names no test.
func (a *Analysis) Test() string { return a.Signature.Stored().Test }

// IsOfTest tells the analysed failure from the build's others. It is true if either side names no test.
func (a *Analysis) IsOfTest(test string) bool {
	return test == "" || a.Test() == "" || a.Failures()[0].HasTest(test)
}

// WithTrials analyses the same failure again, counting some runs of the bot's presubmit. The result has no diagnosis.
func (a *Analysis) WithTrials(ctx context.Context, trials []history.Trial) (*Analysis, error) {
	r := a.request
	r.Target = a.Build.Location
	r.Trials = trials
	tried, err := a.analyser.Analyse(ctx, r)
	if err != nil {
		return nil, err
	}
	tried.Delay = a.Delay
	return tried, nil
}

// StoredFailure returns what a ticket or a thread keeps of the analysed failure.
func (a *Analysis) StoredFailure() signature.Stored { return a.Failures()[0].Signature.Stored() }

// IsOf reports whether the analysed failure is a stored one, by the test that groups builds.
func (a *Analysis) IsOf(stored signature.Stored) bool {
	restored := stored.Signature()
	return a.Subject().IsRed() && a.Failures()[0].IsAlike(incident.Failure{Run: history.Run{Signature: restored}, Tests: restored.Tests})
}
