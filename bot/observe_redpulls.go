package bot

import (
	"context"
	"fmt"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/bot/plan"
	"github.com/ci-analyser/ci-analyser/gitops/github"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/prow"
)

const (
	// Each run looks at the statuses of up to maxWatchedPulls that were updated within watchedFor.
	watchedFor      = 3 * day
	maxWatchedPulls = 30
	// maxFailedJobs is how many of a pull request's failed jobs are reported on.
	maxFailedJobs = 3
)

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
	if !o.CommentOnPresubmits || !o.task.Sweep || o.skipsWithoutToken("the presubmits of other people's pull requests") {
		return
	}
	watched := list.Where(o.pulls, func(p *plan.Pull) bool {
		return p.Open && !p.IsOwn() && o.task.Now.Sub(p.Updated) <= watchedFor
	})
	slices.SortStableFunc(watched, func(a, b *plan.Pull) int { return b.Updated.Compare(a.Updated) })
	for _, p := range list.First(watched, maxWatchedPulls) {
		if err := o.observeRedPull(ctx, p); err != nil {
			o.noteProblem(fmt.Errorf("reading the presubmits of pull request %d: %w", p.Number, err))
		}
	}
}

func (o *observer) observeRedPull(ctx context.Context, p *plan.Pull) error {
	if slices.ContainsFunc(o.state.Commands, func(c *plan.Command) bool { return c.Pull == p && len(c.Reports) > 0 }) {
		return nil // the reply says it all
	}
	addresses, err := FailedPresubmits(ctx, o.GitHub, p.Head)
	if err != nil {
		return err
	}
	addresses = list.First(list.Where(addresses, o.mayRead), maxFailedJobs)
	if len(addresses) == 0 && !o.hasLatelyCommented(p, plan.PresubmitsKey) {
		return nil
	}
	if err := o.inspect(ctx, p); err != nil {
		return err
	}

	red := &plan.RedPull{Pull: p}
	for _, address := range addresses {
		parsed, _ := prow.ParseAddress(address)
		red.BuildIDs = append(red.BuildIDs, parsed.ID)
	}
	if red.IsUpToDate() {
		return nil
	}
	for _, address := range addresses {
		a, err := o.analyse(ctx, address, "")
		if err != nil {
			return err
		}
		red.HalfSeen = red.HalfSeen || a.full.Problems.HalfSeen()
		if cause := a.full.Presubmit; cause != nil && cause.Cause != verdict.CauseUnknown && !a.known {
			red.Explained = append(red.Explained, o.forAnyone(a))
		}
	}
	o.state.RedPulls = append(o.state.RedPulls, red)
	return nil
}
