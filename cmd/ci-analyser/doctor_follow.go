package main

import (
	"context"

	"github.com/ci-analyser/ci-analyser/bot"
	"github.com/ci-analyser/ci-analyser/bot/plan"
	"github.com/ci-analyser/ci-analyser/internal/prose"
	"github.com/ci-analyser/ci-analyser/report"
)

// checkTracker checks the tracker's credentials, and that a ticket would be accepted.
func (c *cli) checkTracker(ctx context.Context) []report.CheckResult {
	tracker, err := c.Tracker(ctx)
	if tracker == nil && err == nil {
		return nil
	}
	var tickets plan.Tickets
	if err == nil {
		tickets, err = bot.ListTickets(ctx, tracker)
	}
	if err == nil {
		err = tracker.Check(ctx)
	}
	if err != nil {
		return []report.CheckResult{broken("tickets", err.Error(), "Follow Tickets in docs/deploying.md, or remove tickets.")}
	}
	return []report.CheckResult{fine("tickets", "the tracker answers, and holds "+prose.Count(len(tickets), "ticket")+" of the bot's")}
}

// checkSlack checks that the bot can read its channel. Slack shows the right to post only by a post.
func (c *cli) checkSlack(ctx context.Context) []report.CheckResult {
	channel, err := c.Slack(ctx)
	if channel == nil && err == nil {
		return nil
	}
	if err == nil {
		_, err = channel.Threads(ctx, c.now)
	}
	if err != nil {
		return []report.CheckResult{broken("slack", err.Error(), "Follow Slack in docs/deploying.md, or remove slack.")}
	}
	return []report.CheckResult{fine("slack", "the bot can read "+c.Config.Slack.Channel+"; it also needs the scope chat:write")}
}
