package investigate

import (
	"context"
	"fmt"
	"log/slog"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
	"github.com/ci-analyser/ci-analyser/prow"
)

// ToKeep returns what the cache or a marker may hold of a diagnosis, which may be nil.
// If the model has read private text, that is none of its words.
func ToKeep(d *verdict.Diagnosis) *verdict.Diagnosis {
	return privacy.For(privacy.Policy{}, privacy.Log, d)
}

// Learn adds a diagnosis that an earlier command has left in a marker. It may be nil.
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
	if diagnosis := in.kept(a); diagnosis != nil {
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

// kept returns the newest diagnosis that still holds, or nil. A marker's counts as
// newer than the cache's, since a recheck on another machine may have replaced it.
func (in *Investigator) kept(a *analyser.Analysis) *verdict.Diagnosis {
	holds := func(d verdict.Diagnosis) bool {
		isCleared := slices.ContainsFunc(a.Cleared, func(c verdict.Cleared) bool { return c.ID == d.Suspect })
		return d.Question == a.Question() && (d.Cause != verdict.DiagnosedChange || !isCleared)
	}
	if i := slices.IndexFunc(in.known, holds); i >= 0 {
		return &in.known[i]
	}
	var cached verdict.Diagnosis
	if in.Cache.Load(a.Subject().Folder, in.cacheKey(a), &cached) && holds(cached) {
		return &cached
	}
	return nil
}

func (in *Investigator) cacheKey(a *analyser.Analysis) string {
	return fmt.Sprintf("diagnosis %s %s", in.Model.Name(), a.Question())
}
