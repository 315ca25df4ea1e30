package bot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/bot/plan"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
	"github.com/ci-analyser/ci-analyser/internal/unread"
	"github.com/ci-analyser/ci-analyser/prow"
)

// fallbackBuilds is how many cited builds are tried when the one in a marker has expired.
const fallbackBuilds = 3

// An analysis is one that the bot works with.
type analysis struct {
	// full may hold private text, and may be the caller's. It is never modified or published.
	full *analyser.Analysis
	// public is the bot's own copy, without private text.
	public *analyser.Analysis
	known  bool
}

func (o *observer) newAnalysis(full *analyser.Analysis) *analysis {
	public := privacy.For(o.Analyser.Privacy, privacy.GitHub, full)
	return &analysis{full: full, public: public, known: o.Known.Tolerates(full, o.task.Now)}
}

// forAnyone returns the report on a presubmit that a stranger can cause. It has no private text, whatever the configuration allows.
func (o *observer) forAnyone(a *analysis) *analyser.Analysis {
	return PointToRevert(privacy.For(o.Analyser.Privacy.Strict(), privacy.GitHub, a.full), o.revertSummaries())
}

// analysisKey names the analysis of one of a build's failures, with some trials.
func analysisKey(target, test string, trials ...history.Trial) string {
	return fmt.Sprintf("%q %q %q", target, test, list.Map(trials, func(t history.Trial) string { return t.Address }))
}

func keyOf(a *analyser.Analysis, trials ...history.Trial) string {
	return analysisKey(a.Build.Location, a.Test(), trials...)
}

// analyse analyses a build's failure of a test or, with none, its leading failure.
func (o *observer) analyse(ctx context.Context, target, test string) (*analysis, error) {
	request := analyser.Request{Target: target, Test: test, Now: o.task.Now}
	if slices.ContainsFunc(o.task.Incidents, func(a *analyser.Analysis) bool { return a.Build.Location == target }) {
		request.Evidence = o.task.Evidence
	}
	return o.analyseOnce(analysisKey(target, test), func() (*analyser.Analysis, error) { return o.Analyser.Analyse(ctx, request) })
}

// analyseAgain analyses a's failure with just some trials.
func (o *observer) analyseAgain(ctx context.Context, a *analysis, trials ...history.Trial) (*analysis, error) {
	return o.analyseOnce(keyOf(a.full, trials...), func() (*analyser.Analysis, error) { return a.full.WithTrials(ctx, trials) })
}

// analyseOnce returns the run's analysis for a key, and calls analyse only if there is none.
func (o *observer) analyseOnce(key string, analyse func() (*analyser.Analysis, error)) (*analysis, error) {
	return cached(o.analyses, key, func() (*analysis, error) {
		full, err := analyse()
		if err != nil {
			return nil, err
		}
		if full.Problems.HalfSeen() {
			o.problems = unread.Join(o.problems, full.Problems)
		}
		return o.newAnalysis(full), nil
	})
}

// withTrials analyses a's build again, with the presubmit runs of the bot's pull
// requests about its incident, and those of own, which may be nil. It adds the model's diagnosis, if there is one.
func (o *observer) withTrials(ctx context.Context, a *analysis, own *plan.Pull) (*analysis, error) {
	var trials []history.Trial
	for _, p := range o.pulls {
		if p.IsOwn() && (p == own || p.Marker.IsAbout(a.full)) {
			trials = append(trials, p.Trials()...)
		}
	}
	// An experiment may start from the run of a draft.
	slices.SortFunc(trials, func(a, b history.Trial) int { return strings.Compare(a.Address, b.Address) })
	trials = slices.CompactFunc(trials, func(a, b history.Trial) bool { return a.Address == b.Address })
	if len(trials) == 0 {
		return o.recall(ctx, a), nil
	}
	a, err := o.analyseAgain(ctx, a, trials...)
	if err != nil {
		return nil, err
	}
	return o.recall(ctx, a), nil
}

// latestAnalysis analyses the failure that a marker is about, from the job's newest
// build of that incident, which may show more than the marker's own.
func (o *observer) latestAnalysis(ctx context.Context, m plan.Marker, citedLater []string) (*analysis, error) {
	first, err := o.firstReadable(ctx, m, citedLater)
	if err != nil || first.full.Problems.HalfSeen() {
		return first, err
	}
	for _, b := range slices.Backward(first.full.History.Failures) {
		if b.Job != first.full.History.First.Job || !b.Started.After(first.full.Build.Started) {
			continue
		}
		latest, err := o.analyse(ctx, b.Location, first.full.Test())
		if err != nil || latest.full.Problems.HalfSeen() {
			return latest, err
		}
		// The newest may lead with another failure, or have the last pass beyond its look-back.
		if first.full.Signature.Recurs(latest.full.Signature) && latest.full.Window != nil {
			return latest, nil
		}
		break
	}
	return first, nil
}

// firstReadable analyses a marker's build or, once that has expired, one of the last that were cited.
func (o *observer) firstReadable(ctx context.Context, m plan.Marker, citedLater []string) (*analysis, error) {
	cited := slices.Concat(m.Cited, citedLater)
	ids := append([]string{m.Build}, list.Last(cited, fallbackBuilds)...)
	var firstErr error
	for _, id := range ids {
		target, err := o.locate(m, id)
		if err != nil {
			return nil, err
		}
		a, err := o.analyse(ctx, target, m.Test)
		if unread.Classify(err) != unread.Gone {
			return a, err
		}
		firstErr = cmp.Or(firstErr, err)
	}
	return nil, firstErr
}

// locate returns the address of a build of a marker's job.
func (o *observer) locate(m plan.Marker, id string) (string, error) {
	if prow.IsRemote(m.Address) {
		return strings.TrimSuffix(m.Address, m.Build) + id, nil
	}
	for _, a := range o.task.Incidents {
		for _, b := range a.History.Builds {
			if a.Build.Job == m.Job && b.ID == id {
				return b.Location, nil
			}
		}
	}
	for _, job := range o.Analyser.Jobs {
		for _, folder := range job.Addresses() {
			if !prow.IsRemote(folder) && path.Base(folder) == m.Job {
				return path.Join(folder, path.Base(id)), nil
			}
		}
	}
	return "", unread.ForGood(errors.New("its job is not in the configuration"))
}
