package bot

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/investigate"
	"github.com/ci-analyser/ci-analyser/bot/plan"
	"github.com/ci-analyser/ci-analyser/gitops/github"
	"github.com/ci-analyser/ci-analyser/internal/inert"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/unread"
	"github.com/ci-analyser/ci-analyser/report"
)

const (
	// commandLife is how long after it was written or edited an unanswered command is still picked up.
	commandLife = 3 * day
	// repliesPerAuthor is how many replies a day one author gets, so that nobody can use up the others'.
	repliesPerAuthor = 3
)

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
	if list.Count(repliedTo, func(login string) bool { return login == c.Author }) >= repliesPerAuthor {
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
			c.Reports = append(c.Reports, o.forAnyone(a))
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
	if refusal := o.whyNotReverted(p, understood); refusal != nil {
		c.Remarks = append(c.Remarks, refusal)
		return nil
	}
	if isClosedRevert := !p.Open && !p.Merged; isClosedRevert && c.Rest == "" { // it comes back as it was
		c.Scope = p.Marker.Scope
	}
	target, err := o.targetOfCommand(ctx, p, c.Scope)
	if err != nil {
		return err
	}
	c.Target = target
	if last := target.LastAttempt(); last != nil && last.Open {
		return nil
	}
	return o.prepareAttempt(ctx, target, p.Analysis)
}

// whyNotReverted says why the revert command can do nothing on p, or returns nil.
func (o *observer) whyNotReverted(p *plan.Pull, argumentsUnderstood bool) report.Line {
	switch {
	case !argumentsUnderstood:
		return report.Say("`revert` takes only `--whole`, or `--only` and one name.")
	case p.Merged && p.Base != o.repo.Branch():
		return report.Say("The bot reverts only what was merged into %s.", report.Code(o.repo.Branch()))
	case p.Merged:
		return nil
	case !p.IsRevert():
		return report.Say("Only a merged pull request can be reverted.")
	case p.OffBranch:
		return report.Say("What this reverts is no longer on %s.", report.Code(o.repo.Branch()))
	}
	return nil
}

// targetOfCommand returns the revert of what p merged or, if p is an unmerged revert of the bot's, of what that reverts.
func (o *observer) targetOfCommand(ctx context.Context, p *plan.Pull, scope plan.Scope) (*plan.RevertTarget, error) {
	target := &plan.RevertTarget{Commits: p.Marker.Commits, Later: p.Marker.Later}
	var err error
	if p.Merged {
		target.Later = nil
		if target.Commits, err = o.landedAs(ctx, p); err != nil {
			return nil, err
		}
	}
	target.Change, _ = o.changeOnBranch(target.Commits[len(target.Commits)-1])
	if p.Merged {
		target.Change.PullRequest = p.Number
	}
	if target.Revert, err = o.revertOf(ctx, target.Commits, target.Later, scope); err != nil {
		return nil, err
	}
	return target, o.findAttempts(ctx, target)
}
