package link

import (
	"slices"

	"github.com/ci-analyser/ci-analyser/internal/list"
)

// AlikeInWording is the rule of a [Matcher.Likeness].
const AlikeInWording = "alike-in-wording"

const (
	// leastLikeness is the score that a change needs to stand out, and leastLead how many times the runner-up's.
	leastLikeness = 2
	leastLead     = 2
	// maxSharers is how many changes of a window may have a plain word that links them.
	maxSharers = 3
)

// Likeness returns the weak link of a change whose score stands out from the runner-up's. An outage has none.
func (m *Matcher) Likeness(score, runnerUp float64) (reason Reason, standsOut bool) {
	const text = "Its wording is much more like the failure's than any other change's is, which may be chance."
	standsOut = score >= max(leastLikeness, leastLead*runnerUp) && !m.failure.Infrastructure
	return Reason{Rule: AlikeInWording, Link: Weak, Text: text, IsFaint: true}, standsOut
}

// WithoutSharedWords takes the reasons of each change in a window. It drops those that
// rest on a word which many of the changes share, as they may the key "path".
func WithoutSharedWords(reasons [][]Reason) [][]Reason {
	sharers := map[string]int{} // by sentence, which holds the word
	for _, r := range slices.Concat(reasons...) {
		sharers[r.Text]++
	}
	return list.Map(reasons, func(own []Reason) []Reason {
		return list.Where(own, func(r Reason) bool { return !r.IsPlainWord || sharers[r.Text] <= maxSharers })
	})
}
