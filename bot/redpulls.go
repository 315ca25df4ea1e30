package bot

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/gitops/github"
	"github.com/ci-analyser/ci-analyser/prow"
	"github.com/ci-analyser/ci-analyser/report"
)

const (
	// presubmitsKey is the key of the one unasked comment on a pull request's failed presubmits.
	presubmitsKey = "presubmits"
	// Each run looks at the statuses of up to maxWatchedPulls that were updated within
	// watchedFor, and analyses the failures of up to maxRedPulls of those.
	watchedFor      = 3 * day
	maxWatchedPulls = 30
	maxRedPulls     = 10
	// maxFailedJobs is how many of a pull request's failed jobs are reported on.
	maxFailedJobs = 3
)

// A redPull is somebody's open pull request that has failed presubmits, or the bot's comment about earlier ones.
type redPull struct {
	*pull
	// buildIDs are the ids of the builds that have failed on its head.
	buildIDs []string
	// explained are the analyses of those whose cause is known.
	explained []*analyser.Analysis
}

// FailedPresubmits returns the addresses of the Prow builds that have failed on a commit.
func FailedPresubmits(ctx context.Context, client *github.Client, commit string) ([]string, error) {
	statuses, err := client.Statuses(ctx, commit)
	var addresses []string
	for _, s := range statuses {
		if address, err := prow.ParseAddress(s.URL); err == nil && address.ID != "" && s.Failed() {
			addresses = append(addresses, s.URL)
		}
	}
	return addresses, err
}

// mayRead reports whether an address from GitHub is in one of the configured buckets.
func (o *observer) mayRead(target string) bool {
	address, err := prow.ParseAddress(target)
	return err == nil && slices.Contains(o.Buckets, address.Bucket)
}

// observeRedPulls adds the pull requests whose comment on failed presubmits may be due to the state.
func (o *observer) observeRedPulls(ctx context.Context) {
	if !o.CommentOnPresubmits || !o.task.Sweep {
		return
	}
	watched := slices.DeleteFunc(slices.Clone(o.pulls), func(p *pull) bool {
		return !p.Open || p.isOwn() || o.task.Now.Sub(p.Updated) > watchedFor
	})
	slices.SortStableFunc(watched, func(a, b *pull) int { return b.Updated.Compare(a.Updated) })
	for _, p := range watched[:min(len(watched), maxWatchedPulls)] {
		if len(o.state.redPulls) == maxRedPulls {
			return
		}
		if err := o.observeRedPull(ctx, p); err != nil {
			o.noteProblem(fmt.Errorf("reading the presubmits of pull request %d: %w", p.Number, err))
		}
	}
}

func (o *observer) observeRedPull(ctx context.Context, p *pull) error {
	if slices.ContainsFunc(o.state.commands, func(c *command) bool { return c.pull == p && len(c.reports) > 0 }) {
		return nil // the reply says it all
	}
	addresses, err := FailedPresubmits(ctx, o.GitHub, p.Head)
	if err != nil {
		return err
	}
	addresses = slices.DeleteFunc(addresses, func(address string) bool { return !o.mayRead(address) })
	addresses = addresses[:min(len(addresses), maxFailedJobs)]
	commented := slices.ContainsFunc(o.comments, func(c github.Comment) bool {
		m, own := o.markerOf(c)
		return own && c.Number == p.Number && m.Key == presubmitsKey
	})
	if len(addresses) == 0 && !commented {
		return nil
	}
	if err := o.inspect(ctx, p); err != nil {
		return err
	}

	red := &redPull{pull: p}
	for _, address := range addresses {
		parsed, _ := prow.ParseAddress(address)
		red.buildIDs = append(red.buildIDs, parsed.ID)
	}
	if red.isUpToDate() {
		return nil
	}
	for _, address := range addresses {
		a, err := o.analyse(ctx, address)
		if err != nil {
			return err
		}
		if cause := a.full.Presubmit; cause != nil && cause.Cause != verdict.CauseUnknown && !a.known {
			red.explained = append(red.explained, PointToRevert(a.full.WithoutPrivate(), o.revertSummaries()))
		}
	}
	o.state.redPulls = append(o.state.redPulls, red)
	return nil
}

// says sums up the comment by the builds that it is about.
func (p *redPull) says() string { return strings.Join(p.buildIDs, " ") }

// isUpToDate reports whether the bot has already written about just these builds, unasked or in a reply.
func (p *redPull) isUpToDate() bool {
	if earlier, commented := p.comments[presubmitsKey]; commented {
		return earlier.Says == p.says()
	}
	for _, c := range p.comments {
		if slices.Equal(c.Cited, p.buildIDs) {
			return true
		}
	}
	return false
}

// commentOnPresubmits keeps the one comment on a pull request's failed presubmits
// current. It starts one only if some failure's cause is known.
func commentOnPresubmits(p *redPull) []step {
	m := marker{Kind: presubmitComment}
	m.Key = presubmitsKey
	if len(p.explained) > 0 {
		m.Says = p.says()
		return []step{p.step("say why the presubmits failed on", p.comment(m, report.PresubmitComment(p.explained)))}
	}
	if p.comments[presubmitsKey].Says == "" {
		return nil // there is no comment, or it has been retracted already
	}
	text := report.Note(report.Say("This comment explained a failed presubmit. That build is no longer the latest, so the explanation has been removed."))
	return []step{p.step("remove the outdated explanation from", p.comment(m, text))}
}
