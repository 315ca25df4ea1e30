package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/overview"
	"github.com/ci-analyser/ci-analyser/internal/inert"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/prose"
)

// Slack allows 3,000 characters in a block, and has refused a message of 11,000 in all,
// although it documents no such limit. The other limits keep a morning's message short.
const (
	slackMessageLimit = 8000
	slackBlockLimit   = 3000
	slackSummaryLimit = 2000
	slackDetails      = 5
	// slackRoomToCount is kept free in a block for "… and 12 more lines".
	slackRoomToCount = 40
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

// A SlackMessage is what a webhook or the Web API is asked to post.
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

// Slack returns a short document of paragraphs and facts as a message. Its first two lines make the notification.
func (d Document) Slack() SlackMessage {
	var lines []Line
	for _, s := range d.sections {
		for _, b := range s.Blocks {
			switch b := b.(type) {
			case Line:
				lines = append(lines, b)
			case facts:
				lines = append(lines, b.lines()...)
			}
		}
	}
	m := SlackMessage{Text: Line{{Text: join(list.First(lines, 2), " ").String()}}.slack()}
	m.add(lines, slackBlockLimit)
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

// lines returns each fact with its label in front.
func (fs facts) lines() []Line {
	return list.Map(fs, func(f fact) Line { return Say("%s %s", strong(f.Label+":"), f.Line) })
}

// slackSize returns the limit within which a block holds all of the lines.
func slackSize(lines []Line) int {
	return len(join(lines, " ").slack()) + 1 + slackRoomToCount
}

// room returns how many more bytes the message may hold.
func (m SlackMessage) room() int {
	room := slackMessageLimit - len(m.Text)
	for _, block := range m.Blocks {
		room -= len(block.Text.Text)
	}
	return room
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
