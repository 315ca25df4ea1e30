package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/bot"
	"github.com/ci-analyser/ci-analyser/gitops/github"
	"github.com/ci-analyser/ci-analyser/report"
)

// maxJobsInReport is how many of a pull request's failed jobs analyse reports on.
const maxJobsInReport = 10

// analysePull reports on the Prow jobs that have failed on a pull request's head.
func (c *cli) analysePull(ctx context.Context, address github.PullAddress, options analyseOptions) error {
	if c.write {
		return usagef("--write does nothing for a pull request's address; comment '/ci-analyser analyse' on it to have the report posted")
	}
	builds, err := c.failedBuildsOf(ctx, address)
	if err != nil {
		return err
	}
	result := pullAnalyses{number: address.Number, omitted: max(0, len(builds)-maxJobsInReport)}
	var reverts []bot.PullSummary
	if len(builds) > 0 && strings.EqualFold(address.Repository, c.Config.Repository) {
		reverts, err = c.PullHistory(ctx, c.now)
	}
	problems := []error{err}
	for _, build := range builds[:len(builds)-result.omitted] {
		analysis, err := c.Analyser.Analyse(ctx, analyser.Request{Target: build, Evidence: c.evidence, Now: c.now})
		if err != nil {
			problems = append(problems, err)
			continue
		}
		analysis = analysis.WithDelay(ctx)
		if options.showPrompt {
			return c.showPrompt(analysis, options.hint)
		}
		if options.brief {
			return c.printBrief(ctx, analysis)
		}
		result.Analyses = append(result.Analyses, bot.PointToRevert(c.diagnose(ctx, analysis, options.hint), reverts))
		problems = append(problems, analysis.Err())
	}
	if len(builds) > 0 && len(result.Analyses) == 0 {
		return errors.Join(problems...)
	}
	return errors.Join(present(c, result, pullAnalyses.view), errors.Join(problems...))
}

// failedBuildsOf returns the addresses of a pull request's failed builds. It asks
// only the configured GitHub, never the host in the address.
func (c *cli) failedBuildsOf(ctx context.Context, address github.PullAddress) ([]string, error) {
	if server, err := url.Parse(c.Forge.Server); err != nil || !strings.EqualFold(server.Host, address.Host) {
		return nil, usagef("that pull request is on %s, not on %s; set GITHUB_SERVER_URL and GITHUB_API_URL to read it", address.Host, c.Forge.Server)
	}
	client, err := c.ConnectTo(ctx, address.Repository)
	if err != nil {
		return nil, err
	}
	pull, err := client.Pull(ctx, address.Number)
	if err != nil {
		return nil, fmt.Errorf("reading pull request %d of %s: %w", address.Number, client.Name(), err)
	}
	return bot.FailedPresubmits(ctx, client, pull.Head)
}

// pullAnalyses are those of a pull request's failed jobs.
type pullAnalyses struct {
	number   int
	Analyses []*analyser.Analysis
	omitted  int // failed jobs past maxJobsInReport
}

// view gives the JSON the fields of the first job's analysis, as for any other
// target, and the remaining jobs under other_jobs.
func (p pullAnalyses) view() view {
	data := struct {
		*analyser.Analysis
		Schema      int                  `json:"schema"`
		PullRequest int                  `json:"pull_request"`
		OtherJobs   []*analyser.Analysis `json:"other_jobs"`
	}{Schema: analyser.Schema, PullRequest: p.number, OtherJobs: []*analyser.Analysis{}}
	if len(p.Analyses) == 0 {
		return view{data, report.Note(report.Say("No Prow job has failed on the head of #%s.", p.number))}
	}
	data.Analysis = p.Analyses[0]
	document := report.Analysis(data.Analysis)
	for _, other := range p.Analyses[1:] {
		data.OtherJobs = append(data.OtherJobs, other)
		document = document.Then(report.Chapter(other.Build.ShortName(other.Build.Job), nil)).Then(report.Analysis(other))
	}
	if p.omitted > 0 {
		document = document.Then(report.Note(report.Say("%s more failed jobs are not shown.", p.omitted)))
	}
	return view{data, document}
}
