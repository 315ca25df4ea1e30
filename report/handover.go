package report

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/internal/inert"
	"github.com/ci-analyser/ci-analyser/internal/prose"
)

// suggestedGrace is how long a suggested known entry lasts.
const suggestedGrace = 14 * 24 * time.Hour

var (
	incidentStates     = []analyser.IncidentState{analyser.Open, analyser.Flaky, analyser.Recovered}
	incidentStateTones = map[analyser.IncidentState]tone{analyser.Open: bad, analyser.Flaky: caution, analyser.Recovered: good}
)

// Handover lists each distinct failure of the last days: first as a grid by day,
// then one by one, and then as entries to paste under known.
func Handover(h analyser.Handover) Document {
	days := analyser.DaysBetween(h.From, h.To) + 1
	summary := incidentCounts(h.Incidents, len(h.Jobs))
	summary.Label = "Last " + prose.Count(days, "day")
	d := Document{title: fmt.Sprintf("Incidents from %s to %s", h.From.Format("2 Jan"), h.To.Format("2 Jan 2006")), answer: facts{summary}}
	if len(h.Incidents) > 0 {
		d.add("", gridOf(h.Incidents, h.From, days))
	}
	for i, incident := range h.Incidents {
		d.add(incidentHeading(i, incident), incidentFacts(incident, tracking(incident, h.To)))
	}
	d.add("", knownEntries(h)...)
	d.add("Could not be read", problemList(h.Err())...)
	return d
}

// incidentCounts returns a line such as "4 incidents in 6 jobs: 2 open, 1 flaky, 1 recovered".
func incidentCounts(incidents []analyser.IncidentHistory, jobs int) fact {
	if len(incidents) == 0 {
		return fact{Tone: good, Line: Say("no failure in %s", prose.Count(jobs, "job"))}
	}
	var parts []string
	for _, state := range incidentStates {
		if n := count(incidents, func(i analyser.IncidentHistory) bool { return i.State == state }); n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", state))
		}
	}
	return fact{
		Tone: incidentStateTones[incidents[0].State],
		Line: Say("%s among %s: %s", prose.Count(len(incidents), "incident"), prose.Count(jobs, "job"), strings.Join(parts, ", ")),
	}
}

// incidentHeading returns "1. Open in nightly" for the incident at index 0.
func incidentHeading(index int, incident analyser.IncidentHistory) string {
	state := string(incident.State)
	return fmt.Sprintf("%d. %s in %s", index+1, strings.ToUpper(state[:1])+state[1:], prose.List(incident.ShortJobs))
}

// incidentFacts says what failed, how often and when, with any further facts before its latest build.
func incidentFacts(incident analyser.IncidentHistory, further facts) facts {
	failures := incident.Failures()
	first, last := failures[0], failures[len(failures)-1]
	fs := facts{{Label: "Failed", Tone: incidentStateTones[incident.State], Line: incidentPlace(incident)}}
	fs.add("Error", Line{quoted(incident.Summary, maxErrorInAnswer)})
	seen := Say("on %s", dayLink(last))
	if first.Day() != last.Day() {
		seen = Say("first on %s, last on %s", dayLink(first), dayLink(last))
	}
	fs.add("Count", Say("%s of the %s of %s; %s", incident.Failed, prose.Count(incident.Ran, "build"), prose.List(incident.ShortJobs), seen))
	if w := incident.Weekday; w != nil {
		fs.add("Pattern", Say("%s of %s on %ss, and %s of %s on other days", w.Failed, prose.Count(w.Ran, "build"), w.Day, w.OtherFailed, w.OtherRan))
	}
	fs = append(fs, further...)
	fs.add("Latest", addressLink(last.ID, last.URL))
	return fs
}

// tracking returns an incident's ticket and pull request.
func tracking(incident analyser.IncidentHistory, now time.Time) facts {
	var fs facts
	if known := incident.Known; known != nil {
		label := "Known"
		if known.Overdue(now) && incident.State != analyser.Recovered {
			label = "Overdue"
		}
		fs.add(label, knownDetails(*known, now))
	}
	if pull := incident.PullRequest; pull != nil {
		fs.add("Revert", Say("%s: %s", pull.State, addressLink(fmt.Sprint("#", pull.Number), pull.URL)))
	}
	return fs
}

func incidentPlace(incident analyser.IncidentHistory) Line {
	switch {
	case incident.Test != "":
		return Say("%s: %s", Code(cmp.Or(incident.Step, incident.ShortJobs[0])), testName(incident.Test, maxTestInAnswer))
	case incident.Step != "":
		return Say("step %s", Code(incident.Step))
	}
	return Say("the whole job")
}

// knownEntries returns the YAML for each incident that goes on and has no entry yet.
// It belongs in a section without a title, which a terminal does not indent.
func knownEntries(h analyser.Handover) []block {
	var entries strings.Builder
	until := h.To.Add(suggestedGrace).Format(time.DateOnly)
	for i, incident := range h.Incidents {
		if incident.Match == "" || incident.State == analyser.Recovered {
			continue
		}
		// Go's quoting is valid in YAML.
		fmt.Fprintf(&entries, "  - match: %q # incident %d\n    ticket: \"\"\n    owner: \"\"\n    until: %s\n", inert.Terminal(incident.Match), i+1, until)
	}
	if entries.Len() == 0 {
		return nil
	}
	return []block{Line{strong("To tie one to a ticket, paste its entry into the configuration:")}, verbatim{"yaml", "known:\n" + entries.String()}}
}
