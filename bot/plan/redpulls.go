package plan

import (
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/report"
)

// PresubmitsKey is the key of the one unasked comment on a pull request's failed presubmits.
const PresubmitsKey = "presubmits"

// A RedPull is somebody's open pull request that has failed presubmits, or the bot's comment about earlier ones.
type RedPull struct {
	*Pull
	// BuildIDs are the ids of the builds that have failed on its head.
	BuildIDs []string
	// Explained are the analyses of those whose cause is known.
	Explained []*analyser.Analysis
}

// says sums up the comment by the builds that it is about.
func (p *RedPull) says() string { return strings.Join(p.BuildIDs, " ") }

// IsUpToDate reports whether the bot has already written about just these builds, unasked or in a reply.
func (p *RedPull) IsUpToDate() bool {
	if earlier, commented := p.Comments[PresubmitsKey]; commented {
		return earlier.Says == p.says()
	}
	for _, c := range p.Comments {
		if slices.Equal(c.Cited, p.BuildIDs) {
			return true
		}
	}
	return false
}

// commentOnPresubmits keeps the one comment on a pull request's failed presubmits
// current. It starts one only if some failure's cause is known.
func commentOnPresubmits(p *RedPull) []Step {
	m := Marker{Kind: PresubmitComment}
	m.Key = PresubmitsKey
	if len(p.Explained) > 0 {
		m.Says = p.says()
		return []Step{p.step("say why the presubmits failed on", p.comment(m, report.PresubmitComment(p.Explained)))}
	}
	if p.Comments[PresubmitsKey].Says == "" {
		return nil // there is no comment, or it has been retracted already
	}
	text := report.Note(report.Say("This comment explained a failed presubmit. That build is no longer the latest, so the explanation has been removed."))
	return []Step{p.step("remove the outdated explanation from", p.comment(m, text))}
}
