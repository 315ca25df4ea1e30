package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/inert"
	"github.com/ci-analyser/ci-analyser/internal/list"
)

const revertTitleStart = "Revert "

// revertTitle returns a title such as "Revert the ledger-api image of #501 (nightly fails)". a may be nil.
// It quotes nothing of the change's own title, which could hold a Jira key or a closing keyword.
func revertTitle(change gitops.Commit, revert gitops.Revert, whole bool, a *analyser.Analysis) string {
	pins, job := revert.Restored, ""
	if a != nil {
		job = fmt.Sprintf(" (%s fails)", jobName(a))
		if suspect := SuspectWith(a, change.ID); suspect != nil {
			pins = slices.Concat(list.Where(pins, suspect.PointsTo), pins)
		}
	}
	if whole {
		return revertTitleStart + change.Name() + job
	}
	return fmt.Sprintf("%sthe %s of %s%s", revertTitleStart, describePins(pins), Blamed(a, change).Name(), job)
}

// jobName returns the short name of a's job, fit for a title.
func jobName(a *analyser.Analysis) string {
	return inert.GitHub(inert.Line(a.Build.ShortName(a.Build.Job), 80))
}

// describePins names pins for a title: "ledger-api image", "grafana chart version" or "ledger-api and other images".
func describePins(pins []gitops.PinChange) string {
	var components []string
	allImages, allCharts := true, true
	for _, pin := range pins {
		allImages = allImages && pin.MovesImage()
		allCharts = allCharts && pin.Kind == gitops.KindChart
		if pin.Component != "" && !slices.Contains(components, pin.Component) {
			components = append(components, pin.Component)
		}
	}
	noun := "version"
	switch {
	case allImages:
		noun = "image"
	case allCharts:
		noun = "chart version"
	}
	if len(components) == 0 {
		return noun + "s"
	}
	first := inert.GitHub(inert.Line(components[0], 80))
	if len(components) > 1 {
		return first + " and other " + noun + "s"
	}
	return first + " " + noun
}

// revertMessage returns the message of a revert's commit.
func revertMessage(title string, commits []string, whole bool) string {
	var b strings.Builder
	b.WriteString(title + "\n\n")
	for _, commit := range commits {
		if whole {
			fmt.Fprintf(&b, "This reverts commit %s.\n", commit)
		} else {
			fmt.Fprintf(&b, "This puts back the versions from before commit %s.\n", commit)
		}
	}
	return b.String()
}

// retitle returns the title that replaces current, a revert's title on GitHub. It
// keeps the prefix that current has, such as a person's "FLEET-12: ", and adds the
// configured one only if there is none. A title that a person has rewritten stays.
func retitle(current, title, configuredPrefix string) string {
	start := strings.LastIndex(current, revertTitleStart)
	if start < 0 {
		return current
	}
	return cmp.Or(current[:start], configuredPrefix) + title
}
