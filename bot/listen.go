package bot

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/gitops/github"
	"github.com/ci-analyser/ci-analyser/internal/inert"
	"github.com/ci-analyser/ci-analyser/prow"
	"github.com/ci-analyser/ci-analyser/report"
)

const (
	// commandLife is how long an unanswered command is still picked up.
	commandLife = 3 * day
	// maxReports is how many failed jobs one reply covers.
	maxReports = 3
)

// observeComments counts the bot's comments of the day, and finds the unanswered commands.
func (o *observer) observeComments(ctx context.Context) error {
	event, horizon := o.task.Event, o.task.Now.Add(-commandLife)
	since := horizon
	if event.Comment != 0 && !event.Created.IsZero() && event.Created.Before(since) {
		since = event.Created
	}
	comments, err := o.GitHub.RecentComments(ctx, since)
	if err != nil {
		return err
	}
	answered := map[string]bool{}
	var heard []github.Comment
	for _, c := range comments {
		m, own := o.markerOf(c)
		switch {
		case own:
			if answered[m.Key] = true; o.task.Now.Sub(c.Created) < day {
				o.s.today.comments++
			}
		case !o.task.Commands || c.OnIssue || strings.EqualFold(c.Author.Login, o.login):
		case c.ID == event.Comment:
			heard = slices.Insert(heard, 0, c)
		case c.Created.After(horizon):
			heard = append(heard, c)
		}
	}
	for _, c := range heard {
		for i, call := range parseCalls(c.Body) {
			if key := fmt.Sprintf("reply %d.%d", c.ID, i+1); !answered[key] {
				o.note(o.observeCommand(ctx, c.Number, &command{call: call, verb: verbFor(call.name), key: key, author: c.Author.Login}))
			}
		}
	}
	return nil
}

func (o *observer) observeCommand(ctx context.Context, number int, c *command) error {
	allowed, err := o.allowed(ctx, c.author)
	if err != nil {
		return err
	} else if !allowed {
		o.s.strangers = append(o.s.strangers, c.author)
		return nil
	}
	listed, err := o.GitHub.Pull(ctx, number)
	if github.Refused(err) {
		return nil // an issue
	} else if err != nil {
		return err
	}
	if c.pull, err = o.observePull(ctx, listed); err != nil {
		return err
	}
	if c.verb.gather != nil {
		if err := c.verb.gather(o, ctx, c); err != nil {
			return fmt.Errorf("preparing %s for pull request %d: %w", c.name, number, err)
		}
	}
	// Another run may have replied since the comments were listed.
	if !c.pull.has(c.key) {
		o.s.commands = append(o.s.commands, c)
	}
	return nil
}

// allowed asks GitHub last, as a bot that can only read is not told.
func (o *observer) allowed(ctx context.Context, login string) (bool, error) {
	if containsFold(o.Allow, login) {
		return true, nil
	}
	if err := o.openRepository(ctx); err != nil {
		return false, err
	}
	root, err := readOwners(ctx, o.repo.Repo, ".")
	o.note(err)
	if containsFold(root.approvers, login) {
		return true, nil
	}
	writes, known := o.writers[login]
	if !known {
		if writes, err = o.GitHub.CanWrite(ctx, login); err != nil {
			return false, err
		}
		o.writers[login] = writes
	}
	return writes, nil
}

func (o *observer) gatherReports(ctx context.Context, c *command) error {
	targets := strings.Fields(c.rest)
	if len(targets) == 0 {
		statuses, err := o.GitHub.Statuses(ctx, c.pull.Head)
		if err != nil {
			return err
		}
		for _, s := range statuses {
			if _, err := prow.ParseAddress(s.URL); err == nil && (s.State == "failure" || s.State == "error") {
				targets = append(targets, s.URL)
			}
		}
	}
	var notes []string
	switch {
	case len(targets) == 0:
		notes = append(notes, "No Prow job has failed on this pull request's head.")
	case c.rest != "":
		targets = targets[:1]
	case len(targets) > maxReports:
		targets, notes = targets[:maxReports], append(notes, fmt.Sprintf("These are the first %d of %d failed jobs.", maxReports, len(targets)))
	}
	for _, target := range targets {
		if address, err := prow.ParseAddress(target); err != nil || !slices.Contains(o.Buckets, address.Bucket) {
			notes = append(notes, "The bot reads only Prow addresses in the buckets of its configured jobs.")
		} else if a, err := o.analyse(ctx, target); err != nil {
			notes = append(notes, "A build could not be read: `"+inert.Line(strings.ReplaceAll(err.Error(), "`", "'"), 500)+"`")
		} else {
			c.reports = append(c.reports, a)
		}
	}
	if len(notes) > 0 {
		c.refusal = report.Say("%s", strings.Join(slices.Compact(notes), " "))
	}
	return ctx.Err()
}

func (o *observer) gatherRevert(ctx context.Context, c *command) error {
	if err := o.openRepository(ctx); err != nil {
		return err
	}
	p := c.pull
	// Phones and mail programs turn two hyphens into a dash.
	c.whole = strings.EqualFold(strings.TrimLeft(c.rest, "-–—"), "whole")
	switch merged := o.position(p.MergeCommit); {
	case c.rest != "" && !c.whole:
		c.refusal = report.Say("`revert` takes only `--whole`.")
	case p.Merged && merged == 0 && p.Base == o.repo.Branch():
		return fmt.Errorf("its merge, %s, is not on the branch as fetched", p.MergeCommit)
	case p.Merged && merged == 0:
		c.refusal = report.Say("The bot reverts only what was merged into %s.", report.Code(o.repo.Branch()))
	case p.Merged:
		var err error
		if c.commits, err = o.landedAs(ctx, p, merged); err != nil {
			return err
		}
	case p.own():
		c.commits, c.whole = p.marker.Commits, c.whole || p.marker.Whole && !p.Open
	default:
		c.refusal = report.Say("Only a merged pull request can be reverted.")
	}
	if c.refusal != nil {
		return nil
	}
	if c.change = o.mainline[o.position(newest(c.commits))-1]; p.Merged {
		c.change.PullRequest = p.Number
	}
	var err error
	if c.revert, err = o.revert(ctx, c.commits, c.whole); err != nil {
		return err
	}
	return o.observePrecedent(ctx, c.change, c.revert.Restored, true)
}

// landedAs returns the commits that a pull request put on the branch, ending at a
// position. There are several only after a rebase, which keeps their subjects.
func (o *observer) landedAs(ctx context.Context, p *pull, position int) ([]string, error) {
	var commits []string
	if o.mainline[position-1].PullRequest == 0 {
		subjects, err := o.GitHub.Subjects(ctx, p.Number)
		if err != nil {
			return nil, err
		}
		for i, commit := range o.mainline[max(0, position-len(subjects)):position] {
			if commit.Title == subjects[i] {
				commits = append(commits, commit.ID)
			}
		}
		if len(commits) == len(subjects) && len(commits) > 0 {
			return commits, nil
		}
	}
	return []string{p.MergeCommit}, nil
}
