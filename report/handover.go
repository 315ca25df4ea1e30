package report

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser/incident"
	"github.com/ci-analyser/ci-analyser/analyser/overview"
	"github.com/ci-analyser/ci-analyser/internal/inert"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/prose"
	"github.com/ci-analyser/ci-analyser/internal/unread"
)

// suggestedGrace is how long a suggested known entry lasts.
const suggestedGrace = 14 * 24 * time.Hour

var (
	incidentStates     = []incident.State{incident.Open, incident.Flaky, incident.Recovered}
	incidentStateTones = map[incident.State]tone{incident.Open: bad, incident.Flaky: caution, incident.Recovered: good}
)

// Handover lists each distinct failure of the last days: first as a grid by day,
// then one by one, and then as entries to paste under known.
func Handover(h overview.Handover) Document {
	days := overview.DaysBetween(h.From, h.To) + 1
	summary := incidentCounts(h.Incidents, len(h.Jobs), h.Problems)
	summary.Label = "Last " + prose.Count(days, "day")
	d := Document{title: fmt.Sprintf("Incidents from %s to %s", h.From.Format("2 Jan"), h.To.Format("2 Jan 2006")), answer: facts{summary}}
	if len(h.Incidents) > 0 {
		d.add("", gridOf(h.Incidents, h.From, days))
	}
	for i, in := range h.Incidents {
		d.add(incidentHeading(i, in), incidentFacts(in, append(causeAndFix(in), tracking(in, h.To)...)))
	}
	d.add("Errors in green builds", passingErrors(h.PassingErrors).orNothing()...)
	d.add("", knownEntries(h)...)
	d.add("Could not be read", problemList(h.Problems)...)
	return d
}

// incidentCounts returns a line such as "4 incidents in 6 jobs: 2 open, 1 flaky, 1 recovered".
func incidentCounts(incidents []overview.IncidentHistory, jobs int, problems unread.Problems) fact {
	if len(incidents) == 0 && len(problems) > 0 {
		return fact{Tone: caution, Line: Say("unknown, as not everything could be read")}
	}
	if len(incidents) == 0 {
		return fact{Tone: good, Line: Say("no failure in %s", prose.Count(jobs, "job"))}
	}
	var parts []string
	for _, state := range incidentStates {
		if n := list.Count(incidents, func(i overview.IncidentHistory) bool { return i.State == state }); n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", state))
		}
	}
	return fact{
		Tone: incidentStateTones[incidents[0].State],
		Line: Say("%s among %s: %s", prose.Count(len(incidents), "incident"), prose.Count(jobs, "job"), strings.Join(parts, ", ")),
	}
}

// incidentHeading returns "1. Open in nightly" for the incident at index 0.
func incidentHeading(index int, in overview.IncidentHistory) string {
	state := string(in.State)
	return fmt.Sprintf("%d. %s in %s", index+1, strings.ToUpper(state[:1])+state[1:], prose.List(in.ShortJobs))
}

// incidentFacts says what failed, how often and when, with any further facts before its latest build.
func incidentFacts(in overview.IncidentHistory, further facts) facts {
	failures := in.Failures()
	first, last := failures[0], failures[len(failures)-1]
	fs := facts{{Label: "Failed", Tone: incidentStateTones[in.State], Line: incidentPlace(in)}}
	fs.add("Error", Line{quoted(in.Summary, maxErrorInAnswer)})
	seen := Say("on %s", dayLink(last))
	if first.Day() != last.Day() {
		seen = Say("first on %s, last on %s", dayLink(first), dayLink(last))
	}
	fs.add("Count", Say("%s of the %s of %s; %s", in.Failed, prose.Count(in.Ran, "build"), prose.List(in.ShortJobs), seen))
	if w := in.Weekday; w != nil {
		fs.add("Pattern", Say("%s of %s on %ss, and %s of %s on other days", w.Failed, prose.Count(w.Ran, "build"), w.Day, w.OtherFailed, w.OtherRan))
	}
	fs = append(fs, further...)
	fs.add("Latest", addressLink(last.ID, last.URL))
	return fs
}

// causeAndFix returns what an incident is put down to, and what ended it or may do so.
func causeAndFix(in overview.IncidentHistory) facts {
	a := in.Analysis
	if a == nil {
		return nil
	}
	var fs facts
	fs.add("Verdict", sentence(a, a.Summary))
	if in.Lead != nil {
		fs.add("Lead", leadLine(a, *in.Lead))
	}
	fs.add("Model", modelsCause(a, maxErrorInAnswer))
	fs.add("Fixing", fixUnderWay(a))
	if !wasFlake(a) {
		fs.add("Ended", whatFixedIt(a, in.Fix))
	}
	return fs
}

func passingErrors(found []overview.PassingError) bullets {
	var items bullets
	for _, e := range found {
		where := Say("%s of %s, last on %s", prose.Count(e.Builds, "build"), e.Build.ShortJob, dayLink(e.Build))
		line := Say("%s: %s", where, overlookedError(e.OverlookedError))
		items = append(items, item{Tone: caution, Line: line, Below: []block{bareAddress(webAddress(e.Build.URL))}})
	}
	return items
}

// tracking returns an incident's ticket and pull request.
func tracking(in overview.IncidentHistory, now time.Time) facts {
	var fs facts
	if known := in.Known; known != nil {
		label := "Known"
		if known.Overdue(now) && in.State != incident.Recovered {
			label = "Overdue"
		}
		fs.add(label, knownDetails(*known, now))
	}
	if in.Analysis != nil {
		fs.add("Ticket", ticketLink(in.Analysis.Ticket))
	}
	return append(fs, revertFacts(in.PullRequest)...)
}

func incidentPlace(in overview.IncidentHistory) Line {
	switch {
	case in.Test != "":
		return Say("%s: %s", Code(cmp.Or(in.Step, in.ShortJobs[0])), testName(in.Test, maxTestInAnswer))
	case in.Step != "":
		return Say("step %s", Code(in.Step))
	}
	return Say("the whole job")
}

// knownEntries returns the YAML for each incident that goes on and has no entry or ticket yet.
// It belongs in a section without a title, which a terminal does not indent.
func knownEntries(h overview.Handover) []block {
	var entries strings.Builder
	until := h.To.Add(suggestedGrace).Format(time.DateOnly)
	for i, in := range h.Incidents {
		if in.Match == "" || in.Ticket != "" || in.State == incident.Recovered {
			continue
		}
		// Go's quoting is valid in YAML.
		fmt.Fprintf(&entries, "  - match: %q # incident %d\n    ticket: \"\"\n    owner: \"\"\n    until: %s\n", inert.Terminal(in.Match), i+1, until)
	}
	if entries.Len() == 0 {
		return nil
	}
	return []block{Line{strong("To tie one to a ticket, paste its entry into the configuration:")}, verbatim{"yaml", "known:\n" + entries.String()}}
}
