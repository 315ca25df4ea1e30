package explain

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser"
)

const (
	maxClaims      = 8
	maxClaimLength = 500
	maxCitations   = 3
)

// claimKinds are those that prompts/answer.schema.json allows.
var claimKinds = []string{"happened", "against", "next"}

// A claim is one statement of the model's, as it was sent.
type claim struct {
	Kind     string `json:"kind"`
	Text     string `json:"text"`
	Evidence []int  `json:"evidence"`
}

// Each pattern's group is something that a claim may say only if the evidence does.
var (
	quotations = []*regexp.Regexp{
		regexp.MustCompile("`([^`]+)(?:`|$)"),
		regexp.MustCompile(`["“„«]([^"“”»]+)(?:["“”»]|$)`),
		regexp.MustCompile(`(?:^|\W)['‘](.+?)['’](?:\W|$)`), // not an apostrophe
	}
	names = []*regexp.Regexp{
		regexp.MustCompile(`([\w-]+\.[\w.:-]+/[\w./:@-]*\w)`),          // an image or a web address
		regexp.MustCompile(`(?i)([a-z][\w./-]*[:@][\w][\w.:@-]*\w)`),   // a short image with its tag
		regexp.MustCompile(`(?i)\b([0-9a-f]{7,})\b`),                   // a commit, a digest or a build
		regexp.MustCompile(`(?i)(?:#|\b(?:build|PR|request) #?)(\d+)`), // a short number of either
	}
)

// check returns a claim with its citations filled in, and whether the evidence bears it out:
// it must cite some evidence, and whatever it quotes or names must be in the evidence.
func (b bundle) check(c claim) (analyser.Claim, bool) {
	checked := analyser.Claim{Kind: c.Kind, Text: c.Text, Cites: b.citations(c.Evidence)}
	if len(checked.Cites) == 0 || c.Text == "" || !slices.Contains(claimKinds, c.Kind) {
		return checked, false
	}
	evidence := strings.ToLower(b.String())
	for _, quotation := range findAll(quotations, c.Text) {
		if !strings.Contains(evidence, strings.Trim(quotation, " .,;")) {
			return checked, false
		}
	}
	for _, name := range findAll(names, c.Text) {
		if !holdsName(evidence, name) {
			return checked, false
		}
	}
	return checked, true
}

// citations returns the first few of the numbered items that exist, each once.
func (b bundle) citations(numbers []int) []analyser.Citation {
	var cited []analyser.Citation
	for _, number := range numbers {
		exists := number >= 1 && number <= len(b)
		if exists && !slices.Contains(cited, b[number-1].Citation) {
			cited = append(cited, b[number-1].Citation)
		}
	}
	return cited[:min(len(cited), maxCitations)]
}

// findAll returns, in lower case, what each pattern's group matches in text.
func findAll(patterns []*regexp.Regexp, text string) []string {
	var found []string
	for _, pattern := range patterns {
		for _, match := range pattern.FindAllStringSubmatch(text, -1) {
			found = append(found, strings.ToLower(match[1]))
		}
	}
	return found
}

var endsInHash = regexp.MustCompile(`(?:^|:)[0-9a-f]{7,}$`)

// holdsName reports whether a name stands whole in the evidence. A hash may be shortened.
func holdsName(evidence, name string) bool {
	const (
		nameStart = `(?:^|[^\w\[])` // "[3]" is an item's number, and no pull request's
		nameEnd   = `\.?(?:[^\w.-]|$)`
	)
	pattern := nameStart + regexp.QuoteMeta(name)
	if !endsInHash.MatchString(name) {
		pattern += nameEnd
	}
	return regexp.MustCompile(pattern).MatchString(evidence)
}
