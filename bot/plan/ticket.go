package plan

import (
	"cmp"
	"slices"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/incident"
	"github.com/ci-analyser/ci-analyser/analyser/overview"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/prose"
	"github.com/ci-analyser/ci-analyser/report"
	"github.com/ci-analyser/ci-analyser/tracker"
)

const (
	// strikesToFile is how often a flake must strike to get a ticket.
	strikesToFile = 3
	// passesToClose is how many passes in a row close one.
	passesToClose = 3
)

// A Ticket is one of the bot's, with its marker read.
type Ticket struct {
	tracker.Ticket
	Memory Marker
}

// Tickets are the bot's, oldest first.
type Tickets []Ticket

// ReadTickets returns those that have a ticket's marker, each once.
func ReadTickets(listed []tracker.Ticket) Tickets {
	var tickets Tickets
	for _, t := range listed {
		if m, ok := ReadMarker(t.Marker); ok && m.Kind == TicketDescription && m.Failure != nil {
			tickets = append(tickets, Ticket{t, m})
		}
	}
	slices.SortFunc(tickets, func(a, b Ticket) int { return cmp.Or(len(a.Key)-len(b.Key), cmp.Compare(a.Key, b.Key)) })
	return slices.CompactFunc(tickets, func(a, b Ticket) bool { return a.Key == b.Key })
}

// For returns the ticket of a's failure, or nil. Among duplicates it is the oldest that is open, or else the oldest.
func (tickets Tickets) For(a *analyser.Analysis) *Ticket {
	alike := list.Where(tickets, func(t Ticket) bool { return t.Memory.Follows(a) })
	if len(alike) == 0 {
		return nil
	}
	return cmp.Or(list.Find(alike, func(t Ticket) bool { return t.Open }), &alike[0])
}

// Link returns a copy of an analysis that names its failure's ticket, if it has one.
func (tickets Tickets) Link(a *analyser.Analysis) *analyser.Analysis {
	linked := *a
	if t := tickets.For(a); t != nil {
		linked.Ticket = &analyser.Ticket{Key: t.Key, URL: t.URL}
	}
	return &linked
}

// Steps returns what is due on the tracker.
func (tickets Tickets) Steps(incidents []overview.Incident, limits Limits, now time.Time) []Step {
	var steps []Step
	for _, in := range followable(incidents, list.Map(tickets, func(t Ticket) Marker { return t.Memory })) {
		if t := tickets.For(in.Analysis); t != nil {
			steps = append(steps, t.reconcile(in, now)...)
		} else if deservesTicket(in) {
			create := CreateTicket{Title: report.TicketTitle(in), Description: ticketText(in)}
			steps = append(steps, Step{Summary: "file a ticket for the failure in " + prose.List(in.Jobs), Writes: []Write{create}, opensFor: in.Analysis})
		}
	}
	return withinDailyLimits(steps, limits, TicketDescription, list.Map(tickets, func(t Ticket) time.Time { return t.Created }), now)
}

func deservesTicket(in overview.Incident) bool {
	isEstablished := in.State == incident.Open && in.Analysis.History.Established
	isFrequent := in.State == incident.Flaky && in.Failed >= strikesToFile
	return in.Known == nil && (isEstablished || isFrequent)
}

// ticketText returns an incident's description. For a ticket, an incident is open until it has passed often enough.
func ticketText(in overview.Incident) MarkedText {
	state := incident.Open
	if in.State == incident.Recovered && in.Passes >= passesToClose {
		state = incident.Recovered
	}
	return followText(TicketDescription, in, state, report.Ticket)
}

func (t Ticket) reconcile(in overview.Incident, now time.Time) []Step {
	text := ticketText(in)
	step := func(action string, writes ...Write) []Step {
		return []Step{{Summary: action + " the ticket " + t.Key, URL: t.URL, Writes: append(writes, EditTicket{t.Key, text})}}
	}
	comment := func(lines ...report.Line) Write {
		return CommentOnTicket{t.Key, MarkedText{commentMarker(t.Memory.changeKey(text.Marker.State)), report.Note(lines...)}}
	}
	isOver, wasOver := text.Marker.State == incident.Recovered, t.Memory.State == incident.Recovered
	isBack := !isOver && in.LastSeen.After(t.Closed) && !in.IsTolerated(now)
	switch {
	case t.NotPlanned:
		return nil
	case !t.Open && isBack:
		return step("reopen", comment(report.Recurrence(in)), SetTicketOpen{t.Key, true})
	case !t.Open && !isOver, !t.Memory.isOutdatedBy(text.Marker):
		return nil
	case !t.Open || isOver == wasOver:
		return step("update")
	case wasOver:
		return step("report the failure's return on", comment(report.Recurrence(in)))
	case t.Assigned:
		return step("report the recovery on", comment(report.Standing(in), report.Say("The ticket is assigned, so the bot leaves it open.")))
	}
	return step("close", comment(report.Standing(in)), SetTicketOpen{t.Key, false})
}

// DuplicateComment returns the comment with which a ticket is closed that two runs filed at once.
func (t Ticket) DuplicateComment() CommentOnTicket {
	return CommentOnTicket{t.Key, MarkedText{commentMarker("duplicate"), report.Note(report.Say("Another run filed a ticket for this failure at the same moment, and that one is kept."))}}
}

// CreateTicket files a ticket, unless its failure has one.
type CreateTicket struct {
	Title       string
	Description MarkedText
}

func (w CreateTicket) text() report.Document {
	return report.Titled("Ticket", w.Title, w.Description.Body)
}

// EditTicket replaces a ticket's description. Its title is left to people.
type EditTicket struct {
	Key         string
	Description MarkedText
}

// An edit is routine, and a plan does not print it.
func (EditTicket) text() report.Document { return report.Document{} }

// CommentOnTicket writes the bot's one comment with its marker's key.
type CommentOnTicket struct {
	Key     string
	Comment MarkedText
}

func (w CommentOnTicket) text() report.Document { return w.Comment.Body }

// SetTicketOpen reopens a ticket unless it is not planned, or closes it unless it is assigned.
type SetTicketOpen struct {
	Key  string
	Open bool
}

func (SetTicketOpen) text() report.Document { return report.Document{} }
