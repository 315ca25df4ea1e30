package investigate

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/analyser/tree"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/whole"
)

// A candidate is the commit or the listed suspect that a conclusion names.
type candidate struct {
	// These are as in [verdict.Diagnosis].
	name, inside, title, url string
	kind                     suspect.InputKind

	// inWindow says that it moved between the last pass and the first failure, and later that the build did not have it.
	inWindow, later bool
	// cleared is the reason why it is, if it is.
	cleared string
	// diffs are the paths of its own diff, and those of the other commits of its suspect.
	diffs []string
}

var commitID = regexp.MustCompile(`\b[0-9a-f]{7,64}\b`)

// resolve returns what a model means by a name, or nil. It takes "1a2b3c4d", "ledger@1a2b3c4d", "#501" and "helm 3.19".
func resolve(ctx context.Context, t *tree.Tree, a *analyser.Analysis, name string) *candidate {
	id := commitID.FindString(strings.ToLower(name))
	if numbered := list.Find(a.Suspects, func(s verdict.Suspect) bool { return s.ID != "" && s.Commit().Name() == name }); numbered != nil {
		id = numbered.ID
	}
	if id != "" {
		if change, err := t.Commit(ctx, id); err == nil {
			return new(candidateOf(a, change))
		}
	}
	// Of "aws" and "hashicorp/aws", the longer is meant.
	named := list.Where(a.Suspects, func(s verdict.Suspect) bool { return whole.Name.In(strings.ToLower(name), strings.ToLower(s.Input)) })
	if len(named) == 0 {
		return nil
	}
	s := slices.MaxFunc(named, func(a, b verdict.Suspect) int { return len(a.Input) - len(b.Input) })
	return &candidate{name: s.Input, kind: s.Kind, inWindow: true}
}

// candidateOf places a commit among an analysis's suspects.
func candidateOf(a *analyser.Analysis, change tree.Change) candidate {
	c := candidate{title: change.Title, url: change.URL, inWindow: change.InWindow, later: change.Later, diffs: []string{change.Diff.Path}}
	if change.Repository != "" {
		c.inside = change.ID
		c.name, c.kind = change.Repository, suspect.RepositoryInput
		if s := bringerOf(a, change); s != nil {
			c.name, c.kind = cmp.Or(s.ID, s.Input), s.Kind
		}
		return c
	}

	c.name, c.kind = change.ID, suspect.CommitInput
	if s := list.Find(a.Suspects, func(s verdict.Suspect) bool { return slices.Contains(s.Commits, change.ID) }); s != nil {
		c.inWindow, c.later = true, false // it may be a later bump that has joined the suspect
		c.diffs = append(c.diffs, list.Map(s.Commits, tree.ChangePath)...)
	}
	if cleared := list.Find(a.Cleared, func(c verdict.Cleared) bool { return c.ID == change.ID }); cleared != nil {
		c.cleared = cleared.Reason
	}
	return c
}

// bringerOf returns the best suspect that brings a commit of another repository, or nil.
func bringerOf(a *analyser.Analysis, change tree.Change) *verdict.Suspect {
	holdsIt := func(r suspect.Range) bool {
		return slices.Contains(change.Spans, tree.Span{Before: r.Before, After: r.After})
	}
	return list.Find(a.Suspects, func(s verdict.Suspect) bool { return slices.ContainsFunc(s.Ranges, holdsIt) })
}
