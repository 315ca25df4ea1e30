package investigate

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/internal/whole"
)

// facts are what a conclusion is checked against.
type facts struct {
	// shown is the brief and the tools' answers.
	shown      string
	quotations []quotation
	// suspect is nil if the conclusion names none, or one that does not exist.
	suspect *candidate
}

var (
	causes      = []verdict.DiagnosedCause{verdict.DiagnosedChange, verdict.DiagnosedOldBug, verdict.DiagnosedOutside, verdict.DiagnosedFlake, verdict.DiagnosedUnknown}
	confidences = []verdict.Confidence{verdict.High, verdict.Medium, verdict.Low}
)

// check returns all that is wrong with a conclusion, in sentences for the model. It is pure.
func check(c conclusion, f facts) []string {
	if !slices.Contains(causes, c.Cause) || !slices.Contains(confidences, c.Confidence) || c.Summary == "" {
		return []string{fmt.Sprintf("Give a summary, a cause from %v and a confidence from %v.", causes, confidences)}
	}
	return slices.Concat(checkQuotations(f.quotations), checkSuspect(c, f), checkWords(c, f))
}

func checkQuotations(quotations []quotation) (faults []string) {
	for _, q := range quotations {
		if q.err != nil {
			faults = append(faults, q.err.Error())
		}
	}
	switch {
	case slices.ContainsFunc(quotations, func(q quotation) bool { return q.isOfFailure() && !q.usual }):
		return faults
	case slices.ContainsFunc(quotations, func(q quotation) bool { return q.usual }):
		return append(faults, "The passing build also printed all that you quote from this one, so that does not explain the failure. `compare` shows what is new.")
	}
	return append(faults, "One quote must be from a file in build/ or dumps/.")
}

func checkSuspect(c conclusion, f facts) []string {
	s := f.suspect
	isChange := c.Cause == verdict.DiagnosedChange
	isFromDiff := func(q quotation) bool { return slices.Contains(s.diffs, q.line.Path) }
	switch {
	case s == nil && c.Suspect != "":
		return []string{fmt.Sprintf("The suspect %q is no commit of the tree, and no name that the brief lists. Give one id or name, or leave it out.", c.Suspect)}
	case s == nil && isChange:
		return []string{"A change needs a suspect."}
	case s == nil:
		return nil
	case s.later:
		return []string{"The suspect landed after this build, which did not have it."}
	case isChange && s.cleared != "":
		return []string{"The suspect is cleared. " + s.cleared + " If it only laid the ground for the failure, the cause is old-bug."}
	case isChange && !s.inWindow:
		return []string{"The suspect is not known to have landed between the last pass and the first failure. If it is at fault all the same, the cause is old-bug."}
	case isChange && len(s.diffs) > 0 && !slices.ContainsFunc(f.quotations, isFromDiff):
		return []string{fmt.Sprintf("Quote the line of %s that brought the failure about.", s.diffs[0])}
	}
	return nil
}

// Each pattern's group is something that a conclusion may say only if the evidence does.
var (
	quoted = []*regexp.Regexp{
		regexp.MustCompile("`([^`]+)(?:`|$)"),
		regexp.MustCompile(`["“„«]([^"“”»]+)(?:["“”»]|$)`),
		regexp.MustCompile(`(?:^|\W)['‘](.+?)['’](?:\W|$)`), // not an apostrophe
	}
	addresses = []*regexp.Regexp{
		regexp.MustCompile(`([\w-]+\.[\w.-]*[a-z]/[\w./-]*\w)`), // of an image or a page
		regexp.MustCompile(`://([\w.-]*\w)`),                    // a host
	}
	numbers = []*regexp.Regexp{
		regexp.MustCompile(`(\d+(?:\.\d+){2,})`),                   // a version or an IP address
		regexp.MustCompile(`[a-z]:v?(\d[\d.]*\d|\d)`),              // a tag, a port or a line
		regexp.MustCompile(`(?:#|\b(?:build|pr|request) #?)(\d+)`), // of a pull request or a build
	}
	hashes   = []*regexp.Regexp{regexp.MustCompile(`\b([0-9a-f]{7,})\b`)} // which may be shortened
	ellipsis = regexp.MustCompile(`\.\.\.|…`)
)

// checkWords finds what the summary quotes, and what it or the advice names, that the model was not shown.
// The advice may quote freely, since it proposes commands and values.
func checkWords(c conclusion, f facts) []string {
	shown := f.shown
	for _, q := range f.quotations {
		shown += fmt.Sprintf("\n%s:%d: %s", q.line.Path, q.line.Number, q.line.Text)
	}
	shown = strings.ToLower(shown)
	shownLetters := lettersAndDigits(shown)
	summary := strings.ToLower(c.Summary)
	words := summary + "\n" + strings.ToLower(c.Next)

	// A log escapes and wraps what it quotes, so a quotation is compared without its punctuation.
	holdsQuotation := func(text string) bool {
		return !slices.ContainsFunc(ellipsis.Split(text, -1), func(part string) bool { return !strings.Contains(shownLetters, lettersAndDigits(part)) })
	}
	unseen := slices.Concat(
		missing(quoted, summary, holdsQuotation),
		missing(addresses, words, func(address string) bool { return whole.Name.In(shown, address) }),
		missing(numbers, summary, func(number string) bool { return whole.Number.In(shown, number) }),
		missing(hashes, words, func(hash string) bool { return strings.Contains(shown, hash) }),
	)
	if len(unseen) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("Neither the brief nor a tool showed %q. Copy names exactly, and do not quote your own words.", unseen)}
}

// missing returns what the patterns' groups match in text, and is not shown.
func missing(patterns []*regexp.Regexp, text string, isShown func(string) bool) (unseen []string) {
	for _, pattern := range patterns {
		for _, match := range pattern.FindAllStringSubmatch(text, -1) {
			if !isShown(match[1]) {
				unseen = append(unseen, match[1])
			}
		}
	}
	return unseen
}

func lettersAndDigits(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), "")
}
