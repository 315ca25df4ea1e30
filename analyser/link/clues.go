package link

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/read/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
)

// maxClueLines is how many of the key lines can make a link.
const maxClueLines = 5

// Symptoms are what a failed build shows. The caller leaves out whatever was
// already so before the failure began.
type Symptoms struct {
	Failure failure.Failure
	// Private says that Failure's text is.
	Private   privacy.Origin
	Timelines []conditions.Timeline
	Pods      []Pod
	// Warnings are a dump's warning events, and the errors of its running pods. They never prove anything.
	Warnings []Quote
}

// A Pod is one that is broken: a line that says how, and the image that it runs.
type Pod struct {
	Quote
	Image string
	// Crashed says that its container ran, so that the line has the container's own words.
	Crashed bool
}

// An origin says what kind of line a clue is, and so how much it can show. The surest come first.
type origin int

const (
	ownError  origin = iota // a key line, a failing condition or a crashed container: any proof
	stuckPod                // a pod that never ran: a refusal
	leadOnly                // no proof
	testTitle               // no proof, and no draft
)

// A clue is a line that can link a change.
type clue struct {
	Quote
	origin origin
	// subject is the text without source locations and the paths of URLs, and lowerSubject that in lower case.
	subject, lowerSubject string
	identifiers           []string
	// images are those that it names, and that of a broken pod.
	images []reference
	// isAboutCloudResource is set for Terraform's error about a cloud provider's resource.
	isAboutCloudResource bool
	// condition is zero unless the clue is one, and hosted says that it is a hosted cluster's.
	condition conditions.Observation
	hosted    bool
}

// incidental matches the parts of a line that do not say what failed: where the
// test's source lies, and the scheme and path of a URL. Its group is the URL's host.
var incidental = regexp.MustCompile(`\S*\.(?:go|py|sh):\d+\S*|\bgithub\.com/\S+|\b(?:GET|POST|PUT|PATCH|DELETE) /\S*|[\w+]+:(//[^\s/"]+)[^\s"]*`)

// cloudResource matches where Terraform says that an error is, as `in resource "aws_db_instance" "ledger"`.
var cloudResource = regexp.MustCompile(`\bin (?:resource|data) "(?:aws|awscc|azurerm|azuread|google|ibm|oci|cloudflare)_`)

// newClue returns the clue of a quote, of which only text counts.
func newClue(quote Quote, text string, from origin) clue {
	subject := incidental.ReplaceAllString(text, " $1")
	return clue{
		Quote:                quote,
		origin:               from,
		subject:              subject,
		lowerSubject:         strings.ToLower(subject),
		identifiers:          identifiers(subject),
		images:               referencesIn(text),
		isAboutCloudResource: cloudResource.MatchString(text),
	}
}

// cluesOf returns the clues of a failure, those of the surest origin first.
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
			c := newClue(Quote{Text: text, Path: fault.Path, Line: fault.Line, Private: timeline.Private}, text, ownError)
			c.condition = fault
			c.hosted = timeline.Hosted()
			clues = append(clues, c)
		}
	}
	for _, line := range keyLines(symptoms.Failure) {
		clues = append(clues, cluesOfLine(Quote{Text: line.Text, Path: line.Path, Line: line.Line, Private: symptoms.Private}, line.Test)...)
	}
	for _, pod := range symptoms.Pods {
		c := newClue(pod.Quote, pod.Text, stuckPod)
		if pod.Crashed {
			c.origin = ownError
		}
		c.images = append(c.images, referencesIn(pod.Image)...)
		clues = append(clues, c)
	}
	for _, quote := range symptoms.Warnings {
		clues = append(clues, newClue(quote, quote.Text, leadOnly))
	}
	for i, c := range clues {
		clues[i].identifiers = list.Where(c.identifiers, func(id string) bool { return !slices.Contains(conditionWords, id) })
	}
	slices.SortStableFunc(clues, func(a, b clue) int { return int(a.origin - b.origin) })
	return clues
}

// cluesOfLine parts the title of a test from the rest of a key line that holds it.
func cluesOfLine(line Quote, test string) []clue {
	if test == "" || !strings.Contains(line.Text, test) {
		return []clue{newClue(line, line.Text, ownError)}
	}
	return []clue{newClue(line, strings.ReplaceAll(line.Text, test, " "), ownError), newClue(line, test, testTitle)}
}

// keyLines returns the lines that can be held against a change. That leaves out
// what passing builds print too, and the lines of all but the first failed test.
// Of an outage, only the lines that show the outage count.
func keyLines(f failure.Failure) []failure.Line {
	return list.Where(list.First(f.Lines, maxClueLines), func(line failure.Line) bool {
		ofOtherTest := line.Test != "" && len(f.Tests) > 0 && line.Test != f.Tests[0]
		besideOutage := f.Infrastructure && line.Kind == ""
		return !line.Usual && !line.Guess && !ofOtherTest && !besideOutage
	})
}

// quotes reports whether a clue holds an identifier or a message.
func (c *clue) quotes(term string) bool {
	if isMessage(term) {
		return strings.Contains(c.Text, term)
	}
	return slices.Contains(c.identifiers, term)
}
