package link

import (
	"path"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/read/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
)

// A Deployment is what the failed build deployed.
type Deployment struct {
	Files  []string
	Images []gitops.Image
	System conditions.System
	// Code is the lines that hold one of the failure's [MessageParts].
	Code []gitops.FileLine
}

// A Matcher matches changes against one failure. It is safe for concurrent use.
type Matcher struct {
	failure   failure.Failure
	private   privacy.Origin
	clues     []clue
	citations []citation
	// phrases are those of everything that the failure says, for scoring.
	phrases map[string]bool

	system conditions.System
	files  []string
	// chartDirs are the folders with a Chart.yaml.
	chartDirs map[string]bool
	// umbrellas are the charts that hold several services, one of which the failure names.
	// The chart's own name then links no edit, as it would link those of the other services.
	umbrellas map[string]bool
	// hasMainImage is true of a chart with an image of its own name.
	hasMainImage map[string]bool
	// named are the deployed images whose own names the failure surely has.
	named []gitops.Image
}

// NewMatcher returns the matcher of a failure.
func NewMatcher(symptoms Symptoms, deployment Deployment) *Matcher {
	m := &Matcher{
		failure:      symptoms.Failure,
		private:      symptoms.Private,
		clues:        cluesOf(symptoms, deployment.System),
		system:       deployment.System,
		files:        deployment.Files,
		chartDirs:    map[string]bool{},
		umbrellas:    map[string]bool{},
		hasMainImage: map[string]bool{},
	}
	m.citations = m.citationsOf(deployment.Code)
	m.phrases = failurePhrases(symptoms.Failure, m.clues)
	for _, file := range deployment.Files {
		if path.Base(file) == "Chart.yaml" {
			m.chartDirs[path.Dir(file)] = true
		}
	}
	for _, image := range deployment.Images {
		chart := m.chartOf(image.File).text
		if image.Component == chart {
			m.hasMainImage[chart] = true
		}
		if m.clueNaming(name{strings.ToLower(image.Component), true}, Strong) != nil {
			m.named = append(m.named, image)
		}
		for _, n := range pinNames(image.File, image.Place, image.Component) {
			if n.text != chart && m.clueNaming(n, Strong) != nil {
				m.umbrellas[chart] = true
			}
		}
	}
	return m
}

// clueNaming returns the first clue that speaks of n at least that surely, or nil.
func (m *Matcher) clueNaming(n name, least Strength) *clue {
	return m.findClue(func(c *clue) bool { return c.speaksOf(n) >= least })
}

func (m *Matcher) findClue(matches func(*clue) bool) *clue {
	for i := range m.clues {
		if matches(&m.clues[i]) {
			return &m.clues[i]
		}
	}
	return nil
}

// Names reports whether the failure surely speaks of what runs an image.
func (m *Matcher) Names(image gitops.Image) bool {
	names := append(pinNames(image.File, image.Place, image.Component), m.chartOf(image.File))
	return slices.ContainsFunc(names, func(n name) bool { return m.clueNaming(n, Strong) != nil })
}

// Implicates reports whether the failure names what runs an image, or a condition that the image sets.
func (m *Matcher) Implicates(image gitops.Image) bool {
	return m.Names(image) || m.findClue(func(c *clue) bool { return playsRole(image.Component, c.condition.SetBy) }) != nil
}

// UnchangedComponents returns the deployed components that the failure names and c does not touch.
func (m *Matcher) UnchangedComponents(c suspect.Change) []string {
	var touched, unchanged []string
	for _, file := range c.Files {
		touched = append(touched, m.chartOf(file).text)
	}
	for _, pin := range c.Pins {
		touched = append(touched, pin.Component)
	}
	for _, image := range m.named {
		if slices.Contains(touched, m.chartOf(image.File).text) {
			touched = append(touched, image.Component)
		}
	}
	for _, image := range m.named {
		if !slices.Contains(touched, image.Component) && !slices.Contains(unchanged, image.Component) {
			unchanged = append(unchanged, image.Component)
		}
	}
	return unchanged
}

// clueQuoting returns the first clue that holds an identifier or a message, or nil.
func (m *Matcher) clueQuoting(term string) *clue {
	return m.findClue(func(c *clue) bool { return c.quotes(term) })
}

// clueOfLine returns a key line as the evidence of a rule that does not rest on its words.
func (m *Matcher) clueOfLine(line failure.Line) *clue {
	return &clue{Quote: Quote{Text: line.Text, Path: line.Path, Line: line.Line, Private: m.private}}
}
