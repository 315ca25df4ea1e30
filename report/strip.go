package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/prow"
)

// A strip has at most stripLength builds, and goes on for stripAfter past the analysed one.
const (
	stripLength = 14
	stripAfter  = 4
)

// A strip shows a job's builds around the analysed one, a letter each:
//
//	Jun  02  03  04  05  06  07  08
//	     P   P   x   P   P   F   F*
type strip struct {
	analysis *analyser.Analysis
	builds   []history.BuildRef
}

// stripOf returns the analysis's strip, or no block if its job has no other build.
func stripOf(a *analyser.Analysis) []block {
	builds := a.History.Builds
	if len(builds) < 2 {
		return nil
	}
	analysed := slices.IndexFunc(builds, func(b history.BuildRef) bool { return b.Location == a.Build.Location })
	end := min(len(builds), max(analysed+1+stripAfter, stripLength))
	return []block{strip{a, builds[max(0, end-stripLength):end]}}
}

// A sign is the letter that stands for a build or a day, and its entry in a legend.
type sign struct {
	Letter  string
	Tone    tone
	Meaning string
}

func signOf(b history.BuildRef) sign {
	switch {
	case b.ID == "":
		return sign{"·", faint, "no run"}
	case b.Result == prow.Success:
		return sign{"P", good, "passed"}
	case b.Outcome == history.PassedTest:
		return sign{"p", caution, "got through this, failed elsewhere"}
	case b.Result == prow.Failure && b.Outcome == history.Inconclusive, b.Outcome == history.Skipped:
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

// span returns the letter as a link to url.
func (s sign) span(url string) Span {
	return Span{Text: s.Letter, Tone: s.Tone, Strong: s.Tone == bad}.linkedTo(url)
}

// legend explains each of the signs once.
func legend(signs []sign) Line {
	entries := list.Map(signs, func(s sign) string { return s.Letter + " " + s.Meaning })
	return Line{toned(faint, strings.Join(list.Unique(entries), ", "))}
}

// markedSign returns a build's sign, with a star if it is the analysed one.
func (s strip) markedSign(b history.BuildRef) sign {
	marked := signOf(b)
	if b.Location == s.analysis.Build.Location {
		marked.Letter += "*"
	}
	return marked
}

// table returns the strip with each build's day above it.
func (s strip) table() table {
	head := []string{s.builds[0].Started.Format("Jan")}
	row := []Line{nil}
	for _, b := range s.builds {
		head = append(head, fmt.Sprintf("%02d", b.Started.Day()))
		row = append(row, Line{s.markedSign(b).span(b.URL)})
	}
	return table{Head: head, Rows: [][]Line{row}}
}

func (s strip) legend() Line {
	signs := list.Map(s.builds, signOf)
	return legend(append(signs, sign{Letter: "*", Meaning: "this build"}))
}

func (s strip) text(t *terminal) {
	s.table().text(t)
	s.legend().text(t)
}

func (s strip) markdown(b *strings.Builder) {
	b.WriteString(blocksMarkdown([]block{s.table(), s.legend()}) + "\n")
}
