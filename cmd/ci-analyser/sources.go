package main

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/read/versions"
	"github.com/ci-analyser/ci-analyser/analyser/suspect/registry"
	"github.com/ci-analyser/ci-analyser/analyser/suspect/sources"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/prow"
)

// sourcesConfig holds the keys that name other repositories and registries.
type sourcesConfig struct {
	Sources    []sources.Entry `yaml:"sources"`
	Registries registry.Hosts  `yaml:"registries"`
}

// sourcesKnowledge holds their keys under knowledge.
type sourcesKnowledge struct {
	Versions []versions.Pattern `yaml:"versions"`
}

// tidySources trims the values of sourcesConfig, and refuses what cannot be meant.
func (c *config) tidySources() error {
	seen := map[string]bool{}
	for i := range c.Sources {
		entry := &c.Sources[i]
		if err := c.tidySource(entry); err != nil {
			return fmt.Errorf("source %d: %w", i+1, err)
		}
		name := strings.ToLower(entry.Repository)
		if seen[name] {
			return fmt.Errorf("source %d: %s is listed twice; put all its images in one entry", i+1, entry.Repository)
		}
		seen[name] = true
	}
	for i, entry := range c.Registries {
		host, err := registry.ParseHost(entry)
		if err != nil {
			return fmt.Errorf("registry %d: %w", i+1, err)
		}
		c.Registries[i] = host
	}
	return nil
}

func (c *config) tidySource(entry *sources.Entry) error {
	entry.Repository = strings.TrimSuffix(strings.Trim(strings.TrimSpace(entry.Repository), "/"), ".git")
	entry.CloneURL = strings.TrimSpace(entry.CloneURL)
	switch {
	case !ownerAndName.MatchString(entry.Repository):
		return errors.New("repository must be owner/name; a git address goes in clone_url")
	case holdsCredentials(entry.CloneURL):
		return errors.New("clone_url holds credentials; put the token in GITHUB_TOKEN instead")
	case entry.CloneURL != "" && !isGitURL(entry.CloneURL):
		entry.CloneURL = c.beside(entry.CloneURL)
	}
	for i, pattern := range entry.Images {
		pattern = strings.TrimSpace(pattern)
		if err := checkImagePattern(pattern); err != nil {
			return fmt.Errorf("the image %q %w", pattern, err)
		}
		entry.Images[i] = pattern
	}
	return nil
}

// checkImagePattern refuses a pattern that would match no image's name, and so be ignored in silence.
func checkImagePattern(pattern string) error {
	switch {
	case pattern == "":
		return errors.New("is empty")
	case strings.Contains(pattern, "://"):
		return errors.New("must be written as in the repository, without a scheme")
	case strings.ContainsAny(pattern, ", "):
		return errors.New("must be one name; give each as an item of the list")
	case strings.ContainsAny(path.Base(pattern), ":@"):
		return errors.New("must be a name without a tag or digest")
	case strings.HasSuffix(pattern, "/"):
		return errors.New("ends in a slash; add * for every image under it")
	}
	return nil
}

// wireSources gives the analyser its source of other repositories, versions and tags.
func (a *app) wireSources() error {
	location := a.config.CloneURL
	finder := &sources.Finder{
		Entries:    a.config.Sources,
		Registry:   registry.New(a.config.Registries),
		GitHub:     a.forge.server,
		LocalClone: location != "" && (!isGitURL(location) || strings.HasPrefix(location, "file:")),
		GitOptions: func(location string) gitops.Options { return a.gitOptions(location, "") },
		Secrets:    a.secrets.all(),
	}
	a.onClose(finder.Close)
	a.analyser.Sources = []analyser.Source{finder}
	return nil
}

// finder returns the source that wireSources made.
func (a *app) finder() *sources.Finder { return a.analyser.Sources[0].(*sources.Finder) }

// bumps returns what is inside each pin, in their order, as far as it may be printed.
func (a *app) bumps(ctx context.Context, pins []gitops.PinChange) []sources.Bump {
	a.progress("reading the commits inside bumps")
	bumps := a.finder().Bumps(ctx, pins)
	if !outputIsPublished() || a.config.PublishPrivate {
		return bumps
	}
	for i, bump := range bumps {
		if bump.Range != nil && bump.Range.Private {
			bumps[i] = sources.Bump{Note: "Its commits are private, and are withheld."}
		}
	}
	return bumps
}

// offeredSources returns what init can suggest for `registries` and `sources`, going
// by one build and the repository's tip. What cannot be read is left out.
func (a *app) offeredSources(ctx context.Context, job prow.Job, build prow.Build) (registries []string, entries []sources.Entry) {
	var checkedOut []string
	if contents, err := a.analyser.Scanner.Logs(ctx, job, build); err == nil {
		for _, checkout := range contents.Checkouts {
			if !strings.EqualFold(checkout.Repository, a.config.Repository) {
				checkedOut = append(checkedOut, checkout.Repository)
			}
		}
	}
	// A folder of builds is no reason to contact GitHub.
	offline := job.Address().Bucket == ""
	var images []gitops.Image
	if !offline || a.finder().LocalClone {
		if repo, err := a.repository(ctx); err == nil {
			images, _ = repo.Images(ctx, repo.Tip())
		}
	}
	return sources.OfferRegistries(images), a.finder().OfferEntries(ctx, checkedOut, images, offline)
}
