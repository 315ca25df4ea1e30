package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/incident"
	"github.com/ci-analyser/ci-analyser/analyser/overview"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/prose"
	"github.com/ci-analyser/ci-analyser/internal/unread"
)

const (
	// maxErrorInDigest keeps an incident's age, jobs and error to three lines.
	maxErrorInDigest = 200
	// maxFindingsInDigest is how many findings the details of an incident show.
	maxFindingsInDigest = 2
)

// Digest is the daily report: a line for each incident, the jobs' last days,
// and details of the incidents that are new or have changed.
func Digest(digest overview.Digest) Document {
	d := Document{title: "Daily digest", answer: facts{digestHeadline(digest)}}
	var items bullets
	for _, entry := range digestEntries(digest, maxErrorInDigest) {
		items = append(items, entry.item())
	}
	d.add("", items.orNothing()...)
	d.addJobs(digest)
	for _, in := range digest.Incidents {
		if hasNews(in, digest.Time) {
			d.add(detailsTitle(in, digest.Time), incidentDetails(in))
		}
	}
	d.add("Could not be read", problemList(digest.Problems())...)
	return d
}

// IncidentReport is the whole analysis of one of a digest's incidents, under a heading.
func IncidentReport(in overview.Incident) Document {
	var d Document
	d.add("", heading("In full: "+prose.List(in.Jobs)))
	return d.Then(Analysis(in.Analysis))
}

func problemList(problems unread.Problems) []block {
	var items bullets
	for problem := range strings.Lines(problems.String()) {
		items = append(items, item{Line: Line{Code(strings.TrimSpace(problem))}})
	}
	return items.orNothing()
}

// statesWorstFirst is the order in which the headline counts jobs.
var statesWorstFirst = []overview.State{overview.Failed, overview.Unreadable, overview.NoRun, overview.Aborted, overview.Running, overview.Passed}

// digestHeadline counts jobs and incidents, as in "6 jobs: 2 failed, 4 passed; 2 incidents (1 new), 1 recovered".
func digestHeadline(digest overview.Digest) fact {
	var jobs []string
	worst := plain
	for _, state := range statesWorstFirst {
		if n := list.Count(digest.Jobs, func(job overview.JobStatus) bool { return job.State == state }); n > 0 {
			jobs = append(jobs, fmt.Sprint(n, " ", state))
			worst = cmp.Or(worst, jobStateTones[state])
		}
	}
	return fact{
		Label: "CI " + digest.Time.Format(time.DateOnly),
		Tone:  worst,
		Line:  Say("%s: %s; %s", prose.Count(len(digest.Jobs), "job"), strings.Join(jobs, ", "), incidentTotals(digest)),
	}
}

// incidentTotals counts a digest's lines by what they open with.
func incidentTotals(digest overview.Digest) string {
	var open, fresh, flaky, recovered, known int
	for _, in := range slices.Concat(digest.Incidents, digest.Recovered) {
		switch {
		case in.State == incident.Recovered:
			recovered++
		case in.IsTolerated(digest.Time):
			known++
		case in.New:
			open++
			fresh++
		case in.State == incident.Flaky:
			flaky++
		default:
			open++
		}
	}
	var totals []string
	if fresh > 0 {
		totals = append(totals, fmt.Sprintf("%s (%d new)", prose.Count(open, "incident"), fresh))
	} else if open > 0 {
		totals = append(totals, prose.Count(open, "incident"))
	}
	add := func(n int, what string) {
		if n > 0 {
			totals = append(totals, fmt.Sprint(n, " ", what))
		}
	}
	add(flaky, "flaky")
	add(len(digest.PassedWithErrors), "passed with an error")
	add(recovered, "recovered")
	add(known, "known")
	if len(totals) == 0 && len(digest.Problems()) > 0 {
		return "incidents unknown, as not everything could be read"
	}
	return cmp.Or(strings.Join(totals, ", "), "no incident")
}

// A digestEntry is one incident's line in a digest:
//
//	✗ Day 3 in nightly: admission webhook denied the request     opening, what
//	  → Revert the images of #501.                               lead
type digestEntry struct {
	tone    tone
	opening Span // it links to the build
	what    Line
	lead    Line
	// compare is the address of the commits that the lead mentions, if it does.
	compare string
	// links lead to the incident's ticket and thread.
	links Line
}

func (e digestEntry) item() item {
	entry := item{Tone: e.tone, Line: Say("%s%s: %s", e.opening, e.links, e.what)}
	if len(e.lead) > 0 {
		entry.Below = []block{Say("→ %s", e.lead), bareAddress(e.compare), bareAddress(e.opening.URL)}
	}
	return entry
}

// digestEntries returns what needs attention first, then the recoveries and the known failures.
// Errors are cut to errorLimit characters.
func digestEntries(digest overview.Digest, errorLimit int) []digestEntry {
	var failing, recovered, known []digestEntry
	for _, in := range slices.Concat(digest.Incidents, digest.Recovered) {
		switch {
		case in.State == incident.Recovered:
			recovered = append(recovered, recoveredEntry(in, errorLimit))
		case in.IsTolerated(digest.Time):
			known = append(known, knownEntry(in, digest.Time))
		default:
			failing = append(failing, failingEntry(in, digest.Time, errorLimit))
		}
	}
	for _, a := range digest.PassedWithErrors {
		finding, _ := a.ErrorInPassingBuild()
		failing = append(failing, digestEntry{
			tone:    caution,
			opening: strong("Passed with a new error in " + shortJob(a)).linkedTo(a.Build.Link()),
			what:    errorLine(a, errorLimit),
			lead:    sentence(a, finding.Next),
		})
	}
	return slices.Concat(failing, recovered, known)
}

// openingOf returns a label and the incident's jobs, as a link to its last failed build.
func openingOf(label string, in overview.Incident) Span {
	return strong(label + " in " + prose.List(in.Jobs)).linkedTo(in.Analysis.Build.Link())
}

// trackingLinks returns " (FLEET-12, thread)", or as much of that as an incident has.
func trackingLinks(in overview.Incident) Line {
	var links []Line
	if ticket := in.Analysis.Ticket; ticket != nil {
		links = append(links, Line{Link(ticket.Key, ticket.URL)})
	}
	if in.Thread != "" {
		links = append(links, Line{Link("thread", in.Thread)})
	}
	if len(links) == 0 {
		return nil
	}
	return Say(" (%s)", join(links, ", "))
}

// age returns "New", "Flaky" or "Day 3". It is "Day 51 or later" if the look-back ended before it found a pass.
func age(in overview.Incident, now time.Time) string {
	history := in.Analysis.History
	switch {
	case in.New:
		return "New"
	case in.State == incident.Flaky:
		return "Flaky"
	case history.Bounded && history.LastPass == nil:
		return fmt.Sprintf("Day %d or later", overview.DaysBetween(in.FirstSeen, now)+1)
	}
	return fmt.Sprintf("Day %d", overview.DaysBetween(in.FirstSeen, now)+1)
}

func failingEntry(in overview.Incident, now time.Time, errorLimit int) digestEntry {
	a := in.Analysis
	entry := digestEntry{tone: bad, opening: openingOf(age(in, now), in), links: trackingLinks(in), what: testAndError(a, errorLimit), lead: sentence(a, a.Next)}
	if inside := likeliestInside(a, bestSuspect(a)); inside != nil {
		entry.lead = Say("%s %s.", entry.lead, inside)
		entry.compare = webAddress(bestSuspect(a).Ranges[0].URL)
	}
	if in.State == incident.Flaky {
		entry.tone = caution
		entry.lead = flakyLead(in)
	}
	if cause := modelsCause(a, errorLimit*3/2); cause != nil {
		entry.lead = Say("%s %s %s", strong("The model"), cause, entry.lead)
	}
	if fix := fixUnderWay(a); fix != nil {
		entry.lead = Say("%s %s", fix, entry.lead)
	}
	if in.Known != nil {
		entry.lead = Say("%s %s. %s", toned(bad, "Overdue:"), knownDetails(*in.Known, now), entry.lead)
	}
	return entry
}

// flakyLead gives a flaky failure's rate and, unless the newest build passed, what to do.
func flakyLead(in overview.Incident) Line {
	a := in.Analysis
	rate := Say("It failed %s of %s of %s since %s", in.Failed, prose.Count(in.Ran, "build"), prose.List(in.Jobs), in.FirstSeen.UTC().Format(dayLayout))
	switch {
	case a.History.Recovery != nil && isLinked(bestSuspect(a)):
		return Say("%s, but not the newest. %s", rate, sentence(a, a.Summary))
	case a.History.Recovery != nil:
		return Say("%s, but not the newest.", rate)
	case a.Ticket != nil && !a.History.IsFailingRepeatedly(): // the ticket has the advice
		return Say("%s.", rate)
	}
	return Say("%s. %s", rate, sentence(a, a.Next))
}

// testAndError returns the error, after the test's name or the step's if the error alone is too short to place it.
func testAndError(a *analyser.Analysis, limit int) Line {
	const selfExplanatory = 60
	text := errorLine(a, limit)
	switch {
	case len(text) == 0:
		return whereItFailed(a)
	case len(text.String()) >= min(limit, selfExplanatory):
		return text
	case len(a.Failure.Tests) > 0:
		return Say("%s: %s", testName(a.Failure.Tests[0], limit/2), text)
	}
	return Say("%s: %s", whereItFailed(a), text)
}

func recoveredEntry(in overview.Incident, errorLimit int) digestEntry {
	a := in.Analysis
	return digestEntry{
		tone:    good,
		opening: openingOf("Recovered", in).linkedTo(a.History.Recovery.URL),
		links:   trackingLinks(in),
		what:    Say("%s (%s). %s", testAndError(a, errorLimit/2), prose.Count(in.Failed, "failed build"), whatFixedIt(a, in.Fix)),
	}
}

func knownEntry(in overview.Incident, now time.Time) digestEntry {
	const maxMatch = 40
	known := *in.Known
	return digestEntry{opening: openingOf("Known", in), what: Say("%s (%s)", quoted(known.Match, maxMatch), knownDetails(known, now))}
}
