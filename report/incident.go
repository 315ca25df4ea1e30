package report

import (
	"fmt"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/incident"
	"github.com/ci-analyser/ci-analyser/analyser/link"
	"github.com/ci-analyser/ci-analyser/analyser/overview"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/prose"
)

// Nothing in a ticket or a thread depends on the time of day, so neither is edited unless there is news.

// TicketTitle names an incident by its jobs and its error.
func TicketTitle(in overview.Incident) string {
	const maxError, maxTicketTitle = 90, 200
	return quoted(Say("%s: %s", stateInJobs(in), testAndError(in.Analysis, maxError)).String(), maxTicketTitle).Text
}

// Ticket is the description of an incident's ticket.
func Ticket(in overview.Incident) Document {
	a := *in.Analysis
	a.Ticket = nil
	var d Document
	d.add("", Standing(in), append(answer(&a), revertFacts(in.PullRequest)...))
	d.sections = append(d.sections, Brief(&a).sections...)
	d.addFindingsOfModel(&a)
	if lead := a.Lead(); lead != nil {
		d.add("The lead", slices.Concat([]block{leadLine(&a, *lead)}, evidence(&a, *lead, map[link.Quote]bool{}))...)
	}
	d.add("Builds", slices.Concat(stripOf(&a), failedBuilds(&a, allFailures(a.History)).orNothing())...)
	d.addFolded("What failed", failureDetails(&a, a.Failure, maxKeyLinesInPull)...)
	d.add("", Line{toned(faint, "ci-analyser rewrites this description, so put your notes in comments. It closes the ticket once the failure has gone, "+
		"unless it is assigned, and reopens it if the failure returns, unless it was closed as not planned.")})
	return d
}

func leadLine(a *analyser.Analysis, lead verdict.Suspect) Line {
	if lead.Kind != suspect.CommitInput {
		return suspectLine(a, lead)
	}
	return titledChange(a.Repository, lead.Commit())
}

// allFailures returns the incident's failed builds, after those of the job's earlier spells.
func allFailures(h incident.History) []history.BuildRef {
	earlier := list.Where(h.Builds, func(b history.BuildRef) bool { return b.FailedAlike() && b.Started.Before(h.First.Started) })
	return append(earlier, h.Failures...)
}

// Thread is the first message of an incident's thread. Once the incident is over, it is short.
func Thread(in overview.Incident) Document {
	a := in.Analysis
	fs := append(answer(a), revertFacts(in.PullRequest)...)
	if in.State == incident.Recovered {
		fs = facts{{Label: "Failed", Line: testAndError(a, maxErrorInDigest)}}
		fs.add("Ticket", ticketLink(a.Ticket))
	}
	var d Document
	d.add("", Say("%s %s", stateEmoji[in.State], Standing(in)), fs)
	return d
}

var (
	stateWords = map[incident.State]string{incident.Open: "Failing", incident.Flaky: "Flaky", incident.Recovered: "Recovered"}
	stateEmoji = map[incident.State]string{incident.Open: "❌", incident.Flaky: "🟡", incident.Recovered: "✅"}
)

func stateInJobs(in overview.Incident) string {
	return stateWords[in.State] + " in " + prose.List(in.Jobs)
}

// Standing says whether an incident goes on and, if not, what ended it.
func Standing(in overview.Incident) Line {
	a := in.Analysis
	switch {
	case in.State != incident.Recovered:
		return Line{strong(stateInJobs(in) + ".")}
	case wasFlake(a):
		return Say("%s It has not struck since %s.", strong(stateInJobs(in)+"."), dayLink(a.Subject().BuildRef))
	}
	return Say("%s on %s. %s", strong(stateInJobs(in)), dayLink(*a.History.Recovery), whatFixedIt(a, in.Fix))
}

// wasFlake reports whether a failure that has recovered had only come and gone, so that no change need have ended it.
func wasFlake(a *analyser.Analysis) bool {
	return a.History.Counts.Before.Failed > 0 && !a.History.Established
}

// Recurrence says that a failure is back, or has begun to come and go, or has stopped doing so.
func Recurrence(in overview.Incident) Line {
	a := in.Analysis
	if in.State == incident.Flaky {
		return Say("%s It struck again on %s, which makes %s of %s.", strong(stateInJobs(in)+"."), dayLink(a.Subject().BuildRef), in.Failed, prose.Count(in.Ran, "build"))
	}
	return Say("%s on %s: %s. %s", strong("Failing again in "+prose.List(in.Jobs)), dayLink(a.Subject().BuildRef), testAndError(a, maxErrorInDigest), sentence(a, a.Next))
}

// DiagnosisNews gives an incident's diagnosis, or nil if it has none that could open a report.
func DiagnosisNews(in overview.Incident) Line {
	if cause := modelsCause(in.Analysis, wholeSummary); cause != nil {
		return Say("The model %s", cause)
	}
	return nil
}

// RevertNews says that an incident's revert has opened, is proven or was withdrawn. For any other state it returns nil.
func RevertNews(in overview.Incident) Line {
	a, pull := in.Analysis, in.PullRequest
	link := Link(fmt.Sprint("#", pull.Number), pull.URL)
	switch {
	case pull.State == "open" && pull.Draft:
		return Say("A draft revert is open as %s. The cause is not proven.", link)
	case pull.State == "open":
		return Say("The revert %s is ready for review. %s", link, sentence(a, a.Summary))
	case pull.State == "withdrawn" && in.State != incident.Recovered:
		return Say("The revert %s is withdrawn. %s", link, sentence(a, a.Next))
	}
	return nil
}

func revertFacts(pull *overview.PullRequest) facts {
	if pull == nil {
		return nil
	}
	state := pull.State
	if state == "open" && pull.Draft {
		state = "draft"
	}
	return facts{{Label: "Revert", Line: Say("%s: %s", state, addressLink(fmt.Sprint("#", pull.Number), pull.URL))}}
}

func ticketLink(ticket *analyser.Ticket) Line {
	if ticket == nil {
		return nil
	}
	return addressLink(ticket.Key, ticket.URL)
}
