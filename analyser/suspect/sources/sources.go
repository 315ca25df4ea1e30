// Package sources finds the suspects that the GitOps repository's own history
// does not show. It compares the last pass with the first failure:
//
//	a bump          ledger:1a2b3c4 to ledger:5d6e7f8   gains the 47 commits between the two
//	a checkout      example/tests at 9f8e7d6, 0a1b2c3  is a suspect, with its commits
//	a version       hashicorp/helm 2.17.0, then 3.0.1  is a suspect
//	a tag           ledger:v1 moved in the registry    is a suspect, with both digests
//
// It only reads, and later stages decide. A repository or a registry that
// is slow, private or gone costs only its own evidence, and leaves a finding.
//
// Logs, pins and labels never choose a host. A repository is read from its
// [Entry], or else anonymously from the configured GitHub. All text that comes
// from one has its secrets masked.
package sources

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser/read/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/read/versions"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/analyser/suspect/registry"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
	"github.com/ci-analyser/ci-analyser/internal/unread"
	"github.com/ci-analyser/ci-analyser/prow"
)

// A Finder finds the suspects among other repositories, versions and tags. It
// opens each repository once, so make one for each run, and close it. It is safe
// for concurrent use, and must not be copied.
type Finder struct {
	Entries  []Entry
	Registry *registry.Client
	// GitHub is the web address of the configured one, such as "https://github.com".
	GitHub string
	// LocalClone says that the GitOps repository is read from this machine.
	LocalClone bool
	// GitOptions returns the options with which to open a git address or a local clone.
	GitOptions func(location string) gitops.Options
	// Secrets are masked wherever they appear.
	Secrets []string

	mu           sync.Mutex
	repositories map[string]func() (*repository, error) // by name in lower case
}

// A Question asks what changed between two builds.
type Question struct {
	LastPass, FirstFailure Used
	Matcher                suspect.Matcher
	// Repository is the GitOps one, or nil if it was not read. Images are those in it that the job deploys.
	Repository *gitops.Repo
	Images     []gitops.Image
	// Local says that the builds are folders, so that only what the configuration lists may be contacted.
	Local bool
}

// Used is what one build used.
type Used struct {
	Build prow.Build
	// Commit is the GitOps repository's. Checkouts are of other repositories, best evidence first.
	Commit    string
	Checkouts []prow.Checkout
	Versions  []versions.Version
	Private   privacy.Origin
}

// An Answer is what the finder found.
type Answer struct {
	Suspects []suspect.Suspect
	Findings []conditions.Finding
	// Unread is what a later run may yet read.
	Unread unread.Problems
	// SteadyTags are the images whose tags did not move between the two builds.
	SteadyTags []string
}

// A search is the work of answering one question.
type search struct {
	*Finder
	Question
	// offline says that only what the configuration lists may be contacted.
	offline bool

	answer Answer
}

// Suspects returns those found so far, amended and with its own added. It may change
// the slice that it is given. What it cannot read becomes a finding, never an error.
func (f *Finder) Suspects(ctx context.Context, q Question, found []suspect.Suspect) Answer {
	s := &search{Finder: f, Question: q, answer: Answer{Suspects: found}}
	s.offline = q.Local && (f.LocalClone || q.Repository == nil)
	scripted := s.scriptedCheckouts(ctx)
	s.LastPass.Checkouts = slices.Concat(q.LastPass.Checkouts, scripted)
	s.FirstFailure.Checkouts = slices.Concat(q.FirstFailure.Checkouts, scripted)
	moves := slices.Concat(s.addCheckouts(), s.addMovedTags(ctx), s.bumpsIn(found))
	s.addVersions()
	for _, v := range s.readBestCommits(ctx, s.listMoves(ctx, moves)) {
		s.answer.Suspects[v.suspect] = v.addedTo(s.answer.Suspects[v.suspect])
	}
	s.dropUnmovedCheckouts()
	return s.answer
}

// addSuspect returns the index of the suspect that it adds.
func (s *search) addSuspect(added suspect.Suspect) int {
	s.answer.Suspects = append(s.answer.Suspects, added)
	return len(s.answer.Suspects) - 1
}

// withNotes returns notes with those of the others that it lacks.
func withNotes(notes []string, others ...string) []string {
	return slices.Concat(notes, list.Where(others, func(note string) bool { return !slices.Contains(notes, note) }))
}

// logsArePrivate reports whether what the two builds say that they used is private.
func (s *search) logsArePrivate() privacy.Origin { return s.LastPass.Private || s.FirstFailure.Private }

const (
	// atOnce is how many repositories or images are asked about together.
	atOnce = 8
	// stageTimeout bounds each of the three stages that wait for servers: tags, commits and diffs.
	stageTimeout = 2 * time.Minute
)

// A result is what was read about one item, and any error.
type result[T any] struct {
	value T
	err   error
}

// runStage calls read for several items at a time, and returns the results in their order.
// The stage gets at most a third of the time that ctx has left, so that the run can go on.
func runStage[T, R any](ctx context.Context, items []T, read func(context.Context, T) (R, error)) []result[R] {
	timeout := stageTimeout
	if deadline, ok := ctx.Deadline(); ok {
		timeout = min(timeout, time.Until(deadline)/3)
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return list.MapConcurrently(items, atOnce, func(item T) result[R] {
		value, err := read(ctx, item)
		return result[R]{value, err}
	})
}

// preferring returns the items for which isPreferred is true and then the others, each in their order.
func preferring[T any](items []T, isPreferred func(T) bool) []T {
	var preferred, others []T
	for _, item := range items {
		if isPreferred(item) {
			preferred = append(preferred, item)
		} else {
			others = append(others, item)
		}
	}
	return append(preferred, others...)
}
