package report

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/overview"
)

const (
	// maxGridDaysInText is how many days fit in a terminal beside the labels. The page shows all.
	maxGridDaysInText = 45
	maxGridError      = 110
)

// A dayGrid shows on which days each incident struck:
//
//	2 Dec  9 Dec  16 Dec 23 Dec
//	 ·························FFF  1. Open in nightly
//	 ···F···F··F···F···F··F······  2. Flaky in upgrade
type dayGrid struct {
	Days []time.Time
	Rows []gridRow
}

type gridRow struct {
	Title string
	Tone  tone
	Error string
	Cells []gridCell
}

// A gridCell counts one day's builds of the jobs in which an incident struck.
type gridCell struct {
	Day         time.Time
	Failed, Ran int
	// Passed counts those that got through what the incident breaks.
	Passed int
	// URL is the day's last build that showed the incident.
	URL string
}

func gridOf(incidents []overview.IncidentHistory, from time.Time, days int) dayGrid {
	var g dayGrid
	for i := range days {
		g.Days = append(g.Days, from.AddDate(0, 0, i))
	}
	for i, incident := range incidents {
		row := gridRow{
			Title: incidentHeading(i, incident),
			Tone:  incidentStateTones[incident.State],
			Error: quoted(cmp.Or(incident.Summary, incident.Test), maxGridError).Text,
		}
		for _, day := range g.Days {
			row.Cells = append(row.Cells, gridCell{Day: day})
		}
		for _, b := range incident.Builds {
			day := min(max(0, overview.DaysBetween(from, b.Started)), days-1)
			row.Cells[day].add(b)
		}
		g.Rows = append(g.Rows, row)
	}
	return g
}

func (c *gridCell) add(b history.BuildRef) {
	c.Ran++
	switch b.Outcome {
	case history.SameFailure:
		c.Failed++
		c.URL = webAddress(b.URL)
	case history.PassedTest:
		c.Passed++
	}
}

// Sign returns the cell's letter and tone.
func (c gridCell) Sign() sign {
	switch {
	case c.Ran == 0:
		return sign{" ", plain, "no run"}
	case c.Failed > 0 && c.Passed > 0:
		return sign{"f", caution, "in some builds"}
	case c.Failed > 0:
		return sign{"F", bad, "this failure"}
	case c.Passed > 0:
		return sign{"·", good, "not seen"}
	}
	return sign{"x", faint, "different failure"}
}

// Tip describes the cell in words.
func (c gridCell) Tip() string {
	if c.Failed == 0 {
		return c.Day.Format(dayLayout) + ": " + c.Sign().Meaning
	}
	return fmt.Sprintf("%s: this failure in %d of %d", c.Day.Format(dayLayout), c.Failed, c.Ran)
}

// Weeks returns the first day of each whole week in the grid, or of the only part of one.
func (g dayGrid) Weeks() []time.Time {
	var weeks []time.Time
	for i := 0; i == 0 || i+7 <= len(g.Days); i += 7 {
		weeks = append(weeks, g.Days[i])
	}
	return weeks
}

// Legend explains the letters that the grid uses.
func (g dayGrid) Legend() Line {
	var signs []sign
	for _, row := range g.Rows {
		for _, cell := range row.Cells {
			if cell.Ran > 0 {
				signs = append(signs, cell.Sign())
			}
		}
	}
	return legend(append(signs, sign{Letter: "blank", Meaning: "no run"}))
}

// lines returns the last days of the grid as rows of one character a day, under their dates.
func (g dayGrid) lines() []Line {
	skip := max(0, len(g.Days)-maxGridDaysInText)
	shown := dayGrid{Days: g.Days[skip:]}
	var dates strings.Builder
	for _, week := range shown.Weeks() {
		fmt.Fprintf(&dates, "%-7s", week.Format("2 Jan"))
	}
	if skip > 0 {
		dates.WriteString("     (-o html has the earlier days)")
	}
	lines := []Line{{toned(faint, dates.String())}}
	for _, row := range g.Rows {
		var line Line
		for _, cell := range row.Cells[skip:] {
			line = append(line, cell.Sign().span(cell.URL))
		}
		room := width - len(shown.Days) - 2
		lines = append(lines, append(line, Span{Text: "  " + quoted(row.Title, room).Text}))
	}
	return lines
}

func (g dayGrid) text(t *terminal) {
	for _, line := range g.lines() {
		t.put(t.render(line))
	}
	g.Legend().text(t)
}

func (g dayGrid) markdown(b *strings.Builder) {
	b.WriteString(blocksMarkdown([]block{verbatim{Text: join(g.lines(), "\n").String()}, g.Legend()}) + "\n")
}
