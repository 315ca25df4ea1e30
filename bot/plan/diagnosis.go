package plan

import (
	"time"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/overview"
	"github.com/ci-analyser/ci-analyser/internal/list"
)

// freshFailure is how long after an incident's first or second failure any run investigates it.
// A run with no cache and no marker to go by then pays twice at most, if it runs every hour.
const freshFailure = 2 * time.Hour

// ToInvestigate returns the analyses of a digest for which a run asks a model, unless it has a diagnosis.
func ToInvestigate(digest overview.Digest, daily bool) []*analyser.Analysis {
	var due []*analyser.Analysis
	for _, in := range digest.Incidents {
		a := in.Analysis
		isFresh := a.History.Counts.Since.Failed <= 2 && digest.Time.Sub(a.Subject().Ended()) <= freshFailure
		if (daily || isFresh) && !in.IsTolerated(digest.Time) && !isHalfSeen(a) {
			due = append(due, a)
		}
	}
	return due
}

// ToPublish returns the analyses for which some steps would open a revert or a ticket.
func ToPublish(steps []Step) []*analyser.Analysis {
	opening := list.Where(steps, func(st Step) bool { return st.opensFor != nil && st.HeldBy == "" })
	return list.Map(opening, func(st Step) *analyser.Analysis { return st.opensFor })
}

// updateDiagnosis rewrites a revert's description once its failure has a newer diagnosis than the marker's.
func (s State) updateDiagnosis(p *Pull) []Step {
	if p.Analysis == nil || p.Analysis.Diagnosis == nil || p.Known {
		return nil
	}
	if kept := p.Marker.Diagnosis; kept != nil && !p.Analysis.Diagnosis.Time.After(kept.Time) {
		return nil
	}
	edit := p.editText(s.revertText(p.Marker, p.Change, p.Revert, p.Analysis))
	edit.to.Diagnosis = p.Analysis.Diagnosis.ToKeep()
	return []Step{p.step("update the model's diagnosis in", edit)}
}
