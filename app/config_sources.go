package app

import (
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/suspect/registry"
	"github.com/ci-analyser/ci-analyser/analyser/suspect/sources"
)

// tidySources trims the entries under sources and registries, and refuses what cannot be meant.
func (c *Config) tidySources() error {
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

func (c *Config) tidySource(entry *sources.Entry) error {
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
