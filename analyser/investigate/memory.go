package investigate

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/prow"
)

// Learn adds a diagnosis, such as one that an earlier command has left in a marker. It may be nil.
func (in *Investigator) Learn(d *verdict.Diagnosis) {
	if in != nil && d != nil {
		in.known = append(in.known, *d)
	}
}

// Recall returns the analysis with the newest diagnosis of its failure, if there is one. It asks no model.
// If this command has tried to make one and failed, the analysis says why.
func (in *Investigator) Recall(ctx context.Context, a *analyser.Analysis) *analyser.Analysis {
	if in == nil || a.Build.Result != prow.Failure {
		return a
	}
	if diagnosis := in.newest(a); diagnosis != nil {
		diagnosed, err := a.WithDiagnosis(ctx, diagnosis)
		if err != nil {
			slog.DebugContext(ctx, "could not weigh the diagnosis", "error", err)
			return withoutDiagnosis(a, "the change that the model blames could not be read")
		}
		a = diagnosed
	}
	if last := in.lastAttempt(a); last != nil && last.err != nil {
		return withoutDiagnosis(a, last.err.Error())
	}
	return a
}

func withoutDiagnosis(a *analyser.Analysis, why string) *analyser.Analysis {
	a = new(*a)
	a.NoDiagnosis = why
	return a
}

// Tokens returns how many this command's investigations have used.
func (in *Investigator) Tokens() (total int) {
	for _, made := range in.attempts {
		total += made.tokens
	}
	return total
}

func (in *Investigator) lastAttempt(a *analyser.Analysis) *attempt {
	for _, made := range slices.Backward(in.attempts) {
		if made.question == a.Question() {
			return &made
		}
	}
	return nil
}

// newest returns the latest diagnosis that still holds, of this command's, the markers' and the cache's. It may be nil.
func (in *Investigator) newest(a *analyser.Analysis) *verdict.Diagnosis {
	all := slices.Clone(in.known)
	var cached verdict.Diagnosis
	if in.Cache.Load(a.Subject().Folder, in.cacheKey(a), &cached) {
		all = append(all, cached)
	}
	question := a.Question()
	holding := list.Where(all, func(d verdict.Diagnosis) bool {
		isCleared := slices.ContainsFunc(a.Cleared, func(c verdict.Cleared) bool { return c.ID == d.Suspect })
		return d.Question == question && (d.Cause != verdict.DiagnosedChange || !isCleared)
	})
	if len(holding) == 0 {
		return nil
	}
	// Of several copies of one, a whole one is best.
	return new(slices.MaxFunc(holding, func(x, y verdict.Diagnosis) int {
		return cmp.Or(x.Time.Compare(y.Time), list.TrueFirst(isWhole(y), isWhole(x)))
	}))
}

// isWhole is false for a diagnosis that was kept without its quotations.
func isWhole(d verdict.Diagnosis) bool { return len(d.Evidence) > 0 && d.Evidence[0].Path != "" }

func (in *Investigator) cacheKey(a *analyser.Analysis) string {
	return fmt.Sprintf("diagnosis %s %s", in.Model.Name(), a.Question())
}
