package failure

import (
	"hash/fnv"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/internal/logs"
	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

const (
	// spareStatements is how many statements before a failure are candidates whatever they say.
	// It is more than [lastStatements], since passing builds may print some of them.
	spareStatements = 12
	maxContext      = 8
)

// A Candidate is a statement that could be a key line, or an exit. It holds
// the facts that do not depend on which other lines passing builds print.
type Candidate struct {
	Line `json:"line"`
	// From and To are its first and last line in its section. Line has its place in the file.
	From, To int
	Exit     exit `json:",omitempty"`
	// TestRun numbers the test that printed it, within the section. It is 0 for the step's own output.
	TestRun int `json:",omitempty"`

	Severity    severity    `json:",omitempty"`
	Explanation explanation `json:",omitempty"`
	Outage      OutageKind  `json:",omitzero"`

	InFailedTest bool `json:",omitempty"`
	IsMessage    bool `json:",omitempty"`
	IsDumpField  bool `json:",omitempty"`
	// IsUnplaced means that its distance from the failure says nothing, as for an item of a list.
	IsUnplaced bool `json:",omitempty"`
	// IsRetried means that the next statement says so.
	IsRetried bool `json:",omitempty"`
	// IsDismissed means that a test which passed printed it, or that it was
	// superseded. That overrules a copy of it seen with less around it.
	IsDismissed bool `json:",omitempty"`

	IsTimeout    bool          `json:",omitempty"`
	LastProgress *Line         `json:",omitempty"`
	SilentFor    time.Duration `json:",omitempty"`
}

// candidates returns the exits, the suspicious statements and the last ones before each failure, in order.
func (a *sectionAnalysis) candidates() (candidates []Candidate) {
	testRuns := map[*testRun]int{nil: 0}
	untilFailure := map[*testRun]int{} // counts statements on the walk back
	for i, s := range slices.Backward(a.statements) {
		if exit := exitOf(s.text); exit != noExit {
			untilFailure[nil] = 0
			candidates = append(candidates, Candidate{Line: Line{Shape: shapeOf(s.text)}, From: s.number, To: s.number, Exit: exit})
			continue
		}
		if s.isNoise {
			continue
		}
		if s.inFailedTest() && s.isMessage {
			untilFailure[s.test] = 0
		}
		if _, known := testRuns[s.test]; !known {
			testRuns[s.test] = len(testRuns)
		}
		c := a.assess(i, untilFailure[s.test] == 0)
		c.TestRun = testRuns[s.test]
		isInOtherTest := s.test != nil && !c.InFailedTest
		if c.Severity > ordinary || untilFailure[s.test] < spareStatements && !isInOtherTest {
			candidates = append(candidates, a.described(c, i))
		}
		untilFailure[s.test]++
	}
	slices.Reverse(candidates)
	return candidates
}

// assess returns what the wording of the ith statement says. isLast says that its test or command ended with it.
func (a *sectionAnalysis) assess(i int, isLast bool) Candidate {
	s := a.statements[i]
	c := Candidate{From: s.number, To: a.lines[s.to-1].number, InFailedTest: s.inFailedTest(), IsMessage: s.isMessage}
	c.IsDismissed = s.isSuperseded || s.test != nil && !c.InFailedTest
	c.Explanation = a.rules.explanationOf(s)
	c.Outage = a.rules.outageIn(s, a.section.source == fromOperator)
	c.Severity = a.rules.severityOf(s, c.Explanation == cause || c.Outage.Kind != "")
	endsCommand := isLast && s.test == nil
	mayBeError := c.Severity != warning && c.Explanation < symptom
	switch {
	case a.isOpeningSentence(i):
		c.Severity = max(c.Severity, declaredError)
		c.IsUnplaced = true
	case c.Severity == ordinary && isLast && a.isQuietGoTestLine(s):
		c.Severity = trouble // what a test passes to t.Error need not sound like it
	case endsCommand && mayBeError && complaint.MatchString(s.text):
		c.Severity = max(c.Severity, declaredError)
	case s.isListItem():
		c.IsUnplaced = true
	}
	if i+1 < len(a.statements) {
		next := a.statements[i+1]
		c.IsRetried = next.number <= c.To+burstLines && lex.ContainsAny(next.search.lower, "retry", "trying again")
	}
	return c
}

// complaint is how a Unix program gives its reason for stopping: "tar: the archive is too short".
var complaint = regexp.MustCompile(`^[a-z][\w.+-]*: .*\b(?:but|not|no|cannot|must|requires|unknown|unsupported|too)\b`)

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

// quote returns as much of a statement as a [Line] holds.
func (r *Rules) quote(s *statement) string {
	if len(s.text) <= maxText {
		return s.text
	}
	causeAt, _, _ := r.causes.find(s.search)
	return shorten(s.text, maxText, causeAt)
}

// shapeOf returns the [Line.Shape] of a text.
func shapeOf(text string) uint64 {
	hash := fnv.New64a()
	hash.Write([]byte(logs.Shape(text)))
	return hash.Sum64()
}

// shapes returns the shape of each statement. The message of a test that was retried is still a failure's, and is left out.
func (a *sectionAnalysis) shapes() (shapes []uint64) {
	for _, s := range a.statements {
		if !s.isMessage || a.rules.crashes.match(s.search) {
			shapes = append(shapes, shapeOf(a.rules.quote(s)))
		}
	}
	return shapes
}

// described returns the candidate with its line, which is the ith statement.
func (a *sectionAnalysis) described(c Candidate, i int) Candidate {
	s := a.statements[i]
	text := a.rules.quote(s)
	c.Line = Line{Text: text, Path: a.section.path, Line: a.fileLine(s.number), Shape: shapeOf(text)}
	if c.InFailedTest {
		c.Test = s.test.name
	}
	c.Generic = c.Outage.Kind == "" && a.rules.isGeneric(s, c.Explanation)
	c.IsDumpField = dumpField.MatchString(s.text)
	for j := max(s.from-2, 0); j < min(s.to+2, len(a.lines)); j++ {
		line := a.lines[j]
		isAdjacent := line.number-a.lines[s.from].number == j-s.from
		if isAdjacent && line.text != "" && len(c.Context) < maxContext {
			c.Context = append(c.Context, shorten(line.text, maxText/4, 0))
		}
	}
	c.IsTimeout = a.rules.timeouts.match(s.search)
	if c.IsTimeout && !s.namesWait {
		c.LastProgress, c.SilentFor = a.lastProgress(i, c.Test)
	}
	return c
}

// lastProgress returns what was printed last before the time-out that is the ith statement, or nil, and how long before.
func (a *sectionAnalysis) lastProgress(i int, test string) (_ *Line, silentFor time.Duration) {
	timeout := a.statements[i]
	for _, s := range slices.Backward(a.statements[max(i-leadInLines, 0):i]) {
		// Only the lines just above a time-out are sure to have been kept.
		isTooFar := timeout.number-s.number > messageLines
		isEarlierFailure := s.isMessage && !s.isNoise
		if isTooFar || isEarlierFailure {
			break
		}
		isOtherTest := timeout.test != nil && s.test != timeout.test
		isTestName := strings.Contains(test, s.text)
		if isOtherTest || isTestName || !a.rules.isProgress(s) {
			continue
		}
		if !s.time.IsZero() && timeout.time.After(s.time) {
			silentFor = timeout.time.Sub(s.time)
		}
		text := shorten(s.text, maxText/4, 0)
		return &Line{Text: text, Path: a.section.path, Line: a.fileLine(s.number), Test: test, Shape: shapeOf(a.rules.quote(s))}, silentFor
	}
	return nil, 0
}
