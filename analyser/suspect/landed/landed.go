// Package landed is the source of suspects in the GitOps repository: the changes
// that landed on its branch.
//
// It reads each change's diff, and works out which other
// commits hold the change. For a window in which #501 moved an image from 1.0 to
// 1.1 and #503 moved it on to 1.2, it gives one suspect, named #503, whose pin goes
// from 1.0 to 1.2. A bump that landed after the window moves that pin on, once a build has failed alike with that.
package landed

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/incident"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/redact"
)

// maxOlder is how many changes of a pin from before the window are listed.
const maxOlder = 3

// A Source reads one branch for one job.
type Source struct {
	Repo   *gitops.Repo
	Branch gitops.Mainline
	// Paths are what the job deploys.
	Paths []string
}

// A change is the part of a landed commit that the job deploys.
type change struct {
	gitops.Change
	position int
	// diff is unmasked, and nil until it is read.
	diff []gitops.FileDiff
}

// changes returns those in a span that the job deploys, oldest first.
func (s Source) changes(ctx context.Context, span incident.Span) ([]change, error) {
	if span.To <= span.From {
		return nil, nil
	}
	landed, err := s.Repo.Changes(ctx, s.Branch.Commit(span.From).ID, s.Branch.Commit(span.To).ID)
	var changes []change
	for i, c := range landed {
		if deployed := s.deployed(c); len(deployed.Files) > 0 {
			changes = append(changes, change{Change: deployed, position: span.From + 1 + i})
		}
	}
	return changes, err
}

func (s Source) deployed(c gitops.Change) gitops.Change {
	c.Files = list.Where(c.Files, s.deploys)
	c.Pins = list.Where(c.Pins, func(pin gitops.PinChange) bool { return s.deploys(pin.File) })
	c.Unreadable = list.Where(c.Unreadable, func(u gitops.Unreadable) bool { return s.deploys(u.File) })
	redact.Value(&c.Commit)
	return c
}

func (s Source) deploys(file string) bool { return suspect.Deploys(s.Paths, file) }

// readDiffs fills in the diff of each change.
func (s Source) readDiffs(ctx context.Context, changes []change) error {
	if len(changes) == 0 {
		return nil
	}
	diffs, err := s.Repo.Diffs(ctx, list.Map(changes, func(c change) string { return c.ID })...)
	if err != nil {
		return fmt.Errorf("reading what landed: %w", err)
	}
	for i, c := range changes {
		changes[i].diff = list.Where(diffs[c.ID], func(d gitops.FileDiff) bool { return s.deploys(d.File) })
	}
	return nil
}

// Rollbacks returns the changes that landed as an earlier streak began, and were reverted as it ended.
func (s Source) Rollbacks(ctx context.Context, recoveries []incident.Recovery) ([]incident.Rollback, error) {
	var rollbacks []incident.Rollback
	for _, recovery := range recoveries {
		began, errBegan := s.changes(ctx, recovery.Began)
		ended, errEnded := s.changes(ctx, recovery.Ended)
		began = touching(began, ended)
		ended = touching(ended, began)
		if err := errors.Join(errBegan, errEnded, s.readDiffs(ctx, began), s.readDiffs(ctx, ended)); err != nil {
			return nil, err
		}
		for _, c := range began {
			if c.isRolledBackBy(ended) {
				rollbacks = append(rollbacks, incident.Rollback{Recovery: recovery, Commit: c.ID})
			}
		}
	}
	return rollbacks, nil
}

// Changes are what the source finds around a window.
type Changes struct{ Suspects, Undone, Older []suspect.Suspect }

// Window returns the suspects in an incident's window, which must be on the branch.
func (s Source) Window(ctx context.Context, in incident.Incident, matcher suspect.Matcher) (Changes, error) {
	window, _ := in.Window()
	positions := in.Positions()
	// The oldest build's own commit is included, so that its pass can be seen to clear it.
	all, err := s.changes(ctx, incident.Span{From: max(slices.Min(positions)-1, 1), To: slices.Max(positions)})
	if err != nil {
		return Changes{}, err
	}
	inside := within(all, window)
	later := touching(within(all, incident.Span{From: window.To, To: len(s.Branch)}), inside)
	rolledBack := list.Where(all, func(c change) bool {
		return slices.ContainsFunc(in.Rollbacks, func(r incident.Rollback) bool { return r.Commit == c.ID })
	})
	if err := errors.Join(s.readDiffs(ctx, inside), s.readDiffs(ctx, later), s.readDiffs(ctx, rolledBack)); err != nil {
		return Changes{}, err
	}

	failedLater := within(later, incident.Span{To: in.LastFailedPosition()})

	var found Changes
	reader := s.Reader(matcher)
	for _, g := range groups(inside) {
		if g.cancelsOut() {
			for _, c := range g {
				found.Undone = append(found.Undone, group{c}.suspect())
			}
			continue
		}
		candidate := g.suspect()
		bumps := g.laterBumps(failedLater)
		candidate.With, candidate.Without = g.presence(s.Branch, positions, later, bumps)
		candidate.Repeats = g.repeats(rolledBack)
		if candidate.Change, err = g.read(ctx, reader, candidate.Change); err != nil {
			return Changes{}, err
		}
		// The pins move on only now, since the group's own lines were read against the values that it set.
		if len(bumps) > 0 {
			candidate.Pins = slices.Concat(g, bumps).pins()
			candidate.Later = list.Map(bumps, func(c change) gitops.Commit { return c.Commit })
		}
		found.Suspects = append(found.Suspects, candidate)
	}
	found.Older = s.olderBumps(all, window, positions)
	return found, nil
}

// olderBumps returns the last few of the changes that moved a pin before the window, newest first.
func (s Source) olderBumps(all []change, window incident.Span, positions []int) []suspect.Suspect {
	var bumps []suspect.Suspect
	for i, c := range slices.Backward(within(all, incident.Span{To: window.From})) {
		if len(c.Pins) > 0 && len(bumps) < maxOlder {
			bump := group{c}.suspect()
			bump.With, bump.Without = group{c}.presence(s.Branch, positions, all[i+1:], nil)
			bumps = append(bumps, bump)
		}
	}
	return bumps
}

// Pull returns the text of an unmerged change, to match a presubmit's failure against.
func (s Source) Pull(ctx context.Context, pull gitops.Change, matcher suspect.Matcher) (suspect.Change, error) {
	g := group{{Change: s.deployed(pull)}}
	if err := s.readDiffs(ctx, g); err != nil {
		return suspect.Change{}, err
	}
	return g.read(ctx, s.Reader(matcher), g.suspect().Change)
}

func within(changes []change, span incident.Span) []change {
	return list.Where(changes, func(c change) bool { return span.Holds(c.position) })
}

// touching returns the changes that share a file with one of the others.
func touching(changes, others []change) []change {
	files := map[string]bool{}
	for _, other := range others {
		for _, file := range other.Files {
			files[file] = true
		}
	}
	return list.Where(changes, func(c change) bool {
		return slices.ContainsFunc(c.Files, func(file string) bool { return files[file] })
	})
}
