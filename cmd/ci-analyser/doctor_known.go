package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/overview"
	"github.com/ci-analyser/ci-analyser/internal/prose"
	"github.com/ci-analyser/ci-analyser/report"
)

// checkKnown names the known entries that are overdue, or that match no recent failure.
func (c *cli) checkKnown(ctx context.Context) []report.CheckResult {
	if len(c.Config.Known) == 0 {
		return nil
	}
	matches, err := c.countKnown(ctx)
	var results []report.CheckResult
	for i, entry := range c.Config.Known {
		subject := fmt.Sprint("known entry ", i+1)
		matched := fmt.Sprintf("%q matches %s of the last %d days", entry.Match, prose.Count(matches[i], "failed build"), defaultDays)
		switch {
		case matches[i] == 0 && err != nil:
			results = append(results, remark(subject, fmt.Sprintf("%q matches nothing in the builds that could be read", entry.Match)))
		case matches[i] == 0:
			result := remark(subject, fmt.Sprintf("%q matches nothing in the last %d days", entry.Match, defaultDays))
			result.Fix = "Remove it if the failure is gone and its job has passed since. Otherwise 'ci-analyser incidents' prints an entry that matches."
			results = append(results, result)
		case entry.Overdue(c.now):
			results = append(results, remark(subject, matched+", and is overdue"))
		default:
			results = append(results, fine(subject, matched))
		}
	}
	return results
}

// countKnown returns how many recent failed builds each known entry matches. A failure may be known only by a
// condition in its dumps, which take an analysis to read. So that is done for an entry which matches no log.
func (c *cli) countKnown(ctx context.Context) ([]int, error) {
	matches, err := c.Config.Known.Count(ctx, c.Analyser, defaultDays, c.now)
	if !slices.Contains(matches, 0) {
		return matches, err
	}
	handover := overview.Incidents(ctx, c.Analyser, defaultDays, c.Config.Known, c.now)
	for i, entry := range c.Config.Known {
		if matches[i] > 0 {
			continue
		}
		for _, in := range handover.Incidents {
			if in.Known != nil && *in.Known == entry {
				matches[i] += in.Failed
			}
		}
	}
	return matches, errors.Join(err, handover.Err())
}
