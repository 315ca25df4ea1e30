package bot

import (
	"context"
	"fmt"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/gitops/github"
)

// observeOwnPulls adds the bot's open and merged pull requests that the task covers to the state.
func (o *observer) observeOwnPulls(ctx context.Context) {
	for _, p := range o.pulls {
		isLive := p.Open || (p.Merged && p.isRevert())
		if !p.isOwn() || !isLive || !o.taskCovers(p) {
			continue
		}
		if err := o.inspect(ctx, p); err != nil {
			o.noteProblem(err)
		} else if p.isOwn() {
			o.state.pulls = append(o.state.pulls, p)
		}
	}
}

// taskCovers reports whether the task extends to one of the bot's pull requests.
func (o *observer) taskCovers(p *pull) bool {
	if o.task.Sweep || slices.ContainsFunc(o.state.commands, func(c *command) bool { return c.pull == p }) {
		return true
	}
	return slices.ContainsFunc(o.task.Incidents, func(a *analyser.Analysis) bool {
		return p.marker.bearsOn(a) || (p.isRevert() && accuses(a, p.suspectID()))
	})
}

// bearsOn reports whether a is of the failure that m is about, or is a later pass of the same job.
func (m marker) bearsOn(a *analyser.Analysis) bool {
	followsIt := slices.ContainsFunc(a.History.Builds, func(b verdict.BuildRef) bool { return b.ID == m.Build })
	return m.isAbout(a) || (a.Kind == verdict.Passed && followsIt)
}

// inspect reads a pull request's comments and, if it is the bot's, all else that bears on it.
func (o *observer) inspect(ctx context.Context, p *pull) error {
	if o.inspected[p.Number] {
		return nil
	}
	err := o.readConversation(ctx, p)
	if err == nil && p.isOwn() {
		err = o.inspectOwn(ctx, p)
	}
	if err != nil {
		return fmt.Errorf("reading pull request %d: %w", p.Number, err)
	}
	o.inspected[p.Number] = true
	return nil
}

func (o *observer) readConversation(ctx context.Context, p *pull) error {
	comments, err := o.GitHub.Comments(ctx, p.Number)
	p.comments = map[string]ownComment{}
	for _, c := range slices.Backward(comments) { // of two with one key, the older counts
		if m, own := o.markerOf(c); own {
			p.comments[m.Key] = ownComment{m, c.Created}
		} else if !c.Author.Robot && c.Author.Login != p.Author {
			p.discussed = true
		}
	}
	return err
}

// markerOf returns a comment's marker, if the bot wrote it. Anyone can paste one.
func (o *observer) markerOf(c github.Comment) (marker, bool) {
	if !o.isBot(c.Author.Login) {
		return marker{}, false
	}
	return readMarker(c.Body)
}

func (o *observer) inspectOwn(ctx context.Context, p *pull) error {
	if err := o.openRepository(ctx); err != nil {
		return err
	}
	switch {
	case p.Base != o.repo.Branch():
		p.marker = marker{} // another configuration looks after that branch
		return nil
	case p.isExperiment():
		return o.inspectExperiment(ctx, p)
	}
	return o.inspectRevert(ctx, p)
}

func (o *observer) inspectRevert(ctx context.Context, p *pull) error {
	change, onBranch := o.changeOnBranch(newest(p.marker.Commits))
	if !onBranch && p.Created.After(o.task.Now) {
		p.marker = marker{} // another run has just opened it, from a newer fetch than this one's
		return nil
	}
	p.change = change
	p.offBranch = !onBranch
	var err error
	switch {
	case p.Open:
		err = o.inspectOpenRevert(ctx, p)
	case p.Merged:
		p.mergePosition = o.mainline.Position(p.MergeCommit)
		p.putBack, err = o.findPutBack(ctx, p)
	}
	needsAnalysis := !p.offBranch && !p.hasComment(outcomeKey)
	if err == nil && needsAnalysis {
		if err := o.analyseRevert(ctx, p); err != nil {
			o.noteProblem(fmt.Errorf("reading the builds behind pull request %d: %w", p.Number, err))
		}
	}
	return err
}

func (o *observer) inspectOpenRevert(ctx context.Context, p *pull) error {
	err := o.inspectOpen(ctx, p)
	if err != nil || p.offBranch {
		return err
	}
	if p.revert, err = o.revertOf(ctx, p.marker.Commits, p.marker.Whole); err != nil {
		return err
	}
	p.fixes = o.openFixes(ctx, p.change, p.revert, p.marker.Fixes)
	if p.Draft && !p.discussed {
		reviewers, err := o.GitHub.Reviewers(ctx, p.Number)
		if err != nil {
			return err
		}
		p.discussed = slices.ContainsFunc(reviewers, func(u github.User) bool { return !u.Robot })
	}
	return nil
}

// inspectOpen reads the branch and the events of an open pull request of the bot's.
func (o *observer) inspectOpen(ctx context.Context, p *pull) error {
	if o.heads[p.Branch].ID != p.Head {
		delete(o.heads, p.Branch)
	}
	head, err := cached(o.heads, p.Branch, func() (gitops.Head, error) { return o.repo.FetchBranch(ctx, o.PushURL, p.Branch) })
	if err != nil {
		return err
	}
	p.head = head
	p.Head = head.ID // GitHub's list lags behind a push
	p.adopted = o.hasOthersCommits(head)
	p.holdsDropped = o.droppedCommits(head) > 0
	history, err := o.GitHub.History(ctx, p.Number)
	p.reopened = history.Reopened
	return err
}

// analyseRevert analyses the failure behind a revert, counting the presubmit's runs on it.
func (o *observer) analyseRevert(ctx context.Context, p *pull) error {
	a, err := o.failureBehind(ctx, p)
	if a == nil {
		return err
	}
	if presubmit := a.full.Job.Presubmit; p.Open && presubmit != "" {
		o.observeRun(ctx, p, presubmit)
	}
	a, err = o.withTrials(ctx, a, p)
	if err != nil {
		p.run.state = unreadable
		return err
	}
	o.noteProblem(a.full.Err())
	p.analysis = a.public
	p.known = a.known
	p.run.setOutcome(a.public)
	return nil
}

// failureBehind returns the analysis of a revert's failure. It is nil for a
// requested revert, until an incident has that change as its best suspect.
func (o *observer) failureBehind(ctx context.Context, p *pull) (*analysis, error) {
	if p.marker.Build != "" {
		return o.latestAnalysis(ctx, p.marker, p.comments[evidenceKey].Cited)
	}
	for _, a := range o.task.Incidents {
		if accuses(a, p.suspectID()) {
			return o.analyse(ctx, a.Build.Location)
		}
	}
	return nil, nil
}

// observeRun sets p.run. If the run cannot be read, the rest of p is still acted on.
func (o *observer) observeRun(ctx context.Context, p *pull, presubmit string) {
	run, err := o.readRun(ctx, p, presubmit)
	if err != nil {
		run.state = unreadable
		o.noteProblem(fmt.Errorf("reading the presubmit of pull request %d: %w", p.Number, err))
	}
	p.run = run
}

// hasOthersCommits reports whether anyone but the bot has added or amended a commit of a branch.
func (o *observer) hasOthersCommits(head gitops.Head) bool {
	added := head.Commits[o.droppedCommits(head):]
	return o.login != "" && slices.ContainsFunc(added, func(c gitops.BranchCommit) bool {
		return c.AuthorEmail != o.email() || c.CommitterEmail != o.email()
	})
}

// droppedCommits counts a branch's commits below the bot's own. They were on the
// base when the bot committed, and a force push has dropped them from it since.
func (o *observer) droppedCommits(head gitops.Head) int {
	return max(0, slices.IndexFunc(head.Commits, func(c gitops.BranchCommit) bool { return c.AuthorEmail == o.email() }))
}

func (o *observer) email() string { return o.login + "@users.noreply.github.com" }
