package tree

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
	"github.com/ci-analyser/ci-analyser/prow"
)

// maxWindow bounds the commits that are listed of one span.
const maxWindow = 1000

// A Repository is one that bears on the build.
type Repository struct {
	// Name is its owner/name, and URL the address of its web pages. The GitOps repository may lack both.
	Name, URL string
	// Commit is the one that the build used. Tip is the newest at the time of the analysis; if it is empty, Commit is.
	Commit, Tip string
	// Branch and At stand in for an unknown Commit: it is then the tip of that branch, or the default one, at that time.
	Branch string
	At     time.Time
	// Window is what it gained or lost between the last pass and the first failure.
	Window  []Span
	Private privacy.Origin
	// Listed says that it is a source which gets credentials, and is private too if it needs them.
	Listed bool
	Open   func(context.Context) (*gitops.Upstream, error)
}

// A Span is the first-parent commits between two whole ids.
type Span struct{ Before, After string }

// A repository is a [Repository] that is opened once.
type repository struct {
	Repository
	open func(context.Context) (*opened, error)
}

type opened struct {
	*gitops.Upstream
	commit, tip string
	window      []gitops.Commit   // newest first
	spans       map[string][]Span // that hold each of those
}

func (r Repository) open(ctx context.Context) (*opened, error) {
	git, err := r.Open(ctx)
	if err != nil {
		return nil, err
	}
	commit, err := git.Resolve(ctx, r.Commit)
	if r.Commit == "" {
		commit, err = git.CommitAt(ctx, r.Branch, r.At)
	}
	if err != nil {
		return nil, err
	}
	o := &opened{Upstream: git, commit: commit, tip: cmp.Or(r.Tip, commit), spans: map[string][]Span{}}
	for _, span := range r.Window {
		found, err := git.Range(ctx, span.Before, span.After, maxWindow)
		if err != nil {
			return nil, err
		}
		for _, change := range slices.Backward(found.Changes) {
			if !o.inWindow(change.ID) {
				o.window = append(o.window, change.Commit)
			}
			o.spans[change.ID] = append(o.spans[change.ID], span)
		}
	}
	return o, nil
}

func (o *opened) inWindow(id string) bool { return o.spans[id] != nil }

// origin covers even the mount's name. A listed source is opened to learn it, and is private if it cannot be.
func (m *mount) origin(ctx context.Context) privacy.Origin {
	if m.private == privacy.Private || m.repository == nil || !m.repository.Listed {
		return m.private
	}
	o, err := m.repository.open(ctx)
	return privacy.Origin(err != nil || o.Private())
}

// open opens a mount's repository, if this view may see it.
func (t *Tree) open(ctx context.Context, m *mount) (*opened, error) {
	if err := t.admit(ctx, m); err != nil {
		return nil, err
	}
	return m.repository.open(ctx)
}

func (t *Tree) mountRepository(dir string, r Repository) *mount {
	m := &mount{path: dir, private: r.Private, repository: &repository{r, once(r.open)}}
	m.about = "at " + cmp.Or(gitops.Short(r.Commit), "the time of the build")
	m.files = once(func(ctx context.Context) ([]File, error) {
		o, err := m.repository.open(ctx)
		if err != nil {
			return nil, err
		}
		blobs, err := o.Blobs(ctx, o.commit)
		files := make([]File, len(blobs))
		for i, blob := range blobs {
			files[i] = t.newFile(m, prow.File{Name: blob.Path, Size: blob.Size}, openText(func(ctx context.Context) (string, error) { return o.ReadBlob(ctx, blob.ID) }))
			files[i].blob = blob
		}
		return files, err
	})
	return m
}

func openText(get func(context.Context) (string, error)) opener {
	return func(ctx context.Context, read func(io.Reader) error) error {
		text, err := get(ctx)
		if err != nil {
			return err
		}
		return read(strings.NewReader(text))
	}
}

// fetchBlobs makes the files of repositories readable, with one request for each repository.
func fetchBlobs(ctx context.Context, files []File) (gaps []string) {
	wanted := map[*mount][]gitops.Blob{}
	for _, f := range files {
		if f.blob.Path != "" {
			wanted[f.mount] = append(wanted[f.mount], f.blob)
		}
	}
	for m, blobs := range wanted {
		o, _ := m.repository.open(ctx) // it has been listed
		if err := o.Fetch(ctx, blobs); err != nil {
			gaps = append(gaps, m.path+": "+reason(err))
		}
	}
	return gaps
}
