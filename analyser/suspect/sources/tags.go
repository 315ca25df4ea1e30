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
	"github.com/ci-analyser/ci-analyser/internal/unread"
)

// maxTags bounds the tags whose history one analysis asks for.
const maxTags = 200

// A tag is a deployed image that has no digest.
type tag struct {
	reference string
	// places are where the repository names it.
	places []gitops.Image
	// implicated says that the failure speaks of what runs it.
	implicated bool
}

// addMovedTags adds a suspect for each tag that moved between the two builds, and
// returns their moves. It rules out the tags that stayed.
func (s *search) addMovedTags(ctx context.Context) (moves []move) {
	tags := s.tagsToAsk()
	for i, r := range runStage(ctx, tags, s.periods) {
		switch t := tags[i]; {
		case r.err != nil:
			s.explainUnknownTag(ctx, t, r.err)
		case r.value.before.Digest == r.value.after.Digest:
			s.answer.SteadyTags = append(s.answer.SteadyTags, t.reference)
		case s.ranInBothBuilds(ctx, t):
			moves = append(moves, s.addMovedTag(t, r.value.before, r.value.after))
		}
	}
	return moves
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

var errHistoryTooShort = unread.ForGood(errors.New("the registry's history does not reach back to the last pass"))

// periods are what a tag was for the last pass and for the first failure.
type periods struct{ before, after registry.Period }

// periods asks a tag's registry. A build pulls its images some time after it starts, so a move during the failed one counts too.
func (s *search) periods(ctx context.Context, t *tag) (periods, error) {
	history, err := s.Registry.History(ctx, t.reference)
	if err != nil {
		return periods{}, err
	}
	before, knownBefore := history.At(s.LastPass.Build.Started)
	after, knownAfter := history.At(s.FirstFailure.Build.Started)
	if !knownBefore || !knownAfter {
		return periods{}, errHistoryTooShort
	}
	atEnd, knownAtEnd := history.At(s.FirstFailure.Build.Finished)
	if before.Digest == after.Digest && knownAtEnd {
		after = atEnd
	}
	return periods{before, after}, nil
}

// explainUnknownTag reports a tag that could not be checked. Many registries keep no
// history, or a short one, so that is worth saying only of a tag that the failure implicates.
func (s *search) explainUnknownTag(ctx context.Context, t *tag, err error) {
	slog.DebugContext(ctx, "tag not checked", "image", t.reference, "error", err)
	if errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("the registry did not answer in time")
	}
	s.noteIfPassing(err, "the history of tags could not be read, as "+err.Error())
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
		images, err := s.Repository.Images(ctx, commit)
		isNamed := slices.ContainsFunc(images, func(image gitops.Image) bool { return image.Reference == t.reference })
		if err == nil && !isNamed {
			return false
		}
	}
	return true
}

func (s *search) addMovedTag(t *tag, before, after registry.Period) move {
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
		Change: suspect.Change{Components: []string{component}, MovedTags: t.asPins(oldImage, newImage)},
		Remedy: suspect.Remedy{Advice: fmt.Sprintf("Pin the digest that passed, %s, if the registry still has it.", before.Digest)},
		Notes:  []string{note + "."},
	})
	return move{
		suspect:    index,
		subject:    component,
		components: []string{component},
		findEnds: func(ctx context.Context) (ends, error) {
			return s.imageEnds(ctx, gitops.PinChange{Before: oldImage, After: newImage}, s.offline)
		},
	}
}

// asPins returns a tag's move as a pin's, in each place that names it.
func (t *tag) asPins(oldImage, newImage string) []gitops.PinChange {
	var moves []gitops.PinChange
	for _, place := range t.places {
		moves = append(moves, gitops.PinChange{
			Kind: gitops.KindImage, Before: oldImage, After: newImage,
			File: place.File, Line: place.Line, Place: place.Place, Component: place.Component,
		})
	}
	return moves
}
