package main

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser/suspect/sources"
	"github.com/ci-analyser/ci-analyser/app"
	"github.com/ci-analyser/ci-analyser/prow"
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

// survey reads each target's job anonymously, and then looks for what else a configuration could list.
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
			c.note("%s.", err)
		} else if err != nil {
			return s, err
		}
		if !s.has(folder) {
			s.Jobs = append(s.Jobs, starterJob{URL: c.configuredAddress(folder), folder: folder, build: build})
		}
	}
	if err := c.addOffers(ctx, setup, &s); err != nil {
		return s, err
	}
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
