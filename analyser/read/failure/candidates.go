package failure

import (
	"hash/fnv"
	"slices"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/internal/logs"
	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

const (
	// lastStatements is how many statements before a failure are candidates whatever they say.
	lastStatements = 3
	// reach is how many lines from a failure are taken to be about it: the cause before, and the tidying up after.
	reach = 300
	// burstLines is how closely an error follows another that set it off.
	burstLines = 3
	// survivalLines is how long a run goes on after an outage to show that it survived.
	survivalLines = 50
	maxContext    = 8
)

// A candidate is a statement that could be a key line, with the facts that [features] score.
type candidate struct {
	Line
	section *section
	// sectionLine and lastSectionLine are where the section has it. Line may locate another copy.
	sectionLine, lastSectionLine int
	shape                        string

	severity    severity
	explanation explanation
	outage      *outage

	inFailedTest bool
	// linesToFailure counts to its test's next failure message or else that test's
	// end, and outside tests to the next exit or else the section's end.
	linesToFailure int
	afterFailure   bool // its test or its script had failed already
	followsError   bool // it comes just after an error that says no less
	isRetried      bool // the next statement says so
	// isDismissed means that a test which passed printed it, or that it was
	// superseded. That overrules a copy of it seen with less around it.
	isDismissed bool

	isTimeout    bool
	lastProgress *Line
	silentFor    time.Duration

	// These are known only when all of a build's files are.
	failedTestCount int // the tests that failed with it
	score           float64
}

// A failurePoint is where a test, or the step itself, failed, with what has been seen on the walk back from there.
type failurePoint struct {
	line          int
	statements    int // how many have been passed
	nextErrorLine int // the error passed most recently, or 0
}

// candidates walks back through the statements, so that each one's distance from its failure is known.
func (a *sectionAnalysis) candidates() (candidates []*candidate) {
	// The key nil is the step itself.
	points := map[*testRun]*failurePoint{nil: {line: a.section.lastLine}}
	afterFailure := a.statementsAfterFailure()
	for i, s := range slices.Backward(a.statements) {
		if exitOf(s.text) != noExit {
			points[nil] = &failurePoint{line: s.number}
			continue
		}
		if s.isNoise {
			continue
		}
		a.section.hasOutput = a.section.source != fromOperator
		if points[s.test] == nil || s.inFailedTest() && s.isMessage {
			points[s.test] = &failurePoint{line: s.number}
		}
		point := points[s.test]
		c := a.assess(i, point, afterFailure[i])
		isLast := point.statements < lastStatements && !c.isDismissed && !c.afterFailure
		if c.severity > ordinary || isLast && !dumpField.MatchString(s.text) {
			a.describe(c, i)
			candidates = append(candidates, c)
		}
		point.statements++
		if c.severity >= declaredError && c.explanation != summary && !c.afterFailure {
			point.nextErrorLine = s.number
		}
	}
	slices.Reverse(candidates)
	markBursts(candidates)
	return candidates
}

// statementsAfterFailure says of each statement whether its test or its script had failed already.
func (a *sectionAnalysis) statementsAfterFailure() []bool {
	after := make([]bool, len(a.statements))
	hasMessage := map[*testRun]bool{}
	jobFailed, tidyingUntil := false, 0
	for i, s := range a.statements {
		if s.inFailedTest() {
			after[i] = hasMessage[s.test]
			hasMessage[s.test] = after[i] || s.isMessage && !s.isNoise
		} else {
			after[i] = jobFailed || s.number < tidyingUntil
		}
		switch exitOf(s.text) {
		case jobExit:
			jobFailed = true
		case scriptExit:
			tidyingUntil = s.number + reach
		}
	}
	return after
}

// assess returns the facts about the ith statement.
func (a *sectionAnalysis) assess(i int, point *failurePoint, afterFailure bool) *candidate {
	s := a.statements[i]
	c := &candidate{section: a.section, inFailedTest: s.inFailedTest(), afterFailure: afterFailure}
	c.isDismissed = s.isSuperseded || s.test != nil && !c.inFailedTest
	c.explanation = a.rules.explanationOf(s)
	survived := !c.inFailedTest && point.nextErrorLine-s.number > survivalLines
	if o := a.rules.outageIn(s, a.section.source == fromOperator); o != nil && !survived {
		c.outage = o
		c.explanation = cause
	}
	c.severity = a.rules.severityOf(s, c.explanation == cause)
	switch {
	case a.isOpeningSentence(i):
		c.severity = max(c.severity, declaredError)
	case c.severity == ordinary && point.statements == 0 && a.isQuietGoTestLine(s):
		c.severity = trouble // what a test passes to t.Error need not sound like it
	case !s.isListItem(): // a list has no meaningful order, so its items share a place
		c.linesToFailure = max(point.line-a.lines[s.to-1].number, 0)
	}
	if i+1 < len(a.statements) {
		next := a.statements[i+1]
		c.isRetried = next.number <= a.lines[s.to-1].number+burstLines && lex.ContainsAny(next.search.lower, "retry", "trying again")
	}
	isRemote := !c.inFailedTest && (c.afterFailure || c.linesToFailure > reach)
	c.Guess = c.severity < trouble || isRemote && c.severity < message
	return c
}

// isQuietGoTestLine reports whether a failed Go test logged s, and nothing that sounds like trouble.
func (a *sectionAnalysis) isQuietGoTestLine(s *statement) bool {
	if !s.inFailedTest() || !hasGoPosition(s.text) || a.rules.recoveries.match(s.search) {
		return false
	}
	return !slices.ContainsFunc(a.statements, func(other *statement) bool {
		isNews := !other.isNoise && !other.isSuperseded
		return other.test == s.test && isNews && a.rules.severityOf(other, false) >= trouble
	})
}

// isOpeningSentence reports whether the ith statement begins a text that is a
// message, with the point first, rather than a transcript.
func (a *sectionAnalysis) isOpeningSentence(i int) bool {
	s, section := a.statements[i], a.section
	if i > 0 || section.source != fromTestCase {
		return i == 0 && section.source == fromOperator
	}
	isTranscript := len(section.tests.spans) > 0 || section.lastLine > messageLines || hasGoPosition(s.text)
	hasMessage := slices.ContainsFunc(a.statements, func(s *statement) bool { return s.isMessage })
	return !isTranscript && !hasMessage && !strings.HasSuffix(s.text, ":")
}

// markBursts marks the errors that come just after another, which probably set them off.
func markBursts(candidates []*candidate) {
	errors := filter(candidates, func(c *candidate) bool {
		isStepsOwn := !c.inFailedTest && c.severity < message
		return isStepsOwn && !c.Guess && c.explanation != summary
	})
	for i := 1; i < len(errors); i++ {
		previous, c := errors[i-1], errors[i]
		isAsSevere := previous.severity >= max(c.severity, declaredError)
		explainsAsMuch := previous.explanation == cause || c.explanation != cause
		c.followsError = isAsSevere && explainsAsMuch && c.sectionLine-previous.sectionLine <= burstLines
	}
}

// describe fills in the candidate's line from the ith statement.
func (a *sectionAnalysis) describe(c *candidate, i int) {
	s := a.statements[i]
	causeAt, _, _ := a.rules.causes.find(s.search)
	c.Text = shorten(s.text, maxText, causeAt)
	c.Path = a.section.path
	c.sectionLine = a.fileLine(s.number)
	c.lastSectionLine = a.fileLine(a.lines[s.to-1].number)
	c.Line.Line = c.sectionLine
	if c.inFailedTest {
		c.Test = s.test.name
	}
	c.Generic = a.rules.isGeneric(s, c.explanation)
	c.shape = logs.Shape(c.Text)
	hash := fnv.New64a()
	hash.Write([]byte(c.shape))
	c.Shape = hash.Sum64()
	for j := max(s.from-2, 0); j < min(s.to+2, len(a.lines)); j++ {
		line := a.lines[j]
		isAdjacent := line.number-a.lines[s.from].number == j-s.from
		if isAdjacent && line.text != "" && len(c.Context) < maxContext {
			c.Context = append(c.Context, shorten(line.text, maxText/4, 0))
		}
	}
	c.isTimeout = a.rules.timeouts.match(s.search)
	if c.isTimeout {
		a.findLastProgress(c, i)
	}
}

// findLastProgress looks for what was printed last before the time-out that is the ith statement.
func (a *sectionAnalysis) findLastProgress(c *candidate, i int) {
	timeout := a.statements[i]
	for _, s := range slices.Backward(a.statements[max(i-leadInLines, 0):i]) {
		// Only the lines just above a time-out are sure to have been kept.
		isTooFar := timeout.number-s.number > messageLines
		isEarlierFailure := s.isMessage && !s.isNoise
		if isTooFar || isEarlierFailure {
			return
		}
		isOtherTest := timeout.test != nil && s.test != timeout.test
		isTestName := strings.Contains(c.Test, s.text)
		if isOtherTest || isTestName || !a.rules.isProgress(s) {
			continue
		}
		c.lastProgress = &Line{Text: shorten(s.text, maxText/4, 0), Path: c.Path, Line: a.fileLine(s.number), Test: c.Test}
		if !s.time.IsZero() && timeout.time.After(s.time) {
			c.silentFor = timeout.time.Sub(s.time)
		}
		return
	}
}
