package sources

import (
	"cmp"
	"context"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ci-analyser/ci-analyser/gitops"
)

// An Entry is one item of the configuration's `sources`.
type Entry struct {
	// Repository is its owner/name.
	Repository string `yaml:"repository"`
	// Images are the names of those that it builds, in which * is any text.
	Images []string `yaml:"images"`
	// CloneURL is a git address or a local clone. Default: its address on the configured GitHub.
	CloneURL string `yaml:"clone_url"`
}

// builds reports whether the entry lists an image, whatever its tag.
func (e Entry) builds(image string) bool {
	name, _, _ := gitops.SplitImage(image)
	return slices.ContainsFunc(e.Images, func(pattern string) bool {
		return matches(strings.ToLower(pattern), strings.ToLower(name))
	})
}

// matches reports whether text fits a pattern in which * is any text, slashes included.
func matches(pattern, text string) bool {
	parts := strings.Split(pattern, "*")
	if len(parts) == 1 {
		return pattern == text
	}
	rest, found := strings.CutPrefix(text, parts[0])
	for _, part := range parts[1 : len(parts)-1] {
		if found {
			_, rest, found = strings.Cut(rest, part)
		}
	}
	return found && strings.HasSuffix(rest, parts[len(parts)-1])
}

// entry returns the configuration's entry for a repository, if there is one.
func (f *Finder) entry(name string) (Entry, bool) {
	for _, entry := range f.Entries {
		if strings.EqualFold(entry.Repository, name) {
			return entry, true
		}
	}
	return Entry{}, false
}

// A repository is an open one, other than the GitOps repository.
type repository struct {
	*gitops.Upstream
	name string
	// webURL is empty if it is fetched from somewhere other than the configured GitHub.
	webURL string
}

// page returns the address of one of the repository's web pages, or "" if it has none.
func (r *repository) page(path string) string {
	if r.webURL == "" {
		return ""
	}
	return r.webURL + "/" + path
}

// MayOpen reports whether a repository has an entry or, unless offline, may be looked for on the configured GitHub.
func (f *Finder) MayOpen(name string, offline bool) bool {
	_, listed := f.entry(name)
	return listed || !offline && ownerAndName.MatchString(name)
}

// Open returns a repository for which [Finder.MayOpen] is true. The finder closes it.
func (f *Finder) Open(ctx context.Context, name string) (*gitops.Upstream, error) {
	repo, err := f.open(ctx, name, false)
	if err != nil {
		return nil, err
	}
	return repo.Upstream, nil
}

// WebURL returns the address of a repository's pages, or "" if it is not fetched from the configured GitHub.
func (f *Finder) WebURL(name string) string {
	entry, _ := f.entry(name)
	if host, _ := splitAddress(entry.CloneURL); host != "" && host != f.gitHubHost() {
		return ""
	}
	return f.GitHub + "/" + name
}

// open returns a repository by its owner/name. If offline, that must have an entry.
func (f *Finder) open(ctx context.Context, name string, offline bool) (*repository, error) {
	if !f.MayOpen(name, offline) {
		return nil, errNotConfigured
	}
	entry, listed := f.entry(name)
	f.mu.Lock()
	open, known := f.repositories[strings.ToLower(name)]
	if !known {
		entry.Repository = cmp.Or(entry.Repository, name)
		open = sync.OnceValues(func() (*repository, error) { return f.fetch(ctx, entry, listed) })
		if f.repositories == nil {
			f.repositories = map[string]func() (*repository, error){}
		}
		f.repositories[strings.ToLower(name)] = open
	}
	f.mu.Unlock()
	return open()
}

func (f *Finder) fetch(ctx context.Context, entry Entry, listed bool) (*repository, error) {
	options := f.GitOptions(cmp.Or(entry.CloneURL, f.GitHub+"/"+entry.Repository+".git"))
	// Whoever can write a log or a label must not be able to aim the token at a repository.
	options.Anonymous = !listed
	upstream, err := gitops.OpenUpstream(ctx, options)
	if err != nil {
		return nil, err
	}
	return &repository{Upstream: upstream, name: entry.Repository, webURL: f.WebURL(entry.Repository)}, nil
}

// Close closes the repositories that were opened.
func (f *Finder) Close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, open := range f.repositories {
		if repo, err := open(); err == nil {
			_ = repo.Close() // only temporary files are at stake
		}
	}
	f.repositories = nil
}

func (f *Finder) gitHubHost() string {
	address, err := url.Parse(f.GitHub)
	if err != nil {
		return ""
	}
	return strings.ToLower(address.Hostname())
}

var (
	ownerAndName = regexp.MustCompile(`^\w[\w.-]*/[\w.-]*[\w-][\w.-]*$`)
	// gitAddress matches the ways in which labels and pins write a repository. Its groups are the host and the path:
	//
	//	https://github.com/example/ledger.git
	//	git@github.com:example/ledger
	//	git::https://github.com/example/modules.git//network?ref=v1.2.0
	gitAddress = regexp.MustCompile(`^(?:git::)?(?:[a-z+]+://)?(?:[\w.-]+@)?([\w-]+(?:\.[\w-]+)+)(?::\d+)?[/:]([\w.-]+/[\w.-]+?)(?:\.git)?(?:[/?#]|$)`)
)

// splitAddress returns the host and the owner/name in a repository's address. Both are empty if it is none.
func splitAddress(address string) (host, name string) {
	match := gitAddress.FindStringSubmatch(address)
	if match == nil || !ownerAndName.MatchString(match[2]) {
		return "", ""
	}
	return strings.ToLower(match[1]), match[2]
}

// repositoryAt returns the owner/name at an address, if it has an entry or is on the configured GitHub.
func (f *Finder) repositoryAt(address string) (name string, ok bool) {
	host, name := splitAddress(address)
	_, listed := f.entry(name)
	return name, name != "" && (listed || host == f.gitHubHost())
}
