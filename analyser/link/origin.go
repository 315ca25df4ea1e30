package link

import (
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
)

// Publishable returns the reasons of a change with that change's origin on their quotes of it.
// The text of a private change stays in those quotes, and leaves the sentences.
func Publishable(reasons []Reason, change privacy.Origin) []Reason {
	return list.Map(reasons, func(r Reason) Reason {
		r.Text = change.Say(r.Text, "The failure points to it.")
		r.Diff.Private = change
		return r
	})
}
