package landed

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/incident"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/list"
)

// A group is the changes that make one suspect, oldest first: those that moved
// the same pin, or one and its revert.
type group []change

func groups(changes []change) []group {
	var all []group
	movers := map[pinKey][]int{} // the positions of the changes so far that moved each pin
	for _, c := range changes {
		movedAgain := map[int]bool{}
		for _, pin := range c.Pins {
			keys := keysFoundBy(pin)
			for _, position := range slices.Concat(movers[keys[0]], movers[keys[1]]) {
				movedAgain[position] = true
			}
		}
		joined := group{c}
		all = slices.DeleteFunc(all, func(g group) bool {
			sharesPin := slices.ContainsFunc(g, func(earlier change) bool { return movedAgain[earlier.position] })
			takesIn := sharesPin || slices.Equal(g.newest().Files, c.Files) && cancelOut(g.diffs(), c.diff)
			if takesIn {
				joined = append(joined, g...)
			}
			return takesIn
		})
		slices.SortFunc(joined, func(a, b change) int { return a.position - b.position })
		all = append(all, joined)
		for _, pin := range c.Pins {
			for _, key := range keysLeftBy(pin) {
				movers[key] = slices.Compact(append(movers[key], c.position))
			}
		}
	}
	return all
}

func (g group) holds(c change) bool {
	return slices.ContainsFunc(g, func(own change) bool { return own.ID == c.ID })
}

func (g group) newest() change { return g[len(g)-1] }

func (g group) diffs() []gitops.FileDiff {
	var diffs []gitops.FileDiff
	for _, c := range g {
		diffs = append(diffs, c.diff...)
	}
	return diffs
}

// cancelsOut reports whether the group leaves everything as it was.
func (g group) cancelsOut() bool { return len(g) > 1 && len(g.pins()) == 0 && cancelOut(g.diffs()) }

// pins returns the group's net effect on each pin: 1.0 → 1.1 and then 1.1 → 1.2 make
// 1.0 → 1.2. A pin that ends where it began is left out.
func (g group) pins() []gitops.PinChange {
	var net []gitops.PinChange
	for _, c := range g {
		followers := indexPins(c.Pins)
		joined := make([]bool, len(c.Pins))
		for i, earlier := range net {
			if j := list.Find(followers.following(earlier), func(j int) bool { return !joined[j] }); j != nil {
				joined[*j] = true
				net[i] = c.Pins[*j]
				net[i].Before = earlier.Before
				net[i].BeforeRevision = earlier.BeforeRevision
			}
		}
		for j, pin := range c.Pins {
			if !joined[j] {
				net = append(net, pin)
			}
		}
	}
	return slices.DeleteFunc(net, func(pin gitops.PinChange) bool { return pin.Before == pin.After })
}

// suspect returns the group under the name of its newest change, without its diff.
func (g group) suspect() suspect.Suspect {
	newest := g.newest()
	s := suspect.Suspect{
		Kind:        suspect.CommitInput,
		ID:          newest.ID,
		Parent:      newest.Parent,
		PullRequest: newest.PullRequest,
		Author:      newest.Author,
		Landed:      newest.Landed,
		Change:      suspect.Change{Title: newest.Title, Pins: g.pins()},
	}
	for _, c := range g {
		s.Commits = append(s.Commits, c.ID)
		s.Parts = append(s.Parts, suspect.NewPart(c.Change, c.diff))
		s.Files = append(s.Files, c.Files...)
		for _, u := range c.Unreadable {
			s.Notes = append(s.Notes, fmt.Sprintf("%s could not be searched for versions: %s.", u.File, strings.TrimSuffix(u.Reason, ".")))
		}
	}
	s.Files = list.SortedUnique(s.Files)
	return s
}

// presence returns the commits that hold the group, and those that lack it, among those at
// the given positions. A position counts first-parent commits from the branch's start.
// The bumps among the later changes only move its pins on. A commit that
// holds a part of the group, or something that replaced it, is in neither.
func (g group) presence(branch gitops.Mainline, positions []int, later, bumps []change) (with, without map[string]bool) {
	with, without = map[string]bool{}, map[string]bool{}
	altering := list.Where(later, func(c change) bool { return !g.holds(c) && !group(bumps).holds(c) && g.isAlteredBy(c) })
	whole := g.newest().position
	for _, position := range positions {
		commit := branch.Commit(position).ID
		altered := within(altering, incident.Span{To: position})
		switch {
		case position < g[0].position:
			without[commit] = true
		case position < whole:
			// It holds only the group's earlier changes.
		case len(altered) == 0:
			with[commit] = true
		case g.isRevertedBy(altered):
			without[commit] = true
		}
	}
	return with, without
}

// repeats returns the ids of the earlier changes that the group makes again, by
// moving a pin to the same version or by making the same edits.
func (g group) repeats(earlier []change) []string {
	var ids []string
	pins := g.pins()
	followers := indexPins(pins)
	for _, c := range earlier {
		samePin := slices.ContainsFunc(c.Pins, func(then gitops.PinChange) bool {
			return slices.ContainsFunc(followers.following(then), func(now int) bool { return pins[now].After == then.After })
		})
		if samePin || cancelOut(g.diffs(), reversed(c.diff)) {
			ids = append(ids, c.ID)
		}
	}
	return ids
}
