package failure

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

// A severity is how strongly a statement's words say that something is wrong.
type severity int

const (
	ordinary      severity = iota
	warning                // suspicious words in a line that says the run goes on
	trouble                // suspicious words
	declaredError          // its program called it an error
	testHeading            // it announces a failed test
	message                // a test or a tool failed with it
	crash
)

// An explanation is how much a statement says about why.
type explanation int

const (
	unclassified explanation = iota
	cause                    // `secret "till" not found`
	symptom                  // "timed out waiting for the till"
	summary                  // "BUILD FAILED"
)

var (
	// diagnostic is a compiler's or a linter's finding: "pay/card.go:31:9: undefined: luhn".
	diagnostic = regexp.MustCompile(`^\S+\.[A-Za-z]+(?:: ?\d+(?::\d+)?:| ?\(\d+,\d+\):)`)
	// onlyFailedName is a wrapper's last word, as in "FAIL: nightly" or "UPGRADE FAILED".
	onlyFailedName = regexp.MustCompile(`^FAIL\S* +\S+$|^[A-Z]+ FAILED$`)
	// exception ends a Python traceback, and starts most other languages'.
	exception = regexp.MustCompile(`^(?:\*\* \(|Uncaught |Caused by: )?[\w.:]*[a-zA-Z](?:Error|Exception)(?:[:)]|$)`)
)

func (r *Rules) severityOf(s *statement, givesCause bool) severity {
	switch {
	case r.crashes.match(s.search):
		return crash
	case s.isMessage:
		return message
	case s.isTestHeading && !onlyFailedName.MatchString(s.text):
		return testHeading
	}
	firstWord, _, _ := strings.Cut(s.text, " ")
	isDiagnostic := strings.Contains(firstWord, ".") && diagnostic.MatchString(s.text) && !hasGoPosition(s.text)
	isException := strings.Contains(s.text, "E") && exception.MatchString(s.text)
	isError := s.level == levelError || isDiagnostic || isException
	isFailedAssertion := s.inFailedTest() && r.assertions.match(s.search)
	var found severity
	switch {
	case isError, r.errors.match(s.search):
		found = declaredError
	case givesCause, isFailedAssertion, r.trouble.match(s.search):
		found = trouble
	default:
		return ordinary
	}
	switch {
	case s.level == levelRoutine, r.harmless.match(s.search), r.recoveries.match(s.search):
		return warning
	case dumpField.MatchString(s.text): // a dump shows every object's troubles, whether or not they matter
		return warning
	}
	return found
}

// explanationOf looks for a cause only outside the words that make the statement a symptom or a summary.
func (r *Rules) explanationOf(s *statement) explanation {
	rest, isSummary := r.summaries.cut(s.search)
	rest, isTimeout := r.timeouts.cut(rest)
	rest, isSymptom := r.symptoms.cut(rest)
	switch {
	case r.causes.match(rest):
		return cause
	case s.isMessage:
		return unclassified
	case onlyFailedName.MatchString(s.text), isSummary && !isTimeout && len(ownWords(rest.lower)) <= maxWordsInSummary:
		return summary
	case isSummary, isTimeout, isSymptom:
		return symptom
	}
	return unclassified
}

// maxWordsInSummary is how many words of its own a summary may have, to name what failed.
const maxWordsInSummary = 4

// stockWords say nothing about which failure a line reports.
var stockWords = regexp.MustCompile(`^(?:.|an|the|some|level|msg|in|of|to|with|for|after|before|during|within|did|not|error|fatal|panic|failed|runtimeerror|` +
	`test|suite|spec|node|process|operation|pipeline|status|context|condition|finish|finished|complete|` +
	`deadline|exceeded|timed|out|timeout|waiting|occurred|seconds|minutes|.*\d.*)$`)

// address is a URL, or a git remote as ssh names it.
var address = regexp.MustCompile(`\S+://\S+|\S+\.git\b`)

// ownWords returns the distinct words of a text in lower case that are not stock words, numbers or addresses.
func ownWords(lower string) (words []string) {
	isSeparator := func(c rune) bool { return c < utf8.RuneSelf && !isWordByte(byte(c)) }
	for word := range strings.FieldsFuncSeq(address.ReplaceAllString(lower, ""), isSeparator) {
		if len(words) <= maxWordsInSummary && !stockWords.MatchString(word) {
			words = appendNew(words, word)
		}
	}
	return words
}

// isGeneric reports whether a statement is only a wrapper, such as "Pipeline ci-7 failed",
// or a bare time-out, such as "Timed out after 60s. Expected <bool>: false to be true".
func (r *Rules) isGeneric(s *statement, e explanation) bool {
	if e == summary || !r.timeouts.match(s.search) {
		return e == summary
	}
	wrapsTimeout := e == symptom && r.summaries.match(s.search)
	return wrapsTimeout || len(ownWords(strings.ToLower(withoutBoilerplate(s.text)))) == 0
}

// isBareTimeout reports whether a statement says that time ran out, and not for what.
func (r *Rules) isBareTimeout(s *statement) bool {
	return r.timeouts.match(s.search) && !r.crashes.match(s.search) && r.isGeneric(s, r.explanationOf(s))
}

// isProgress reports whether a statement says what a run was doing, rather than that it failed.
func (r *Rules) isProgress(s *statement) bool {
	if s.isNoise {
		return lex.HasAnyPrefix(s.text, "STEP: ", "started: ", "+ ", "TASK [", "=== RUN")
	}
	return r.severityOf(s, false) < declaredError
}

// isNoise recognises what is never a key line: rulers, paths, stack frames and the rules' noise.
func (r *Rules) isNoise(s *statement) bool {
	hasLetters := strings.ContainsFunc(s.search.lower, func(c rune) bool { return 'a' <= c && c <= 'z' })
	isPath := strings.Contains(s.text, "/") && !strings.Contains(s.text, " ")
	if !hasLetters || isPath {
		return true
	}
	return r.noise.match(s.search) || isFrame(s.text)
}

// IsNoise reports whether the rules count a message as noise.
func (r *Rules) IsNoise(message string) bool { return r.noise.match(newSearchText(message)) }
