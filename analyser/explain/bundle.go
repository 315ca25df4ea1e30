package explain

import (
	"fmt"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/conditions"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/inert"
	"github.com/ci-analyser/ci-analyser/internal/logs"
	"github.com/ci-analyser/ci-analyser/internal/redact"
)

const (
	// MaxBundle bounds the evidence, in bytes: about 8,000 tokens.
	MaxBundle = 24_000
	// Each sort of evidence has a share, so that a noisy log cannot crowd out the diffs.
	share       = MaxBundle / 4
	maxItem     = share / 3
	maxLineText = 400
)

// A bundle is the evidence that a model sees, numbered from 1.
type bundle []item

type item struct {
	analyser.Citation
	text string // what the model reads, of which Quote is the gist
}

func (b bundle) String() string {
	var text strings.Builder
	for _, i := range b {
		text.WriteString(i.text)
	}
	return text.String()
}

type gatherer struct {
	bundle
	secrets []string
	room    int
}

// add appends an item if there is room. Every line after its first is marked, so
// that no quoted text can pass for an item of its own.
func (g *gatherer) add(url, gist string, details ...string) {
	clean := func(line string) string {
		return inert.Line(redact.String(logs.Plain(line), g.secrets...), maxLineText)
	}
	i := item{Citation: analyser.Citation{Number: len(g.bundle) + 1, Quote: clean(gist), URL: url}}
	i.text = fmt.Sprintf("[%d] %s\n", i.Number, i.Quote)
	for _, line := range details {
		if line = "    | " + clean(line) + "\n"; len(i.text)+len(line) <= maxItem {
			i.text += line
		}
	}
	if len(i.text) <= g.room {
		g.bundle, g.room = append(g.bundle, i), g.room-len(i.text)
	}
}

// gather takes only what may be published: a model's endpoint is somebody else's machine.
func gather(a *analyser.Analysis, secrets []string) bundle {
	a = a.Public()
	g := &gatherer{secrets: secrets}
	for _, sort := range []func(*analyser.Analysis){g.failure, g.timelines, g.suspects, g.doubts} {
		g.room += share
		sort(a)
	}
	return g.bundle
}

func (g *gatherer) failure(a *analyser.Analysis) {
	var history []string
	for _, b := range a.History.Builds[max(0, len(a.History.Builds)-12):] {
		history = append(history, fmt.Sprintf("build %s, %s, commit %s: %s (%s)", b.ID, b.Day(), gitops.Short(b.Commit), b.Result, b.Outcome))
	}
	g.add(a.Build.Link(), fmt.Sprintf("Build %s of %s ended in %s. The program's verdict is %s: %s", a.Build.ID, a.Build.Job, a.Build.Result, a.Kind, a.Summary), history...)
	if a.Failure == nil {
		return
	}
	g.add(a.Build.Link(), "The failing step is "+a.Failure.Step+". Its failed tests, if any:", a.Failure.Tests...)
	for _, line := range a.Failure.Lines {
		where := fmt.Sprintf("(key line at %s:%d; passing builds print it too: %t)", line.Path, line.Line, line.Usual)
		if line.Text != analyser.Withheld {
			g.add(a.Link(line.Path, line.Line), line.Text, append([]string{where}, line.Context...)...)
		}
	}
}

func (g *gatherer) timelines(a *analyser.Analysis) {
	course := func(observations []conditions.Observation) (lines []string) {
		for _, o := range observations {
			line := fmt.Sprintf("%s (%s)", o, o.Health)
			if o.Age != nil {
				line += " at age " + o.Age.String()
			}
			lines = append(lines, line+" "+o.Message)
		}
		return lines
	}
	for _, t := range a.Timelines {
		resource := strings.TrimSpace(t.Kind + " " + t.Name)
		for _, o := range t.News() {
			g.add(a.Link(o.Path, o.Line), fmt.Sprintf("%s ended with %s %s", resource, o, o.Message))
		}
		g.add("", "The conditions of "+resource+", in order", course(t.Observations)...)
		if len(t.Healthy) > 0 {
			g.add("", "The conditions of a "+t.Kind+" in a passing build", course(t.Healthy)...)
		}
	}
}

func (g *gatherer) suspects(a *analyser.Analysis) {
	for _, s := range a.Suspects {
		details := []string{"commit " + s.ID}
		for _, image := range s.Pins {
			details = append(details, fmt.Sprintf("image %s became %s", image.Before, image.After))
		}
		for _, d := range s.Diff {
			details = append(details, "file "+d.File)
			// A key's body spans lines, so a side is masked as a whole before it is split.
			for _, side := range []struct {
				sign  string
				lines []gitops.DiffLine
			}{{"- ", d.Removed}, {"+ ", d.Added}} {
				var text strings.Builder
				for _, line := range side.lines[:min(len(side.lines), 30)] {
					text.WriteString(line.Text + "\n")
				}
				for line := range strings.Lines(redact.String(text.String())) {
					details = append(details, side.sign+line)
				}
			}
		}
		g.add(a.Repository.CommitLink(s.ID), fmt.Sprintf("Suspect %s, %q, has a link to the failure of strength %s", s.Name(), s.Title, s.Link), details[:min(len(details), 80)]...)
	}
}

func (g *gatherer) doubts(a *analyser.Analysis) {
	for _, check := range a.Objections() {
		g.add("", "Against a revert: "+check.Sentence)
	}
	for _, f := range a.Findings {
		g.add(a.Link(f.Path, f.Line), f.Summary+" "+f.Detail)
	}
	for _, c := range a.Cleared {
		g.add(c.By.URL, fmt.Sprintf("Cleared: %s, %q. %s", c.Commit.Name(), c.Title, c.Reason), "commit "+c.ID, "build "+c.By.ID)
	}
}
