package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
)

// isGap tells a finding about what could not be seen from one about what was.
func isGap(f verdict.Finding) bool {
	return f.ID == verdict.MissingEvidence || f.ID == verdict.LookBackBound
}

// isShownAsSuspect reports whether a finding only says that a repository moved, which the suspects say better.
func isShownAsSuspect(a *analyser.Analysis, f verdict.Finding) bool {
	isRepository := func(s verdict.Suspect) bool { return s.Kind == suspect.RepositoryInput }
	return f.ID == verdict.OtherRepositoryChanged && slices.ContainsFunc(a.Suspects, isRepository)
}

// findings lists what was found beside the verdict. A tag that can move is listed once, however many files have it.
func findings(a *analyser.Analysis) []block {
	var items bullets
	advised := map[string]bool{}
	for _, f := range a.Findings {
		if isGap(f) || isShownAsSuspect(a, f) || advised[f.Next] {
			continue
		}
		if f.ID == verdict.MutableTag {
			advised[f.Next] = true
		}
		items = append(items, findingItem(a, f))
	}
	return items.orNothing()
}

// gaps lists the evidence that could not be seen.
func gaps(a *analyser.Analysis) []block {
	var items bullets
	for _, f := range a.Findings {
		if isGap(f) {
			items = append(items, findingItem(a, f))
		}
	}
	for _, problem := range a.Problems {
		items = append(items, item{Line: Line{Code(problem.Reason)}})
	}
	return items.orNothing()
}

func findingSummary(a *analyser.Analysis, f verdict.Finding) Line {
	return sentence(a, strings.TrimPrefix(f.Summary, "Not seen: "))
}

func findingItem(a *analyser.Analysis, f verdict.Finding) item {
	entry := item{Line: findingSummary(a, f)}
	if !strings.Contains(a.Next, f.Next) {
		entry.Line = Say("%s %s", entry.Line, sentence(a, f.Next))
	}
	if file, inRepository := strings.CutPrefix(f.Path, verdict.RepositoryPrefix); inRepository && f.ID == verdict.ErrorSource {
		entry.Line = Say("The error comes from %s.", Link(fmt.Sprintf("%s:%d", file, f.Line), a.Repository.FileLink(a.Build.Commit, file, f.Line)))
	} else if f.Path != "" {
		entry.Below = []block{excerpt{Source: fileLink(a, f.Path, f.Line), Text: f.Detail}}
	} else if f.Detail != "" {
		entry.Below = []block{Line{Code(f.Detail)}}
	}
	return entry
}
