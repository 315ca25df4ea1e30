package failure

import (
	"math"
	"regexp"
	"slices"
	"strings"
)

// A statement scores one of these for what it is...
const (
	scoreCrash    = 95
	scoreAsserted = 60
	scoreError    = 40
	scoreTrouble  = 22
	scoreLastWord = 48 // in all: above stray trouble, below an error near the end
)

// ...and any of these for what it says and where it stands.
const (
	bonusCause      = 18
	bonusFailedTest = 30
	bonusLast       = 25 // fades with distance, down to -penaltyFar
	penaltyFar      = 12
	penaltySymptom  = 14
	penaltyTidying  = 20
)

// reach is how many lines of a log are taken to be about its end: the cause
// before a script gives up, and the tidying after.
const reach = 300

// A distance is how far the statements being scored are from the point of
// failure: the end of the log, an exit, or the end or the assertion of a test.
type distance struct{ end, clues int }

func (d distance) bonus(number int) int {
	lines := float64(max(d.end-number, 0))
	return max(bonusLast-int(3.5*math.Log2(1+lines/10)+4*math.Log2(1+float64(d.clues))), -penaltyFar)
}

// clues scores the statements, walking back from the end.
func (rd *reading) clues() []clue {
	var (
		clues     []clue
		exits     = rd.exits
		gaveUp    = rd.firstAssertions()
		distances = map[*test]*distance{nil: {end: rd.excerpt.last}}
		explained = map[*test]bool{} // nil is the step itself
		lastSaid  []statement        // by each failed test
	)
	for i, s := range slices.Backward(rd.statements) {
		for len(exits) > 0 && exits[len(exits)-1] > s.number {
			distances[nil], exits = &distance{end: exits[len(exits)-1]}, exits[:len(exits)-1]
		}
		owner := rd.failedTest(s)
		if distances[owner] == nil {
			lastSaid = append(lastSaid, s)
		}
		if distances[owner] == nil || s.asserted && owner != nil {
			distances[owner] = &distance{end: s.number}
		}
		isHeadline := i == 0 && rd.opensWithHeadline()
		c, suspicious := rd.weigh(s, owner != nil, isHeadline)
		if !suspicious {
			continue
		}
		if s.stale || owner == nil && s.test != nil && s.test.outcome != undecided {
			c.score = 0
		}
		if c.score > 0 {
			isTidying := len(exits) > 0 && s.number-exits[len(exits)-1] < reach
			if owner != nil {
				isTidying = gaveUp[owner] > 0 && gaveUp[owner] < s.number
			}
			c = place(c, s, distances[owner], owner != nil, isHeadline, isTidying)
			explained[owner] = explained[owner] || c.score >= minScore && !c.Guess
		}
		clues = append(clues, rd.describe(c, s))
	}
	// What a Go test passes to t.Error need not sound like trouble.
	for _, s := range lastSaid {
		if !explained[rd.failedTest(s)] && hasPosition(s.text) && !rd.recoveries.in(s.lower) {
			clues = append(clues, rd.describe(clue{score: scoreTrouble + bonusFailedTest + bonusLast}, s))
		}
	}
	if !explained[nil] && rd.excerpt.origin != fromCase {
		clues = append(clues, rd.lastWords()...)
	}
	return clues
}

// firstAssertions returns the line at which each failed test first gave its message.
func (rd *reading) firstAssertions() map[*test]int {
	first := map[*test]int{}
	for _, s := range slices.Backward(rd.statements) {
		if s.asserted {
			first[rd.failedTest(s)] = s.number
		}
	}
	return first
}

// opensWithHeadline reports whether the excerpt is a message, with the point first, rather than a transcript.
func (rd *reading) opensWithHeadline() bool {
	e, first := rd.excerpt, rd.statements[0].text
	if e.origin != fromCase {
		return e.origin == fromOperator
	}
	return len(e.runner.spans) == 0 && e.last <= messageLines && !hasPosition(first) && !strings.HasSuffix(first, ":") &&
		!slices.ContainsFunc(rd.statements, func(s statement) bool { return s.asserted })
}

// theCase stands for the test that a JUnit case is about. The case's reader knows its name.
var theCase = &test{outcome: failed}

// failedTest returns the failed test that printed s, or nil.
func (rd *reading) failedTest(s statement) *test {
	switch {
	case rd.excerpt.origin == fromCase && (s.test == nil || s.test.outcome == undecided || s.test.outcome == failed):
		return theCase
	case s.test != nil && s.test.outcome == failed:
		return s.test
	}
	return nil
}

// diagnostic is a compiler's or a linter's finding, or the exception that ends a stack trace.
var diagnostic = regexp.MustCompile(`^(?:\S+\.\w+:\d+:\d+|[\w.]+(?:Error|Exception)): `)

// weigh scores a statement by its wording.
func (rd *reading) weigh(s statement, inFailedTest, isHeadline bool) (c clue, suspicious bool) {
	c.outage = rd.outageIn(s.lower, rd.excerpt.origin == fromOperator)
	c.specific, c.asserted = c.outage != nil || rd.causes.in(s.lower), s.asserted
	troubled := c.specific || rd.trouble.in(s.lower) || inFailedTest && rd.assertions.in(s.lower)
	firstWord, _, _ := strings.Cut(s.text, " ")
	switch {
	case rd.crashes.in(s.lower):
		c.score, c.specific = scoreCrash, true
	case s.asserted:
		c.score = scoreAsserted
	case isHeadline:
		c.score = scoreError
	case s.level == routine || rd.harmless.in(s.lower) || rd.recoveries.in(s.lower):
		return c, troubled
	case troubled && field.MatchString(s.text):
		// A dump shows every object's troubles, whether or not they matter.
		c.score = scoreTrouble - penaltySymptom
	case s.level == serious || rd.errors.in(s.lower) || strings.HasSuffix(firstWord, ":") && diagnostic.MatchString(s.text):
		c.score = scoreError
	case troubled:
		c.score = scoreTrouble
	default:
		return c, false
	}
	if c.specific {
		c.score += bonusCause
	} else if !s.asserted && rd.symptoms.in(s.lower) {
		c.score -= penaltySymptom
	}
	return c, true
}

// place scores where a statement stands, and counts it towards the distance of those before it.
func place(c clue, s statement, d *distance, inFailedTest, isHeadline, isTidying bool) clue {
	isCrash := c.score >= scoreCrash
	switch {
	case isHeadline:
		c.score += bonusLast
	case isItem(s):
		// The items of a list come in no meaningful order, so they share a place.
		c.score += d.bonus(d.end)
	default:
		c.score += d.bonus(s.number)
		d.clues++
	}
	if isTidying && !isCrash {
		c.score -= penaltyTidying
	}
	if inFailedTest {
		c.score += bonusFailedTest
	} else {
		c.Guess = !isCrash && !c.asserted && !isHeadline && (isTidying || d.end-s.number > reach)
	}
	return c
}
