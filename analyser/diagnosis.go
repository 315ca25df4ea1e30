package analyser

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/internal/list"
)

// Question returns a digest of what a diagnosis of this failed build answers: one failure of one job, since one
// build, with one set of suspects. It is the same for later builds that fail alike, and whatever the verdict.
func (a *Analysis) Question() string {
	since := a.Build.ID
	if first := a.History.First; first != nil && !a.Build.Presubmit {
		since = first.ID
	}
	failure := a.StoredFailure()
	suspects := list.Map(a.evidence.Suspects, func(s suspect.Suspect) string { return s.ID + s.Input + s.After })
	slices.Sort(suspects)
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %q", a.Build.Job, since, failure.Step, failure.Test, suspects)))
}
