package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/internal/inert"
	"github.com/ci-analyser/ci-analyser/internal/prose"
)

// Slack allows 50 blocks of 3,000 characters. The other limits keep a morning's message short.
const (
	slackBlockLimit   = 3000
	slackSummaryLimit = 2000
	slackDetails      = 5
	// slackRoomToCount is kept free in a block for "… and 12 more lines".
	slackRoomToCount = 40
)

// A slackStyle says how much the summary shows of each incident.
type slackStyle struct {
	errorLimit int
	// bare leaves out the links and the leads.
	bare bool
}

// slackStyles are tried in turn, until the incidents fit in the summary.
var slackStyles = []slackStyle{{errorLimit: maxErrorInDigest}, {errorLimit: 100}, {errorLimit: 60}, {errorLimit: 60, bare: true}}

// A SlackMessage is the body of a request to an incoming webhook.
type SlackMessage struct {
	Text   string       `json:"text"` // for notifications
	Blocks []slackBlock `json:"blocks"`
}

type slackBlock struct {
	Type string    `json:"type"`
	Text slackText `json:"text"`
}

type slackText struct {
	Type string `json:"type"`
	Text string `json:"text"`
	// Verbatim keeps Slack from turning @here or a bare address into a mention or a link.
	Verbatim bool `json:"verbatim"`
}

// Slack returns the digest as one message: a summary, a block for each incident that
// is new or has changed, and then what was done and what went wrong.
func Slack(digest analyser.Digest, results []ActionResult, problems error) SlackMessage {
	headline := digestHeadline(digest)
	m := SlackMessage{Text: Say("%s %s", headline.Label, headline.Line).slack()}

	var summary []Line
	for _, style := range slackStyles {
		summary = append([]Line{Say("%s %s", strong(headline.Label), headline.Line)}, slackIncidents(digest, style)...)
		if len(join(summary, "\n").slack()) <= slackSummaryLimit-slackRoomToCount-1 {
			break
		}
	}
	m.add(append(summary, slackJobs(digest)...), slackSummaryLimit)

	withNews := slices.DeleteFunc(slices.Clone(digest.Incidents), func(i analyser.Incident) bool { return !hasNews(i, digest.Time) })
	for _, incident := range firstN(withNews, slackDetails) {
		lines := []Line{{strong(detailsTitle(incident, digest.Time))}}
		for _, f := range incidentDetails(incident) {
			lines = append(lines, Say("%s %s", strong(f.Label+":"), f.Line))
		}
		m.add(lines, slackBlockLimit)
	}

	var closing []Line
	if more := len(withNews) - slackDetails; more > 0 {
		closing = append(closing, Say("The run's own report has the details of %s.", prose.Count(more, "more incident")))
	}
	for _, result := range results {
		if result.Status != Skipped {
			closing = append(closing, Say("%s %s", strong(statusStyles[result.Status].label), Link(result.Summary, result.URL)))
		}
	}
	if problems != nil {
		for problem := range strings.Lines(problems.Error()) {
			closing = append(closing, Say("%s %s", strong("Problem:"), quoted(problem, maxMessage)))
		}
	}
	m.add(closing, slackBlockLimit)
	return m
}

// slackIncidents returns a line for each incident. Addresses count toward Slack's limit, so errors are not links.
func slackIncidents(digest analyser.Digest, style slackStyle) []Line {
	var lines []Line
	for _, entry := range digestEntries(digest, style.errorLimit) {
		line := Say("%s %s: %s", cmp.Or(entry.tone.Mark(), "•"), entry.opening, entry.what)
		if len(entry.lead) > 0 && !style.bare {
			line = Say("%s → %s", line, entry.lead)
		}
		for i := range line {
			if line[i].Code || style.bare {
				line[i].URL = ""
			}
		}
		lines = append(lines, line)
	}
	return lines
}

// slackJobs returns the days of each job that has failed in them, and names the others.
func slackJobs(digest analyser.Digest) []Line {
	var lines []Line
	troubled, quiet := splitJobs(digest)
	for _, job := range troubled {
		var letters []string
		for _, day := range job.Days {
			letters = append(letters, daySign(day).Letter)
		}
		lines = append(lines, Say("%s %s: %s", Code(strings.Join(letters, " ")), job.State, jobName(job).String()))
	}
	if len(troubled) > 0 {
		lines = append(lines, Say("Last %s days: %s", analyser.DigestDays, daysLegend(troubled)))
	}
	if len(quiet) > 0 {
		lines = append(lines, quietJobs(quiet))
	}
	return lines
}

// add appends a block with as many whole lines as fit in limit bytes.
func (m *SlackMessage) add(lines []Line, limit int) {
	var text string
	for i, line := range lines {
		next := line.slack() + "\n"
		if len(text)+len(next) > limit-slackRoomToCount {
			text += "… and " + prose.Count(len(lines)-i, "more line")
			break
		}
		text += next
	}
	if text != "" {
		m.Blocks = append(m.Blocks, slackBlock{"section", slackText{Type: "mrkdwn", Text: strings.TrimSpace(text), Verbatim: true}})
	}
}

// Slack has no escape for a backtick, so one becomes its look-alike.
var slackEntities = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "`", "ˋ", "\n", " ")

// slack returns the line in Slack's mrkdwn.
func (l Line) slack() string {
	var b strings.Builder
	for _, span := range l {
		text := slackEntities.Replace(inert.Terminal(span.Text))
		switch {
		case span.URL != "":
			fmt.Fprintf(&b, "<%s|%s>", slackEntities.Replace(inert.Terminal(span.URL)), text)
		case span.Code:
			b.WriteString("`" + cmp.Or(text, " ") + "`")
		case span.Strong:
			b.WriteString("*" + text + "*")
		default:
			b.WriteString(text)
		}
	}
	return b.String()
}
