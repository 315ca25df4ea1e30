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

// check returns a claim with its citations filled in, if the evidence bears it out.
func (b bundle) check(c claim) (analyser.Claim, bool) {
	checked := analyser.Claim{Kind: c.Kind, Text: c.Text}
	for _, number := range c.Evidence {
		if number >= 1 && number <= len(b) && len(checked.Cites) < maxCitations && !slices.Contains(checked.Cites, b[number-1].Citation) {
			checked.Cites = append(checked.Cites, b[number-1].Citation)
		}
	}
	evidence := strings.ToLower(b.String())
	found := func(patterns []*regexp.Regexp, known func(string) bool) bool {
		return !slices.ContainsFunc(patterns, func(pattern *regexp.Regexp) bool {
			return slices.ContainsFunc(pattern.FindAllStringSubmatch(c.Text, -1), func(m []string) bool { return !known(strings.ToLower(m[1])) })
		})
	}
	quoted := func(text string) bool { return strings.Contains(evidence, strings.Trim(text, " .,;")) }
	// A name must stand whole in the evidence, except that a hash may be shortened.
	named := func(name string) bool {
		end := `(?:\.?(?:[^\w.-]|$))`
		if hash.MatchString(name) {
			end = ""
		}
		return regexp.MustCompile(`(?:^|[^\w\[])` + regexp.QuoteMeta(name) + end).MatchString(evidence)
	}
	return checked, len(checked.Cites) > 0 && c.Text != "" && slices.Contains([]string{"happened", "against", "next"}, c.Kind) &&
		found(quotations, quoted) && found(names, named)
}

var hash = regexp.MustCompile(`(?:^|:)[0-9a-f]{7,}$`)
