package bot

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/gitops/github"
	"github.com/ci-analyser/ci-analyser/internal/inert"
	"github.com/ci-analyser/ci-analyser/report"
)

const (
	// commandLife is how long after it was written or edited an unanswered command is still picked up.
	commandLife = 3 * day
	// repliesPerAuthor is how many replies a day one author gets, so that nobody can use up the others'.
	repliesPerAuthor = 3
)

// listComments reads the repository's recent comments. After the first round it reads only what has changed.
func (o *observer) listComments(ctx context.Context) error {
	since := o.commentHorizon()
	for _, c := range o.comments {
		if c.Updated.After(since) {
			since = c.Updated
		}
	}
	changed, err := o.GitHub.RecentComments(ctx, since)
	for _, c := range changed {
		if i := slices.IndexFunc(o.comments, func(old github.Comment) bool { return old.ID == c.ID }); i >= 0 {
			o.comments[i] = c
		} else {
			o.comments = append(o.comments, c)
		}
	}
	return err
}

// commentHorizon returns the time of the oldest comment that the task needs.
func (o *observer) commentHorizon() time.Time {
	horizon := o.task.Now.Add(-commandLife)
	if o.OpenReverts && (o.task.Sweep || len(o.task.Incidents) > 0) {
		horizon = o.task.Now.Add(-culpritFollowUp)
	}
	if updated := o.task.Event.Updated; !updated.IsZero() && updated.Before(horizon) {
		return updated
	}
	return horizon
}

// observeCommands adds the unanswered commands to the state, those of the task's event first.
func (o *observer) observeCommands(ctx context.Context) {
	if !o.task.Commands {
		return
	}
	answered := map[string]bool{}
	var candidates []github.Comment
	for _, c := range o.comments {
		m, own := o.markerOf(c)
		switch {
		case own:
			answered[m.Key] = true
		case c.OnIssue || strings.EqualFold(c.Author.Login, o.login):
		case c.ID == o.task.Event.Comment:
			candidates = slices.Insert(candidates, 0, c)
		case o.task.Now.Sub(c.Updated) < commandLife:
			candidates = append(candidates, c)
		}
	}
	for _, comment := range candidates {
		for i, call := range parseCalls(comment.Body) {
			c := newCommand(comment, i, call)
			if !c.isAnswered(func(key string) bool { return answered[key] }) {
				o.noteProblem(o.observeCommand(ctx, comment.Number, c))
			}
		}
	}
}

func (o *observer) observeCommand(ctx context.Context, number int, c *command) error {
	isMaintainer, err := o.mayCommand(ctx, c.author)
	if err != nil {
		return err
	}
	if !isMaintainer {
		if why := o.whyNotAnswered(number, c); why != "" {
			if !slices.Contains(o.state.ignored, why) {
				o.state.ignored = append(o.state.ignored, why)
			}
			return nil
		}
		c.byAuthor = true
	}
	c.pull, err = o.lookUp(ctx, number)
	// The reply may be older than the comments that were listed, or newer.
	if err != nil || c.pull == nil || c.isAnswered(c.pull.hasComment) {
		return err
	}
	if c.verb.observe != nil {
		if err := c.verb.observe(o, ctx, c); err != nil {
			return fmt.Errorf("preparing %s for pull request %d: %w", c.name, number, err)
		}
	}
	o.state.commands = append(o.state.commands, c)
	return nil
}

// lookUp returns a pull request, inspected. It is nil if the number is an issue's.
func (o *observer) lookUp(ctx context.Context, number int) (*pull, error) {
	p := o.tracked(number)
	if p == nil {
		listed, err := o.GitHub.Pull(ctx, number)
		if github.Refused(err) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		p = o.track(listed)
	}
	return p, o.inspect(ctx, p)
}

// mayCommand reports whether a person may give any command. It asks GitHub last,
// as a bot that can only read is not told.
func (o *observer) mayCommand(ctx context.Context, login string) (bool, error) {
	if containsFold(o.Allow, login) {
		return true, nil
	}
	if err := o.openRepository(ctx); err != nil {
		return false, err
	}
	root, err := readOwners(ctx, o.repo.Repo, ".")
	o.noteProblem(err)
	if containsFold(root.approvers, login) {
		return true, nil
	}
	return cached(o.canWrite, login, func() (bool, error) { return o.GitHub.CanWrite(ctx, login) })
}

// whyNotAnswered says why a command from someone who is no maintainer gets no reply.
// It returns "" for an author's bare analyse, within the authors' budget. That is
// checked here as well as in the plan, so that no build is read for a reply that would be held.
func (o *observer) whyNotAnswered(number int, c *command) string {
	p := o.tracked(number)
	isAuthor := p != nil && strings.EqualFold(p.Author, c.author)
	if !isAuthor || !c.verb.openToAuthor || c.rest != "" {
		return fmt.Sprintf("the commands of %s, who is not known to be an approver or a writer, and is not in allow", c.author)
	}
	var repliedTo []string // today, and in this round
	for _, comment := range o.comments {
		if m, own := o.markerOf(comment); own && m.Kind == authorReply && o.task.Now.Sub(comment.Created) < day {
			repliedTo = append(repliedTo, m.RequestedBy)
		}
	}
	for _, other := range o.state.commands {
		if other.byAuthor {
			repliedTo = append(repliedTo, other.author)
		}
	}
	if len(repliedTo) >= o.Limits.AuthorRepliesPerDay {
		return fmt.Sprintf("%s's analyse in #%d, since the limit author_replies_per_day is reached", c.author, number)
	}
	if own := slices.DeleteFunc(repliedTo, func(login string) bool { return login != c.author }); len(own) >= repliesPerAuthor {
		return fmt.Sprintf("%s's analyse in #%d, since one author gets %d replies a day", c.author, number, repliesPerAuthor)
	}
	return ""
}

// observeAnalyse analyses the build that the command names, or else the pull request's failed ones.
func (o *observer) observeAnalyse(ctx context.Context, c *command) error {
	targets, err := o.targetsOfAnalyse(ctx, c)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(targets, func(target string) bool { return !o.mayRead(target) }) {
		c.remarks = append(c.remarks, report.Say("The bot reads only Prow addresses in the buckets of its configured jobs."))
	}
	for _, target := range targets {
		if !o.mayRead(target) {
			continue
		}
		a, err := o.analyse(ctx, target)
		switch {
		case err != nil && c.byAuthor: // the error may name what is private
			c.remarks = append(c.remarks, report.Say("%s could not be read.", report.Link("A build", target)))
		case err != nil:
			c.remarks = append(c.remarks, report.Say("A build could not be read: %s", report.Code(inert.Line(err.Error(), 500))))
		case c.byAuthor:
			c.reports = append(c.reports, PointToRevert(a.full.WithoutPrivate(), o.revertSummaries()))
		default:
			c.reports = append(c.reports, PointToRevert(a.public, o.revertSummaries()))
		}
	}
	return ctx.Err()
}

func (o *observer) targetsOfAnalyse(ctx context.Context, c *command) ([]string, error) {
	if words := strings.Fields(c.rest); len(words) > 0 {
		return words[:1], nil
	}
	targets, err := FailedPresubmits(ctx, o.GitHub, c.pull.Head)
	switch {
	case len(targets) == 0:
		c.remarks = append(c.remarks, report.Say("No Prow job has failed on this pull request's head."))
	case len(targets) > maxFailedJobs:
		c.remarks = append(c.remarks, report.Say("These are the first %s of %s failed jobs.", maxFailedJobs, len(targets)))
		targets = targets[:maxFailedJobs]
	}
	return targets, err
}

// observeRevert finds what the command asks to revert, or sets the reason why there is nothing.
func (o *observer) observeRevert(ctx context.Context, c *command) error {
	if err := o.openRepository(ctx); err != nil {
		return err
	}
	// Phones and mail programs turn two hyphens into a dash.
	c.whole = strings.EqualFold(strings.TrimLeft(c.rest, "-–—"), "whole")
	p := c.pull
	var commits []string
	var refusal report.Line
	var err error
	switch {
	case c.rest != "" && !c.whole:
		refusal = report.Say("`revert` takes only `--whole`.")
	case p.Merged && p.Base != o.repo.Branch():
		refusal = report.Say("The bot reverts only what was merged into %s.", report.Code(o.repo.Branch()))
	case p.Merged:
		commits, err = o.landedAs(ctx, p)
	case !p.isRevert():
		refusal = report.Say("Only a merged pull request can be reverted.")
	case p.offBranch:
		refusal = report.Say("What this reverts is no longer on %s.", report.Code(o.repo.Branch()))
	default:
		commits = p.marker.Commits
		c.whole = c.whole || (p.marker.Whole && !p.Open) // a closed one comes back as it was
	}
	if refusal != nil {
		c.remarks = append(c.remarks, refusal)
	}
	if err != nil || refusal != nil {
		return err
	}

	target := &revertTarget{commits: commits}
	target.change, _ = o.changeOnBranch(newest(commits))
	if p.Merged {
		target.change.PullRequest = p.Number
	}
	if target.revert, err = o.revertOf(ctx, commits, c.whole); err != nil {
		return err
	}
	if err := o.findAttempts(ctx, target); err != nil {
		return err
	}
	c.target = target
	if last := target.lastAttempt(); last != nil && last.Open {
		return nil
	}
	return o.prepareAttempt(ctx, target)
}

// landedAs returns the commits that a merged pull request put on the branch. There
// are several only after a rebase, which keeps their subjects.
func (o *observer) landedAs(ctx context.Context, p *pull) ([]string, error) {
	position := o.mainline.Position(p.MergeCommit)
	if position == 0 {
		return nil, fmt.Errorf("its merge, %s, is not on the branch as fetched", p.MergeCommit)
	}
	single := []string{p.MergeCommit}
	if o.mainline.Commit(position).PullRequest != 0 { // a merge or a squash names its pull request
		return single, nil
	}
	subjects, err := o.GitHub.Subjects(ctx, p.Number)
	if err != nil || len(subjects) == 0 || len(subjects) > position {
		return single, err
	}
	rebased := o.mainline[position-len(subjects) : position]
	for i, commit := range rebased {
		if commit.Title != subjects[i] {
			return single, nil
		}
	}
	return commitIDs(rebased), nil
}
