package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/internal/inert"
	"github.com/ci-analyser/ci-analyser/internal/prose"
)

// Slack allows 50 blocks of 3,000 characters. These keep a morning's message short too.
const (
	slackSummary   = 2000
	slackSection   = 3000
	slackIncidents = 10
)

// A SlackMessage is the body of a request to an incoming webhook.
type SlackMessage struct {
	Text   string       `json:"text"` // for notifications
	Blocks []slackBlock `json:"blocks"`
}

type slackBlock struct {
	Type string `json:"type"`
	Text struct {
		Type string `json:"type"`
		Text string `json:"text"`
		// Verbatim keeps Slack from turning @here or a bare address into a mention or a link.
		Verbatim bool `json:"verbatim"`
	} `json:"text"`
}

// Slack returns the digest as one message: a summary, then a block for each incident,
// then what was done and what went wrong.
func Slack(digest analyser.Digest, deeds []ActionResult, problems error) SlackMessage {
	head := headline(digest)
	m := SlackMessage{Text: Say("%s %s", head.Label, head.Line).slack()}
	summary := []Line{Say("%s %s", strong(head.Label), head.Line), digestLegend(digest)}
	for _, row := range jobTable(digest).Rows {
		days, rest := row[:analyser.DigestDays], row[analyser.DigestDays:]
		summary = append(summary, Say("%s %s", Code(join(days, " ").String()), join(rest, ": ")))
	}
	m.add(summary, slackSummary)
	for _, incident := range digest.Incidents[:min(len(digest.Incidents), slackIncidents)] {
		lines := []Line{{strong(incidentTitle(incident))}}
		for _, item := range incidentLines(incident) {
			lines = append(lines, item.Line)
			for _, below := range item.Below {
				if quoted, ok := below.(excerpt); ok {
					lines = append(lines, Say("%s %s", Code(quoted.Text), quoted.Source))
				}
			}
		}
		m.add(lines, slackSection)
	}
	var rest []Line
	if more := len(digest.Incidents) - slackIncidents; more > 0 {
		rest = append(rest, Say("The run's own report has %s.", prose.Count(more, "more incident")))
	}
	for _, deed := range deeds {
		if deed.Status != Skipped {
			rest = append(rest, Say("%s: %s", deed.Status, Link(deed.Summary, deed.URL)))
		}
	}
	if problems != nil {
		for problem := range strings.Lines(problems.Error()) {
			rest = append(rest, Say("%s %s", strong("Problem:"), Code(inert.Line(problem, maxMessage))))
		}
	}
	m.add(rest, slackSection)
	return m
}

// add appends a block with as many whole lines as fit.
func (m *SlackMessage) add(lines []Line, limit int) {
	const roomToCount = 40
	var text string
	for i, line := range lines {
		if next := line.slack() + "\n"; len(text)+len(next) <= limit-roomToCount {
			text += next
			continue
		}
		text += fmt.Sprintf("… and %s", prose.Count(len(lines)-i, "more line"))
		break
	}
	if text != "" {
		b := slackBlock{Type: "section"}
		b.Text.Type, b.Text.Text, b.Text.Verbatim = "mrkdwn", strings.TrimSpace(text), true
		m.Blocks = append(m.Blocks, b)
	}
}

// Slack has no escape for a backtick, so one becomes its look-alike.
var slackEntities = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "`", "ˋ", "\n", " ")

func (l Line) slack() string {
	var b strings.Builder
	for _, span := range l {
		switch text := slackEntities.Replace(inert.Terminal(span.Text)); {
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
