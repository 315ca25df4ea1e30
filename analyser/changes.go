package analyser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/gitops/images"
	"github.com/ci-analyser/ci-analyser/internal/redact"
	"github.com/ci-analyser/ci-analyser/prow"
)

// readRepository places each run on the branch, and reads what landed between them.
func (g *gathering) readRepository(ctx context.Context) error {
	if err := g.openRepository(ctx); err != nil {
		return err
	}
	var branch mainline
	if g.repository != nil {
		commits, err := g.repository.Mainline(ctx)
		if err != nil {
			return err
		}
		branch = newMainline(commits)
		if g.replay {
			branch = newMainline(commits[:max(branch.at(g.Now), branch.recorded(g.subject))])
		}
		g.tip = branch.commit(len(branch.commits))
	}
	e := &g.evidence
	e.System.Images, e.System.Kinds = g.Knowledge.System()
	g.place(g.subject, branch)
	e.Subject = g.subject.Run
	from, to := cmp.Or(e.Subject.Position, len(branch.commits)), e.Subject.Position
	for _, r := range g.others {
		g.place(r, branch)
		if e.Runs = append(e.Runs, r.Run); r.Position > 0 {
			from, to = min(from, r.Position), max(to, r.Position)
		}
	}
	if g.repository == nil || !g.blamable() || e.Subject.Position == 0 {
		return nil
	}
	g.progress("reading what landed")
	return g.readChanges(ctx, branch, from, to)
}

// blamable reports whether a landed change could be the cause.
func (g *gathering) blamable() bool {
	return g.subject.Result == prow.Failure && !g.subject.Presubmit && !g.subject.Record.Failure.Infrastructure
}

func (g *gathering) openRepository(ctx context.Context) (err error) {
	build := g.subject.build
	switch {
	case g.Repository != nil && !g.alone:
		// What failed is still worth telling.
		if g.repository, err = g.Repository(ctx); err != nil {
			g.note(err)
			g.evidence.NoRepository = "the repository could not be read"
		}
	case g.alone || g.Discover == nil || build.Repository == "" || g.subject.folder.Address().Bucket == "":
		g.evidence.NoRepository = "no repository was named"
	case g.blamable():
		// The user did not ask for this repository, so the report goes on without it.
		if g.repository, err = g.Discover(ctx, build.Repository, build.Branch); err != nil {
			g.evidence.NoRepository = fmt.Sprintf("%s could not be fetched (%v)", build.Repository, err)
		}
	}
	return ctx.Err()
}

// place finds the commit that a run tested.
func (g *gathering) place(r *run, branch mainline) {
	name := r.build.Repository
	if i := slices.IndexFunc(r.checkouts, func(c prow.Checkout) bool { return branch.positions[c.Commit] > 0 }); i >= 0 {
		name = cmp.Or(r.checkouts[i].Repository, name)
	} else if g.repository != nil {
		name = cmp.Or(g.repository.Name, name)
	}
	own := func(c prow.Checkout) bool {
		return branch.positions[c.Commit] > 0 || !c.Other && (c.Repository == "" || name == "" || strings.EqualFold(c.Repository, name))
	}
	r.Checkouts = slices.DeleteFunc(slices.Clone(r.checkouts), own)
	switch best := slices.IndexFunc(r.checkouts, own); {
	case best >= 0 && !r.series.Standing:
		r.source = &r.checkouts[best]
		r.Commit, r.Position = r.source.Commit, branch.positions[r.source.Commit]
	case g.repository != nil && !r.Presubmit:
		r.Position = branch.at(r.Started)
		r.Commit, r.Inferred = branch.commit(r.Position), r.Position > 0
	}
}

func (g *gathering) readChanges(ctx context.Context, branch mainline, from, to int) error {
	e, repo := &g.evidence, g.repository
	// The oldest run's own commit is included, if it can be, so that a pass can be seen to clear it.
	from = max(from-1, 1)
	changes, err := repo.Changes(ctx, branch.commit(from), branch.commit(to))
	if err != nil {
		return err
	}
	for _, c := range changes {
		redact.Value(&c.Commit)
		e.Changes = append(e.Changes, verdict.Change{Change: c, Position: branch.positions[c.ID]})
	}
	if e.Files, err = repo.Files(ctx, e.Subject.Commit); err != nil {
		return err
	}
	if e.Images, err = remember(g.Analyser, "images "+e.Subject.Commit, func() ([]gitops.Image, error) { return repo.Images(ctx, e.Subject.Commit) }); err != nil {
		return err
	}
	inQuestion := e.InQuestion()
	for i := range e.Changes {
		if c := &e.Changes[i]; inQuestion[c.Position] {
			if err := g.detail(ctx, c); err != nil {
				return fmt.Errorf("reading %s: %w", gitops.Short(c.ID), err)
			}
		}
	}
	return nil
}

// detail adds what the links to a failure rest on.
func (g *gathering) detail(ctx context.Context, c *verdict.Change) (err error) {
	repo := g.repository
	if c.Diff, err = remember(g.Analyser, "diff "+c.ID, func() ([]gitops.FileDiff, error) { return repo.Diff(ctx, c.ID) }); err != nil {
		return err
	}
	added, removed := g.evidence.Identifiers(*c)
	for commit, words := range map[string][]string{c.Parent: added, c.ID: removed} {
		for _, word := range words {
			files, err := repo.Search(ctx, commit, word)
			if err != nil {
				return err
			}
			if !slices.ContainsFunc(files, func(file string) bool { return verdict.Deploys(g.subject.Paths, file) }) {
				c.Unique = append(c.Unique, word)
			}
		}
	}
	slices.Sort(c.Unique)
	c.Sources = map[string]verdict.Source{}
	for _, d := range c.Diff {
		if verdict.IsManifest(d.File) {
			before, errBefore := g.source(ctx, c.Parent, d.File)
			after, errAfter := g.source(ctx, c.ID, d.File)
			c.Sources[d.File], err = verdict.Source{Before: before, After: after}, cmp.Or(err, errBefore, errAfter)
		}
	}
	return err
}

// source returns a file's text, or "" if it is absent or too large to be written by hand.
func (g *gathering) source(ctx context.Context, commit, file string) (string, error) {
	const largest = 256 << 10
	content, err := g.repository.ReadFile(ctx, commit, file)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, images.ErrTooLarge) || len(content) > largest {
		return "", nil
	}
	return string(content), err
}
