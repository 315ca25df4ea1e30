package main

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser/suspect/sources"
	"github.com/ci-analyser/ci-analyser/app"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/prow"
	"github.com/ci-analyser/ci-analyser/report"
)

const (
	// maxOffered is how many other periodics, and how many presubmits, init offers.
	maxOffered = 50
	// offersTimeout bounds the search for offers, which a configuration can do without.
	offersTimeout = 2 * time.Minute
)

// A starter is what init.yaml.tmpl needs to write a configuration.
type starter struct {
	Repository, Branch string
	Jobs               []starterJob
	TitlePrefix        string
	// Closed says that a bucket refuses anonymous readers.
	Closed bool

	// The rest are offered as comments.
	OtherJobs   []string // addresses
	Presubmits  []string // the names after /test
	Registries  []string
	Sources     []sources.Entry
	DumpBuckets []string
}

type starterJob struct {
	URL string
	// Presubmit is the one among those offered that is most like the job, if any is.
	Presubmit string

	folder prow.Job
	build  prow.Build // its newest
}

// survey reads each target's job anonymously, and then looks for what else the first one's repository has.
func (c *cli) survey(ctx context.Context, targets []string) (starter, error) {
	var s starter
	setup, err := app.FromEnvironment()
	if err != nil {
		return s, err
	}
	if err := c.open(setup); err != nil {
		return s, err
	}
	for _, target := range targets {
		folder, build, err := newestBuild(ctx, c.Analyser.Prow, target, c.now)
		if errors.Is(err, fs.ErrPermission) && folder.Address().Bucket != "" {
			s.Closed = true
			c.warn(report.Note(report.Say("%s.", err)))
		} else if err != nil {
			return s, err
		}
		if !s.has(folder) {
			s.Jobs = append(s.Jobs, starterJob{URL: c.configuredAddress(folder), folder: folder, build: build})
		}
	}
	limited, cancel := context.WithTimeout(ctx, offersTimeout)
	defer cancel()
	for _, job := range s.Jobs {
		s.DumpBuckets = append(s.DumpBuckets, c.recentDumpBuckets(limited, job.folder)...)
	}
	s.DumpBuckets = list.SortedUnique(s.DumpBuckets)

	first := slices.IndexFunc(s.Jobs, func(job starterJob) bool { return app.IsRepositoryName(job.build.Repository) })
	if first < 0 {
		return s, ctx.Err()
	}
	job := s.Jobs[first]
	s.Repository = job.build.Repository
	s.Branch = job.build.Branch
	setup.Config.Repository = s.Repository
	setup.Config.Branch = s.Branch
	if err := c.open(setup); err != nil {
		return s, err
	}

	c.offerJobs(limited, &s, job)
	// A local folder of builds is no reason to touch the network.
	if job.folder.Address().Bucket != "" {
		s.TitlePrefix = c.suggestTitlePrefix(limited)
	}
	s.Registries, s.Sources = c.offeredSources(limited, job.folder, job.build)
	return s, ctx.Err()
}

func (s starter) has(folder prow.Job) bool {
	return slices.ContainsFunc(s.Jobs, func(job starterJob) bool { return job.folder.Location() == folder.Location() })
}

// newestBuild returns the job that target names, and the metadata of its newest build.
func newestBuild(ctx context.Context, client *prow.Client, target string, now time.Time) (prow.Job, prow.Build, error) {
	job, _, err := client.Resolve(ctx, target)
	if err != nil {
		return prow.Job{}, prow.Build{}, err
	}
	ids, err := job.IDs(ctx, now, 1)
	if err != nil {
		return job, prow.Build{}, err
	}
	build, err := job.Build(ctx, ids[len(ids)-1])
	return job, build, err
}

// configuredAddress returns how a configuration names a job: by its page in Prow if that is
// known, and by a relative path if it is a folder beside the configuration.
func (c *cli) configuredAddress(job prow.Job) string {
	dir, _ := filepath.Abs(filepath.Dir(c.configPath))
	return strings.TrimPrefix(job.HistoryURL(), dir+string(filepath.Separator))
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
