package bot

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/gitops/github"
)

// observePrecedent finds the pull requests that revert a change: the bot's by the
// names of their branches and, if it may open another, other people's.
func (o *observer) observePrecedent(ctx context.Context, change gitops.Commit, restored []gitops.PinChange, requested bool) error {
	if _, known := o.s.precedents[change.ID]; known {
		return nil
	}
	if err := o.openRepository(ctx); err != nil {
		return err
	}
	attempts, err := o.attempts(ctx, change.ID)
	before := precedent{attempts: attempts}
	if last := before.last(); err == nil && (last == nil || !last.Open && (requested || last.marker.Withdrawn == aged)) {
		before.theirs, err = o.theirRevert(ctx, change, restored)
	}
	if err != nil {
		return fmt.Errorf("looking for reverts of %s: %w", change.Name(), err)
	}
	o.s.precedents[change.ID] = before
	return nil
}

func (o *observer) attempts(ctx context.Context, commit string) ([]*pull, error) {
	var attempts []*pull
	for {
		pulls, err := o.GitHub.PullsFrom(ctx, o.source, branchFor(commit, len(attempts)))
		if err != nil || len(pulls) == 0 {
			return attempts, err
		}
		attempts = append(attempts, o.recognise(pulls[0]))
	}
}

func (o *observer) theirRevert(ctx context.Context, change gitops.Commit, restored []gitops.PinChange) (*pull, error) {
	for _, other := range o.open {
		if o.recognise(other).own() || other.Base != o.repo.Branch() || other.Updated.Before(change.Landed) {
			continue
		}
		var patches map[string]string
		if len(restored) > 0 {
			var err error
			if patches, err = o.GitHub.Patches(ctx, other.Number); err != nil {
				return nil, err
			}
		}
		if reverts(other, patches, change, restored) {
			return o.observePull(ctx, other)
		}
	}
	return nil, nil
}

var undoing = regexp.MustCompile(`(?i)\b(revert|roll ?back)`)

// What git and GitHub write when they make a revert.
var revertOf = regexp.MustCompile(`(?im)^Reverts (?:\S+/\S+)?#(\d+)|This reverts commit ([0-9a-f]{7,})`)

// reverts reports whether somebody's pull request undoes a change. Most rollbacks
// do not say so, and some that do are of something else, so a diff outranks words.
func reverts(p github.Pull, patches map[string]string, change gitops.Commit, restored []gitops.PinChange) bool {
	titled := undoing.MatchString(p.Title)
	if len(patches) > 0 {
		return slices.ContainsFunc(restored, func(image gitops.PinChange) bool {
			has := func(sign, reference string) bool {
				return reference == "" || hasVersion(patches[image.File], sign, reference)
			}
			return has("-", image.After) && (has("+", image.Before) || titled && image.After != "")
		})
	}
	number := fmt.Sprint(change.PullRequest)
	return titled && regexp.MustCompile(`#`+number+`\b`).MatchString(p.Title) || slices.ContainsFunc(revertOf.FindAllStringSubmatch(p.Body, -1), func(m []string) bool {
		return m[1] == number || m[2] != "" && strings.HasPrefix(change.ID, m[2])
	})
}

var version = regexp.MustCompile(`[\w.-]+`)

// hasVersion reports whether a patch has a line, after sign, with a reference's whole tag or digest.
func hasVersion(patch, sign, reference string) bool {
	for line := range strings.Lines(patch) {
		if rest, ok := strings.CutPrefix(line, sign); ok && slices.Contains(version.FindAllString(rest, -1), reference[strings.LastIndexAny(reference, ":/")+1:]) {
			return true
		}
	}
	return false
}
