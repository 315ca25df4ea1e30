package verdict

import (
	"fmt"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/read/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
	"github.com/ci-analyser/ci-analyser/prow"
)

// A Finding is something worth knowing beside the verdict.
type Finding = conditions.Finding

// The ids of findings, apart from those of package conditions.
const (
	MissingEvidence        = suspect.MissingEvidence
	ErrorSource            = "error-source"
	MutableTag             = "mutable-tag"
	OtherRepositoryChanged = "other-repository-changed"
	WeekdayPattern         = "weekday-pattern"
	LookBackBound          = "look-back-bound"
	ErrorInPassingBuild    = "error-in-passing-build"
)

func (d decision) find() []Finding {
	findings := slices.Concat(d.Findings, d.Gaps)
	if d.failed() {
		findings = slices.Concat(findings, d.errorSource(), d.mutableTags(), d.otherRepositories(), d.weekdayPattern(), d.lookBackBound())
	}
	if d.Subject.Result == prow.Success {
		findings = append(findings, d.errorInPassingBuild()...)
	}
	return append(findings, Gaps(d.Subject.Record.Gaps, d.Subject.Private)...)
}

// finding returns the first with an id, or nil.
func (d decision) finding(id string) *Finding {
	return list.Find(d.findings, func(f Finding) bool { return f.ID == id })
}

// Gaps returns a finding for each piece of evidence that could not be read.
func Gaps(gaps []failure.Gap, private privacy.Origin) []Finding {
	var findings []Finding
	for _, gap := range gaps {
		findings = append(findings, Finding{ID: MissingEvidence, Summary: "Not seen: " + gap.Reason + ".", Path: gap.Path, Private: private})
	}
	return findings
}

// RepositoryPrefix starts the path of a finding that is about a file of the GitOps repository.
const RepositoryPrefix = "repo/"

// errorSource finds the line of the repository that the error comes from, whether or not it has changed.
func (d decision) errorSource() []Finding {
	file, line, found := d.Matcher.Source()
	if !found {
		return nil
	}
	return []Finding{{ID: ErrorSource, Summary: "The error points to a line of the repository.", Path: RepositoryPrefix + file, Line: line, Private: d.Subject.Private}}
}

// mutableTags finds the images of what the failure names, whose tags can move. No tag explains an outage.
func (d decision) mutableTags() []Finding {
	if d.isOutage() {
		return nil
	}
	var findings []Finding
	told := map[string]bool{} // by reference
	for _, image := range d.Deployment.Images {
		canMove := image.Mutable && !slices.Contains(d.SteadyTags, image.Reference)
		isDeployed := suspect.IsOwnCode(image.File) && suspect.Deploys(d.Subject.Paths, image.File)
		if !canMove || !isDeployed || told[image.Reference] || !d.Matcher.Names(image) {
			continue
		}
		told[image.Reference] = true
		findings = append(findings, Finding{
			ID:      MutableTag,
			Summary: fmt.Sprintf("What fails runs %s (%s:%d), a tag that can move with no commit.", image.Reference, image.File, image.Line),
			Next:    fmt.Sprintf("Check in the registry when %s last moved, and pin it to a digest.", image.Reference),
		})
	}
	return findings
}

func (d decision) otherRepositories() []Finding {
	if d.LastPass == nil || d.Subject.Presubmit {
		return nil
	}
	var findings []Finding
	for _, now := range d.Bad.Repositories {
		then := d.Good.Repositories.Of(now.Name)
		if then != "" && then != now.Version {
			findings = append(findings, Finding{
				ID:      OtherRepositoryChanged,
				Summary: "Another repository that the job checks out moved between the last pass and the first failure.",
				Detail:  fmt.Sprintf("%s: %s..%s", now.Name, then, now.Version),
				Private: d.Bad.Private || d.Good.Private,
			})
		}
	}
	return findings
}

// weekdayPattern finds that the subject struck on the one day of the week to which its failure keeps.
func (d decision) weekdayPattern() []Finding {
	p := d.Weekday
	if p == nil || p.Day != d.Subject.Started.UTC().Weekday().String() {
		return nil
	}
	return []Finding{{
		ID:      WeekdayPattern,
		Summary: fmt.Sprintf("It has struck in %d of %d builds on %ss, and in %d of %d on other days.", p.Failed, p.Ran, p.Day, p.OtherFailed, p.OtherRan),
		Next:    fmt.Sprintf("Look for what runs on %ss: clean-up jobs, maintenance windows, other jobs on the same account.", p.Day),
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
	for _, r := range d.Own {
		if r.Read && r.Result == prow.Success && r.Before(d.Subject) {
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
