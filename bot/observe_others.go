package bot

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/bot/plan"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/gitops/github"
	"github.com/ci-analyser/ci-analyser/internal/list"
)

// Reading a diff costs a request, and an Actions token has 1,000 an hour. So in a
// busy repository only some open pull requests are compared with a revert.
const (
	// newestCompared are compared whatever their titles. They are the same for every revert.
	newestCompared = 40
	// titledCompared more are compared if their titles speak of a revert, or of the component.
	titledCompared = 10
	// maxFixes is how many open fixes a description names.
	maxFixes = 3
	// diffWait is how long after it was opened a pull request whose diff GitHub fails to give holds the bot up.
	// GitHub never manages to make some large diffs.
	diffWait = 6 * time.Hour
)

// comparablePulls returns other people's open pull requests that may undo or mend a change, newest first.
func (o *observer) comparablePulls(change gitops.Commit, revert gitops.Revert) []*plan.Pull {
	others := list.Where(o.pulls, func(p *plan.Pull) bool { return p.Open && !p.IsOwn() && p.Base == o.repo.Branch() })
	slices.SortStableFunc(others, func(a, b *plan.Pull) int { return b.Created.Compare(a.Created) })
	var chosen []*plan.Pull
	titled := 0
	for i, p := range others {
		switch {
		case p.Updated.Before(change.Landed):
		case i < newestCompared:
			chosen = append(chosen, p)
		case titled < titledCompared && titleSuggests(p.Title, revert):
			chosen = append(chosen, p)
			titled++
		}
	}
	return chosen
}

func titleSuggests(title string, revert gitops.Revert) bool {
	return revertWord.MatchString(title) || slices.ContainsFunc(revert.Restored, func(pin gitops.PinChange) bool {
		return pin.Component != "" && strings.Contains(strings.ToLower(title), strings.ToLower(pin.Component))
	})
}

// patchesOf returns a pull request's diff, by file, if there are pins to look for in it.
func (o *observer) patchesOf(ctx context.Context, p *plan.Pull, revert gitops.Revert) (map[string]string, error) {
	if len(revert.Restored) == 0 {
		return nil, nil
	}
	return o.readPatches(ctx, p)
}

func (o *observer) readPatches(ctx context.Context, p *plan.Pull) (map[string]string, error) {
	if o.skipsWithoutToken("the diffs of other people's pull requests") {
		return nil, nil
	}
	return cached(o.patches, p.Number, func() (map[string]string, error) {
		patches, err := o.GitHub.Patches(ctx, p.Number)
		if github.IsServerError(err) && o.task.Now.Sub(p.Created) > diffWait {
			o.ignore(fmt.Sprintf("the diff of #%d, which GitHub fails to give", p.Number))
			return nil, nil
		}
		return patches, err
	})
}

// findTheirRevert returns somebody else's open revert of a change, or nil.
func (o *observer) findTheirRevert(ctx context.Context, change gitops.Commit, revert gitops.Revert) (*plan.Pull, error) {
	for _, p := range o.comparablePulls(change, revert) {
		patches, err := o.patchesOf(ctx, p, revert)
		if err != nil {
			return nil, err
		}
		wasRecognised := len(patches) == 0 && o.hasLatelyCommented(p, plan.EvidenceKeyFor(change))
		if wasRecognised || isRevertOf(p.Pull, patches, change, revert.Restored) {
			return p, o.inspect(ctx, p)
		}
	}
	return nil, nil
}

// openFixes returns the numbers of other people's open pull requests that replace a
// value that the revert does. Those that are named already stay for as long as they are open.
func (o *observer) openFixes(ctx context.Context, change gitops.Commit, revert gitops.Revert, named []int) ([]int, error) {
	fixes := list.Where(named, func(number int) bool {
		p := o.tracked(number)
		return p != nil && p.Open
	})
	for _, p := range o.comparablePulls(change, revert) {
		if len(fixes) >= maxFixes || slices.Contains(fixes, p.Number) {
			continue
		}
		patches, err := o.patchesOf(ctx, p, revert)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(revert.Restored, func(pin gitops.PinChange) bool { return removesNewValue(patches, pin) }) {
			fixes = append(fixes, p.Number)
		}
	}
	return fixes, nil
}

var (
	revertWord = regexp.MustCompile(`(?i)\b(revert|roll ?back)`)
	// revertTrailer matches what GitHub and git write: "Reverts org/repo#12" and "This reverts commit 1a2b3c4".
	revertTrailer = regexp.MustCompile(`(?im)^Reverts (?:\S+/\S+)?#(\d+)|This reverts commit ([0-9a-f]{7,})`)
)

// isRevertOf reports whether somebody's pull request undoes a change. Most rollbacks
// do not say so, and some that do are of something else, so a diff outranks words.
func isRevertOf(p github.Pull, patches map[string]string, change gitops.Commit, pins []gitops.PinChange) bool {
	titled := revertWord.MatchString(p.Title)
	if len(patches) > 0 {
		return slices.ContainsFunc(pins, func(pin gitops.PinChange) bool {
			restoresOld := pin.Before == "" || hasLine(patches[pin.File], "+", pin.BeforeIn)
			if pin.After == "" { // the change removed an override
				return restoresOld
			}
			return removesNewValue(patches, pin) && (restoresOld || titled)
		})
	}
	number := fmt.Sprint(change.PullRequest)
	if titled && regexp.MustCompile(`#`+number+`\b`).MatchString(p.Title) {
		return true
	}
	return slices.ContainsFunc(revertTrailer.FindAllStringSubmatch(p.Body, -1), func(match []string) bool {
		return match[1] == number || (match[2] != "" && strings.HasPrefix(change.ID, match[2]))
	})
}

// removesNewValue reports whether a diff takes a pin's new value out of its file, and does not only move it.
func removesNewValue(patches map[string]string, pin gitops.PinChange) bool {
	patch := patches[pin.File]
	return pin.After != "" && hasLine(patch, "-", pin.AfterIn) && !hasLine(patch, "+", pin.AfterIn)
}

// hasLine reports whether a patch has a line that starts with sign and matches.
func hasLine(patch, sign string, matches func(line string) bool) bool {
	for line := range strings.Lines(patch) {
		if rest, found := strings.CutPrefix(line, sign); found && matches(rest) {
			return true
		}
	}
	return false
}
