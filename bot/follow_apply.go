package bot

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ci-analyser/ci-analyser/bot/plan"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/slack"
	"github.com/ci-analyser/ci-analyser/tracker"
)

// write makes one write. If that creates a ticket or a thread, it returns the address.
func (r *followRun) write(ctx context.Context, w plan.Write) (url string, err error) {
	switch w := w.(type) {
	case plan.CreateTicket:
		return r.createTicket(ctx, w)
	case plan.EditTicket:
		return "", r.editTicket(ctx, w)
	case plan.CommentOnTicket:
		return "", r.commentOnTicket(ctx, w)
	case plan.SetTicketOpen:
		return "", r.setTicketOpen(ctx, w)
	case plan.StartThread:
		return r.startThread(ctx, w)
	case plan.EditThread:
		return "", r.editThread(ctx, w)
	case plan.ReplyInThread:
		return "", r.replyInThread(ctx, w)
	}
	return "", fmt.Errorf("%T is not a known write", w)
}

// createOne sees to it that there is one of something, and returns that. find lists those that exist,
// oldest first. If two runs have both looked before either wrote, the newer one is removed.
func createOne[T any](find func() ([]T, error), create func() error, remove func(T) error) (oldest T, err error) {
	var found []T
	wrote := false
	exists := func() (done bool, err error) {
		found, err = find()
		return len(found) > 0, err
	}
	err = ensure(exists, func() error {
		wrote = true
		return create()
	})
	if err == nil && wrote {
		_, err = exists()
	}
	for i, item := range found {
		if i == 0 {
			oldest = item
		} else if wrote {
			err = errors.Join(err, remove(item))
		}
	}
	return oldest, err
}

func (r *followRun) createTicket(ctx context.Context, w plan.CreateTicket) (url string, err error) {
	var created []tracker.Ticket // which the lists may lack for a while
	var failure error
	ticket, err := createOne(func() ([]plan.Ticket, error) {
		listed, listErr := r.Tracker.Tickets(ctx)
		latest, latestErr := r.Tracker.Latest(ctx)
		all := plan.ReadTickets(slices.Concat(listed, latest, created))
		return list.Where(all, func(t plan.Ticket) bool { return t.Memory.SharesFailure(w.Description.Marker) }), errors.Join(listErr, latestErr)
	}, func() error {
		// A ticket cannot be deleted, and one whose answer was lost may yet appear. So a run tries only once.
		if failure != nil {
			return failure
		}
		var t tracker.Ticket
		if t, failure = r.Tracker.Create(ctx, w.Title, w.Description.ForTracker()); failure == nil {
			t.Marker = w.Description.Marker.String()
			created = append(created, t)
		}
		return failure
	}, func(duplicate plan.Ticket) error {
		return errors.Join(r.commentOnTicket(ctx, duplicate.DuplicateComment()), r.setTicketOpen(ctx, plan.SetTicketOpen{Key: duplicate.Key}))
	})
	if ticket.Key != "" {
		r.tickets = append(r.tickets, ticket)
	}
	if wasThereBefore := err == nil && failure == nil && created == nil; wasThereBefore {
		return ticket.URL, errChanged
	}
	return ticket.URL, err
}

func (r *followRun) editTicket(ctx context.Context, w plan.EditTicket) error {
	text := w.Description.ForTracker()
	return ensure(func() (bool, error) {
		t, err := r.Tracker.Ticket(ctx, w.Key)
		stored, _ := plan.ReadMarker(t.Marker)
		return stored.String() == text.Marker, err
	}, func() error { return r.Tracker.Edit(ctx, w.Key, text) })
}

func (r *followRun) setTicketOpen(ctx context.Context, w plan.SetTicketOpen) error {
	return ensure(func() (bool, error) {
		t, err := r.Tracker.Ticket(ctx, w.Key)
		if overrulesPerson := w.Open && t.NotPlanned || !w.Open && t.Open && t.Assigned; overrulesPerson {
			return false, errChanged
		}
		return err == nil && t.Open == w.Open, err
	}, func() error { return r.Tracker.SetOpen(ctx, w.Key, w.Open) })
}

// hasKeyOf reports whether a stored marker has the same key as a text's.
func hasKeyOf(text plan.MarkedText, stored string) bool {
	m, ok := plan.ReadMarker(stored)
	return ok && m.Key == text.Marker.Key
}

func (r *followRun) commentOnTicket(ctx context.Context, w plan.CommentOnTicket) error {
	_, err := createOne(func() ([]tracker.Comment, error) {
		comments, err := r.Tracker.Comments(ctx, w.Key)
		return list.Where(comments, func(c tracker.Comment) bool { return hasKeyOf(w.Comment, c.Marker) }), err
	}, func() error {
		return r.Tracker.Comment(ctx, w.Key, w.Comment.ForTracker())
	}, func(duplicate tracker.Comment) error {
		return r.Tracker.DeleteComment(ctx, w.Key, duplicate.ID)
	})
	return err
}

func (r *followRun) startThread(ctx context.Context, w plan.StartThread) (url string, err error) {
	thread, err := createOne(func() ([]plan.Thread, error) {
		threads, err := r.listThreads(ctx)
		return list.Where(threads, func(t plan.Thread) bool { return t.Memory.SharesFailure(w.Message.Marker) }), err
	}, func() error {
		return r.Slack.Post(ctx, w.Message.ForSlack())
	}, func(duplicate plan.Thread) error {
		return r.Slack.Delete(ctx, duplicate.ID)
	})
	if thread.ID != "" {
		r.threads = append(r.threads, thread)
	}
	return thread.URL, err
}

func (r *followRun) editThread(ctx context.Context, w plan.EditThread) error {
	post := w.Message.ForSlack()
	// An edit notifies nobody, so it is cheaper to repeat it than to search the channel for its effect.
	err := ensure(func() (bool, error) { return false, nil }, func() error { return r.Slack.Update(ctx, w.Thread, post) })
	if errors.Is(err, slack.ErrTooOldToEdit) {
		return nil // the replies still tell the news
	}
	return err
}

func (r *followRun) replyInThread(ctx context.Context, w plan.ReplyInThread) error {
	post := w.Reply.ForSlack()
	post.Thread = w.Thread
	post.Broadcast = w.Broadcast
	_, err := createOne(func() ([]slack.Message, error) {
		replies, err := r.Slack.Replies(ctx, w.Thread)
		return list.Where(replies, func(m slack.Message) bool { return hasKeyOf(w.Reply, m.Marker) }), err
	}, func() error {
		return r.Slack.Post(ctx, post)
	}, func(duplicate slack.Message) error {
		return r.Slack.Delete(ctx, duplicate.ID)
	})
	return err
}
