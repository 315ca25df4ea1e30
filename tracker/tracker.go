// Package tracker reads and writes the bot's own tickets, in GitHub Issues or Jira Cloud.
//
// Each ticket and comment carries a marker, which the tracker hides from readers and
// gives back unread. Tickets are found by their author, never by a label or their text.
package tracker

import (
	"context"
	"time"

	"github.com/ci-analyser/ci-analyser/report"
)

// A Tracker holds the tickets of one repository or project.
type Tracker interface {
	// Tickets returns the bot's tickets, in any state. The list can lack some without an
	// error: Jira's search lags, and GitHub has answered with short lists.
	Tickets(ctx context.Context) ([]Ticket, error)
	// Latest returns the bot's latest tickets by a route that does not share that fault.
	Latest(ctx context.Context) ([]Ticket, error)
	// Ticket returns one ticket as it is now.
	Ticket(ctx context.Context, key string) (Ticket, error)
	// Create files a ticket. After an error it may have been filed all the same.
	Create(ctx context.Context, title string, description Text) (Ticket, error)
	// Edit replaces a ticket's description.
	Edit(ctx context.Context, key string, description Text) error
	// SetOpen reopens a ticket, or closes it as done.
	SetOpen(ctx context.Context, key string, open bool) error
	// Comments returns the bot's comments on a ticket, oldest first.
	Comments(ctx context.Context, key string) ([]Comment, error)
	// Comment adds a comment.
	Comment(ctx context.Context, key string, comment Text) error
	// DeleteComment removes a comment, unless it is gone already.
	DeleteComment(ctx context.Context, key, id string) error
	// Check returns what would keep a ticket from being filed, without filing one.
	Check(ctx context.Context) error
}

// A Ticket is one that the bot's account filed.
type Ticket struct {
	// Key is what people call it: "#12" or "FLEET-12".
	Key, URL string
	// Marker is text that holds its marker, if it has one.
	Marker         string
	Open, Assigned bool
	// NotPlanned says that it was closed as something that will not be done.
	NotPlanned      bool
	Created, Closed time.Time
}

// A Comment is one of the bot's.
type Comment struct{ ID, Marker string }

// A Text is a description or a comment.
type Text struct {
	Body   report.Document
	Marker string
}
