// Package brief writes the facts of an analysis for a model or an agent to start from.
//
// A brief is plain text whose paths are those of the tree. It gives no advice, and marks the rules'
// verdict as a guess. It is pure: pass it an analysis that has been through privacy.For.
package brief

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/analyser/tools"
	"github.com/ci-analyser/ci-analyser/analyser/tree"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/fit"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/logs"
	"github.com/ci-analyser/ci-analyser/internal/prose"
)

// MaxSize is the most bytes that a brief takes.
const MaxSize = 8000

// How many bytes are quoted of a key line, and of any other text.
const keyLineSize, textSize = 600, 200

// Of returns the brief of an analysis.
func Of(a *analyser.Analysis) string {
	opening := fit.Lines(slices.Concat(subject(a), builds(a)))
	closing := fmt.Sprintf("The rules' guess, which is often wrong: %s. %s\n", a.Kind, short(a.Summary))
	groups := []fit.Group{
		favoured(section("Key lines", keyLines(a))),
		section("Against the passes", delay(a.Delay)),
		section("Failing conditions", conditionsOf(a)),
		section("In the dumps", inDumps(a)),
		section("Other steps that failed", list.Map(a.Others, otherFailure)),
		section("In earlier builds", earlier(a)),
		section("Other jobs that night, which need not run the same tests or code", list.Map(a.History.OtherJobs, describeBuild)),
		favoured(window(a)),
		section("Also moved since the last pass", otherInputs(a)),
		favoured(section("Likeliest commits inside those", inside(a))),
		section("Findings", append(list.Map(a.Findings, finding), problems(a)...)),
	}
	return logs.Plain(opening + fit.Share(groups, MaxSize-len(opening)-len(closing), "`ls changes` lists the whole window.") + closing)
}

// section returns a group with an item for each line, the first being the most telling.
func section(title string, lines []string) fit.Group {
	g := fit.Group{Heading: title + ":", Name: `"` + title + `"`}
	for i, line := range lines {
		g.Items = append(g.Items, fit.Item{Position: i, Text: "  " + line})
	}
	return g
}

func favoured(g fit.Group) fit.Group {
	g.Favoured = true
	return g
}

// short returns untrusted text on one line, cut between words.
func short(text string) string { return fit.Excerpt(oneLine(text), 0, textSize) }

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// at returns a line's place in the tree, as the tools write it.
func at(path string, line int) string {
	if line == 0 {
		return oneLine(tree.Clean(path))
	}
	return fmt.Sprintf("%s:%d", oneLine(tree.Clean(path)), line)
}

func subject(a *analyser.Analysis) []string {
	b := a.Build
	line := fmt.Sprintf("Build %s of %s: %s", short(b.ID), short(b.ShortName(b.Job)), b.Result)
	if !b.Started.IsZero() {
		line += b.Started.UTC().Format(", started Mon 2006-01-02 15:04")
	}
	if b.PullRequest != 0 {
		line += fmt.Sprintf(", for pull request #%d", b.PullRequest)
	}
	if b.Commit != "" {
		line += ", at commit " + gitops.Short(b.Commit)
	}
	lines := []string{line}
	if f := a.Failure; f != nil && f.Step != "" {
		lines = append(lines, "Failed step: "+short(f.Step))
	}
	if f := a.Failure; f != nil && len(f.Tests) > 0 {
		lines = append(lines, "Failed tests: "+prose.List(list.Map(f.Tests, func(test string) string { return `"` + short(test) + `"` })))
	}
	return lines
}

func keyLines(a *analyser.Analysis) []string {
	if !a.ShowsFailure() {
		return nil
	}
	lines := list.Map(a.Failure.Lines, func(l failure.Line) string {
		text := at(l.Path, l.Line) + ": " + fit.Excerpt(oneLine(l.Text), 0, keyLineSize)
		if l.Usual {
			text += "  (passing builds print this too)"
		}
		return text
	})
	last := a.Failure.LastProgress
	if last != nil && !slices.ContainsFunc(a.Failure.Lines, func(l failure.Line) bool { return l.Text == last.Text }) {
		lines = append(lines, at(last.Path, last.Line)+": "+short(last.Text)+"  (the last progress before the time-out)")
	}
	return lines
}

func delay(d *tools.Delay) []string {
	var lines []string
	if d != nil && d.Slow != nil {
		lines = append(lines, fmt.Sprintf("%s: %s  (%s, and at most %s in the passes)", at(d.Slow.Path, d.Slow.Line), short(d.Slow.Text), d.Slow.Took, d.Slow.Usual))
	}
	if d != nil && d.NeverCame != nil {
		lines = append(lines, fmt.Sprintf("%s: %s  (never came in this build)", at("pass/"+d.NeverCame.Path, d.NeverCame.Line), short(d.NeverCame.Text)))
	}
	return lines
}

func conditionsOf(a *analyser.Analysis) []string {
	var lines []string
	for _, t := range a.Timelines {
		for _, o := range t.Faults() {
			lines = append(lines, fmt.Sprintf("%s: %s", at(o.Path, o.Line), short(t.Kind+" "+o.String()+" "+o.Message)))
		}
	}
	return lines
}

func inDumps(a *analyser.Analysis) []string {
	var lines []string
	for _, p := range a.Pods {
		lines = append(lines, fmt.Sprintf("%s: %s", at(p.Path, p.Line), short("pod "+p.Name+" "+p.Reason+" "+p.LastError)))
	}
	for _, w := range a.Warnings {
		lines = append(lines, fmt.Sprintf("%s: %s  (%s)", at(w.Path, w.Line), short(w.Name+" "+w.Reason+" "+w.Message), prose.Count(max(w.Count, 1), "time")))
	}
	switch {
	case len(lines) > 0 || !a.ShowsFailure():
		return lines
	case a.DumpFiles > 0:
		return []string{"The rules found nothing amiss in dumps/."}
	}
	return []string{"Nothing was read from dumps/."}
}

func otherFailure(f failure.Failure) string {
	if len(f.Lines) == 0 {
		return short(f.Step)
	}
	return at(f.Lines[0].Path, f.Lines[0].Line) + ": " + short(f.Lines[0].Text)
}

func finding(f verdict.Finding) string {
	text := short(f.Summary)
	if f.Path != "" {
		text += " " + at(f.Path, f.Line)
	}
	if f.Path != "" && f.Detail != "" {
		text += ": " + short(f.Detail)
	}
	return text
}

func problems(a *analyser.Analysis) []string {
	if err := a.Err(); err != nil {
		return []string{"Could not be read: " + short(err.Error())}
	}
	return nil
}
