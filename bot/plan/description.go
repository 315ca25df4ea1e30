package plan

import (
	"strings"

	"github.com/ci-analyser/ci-analyser/report"
)

const (
	noticeEnd  = "<!-- end of ci-analyser's notice -->"
	sectionEnd = "<!-- end of ci-analyser's text -->"
	// maxText leaves room under GitHub's 65,536 characters for the marker and for other bots.
	maxText = 48_000
)

// A description is the body of one of the bot's pull requests. People and other
// bots add their own text around the bot's part, and that is kept:
//
//	before
//	<!-- ci-analyser v2 … -->
//	a notice of open fixes, if the marker lists any
//	<!-- end of ci-analyser's notice -->
//	text
//	<!-- end of ci-analyser's text -->
//	after
type description struct {
	before, after string
	marker        Marker
	text          string
}

// parseDescription reports false if body has no marker that this release can read.
func parseDescription(body string) (description, bool) {
	m, ok := ReadMarker(body)
	if !ok {
		return description{}, false
	}
	at := markerPattern.FindStringIndex(body)
	d := description{before: body[:at[0]], marker: m}
	rest := body[at[1]:]
	if _, afterNotice, found := strings.Cut(rest, noticeEnd); found {
		rest = afterNotice
	}
	text, after, closed := strings.Cut(rest, sectionEnd)
	if !closed {
		d.after = rest // there is no telling who wrote it
		return d, true
	}
	d.text = strings.TrimSpace(text)
	d.after = after
	return d, true
}

func (d *description) setText(text report.Document) {
	d.text = strings.TrimSpace(text.Markdown(maxText))
}

func (d description) String() string {
	lines := []string{d.marker.String()}
	if len(d.marker.Fixes) > 0 {
		lines = append(lines, strings.TrimSpace(fixNotice(d.marker.Fixes).Markdown(maxText)), noticeEnd)
	}
	lines = append(lines, d.text, sectionEnd)
	return d.before + strings.Join(lines, "\n") + d.after
}

// fixNotice names the open pull requests that edit the same pin as a revert.
func fixNotice(numbers []int) report.Document {
	var lines []report.Line
	for _, number := range numbers {
		lines = append(lines, report.Say("%s is open and edits the same pin. It may be the fix, so look at it first.", report.PullRequest(number)))
	}
	return report.Note(lines...)
}
