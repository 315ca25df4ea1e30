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
	writers  map[string]bool // by login
	problems []error

	// For this round:
	open  []github.Pull
	pulls map[int]*pull
	s     state
}

func (b *Bot) newObserver(ctx context.Context, task Task) (*observer, error) {
	o := &observer{Bot: b, task: task, source: cmp.Or(b.Fork, b.GitHub.Name()), analyses: map[string]*analyser.Analysis{}, writers: map[string]bool{}}
	o.task.Incidents = nil
	for _, a := range task.Incidents {
		o.analyses[a.Build.Location] = a.Public()
		o.task.Incidents = append(o.task.Incidents, o.analyses[a.Build.Location])
	}
	// Pull requests show a fork under its present name. If that cannot be learnt, the push will say why.
	if b.Fork != "" {
		fork, _ := b.GitHub.Repository(ctx, b.Fork)
		o.source = cmp.Or(fork.Name, b.Fork)
	}
	var err error
	o.login, err = b.GitHub.Login(ctx, b.Login)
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
	if o.Fork != "" {
		o.s.Fork = o.source
	}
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
		if o.isBot(p.Author) && strings.HasPrefix(p.Branch, branchPrefix) && now.Sub(p.Created) < day {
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
		if err := o.observePrecedent(ctx, a.Suspects[0].Commit(), a.Revert.Restored, false); err != nil {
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
				slices.ContainsFunc(a.History.Builds, func(b verdict.BuildRef) bool { return b.ID == p.marker.Build && a.Kind == verdict.Passed })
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
