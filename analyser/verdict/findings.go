package verdict

import (
	"fmt"
	"slices"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser/read/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/prow"
)

// A Finding is something worth knowing beside the verdict.
type Finding = conditions.Finding

// The ids of findings, apart from those of package conditions.
const (
	MissingEvidence        = suspect.MissingEvidence
	MutableTag             = "mutable-tag"
	OtherRepositoryChanged = "other-repository-changed"
	WeekdayPattern         = "weekday-pattern"
	LookBackBound          = "look-back-bound"
	ErrorInPassingBuild    = "error-in-passing-build"
)

func (d decision) find() []Finding {
	findings := slices.Clone(d.Findings)
	if d.failed() {
		findings = slices.Concat(findings, d.mutableTags(), d.otherRepositories(), d.weekdayPattern(), d.lookBackBound())
	}
	if d.Subject.Result == prow.Success {
		findings = append(findings, d.errorInPassingBuild()...)
	}
	return append(findings, Gaps(d.Subject.Record.Gaps, d.Subject.Private)...)
}

// finding returns the first with an id, or nil.
func (d decision) finding(id string) *Finding {
	return first(d.findings, func(f Finding) bool { return f.ID == id })
}

// Gaps returns a finding for each piece of evidence that could not be read.
func Gaps(gaps []failure.Gap, private bool) []Finding {
	var findings []Finding
	for _, gap := range gaps {
		f := Finding{ID: MissingEvidence, Summary: "Not seen: " + gap.Reason + ".", Path: gap.Path, Private: private}
		if gap.Blinding {
			f.Next = rerunForLog
		}
		findings = append(findings, f)
	}
	return findings
}

// mutableTags finds the images that the failure implicates, and whose tags can move.
func (d decision) mutableTags() []Finding {
	var findings []Finding
	for _, image := range d.Deployment.Images {
		canMove := image.Mutable && !slices.Contains(d.SteadyTags, image.Reference)
		if canMove && suspect.Deploys(d.Subject.Paths, image.File) && d.matcher.Implicates(image) {
			findings = append(findings, Finding{
				ID:      MutableTag,
				Summary: fmt.Sprintf("What fails runs %s (%s:%d), a tag that can move with no commit.", image.Reference, image.File, image.Line),
				Next:    fmt.Sprintf("Check in the registry when %s last moved, and pin it to a digest.", image.Reference),
			})
		}
	}
	return findings
}

func (d decision) otherRepositories() []Finding {
	if d.LastPass == nil || d.Subject.Presubmit {
		return nil
	}
	var findings []Finding
	for _, now := range d.FirstFailure.Inputs {
		then := d.LastPass.version(now.Kind, now.Name)
		moved := then != "" && then != now.Version
		if now.Kind == suspect.RepositoryInput && moved {
			findings = append(findings, Finding{
				ID:      OtherRepositoryChanged,
				Summary: "Another repository that the job checks out moved between the last pass and the first failure.",
				Detail:  fmt.Sprintf("%s: %s..%s", now.Name, then, now.Version),
				Private: d.FirstFailure.Private || d.LastPass.Private,
			})
		}
	}
	return findings
}

// weekdayPattern finds a failure that has struck in three weeks or more, always on one day of the week.
func (d decision) weekdayPattern() []Finding {
	const fewestWeeks = 3
	day := d.Subject.Started.Weekday()
	dates := map[string]bool{}
	for _, r := range where(slices.Concat(append(d.others, d.own)...), Run.failedAlike) {
		if r.Started.Weekday() != day {
			return nil
		}
		dates[r.Started.Format(time.DateOnly)] = true
	}
	otherDays := len(where(d.own, func(r Run) bool { return r.Started.Weekday() != day && r.Result.Conclusive() }))
	if len(dates) < fewestWeeks || otherDays < len(dates) {
		return nil
	}
	return []Finding{{
		ID:      WeekdayPattern,
		Summary: fmt.Sprintf("It has struck on %d %ss, and in none of %d builds on other days.", len(dates), day, otherDays),
		Next:    fmt.Sprintf("Look for what runs on %ss: clean-up jobs, maintenance windows, other jobs on the same account.", day),
	}}
}

func (d decision) lookBackBound() []Finding {
	if !d.Bounded {
		return nil
	}
	return []Finding{{
		ID:      LookBackBound,
		Summary: "The look-back reached its bound, so an older pass or flake would not be seen.",
		Next:    "Raise lookback in the configuration to read further.",
	}}
}

// errorInPassingBuild finds an error in a green subject that its job's earlier passes did not print.
func (d decision) errorInPassingBuild() []Finding {
	var earlier []failure.Record
	for _, r := range d.own {
		if r.Read && r.Result == prow.Success && r.before(d.Subject) {
			earlier = append(earlier, r.Record)
		}
	}
	lines := d.Subject.Record.NewErrors(earlier...)
	if len(lines) == 0 {
		return nil
	}
	return []Finding{{
		ID:      ErrorInPassingBuild,
		Summary: "The build passed, but printed an error that earlier passes did not.",
		Next:    "Read the error: a failed teardown leaves cloud resources behind.",
		Detail:  failure.Failure{Lines: lines}.Headline(),
		Path:    lines[0].Path,
		Line:    lines[0].Line,
		Private: d.Subject.Private,
	}}
}
