package report

import (
	"cmp"
	"fmt"
	"strings"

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
