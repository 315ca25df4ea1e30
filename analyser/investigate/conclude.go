package investigate

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser/tools"
	"github.com/ci-analyser/ci-analyser/analyser/tree"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
)

const concludeTool = "conclude"

// What a diagnosis keeps, so that it fits a first screen and a marker. Lengths are in characters.
const (
	maxSummary    = 800
	maxNext       = 400
	maxQuotation  = 300
	maxQuotations = 6
)

// A conclusion is the arguments of conclude, as prompts/conclude.schema.json describes them.
type conclusion struct {
	Cause      verdict.DiagnosedCause `json:"cause"`
	Suspect    string                 `json:"suspect"`
	Confidence verdict.Confidence     `json:"confidence"`
	Summary    string                 `json:"summary"`
	Next       string                 `json:"next"`
	Evidence   []struct {
		Path  string `json:"path"`
		Quote string `json:"quote"`
	} `json:"evidence"`
}

// A quotation is one of a conclusion's, and what the tree says of it.
type quotation struct {
	quote string
	line  tree.Line
	// usual says that the passing build printed it too.
	usual bool
	// err says why it was not found, or could not be compared with that build.
	err error
}

// isOfFailure reports whether the quotation is from the failed build or its dumps.
func (q quotation) isOfFailure() bool {
	return strings.HasPrefix(q.line.Path, "build/") || strings.HasPrefix(q.line.Path, "dumps/")
}

// conclude looks up what a conclusion refers to, and returns it as a diagnosis, or else its faults.
func (s *session) conclude(ctx context.Context, arguments string) (*verdict.Diagnosis, []string) {
	var c conclusion
	if err := json.Unmarshal([]byte(arguments), &c); err != nil {
		return nil, []string{"The arguments do not fit the parameters: " + err.Error()}
	}
	if len(c.Evidence) > maxQuotations {
		return nil, []string{fmt.Sprintf("Give at most %d quotes.", maxQuotations)}
	}
	s.Progress("checking the model's conclusion")
	c.Suspect = strings.TrimSpace(c.Suspect)
	c.Summary = s.plain(c.Summary, maxSummary)
	c.Next = s.plain(c.Next, maxNext)

	f := facts{shown: s.shown.String()}
	for _, cited := range c.Evidence {
		f.quotations = append(f.quotations, s.locate(ctx, cited.Path, cited.Quote))
	}
	if c.Suspect != "" {
		f.suspect = resolve(ctx, s.tree, s.analysis, c.Suspect)
	}
	if faults := check(c, f); len(faults) > 0 {
		return nil, faults
	}
	return s.diagnosis(c, f), nil
}

func (s *session) locate(ctx context.Context, path, quote string) quotation {
	q := quotation{quote: quote}
	q.line, q.err = s.tree.Locate(ctx, path, quote)
	if q.err == nil && q.isOfFailure() {
		q.usual, q.err = tools.PassPrinted(ctx, s.tree, quote)
	}
	return q
}

// diagnosis returns a conclusion that has passed the check.
func (s *session) diagnosis(c conclusion, f facts) *verdict.Diagnosis {
	d := &verdict.Diagnosis{
		Model:      s.Model.Name(),
		Time:       time.Now().UTC(),
		Question:   s.question,
		Build:      s.analysis.Build.ID,
		Cause:      c.Cause,
		Confidence: c.Confidence,
		Summary:    c.Summary,
		Next:       c.Next,
		Tokens:     s.tokens,
		Private:    s.briefOrigin || s.tree.Origin(),
	}
	if f.suspect != nil {
		d.Suspect = f.suspect.name
		d.Kind = f.suspect.kind
		d.Inside = f.suspect.inside
		d.Title = f.suspect.title
		d.URL = f.suspect.url
	}
	for _, q := range f.quotations {
		// The whole line is shown if it fits, since a part of it can say the opposite.
		text := q.line.Text
		if len(text) > maxQuotation || !strings.Contains(text, strings.TrimSpace(q.quote)) {
			text = q.quote
		}
		d.Evidence = append(d.Evidence, verdict.Quotation{Path: q.line.Path, Line: q.line.Number, Text: s.plain(text, maxQuotation), URL: q.line.URL})
	}
	return d
}
