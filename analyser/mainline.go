package analyser

import (
	"slices"
	"time"

	"github.com/ci-analyser/ci-analyser/gitops"
)

// A mainline numbers a branch's first-parent commits from 1. Position 0 is nowhere.
type mainline struct {
	commits   []gitops.Commit
	positions map[string]int
}

func newMainline(commits []gitops.Commit) mainline {
	m := mainline{commits, make(map[string]int, len(commits))}
	for i, c := range commits {
		m.positions[c.ID] = i + 1
	}
	return m
}

func (m mainline) commit(position int) string {
	if position == 0 {
		return ""
	}
	return m.commits[position-1].ID
}

// at returns the position of the tip as it was at a time.
func (m mainline) at(t time.Time) int {
	for i, c := range slices.Backward(m.commits) {
		if !c.Landed.After(t) {
			return i + 1
		}
	}
	return 0
}

// recorded returns the newest position that a run is known to have checked out.
func (m mainline) recorded(r *run) (position int) {
	for _, c := range r.checkouts {
		position = max(position, m.positions[c.Commit])
	}
	return position
}
