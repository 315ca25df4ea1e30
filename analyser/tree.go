package analyser

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/incident"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/analyser/tools"
	"github.com/ci-analyser/ci-analyser/analyser/tree"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/prow"
)

// Tree returns the evidence about a request's build, and where that build is. It runs only the stages that are needed
// to find a file: none for the build's own, and those up to the incident for all but sources/ and the list of changes/.
func (a *Analyser) Tree(ctx context.Context, r Request) (*tree.Tree, prow.Build, error) {
	subject, err := a.Locate(ctx, r.Target, r.Now)
	if err != nil {
		return nil, prow.Build{}, err
	}
	r.Target = subject.Address()
	evidence := tree.New(a.Scanner, inTree(subject), func(ctx context.Context) (tree.Evidence, error) {
		s, err := a.readSituation(ctx, r)
		if err != nil {
			return tree.Evidence{}, err
		}
		return a.gather(ctx, r, s, func(ctx context.Context) (*Analysis, error) { return a.analyse(ctx, r, s) })
	})
	unbroken := func(ctx context.Context) []tree.Build { return list.Map(a.UnbrokenPasses(ctx, subject), inTree) }
	return evidence.WithPasses(unbroken), subject.Metadata, nil
}

// Tree returns the evidence about the analysed build. It can be read for as long as the analyser's repositories are open.
func (a *Analysis) Tree() *tree.Tree {
	return tree.New(a.analyser.Scanner, inTree(a.Subject()), func(ctx context.Context) (tree.Evidence, error) {
		s := situation{builds: a.builds, branch: a.branch, incidents: []incident.Incident{a.evidence.Incident}}
		return a.analyser.gather(ctx, a.request, s, func(context.Context) (*Analysis, error) { return a, nil })
	})
}

func inTree(b history.Build) tree.Build {
	return tree.Build{Build: b.Metadata, Folder: b.Folder, Path: tree.BuildPath(b.ShortJob, b.ID)}
}

// gather returns what the tree holds. It calls analyse only for the sources, some of which the suspects name.
func (a *Analyser) gather(ctx context.Context, r Request, s situation, analyse func(context.Context) (*Analysis, error)) (tree.Evidence, error) {
	subject, b := s.builds.subject, s.branch
	if !subject.IsRed() {
		// Its analysis has no need of the repository.
		var err error
		if b, err = a.openBranch(ctx, r, subject); err != nil {
			return tree.Evidence{}, err
		}
		subject = subject.PlacedOn(b.commits, b.origin().Name)
	}
	listedDumps := list.Where(a.dumpsOf(subject), func(d Dump) bool { return d.Listed })
	return tree.Evidence{
		Passes: list.Map(recentPasses(s.incidents[0]), func(run history.Run) tree.Build { return inTree(s.builds.find(run)) }),
		Builds: list.Map(s.builds.others, inTree),
		Dumps:  slices.Concat(r.Evidence, list.Map(listedDumps, func(d Dump) string { return d.URL })),
		GitOps: gitOpsInTree(ctx, b, subject, s.incidents[0]),
		Sources: func(ctx context.Context) ([]tree.Repository, error) {
			analysis, err := analyse(ctx)
			if err != nil {
				return nil, err
			}
			return a.sourcesInTree(subject, b, analysis.evidence.Suspects), nil
		},
	}, nil
}

// recentPasses returns the job's builds that got through what failed, newest first from the last before the incident.
func recentPasses(in incident.Incident) []history.Run {
	passes := list.Where(in.Own, func(r history.Run) bool {
		if in.LastPass == nil {
			return r.IsGreen() && r.Before(in.Subject)
		}
		// Of a stretch of green builds only the ends have been read.
		return r.Is(*in.LastPass) || r.Before(*in.LastPass) && (r.GotThrough() || r.IsGreen() && !r.Read)
	})
	slices.Reverse(passes)
	return passes
}

// gitOpsInTree returns nil if no repository is known. The window of a presubmit is its pull request's commits.
func gitOpsInTree(ctx context.Context, b branch, subject history.Build, in incident.Incident) *tree.Repository {
	if b.problem != nil {
		return &tree.Repository{Open: func(context.Context) (*gitops.Upstream, error) { return nil, b.problem }}
	}
	if b.repository == nil {
		return nil
	}
	git := b.repository.AsUpstream()
	r := &tree.Repository{
		Name: b.repository.Name, URL: b.repository.URL, Tip: b.tip(),
		Commit: b.commits.Commit(cmp.Or(subject.Position, b.commits.PositionAt(subject.Started), len(b.commits))).ID,
		Open:   func(context.Context) (*gitops.Upstream, error) { return git, nil },
	}
	if window, isKnown := in.Window(); isKnown && window.From < window.To {
		r.Window = []tree.Span{{Before: b.commits.Commit(window.From).ID, After: b.commits.Commit(window.To).ID}}
	}
	if head := subject.PullHead; subject.Presubmit && git.Holds(ctx, head, head) {
		if !git.Holds(ctx, r.Commit, head) {
			r.Window = []tree.Span{{Before: r.Commit, After: head}}
		}
		r.Commit = head
	}
	return r
}

// sourcesInTree returns the repositories that the build checked out, that a suspect moved, or that the configuration lists.
func (a *Analyser) sourcesInTree(subject history.Build, b branch, suspects []suspect.Suspect) []tree.Repository {
	if a.Sources == nil {
		return nil
	}
	offline := subject.IsLocal() && (a.Sources.LocalClone || b.repository == nil)
	var all []tree.Repository
	add := func(r tree.Repository) {
		i := slices.IndexFunc(all, func(known tree.Repository) bool { return strings.EqualFold(known.Name, r.Name) })
		switch {
		case i >= 0:
			all[i].Commit = cmp.Or(all[i].Commit, r.Commit)
			all[i].Private = all[i].Private || r.Private
			all[i].Window = append(all[i].Window, r.Window...)
		case a.Sources.MayOpen(r.Name, offline):
			r.URL = a.Sources.WebURL(r.Name)
			r.At = subject.Started
			r.Listed = a.Sources.MayOpen(r.Name, true)
			r.Open = func(ctx context.Context) (*gitops.Upstream, error) { return a.Sources.Open(ctx, r.Name) }
			all = append(all, r)
		}
	}
	for _, c := range subject.Checkouts {
		add(tree.Repository{Name: c.Repository, Commit: c.Commit, Branch: c.Branch, Private: subject.Private})
	}
	for _, s := range suspects {
		for _, moved := range s.Ranges {
			add(tree.Repository{Name: moved.Repository, Commit: moved.After, Window: []tree.Span{{Before: moved.Before, After: moved.After}}, Private: s.Private || moved.Private})
		}
	}
	for _, entry := range a.Sources.Entries {
		add(tree.Repository{Name: entry.Repository})
	}
	return all
}

// WithDelay returns a copy of the analysis that says, of a time-out, what was slow or never came. That takes
// the logs of recent passes, and decides nothing, so an analysis is whole without it.
func (a *Analysis) WithDelay(ctx context.Context) *Analysis {
	if a.Failure == nil || !a.Failure.TimedOut || len(a.Failure.Lines) == 0 {
		return a
	}
	delay, err := tools.FindDelay(ctx, a.Tree(), a.Failure.Lines[0].Path, a.Failure.Lines[0].Line)
	if err != nil {
		slog.DebugContext(ctx, "could not compare with the passes", "text", err.Error())
	}
	explained := *a
	explained.Delay = delay
	return &explained
}
