package verdict

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/incident"
	"github.com/ci-analyser/ci-analyser/analyser/link"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/prose"
)

// The rules of the links that come from builds, not from text.
const (
	landedAgain   = "landed-again"
	provenByTrial = "proven-by-trial"
)

// rank gives the suspects their links and scores, and sorts them best first.
func (d decision) rank(suspects []Suspect) []Suspect {
	score(d.Matcher, suspects)
	for i := range suspects {
		d.link(&suspects[i])
	}
	slices.SortFunc(suspects, func(a, b Suspect) int {
		return cmp.Or(
			list.TrueFirst(a.Proof != "", b.Proof != ""),
			cmp.Compare(b.Link, a.Link),
			list.TrueFirst(a.isRefusedByName(), b.isRefusedByName()),
			list.TrueFirst(a.isInQuestion(), b.isInQuestion()),
			cmp.Compare(b.Score, a.Score),
			list.TrueFirst(len(a.Pins) > 0, len(b.Pins) > 0),
			cmp.Compare(d.Branch.Position(b.ID), d.Branch.Position(a.ID)),
			cmp.Compare(a.Input, b.Input),
		)
	})
	for i, s := range suspects {
		suspects[i].Against = slices.Concat(s.Against, d.contraryEvidence(s, suspects))
		if control := d.control(s); control != nil {
			suspects[i].Notes = slices.Concat(s.Notes, []string{d.saySuccess(*control) + " on an older commit, without this change."})
		}
	}
	return suspects
}

// score grades the suspects and the commits inside them together. A suspect scores as its best part.
func score(matcher *link.Matcher, suspects []Suspect) {
	var changes []suspect.Change
	var scores []*float64
	for i := range suspects {
		s := &suspects[i]
		changes = append(changes, s.Change)
		scores = append(scores, &s.Score)
		for j := range s.Inside {
			changes = append(changes, s.Inside[j].Change)
			scores = append(scores, &s.Inside[j].Score)
		}
	}
	for i, value := range matcher.Scores(changes) {
		*scores[i] = math.Round(value*100) / 100
	}
	for i := range suspects {
		for _, inner := range suspects[i].Inside {
			suspects[i].Score = max(suspects[i].Score, inner.Score)
		}
	}
}

// link fills in the reasons that tie s to the failure. Only those of the greatest strength are kept.
func (d decision) link(s *Suspect) {
	var reasons []link.Reason
	s.Proof = d.proof(*s)
	s.Refuted = d.refutation(*s)
	if s.Proof != "" {
		reasons = append(reasons, link.Reason{Rule: provenByTrial, Link: link.Strong, Text: s.Proof})
	}
	if slices.ContainsFunc(d.Rollbacks, func(r incident.Rollback) bool { return slices.Contains(s.Repeats, r.Commit) }) {
		const text = "The same change landed before. The job failed alike until it was reverted."
		reasons = append(reasons, link.Reason{Rule: landedAgain, Link: link.Strong, Text: text})
	}
	reasons = slices.Concat(reasons, link.Publishable(d.Matcher.Reasons(s.Change), s.Private), d.linkInside(s))

	s.Link = link.Strongest(reasons)
	s.For = list.Where(reasons, func(r link.Reason) bool { return r.Link == s.Link })
}

// linkInside links and orders the commits inside s. It returns the best one's reasons, as those of s.
func (d decision) linkInside(s *Suspect) []link.Reason {
	if len(s.Inside) == 0 {
		return nil
	}
	for i := range s.Inside {
		inner := &s.Inside[i]
		inner.For = link.Publishable(d.Matcher.InnerReasons(inner.Change), inner.Private)
		inner.Link = link.Strongest(inner.For)
	}
	slices.SortStableFunc(s.Inside, func(a, b InnerCommit) int {
		return cmp.Or(cmp.Compare(b.Link, a.Link), cmp.Compare(b.Score, a.Score))
	})
	best := s.Inside[0]
	reasons := slices.Clone(best.For)
	verb := "brings"
	if best.Removed {
		verb = "takes out"
	}
	for i := range reasons {
		reasons[i].Pin = best.Pin
		reasons[i].Text = fmt.Sprintf("It %s %s. %s", verb, best.Name(), reasons[i].Text)
	}
	return reasons
}

// rivals returns the other suspects that the failure may point to just as well as to s.
func rivals(s Suspect, all []Suspect) []Suspect {
	if s.Link == link.None || s.Proof != "" {
		return nil
	}
	return list.Where(all, func(other Suspect) bool {
		isSame := other.ID == s.ID && other.Input == s.Input
		rivalsName := slices.ContainsFunc(other.For, link.Reason.RivalsAName) && !slices.ContainsFunc(s.For, link.Reason.QuotesChange)
		return !isSame && (other.Link >= s.Link || rivalsName)
	})
}

// contraryEvidence returns what speaks against s being the cause.
func (d decision) contraryEvidence(s Suspect, all []Suspect) []string {
	var against []string
	switch s.Link {
	case link.None:
		against = append(against, "Nothing in the failure points to it.")
	case link.Weak:
		against = append(against, "The failure names nothing that is particular to it.")
	}
	if s.Refuted != "" {
		against = append(against, s.Refuted)
	}
	for _, pass := range []*history.Run{d.passInside(s), d.passElsewhere(s)} {
		switch {
		case pass == nil:
		case pass.Inferred:
			against = append(against, d.saySuccess(*pass)+" after it landed, but did not record its commit.")
		default:
			against = append(against, d.saySuccess(*pass)+" with it.")
		}
	}
	if d.SeenEarlier {
		against = append(against, "The same failure was seen before it came.")
	}
	if others := rivals(s, all); len(others) > 0 {
		against = append(against, "The evidence fits "+names(others)+" too.")
	}
	return against
}

func names(suspects []Suspect) string {
	var all []string
	for _, s := range suspects {
		all = append(all, s.Name())
	}
	return prose.List(all)
}
