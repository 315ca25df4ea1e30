package sources

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/analyser/suspect/registry"
	"github.com/ci-analyser/ci-analyser/gitops"
)

// maxTags bounds the tags whose history one analysis asks for.
const maxTags = 200

// A tag is a deployed image that has no digest, and what its registry says about it.
type tag struct {
	reference string
	// places are where the repository names it.
	places []gitops.Image
	// implicated says that the failure speaks of what runs it.
	implicated bool

	history registry.History
	err     error
}

// addMovedTags adds a suspect for each tag that moved between the two builds, and rules out those that did not.
func (s *search) addMovedTags(ctx context.Context) {
	tags := s.tagsToAsk()
	forEach(ctx, tags, func(ctx context.Context, t *tag) {
		t.history, t.err = s.Registry.History(ctx, t.reference)
	})
	for _, t := range tags {
		before, after, err := s.periods(t)
		switch {
		case err != nil:
			s.explainUnknownTag(ctx, t, err)
		case before.Digest == after.Digest:
			s.answer.SteadyTags = append(s.answer.SteadyTags, t.reference)
		case s.ranInBothBuilds(ctx, t):
			s.addMovedTag(t, before, after)
		}
	}
}

// tagsToAsk returns the tags on listed registries, those that the failure implicates first.
// A release's tag is among them, since a registry lets any tag move.
func (s *search) tagsToAsk() []*tag {
	var tags []*tag
	byReference := map[string]*tag{}
	for _, image := range s.Images {
		_, tagName, digest := gitops.SplitImage(image.Reference)
		if tagName == "" || digest != "" || !s.Registry.Lists(image.Reference) {
			continue
		}
		t := byReference[image.Reference]
		if t == nil {
			t = &tag{reference: image.Reference}
			byReference[image.Reference] = t
			tags = append(tags, t)
		}
		t.places = append(t.places, image)
		t.implicated = t.implicated || s.Matcher.Implicates(image)
	}
	tags = preferring(tags, func(t *tag) bool { return t.places[0].Mutable })
	tags = preferring(tags, func(t *tag) bool { return t.implicated })
	if len(tags) > maxTags {
		s.notSeen(fmt.Sprintf("the history of all but %d of the %d deployed tags", maxTags, len(tags)), "", false)
		tags = tags[:maxTags]
	}
	return tags
}

// preferring returns the items for which isPreferred is true and then the others, each in their order.
func preferring[T any](items []T, isPreferred func(T) bool) []T {
	var preferred, others []T
	for _, item := range items {
		if isPreferred(item) {
			preferred = append(preferred, item)
		} else {
			others = append(others, item)
		}
	}
	return append(preferred, others...)
}

var errHistoryTooShort = errors.New("the registry's history does not reach back to the last pass")

// periods returns what a tag was for the last pass and for the first failure. A build
// pulls its images some time after it starts, so a move during the failed one counts too.
func (s *search) periods(t *tag) (before, after registry.Period, err error) {
	if t.err != nil {
		return before, after, t.err
	}
	before, knownBefore := t.history.At(s.LastPass.Build.Started)
	after, knownAfter := t.history.At(s.FirstFailure.Build.Started)
	if !knownBefore || !knownAfter {
		return before, after, errHistoryTooShort
	}
	atEnd, knownAtEnd := t.history.At(s.FirstFailure.Build.Finished)
	if before.Digest == after.Digest && knownAtEnd {
		after = atEnd
	}
	return before, after, nil
}

// explainUnknownTag reports a tag that could not be checked. Many registries keep no
// history, or a short one, so that is worth saying only of a tag that the failure implicates.
func (s *search) explainUnknownTag(ctx context.Context, t *tag, err error) {
	slog.DebugContext(ctx, "tag not checked", "image", t.reference, "error", err)
	if errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("the registry did not answer in time")
	}
	isUsual := errors.Is(err, registry.ErrNoHistory) || errors.Is(err, errHistoryTooShort)
	switch {
	case t.implicated:
		s.notSeen(fmt.Sprintf("whether %s moved, as %v", t.reference, err), "", false)
	case !isUsual:
		s.notSeen(fmt.Sprintf("the history of some tags, as %v", err), "", false)
	}
}

// ranInBothBuilds reports whether the repository named a tag at both builds' commits.
// If it did not, what differs between them is the commit that brought the tag in.
func (s *search) ranInBothBuilds(ctx context.Context, t *tag) bool {
	for _, commit := range []string{s.LastPass.Commit, s.FirstFailure.Commit} {
		images, err := s.imagesAt(ctx, commit)
		isNamed := slices.ContainsFunc(images, func(image gitops.Image) bool { return image.Reference == t.reference })
		if err == nil && !isNamed {
			return false
		}
	}
	return true
}

// imagesAt returns the images in a commit of the GitOps repository, reading each commit once.
func (s *search) imagesAt(ctx context.Context, commit string) ([]gitops.Image, error) {
	if images, known := s.imagesByCommit[commit]; known {
		return images, nil
	}
	images, err := s.Repository.Images(ctx, commit)
	if err == nil {
		s.imagesByCommit[commit] = images
	}
	return images, err
}

func (s *search) addMovedTag(t *tag, before, after registry.Period) {
	oldImage, newImage := t.reference+"@"+before.Digest, t.reference+"@"+after.Digest
	component := t.places[0].Component
	note := "The tag moved on " + after.Start.Format("Mon 2 Jan at 15:04 UTC")
	if after.Start.After(s.FirstFailure.Build.Started) {
		note += ", while the first failed build ran"
	}
	index := s.addSuspect(suspect.Suspect{
		Kind:   suspect.TagInput,
		Input:  t.reference,
		Before: before.Digest,
		After:  after.Digest,
		Change: suspect.Change{Components: []string{component}, MovedTags: t.moves(oldImage, newImage)},
		Remedy: suspect.Remedy{Advice: fmt.Sprintf("Pin the digest that passed, %s, if the registry still has it.", before.Digest)},
		Notes:  []string{note + "."},
	})
	s.intervals = append(s.intervals, &interval{
		suspect:    index,
		subject:    component,
		components: []string{component},
		findEnds:   func(ctx context.Context) (ends, error) { return s.imageEnds(ctx, oldImage, newImage, s.offline) },
	})
}

// moves returns a tag's move as a pin's, in each place that names it.
func (t *tag) moves(oldImage, newImage string) []gitops.PinChange {
	var moves []gitops.PinChange
	for _, place := range t.places {
		moves = append(moves, gitops.PinChange{
			Kind: gitops.KindImage, Before: oldImage, After: newImage,
			File: place.File, Line: place.Line, Place: place.Place, Component: place.Component,
		})
	}
	return moves
}
