package link

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/read/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/gitops"
)

// maxClueLines is how many of the key lines can make a link.
const maxClueLines = 5

// Symptoms are what a failed build shows. The caller leaves out whatever was
// already so before the failure began.
type Symptoms struct {
	Failure failure.Failure
	// Private says that Failure's text is.
	Private   bool
	Timelines []conditions.Timeline
	Pods      []Pod
}

// A Pod is one that is broken: a line that says how, and the image that it runs.
type Pod struct {
	Quote
	Image string
}

// A Deployment is what the failed build deployed.
type Deployment struct {
	Files  []string
	Images []gitops.Image
	System conditions.System
}

// A Matcher matches changes against one failure. It is safe for concurrent use.
type Matcher struct {
	failure failure.Failure
	private bool
	clues   []clue
	// phrases are those of everything that the failure says, for scoring.
	phrases map[string]bool

	system conditions.System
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

// A clue is a key line, a broken pod, or a condition that was still unhealthy at the end.
type clue struct {
	Quote
	// subject is the text without source locations and the paths of URLs.
	subject     string
	identifiers []string
	// isAboutCloudResource is set for Terraform's error about a cloud provider's resource.
	isAboutCloudResource bool
	// image is a broken pod's.
	image string
	// condition is zero unless the clue is one, and hosted says that it is a hosted cluster's.
	condition conditions.Observation
	hosted    bool
}

// NewMatcher returns the matcher of a failure.
func NewMatcher(symptoms Symptoms, deployment Deployment) *Matcher {
	m := &Matcher{
		failure:      symptoms.Failure,
		private:      symptoms.Private,
		clues:        cluesOf(symptoms, deployment.System),
		system:       deployment.System,
		chartDirs:    map[string]bool{},
		umbrellas:    map[string]bool{},
		hasMainImage: map[string]bool{},
	}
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

// incidental matches the parts of a line that do not say what failed: where the
// test's source lies, and the scheme and path of a URL. Its group is the URL's host.
var incidental = regexp.MustCompile(`\S*\.(?:go|py|sh):\d+\S*|\bgithub\.com/\S+|\b(?:GET|POST|PUT|PATCH|DELETE) /\S*|[\w+]+:(//[^\s/"]+)[^\s"]*`)

func subjectOf(text string) string { return incidental.ReplaceAllString(text, " $1") }

// cloudResource matches where Terraform says that an error is, as `in resource "aws_db_instance" "ledger"`.
var cloudResource = regexp.MustCompile(`\bin (?:resource|data) "(?:aws|awscc|azurerm|azuread|google|ibm|oci|cloudflare)_`)

func cluesOf(symptoms Symptoms, system conditions.System) []clue {
	var clues []clue
	// The words that conditions are made of belong to no change.
	conditionWords := slices.Clone(system.Kinds)
	for _, timeline := range symptoms.Timelines {
		for _, o := range timeline.Observations {
			conditionWords = append(conditionWords, o.Type, o.Reason)
		}
		for _, fault := range timeline.Faults() {
			text := strings.TrimSuffix(fault.String()+": "+fault.Message, ": ")
			clues = append(clues, clue{Quote: Quote{text, fault.Path, fault.Line, timeline.Private}, condition: fault, hosted: timeline.Hosted()})
		}
	}
	for _, line := range keyLines(symptoms.Failure) {
		clues = append(clues, clue{Quote: Quote{line.Text, line.Path, line.Line, symptoms.Private}})
	}
	for _, pod := range symptoms.Pods {
		clues = append(clues, clue{Quote: pod.Quote, image: pod.Image})
	}
	for i := range clues {
		c := &clues[i]
		c.subject = subjectOf(c.Text)
		c.isAboutCloudResource = cloudResource.MatchString(c.Text)
		c.identifiers = slices.DeleteFunc(identifiers(c.subject), func(id string) bool { return slices.Contains(conditionWords, id) })
	}
	return clues
}

// keyLines returns the lines that can be held against a change. That leaves out
// what passing builds print too, and the lines of all but the first failed test.
// Of an outage, only the lines that show the outage count.
func keyLines(f failure.Failure) []failure.Line {
	var lines []failure.Line
	for _, line := range f.Lines[:min(len(f.Lines), maxClueLines)] {
		ofOtherTest := line.Test != "" && len(f.Tests) > 0 && line.Test != f.Tests[0]
		besideOutage := f.Infrastructure && line.Kind == ""
		if line.Usual || line.Guess || ofOtherTest {
			continue
		}
		if !besideOutage {
			lines = append(lines, line)
		}
	}
	return lines
}

// clueNaming returns the first clue that speaks of n at least that surely, or nil.
func (m *Matcher) clueNaming(n name, least Strength) *clue {
	return m.findClue(func(c *clue) bool { return n.mentionIn(c.subject) >= least })
}

func (m *Matcher) findClue(matches func(*clue) bool) *clue {
	for i := range m.clues {
		if matches(&m.clues[i]) {
			return &m.clues[i]
		}
	}
	return nil
}

// Implicates reports whether the failure surely speaks of what runs an image, or
// of a condition that the image sets.
func (m *Matcher) Implicates(image gitops.Image) bool {
	names := append(pinNames(image.File, image.Place, image.Component), m.chartOf(image.File))
	if slices.ContainsFunc(names, func(n name) bool { return m.clueNaming(n, Strong) != nil }) {
		return true
	}
	return m.findClue(func(c *clue) bool { return playsRole(image.Component, c.condition.SetBy) }) != nil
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

// identifiersIn returns the failure's identifiers that some of the edits use.
func (m *Matcher) identifiersIn(edits []edit) []string {
	var shared []string
	for _, clue := range m.clues {
		for _, identifier := range clue.identifiers {
			isUsed := slices.ContainsFunc(edits, func(e edit) bool { return e.uses(identifier) })
			if isUsed && !slices.Contains(shared, identifier) {
				shared = append(shared, identifier)
			}
		}
	}
	return shared
}

// clueQuoting returns the first clue that holds an identifier or a message, or nil.
func (m *Matcher) clueQuoting(term string) *clue {
	if isMessage(term) {
		return m.findClue(func(c *clue) bool { return strings.Contains(c.Text, term) })
	}
	return m.findClue(func(c *clue) bool { return slices.Contains(c.identifiers, term) })
}

// SharedTerms returns the failure's identifiers, messages and hosts that are on the lines which c edits.
func (m *Matcher) SharedTerms(c suspect.Change) suspect.Terms {
	edits := lineEdits(c)
	terms := m.identifiersIn(edits)
	shared := suspect.Terms{Names: slices.Clone(terms)}
	for _, e := range edits {
		if host, clue := m.failingHost(e); clue != nil && !slices.Contains(shared.Names, host) {
			shared.Names = append(shared.Names, host)
		}
		for _, message := range raisedMessages(e.Text) {
			if !e.removed && m.clueQuoting(message) != nil {
				terms = append(terms, message)
			}
		}
	}
	slices.Sort(terms)
	for _, term := range slices.Compact(terms) {
		adds := slices.ContainsFunc(edits, func(e edit) bool { return !e.removed && e.uses(term) })
		removes := slices.ContainsFunc(edits, func(e edit) bool { return e.removed && e.uses(term) })
		switch {
		case adds && !removes:
			shared.Added = append(shared.Added, term)
		case removes && !adds:
			shared.Removed = append(shared.Removed, term)
			if m.saysIsMissing(term) {
				shared.Missing = append(shared.Missing, term)
			}
		}
	}
	return shared
}

// missing matches an error about something that is no longer there, as in `unknown flag: --page-size`.
var missing = regexp.MustCompile(`(?i)unknown|unrecogni[sz]ed|undefined|unsupported|missing|no such|no attribute|not (?:found|defined|exist|supported)|cannot (?:find|import)|\b404\b`)

func (m *Matcher) saysIsMissing(term string) bool {
	return m.findClue(func(c *clue) bool { return strings.Contains(c.Text, term) && missing.MatchString(c.Text) }) != nil
}
