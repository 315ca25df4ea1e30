package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/prow"
)

const stripLength = 14

// A strip shows a job's builds around the subject, a letter each.
type strip struct {
	analysis *analyser.Analysis
	builds   []verdict.BuildRef
}

func stripOf(a *analyser.Analysis) []block {
	builds := a.History.Builds
	if len(builds) < 2 {
		return nil
	}
	const after = 4
	subject := slices.IndexFunc(builds, func(b verdict.BuildRef) bool { return b.Location == a.Build.Location })
	end := min(len(builds), max(subject+1+after, stripLength))
	return []block{strip{a, builds[max(0, end-stripLength):end]}}
}

// A sign is the letter for a build.
type sign struct {
	Letter  string
	Tone    tone
	Meaning string
}

func signOf(b verdict.BuildRef) sign {
	switch {
	case b.ID == "":
		return sign{"·", faint, "no run"}
	case b.Result == prow.Success:
		return sign{"P", good, "passed"}
	case b.Outcome == verdict.PassedTest:
		return sign{"p", caution, "got through this, failed elsewhere"}
	case b.Result == prow.Failure && b.Outcome == verdict.Inconclusive, b.Outcome == verdict.Skipped:
		return sign{"x", caution, "different failure"}
	case b.Result == prow.Failure:
		return sign{"F", bad, "failed"}
	case b.Result == prow.Aborted:
		return sign{"a", faint, "aborted"}
	case b.Result == prow.Pending:
		return sign{"R", faint, "running"}
	}
	return sign{"?", faint, "unknown"}
}

func (s sign) span(url string) Span {
	span := Link(s.Letter, url)
	span.Tone, span.Strong = s.Tone, s.Tone == bad
	return span
}

// legend explains each of the signs once.
func legend(signs []sign) Line {
	var entries []string
	for _, s := range signs {
		if entry := s.Letter + " " + s.Meaning; !slices.Contains(entries, entry) {
			entries = append(entries, entry)
		}
	}
	return Line{toned(faint, strings.Join(entries, ", "))}
}

// Table returns the strip with each build's day above it.
func (s strip) Table() table {
	tb := table{Head: []string{s.builds[0].Started.Format("Jan")}, Rows: [][]Line{{nil}}}
	for _, b := range s.builds {
		letter := signOf(b).span(b.URL)
		if b.Location == s.analysis.Build.Location {
			letter.Text += "*"
		}
		tb.Head, tb.Rows[0] = append(tb.Head, fmt.Sprintf("%02d", b.Started.Day())), append(tb.Rows[0], Line{letter})
	}
	return tb
}

// Legend explains the strip.
func (s strip) Legend() Line {
	var signs []sign
	for _, b := range s.builds {
		signs = append(signs, signOf(b))
	}
	return legend(append(signs, sign{Letter: "*", Meaning: "this build"}))
}

func (s strip) text(t *terminal) {
	s.Table().text(t)
	s.Legend().text(t)
}

func (s strip) markdown(b *strings.Builder) {
	b.WriteString(blocksMarkdown([]block{s.Table(), s.Legend()}) + "\n")
}
