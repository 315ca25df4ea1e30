package verdict

import (
	"regexp"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/link"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/prose"
)

// remarksOn returns what speaks against s being the cause, for a reviewer to weigh. None of it clears s.
// leads are the suspects that have a link.
func (d decision) remarksOn(s Suspect, leads []Suspect) []string {
	remarks := []string{s.remarkOnLink(), s.Refuted, d.remarkOnPass(d.passInside(s)), d.remarkOnPass(d.passElsewhere(s))}
	if d.passedBaseline() != nil {
		remarks = append(remarks, "The presubmit has passed with nothing reverted.")
	}
	if d.SeenEarlier {
		remarks = append(remarks, "The same failure was seen before it came.")
	}
	if s.Link != link.None && s.ProvenBy != ByTest {
		remarks = append(remarks, remarkOnRivals(s, leads), d.remarkOnOtherServices(s), d.remarkOnError(), d.remarkOnEnvironment(s), d.remarkOnInferredCommits())
	}
	return list.Where(remarks, func(remark string) bool { return remark != "" })
}

func (s Suspect) remarkOnLink() string {
	switch s.Link {
	case link.None:
		return "Nothing in the failure points to it."
	case link.Weak:
		return "The failure names nothing that is particular to it."
	}
	return ""
}

// remarkOnPass is about a pass with the suspect. pass may be nil.
func (d decision) remarkOnPass(pass *history.Run) string {
	switch {
	case pass == nil:
		return ""
	case pass.Inferred:
		return d.saySuccess(*pass) + " after it landed, but did not record its commit."
	}
	return d.saySuccess(*pass) + " with it."
}

func remarkOnRivals(s Suspect, leads []Suspect) string {
	rivals := list.Where(leads, func(other Suspect) bool {
		return !other.is(s) && other.allowsDraft() && (other.hasProofInText() || !s.hasProofInText())
	})
	if len(rivals) == 0 {
		return ""
	}
	return "The failure also points to " + prose.List(list.Map(rivals, Suspect.Name)) + "."
}

// remarkOnOtherServices is for a failure that names a service of the suspect's, which may be only one victim of several.
func (d decision) remarkOnOtherServices(s Suspect) string {
	isOnlyNamed := list.All(s.For, func(r link.Reason) bool { return r.Rule == link.NamesComponent })
	if !isOnlyNamed {
		return ""
	}
	if unchanged := d.Matcher.UnchangedComponents(s.Change); len(unchanged) > 0 {
		return "The failure also names " + prose.List(unchanged) + ", which the change does not touch."
	}
	return "A service that is named can be the victim of something else, such as an outage."
}

func (d decision) remarkOnError() string {
	switch {
	case d.Subject.Signature.Generic:
		return "The failure has no message of its own, so the builds may have failed for different reasons."
	case d.failure().Infrastructure:
		return "The error may also come from an outage."
	}
	return ""
}

var productionFile = regexp.MustCompile(`(?i)(?:^|[/_.-])prod(?:uction)?(?:$|[/_.-])`)

// remarkOnEnvironment doubts that a job deploys production's own files merely because no paths say otherwise.
func (d decision) remarkOnEnvironment(s Suspect) string {
	knownToDeploy := len(d.Subject.Paths) > 0 || slices.ContainsFunc(s.For, link.Reason.QuotesPin)
	onlyProduction := len(s.Pins) > 0 && list.All(s.Pins, func(pin gitops.PinChange) bool { return productionFile.MatchString(pin.File) })
	if knownToDeploy || !onlyProduction {
		return ""
	}
	hasOtherCopy := slices.ContainsFunc(d.Deployment.Images, func(image gitops.Image) bool {
		sameComponent := slices.ContainsFunc(s.Pins, func(pin gitops.PinChange) bool { return pin.Component == image.Component })
		return sameComponent && image.Component != "" && !productionFile.MatchString(image.File)
	})
	if !hasOtherCopy {
		return ""
	}
	return "It changes only production's copy of the image, which this job may not deploy. The job's `paths` would tell."
}

func (d decision) remarkOnInferredCommits() string {
	if d.window == nil || !d.window.Inferred {
		return ""
	}
	return "Which commits the builds tested is inferred from their times."
}
