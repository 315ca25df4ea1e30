package analyser

import (
	"regexp"

	"github.com/ci-analyser/ci-analyser/analyser/link"
	"github.com/ci-analyser/ci-analyser/analyser/read/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/analyser/read/pods"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/prow"
)

// Withheld stands for a private line.
const Withheld = "(private text withheld)"

// Public returns a copy of the analysis that may leave the machine. Whatever is
// published goes through here. Under publish_private it keeps everything.
func (a *Analysis) Public() *Analysis {
	if a.publishable {
		return new(*a)
	}
	return a.WithoutPrivate()
}

// WithoutPrivate returns a copy that keeps, of private text, only links, the names of
// steps and tests, and the types, statuses, reasons and times of conditions and pods.
func (a *Analysis) WithoutPrivate() *Analysis {
	p := *a
	if a.Build.Private {
		p.Build = publicBuild(a.Build)
		p.Others = list.Map(a.Others, publicFailure)
		p.Dumps = nil
		if a.Failure != nil {
			p.Failure = new(publicFailure(*a.Failure))
		}
	}
	p.Timelines = list.Map(a.Timelines, publicTimeline)
	p.Pods = list.Map(a.Pods, publicPod)
	p.Findings = list.Map(a.Findings, publicFinding)
	p.Suspects = list.Map(a.Suspects, publicSuspect)
	if a.Presubmit != nil {
		p.Presubmit = new(*a.Presubmit)
		p.Presubmit.For = list.Map(a.Presubmit.For, publicReason)
	}
	return &p
}

func publicBuild(b Build) Build {
	checkout := func(c prow.Checkout) prow.Checkout {
		return prow.Checkout{Commit: c.Commit, Path: c.Path, Line: c.Line}
	}
	b.Description = ""
	b.Checkouts = list.Map(b.Checkouts, checkout)
	if b.CommitSource != nil {
		b.CommitSource = new(checkout(*b.CommitSource))
	}
	return b
}

func publicFailure(f failure.Failure) failure.Failure {
	line := func(l failure.Line) failure.Line {
		return failure.Line{Text: Withheld, Path: l.Path, Line: l.Line, ConsoleLine: l.ConsoleLine, Test: l.Test, Usual: l.Usual, Guess: l.Guess, Generic: l.Generic}
	}
	return failure.Failure{
		Step:           f.Step,
		Tests:          f.Tests,
		Infrastructure: f.Infrastructure,
		Kind:           f.Kind,
		Check:          f.Check,
		Generic:        f.Generic,
		OpenNext:       f.OpenNext,
		Lines:          list.Map(f.Lines, line),
	}
}

var oneWord = regexp.MustCompile(`^[A-Za-z0-9]+$`)

func publicTimeline(t conditions.Timeline) conditions.Timeline {
	if !t.Private {
		return t
	}
	observation := func(o conditions.Observation) conditions.Observation {
		o.Message = ""
		// A reason is one word by convention, but nothing makes it so.
		if !oneWord.MatchString(o.Reason) {
			o.Reason = ""
		}
		o.Path = publicPath(o.Path)
		return o
	}
	return conditions.Timeline{
		Kind:         t.Kind,
		Created:      t.Created,
		Private:      true,
		Observations: list.Map(t.Observations, observation),
		Healthy:      list.Map(t.Healthy, observation),
	}
}

func publicPod(p pods.Pod) pods.Pod {
	if !p.Private {
		return p
	}
	return pods.Pod{Reason: p.Reason, Since: p.Since, Path: publicPath(p.Path), Private: true}
}

func publicFinding(f verdict.Finding) verdict.Finding {
	if f.Private {
		f.Detail = ""
		f.Path = publicPath(f.Path)
	}
	return f
}

func publicSuspect(s verdict.Suspect) verdict.Suspect {
	if s.Private {
		s = verdict.Suspect{Suspect: suspect.Suspect{Kind: s.Kind, Private: true}, Link: s.Link, Score: s.Score, For: s.For, Against: s.Against}
	}
	s.For = list.Map(s.For, publicReason)
	s.Ranges = list.Map(s.Ranges, func(r suspect.Range) suspect.Range {
		if r.Private {
			return suspect.Range{Private: true, Pin: r.Pin, Commits: r.Commits, Direction: r.Direction}
		}
		return r
	})
	s.Inside = list.Map(s.Inside, func(c verdict.InnerCommit) verdict.InnerCommit {
		if c.Private {
			return verdict.InnerCommit{InnerCommit: suspect.InnerCommit{Private: true, Pin: c.Pin}, Link: c.Link, Score: c.Score}
		}
		c.For = list.Map(c.For, publicReason)
		return c
	})
	return s
}

func publicReason(r link.Reason) link.Reason {
	if r.Log.Private {
		r.Log = link.Quote{Text: Withheld, Path: publicPath(r.Log.Path), Line: r.Log.Line, Private: true}
	}
	if r.Diff.Private {
		r.Diff = link.Quote{Text: Withheld, Private: true}
	}
	return r
}

// publicPath keeps a path that is a link. The files of a dump are named after clusters and pods.
func publicPath(path string) string {
	if isDumpPath(path) {
		return EvidencePrefix + "private"
	}
	return path
}
