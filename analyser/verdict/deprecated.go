package verdict

import "github.com/ci-analyser/ci-analyser/analyser/link"

// Deprecated: use package link.
type (
	Link   = link.Strength
	Reason = link.Reason
	Quote  = link.Quote
)

// Deprecated: use package link.
const (
	Unlinked = link.None
	Weak     = link.Weak
	Strong   = link.Strong
)
