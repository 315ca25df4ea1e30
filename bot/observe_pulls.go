package bot

import (
	"context"
	"fmt"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/bot/plan"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/gitops/github"
)

// observeOwnPulls adds the bot's open and merged pull requests that the task covers to the state.
func (o *observer) observeOwnPulls(ctx context.Context) {
	for _, p := range o.pulls {
		isLive := p.Open || (p.Merged && p.IsRevert())
		if !p.IsOwn() || !isLive || !o.taskCovers(p) {
			continue
		}
		if err := o.inspect(ctx, p); err != nil {
			p.HalfSeen = true
			o.noteProblem(err)
		}
		if p.IsOwn() {
			o.state.Pulls = append(o.state.Pulls, p)
		}
	}
}

// taskCovers reports whether the task extends to one of the bot's pull requests.
func (o *observer) taskCovers(p *plan.Pull) bool {
	if o.task.Sweep || slices.ContainsFunc(o.state.Commands, func(c *plan.Command) bool { return c.Pull == p }) {
		return true
	}
	return slices.ContainsFunc(o.task.Incidents, func(a *analyser.Analysis) bool {
		return p.Marker.BearsOn(a) || (p.IsRevert() && plan.Accuses(a, p.SuspectID()))
	})
}

// inspect reads a pull request's comments and, if it is the bot's, all else that bears on it.
func (o *observer) inspect(ctx context.Context, p *plan.Pull) error {
	if o.inspected[p.Number] {
		return nil
	}
	err := o.readConversation(ctx, p)
	if err == nil && p.IsOwn() {
		err = o.inspectOwn(ctx, p)
	}
	if err != nil {
		return fmt.Errorf("reading pull request %d: %w", p.Number, err)
	}
	o.inspected[p.Number] = true
	return nil
}

func (o *observer) inspectOwn(ctx context.Context, p *plan.Pull) error {
	if err := o.openRepository(ctx); err != nil {
		return err
	}
	switch {
	case p.Base != o.repo.Branch():
		p.Marker = plan.Marker{} // another configuration looks after that branch
		return nil
	case p.IsExperiment():
		return o.inspectExperiment(ctx, p)
	}
	return o.inspectRevert(ctx, p)
}

func (o *observer) inspectRevert(ctx context.Context, p *plan.Pull) error {
	change, onBranch := o.changeOnBranch(p.Marker.Change())
	if !onBranch && p.Created.After(o.task.Now) {
		p.Marker = plan.Marker{} // another run has just opened it, from a newer fetch than this one's
		return nil
	}
	p.Change = change
	p.OffBranch = !onBranch
	var err error
	switch {
	case p.Open:
		err = o.inspectOpenRevert(ctx, p)
	case p.Merged:
		p.MergePosition = o.mainline.Position(p.MergeCommit)
		p.PutBack, err = o.findPutBack(ctx, p)
	}
	needsAnalysis := !p.OffBranch && !p.HasComment(plan.OutcomeKey)
	if err == nil && needsAnalysis {
		if err := o.analyseRevert(ctx, p); err != nil {
			o.noteUnread(p, "the builds behind", err)
		}
	}
	return err
}

func (o *observer) inspectOpenRevert(ctx context.Context, p *plan.Pull) error {
	err := o.inspectOpen(ctx, p)
	if err != nil || p.OffBranch {
		return err
	}
	if p.Revert, err = o.revertOf(ctx, p.Marker.Commits, p.Marker.Later, p.Marker.Scope); err != nil {
		return err
	}
	if p.Fixes, err = o.openFixes(ctx, p.Change, p.Revert, p.Marker.Fixes); err != nil {
		return err
	}
	if p.Draft && !p.Discussed {
		reviewers, err := o.GitHub.Reviewers(ctx, p.Number)
		if err != nil {
			return err
		}
		p.Discussed = slices.ContainsFunc(reviewers, func(u github.User) bool { return !u.Robot })
	}
	return nil
}

// inspectOpen reads the branch and the events of an open pull request of the bot's.
func (o *observer) inspectOpen(ctx context.Context, p *plan.Pull) error {
	if o.heads[p.Branch].ID != p.Head {
		delete(o.heads, p.Branch)
	}
	head, err := cached(o.heads, p.Branch, func() (gitops.Head, error) { return o.repo.FetchBranch(ctx, o.PushURL, p.Branch) })
	if err != nil {
		return err
	}
	p.Pushed = head
	p.Head = head.ID // GitHub's list lags behind a push
	p.Adopted = o.hasOthersCommits(head)
	p.HoldsDropped = o.droppedCommits(head) > 0
	history, err := o.GitHub.History(ctx, p.Number)
	p.Reopened = history.Reopened
	return err
}

// analyseRevert analyses the failure behind a revert, counting the presubmit's runs on it.
func (o *observer) analyseRevert(ctx context.Context, p *plan.Pull) error {
	a, err := o.failureBehind(ctx, p)
	if a == nil {
		return err
	}
	if presubmit := a.full.Job.Presubmit; p.Open && presubmit != "" {
		o.observeRun(ctx, p, presubmit)
	}
	a, err = o.withTrials(ctx, a, p)
	if err != nil {
		return err
	}
	p.Analysis = a.public
	p.Known = a.known
	setOutcome(&p.Run, a.public)
	return nil
}

// failureBehind returns the analysis of a revert's failure. It is nil for a
// requested revert, until an incident has that change as its best suspect.
func (o *observer) failureBehind(ctx context.Context, p *plan.Pull) (*analysis, error) {
	if p.Marker.Build != "" {
		return o.latestAnalysis(ctx, p.Marker, p.CitedLater())
	}
	for _, a := range o.task.Incidents {
		if plan.Accuses(a, p.SuspectID()) {
			return o.analyses[keyOf(a)], nil
		}
	}
	return nil, nil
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
