package main

import (
	"context"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/suspect/sources"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/prow"
)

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
