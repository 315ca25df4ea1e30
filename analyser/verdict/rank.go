package verdict

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/link"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/internal/list"
)

// The rules of the links that come from builds, not from text.
const (
	landedAgain   = "landed-again"
	provenByTrial = "proven-by-trial"
)

// rank gives the suspects their links, scores and proofs, and sorts them best first.
func (d decision) rank(suspects []Suspect) []Suspect {
	score(d.Matcher, suspects)
	reasons := link.WithoutSharedWords(list.Map(suspects, func(s Suspect) []link.Reason { return d.Matcher.Reasons(s.Change) }))
	var linked []Suspect
	for i, s := range suspects {
		linked = append(linked, d.withLinks(s, reasons[i]))
	}
	linked = d.withLikeness(linked)
	ranked := list.Map(linked, func(s Suspect) Suspect { return d.withProof(s, linked) })
	slices.SortFunc(ranked, func(a, b Suspect) int {
		return cmp.Or(
			list.TrueFirst(a.ProvenBy == ByTest, b.ProvenBy == ByTest),
			list.TrueFirst(a.ProvenBy != "", b.ProvenBy != ""),
			cmp.Compare(b.Link, a.Link),
			list.TrueFirst(a.hasProofInText(), b.hasProofInText()),
			list.TrueFirst(a.allowsDraft() || a.isAlike(), b.allowsDraft() || b.isAlike()),
			list.TrueFirst(a.isInQuestion(), b.isInQuestion()),
			cmp.Compare(b.Score, a.Score),
			list.TrueFirst(len(a.Pins) > 0, len(b.Pins) > 0),
			cmp.Compare(d.Branch.Position(b.ID), d.Branch.Position(a.ID)),
			cmp.Compare(a.Input, b.Input),
		)
	})
	leads := list.Where(ranked, func(s Suspect) bool { return s.Link != link.None })
	return list.Map(ranked, func(s Suspect) Suspect {
		s.Against = d.remarksOn(s, leads)
		if control := d.control(s); control != nil {
			s.Notes = slices.Concat(s.Notes, []string{d.saySuccess(*control) + " on an older commit, without this change."})
		}
		return s
	})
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

// withLinks returns s with its own reasons, and the others that tie it to the failure. Only those of the greatest strength are kept.
func (d decision) withLinks(s Suspect, own []link.Reason) Suspect {
	var reasons []link.Reason
	if slices.ContainsFunc(d.Rollbacks, s.landsAgain) {
		const text = "The same change landed before. The job failed alike until it was reverted."
		reasons = append(reasons, link.Reason{Rule: landedAgain, Link: link.Strong, Text: text})
	}
	reasons = slices.Concat(reasons, link.Publishable(own, s.Private), d.linkInside(&s))
	s.Link = link.Strongest(reasons)
	s.For = list.Where(reasons, func(r link.Reason) bool { return r.Link == s.Link })
	s.Refuted = d.refutation(s)
	return s
}

// withLikeness returns the suspects with a weak link for one whose score stands out, if
// nothing links any of them but a plain word in passing.
func (d decision) withLikeness(suspects []Suspect) []Suspect {
	isBarelyLinked := func(s Suspect) bool {
		return s.Link != link.Strong && list.All(s.For, func(r link.Reason) bool { return r.IsPlainWord })
	}
	if len(suspects) == 0 || !list.All(suspects, isBarelyLinked) {
		return suspects
	}
	suspects = slices.SortedStableFunc(slices.Values(suspects), func(a, b Suspect) int { return cmp.Compare(b.Score, a.Score) })
	best, runnerUp := &suspects[0], 0.0
	if len(suspects) > 1 {
		runnerUp = suspects[1].Score
	}
	// The best of many commits inside a suspect often stands out by chance.
	isOneCommit := best.Kind == suspect.CommitInput && len(best.Inside) == 0
	if reason, standsOut := d.Matcher.Likeness(best.Score, runnerUp); standsOut && isOneCommit {
		best.Link, best.For = reason.Link, append(best.For, reason)
	}
	return suspects
}

func (s Suspect) isAlike() bool {
	return slices.ContainsFunc(s.For, func(r link.Reason) bool { return r.Rule == link.AlikeInWording })
}

// withProof returns s with its proof, if it has one. A test is a strong link too.
func (d decision) withProof(s Suspect, all []Suspect) Suspect {
	s.ProvenBy, s.Proof = d.prove(s, all)
	s.AtFault = s.partAtFault()
	if s.ProvenBy == ByTest {
		s.MayBeLater = len(s.Later) > 0 && d.comesAndGoes(s)
		strong := list.Where(s.For, func(r link.Reason) bool { return r.Link == link.Strong })
		s.For = slices.Insert(strong, 0, link.Reason{Rule: provenByTrial, Link: link.Strong, Text: s.Proof})
		s.Link = link.Strong
	}
	return s
}

// linkInside links and orders the commits inside s. It returns the best one's reasons, as those of s.
func (d decision) linkInside(s *Suspect) []link.Reason {
	if len(s.Inside) == 0 {
		return nil
	}
	for i := range s.Inside {
		inner := &s.Inside[i]
		inner.For = link.Publishable(d.Matcher.Reasons(inner.Change), inner.Private)
		inner.Link = link.Strongest(inner.For)
	}
	slices.SortStableFunc(s.Inside, func(a, b InnerCommit) int {
		return cmp.Or(cmp.Compare(b.Link, a.Link), list.TrueFirst(a.hasProofInText(), b.hasProofInText()), cmp.Compare(b.Score, a.Score))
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
