package gitops

import (
	"context"
	"slices"
	"time"
)

// A Mainline is a branch's first-parent commits, oldest first. A commit's
// position is its number in that order, from 1. Position 0 means "not on the branch".
type Mainline []Commit

// Mainline returns the history of the tip. In a shallow clone it starts where the clone does.
func (r *Repo) Mainline(ctx context.Context) (Mainline, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.mainline == nil {
		entries, err := r.log(ctx, r.tip)
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			r.mainline = append(r.mainline, e.Commit)
		}
	}
	return slices.Clone(r.mainline), nil
}

// Position returns the position of the commit with a whole id, or 0.
func (m Mainline) Position(id string) int {
	for i := range slices.Backward(m) {
		if m[i].ID == id {
			return i + 1
		}
	}
	return 0
}

// Commit returns the commit at a position, or the zero Commit if there is none.
func (m Mainline) Commit(position int) Commit {
	if position < 1 || position > len(m) {
		return Commit{}
	}
	return m[position-1]
}

// PositionAt returns the position of the commit that was the tip at a time, or 0.
func (m Mainline) PositionAt(t time.Time) int {
	for i := range slices.Backward(m) {
		if !m[i].Landed.After(t) {
			return i + 1
		}
	}
	return 0
}
