package failure

import (
	"hash/fnv"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/logs"
	"github.com/ci-analyser/ci-analyser/prow"
)

const maxContext = 8

// A passage is what an excerpt has to say.
type passage struct {
	step      string
	origin    origin
	clues     []clue
	failed    []string // tests
	hasOutput bool     // something of the step's own was seen
	removed   bool
	hint      prow.Result // the result that its last lines suggest
}

// A clue is a suspicious statement with its score. One that scores nothing is
// known to be harmless, which overrules a copy of it seen with less around it.
type clue struct {
	Line
	shape       string
	first, last int // the lines of its statement
	wording     int // its score for that alone
	score       int
	asserted    bool
	specific    bool // it gives a cause
	vague       bool // it only says that something failed
	lastWord    bool // it is a clue only for want of any other
	outage      *outage
}

// A reading is an excerpt on its way to being a passage.
type reading struct {
	*Rules
	excerpt    *excerpt
	log        *Log
	rows       []row
	statements []statement // without the noise
	exits      []int       // the lines at which a script gave up
}

func (l *Log) digest(e *excerpt) passage {
	p := passage{step: e.step, origin: e.origin, failed: e.runner.settle(), removed: e.removed}
	rd := reading{Rules: l.rules, excerpt: e, log: l, rows: e.rows()}
	statements := rd.fold(rd.rows)
	rd.markStale(statements)
	for i, s := range statements {
		if hint := resultIn(s.text, len(statements)-i); hint != "" && e.last-s.number < tailLines && p.hint != prow.Success {
			p.hint = hint
		}
		if isExit([]byte(s.text)) {
			rd.exits = append(rd.exits, s.number)
		} else if rd.isSpeech(s) {
			rd.statements = append(rd.statements, s)
		}
	}
	p.clues = rd.clues()
	p.hasOutput = e.origin != fromOperator && len(rd.statements) > 0
	return p
}

// badExit is a report of an exit code. Only at the very end is it the job's own.
var badExit = regexp.MustCompile(`(?i)\bexit(?:ed)?(?: with)?(?: status| code)?:? [1-9]\d*\.?$`)

// resultIn returns the result that the nth statement from the end of a log suggests, if any.
func resultIn(text string, nth int) prow.Result {
	switch {
	case text == "+ EXIT_VALUE=0": // Kubernetes' and KubeVirt's runner.sh
		return prow.Success
	case text == "+ exit 0", text == "PASS", text == "Test Suite Passed": // what failed before may have been tried again
		return prow.Unknown
	case text == "FAIL", startsWith(text, "FAIL\t", "FAIL! ", "Test Suite Failed"), isExit([]byte(text)), nth <= 2 && badExit.MatchString(text):
		return prow.Failure
	}
	return ""
}

func (r *Rules) isSpeech(s statement) bool {
	hasWords := strings.ContainsFunc(s.lower, func(c rune) bool { return 'a' <= c && c <= 'z' })
	isPath := strings.Contains(s.text, "/") && !strings.Contains(s.text, " ")
	return hasWords && !isPath && !isLocation(s.text) && !r.noise.in(s.lower)
}

// describe fills in the clue's line from its statement.
func (rd *reading) describe(c clue, s statement) clue {
	cause, _ := rd.causes.find(s.lower)
	c.Text = shorten(s.text, maxText, cause)
	c.Path, c.Line.Line = rd.log.file.path, rd.log.locate(s.number)
	c.first, c.last = s.number, rd.rows[s.to-1].number
	if t := rd.failedTest(s); t != nil {
		c.Test = t.name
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

func isItem(s statement) bool { return strings.HasPrefix(s.lower, "- ") }

// markStale marks the statements that are no longer news: a list that its test
// printed again later or followed with a recovery, and a task's failure that
// Ansible went on to ignore.
func (r *Rules) markStale(all []statement) {
	type list struct {
		test    *test
		heading string
	}
	later := map[list]bool{}
	for end := len(all); end > 0; end-- {
		if end < len(all) && all[end].text == "...ignoring" {
			all[end-1].stale = true
		}
		items := end
		for items > 1 && isItem(all[items-1]) {
			items--
		}
		if items == end {
			continue
		}
		heading := all[items-1]
		key := list{heading.test, logs.Shape(heading.text)}
		over := later[key] || end < len(all) && r.recoveries.in(all[end].lower)
		for i := items - 1; i < end; i++ {
			all[i].stale = over
		}
		later[key], end = true, items
	}
}

// lastWords returns the last things that a step said before it gave up. If it
// complained, but vaguely, they are what came before that and rank below it.
func (rd *reading) lastWords(others []clue) (clues []clue) {
	const count = 3
	end, score := rd.excerpt.last, scoreLastWord
	if i := slices.IndexFunc(others, func(c clue) bool { return c.Test == "" && !c.Guess && c.score > scoreLastWord }); i >= 0 {
		if len(rd.excerpt.runner.failed) > 0 {
			return nil
		}
		end, score = others[i].first-1, minScore+count
	}
	if at, _ := slices.BinarySearch(rd.exits, end-tailLines); at < len(rd.exits) {
		end = min(end, rd.exits[at])
	}
	depth := math.MaxInt // of an indented remark, its heading says more than its siblings
	for _, s := range slices.Backward(rd.statements) {
		if len(clues) == count || end-s.number > tailLines {
			break
		}
		if s.number <= end && s.indent < depth {
			depth = max(s.indent, 1)
			c := clue{Line: Line{Guess: true}, lastWord: true, score: score - len(clues), outage: rd.outageIn(s.lower, false)}
			clues = append(clues, rd.describe(c, s))
		}
	}
	return clues
}
