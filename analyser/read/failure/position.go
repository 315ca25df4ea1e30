package failure

import (
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/list"
)

const (
	// lastStatements is how many statements before a failure can be key lines whatever they say.
	lastStatements = 3
	// reach is how many lines from a failure are taken to be about it: the cause before, and the tidying up after.
	reach = 300
	// burstLines is how closely an error follows another that set it off.
	burstLines = 3
	// survivalLines is how long a run goes on after an outage to show that it survived.
	survivalLines = 50
	// carriedOnLines is how far before the error at which a script stopped another must be, to be one that it got past.
	// A panic must be further, since what a crash sets off can be long.
	carriedOnLines      = 5
	carriedOnPanicLines = 20
)

// A ranked is a candidate with the facts about its position, which [features] score too.
type ranked struct {
	Candidate
	output *Output
	// from and to are its lines, not counting the candidates that passing builds print.
	from, to int

	// linesToFailure counts to its test's next failure message or else that test's
	// end, and outside tests to the next exit or else the section's end.
	linesToFailure int
	isLast         bool // it is one of the last statements before that
	afterFailure   bool // its test or its script had failed already
	followsError   bool // it comes just after an error that says no less
	carriedOn      bool // its script went on, and stopped at another error
	score          float64

	// These are set by [mergeCopies].
	failedTestCount int // the tests that failed with it
	shape           string
}

// A failurePoint is where a test, or the step itself, failed, with what has been seen on the walk back from there.
type failurePoint struct {
	line          int
	statements    int // how many have been passed
	nextErrorLine int // the error passed most recently, or 0
	stoppedAt     int // the line of the error at which the script stopped, if that gives a reason
}

// place scores the output's candidates as if those that passing builds print had never been printed.
func (o *Output) place(passing passingBuilds) []*ranked {
	var placed []*ranked
	usualLines := 0
	for _, c := range o.Candidates {
		if passing.print(c.Shape) {
			usualLines += c.To - c.From + 1
		} else {
			placed = append(placed, &ranked{Candidate: c, output: o, from: c.From - usualLines, to: c.To - usualLines})
		}
	}
	markAfterFailure(placed)
	markDistances(placed, o.LastLine-usualLines)
	placed = list.Where(placed, func(c *ranked) bool { return c.Exit == noExit })
	markBursts(placed)
	for _, c := range placed {
		c.score = scoreOf(c)
	}
	return placed
}

// markAfterFailure marks the candidates whose test or script had failed already.
func markAfterFailure(placed []*ranked) {
	hasMessage := map[int]bool{} // by test run
	jobFailed, tidyingUntil := false, 0
	for _, c := range placed {
		switch {
		case c.Exit == jobExit:
			jobFailed = true
		case c.Exit == scriptExit:
			tidyingUntil = c.from + reach
		case c.InFailedTest:
			c.afterFailure = hasMessage[c.TestRun]
			hasMessage[c.TestRun] = c.afterFailure || c.IsMessage
		default:
			c.afterFailure = jobFailed || c.from < tidyingUntil
		}
	}
}

// markDistances walks back through the candidates, so that each one's distance from its failure is known.
func markDistances(placed []*ranked, lastLine int) {
	points := map[int]*failurePoint{0: {line: lastLine}} // by test run
	for _, c := range slices.Backward(placed) {
		isFailure := c.Exit != noExit || c.InFailedTest && c.IsMessage
		if isFailure || points[c.TestRun] == nil {
			points[c.TestRun] = &failurePoint{line: c.from}
		}
		if c.Exit != noExit {
			continue
		}
		point := points[c.TestRun]
		if !c.IsUnplaced {
			c.linesToFailure = max(point.line-c.to, 0)
		}
		if survived := !c.InFailedTest && point.nextErrorLine-c.from > survivalLines; survived {
			c.Outage = OutageKind{}
		}
		if c.Outage.Kind != "" {
			c.Explanation = cause
		}
		isAtStop := !c.InFailedTest && !c.IsUnplaced && c.linesToFailure <= burstLines
		if isAtStop && c.Severity == trouble && c.Outage.Kind != "" {
			c.Severity = declaredError
		}
		c.markCarriedOn(point.stoppedAt)
		isRemote := !c.InFailedTest && (c.afterFailure || c.linesToFailure > reach)
		c.Guess = c.Severity < trouble || isRemote && c.Severity < message
		c.isLast = point.statements < lastStatements && !c.IsDismissed && !c.afterFailure && !c.IsDumpField
		point.statements++
		if c.Severity >= declaredError && c.Explanation != summary && !c.afterFailure {
			point.nextErrorLine = c.from
			if isAtStop && c.givesReason() {
				point.stoppedAt = c.from
			}
		}
	}
}

// markCarriedOn notes whether the script got past the candidate. A panic that it got past is no crash.
func (c *ranked) markCarriedOn(stoppedAt int) {
	isPanic := c.Severity == crash && c.IsMessage
	if isPanic && stoppedAt-c.to > carriedOnPanicLines {
		c.Severity = declaredError
	}
	c.carriedOn = c.Severity <= declaredError && stoppedAt-c.to > carriedOnLines
}

// givesReason tells "error: patch failed: till.yaml" from a script's own "ERROR: could not set up the shop", which may only wrap an earlier error.
func (c *Candidate) givesReason() bool {
	hasDetail := strings.Count(c.Text, ": ") >= 2 || complaint.MatchString(c.Text) && !strings.HasPrefix(c.Text, "error: ")
	return c.Explanation == cause || hasDetail && !c.isOnlySymptom()
}

// markBursts marks the errors that come just after another, which probably set them off.
func markBursts(placed []*ranked) {
	errors := list.Where(placed, func(c *ranked) bool {
		isStepsOwn := !c.InFailedTest && c.Severity < message
		return isStepsOwn && !c.Guess && c.Explanation != summary
	})
	for i := 1; i < len(errors); i++ {
		previous, c := errors[i-1], errors[i]
		isAsSevere := previous.Severity >= max(c.Severity, declaredError)
		explainsAsMuch := previous.Explanation == cause || c.Explanation != cause
		c.followsError = isAsSevere && explainsAsMuch && c.from-previous.from <= burstLines
	}
}
