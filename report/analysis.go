package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/failure"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/inert"
	"github.com/ci-analyser/ci-analyser/internal/prose"
	"github.com/ci-analyser/ci-analyser/prow"
)

const (
	maxLines = 5
	maxTests = 5
	maxName  = 200
)

// Analysis tells what failed, since when and what to do, and then why.
func Analysis(a *analyser.Analysis) Document {
	d := Document{title: fmt.Sprintf("%s, build %s", a.Build.ShortName(a.Build.Job), a.Build.ID), lead: answer(a)}
	d.add("Verdict: "+string(a.Kind), conclusion(a)...)
	d.add("What failed", failed(a, a.Failure, maxLines)...)
	for _, other := range a.Others {
		d.add("A separate failure", failed(a, &other, 2)...)
	}
	d.add("Findings", findings(a, false)...)
	d.add("Builds", append(stripOf(a), subject(a)...)...)
	d.add("Conditions", timelines(a)...)
	d.add("Suspects, best first", suspects(a, a.Suspects)...)
	d.add("Cleared", cleared(a)...)
	d.add("The revert", revert(a)...)
	d.add("Not seen", findings(a, true)...)
	d.add(explanationTitle, explanation(a.Explanation)...)
	if a.Build.Result == prow.Failure {
		d.addDetail("What was checked", checks(a)...)
	}
	return d
}

func answer(a *analyser.Analysis) []fact {
	what := fact{"Failed", bad, place(a)}
	if a.Build.Result != prow.Failure {
		label := map[prow.Result]string{prow.Success: "Passed", prow.Aborted: "Aborted", prow.Pending: "Running"}[a.Build.Result]
		what = fact{cmp.Or(label, "Unknown"), signOf(verdict.BuildRef{ID: a.Build.ID, Result: a.Build.Result}).Tone, place(a)}
	}
	return []fact{what, {"Since", plain, since(a)}, {"Do", plain, Say("%s", a.Next)}}
}

// place names the failure as narrowly as is known.
func place(a *analyser.Analysis) Line {
	job := Link(a.Build.ShortName(a.Build.Job), a.Build.Link())
	f := a.Failure
	if f == nil {
		return Line{job}
	}
	step := f.Step
	if i := slices.IndexFunc(a.Build.Steps, func(s failure.Step) bool { return s.Name == f.Step }); i >= 0 {
		step = a.Build.Steps[i].Short
	}
	switch {
	case len(f.Tests) > 1:
		return Say("%s in %s: %s, …", prose.Count(len(f.Tests), "test"), Code(cmp.Or(step, job.Text)), Code(inert.Line(f.Tests[0], maxName)))
	case len(f.Tests) == 1:
		return Say("%s: %s", Code(cmp.Or(step, job.Text)), Code(inert.Line(f.Tests[0], maxName)))
	case len(f.Lines) > 0 && f.Lines[0].Text != analyser.Withheld:
		return Say("%s: %s", Code(cmp.Or(step, job.Text)), Code(inert.Line(f.Lines[0].Text, maxName)))
	}
	return Line{Code(cmp.Or(step, job.Text))}
}

func day(s *verdict.BuildRef) Span { return Link(s.Day(), s.URL) }

func since(a *analyser.Analysis) Line {
	h := a.History
	if h.First == nil {
		return sinceUnchanged(a)
	}
	line := Say("%s, %s", day(h.First), prose.Count(len(h.Failures), "build"))
	if jobs := len(jobsOf(h.Failures)); jobs > 1 {
		line = Say("%s in %s jobs", line, jobs)
	}
	switch {
	case len(h.Builds) == 1:
		return Say("not known, as no other build of the job was found")
	case h.Recovery != nil:
		return Say("%s; recovered on %s", line, day(h.Recovery))
	case h.LastPass == nil:
		return Say("%s; no earlier pass was found", line)
	}
	return Say("%s; last passed on %s", line, day(h.LastPass))
}

// sinceUnchanged tells how long a build that did not fail has had company.
func sinceUnchanged(a *analyser.Analysis) Line {
	builds := a.History.Builds
	end := slices.IndexFunc(builds, func(b verdict.BuildRef) bool { return b.Location == a.Build.Location })
	if end < 0 || a.Build.Started.IsZero() {
		return Say("not known")
	}
	start := end
	for start > 0 && builds[start-1].Result == a.Build.Result {
		start--
	}
	if start == 0 && end > 0 {
		return Say("%s or earlier", day(&builds[start]))
	}
	return Line{day(&builds[start])}
}

func jobsOf(builds []verdict.BuildRef) []string {
	var jobs []string
	for _, b := range builds {
		if !slices.Contains(jobs, b.Job) {
			jobs = append(jobs, b.Job)
		}
	}
	return jobs
}

// conclusion gives the verdict and, if a revert was conceivable, the checks that stopped it.
func conclusion(a *analyser.Analysis) []block {
	blocks := []block{Say("%s", a.Summary)}
	if a.Build.Result != prow.Failure {
		return blocks
	}
	var objections list
	for _, check := range a.Objections() {
		line := Say("The check %s stops a ready revert.", Code(check.Name))
		for _, sentence := range []string{check.Sentence, check.Settle} {
			if sentence != a.Summary && !strings.Contains(a.Next, sentence) {
				line = Say("%s %s", line, sentence)
			}
		}
		objections = append(objections, item{Line: line})
	}
	if a.Kind == verdict.Unexplained && a.Window != nil {
		objections = append(objections, item{Line: Say("Checked: infrastructure, earlier flakes, %s in the window, tags that can move, other repositories and the weekday.",
			prose.Count(len(a.Window.Changes), "change"))})
	}
	return append(blocks, objections.orNothing()...)
}

func failed(a *analyser.Analysis, f *failure.Failure, lines int) []block {
	if f == nil {
		return nil
	}
	var blocks []block
	if f.Step != "" {
		blocks = append(blocks, Say("Step %s", Code(f.Step)))
	}
	var tests list
	for _, test := range f.Tests[:min(len(f.Tests), maxTests)] {
		tests = append(tests, item{Tone: bad, Line: Line{Code(inert.Line(test, maxName))}})
	}
	if more := len(f.Tests) - maxTests; more > 0 {
		tests = append(tests, item{Line: Say("and %s", prose.Count(more, "more test"))})
	}
	blocks = append(blocks, tests.orNothing()...)
	for _, line := range f.Lines[:min(len(f.Lines), lines)] {
		from := source(a, line.Path, line.Line)
		if line.Usual {
			from = Say("%s (passing builds print this too)", from)
		} else if line.Guess {
			from = Say("%s (nearby, and perhaps unrelated)", from)
		}
		blocks = append(blocks, excerpt{from, line.Text, line.Context})
	}
	return blocks
}

// source points to a line of one of the build's files.
func source(a *analyser.Analysis, path string, line int) Line {
	return Line{Link(position(path, line), a.Link(path, line))}
}

func position(path string, line int) string {
	if line == 0 {
		return path
	}
	return fmt.Sprintf("%s:%d", path, line)
}

// findings lists either what was found or what could not be seen.
func findings(a *analyser.Analysis, unseen bool) []block {
	var items list
	for _, f := range a.Findings {
		if (f.ID == verdict.MissingEvidence || f.ID == verdict.LookBackBound) != unseen {
			continue
		}
		entry := item{Line: Say("%s %s", Code(f.ID), strings.TrimPrefix(f.Summary, "Not seen: "))}
		if f.Next != "" && f.Next != a.Next {
			entry.Line = Say("%s %s", entry.Line, f.Next)
		}
		if f.Path != "" {
			entry.Below = []block{excerpt{Source: source(a, f.Path, f.Line), Text: f.Detail}}
		} else if f.Detail != "" {
			entry.Below = []block{Line{Code(f.Detail)}}
		}
		items = append(items, entry)
	}
	if unseen {
		for _, problem := range a.Problems {
			items = append(items, item{Line: Line{Code(problem)}})
		}
	}
	return items.orNothing()
}

// subject says which build this is, and what it tested.
func subject(a *analyser.Analysis) []block {
	b := a.Build
	if b.Started.IsZero() && b.Commit == "" {
		return nil
	}
	line := Say("Build %s", Link(b.ID, b.Link()))
	if !b.Started.IsZero() {
		line = Say("%s of %s started on %s", line, Code(b.ShortName(b.Job)), b.Started.Format("2 Jan 2006 at 15:04 UTC"))
	}
	commit := Link(gitops.Short(b.Commit), a.Repository.CommitLink(b.Commit))
	switch {
	case b.CommitSource != nil:
		return []block{Say("%s and tested %s (%s).", line, commit, source(a, b.CommitSource.Path, b.CommitSource.Line))}
	case b.CommitInferred:
		return []block{Say("%s, when the branch was at %s. That it tested this commit is inferred.", line, commit)}
	}
	return []block{Say("%s; its commit is not recorded.", line)}
}

func checks(a *analyser.Analysis) []block {
	var items list
	for _, c := range a.Checks {
		items = append(items, item{Tone: map[bool]tone{true: good, false: bad}[c.Passed], Line: Say("%s %s", Code(c.Name), c.Sentence)})
	}
	return items.orNothing()
}

const explanationTitle = "A language model's explanation (it decides nothing)"

func explanation(e *analyser.Explanation) []block {
	if e == nil {
		return nil
	}
	if e.Unavailable != "" {
		return []block{Say("No explanation: %s.", e.Unavailable)}
	}
	labels := map[string]string{"happened": "Probably:", "against": "Against that:", "next": "Try:"}
	var claims list
	for _, claim := range e.Claims {
		entry := item{Line: Line{strong(labels[claim.Kind]), {Text: " " + claim.Text}}}
		for _, cite := range claim.Cites {
			entry.Below = append(entry.Below, excerpt{Source: Line{Link(fmt.Sprint("evidence ", cite.Number), cite.URL)}, Text: cite.Quote})
		}
		claims = append(claims, entry)
	}
	blocks := claims.orNothing()
	if e.Opinion != "" {
		blocks = append(blocks, Say("In the model's opinion the verdict is %s, which the checks do not support.", Code(string(e.Opinion))))
	}
	return append(blocks, Line{toned(faint, fmt.Sprintf("%s, %s; %s dropped for lack of evidence.", e.Model, prose.Count(e.Tokens, "token"), prose.Count(e.Dropped, "claim")))})
}
