package verdict

import (
	"fmt"
	"slices"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/failure"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/prow"
)

// A Finding is something worth knowing beside the verdict.
type Finding = conditions.Finding

// The ids of findings, apart from those of package conditions.
const (
	MissingEvidence        = "missing-evidence"
	MutableTag             = "mutable-tag"
	OtherRepositoryChanged = "other-repository-changed"
	WeekdayPattern         = "weekday-pattern"
	LookBackBound          = "look-back-bound"
)

func (w *weighing) find() []Finding {
	findings := slices.Clone(w.Findings)
	if w.failed() {
		findings = slices.Concat(findings, w.mutableTags(), w.otherRepositories(), w.weekday(), w.bound())
	}
	return append(findings, Gaps(w.Subject.Record.Gaps, w.Subject.Private)...)
}

// Gaps returns a finding for each piece of evidence that could not be read.
func Gaps(gaps []failure.Gap, private bool) []Finding {
	var findings []Finding
	for _, gap := range gaps {
		f := Finding{ID: MissingEvidence, Summary: "Not seen: " + gap.Reason + ".", Path: gap.Path, Private: private}
		if gap.Blinding {
			f.Next = "Rerun the job to get a log that can be read."
		}
		findings = append(findings, f)
	}
	return findings
}

// floating returns the images that the failure names, and whose tags can move.
func (w *weighing) floating() []gitops.Image {
	return slices.DeleteFunc(slices.Clone(w.Images), func(image gitops.Image) bool {
		names := append(imageNames(image.File, image.Place, image.Component), w.chartOf(image.File))
		setsCondition := func(c clue) bool { return slices.Contains(c.condition.SetBy, image.Component) }
		implicated := slices.ContainsFunc(names, w.names) || slices.ContainsFunc(w.clues, setsCondition)
		return !image.Mutable || !implicated || !Deploys(w.Subject.Paths, image.File)
	})
}

func (w *weighing) mutableTags() []Finding {
	var findings []Finding
	for _, image := range w.floating() {
		findings = append(findings, Finding{
			ID:      MutableTag,
			Summary: fmt.Sprintf("What fails runs %s (%s:%d), a tag that can move with no commit.", image.Reference, image.File, image.Line),
			Next:    fmt.Sprintf("Check in the registry when %s last moved, and pin it to a digest.", image.Reference),
		})
	}
	return findings
}

func (w *weighing) otherRepositories() []Finding {
	pass, first := w.current.before, w.current.failures[0]
	if pass == nil {
		return nil
	}
	var findings []Finding
	for i, now := range first.Checkouts {
		same := func(c prow.Checkout) bool { return c.Repository == now.Repository }
		then := slices.IndexFunc(pass.Checkouts, same)
		if slices.IndexFunc(first.Checkouts, same) < i || then < 0 || pass.Checkouts[then].Commit == now.Commit {
			continue
		}
		findings = append(findings, Finding{
			ID:      OtherRepositoryChanged,
			Summary: "Another repository that the job checks out moved between the last pass and the first failure.",
			Next:    "Read what changed in the other repository that the job checks out.",
			Detail:  fmt.Sprintf("%s: %s..%s", now.Repository, pass.Checkouts[then].Commit, now.Commit),
			Private: first.Private || pass.Private,
		})
	}
	return findings
}

// weekday finds a failure that has struck in three weeks or more, always on one day of the week.
func (w *weighing) weekday() []Finding {
	day := w.Subject.Started.Weekday()
	dates, otherDays := map[string]bool{}, 0
	for _, r := range w.runs {
		switch sameDay := r.Started.Weekday() == day; {
		case r.Outcome == SameFailure && !sameDay:
			return nil
		case r.Outcome == SameFailure:
			dates[r.Started.Format(time.DateOnly)] = true
		case !sameDay && r.Result.Conclusive() && r.Job == w.Subject.Job:
			otherDays++
		}
	}
	if len(dates) < 3 || otherDays < len(dates) {
		return nil
	}
	return []Finding{{
		ID:      WeekdayPattern,
		Summary: fmt.Sprintf("It has struck on %d %ss, and in none of %d builds on other days.", len(dates), day, otherDays),
		Next:    fmt.Sprintf("Look for what runs on %ss: clean-up jobs, maintenance windows, other jobs on the same account.", day),
	}}
}

func (w *weighing) bound() []Finding {
	if !w.Bounded {
		return nil
	}
	return []Finding{{
		ID:      LookBackBound,
		Summary: "The look-back reached its bound, so an older pass or flake would not be seen.",
		Next:    "Raise lookback in the configuration to read further.",
	}}
}
