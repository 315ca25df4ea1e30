package failure

import (
	"cmp"
	"io"
	"regexp"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/logs"
	"github.com/ci-analyser/ci-analyser/prow"
)

const (
	// maxExplained is how many failed cases of one file have their text read. The rest are only named.
	maxExplained = 60
	// maxHeld is how many bytes of failures' text wait to see whether their tests pass on a second try.
	maxHeld = 16 << 20
)

// readTests reads a test runner's report. A test that both failed and passed was tried again, and counts as passed.
func (r *Rules) readTests(f *File, in io.Reader) error {
	type identity struct {
		suite       int
		class, name string
	}
	var (
		failures  []testCase
		hasPassed = map[identity]bool{}
		held      int
	)
	err := eachCase(in, func(c testCase) {
		c.Name = shorten(strings.TrimSpace(logs.Plain(c.Name)), maxName, 0)
		switch {
		case c.Name == "", c.Failure == nil && c.Skipped != nil:
		case c.Failure == nil && len(f.passed) < maxPassedTests:
			hasPassed[identity{c.suite, c.Class, c.Name}], f.passed = true, append(f.passed, c.Name)
		case c.Failure != nil && len(failures) < 4*maxFailedTests:
			if strings.TrimSpace(c.Failure.text) == "" && c.Output != nil && len(strings.Fields(c.Failure.message)) < 2 {
				c.Failure = c.Output
			}
			if held += len(c.Failure.text) + len(c.Failure.message); held > maxHeld {
				c.Failure = &report{}
			}
			c.Output, c.Error = nil, nil
			failures = append(failures, c)
		}
	})
	for _, c := range failures {
		// The failure of an informing test does not fail its suite.
		if hasPassed[identity{c.suite, c.Class, c.Name}] || c.Lifecycle == "informing" {
			f.excused = append(f.excused, c.Name)
			continue
		}
		p := passage{step: StepOf(f.path), origin: fromCase, failed: []string{c.Name}}
		if len(f.passages) < maxExplained {
			p.clues = r.explainCase(f.path, c)
			p.hasOutput = len(p.clues) > 0
		}
		f.passages = append(f.passages, p)
	}
	return err
}

// explainCase ranks a failure's text, with its message in front if that adds anything.
func (r *Rules) explainCase(path string, c testCase) []clue {
	text, added := c.Failure.text, 0
	message := strings.TrimSpace(c.Failure.message)
	if start, _, _ := strings.Cut(message, "\n"); strings.Contains(message, " ") && !strings.Contains(text, start) {
		text, added = message+"\n"+text, strings.Count(message, "\n")+1
	}
	l := r.newLog(path, &excerpt{origin: fromCase, subject: &test{name: c.Name, outcome: failed}, first: 1, follow: messageLines})
	l.locate = func(number int) int { return c.Failure.locate(max(number-added, 1)) }
	return l.readText(text).passages[0].clues
}

// readText has the log hear text that came inside another file.
func (l *Log) readText(text string) File {
	return l.Close(logs.Scan(strings.NewReader(text), l.rules.sieve, l).Tail())
}

// stepDescriptions turn the names of ci-operator's cases into those of its steps.
var stepDescriptions = []struct {
	pattern *regexp.Regexp
	step    string
}{
	{regexp.MustCompile(`^Run multi-stage test (?:pre|test|post) phase$`), ""},
	{regexp.MustCompile(`^Run (?:multi-stage test|template) (?P<test>\S+) - (\S+) container \S+$`), "$2"},
	{regexp.MustCompile(`^Run (?:multi-stage test|multi-stage step|template|test) (\S+)(?: - container \S+)?$`), "$1"},
	{regexp.MustCompile(`^(?:Build|Clone|Store) .* and (?:tag|save) it as (\S+)$`), "$1"},
	{regexp.MustCompile(`^Build image (\S+) from the repository$`), "$1"},
	{regexp.MustCompile(`^Find the input image (\S+) and tag it into the pipeline$`), "[input:$1]"},
	{regexp.MustCompile(`^(?:Import|Create) the release (?:payload|image) "([^"]+)" .*$`), "[release:$1]"},
}

// describedStep returns the step that a case of ci-operator's is about, and its test if the case names that.
func describedStep(name string) (step, test string) {
	for _, d := range stepDescriptions {
		if d.pattern.MatchString(name) {
			return d.pattern.ReplaceAllString(name, d.step), d.pattern.ReplaceAllString(name, "$test")
		}
	}
	return "", ""
}

// readOperatorJUnit reads ci-operator's report, whose cases are steps and phases.
func (r *Rules) readOperatorJUnit(f *File, in io.Reader) error {
	return eachCase(in, func(c testCase) {
		step, test := describedStep(c.Name)
		f.nameTest(test)
		if c.Skipped == nil {
			f.note(stepNews{Step: Step{Name: step, Result: resultOf(c.Failure != nil)}})
		}
		if c.Failure == nil || len(f.passages) >= maxExplained {
			return
		}
		first := &excerpt{step: step, origin: fromOperator, first: 1, follow: messageLines}
		if strings.Contains(c.Name, " container ") {
			first.origin = fromTail
		} else if !strings.HasSuffix(c.Name, " post phase") {
			f.hint = prow.Failure
		}
		l := r.newLog(f.path, first)
		l.console, l.locate = &console{}, c.Failure.locate
		inner := l.readText(cmp.Or(c.Failure.text, c.Failure.message))
		if phase, ok := strings.CutSuffix(strings.TrimPrefix(c.Name, "Run multi-stage test "), " phase"); ok {
			inner.namePhase(phase)
		}
		f.absorb(inner)
	})
}
