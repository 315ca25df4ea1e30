package sources

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/list"
)

// bumpsIn returns a move for each image and git ref that the suspects change.
func (s *search) bumpsIn(suspects []suspect.Suspect) []move {
	var moves []move
	for i, commit := range suspects {
		for _, pin := range distinctBumps(commit.Pins) {
			if m, hasCommits := s.moveOf(pin, s.offline); hasCommits {
				m.suspect = i
				moves = append(moves, m)
			}
		}
	}
	return moves
}

// A bumpKey is the same for pins that change alike, in whichever file.
type bumpKey struct{ before, after, source string }

func keyOf(pin gitops.PinChange) bumpKey { return bumpKey{pin.Before, pin.After, pin.Source} }

// distinctBumps returns the first of each set of pins that change alike.
func distinctBumps(pins []gitops.PinChange) []gitops.PinChange {
	var distinct []gitops.PinChange
	seen := map[bumpKey]bool{}
	for _, pin := range pins {
		if !seen[keyOf(pin)] {
			seen[keyOf(pin)] = true
			distinct = append(distinct, pin)
		}
	}
	return distinct
}

// moveOf returns the move between a pin's two values, if such a pin has commits.
func (f *Finder) moveOf(pin gitops.PinChange, offline bool) (m move, hasCommits bool) {
	if pin.Before == "" || pin.After == "" {
		return move{}, false
	}
	m = move{subject: cmp.Or(pin.Component, "an image"), pin: pin.After, components: []string{pin.Component}}
	if pin.Kind == gitops.KindImage {
		m.findEnds = func(ctx context.Context) (ends, error) { return f.imageEnds(ctx, pin, offline) }
		return m, true
	}
	name, readable := f.repositoryAt(pin.Source)
	before, after := pin.Versions()
	m.subject = name
	m.findEnds = func(ctx context.Context) (ends, error) {
		return f.firstHolding(ctx, []string{name}, refSide(before), refSide(after), offline)
	}
	return m, readable && pin.Kind != gitops.KindChart
}

// A side is the old or the new version of a bump, and what is known so far about its commit.
type side struct {
	// version is what a sentence calls it, such as "the tag 1.4.0".
	version string
	// revisions may name its commit, likeliest first.
	revisions []string
}

func refSide(ref string) side { return side{"the ref " + ref, []string{ref}} }

// imageSide returns the side of an image, given the revision in its comment and the image on the other side.
func imageSide(image, commented, other string) side {
	_, tag, digest := gitops.SplitImage(image)
	s := side{version: "the tag " + tag}
	if digest != "" {
		s.version = fmt.Sprintf("the digest %.19s", digest)
	}
	// If only the digest changed, the tag says nothing.
	if _, otherTag, _ := gitops.SplitImage(other); tag != otherTag {
		s.revisions = revisionsIn(tag)
	}
	s.revisions = append(s.revisions, revisionsIn(commented)...)
	return s
}

// imageEnds finds the commits that two images were built from. It asks the
// registry only if the configuration, the tags and the comments do not tell.
func (f *Finder) imageEnds(ctx context.Context, pin gitops.PinChange, offline bool) (ends, error) {
	oldImage, newImage := pin.Before, pin.After
	before, after := imageSide(oldImage, pin.BeforeRevision, newImage), imageSide(newImage, pin.AfterRevision, oldImage)
	var repositories []string
	for _, entry := range f.Entries {
		if entry.builds(newImage) || entry.builds(oldImage) {
			repositories = append(repositories, entry.Repository)
		}
	}
	found, err := f.firstHolding(ctx, repositories, before, after, offline)
	if err == nil || !f.Registry.Lists(newImage) {
		return found, err
	}

	labelled, err := f.addOrigins(ctx, newImage, &after)
	if err == nil && f.Registry.Lists(oldImage) {
		_, err = f.addOrigins(ctx, oldImage, &before)
	}
	if len(repositories) == 0 {
		repositories = labelled
	}
	// The labels of the new image and the tag of the old one may be enough.
	found, notFound := f.firstHolding(ctx, repositories, before, after, offline)
	if notFound == nil {
		return found, nil
	}
	return ends{}, preferPassing(err, notFound)
}

// A registryError is a failure to read an image's annotations and labels.
type registryError struct{ error }

func (e registryError) Unwrap() error { return e.error }

// addOrigins adds to a side the revisions that an image's annotations and labels state,
// and returns the repositories that they name, of those that may be read.
func (f *Finder) addOrigins(ctx context.Context, image string, s *side) (repositories []string, err error) {
	origins, err := f.Registry.Origins(ctx, image)
	if err != nil {
		return nil, registryError{err}
	}
	for _, origin := range origins {
		if origin.Revision != "" {
			s.revisions = append(s.revisions, origin.Revision)
		}
		if name, ok := f.repositoryAt(origin.Source); ok && !slices.Contains(repositories, name) {
			repositories = append(repositories, name)
		}
	}
	return repositories, nil
}

// firstHolding returns the ends in the first repository that holds a commit of both sides.
// A label can be the base image's, so a revision is never believed without that.
func (f *Finder) firstHolding(ctx context.Context, repositories []string, before, after side, offline bool) (ends, error) {
	if len(repositories) == 0 {
		return ends{}, errNotConfigured
	}
	for _, s := range []side{after, before} {
		if len(s.revisions) == 0 {
			return ends{}, obstacle(fmt.Sprintf("%s names no commit", s.version))
		}
	}
	var firstErr error
	for _, name := range repositories {
		found, err := f.endsIn(ctx, name, before, after, offline)
		if err == nil {
			return found, nil
		}
		firstErr = preferPassing(firstErr, err)
	}
	return ends{}, firstErr
}

func (f *Finder) endsIn(ctx context.Context, name string, before, after side, offline bool) (ends, error) {
	repo, err := f.open(ctx, name, offline)
	if err != nil {
		return ends{}, err
	}
	var commits [2]string
	for i, s := range []side{before, after} {
		if commits[i], err = repo.resolve(ctx, s.revisions...); err != nil {
			return ends{}, err
		}
		if commits[i] == "" {
			return ends{}, obstacle(fmt.Sprintf("its repository has no commit for %s", s.version))
		}
	}
	return ends{repo: repo, before: commits[0], after: commits[1]}, nil
}

// Bumps returns what is inside each pin, in their order. The GitOps repository
// stands for the target: with a local clone, only what is listed is contacted.
func (f *Finder) Bumps(ctx context.Context, pins []gitops.PinChange) []suspect.Bump {
	var keys []bumpKey
	var moves []move
	for _, pin := range distinctBumps(pins) {
		if m, hasCommits := f.moveOf(pin, f.LocalClone); hasCommits {
			keys = append(keys, keyOf(pin))
			moves = append(moves, m)
		}
	}
	bumps := map[bumpKey]suspect.Bump{}
	skipped := max(0, len(moves)-maxIntervals)
	for i, m := range moves[:skipped] {
		bumps[keys[i]] = suspect.Bump{Note: notReadNote([]string{m.subject}, fmt.Sprintf("only the newest %d bumps are opened", maxIntervals))}
	}
	for i, r := range runStage(ctx, moves[skipped:], f.list) {
		bumps[keys[skipped+i]] = newBump(r.value, r.err)
	}
	return list.Map(pins, func(pin gitops.PinChange) suspect.Bump { return bumps[keyOf(pin)] })
}

func newBump(v interval, err error) suspect.Bump {
	if errors.Is(err, errNotConfigured) {
		return suspect.Bump{}
	} else if err != nil {
		return suspect.Bump{Note: notReadNote([]string{v.subject}, whyUnread(err))}
	}
	inside := list.Map(v.commits, func(c commit) suspect.InnerCommit { return c.InnerCommit })
	return suspect.Bump{Range: new(v.asRange()), Inside: inside, Note: strings.Join(v.notes(), " ")}
}
