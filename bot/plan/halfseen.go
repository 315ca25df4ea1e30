package plan

import (
	"fmt"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser"
)

// holdHalfSeen leaves alone, for this round, whatever has evidence that cannot be read
// just now. The missing part could change any step about it. So its subjects are
// marked busy, which drops those steps, and no other planner has to check for this.
func (s State) holdHalfSeen(round *roundPlan) {
	hold := func(subjects []string, what, url string) {
		round.add(nil, Step{Summary: what + ", since some of the evidence cannot be read just now", URL: url})
		round.occupy(subjects)
	}
	for _, c := range s.Commands {
		if c.waitsForEvidence() {
			hold(nil, fmt.Sprintf("%s's %s in #%d", c.Author, c.Name, c.Pull.Number), c.Pull.URL)
		}
	}
	for _, p := range s.Pulls {
		if p.isHalfSeen() {
			// Its runs may be evidence about the incident, so no other pull request is opened for that.
			hold(slices.Concat(p.subjects(), p.Marker.Cited, p.CitedLater()), fmt.Sprint("#", p.Number), p.URL)
		}
	}
	for _, in := range s.Incidents {
		if in.HalfSeen || isHalfSeen(in.Analysis) {
			hold(in.subjects(), "the incident of "+jobName(in.Analysis), "")
		}
	}
	for _, c := range s.Culprits {
		if isHalfSeen(c.Analysis) {
			hold(c.subjects(), "the verdict on "+c.Change.Name(), c.Pull.URL)
		}
	}
	for _, p := range s.RedPulls {
		if p.HalfSeen {
			hold(p.subjects(), fmt.Sprint("the presubmits of #", p.Number), p.URL)
		}
	}
}

// waitsForEvidence reports whether a command's answer would rest on half-seen evidence. A later run answers it.
func (c *Command) waitsForEvidence() bool {
	return c.verb.weighsEvidence && (c.Pull.isHalfSeen() || slices.ContainsFunc(c.Reports, isHalfSeen))
}

func (p *Pull) isHalfSeen() bool { return p.HalfSeen || isHalfSeen(p.Analysis) }

func isHalfSeen(a *analyser.Analysis) bool { return a != nil && a.Problems.HalfSeen() }
