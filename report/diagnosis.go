package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/inert"
	"github.com/ci-analyser/ci-analyser/internal/prose"
)

// wholeSummary is more characters than an investigation keeps of a summary.
const wholeSummary = 1000

var causePhrases = map[verdict.DiagnosedCause]string{
	verdict.DiagnosedOldBug:  "an old bug",
	verdict.DiagnosedOutside: "something outside",
	verdict.DiagnosedFlake:   "a flake",
}

// leadsWithDiagnosis reports whether a model's diagnosis belongs on the first screen.
// A guess does not, and nor does one that disagrees with a proof.
func leadsWithDiagnosis(a *analyser.Analysis) bool {
	isOverruled := a.Kind == verdict.Culprit && a.Presubmit == nil && !a.Diagnosis.Blames(bestSuspect(a).Suspect)
	return !a.Diagnosis.IsGuess() && !isOverruled
}

// modelsCause returns the diagnosis for a first screen, with at most limit characters of its summary, or nothing:
//
//	blames #501, with high confidence: The new operator refuses a field that the chart still sets.
func modelsCause(a *analyser.Analysis, limit int) Line {
	if !leadsWithDiagnosis(a) {
		return nil
	}
	return diagnosisLine(a, limit)
}

// modelsAdvice returns what the model would do, if its diagnosis is on the first screen.
func modelsAdvice(a *analyser.Analysis) Line {
	if !leadsWithDiagnosis(a) || a.Diagnosis.Next == "" {
		return nil
	}
	return Say("from the model: %s", modelsWords(a.Diagnosis.Next))
}

// modelsWords returns a model's text, in which backticks mark code and nothing is a link. An empty
// pair is dropped first: the two sides of it would be escaped apart, and could then join into a mention.
func modelsWords(text string) Line { return splitAtBackticks(strings.ReplaceAll(text, "``", "")) }

func diagnosisLine(a *analyser.Analysis, limit int) Line {
	d := a.Diagnosis
	summary := modelsWords(inert.Line(d.Summary, limit))
	if d.Cause == verdict.DiagnosedUnknown {
		return Say("found no cause: %s", summary)
	}
	blamed := Say("%s", causePhrases[d.Cause])
	switch {
	case d.Cause == verdict.DiagnosedChange:
		blamed = diagnosedSuspect(a)
	case d.Suspect != "":
		blamed = Say("%s (%s)", blamed, diagnosedSuspect(a))
	}
	return Say("blames %s, with %s confidence: %s", blamed, d.Confidence, summary)
}

// diagnosedSuspect names what a diagnosis blames, which the rules need not have listed.
func diagnosedSuspect(a *analyser.Analysis) Line {
	d := a.Diagnosis
	name := Code(d.Suspect)
	if d.Kind == suspect.CommitInput {
		name = commitLink(a.Repository, d.Suspect)
	}
	if a.Window != nil {
		if i := slices.IndexFunc(a.Window.Changes, func(c gitops.Commit) bool { return c.ID == d.Suspect }); i >= 0 {
			name = changeLink(a.Repository, a.Window.Changes[i])
		}
	}
	line := Line{name}
	if d.Inside != "" {
		line = Line{Link(gitops.Short(d.Inside), d.URL)}
	}
	if d.Title != "" {
		line = Say("%s %s", line, quoted(d.Title, maxTitle))
	}
	if d.Inside != "" {
		line = Say("%s in %s", line, name)
	}
	return line
}

// addFindingsOfModel adds the evidence for a diagnosis that is on the first screen.
func (d *Document) addFindingsOfModel(a *analyser.Analysis) {
	if leadsWithDiagnosis(a) {
		d.add("What the model found", diagnosisDetails(a)...)
	}
}

// addGuessOfModel adds a diagnosis that is not on the first screen, or the reason why there is none.
func (d *Document) addGuessOfModel(a *analyser.Analysis) {
	if a.Diagnosis != nil && !leadsWithDiagnosis(a) {
		title := "The model's guess"
		if !a.Diagnosis.IsGuess() {
			title = "The model disagrees, but the proof stands"
		}
		guess := Say("It %s %s", diagnosisLine(a, wholeSummary), modelsWords(a.Diagnosis.Next))
		d.add(title, append([]block{guess}, diagnosisDetails(a)...)...)
	}
	switch {
	case a.NoDiagnosis != "" && a.Diagnosis != nil:
		d.add("", Say("No new diagnosis: %s.", a.NoDiagnosis))
	case a.NoDiagnosis != "":
		d.add("", Say("No diagnosis: %s.", a.NoDiagnosis))
	}
}

// diagnosisDetails gives a diagnosis's quotations, and where it came from.
func diagnosisDetails(a *analyser.Analysis) []block {
	d := a.Diagnosis
	var blocks []block
	for _, q := range d.Evidence {
		if q.Path != "" { // a private one has none
			blocks = append(blocks, excerpt{Source: Line{Link(position(q.Path, q.Line), quotationAddress(a, q))}, Text: q.Text})
		}
	}
	origin := fmt.Sprintf("%s looked into build %s, in %s and %s. Its quotations are checked; its reasoning is not.",
		d.Model, d.Build, prose.Count(d.Steps, "step"), prose.Count(d.Tokens, "token"))
	return append(blocks, Line{toned(faint, origin)})
}

// quotationAddress prefers the analysis's own link to a line of its build, which may reach the line where the file's cannot.
func quotationAddress(a *analyser.Analysis, q verdict.Quotation) string {
	path, inBuild := strings.CutPrefix(q.Path, "build/")
	isKeyLine := a.Failure != nil && slices.ContainsFunc(a.Failure.Lines, func(l failure.Line) bool { return l.Path == path && l.Line == q.Line })
	if inBuild && isKeyLine && a.Diagnosis.Build == a.Build.ID {
		return lineAddress(a, path, q.Line)
	}
	return q.URL
}
