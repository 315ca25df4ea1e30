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
	"github.com/ci-analyser/ci-analyser/bot/plan"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/gitops/github"
	"github.com/ci-analyser/ci-analyser/internal/unread"
)

const (
	day = 24 * time.Hour
	// FollowUp is how long after a merge the bot waits for a build that shows how it went.
	FollowUp = 14 * day
)

// An observer reads the world for one run. The bot's own pull requests and comments
// are read afresh each round. Builds, the branch's tip and other people's diffs
// stay as they were when first seen.
type observer struct {
	*Bot
	task Task
	// login is empty without a token, when nothing can be written and any marker is believed.
	login string
	// branchRepository is where the bot's branches are: the fork, or else the repository.
	branchRepository string
	problems         unread.Problems

	// These last for the run.

	repo        *analyser.Repository // nil until it is needed
	mainline    gitops.Mainline
	analyses    map[string]*analysis      // by analysisKey
	reverts     map[string]gitops.Revert  // by revertKey
	heads       map[string]gitops.Head    // by branch
	patches     map[int]map[string]string // by pull request, then file
	mergedPulls map[string]github.Pull    // by commit
	canWrite    map[string]bool           // by login
	comments    []github.Comment          // the repository's recent ones, oldest first
	rounds      int

	// These last for a round.

	// pulls are the open and recently closed pull requests, and any other that has been looked up.
	pulls     []*plan.Pull
	inspected map[int]bool
	// revised holds each incident's analysis with the bot's trials, by keyOf.
	revised map[string]*analysis
	state   plan.State
}

func (b *Bot) newObserver(ctx context.Context, task Task) (*observer, error) {
	o := &observer{
		Bot: b, task: task, branchRepository: b.GitHub.Name(),
		analyses:    map[string]*analysis{},
		reverts:     map[string]gitops.Revert{},
		heads:       map[string]gitops.Head{},
		patches:     map[int]map[string]string{},
		mergedPulls: map[string]github.Pull{},
		canWrite:    map[string]bool{},
	}
	for _, a := range task.Incidents {
		o.analyses[keyOf(a)] = o.newAnalysis(a)
		if plan.ProposesRevert(a) {
			target := plan.TargetOf(a)
			o.reverts[revertKey(target.Revert.Onto, target.Commits, target.Later, plan.Scope{})] = target.Revert
		}
	}
	// Pull requests show a fork under its present name. If there is none, the push will say so.
	if b.Fork != "" {
		fork, err := b.GitHub.Repository(ctx, b.Fork)
		if err != nil && !errors.Is(err, github.ErrNoRepository) {
			return nil, err
		}
		o.branchRepository = cmp.Or(fork.Name, b.Fork)
	}
	var err error
	o.login, err = b.GitHub.Login(ctx, b.Login)
	return o, err
}

// noteProblem records a failure that spoils only part of the run. err may be nil.
func (o *observer) noteProblem(err error) { o.problems = unread.Join(o.problems, unread.Of(err)) }

// noteUnread records a failure to read some evidence about p, and marks p as half seen unless that is gone for good.
func (o *observer) noteUnread(p *plan.Pull, what string, err error) {
	p.HalfSeen = p.HalfSeen || unread.Classify(err) != unread.Gone
	o.noteProblem(fmt.Errorf("reading %s pull request %d: %w", what, p.Number, err))
}

func (o *observer) err() error { return o.problems.Err() }

// ignore tells the operator, once, of something that the run leaves alone.
func (o *observer) ignore(what string) {
	if !slices.Contains(o.state.Ignored, what) {
		o.state.Ignored = append(o.state.Ignored, what)
	}
}

// skipsWithoutToken reports whether an optional read is left out to spare an anonymous reader's quota, and says so.
func (o *observer) skipsWithoutToken(what string) bool {
	if o.GitHub.Anonymous() {
		o.ignore(what + ", which are read only with GITHUB_TOKEN")
	}
	return o.GitHub.Anonymous()
}

func (o *observer) isBot(login string) bool {
	return o.login == "" || strings.EqualFold(login, o.login)
}

// observe sets the state for a round. What cannot be read in full is marked as half seen, or left out.
func (o *observer) observe(ctx context.Context) error {
	o.rounds++
	o.state = plan.State{Settings: o.Settings, Now: o.task.Now}
	if o.Fork != "" {
		o.state.Fork = o.branchRepository
	}
	if err := o.listPulls(ctx, o.task.Now.Add(-FollowUp)); err != nil {
		return fmt.Errorf("listing pull requests: %w", err)
	}
	if err := o.listComments(ctx); err != nil {
		return fmt.Errorf("listing comments: %w", err)
	}
	o.state.SpentToday = o.spentToday()
	o.observeCommands(ctx)
	o.observeOwnPulls(ctx)
	o.observeIncidents(ctx)
	o.observeCulprits(ctx)
	if o.rounds == 1 { // no write of the bot's changes these
		o.observeRedPulls(ctx)
	}
	if o.repo != nil {
		o.state.Origin = analyser.Origin{Name: o.GitHub.Name(), URL: o.repo.URL, Branch: o.repo.Branch(), Tip: o.repo.Tip()}
	}
	return ctx.Err()
}

// listPulls reads the open pull requests, and those closed since a time.
func (o *observer) listPulls(ctx context.Context, since time.Time) error {
	open, err := o.GitHub.OpenPulls(ctx)
	if err != nil {
		return err
	}
	closed, err := o.GitHub.ClosedPulls(ctx, since)
	if err != nil {
		return err
	}
	o.pulls = nil
	o.inspected = map[int]bool{}
	for _, listed := range slices.Concat(closed, open) { // one that has just closed may be in both
		o.track(listed)
	}
	return nil
}

// track returns this round's record of a pull request, adding one if there is none.
func (o *observer) track(listed github.Pull) *plan.Pull {
	p := o.tracked(listed.Number)
	if p == nil {
		p = o.recognise(listed)
		o.pulls = append(o.pulls, p)
	}
	return p
}

// tracked returns this round's record of a pull request, or nil.
func (o *observer) tracked(number int) *plan.Pull {
	if i := slices.IndexFunc(o.pulls, func(p *plan.Pull) bool { return p.Number == number }); i >= 0 {
		return o.pulls[i]
	}
	return nil
}

// pullFromBranch returns the pull request, in any state, from one of the bot's branches, or nil.
func (o *observer) pullFromBranch(ctx context.Context, branch string) (*plan.Pull, error) {
	listed, err := o.GitHub.PullsFrom(ctx, o.branchRepository, branch)
	if err != nil || len(listed) == 0 {
		return nil, err
	}
	return o.track(listed[0]), nil
}

// recognise reads the marker of a pull request, if the bot opened it.
func (o *observer) recognise(listed github.Pull) *plan.Pull {
	p := &plan.Pull{Pull: listed}
	if !o.isBot(p.Author) || !p.From(o.branchRepository) {
		return p
	}
	if m, ok := plan.ReadMarker(p.Body); ok && m.Describes(p.Branch) {
		p.Marker = m
		o.Investigator.Learn(m.Diagnosis)
	}
	return p
}

// spentToday counts the bot's pull requests and comments of the last 24 hours.
func (o *observer) spentToday() plan.Cost {
	var spent plan.Cost
	isRecent := func(created time.Time) bool { return o.task.Now.Sub(created) < day }
	for _, p := range o.pulls {
		// The branch is used, so that one whose marker cannot be read counts too.
		if o.isBot(p.Author) && plan.IsOwnBranch(p.Branch) && isRecent(p.Created) {
			spent.Add(plan.RevertDescription)
		}
	}
	for _, c := range o.comments {
		if m, own := o.markerOf(c); own && isRecent(c.Created) {
			spent.Add(m.Kind)
		}
	}
	return spent
}

// mergedPullOf returns the pull request that landed a commit. Its Number is 0 if there is none.
func (o *observer) mergedPullOf(ctx context.Context, commit string) (github.Pull, error) {
	return cached(o.mergedPulls, commit, func() (github.Pull, error) { return o.GitHub.MergedPullOf(ctx, commit) })
}

// cached returns the value for a key, and calls read only if the cache has none. It keeps no error.
func cached[K comparable, V any](cache map[K]V, key K, read func() (V, error)) (V, error) {
	if value, found := cache[key]; found {
		return value, nil
	}
	value, err := read()
	if err == nil {
		cache[key] = value
	}
	return value, err
}
