package bot

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser/investigate"
	"github.com/ci-analyser/ci-analyser/bot/plan"
	"github.com/ci-analyser/ci-analyser/gitops/github"
	"github.com/ci-analyser/ci-analyser/internal/inert"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
	"github.com/ci-analyser/ci-analyser/internal/unread"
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
		if m, own := o.markerOf(c); own {
			o.Investigator.Learn(m.Diagnosis)
		}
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
		for _, c := range plan.CommandsIn(comment) {
			if c.IsAnswered(func(key string) bool { return answered[key] }) {
				continue
			}
			err := o.observeCommand(ctx, comment.Number, c)
			o.noteProblem(err)
			if p := o.tracked(comment.Number); p != nil && err != nil {
				p.HalfSeen = true // the command may be to close it
			}
		}
	}
}

func (o *observer) observeCommand(ctx context.Context, number int, c *plan.Command) error {
	isMaintainer, err := o.mayCommand(ctx, c.Author)
	if err != nil {
		return err
	}
	if !isMaintainer {
		if why := o.whyNotAnswered(number, c); why != "" {
			o.ignore(why)
			return nil
		}
		c.ByAuthor = true
	}
	c.Pull, err = o.lookUp(ctx, number)
	// The reply may be older than the comments that were listed, or newer.
	if err != nil || c.Pull == nil || c.IsAnswered(c.Pull.HasComment) {
		return err
	}
	switch c.Name {
	case "analyse":
		err = o.observeAnalyse(ctx, c)
	case "recheck":
		err = o.observeRecheck(ctx, c)
	case "revert":
		err = o.observeRevert(ctx, c)
	}
	if err != nil {
		return fmt.Errorf("preparing %s for pull request %d: %w", c.Name, number, err)
	}
	o.state.Commands = append(o.state.Commands, c)
	return nil
}

// lookUp returns a pull request, inspected. It is nil if the number is an issue's.
func (o *observer) lookUp(ctx context.Context, number int) (*plan.Pull, error) {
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
	if list.ContainsFold(o.Allow, login) {
		return true, nil
	}
	if err := o.openRepository(ctx); err != nil {
		return false, err
	}
	root, err := readOwners(ctx, o.repo.Repo, ".")
	if unread.Classify(err) == unread.Unavailable {
		return false, err
	}
	o.noteProblem(err)
	if list.ContainsFold(root.approvers, login) {
		return true, nil
	}
	return cached(o.canWrite, login, func() (bool, error) { return o.GitHub.CanWrite(ctx, login) })
}

// whyNotAnswered says why a command from someone who is no maintainer gets no reply.
// It returns "" for an author's bare analyse, within the authors' budget. That is
// checked here as well as in the plan, so that no build is read for a reply that would be held.
func (o *observer) whyNotAnswered(number int, c *plan.Command) string {
	p := o.tracked(number)
	isAuthor := p != nil && strings.EqualFold(p.Author, c.Author)
	if !isAuthor || !c.IsOpenToAuthor() {
		return fmt.Sprintf("the commands of %s, who is not known to be an approver or a writer, and is not in allow", c.Author)
	}
	var repliedTo []string // today, and in this round
	for _, comment := range o.comments {
		if m, own := o.markerOf(comment); own && m.Kind == plan.AuthorReply && o.task.Now.Sub(comment.Created) < day {
			repliedTo = append(repliedTo, m.RequestedBy)
		}
	}
	for _, other := range o.state.Commands {
		if other.ByAuthor {
			repliedTo = append(repliedTo, other.Author)
		}
	}
	if len(repliedTo) >= o.Limits.AuthorRepliesPerDay {
		return fmt.Sprintf("%s's analyse in #%d, since the limit author_replies_per_day is reached", c.Author, number)
	}
	if own := slices.DeleteFunc(repliedTo, func(login string) bool { return login != c.Author }); len(own) >= repliesPerAuthor {
		return fmt.Sprintf("%s's analyse in #%d, since one author gets %d replies a day", c.Author, number, repliesPerAuthor)
	}
	return ""
}

// observeAnalyse analyses the build that the command names, or else the pull request's failed ones.
func (o *observer) observeAnalyse(ctx context.Context, c *plan.Command) error {
	targets, err := o.targetsOfAnalyse(ctx, c)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(targets, func(target string) bool { return !o.mayRead(target) }) {
		c.Remarks = append(c.Remarks, report.Say("The bot reads only Prow addresses in the buckets of its configured jobs."))
	}
	for _, target := range targets {
		if !o.mayRead(target) {
			continue
		}
		a, err := o.analyse(ctx, target, "")
		switch {
		case err != nil && unread.Classify(err) != unread.Gone:
			return err
		case err != nil && c.ByAuthor: // the error may name what is private
			c.Remarks = append(c.Remarks, report.Say("%s could not be read.", report.Link("A build", target)))
		case err != nil:
			c.Remarks = append(c.Remarks, report.Say("A build could not be read: %s", report.Code(inert.Line(err.Error(), 500))))
		case c.ByAuthor:
			c.Reports = append(c.Reports, PointToRevert(privacy.For(o.Analyser.Privacy.Strict(), privacy.GitHub, a.full), o.revertSummaries()))
		default:
			a = o.diagnose(ctx, a, investigate.Request{})
			c.Reports = append(c.Reports, PointToRevert(a.public, o.revertSummaries()))
		}
	}
	return ctx.Err()
}

func (o *observer) targetsOfAnalyse(ctx context.Context, c *plan.Command) ([]string, error) {
	if words := strings.Fields(c.Rest); len(words) > 0 {
		return words[:1], nil
	}
	targets, err := FailedPresubmits(ctx, o.GitHub, c.Pull.Head)
	switch {
	case len(targets) == 0:
		c.Remarks = append(c.Remarks, report.Say("No Prow job has failed on this pull request's head."))
	case len(targets) > maxFailedJobs:
		c.Remarks = append(c.Remarks, report.Say("These are the first %s of %s failed jobs.", maxFailedJobs, len(targets)))
		targets = targets[:maxFailedJobs]
	}
	return targets, err
}

// observeRevert finds what the command asks to revert, or sets the reason why there is nothing.
func (o *observer) observeRevert(ctx context.Context, c *plan.Command) error {
	if err := o.openRepository(ctx); err != nil {
		return err
	}
	scope, understood := plan.ParseScope(c.Rest)
	c.Scope = scope
	p := c.Pull
	var commits, later []string
	var refusal report.Line
	var err error
	switch {
	case !understood:
		refusal = report.Say("`revert` takes only `--whole`, or `--only` and one name.")
	case p.Merged && p.Base != o.repo.Branch():
		refusal = report.Say("The bot reverts only what was merged into %s.", report.Code(o.repo.Branch()))
	case p.Merged:
		commits, err = o.landedAs(ctx, p)
	case !p.IsRevert():
		refusal = report.Say("Only a merged pull request can be reverted.")
	case p.OffBranch:
		refusal = report.Say("What this reverts is no longer on %s.", report.Code(o.repo.Branch()))
	default:
		commits, later = p.Marker.Commits, p.Marker.Later
		if c.Rest == "" && !p.Open { // a closed one comes back as it was
			c.Scope = p.Marker.Scope
		}
	}
	if refusal != nil {
		c.Remarks = append(c.Remarks, refusal)
	}
	if err != nil || refusal != nil {
		return err
	}

	target := &plan.RevertTarget{Commits: commits, Later: later}
	target.Change, _ = o.changeOnBranch(commits[len(commits)-1])
	if p.Merged {
		target.Change.PullRequest = p.Number
	}
	if target.Revert, err = o.revertOf(ctx, commits, later, c.Scope); err != nil {
		return err
	}
	if err := o.findAttempts(ctx, target); err != nil {
		return err
	}
	c.Target = target
	if last := target.LastAttempt(); last != nil && last.Open {
		return nil
	}
	return o.prepareAttempt(ctx, target, p.Analysis)
}

// landedAs returns the commits that a merged pull request put on the branch. There
// are several only after a rebase, which keeps their subjects.
func (o *observer) landedAs(ctx context.Context, p *plan.Pull) ([]string, error) {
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
	var commits []string
	for i, commit := range rebased {
		if commit.Title != subjects[i] {
			return single, nil
		}
		commits = append(commits, commit.ID)
	}
	return commits, nil
}
