package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/inert"
	"github.com/ci-analyser/ci-analyser/internal/prose"
)

// A ActionResult is something that the bot did on GitHub, would do, or held back.
type ActionResult struct {
	Status  string `json:"status"` // done, planned, held, skipped or failed
	Summary string `json:"summary"`
	URL     string `json:"url,omitempty"`
	// Text is what it posts or pushes, in full.
	Text  Document `json:"text,omitzero"`
	Error string   `json:"error,omitempty"`
}

// The statuses of a [ActionResult].
const (
	Done    = "done"
	Planned = "planned"
	Held    = "held"
	Skipped = "skipped"
	Failed  = "failed"
)

// Digest is the daily report: every job, then each incident once.
func Digest(digest analyser.Digest) Document {
	d := Document{title: "CI " + digest.Time.Format("2006-01-02"), lead: []fact{headline(digest)}}
	d.add("", jobTable(digest), digestLegend(digest))
	for _, incident := range digest.Incidents {
		d.add(incidentTitle(incident), incidentLines(incident))
	}
	var problems list
	if err := digest.Err(); err != nil {
		for problem := range strings.Lines(err.Error()) {
			problems = append(problems, item{Line: Line{Code(strings.TrimSpace(problem))}})
		}
	}
	d.add("Could not be read", problems.orNothing()...)
	return d
}

var stateTones = map[analyser.State]tone{analyser.Passed: good, analyser.Failed: bad, analyser.Unreadable: caution, analyser.NoRun: caution}

func headline(digest analyser.Digest) fact {
	counts := map[analyser.State]int{}
	for _, job := range digest.Jobs {
		counts[job.State]++
	}
	var parts []string
	worst := plain
	for _, state := range []analyser.State{analyser.Failed, analyser.Unreadable, analyser.NoRun, analyser.Aborted, analyser.Running, analyser.Passed} {
		if counts[state] > 0 {
			parts, worst = append(parts, fmt.Sprint(counts[state], " ", state)), cmp.Or(worst, stateTones[state])
		}
	}
	outcome := "no incident"
	if n := len(digest.Incidents); n > 0 {
		outcome = prose.Count(n, "incident")
		if !slices.ContainsFunc(digest.Incidents, func(i analyser.Incident) bool { return i.Analysis.Action != verdict.None }) {
			outcome += ", no revert called for"
		}
	}
	return fact{"CI " + digest.Time.Format("2006-01-02"), worst, Say("%s: %s; %s", prose.Count(len(digest.Jobs), "job"), strings.Join(parts, ", "), outcome)}
}

// jobTable puts the jobs that need a look first.
func jobTable(digest analyser.Digest) table {
	tb := table{}
	for back := analyser.DigestDays - 1; back >= 0; back-- {
		tb.Head = append(tb.Head, digest.Time.AddDate(0, 0, -back).Format("02"))
	}
	tb.Head = append(tb.Head, "Today", "Job")
	var quiet [][]Line
	for _, job := range digest.Jobs {
		var row []Line
		for _, b := range job.Days {
			row = append(row, Line{daySign(job, b).span(b.URL)})
		}
		name := Line{Link(job.Short, job.Newest.URL)}
		if job.State == analyser.NoRun {
			name = Say("%s (last ran on %s: %s)", name, job.Newest.Day(), signOf(job.Newest).Meaning)
		}
		if row = append(row, Line{toned(stateTones[job.State], string(job.State))}, name); job.State == analyser.Passed {
			quiet = append(quiet, row)
		} else {
			tb.Rows = append(tb.Rows, row)
		}
	}
	tb.Rows = append(tb.Rows, quiet...)
	return tb
}

func daySign(job analyser.JobStatus, b verdict.BuildRef) sign {
	if b.ID == "" && job.State == analyser.Unreadable {
		return signOf(verdict.BuildRef{ID: "unknown"})
	}
	return signOf(b)
}

func digestLegend(digest analyser.Digest) Line {
	var signs []sign
	for _, job := range digest.Jobs {
		for _, b := range job.Days {
			signs = append(signs, daySign(job, b))
		}
	}
	return legend(signs)
}

func incidentTitle(incident analyser.Incident) string {
	age := "New"
	if h := incident.Analysis.History; h.First != nil && h.First.Location != incident.Analysis.Build.Location {
		age = "Ongoing"
	}
	return age + " in " + prose.List(incident.Jobs)
}

func incidentLines(incident analyser.Incident) list {
	a := incident.Analysis
	var items list
	add := func(label string, line Line) {
		items = append(items, item{Line: Say("%s %s", strong(label+":"), line)})
	}
	add("Failed", place(a))
	if lines := a.Failure.Lines; len(lines) > 0 {
		items[0].Below = []block{excerpt{Source: source(a, lines[0].Path, lines[0].Line), Text: inert.Line(lines[0].Text, maxMessage)}}
	}
	add("Since", since(a))
	add("Verdict", Say("%s. %s", a.Kind, a.Summary))
	if w := a.Window; w != nil && len(w.Changes) > 0 {
		add("Window", Say("%s..%s, %s", gitops.Short(w.From), gitops.Short(w.To), prose.Count(len(w.Changes), "change")))
	}
	if len(a.Cleared) > 0 {
		add("Ruled out", Say("%s. %s", a.Cleared[0].Name(), a.Cleared[0].Reason))
	}
	for _, f := range a.Findings[:min(len(a.Findings), maxLines)] {
		if summary, missing := strings.CutPrefix(f.Summary, "Not seen: "); missing {
			add("Not seen", Say("%s", summary))
		} else {
			add("Found", Say("%s", summary))
		}
	}
	add("Do", Say("%s", a.Next))
	return items
}

// ActionResults tells what the bot did on GitHub. What it only planned is given in full.
func ActionResults(deeds []ActionResult) Document {
	var items list
	for _, deed := range deeds {
		label := map[string]string{Done: "Done:", Planned: "With --write:", Held: "Held back:", Skipped: "Left alone:", Failed: "Failed:"}[deed.Status]
		entry := item{Tone: map[string]tone{Done: good, Failed: bad, Held: caution}[deed.Status], Line: Say("%s %s", strong(label), deed.Summary)}
		if deed.Error != "" {
			entry.Below = append(entry.Below, Line{Code(deed.Error)})
		}
		if deed.URL != "" {
			entry.Below = append(entry.Below, Line{Link(deed.URL, deed.URL)})
		}
		if deed.Status == Planned && len(deed.Text.sections) > 0 {
			entry.Below = append(entry.Below, quotation{deed.Text.sections})
		}
		items = append(items, entry)
	}
	var d Document
	if len(items) == 0 {
		d.add("On GitHub", Say("Nothing new, so nothing to write."))
	}
	d.add("On GitHub", items.orNothing()...)
	return d
}
