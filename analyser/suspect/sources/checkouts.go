package sources

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/prow"
)

// addCheckouts adds a suspect for each other repository that the two builds checked
// out at different commits, or may have, and returns their moves.
func (s *search) addCheckouts() (moves []move) {
	for i, after := range s.FirstFailure.Checkouts {
		isBestEvidence := slices.IndexFunc(s.FirstFailure.Checkouts, sameRepository(after)) == i
		before, inBoth := s.checkoutInLastPass(after)
		if !isBestEvidence || !inBoth || sameCommit(before.Commit, after.Commit) {
			continue
		}
		name := cmp.Or(after.Repository, "an unnamed repository")
		index := s.addSuspect(suspect.Suspect{
			Kind:    suspect.RepositoryInput,
			Input:   name,
			Before:  before.Commit,
			After:   after.Commit,
			Remedy:  suspect.Remedy{Advice: "It is not the GitOps repository, so any fix or revert belongs there."},
			Private: s.logsArePrivate(),
		})
		moves = append(moves, move{
			suspect:    index,
			subject:    name,
			isCheckout: true,
			findEnds:   func(ctx context.Context) (ends, error) { return s.checkoutEnds(ctx, before, after) },
		})
	}
	return moves
}

func sameRepository(c prow.Checkout) func(prow.Checkout) bool {
	return func(other prow.Checkout) bool { return strings.EqualFold(other.Repository, c.Repository) }
}

// sameCommit reports whether two ids, of which one may be abbreviated, are known to be the same.
func sameCommit(a, b string) bool {
	length := min(len(a), len(b))
	return length > 0 && a[:length] == b[:length]
}

// checkoutInLastPass returns the last pass's checkout of the same repository. One
// that only the last pass names, in the same log, is taken for that repository's former name.
func (s *search) checkoutInLastPass(after prow.Checkout) (prow.Checkout, bool) {
	if i := slices.IndexFunc(s.LastPass.Checkouts, sameRepository(after)); i >= 0 {
		return s.LastPass.Checkouts[i], true
	}
	for _, before := range s.LastPass.Checkouts {
		isStillNamed := slices.ContainsFunc(s.FirstFailure.Checkouts, sameRepository(before))
		if before.Path == after.Path && before.Line == after.Line && !isStillNamed {
			return before, true
		}
	}
	return prow.Checkout{}, false
}

// checkoutEnds finds the commits of a repository's two checkouts.
func (s *search) checkoutEnds(ctx context.Context, before, after prow.Checkout) (ends, error) {
	repo, err := s.open(ctx, after.Repository, s.offline)
	if err != nil {
		return ends{}, err
	}
	found := ends{repo: repo, inferred: before.Commit == "" || after.Commit == ""}
	if found.before, err = repo.checkedOut(ctx, before, s.LastPass.Build.Started); err != nil {
		return ends{repo: repo}, err
	}
	found.after, err = repo.checkedOut(ctx, after, s.FirstFailure.Build.Started)
	return found, err
}

// checkedOut returns the whole id of a checkout's commit. If the log gave none,
// that is the tip of its branch when the build started.
func (r *repository) checkedOut(ctx context.Context, c prow.Checkout, started time.Time) (string, error) {
	if c.Commit == "" {
		id, err := r.CommitAt(ctx, c.Branch, started)
		if errors.Is(err, fs.ErrNotExist) {
			return "", obstacle("the logs record no commit, and its branch is gone or newer than the build")
		}
		return id, err
	}
	id, err := r.resolve(ctx, c.Commit)
	if id == "" && err == nil {
		return "", obstacle(fmt.Sprintf("it has no commit %s", gitops.Short(c.Commit)))
	}
	return id, err
}

// dropUnmovedCheckouts removes the suspects that addCheckouts added before their
// commits were known, and that are still not known to have moved.
func (s *search) dropUnmovedCheckouts() {
	s.answer.Suspects = slices.DeleteFunc(s.answer.Suspects, func(checkout suspect.Suspect) bool {
		if checkout.Kind != suspect.RepositoryInput {
			return false
		}
		if checkout.Before == "" || checkout.After == "" {
			detail := strings.Join(checkout.Notes, " ")
			s.notSeen("whether another repository moved, as the logs record no commit of it", detail, checkout.Private)
			return true
		}
		return sameCommit(checkout.Before, checkout.After)
	})
}
