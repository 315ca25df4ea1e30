package explain

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/link"
	"github.com/ci-analyser/ci-analyser/analyser/read/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/inert"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
	"github.com/ci-analyser/ci-analyser/internal/redact"
)

const (
	// MaxBundle bounds the evidence, in bytes: about 8,000 tokens.
	MaxBundle = 24_000
	// Each of the four sections has a share, so that a noisy log cannot crowd out the diffs.
	sectionShare = MaxBundle / 4
	maxItem      = sectionShare / 3
	maxLineText  = 400

	maxBuilds       = 12 // of the job's history
	maxDiffLines    = 30 // on each side of a file's diff
	maxDetails      = 80 // lines of one item
	maxInnerCommits = 2  // of one suspect
	maxPods         = 5
)

// A bundle is the evidence that a model sees, numbered from 1:
//
//	[3] Suspect #501, "Bump the operator", has a link to the failure of strength strong
//	    | file argocd/operator/values.yaml
//	    | + tag: v0.1.61
type bundle []item

type item struct {
	analyser.Citation
	text string // what the model reads; Quote is its first line
}

func (b bundle) String() string {
	var text strings.Builder
	for _, i := range b {
		text.WriteString(i.text)
	}
	return text.String()
}

// newBundle takes only what may be published, since a model's endpoint is somebody else's machine.
func newBundle(a *analyser.Analysis, policy privacy.Policy) bundle {
	b := &bundleBuilder{analysis: privacy.For(policy, privacy.Model, a), secrets: policy.Secrets}
	for _, addSection := range []func(){b.addFailure, b.addCluster, b.addSuspects, b.addObjections} {
		b.room += sectionShare
		addSection()
	}
	return b.items
}

type bundleBuilder struct {
	analysis *analyser.Analysis
	secrets  []string
	items    bundle
	room     int // bytes left for this section
}

// add appends an item if there is room. All text reaches the model through here, and is masked.
// Every line after the first is marked, so that no quoted text can pass for an item of its own.
func (b *bundleBuilder) add(url, title string, details ...string) {
	lines := append([]string{title}, details[:min(len(details), maxDetails)]...)
	redact.Value(&lines, b.secrets...)

	i := item{Citation: analyser.Citation{Number: len(b.items) + 1, Quote: inert.Line(lines[0], maxLineText), URL: url}}
	i.text = fmt.Sprintf("[%d] %s\n", i.Number, i.Quote)
	for _, detail := range lines[1:] {
		line := "    | " + inert.Line(detail, maxLineText) + "\n"
		if len(i.text)+len(line) <= maxItem {
			i.text += line
		}
	}
	if len(i.text) <= b.room {
		b.items = append(b.items, i)
		b.room -= len(i.text)
	}
}

// addFailure adds the verdict, the job's history and the key lines.
func (b *bundleBuilder) addFailure() {
	a := b.analysis
	var history []string
	for _, build := range a.History.Builds[max(0, len(a.History.Builds)-maxBuilds):] {
		history = append(history, fmt.Sprintf("build %s, %s, commit %s: %s (%s)", build.ID, build.Day(), gitops.Short(build.Commit), build.Result, build.Outcome))
	}
	b.add(a.Build.Link(), fmt.Sprintf("Build %s of %s ended in %s. The program's verdict is %s: %s", a.Build.ID, a.Build.Job, a.Build.Result, a.Kind, a.Summary), history...)
	if a.Failure == nil {
		return
	}
	b.add(a.Build.Link(), "The failing step is "+a.Failure.Step+". Its failed tests, if any:", a.Failure.Tests...)
	for _, line := range a.Failure.Lines {
		if line.Text == privacy.Withheld {
			continue
		}
		where := fmt.Sprintf("(key line at %s:%d; passing builds print it too: %t)", line.Path, line.Line, line.Usual)
		b.add(a.Link(line.Path, line.Line), line.Text, append([]string{where}, line.Context...)...)
	}
}

// addCluster adds the failing pods and the timelines.
func (b *bundleBuilder) addCluster() {
	a := b.analysis
	for _, pod := range a.Pods[:min(len(a.Pods), maxPods)] {
		b.add(a.Link(pod.Path, pod.Line), fmt.Sprintf("The pod %s is in %s", cmp.Or(pod.Name, "(private)"), pod.Reason), pod.Image, pod.LastError)
	}
	for _, t := range a.Timelines {
		resource := strings.TrimSpace(t.Kind + " " + t.Name)
		for _, o := range t.News() {
			b.add(a.Link(o.Path, o.Line), fmt.Sprintf("%s ended with %s %s", resource, o, o.Message))
		}
		b.add("", "The conditions of "+resource+", in order", observationLines(t.Observations)...)
		if len(t.Healthy) > 0 {
			b.add("", "The conditions of a "+t.Kind+" in a passing build", observationLines(t.Healthy)...)
		}
	}
}

func observationLines(observations []conditions.Observation) []string {
	var lines []string
	for _, o := range observations {
		line := fmt.Sprintf("%s (%s)", o, o.Health)
		if o.Age != nil {
			line += " at age " + o.Age.String()
		}
		lines = append(lines, line+" "+o.Message)
	}
	return lines
}

// addSuspects adds each suspect with its diff, and the likeliest commits inside it.
func (b *bundleBuilder) addSuspects() {
	for _, s := range b.analysis.Suspects {
		url := s.URL
		details := []string{fmt.Sprintf("%s %s became %s", s.Kind, s.Before, s.After)}
		if s.Kind == suspect.CommitInput {
			url = b.analysis.Repository.CommitLink(s.ID)
			details = []string{"commit " + s.ID}
		}
		for _, pin := range s.Pins {
			details = append(details, fmt.Sprintf("%s %s became %s", pin.Kind, pin.Before, pin.After))
		}
		title := fmt.Sprintf("Suspect %s, %q, has a link to the failure of strength %s", s.Name(), s.Title, s.Link)
		b.add(url, title, append(details, diffLines(s.Edited, s.Link)...)...)

		for _, c := range s.Inside[:min(len(s.Inside), maxInnerCommits)] {
			if c.ID != "" {
				title := fmt.Sprintf("Inside %s is %s, %q, with a link of strength %s", s.Name(), c.Name(), c.Title, c.Link)
				b.add(c.URL, title, append([]string{"commit " + c.ID}, diffLines(c.Edited, c.Link)...)...)
			}
		}
	}
}

// diffLines returns the start of each file's diff, masked.
func diffLines(files []suspect.EditedFile, strength link.Strength) []string {
	if strength == link.None {
		return nil // the files that masking needs were not kept
	}
	var lines []string
	for _, file := range files {
		lines = append(lines, "file "+file.Path)
		for _, line := range list.First(file.Lines(), 2*maxDiffLines) {
			sign := "+ "
			if line.Removed {
				sign = "- "
			}
			lines = append(lines, sign+file.Quote(line))
		}
	}
	return lines
}

// addObjections adds what speaks against a revert, the findings, and the changes that are cleared.
func (b *bundleBuilder) addObjections() {
	a := b.analysis
	for _, check := range a.Objections() {
		b.add("", "Against a revert: "+check.Sentence)
	}
	for _, f := range a.Findings {
		b.add(a.Link(f.Path, f.Line), f.Summary+" "+f.Detail)
	}
	for _, c := range a.Cleared {
		b.add(c.By.URL, fmt.Sprintf("Cleared: %s, %q. %s", c.Name(), c.Title, c.Reason), "commit "+c.ID, "build "+c.By.ID)
	}
}
