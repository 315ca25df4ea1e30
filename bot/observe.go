package bot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/gitops/github"
)

const (
	day = 24 * time.Hour
	// followUp is how long after a merge the bot waits for a build that tells how it went.
	followUp = 14 * day
)

// An observer reads the world for one run. GitHub is read afresh each round;
// builds and the branch's tip stay as they were when first seen.
type observer struct {
	*Bot
	task Task
	// login is empty without a token, when nothing can be written and any marker is believed.
	login string
	// source is the repository that the bot's branches are in.
	source string

	repo     *analyser.Repository // nil until it is needed
	mainline []gitops.Commit
	analyses map[string]*analyser.Analysis
	problems []error

	// For this round:
	open  []github.Pull
	pulls map[int]*pull
	s     state
}

func (b *Bot) newObserver(ctx context.Context, task Task) (*observer, error) {
	o := &observer{Bot: b, task: task, login: b.Login, source: cmp.Or(b.Fork, b.GitHub.Name()), analyses: map[string]*analyser.Analysis{}}
	o.task.Incidents = nil
	for _, a := range task.Incidents {
		o.analyses[a.Build.Location] = a.Public()
		o.task.Incidents = append(o.task.Incidents, o.analyses[a.Build.Location])
	}
	var err error
	if o.login == "" {
		o.login, err = b.GitHub.Login(ctx)
	}
	return o, err
}

// note records a failure that spoils only part of the run.
func (o *observer) note(err error) {
	if err != nil && !slices.ContainsFunc(o.problems, func(known error) bool { return known.Error() == err.Error() }) {
		o.problems = append(o.problems, err)
	}
}

func (o *observer) err() error { return errors.Join(o.problems...) }

func (o *observer) isBot(login string) bool {
	return o.login == "" || strings.EqualFold(login, o.login)
}

// observe returns the state. What cannot be observed in full is left out of it.
func (o *observer) observe(ctx context.Context) (state, error) {
	now := o.task.Now
	o.s, o.pulls = state{Settings: o.Settings, now: now, precedents: map[string]precedent{}}, map[int]*pull{}
	var err error
	if o.open, err = o.GitHub.OpenPulls(ctx); err != nil {
		return state{}, fmt.Errorf("listing pull requests: %w", err)
	}
	closed, err := o.GitHub.ClosedPulls(ctx, now.Add(-followUp))
	if err != nil {
		return state{}, fmt.Errorf("listing pull requests: %w", err)
	}
	if err := o.observeComments(ctx); err != nil {
		return state{}, fmt.Errorf("listing comments: %w", err)
	}
	for _, listed := range slices.Concat(o.open, closed) {
		p := o.recognise(listed)
		if p.own() && now.Sub(p.Created) < day {
			o.s.today.pulls++
		}
		if !p.own() || !p.Open && !p.Merged || !o.attendsTo(p) {
			continue
		}
		if p, err := o.observePull(ctx, listed); err != nil {
			o.note(err)
		} else if p.own() {
			o.s.pulls = append(o.s.pulls, p)
		}
	}
	for _, a := range o.task.Incidents {
		if !proposes(a) || !o.OpenReverts {
			continue
		}
		if err := o.observePrecedent(ctx, a.Suspects[0].Commit, a.Revert.Restored); err != nil {
			o.note(err)
		} else {
			o.s.incidents = append(o.s.incidents, a)
		}
	}
	if o.repo != nil {
		o.s.origin = analyser.Origin{Name: o.GitHub.Name(), URL: o.repo.URL, Branch: o.repo.Branch(), Tip: o.repo.Tip()}
	}
	return o.s, ctx.Err()
}

// attendsTo reports whether the task extends to one of the bot's pull requests.
func (o *observer) attendsTo(p *pull) bool {
	return o.task.AllPulls ||
		slices.ContainsFunc(o.s.commands, func(c *command) bool { return c.pull.Number == p.Number }) ||
		slices.ContainsFunc(o.task.Incidents, func(a *analyser.Analysis) bool {
			return accuses(a, newest(p.marker.Commits)) || slices.Contains(cited(a), p.marker.Build) ||
				slices.ContainsFunc(a.History.Builds, func(b verdict.Sighting) bool { return b.ID == p.marker.Build && a.Kind == verdict.Passed })
		})
}

// recognise reads the marker of a pull request, if the bot opened it.
func (o *observer) recognise(listed github.Pull) *pull {
	p := &pull{Pull: listed}
	fromSource := p.HeadRepository == "" || strings.EqualFold(p.HeadRepository, o.source)
	if m, ok := readMarker(p.Body); ok && o.isBot(p.Author) && fromSource && len(m.Commits) > 0 && strings.HasPrefix(p.Branch, branchFor(newest(m.Commits), 0)) {
		p.marker = m
	}
	return p
}

// openRepository fetches the repository, which a quiet run never needs.
func (o *observer) openRepository(ctx context.Context) error {
	if o.repo != nil {
		return nil
	}
	repo, err := o.Analyser.Repository(ctx)
	if err != nil {
		return err
	}
	if o.mainline, err = repo.Mainline(ctx); err == nil {
		o.repo = repo
	}
	return err
}

// position counts first-parent commits up to one, as verdicts do. It is 0 if that is not on the branch.
func (o *observer) position(commit string) int {
	return 1 + slices.IndexFunc(o.mainline, func(c gitops.Commit) bool { return c.ID == commit })
}

// observePrecedent finds the pull requests that revert a change: the bot's by the
// names of their branches, and other people's by what they say or do.
func (o *observer) observePrecedent(ctx context.Context, change gitops.Commit, restored []gitops.ImageChange) error {
	if _, known := o.s.precedents[change.ID]; known {
		return nil
	}
	if err := o.openRepository(ctx); err != nil {
		return err
	}
	var before precedent
	for {
		pulls, err := o.GitHub.PullsFrom(ctx, o.source, branchFor(change.ID, len(before.attempts)))
		if err != nil {
			return fmt.Errorf("looking for reverts of %s: %w", verdict.Name(change), err)
		}
		if len(pulls) == 0 {
			break
		}
		before.attempts = append(before.attempts, o.recognise(pulls[0]))
	}
	for _, other := range o.open {
		if slices.ContainsFunc(before.attempts, func(p *pull) bool { return p.Open }) {
			break
		}
		if o.recognise(other).own() || other.Base != o.repo.Branch() || other.Updated.Before(change.Landed) {
			continue
		}
		reverts, err := o.reverts(ctx, other, change, restored)
		if err == nil && reverts {
			before.theirs, err = o.observePull(ctx, other)
		}
		if err != nil {
			return fmt.Errorf("looking for reverts of %s: %w", verdict.Name(change), err)
		}
		if reverts {
			break
		}
	}
	o.s.precedents[change.ID] = before
	return nil
}

// reverts reports whether somebody's pull request undoes a change. Most rollbacks
// do not say so, and show only in the values.
func (o *observer) reverts(ctx context.Context, p github.Pull, change gitops.Commit, restored []gitops.ImageChange) (bool, error) {
	words := strings.FieldsFunc(strings.ToLower(p.Title+" "+p.Body), func(r rune) bool { return strings.ContainsRune(" \t\r\n.,()\"", r) })
	number := fmt.Sprint("#", change.PullRequest)
	if len(words) > 0 && slices.ContainsFunc(strings.Fields(strings.ToLower(p.Title)), func(w string) bool { return strings.HasPrefix(w, "revert") }) &&
		slices.ContainsFunc(words, func(w string) bool {
			return w == number || w == strings.ToLower(o.GitHub.Name())+number || len(w) >= 7 && strings.HasPrefix(change.ID, w)
		}) {
		return true, nil
	}
	if len(restored) == 0 {
		return false, nil
	}
	patches, err := o.GitHub.Patches(ctx, p.Number)
	return slices.ContainsFunc(restored, func(image gitops.ImageChange) bool {
		return edits(patches[image.File], "-", image.After) && edits(patches[image.File], "+", image.Before)
	}), err
}

// edits reports whether a patch has a line, after sign, with a reference's tag or digest.
func edits(patch, sign, reference string) bool {
	version := reference[strings.LastIndexAny(reference, ":/")+1:]
	for line := range strings.Lines(patch) {
		if strings.HasPrefix(line, sign) && strings.Contains(line, version) {
			return true
		}
	}
	return false
}
