package sources

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/suspect/registry"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/list"
)

// maxOffered bounds each list that is offered for a new configuration.
const maxOffered = 10

// UnknownRepository stands in an offered [Entry] for the name that the user must fill in.
const UnknownRepository = "OWNER/NAME"

// OfferRegistries returns the hosts that a configuration could list for some images, the most used first.
func OfferRegistries(images []gitops.Image) []string {
	uses := map[string]int{}
	for _, image := range images {
		if host := registry.Host(image.Reference); host != "" {
			uses[host]++
		}
	}
	hosts := slices.SortedFunc(maps.Keys(uses), func(a, b string) int {
		return cmp.Or(cmp.Compare(uses[b], uses[a]), cmp.Compare(a, b))
	})
	var offered []string
	for _, host := range list.First(hosts, maxOffered) {
		offered = append(offered, host)
		// Quay serves labels from hosts such as cdn01.quay.io, and Docker Hub its tokens from auth.docker.io.
		if host == "quay.io" || host == "docker.io" {
			offered = append(offered, "*."+host)
		}
	}
	return offered
}

// OfferEntries returns an entry for each repository that a job checks out, with the
// images whose tags are commits of it. Other images that are tagged with a commit come last,
// under [UnknownRepository]. If offline, no repository is contacted. No registry ever is.
func (f *Finder) OfferEntries(ctx context.Context, repositories []string, images []gitops.Image, offline bool) []Entry {
	var entries []Entry
	for _, name := range repositories {
		isOffered := slices.ContainsFunc(entries, func(e Entry) bool { return strings.EqualFold(e.Repository, name) })
		if ownerAndName.MatchString(name) && !isOffered && len(entries) < maxOffered {
			entries = append(entries, Entry{Repository: name})
		}
	}
	commits := commitsByImage(images)
	names := slices.Sorted(maps.Keys(commits))
	if len(names) == 0 {
		return entries
	}
	results := runStage(ctx, entries, func(ctx context.Context, entry Entry) (Entry, error) {
		repo, err := f.open(ctx, entry.Repository, offline)
		if err != nil {
			return entry, err
		}
		entry.Images = list.Where(names, func(name string) bool {
			id, _ := repo.resolve(ctx, commits[name])
			return id != ""
		})
		return entry, nil
	})
	var offered []Entry
	for _, r := range results {
		offered = append(offered, r.value) // one that cannot be read is offered without images
		names = slices.DeleteFunc(names, r.value.builds)
	}
	if len(names) > 0 {
		offered = append(offered, Entry{Repository: UnknownRepository, Images: list.First(names, maxOffered)})
	}
	return offered
}

// commitsByImage returns, by an image's name, the commit that its tag seems to hold.
func commitsByImage(images []gitops.Image) map[string]string {
	commits := map[string]string{}
	for _, image := range images {
		name, tag, _ := gitops.SplitImage(image.Reference)
		for _, revision := range revisionsIn(tag) {
			// Digits alone are more likely a date or a build's number.
			isCommit := commitInTag.MatchString(revision) && strings.ContainsAny(revision, "abcdef")
			if isCommit && registry.Host(image.Reference) != "" {
				commits[name] = revision
			}
		}
	}
	return commits
}
