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

// Distances, in lines.
const (
	// reach is how much of a log is taken to be about its end: the cause before a
	// script gives up, and the tidying after.
	reach = 300
	// Complaints that follow each other this closely are one burst, and the first sets off the rest.
	burstGap = 3
	// A run that goes on for this long before its next error has survived an outage.
	survival = 50
)

// A distance is how far the statements being scored are from the point of
// failure: the end of the log, an exit, or the end or the assertion of a test.
type distance struct {
	end, clues int
	nextError  int // its line, or 0
}

func (d distance) bonus(number int) int {
	lines := float64(max(d.end-number, 0))
	return max(bonusLast-int(3.5*math.Log2(1+lines/10)+4*math.Log2(1+float64(d.clues))), -penaltyFar)
}

// clues scores the statements, walking back from the end.
func (rd *reading) clues() []clue {
	var (
		clues     []clue
		exits     = rd.exits
		gaveUp    = map[*test]int{} // the line of each failed test's first message
		distances = map[*test]*distance{nil: {end: rd.excerpt.last}}
		explained = map[*test]bool{} // nil is the step itself
		lastSaid  []statement        // by each failed test
	)
	for _, s := range slices.Backward(rd.statements) {
		if s.asserted {
			gaveUp[rd.failedTest(s)] = s.number
		}
	}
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
		at := standing{inTest: owner != nil, headline: i == 0 && rd.opensWithHeadline(), distance: distances[owner]}
		if at.tidying = len(exits) > 0 && s.number-exits[len(exits)-1] < reach; at.inTest {
			at.tidying = gaveUp[owner] > 0 && gaveUp[owner] < s.number
		}
		c, suspicious := rd.weigh(s, at)
		if !suspicious {
			continue
		}
		if c.wording > 0 && !s.stale && (at.inTest || s.test == nil || s.test.outcome == undecided) {
			c = place(c, s, at)
			explained[owner] = explained[owner] || c.score >= minScore && !c.Guess && (!c.vague || at.inTest)
		}
		clues = append(clues, rd.describe(c, s))
	}
	leadBursts(clues)
	// What a Go test passes to t.Error need not sound like trouble.
	for _, s := range lastSaid {
		if !explained[rd.failedTest(s)] && hasPosition(s.text) && !rd.recoveries.in(s.lower) {
			clues = append(clues, rd.describe(clue{score: scoreTrouble + bonusFailedTest + bonusLast}, s))
		}
	}
	if !explained[nil] && rd.excerpt.origin != fromCase {
		clues = append(clues, rd.lastWords(clues)...)
	}
	return clues
}

// leadBursts ranks the first of a burst's strongest complaints above the rest,
// which it set off. The clues are last first.
func leadBursts(clues []clue) {
	inBurst := func(c clue) bool {
		return c.score > 0 && c.Test == "" && !c.asserted && !c.Guess && c.wording < scoreCrash
	}
	for from := 0; from < len(clues); {
		lead, best, to := from, clues[from].score, from+1
		for ; to < len(clues) && inBurst(clues[from]) && inBurst(clues[to]) && clues[to-1].first-clues[to].last <= burstGap; to++ {
			if best = max(best, clues[to].score); clues[to].wording >= clues[lead].wording {
				lead = to
			}
		}
		if lead != from && clues[lead].wording >= scoreError {
			clues[lead].score = best + 1
		}
		from = to
	}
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

// failedTest returns the failed test that printed s, or nil.
func (rd *reading) failedTest(s statement) *test {
	switch {
	case rd.excerpt.subject != nil && (s.test == nil || s.test.outcome == undecided || s.test.outcome == failed):
		return rd.excerpt.subject
	case s.test != nil && s.test.outcome == failed:
		return s.test
	}
	return nil
}

// diagnostic is a compiler's or a linter's finding, or the exception that ends a stack trace.
var diagnostic = regexp.MustCompile(`^(?:\S+\.\w+:\d+:\d+|[\w.]+(?:Error|Exception)): `)

// A standing is where a statement is.
type standing struct {
	*distance
	inTest   bool // in one that failed
	headline bool // see opensWithHeadline
	tidying  bool // after the script or the test gave up
}

// weigh scores a statement by its wording.
func (rd *reading) weigh(s statement, at standing) (c clue, suspicious bool) {
	if at.inTest || at.nextError-s.number <= survival {
		c.outage = rd.outageIn(s.lower, rd.excerpt.origin == fromOperator)
	}
	c.specific, c.asserted = c.outage != nil || rd.causes.in(s.lower), s.asserted
	troubled := c.specific || rd.trouble.in(s.lower) || at.inTest && rd.assertions.in(s.lower)
	firstWord, _, _ := strings.Cut(s.text, " ")
	switch {
	case rd.crashes.in(s.lower):
		c.wording, c.specific = scoreCrash, true
	case s.asserted:
		c.wording = scoreAsserted
	case at.headline:
		c.wording = scoreError
	case s.level == routine || rd.harmless.in(s.lower) || rd.recoveries.in(s.lower):
		return c, troubled
	case troubled && field.MatchString(s.text):
		// A dump shows every object's troubles, whether or not they matter.
		c.wording = scoreTrouble - penaltySymptom
	case s.level == serious || rd.errors.in(s.lower) || strings.HasSuffix(firstWord, ":") && diagnostic.MatchString(s.text):
		c.wording = scoreError
	case troubled:
		c.wording = scoreTrouble
	default:
		return c, false
	}
	if from, to := rd.symptoms.find(s.lower); from >= 0 && !s.asserted {
		c.vague = c.outage == nil && !rd.causes.in(s.lower[:from]+" "+s.lower[to:])
	}
	if c.specific = c.specific && !c.vague; c.specific {
		c.wording += bonusCause
	} else if c.vague && c.wording < scoreCrash {
		c.wording -= penaltySymptom
	}
	return c, true
}

// place adds the score for where a statement stands, and counts it towards the distance of those before it.
func place(c clue, s statement, at standing) clue {
	isCrash := c.wording >= scoreCrash
	if c.score = c.wording; c.wording >= scoreError && !at.tidying {
		at.nextError = s.number
	}
	switch {
	case at.headline:
		c.score += bonusLast
	case isItem(s):
		// The items of a list come in no meaningful order, so they share a place.
		c.score += at.bonus(at.end)
	default:
		c.score += at.bonus(s.number)
		at.clues++
	}
	if at.tidying && !isCrash {
		c.score -= penaltyTidying
	}
	if at.inTest {
		c.score += bonusFailedTest
	} else {
		c.Guess = !isCrash && !c.asserted && !at.headline && (at.tidying || at.end-s.number > reach)
	}
	return c
}
