package bot

import (
	"context"
	"fmt"
	"slices"

	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/gitops/github"
)

// observePull returns a pull request with its conversation and, if it is the bot's, all that bears on it.
func (o *observer) observePull(ctx context.Context, listed github.Pull) (*pull, error) {
	if p, known := o.pulls[listed.Number]; known {
		return p, nil
	}
	p := o.recognise(listed)
	err := o.readConversation(ctx, p)
	if err == nil && p.own() {
		err = o.inspect(ctx, p)
	}
	if err != nil {
		return nil, fmt.Errorf("reading pull request %d: %w", p.Number, err)
	}
	o.pulls[p.Number] = p
	return p, nil
}

func (o *observer) readConversation(ctx context.Context, p *pull) error {
	comments, err := o.GitHub.Comments(ctx, p.Number)
	p.said = map[string]marker{}
	for _, c := range slices.Backward(comments) {
		if m, ok := o.markerOf(c); ok {
			p.said[m.Key] = m
		} else if !c.Author.Robot && c.Author.Login != p.Author {
			p.answered = true
		}
	}
	return err
}

// markerOf returns a comment's marker, if the bot wrote it. Anyone can paste one.
func (o *observer) markerOf(c github.Comment) (marker, bool) {
	m, ok := readMarker(c.Body)
	return m, ok && o.isBot(c.Author.Login)
}

func (o *observer) inspect(ctx context.Context, p *pull) error {
	if p.Merged && p.has(outcomeKey) {
		return nil
	}
	if err := o.openRepository(ctx); err != nil {
		return err
	}
	position := o.position(newest(p.marker.Commits))
	if position == 0 || p.Base != o.repo.Branch() {
		p.marker = marker{} // it is about another branch, and another configuration's to look after
		return nil
	}
	p.change = o.mainline[position-1]
	var err error
	if p.analysis, err = o.analysisOf(ctx, p); err != nil {
		o.note(fmt.Errorf("reading the builds behind pull request %d: %w", p.Number, err))
	}
	if !p.Open {
		p.position = o.position(p.MergeCommit)
		return nil
	}
	if p.head, err = o.repo.FetchBranch(ctx, o.PushURL, p.Branch); err != nil {
		return err
	}
	p.Head, p.position, p.adopted = p.head.ID, o.position(p.head.Base), o.adopted(p.head)
	if p.revert, err = o.revert(ctx, p.marker.Commits, p.marker.Whole); err != nil {
		return err
	}
	history, err := o.GitHub.History(ctx, p.Number)
	if err != nil {
		return err
	}
	p.reopened = history.Reopened
	if p.Draft && !p.answered {
		reviewers, err := o.GitHub.Reviewers(ctx, p.Number)
		if err != nil {
			return err
		}
		p.answered = slices.ContainsFunc(reviewers, func(u github.User) bool { return !u.Robot })
	}
	if p.trial, err = o.trialOf(ctx, p); err != nil {
		p.trial.outcome = unreadable
		o.note(fmt.Errorf("reading the presubmit of pull request %d: %w", p.Number, err))
	}
	return nil
}

// adopted reports whether anyone but the bot has written or amended a commit of a branch.
func (o *observer) adopted(head gitops.Head) bool {
	return o.login != "" && slices.ContainsFunc(head.Commits, func(c gitops.BranchCommit) bool {
		return c.AuthorEmail != o.email() || c.CommitterEmail != o.email()
	})
}

func (o *observer) email() string { return o.login + "@users.noreply.github.com" }

func (o *observer) revert(ctx context.Context, commits []string, whole bool) (gitops.Revert, error) {
	if whole {
		return o.repo.RevertWhole(ctx, o.repo.Tip(), commits...)
	}
	return o.repo.Revert(ctx, o.repo.Tip(), commits...)
}
