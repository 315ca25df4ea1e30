package incident

import (
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/internal/list"
)

// A State says whether a failure goes on.
type State string

// The states of an incident.
const (
	Open      State = "open"
	Flaky     State = "flaky" // it comes and goes
	Recovered State = "recovered"
)

// Compare orders states by how much attention they need, the most first.
func (s State) Compare(other State) int {
	order := []State{Open, Flaky, Recovered}
	return slices.Index(order, s) - slices.Index(order, other)
}

func (in Incident) state() State {
	switch {
	case in.IsFlake && !hasStayedAway(in.Own):
		return Flaky
	case in.Recovery != nil:
		return Recovered
	}
	return Open
}

// hasStayedAway reports whether a flake has not struck for ten builds, and for three times as long as ever before.
func hasStayedAway(job []history.Run) bool {
	const leastQuiet, quietFactor = 10, 3
	counted := list.Where(job, history.Run.IsCounted)
	longestPause, pause := 0, 0
	for _, r := range counted[slices.IndexFunc(counted, history.Run.FailedAlike):] {
		if r.Passed() {
			pause++
			continue
		}
		longestPause = max(longestPause, pause)
		pause = 0
	}
	return pause >= max(leastQuiet, quietFactor*longestPause)
}
