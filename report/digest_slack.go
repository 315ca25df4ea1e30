package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/overview"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/prose"
)

// A slackStyle says how much the summary shows of each incident.
type slackStyle struct {
	errorLimit int
	// fewLinks keeps only the links to tickets and threads, and noLeads leaves out what to do.
	fewLinks, noLeads bool
}

// slackStyles are tried in turn, until the incidents fit in the summary.
var slackStyles = []slackStyle{
	{errorLimit: maxErrorInDigest},
	{errorLimit: 100},
	{errorLimit: 100, fewLinks: true},
	{errorLimit: 60, fewLinks: true, noLeads: true},
}

// Slack returns the digest as one message: a summary, the table of jobs, what was done
// and what went wrong. The room that is left goes to details of the incidents that are new or have changed, and have no thread.
func Slack(digest overview.Digest, results []ActionResult, problems error) SlackMessage {
	headline := digestHeadline(digest)
	m := SlackMessage{Text: Say("%s %s", headline.Label, headline.Line).slack()}
	m.add(slackSummary(digest), slackSummaryLimit)
	m.add(slackJobs(digest), slackBlockLimit)
	m.add(slackOutcome(results, problems), slackSummaryLimit)

	const roomToCountIncidents = 100
	withNews := list.Where(digest.Incidents, func(in overview.Incident) bool { return hasNews(in, digest.Time) && in.Thread == "" })
	for i, incident := range withNews {
		details := append([]Line{{strong(detailsTitle(incident, digest.Time))}}, incidentDetails(incident).lines()...)
		if i == slackDetails || slackSize(details) > m.room()-roomToCountIncidents {
			m.add([]Line{Say("The run's own report has the details of %s.", prose.Count(len(withNews)-i, "more incident"))}, roomToCountIncidents)
			break
		}
		m.add(details, slackBlockLimit)
	}
	return m
}

// slackSummary returns the headline and the incidents, in the fullest style that fits.
func slackSummary(digest overview.Digest) []Line {
	headline := digestHeadline(digest)
	var summary []Line
	for _, style := range slackStyles {
		summary = append([]Line{Say("%s %s", strong(headline.Label), headline.Line)}, slackIncidents(digest, style)...)
		if slackSize(summary) <= slackSummaryLimit {
			break
		}
	}
	return summary
}

// slackOutcome returns the run's problems, and then its actions.
func slackOutcome(results []ActionResult, problems error) []Line {
	var lines []Line
	if problems != nil {
		for problem := range strings.Lines(problems.Error()) {
			lines = append(lines, Say("%s %s", strong("Problem:"), quoted(problem, maxMessage)))
		}
	}
	for _, result := range results {
		if result.Status != Skipped {
			lines = append(lines, Say("%s %s", strong(statusStyles[result.Status].label), Link(result.Summary, result.URL)))
		}
	}
	return lines
}

// slackIncidents returns a line for each incident. Addresses count toward Slack's limit, so errors are not links.
func slackIncidents(digest overview.Digest, style slackStyle) []Line {
	var lines []Line
	for _, entry := range digestEntries(digest, style.errorLimit) {
		opening, rest := Line{entry.opening}, entry.what
		if len(entry.lead) > 0 && !style.noLeads {
			rest = Say("%s → %s", rest, entry.lead)
		}
		lines = append(lines, Say("%s %s%s: %s", cmp.Or(entry.tone.Mark(), "•"), style.unlink(opening), entry.links, style.unlink(rest)))
	}
	return lines
}

// unlink returns a line without the links that the style has no room for.
func (style slackStyle) unlink(line Line) Line {
	line = slices.Clone(line)
	for i := range line {
		if line[i].Code || style.fewLinks {
			line[i].URL = ""
		}
	}
	return line
}

// slackJobs returns the table of jobs. Slack's text has no tables, so each row is
// code of one width, in which an emoji takes the room of two digits:
//
//	20 21 22 23 Jun
//	✅ 🟡 ❌ ❌  40% nightly
func slackJobs(digest overview.Digest) []Line {
	shown, _, others := chooseJobs(digest)
	if len(shown) == 0 {
		return others
	}
	lines := []Line{{Code(strings.Join(dayNumbers(digest), " ") + digest.Time.Format(" Jan"))}}
	var signs []sign
	for _, job := range shown {
		var row strings.Builder
		for _, day := range job.Days {
			signs = append(signs, slackSign(day))
			row.WriteString(slackSign(day).Letter + " ")
		}
		fmt.Fprintf(&row, "%4s", passRate(job))
		line := Say("%s %s", Code(row.String()), jobName(job))
		if job.State != overview.Passed && job.State != overview.Failed {
			line = Say("%s: %s", line, job.State)
		}
		lines = append(lines, line)
	}
	return slices.Concat(lines, []Line{legend(signs)}, others)
}

var slackEmoji = map[string]string{"✓": "✅", "✗": "❌", "R": "⏳", "a": "⛔", "·": "➖", "?": "❔"}

func slackSign(day overview.Day) sign {
	if isMixed(day) {
		return sign{Letter: "🟡", Meaning: "some passed"}
	}
	s := daySign(day)
	s.Letter = slackEmoji[s.Letter]
	return s
}
