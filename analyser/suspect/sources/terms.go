package sources

import (
	"context"
	"slices"
)

// maxTerms bounds the added terms of one commit that are looked up, and the removed ones.
const maxTerms = 10

// addUniqueTerms finds the failure's identifiers and messages that a commit brought into
// its repository, or took out of it altogether. That repository is one part of a
// system whose other parts print names too, so this asks more than of a GitOps commit.
func (s *search) addUniqueTerms(ctx context.Context, repo *repository, c *commit) error {
	shared := s.Matcher.SharedTerms(c.Change)
	introduced, err := repo.absentFrom(ctx, c.parent, shared.Added)
	if err != nil {
		return err
	}
	introduced = slices.DeleteFunc(introduced, func(term string) bool { return s.wasDeployed(ctx, term) })
	dropped, err := repo.absentFrom(ctx, c.ID, shared.Missing)
	c.Unique = slices.Concat(introduced, dropped)
	return err
}

// absentFrom returns the terms that no file of a commit holds.
func (r *repository) absentFrom(ctx context.Context, id string, terms []string) ([]string, error) {
	if len(terms) == 0 || id == "" {
		return nil, nil
	}
	terms = terms[:min(len(terms), maxTerms)]
	filesByTerm, err := r.Search(ctx, id, terms, isWrittenByHand)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(terms, func(term string) bool { return len(filesByTerm[term]) > 0 }), nil
}

// wasDeployed reports whether the GitOps repository had a term at the last pass, as it has the names of other services.
func (s *search) wasDeployed(ctx context.Context, term string) bool {
	if s.Repository == nil || s.LastPass.Commit == "" {
		return false
	}
	files, err := s.Repository.Search(ctx, s.LastPass.Commit, term)
	return err == nil && len(files) > 0
}
