package report

import (
	"path"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser/overview"
)

// knownDetails returns an entry's ticket, owner and date, as in "FLEET-123, some-login, until 15 Jan".
func knownDetails(known overview.KnownFailure, now time.Time) Line {
	var parts []Line
	if known.Ticket != "" {
		parts = append(parts, Line{Link(ticketName(known.Ticket), known.Ticket)})
	}
	if known.Owner != "" {
		parts = append(parts, Line{{Text: known.Owner}})
	}
	layout := "2 Jan"
	if known.Until.Sub(now).Abs() > 300*24*time.Hour {
		layout += " 2006"
	}
	if known.Overdue(now) {
		parts = append(parts, Say("due on %s", known.Until.Format(layout)))
	} else {
		parts = append(parts, Say("until %s", known.Until.Format(layout)))
	}
	return join(parts, ", ")
}

// ticketName shortens an address to its end: "FLEET-123", or "issues/123" where that is a bare number.
func ticketName(ticket string) string {
	if webAddress(ticket) == "" {
		return ticket
	}
	parent, name := path.Split(strings.TrimRight(ticket, "/"))
	if strings.Trim(name, "0123456789") == "" {
		return path.Base(parent) + "/" + name
	}
	return name
}
