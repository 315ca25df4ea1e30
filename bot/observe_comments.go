package bot

import (
	"context"
	"slices"
	"time"

	"github.com/ci-analyser/ci-analyser/bot/plan"
	"github.com/ci-analyser/ci-analyser/gitops/github"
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

func (o *observer) readConversation(ctx context.Context, p *plan.Pull) error {
	comments, err := o.GitHub.Comments(ctx, p.Number)
	p.Comments = map[string]plan.OwnComment{}
	for _, c := range slices.Backward(comments) { // of two with one key, the older counts
		if m, own := o.markerOf(c); own {
			p.Comments[m.Key] = plan.OwnComment{Marker: m, Created: c.Created}
			continue
		}
		p.OthersComments = append(p.OthersComments, c)
		p.Discussed = p.Discussed || (!c.Author.Robot && c.Author.Login != p.Author)
	}
	return err
}

// hasLatelyCommented reports whether the repository's recent comments hold the bot's on p with a key.
func (o *observer) hasLatelyCommented(p *plan.Pull, key string) bool {
	return slices.ContainsFunc(o.comments, func(c github.Comment) bool {
		m, own := o.markerOf(c)
		return own && c.Number == p.Number && m.Key == key
	})
}

// markerOf returns a comment's marker, if the bot wrote it. Anyone can paste one.
func (o *observer) markerOf(c github.Comment) (plan.Marker, bool) {
	if !o.isBot(c.Author.Login) {
		return plan.Marker{}, false
	}
	return plan.ReadMarker(c.Body)
}
