package failure

import (
	"hash/fnv"
	"regexp"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/logs"
)

// A statement scores one of these for what it is...
const (
	scoreCrash    = 95
	scoreAsserted = 60
	scoreError    = 40
	scoreTrouble  = 22
	scoreGuess    = 48 // in all: above stray trouble, below an error near the end
)

// ...and any of these for what it says and where it stands.
const (
	bonusCause      = 18
	bonusFailedTest = 30
	bonusLast       = 25 // fades with distance from the end
	penaltySymptom  = 14
	penaltyDump     = 12
	penaltyTidying  = 20
)

const (
	// tidyingLines is how far after a script gives up its output counts as tidying up.
	tidyingLines = 300
	// silentLines is how long a log must end without trouble for its last words to be listed.
	silentLines = 40
	maxGuesses  = 3
	maxContext  = 8
)

// A clue is a suspicious statement with its score. One that scores nothing is
// known to be harmless, which overrules a copy of it seen with less around it.
type clue struct {
	Line
	shape    string
	score    int
	asserted bool
	specific bool // it gives a cause
	outage   *outage
}

// A passage is what an excerpt has to say.
type passage struct {
	step      string
	origin    origin
	clues     []clue
	failed    []string
	hasOutput bool // something of the step's own was seen
	removed   bool
	endsBadly bool
}

// A reading is the ranking of one excerpt.
type reading struct {
	*Rules
	excerpt    *excerpt
	rows       []row
	statements []statement
	path       string
	locate     func(int) int
}

func (r *Rules) digest(e *excerpt, path string, locate func(int) int) passage {
	p := passage{step: e.step, origin: e.origin, failed: e.runner.settle(), removed: e.removed}
	rows := e.rows()
	if e.origin == fromTail {
		rows = withoutFragment(rows)
	}
	rd := reading{r, e, rows, r.fold(rows), path, locate}
	p.clues = rd.clues()
	p.hasOutput = e.origin != fromOperator && slices.ContainsFunc(rd.statements, rd.isSpeech)
	p.endsBadly = slices.ContainsFunc(rows, func(r row) bool {
		return e.last-r.number < silentLines && (isExit([]byte(r.text)) || r.text == "FAIL" || r.text == "Test Suite Failed")
	})
	return p
}

// withoutFragment drops the first line of a quoted tail that was cut to size, as it begins anywhere.
func withoutFragment(rows []row) []row {
	const cutAt = 1500 // Kubernetes keeps 2048 bytes, of which peeling takes some
	start := slices.IndexFunc(rows, func(r row) bool { return r.text == "---" }) + 1
	size := 0
	for _, r := range rows[start:] {
		size += r.indent + len(r.text)
	}
	if size < cutAt || start > 5 {
		return rows
	}
	return slices.Delete(rows, start, start+1)
}

// A distance is how far a statement is from the end of its test or its excerpt.
type distance struct{ end, clues int }

func (d distance) bonus(number int) int {
	const halfAtClues, halfAtLines = 4, 40
	byClues := bonusLast * halfAtClues / float64(halfAtClues+d.clues)
	byLines := bonusLast * halfAtLines / float64(halfAtLines+max(d.end-number, 0))
	return int(byClues+byLines) / 2
}

// clues scores the statements, walking back from the end.
func (rd *reading) clues() []clue {
	var (
		clues     []clue
		exits     = rd.exits()
		stale     = rd.superseded()
		distances = map[*test]*distance{nil: {end: rd.excerpt.last}}
		silent    = true
	)
	for i, s := range slices.Backward(rd.statements) {
		if slices.Contains(exits, s.number) {
			distances[nil] = &distance{end: s.number}
		}
		if rd.isNoise(s) {
			continue
		}
		owner := rd.failedTest(s)
		if distances[owner] == nil {
			distances[owner] = &distance{end: s.number}
		}
		d := distances[owner]
		c, suspicious := rd.weigh(s, owner != nil, owner != nil && d.end == s.number, i == 0)
		if !suspicious {
			continue
		}
		if stale[i] || s.test != nil && owner == nil && s.test.outcome != undecided {
			c.score = 0
		}
		if c.score > 0 {
			c.score += rd.placeBonus(s, c, owner, d, i == 0)
			if at, _ := slices.BinarySearch(exits, s.number); at > 0 && s.number-exits[at-1] < tidyingLines && owner == nil && c.score < scoreCrash {
				c.score -= penaltyTidying
			}
			silent = silent && (owner == nil && !c.asserted && c.score < scoreGuess && d.end-s.number > silentLines || c.score < minScore)
		}
		clues = append(clues, c)
	}
	if silent && rd.excerpt.origin != fromCase {
		clues = append(clues, rd.guesses(exits)...)
	}
	return clues
}

// placeBonus scores where a statement stands, and counts it towards the distance of those before it.
func (rd *reading) placeBonus(s statement, c clue, owner *test, d *distance, isFirst bool) int {
	bonus := d.bonus(s.number)
	switch {
	case c.asserted && owner != nil, isFirst && rd.excerpt.origin == fromOperator:
		// What a failure's message is worth does not depend on how much was printed after it.
		bonus = bonusLast
	case isItem(s):
		// The items of a list come in no meaningful order.
		bonus = distance{end: s.number, clues: d.clues}.bonus(s.number)
	default:
		d.clues++
	}
	if owner != nil {
		bonus += bonusFailedTest
	}
	return bonus
}

// failedTest returns the failed test that printed s, or nil.
func (rd *reading) failedTest(s statement) *test {
	if rd.excerpt.origin == fromCase && (s.test == nil || s.test.outcome == undecided || s.test.outcome == failed) {
		return theCase
	}
	if s.test != nil && s.test.outcome == failed {
		return s.test
	}
	return nil
}

// theCase stands for the test that a JUnit case is about. Its reader knows the name.
var theCase = &test{outcome: failed}

var (
	// diagnostic is a compiler's or a linter's finding.
	diagnostic = regexp.MustCompile(`^\S+\.\w+:\d+:\d+: `)
	// exception is the last line of a stack trace in Python, Java or JavaScript.
	exception = regexp.MustCompile(`^[\w.]+(?:Error|Exception): `)
)

// weigh scores a statement by its wording.
func (rd *reading) weigh(s statement, inFailedTest, isLast, isFirst bool) (c clue, suspicious bool) {
	lower := lowerBody(s.text)
	origin := rd.excerpt.origin
	c.outage = rd.outageIn(lower, origin == fromOperator)
	c.specific = c.outage != nil || rd.causes.in(lower)
	c.asserted = s.asserted
	troubled := c.specific || rd.trouble.in(lower) || inFailedTest && rd.assertions.in(lower)
	switch {
	case rd.crashes.in(lower):
		c.score, c.specific = scoreCrash, true
	case s.asserted:
		c.score = scoreAsserted
	case isFirst && origin == fromOperator:
		c.score = scoreError
	case s.level == routine || rd.harmless.in(lower) || rd.recoveries.in(lower):
		return rd.describe(c, s), troubled
	case s.level == serious || rd.errors.in(lower) || strings.Contains(lower, ": ") && (diagnostic.MatchString(s.text) || exception.MatchString(s.text)):
		c.score = scoreError
	case troubled, isLast && hasPosition(s.text):
		c.score = scoreTrouble
	default:
		return c, false
	}
	if c.specific {
		c.score += bonusCause
	} else if rd.symptoms.in(lower) {
		c.score -= penaltySymptom
	}
	if !s.asserted && field.MatchString(s.text) {
		c.score = max(c.score-penaltyDump, 1)
		c.score = min(c.score, scoreTrouble)
	}
	return rd.describe(c, s), true
}

// lowerBody returns the text that patterns are matched against.
func lowerBody(text string) string { return strings.ToLower(withoutPosition(text)) }

func (rd *reading) isNoise(s statement) bool {
	return isLocation(s.text) || rd.noise.in(lowerBody(s.text)[:min(len(lowerBody(s.text)), maxText)])
}

// isSpeech reports whether a statement has words of the step's own.
func (rd *reading) isSpeech(s statement) bool {
	return strings.ContainsFunc(s.text, func(r rune) bool { return 'a' <= r|0x20 && r|0x20 <= 'z' }) && !rd.isNoise(s)
}

func (rd *reading) describe(c clue, s statement) clue {
	c.Text = shorten(s.text, maxText, rd.causes.index(strings.ToLower(s.text)))
	c.Path, c.Line.Line = rd.path, rd.locate(s.number)
	if s.test != nil && s.test.outcome == failed {
		c.Test = s.test.name
	}
	c.shape = logs.Shape(c.Text)
	hash := fnv.New64a()
	hash.Write([]byte(c.shape))
	c.Shape = hash.Sum64()
	for i := max(s.from-2, 0); i < min(s.to+2, len(rd.rows)) && len(c.Context) < maxContext; i++ {
		if r := rd.rows[i]; r.text != "" && r.number-rd.rows[s.from].number == i-s.from {
			c.Context = append(c.Context, shorten(r.text, maxText/4, 0))
		}
	}
	return c
}

// exits returns the lines at which a script gave up, in order.
func (rd *reading) exits() (numbers []int) {
	for _, s := range rd.statements {
		if isExit([]byte(s.text)) {
			numbers = append(numbers, s.number)
		}
	}
	return numbers
}

// guesses returns the last things that a step said, for when none of them sounds like trouble.
func (rd *reading) guesses(exits []int) (clues []clue) {
	end := rd.excerpt.last
	if at, _ := slices.BinarySearch(exits, end-silentLines); at < len(exits) {
		end = exits[at]
	}
	for _, s := range slices.Backward(rd.statements) {
		if len(clues) == maxGuesses || end-s.number > tailLines {
			break
		}
		if s.number <= end && rd.isSpeech(s) {
			c := clue{Line: Line{Guess: true}, score: scoreGuess - len(clues), outage: rd.outageIn(lowerBody(s.text), false)}
			clues = append(clues, rd.describe(c, s))
		}
	}
	return clues
}

func isItem(s statement) bool { return strings.HasPrefix(withoutPosition(s.text), "- ") }

// superseded marks what was true once and is no longer news: a list, with its
// heading, that the same test printed again later or followed with a recovery,
// and a task's failure that Ansible went on to ignore.
func (rd *reading) superseded() map[int]bool {
	type list struct {
		test    *test
		heading string
	}
	stale, later := map[int]bool{}, map[list]bool{}
	all := rd.statements
	for end := len(all); end > 0; end-- {
		if end < len(all) && all[end].text == "...ignoring" {
			stale[end-1] = true
		}
		start := end - 1
		for start > 0 && isItem(all[start]) {
			start--
		}
		if start == end-1 {
			continue
		}
		key := list{all[start].test, logs.Shape(all[start].text)}
		over := later[key] || end < len(all) && rd.recoveries.in(lowerBody(all[end].text))
		for i := start; i < end; i++ {
			stale[i] = over
		}
		// A heading that ends in a colon says nothing without its items.
		stale[start] = over || strings.HasSuffix(all[start].text, ":") && hasPosition(all[start].text)
		later[key], end = true, start+1
	}
	return stale
}
