package analyser

import (
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/failure"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/prow"
)

// EvidencePrefix starts the path of a file that the user supplied.
const EvidencePrefix = "evidence:"

// Withheld stands for a private line.
const Withheld = "(private text withheld)"

// Public returns a copy of the analysis that may leave the machine. Of private
// text it keeps only links, the names of steps and tests, and conditions' types,
// statuses, reasons and times. Whatever is published goes through here.
func (a *Analysis) Public() *Analysis {
	p := *a
	if a.publishable {
		return &p
	}
	if a.Build.Private {
		p.Build.Description = ""
		p.Build.Checkouts = mapped(a.Build.Checkouts, func(c prow.Checkout) prow.Checkout { return prow.Checkout{Commit: c.Commit, Path: c.Path} })
		if source := a.Build.CommitSource; source != nil {
			p.Build.CommitSource = &prow.Checkout{Commit: source.Commit, Path: source.Path, Line: source.Line}
		}
		if a.Failure != nil {
			p.Failure = new(publicFailure(*a.Failure))
		}
		p.Others = mapped(a.Others, publicFailure)
	}
	p.Timelines = mapped(a.Timelines, publicTimeline)
	p.Findings = mapped(a.Findings, func(f verdict.Finding) verdict.Finding {
		if f.Private {
			f.Detail, f.Path = "", publicPath(f.Path)
		}
		return f
	})
	p.Suspects = mapped(a.Suspects, func(s verdict.Suspect) verdict.Suspect {
		s.For = mapped(s.For, func(r verdict.Reason) verdict.Reason {
			if r.Log.Private {
				r.Log.Text, r.Log.Path = Withheld, publicPath(r.Log.Path)
			}
			return r
		})
		return s
	})
	return &p
}

func publicFailure(f failure.Failure) failure.Failure {
	f.Lines = mapped(f.Lines, func(l failure.Line) failure.Line {
		return failure.Line{Text: Withheld, Path: l.Path, Line: l.Line, Test: l.Test, Usual: l.Usual, Guess: l.Guess}
	})
	return f
}

func publicTimeline(t conditions.Timeline) conditions.Timeline {
	if !t.Private {
		return t
	}
	observation := func(o conditions.Observation) conditions.Observation {
		o.Message, o.Path = "", publicPath(o.Path)
		return o
	}
	return conditions.Timeline{
		Kind: t.Kind, Created: t.Created, Private: true,
		Observations: mapped(t.Observations, observation), Healthy: mapped(t.Healthy, observation),
	}
}

// publicPath keeps a path that is a link. The user's own files are named after clusters.
func publicPath(path string) string {
	if strings.HasPrefix(path, EvidencePrefix) {
		return EvidencePrefix + "private"
	}
	return path
}

func mapped[T any](list []T, change func(T) T) []T {
	list = slices.Clone(list)
	for i, item := range list {
		list[i] = change(item)
	}
	return list
}
