package main

import (
	"context"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser/read/scan"
	"github.com/ci-analyser/ci-analyser/analyser/suspect/sources"
	"github.com/ci-analyser/ci-analyser/app"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/prow"
)

const (
	// maxOffered is how many other periodics, and how many presubmits, init offers.
	maxOffered = 50
	// offersTimeout bounds the search for offers, which a configuration can do without.
	offersTimeout = 2 * time.Minute
)

// addOffers adds the buckets of the jobs' dumps, and the first repository that a job names with what else that has.
func (c *cli) addOffers(ctx context.Context, setup app.Setup, s *starter) error {
	ctx, cancel := context.WithTimeout(ctx, offersTimeout)
	defer cancel()
	var dumps []scan.DumpAddress
	for _, job := range s.Jobs {
		dumps = append(dumps, c.recentDumpAddresses(ctx, job.folder)...)
	}
	s.DumpBuckets = list.SortedUnique(list.Map(dumps, scan.DumpAddress.Bucket))

	job := list.Find(s.Jobs, func(job starterJob) bool { return app.IsRepositoryName(job.build.Repository) })
	if job == nil {
		return nil
	}
	s.Repository = job.build.Repository
	s.Branch = job.build.Branch
	setup.Config.Repository = s.Repository
	setup.Config.Branch = s.Branch
	if err := c.open(setup); err != nil {
		return err
	}
	c.offerJobs(ctx, s, *job)
	// A local folder of builds is no reason to touch the network.
	if job.folder.Address().Bucket != "" {
		s.TitlePrefix = c.suggestTitlePrefix(ctx)
	}
	s.Registries, s.Sources = c.offeredSources(ctx, job.folder, job.build)
	return nil
}

// offeredSources returns what init can suggest for `registries` and `sources`, going
// by one build and the repository's tip. What cannot be read is left out.
func (c *cli) offeredSources(ctx context.Context, job prow.Job, build prow.Build) (registries []string, entries []sources.Entry) {
	var checkedOut []string
	if contents, err := c.Analyser.Scanner.Logs(ctx, job, build); err == nil {
		for _, checkout := range contents.Checkouts {
			if !strings.EqualFold(checkout.Repository, c.Config.Repository) {
				checkedOut = append(checkedOut, checkout.Repository)
			}
		}
	}
	// A folder of builds is no reason to contact GitHub.
	offline := job.Address().Bucket == ""
	var images []gitops.Image
	if !offline || c.Finder.LocalClone {
		if repo, err := c.Repository(ctx); err == nil {
			images, _ = repo.Images(ctx, repo.Tip())
		}
	}
	return sources.OfferRegistries(images), c.Finder.OfferEntries(ctx, checkedOut, images, offline)
}

// offerJobs adds the other periodics and the presubmits of a job's repository.
func (c *cli) offerJobs(ctx context.Context, s *starter, job starterJob) {
	periodics, presubmits, err := job.folder.Related(ctx, job.build)
	if err != nil {
		slog.DebugContext(ctx, "offering no other jobs", "error", err)
		return
	}
	for _, periodic := range periodics {
		if !s.has(periodic) && len(s.OtherJobs) < maxOffered {
			s.OtherJobs = append(s.OtherJobs, c.configuredAddress(periodic))
		}
	}
	for _, presubmit := range presubmits {
		name := job.build.ShortName(presubmit.Name)
		if app.IsJobName(name) && len(s.Presubmits) < maxOffered {
			s.Presubmits = append(s.Presubmits, name)
		}
	}
	for i, configured := range s.Jobs {
		s.Jobs[i].Presubmit = likeliestPresubmit(configured.build.ShortName(configured.folder.Name), s.Presubmits)
	}
}

// likeliestPresubmit returns the presubmit whose name shares the most words with a
// periodic's, with "e2e" counting as one. If none shares any and there is only one, it returns that.
func likeliestPresubmit(periodic string, presubmits []string) string {
	if len(presubmits) == 1 {
		return presubmits[0]
	}
	words := append(strings.Split(periodic, "-"), "e2e")
	var best string
	most := 0
	for _, presubmit := range presubmits {
		shared := list.Count(strings.Split(presubmit, "-"), func(word string) bool { return slices.Contains(words, word) })
		if shared > most {
			best = presubmit
			most = shared
		}
	}
	return best
}

// jiraKey matches what Prow's Jira plugin accepts in a title: "FLEET-12:", "NO-JIRA:" or "NO-ISSUE:".
var jiraKey = regexp.MustCompile(`\b[A-Z][A-Z0-9]+-\d+:|(?i:\bno-(?:jira|issue):)`)

// suggestTitlePrefix returns the prefix that waives a Jira key, if the repository seems to require one.
func (c *cli) suggestTitlePrefix(ctx context.Context) string {
	client, err := c.Connect(ctx)
	var titles []string
	if err == nil {
		titles, err = client.RecentTitles(ctx)
	}
	if err != nil {
		slog.DebugContext(ctx, "suggesting no title_prefix", "error", err)
		return ""
	}
	return titlePrefixFor(titles)
}

// titlePrefixFor returns "NO-JIRA: " if at least half of the newest titles, which come first, have a Jira key.
// It looks only at the newest, since a repository may have begun to require keys lately.
func titlePrefixFor(titles []string) string {
	const newest = 20
	titles = list.First(titles, newest)
	withKey := list.Count(titles, jiraKey.MatchString)
	if withKey == 0 || 2*withKey < len(titles) {
		return ""
	}
	return "NO-JIRA: "
}
