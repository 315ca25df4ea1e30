package failure

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
	"github.com/ci-analyser/ci-analyser/prow"
)

const (
	maxOthers = 5
	maxShapes = 20000
	maxErrors = 20
	maxGaps   = 50
)

// A buildFiles is what all of a build's files say, together.
type buildFiles struct {
	File
	rules        *Rules
	listing      []prow.File
	excusedTests testSet
	stepLogs     map[string]string // the path of each step's own log
}

// Assemble puts together what was learnt from one build's files, given in any order.
// The listing is of all the build's files, read or not, from which [Failure.OpenNext] is chosen.
func (r *Rules) Assemble(files []File, listing ...prow.File) Record {
	b := &buildFiles{rules: r, listing: listing, stepLogs: map[string]string{}}
	b.addFiles(files)
	record := Record{Result: cmp.Or(b.result, b.likelyResult, prow.Unknown)}
	failedSteps := b.failedSteps(record.Result)
	if record.Result == prow.Unknown && len(failedSteps) > 0 && b.priority(failedSteps[0]) == ordinaryStep {
		record.Result = prow.Failure
	}
	var mainStep string
	if record.Result != prow.Success && len(failedSteps) > 0 {
		mainStep, failedSteps = failedSteps[0].Name, failedSteps[1:]
	}
	b.attributeFailedLogs(mainStep)
	if record.Result != prow.Success {
		sections := b.mainSections(mainStep)
		shortlist := b.shortlist(mainStep, sections, b.reason)
		f := shortlist.choose(nil)
		b.addGapsInFailure(f, sections)
		hasEvidence := mainStep != "" || len(f.Lines)+len(f.Tests) > 0
		if record.Result != prow.Unknown || hasEvidence {
			record.Failure = &f
			record.Shortlists = append(record.Shortlists, shortlist)
		}
	}
	for _, step := range list.First(failedSteps, maxOthers) {
		own := list.Where(b.sections, func(s *section) bool { return s.step == step.Name })
		shortlist := b.shortlist(step.Name, own, "")
		shortlist.IsConsequence = b.isProvisioning(mainStep) && b.isTeardown(step)
		record.Others = append(record.Others, shortlist.choose(nil))
		record.Shortlists = append(record.Shortlists, shortlist)
	}
	for _, step := range b.steps {
		_, step.Short = b.splitStep(step.Name)
		step.Result = cmp.Or(step.Result, StepUnknown)
		record.Steps = append(record.Steps, step.Step)
	}
	harmless := list.Where(b.sections, func(s *section) bool { return b.isHarmless(s, record.Result) })
	record.Shapes = shapesOf(harmless)
	record.Errors = errorsOf(harmless)
	record.Passed = b.passedTests()
	record.Gaps = list.First(b.gaps, maxGaps)
	return record
}

func (b *buildFiles) addFiles(files []File) {
	for _, f := range slices.SortedFunc(slices.Values(files), func(x, y File) int {
		return cmp.Or(cmp.Compare(x.role, y.role), strings.Compare(x.path, y.path))
	}) {
		b.merge(f)
		for _, name := range f.excused {
			b.excusedTests.add(name)
		}
		if f.role == StepLog {
			b.stepLogs[StepOf(f.path)] = f.path
		}
		b.passed = append(b.passed, f.passed...)
		b.gaps = append(b.gaps, f.gaps...)
		b.result = cmp.Or(b.result, f.result)
		b.likelyResult = cmp.Or(b.likelyResult, f.likelyResult)
		b.reason = cmp.Or(b.reason, f.reason)
	}
	slices.SortStableFunc(b.sections, func(x, y *section) int { return cmp.Compare(x.source, y.source) })
	// A step without times is known only from JUnit, so it ran before whatever is left of the log.
	slices.SortStableFunc(b.steps, func(x, y stepInfo) int { return cmp.Or(x.Started, x.Finished).Compare(cmp.Or(y.Started, y.Finished)) })
}

// isObserver recognises a pod that runs beside the steps, and is killed when those end.
func isObserver(s stepInfo) bool { return strings.Contains(s.Name, "observer") }

// failedSteps returns the steps that failed or were cut short, the one that failed the job first.
func (b *buildFiles) failedSteps(result prow.Result) []stepInfo {
	jobFailed := result == prow.Aborted || result == prow.Failure
	all := list.Where(b.steps, func(s stepInfo) bool {
		wasCutShort := jobFailed && s.Result == "" && !s.Started.IsZero()
		hasFailed := s.Result == StepFailed || wasCutShort
		return hasFailed && (s.blamed || !isObserver(s))
	})
	// A multi-stage test fails with its step, which says more.
	steps := list.Where(all, func(s stepInfo) bool {
		return !slices.ContainsFunc(all, func(other stepInfo) bool { return b.isPartOf(other.Name, s.Name) && !other.bestEffort })
	})
	blamed := list.Where(steps, func(s stepInfo) bool { return s.blamed })
	steps = slices.Concat(blamed, list.Where(steps, func(s stepInfo) bool { return !s.blamed }))
	slices.SortStableFunc(steps, func(x, y stepInfo) int { return b.priority(x) - b.priority(y) })
	return steps
}

// The priorities of failed steps, from the most likely to be the job's real failure.
const (
	ordinaryStep = iota
	unfinishedStep
	teardownStep
	bestEffortStep
)

func (b *buildFiles) priority(s stepInfo) int {
	switch {
	case s.bestEffort:
		return bestEffortStep
	case b.isTeardown(s):
		return teardownStep
	case s.Result != StepFailed:
		return unfinishedStep
	}
	return ordinaryStep
}

func (b *buildFiles) isTeardown(s stepInfo) bool {
	_, short := b.splitStep(s.Name)
	return s.Phase == "post" || s.Phase == "" && b.rules.teardown.match(newSearchText(short))
}

func (b *buildFiles) isProvisioning(name string) bool {
	s := b.step(name)
	if s == nil || b.isTeardown(*s) {
		return false
	}
	_, short := b.splitStep(name)
	return s.Phase == "pre" || s.Phase == "" && lex.ContainsAny(short, "provision", "install", "setup")
}

// mainSections returns the sections of the step that failed the job, and all that belong to no other step.
func (b *buildFiles) mainSections(step string) []*section {
	sawOwnOutput := step != "" && slices.ContainsFunc(b.sections, func(s *section) bool { return s.step == step && s.hasOutput })
	return list.Where(b.sections, func(s *section) bool {
		owner := b.step(s.step)
		switch {
		case s.step == "" && s.source == fromQuotedTail:
			return !sawOwnOutput // a tail that has lost its step's name may be another step's
		case owner == nil, s.step == step, b.isPartOf(step, s.step):
			return true
		}
		return step == "" && owner.Result == ""
	})
}

// addGapsInFailure adds a gap if the failing step's output was seen only in part, or not at all.
func (b *buildFiles) addGapsInFailure(f Failure, sections []*section) {
	anySection := func(is func(*section) bool) bool { return slices.ContainsFunc(sections, is) }
	sawAll := anySection(func(s *section) bool { return s.hasOutput && s.source == fromOutput })
	sawPart := anySection(func(s *section) bool { return s.hasOutput })
	neverRan := anySection(func(s *section) bool { return s.source == fromOperator && len(s.candidates) > 0 })
	wasRemoved := anySection(func(s *section) bool { return s.removed })

	logPath := "build-log.txt"
	if test, short := b.splitStep(f.Step); test != "" {
		logPath = "artifacts/" + test + "/" + short + "/build-log.txt"
	}
	logPath = cmp.Or(b.stepLogs[f.Step], logPath)
	addGap := func(reason string, blinding bool) {
		b.gaps = slices.Insert(b.gaps, 0, Gap{Path: logPath, Reason: reason, Blinding: blinding})
	}
	if anySection(func(s *section) bool { return s.tooFewRuns }) {
		addGap("too few of the aggregated runs got as far as the tests; their own builds say why", len(f.Tests) == 0)
	}
	switch {
	case sawAll, neverRan && !wasRemoved:
	case wasRemoved:
		b.gaps = list.Where(b.gaps, func(g Gap) bool { return g.Path != logPath })
		addGap("the failing step's log was removed for holding sensitive information", !sawPart)
	case sawPart:
		addGap("the failing step's log is missing; only its last lines or its test reports were seen", false)
	default:
		addGap("the failing step's log is missing or empty", true)
	}
}

// passedTests leaves out a name that also failed: some other test shares it, and a pass must be beyond doubt.
func (b *buildFiles) passedTests() []string {
	hasFailed := map[string]bool{}
	for _, s := range b.sections {
		for _, name := range s.failedTests {
			if s.source == fromTestCase || b.excusedTests.index(name) < 0 {
				hasFailed[name] = true
			}
		}
	}
	names := list.Where(b.passed, func(name string) bool { return !hasFailed[name] })
	slices.Sort(names)
	return list.First(slices.Compact(names), maxPassedTests)
}

// isHarmless reports whether a section is the output of a step that passed, as far as is known.
func (b *buildFiles) isHarmless(s *section, result prow.Result) bool {
	step := b.step(s.step)
	switch {
	case s.source != fromOutput:
		return false
	case step == nil:
		return result == prow.Success || result == prow.Unknown
	}
	return step.Result == StepPassed || step.Result == "" && result == prow.Success
}

func shapesOf(sections []*section) (shapes []uint64) {
	for _, s := range sections {
		shapes = append(shapes, s.shapes...)
	}
	slices.Sort(shapes)
	return list.First(slices.Compact(shapes), maxShapes)
}

// errorsOf returns the errors of steps that passed. It leaves out steps that ran tests,
// which provoke errors, and steps that gather a cluster's state, which quote them.
func errorsOf(sections []*section) (lines []Line) {
	for _, s := range sections {
		if s.ranTests || lex.ContainsAny(s.step, "gather", "dump") {
			continue
		}
		for _, c := range s.candidates {
			isError := c.Severity >= declaredError && !c.IsDismissed && !c.IsRetried
			isListed := slices.ContainsFunc(lines, func(line Line) bool { return line.Shape == c.Shape })
			if isError && !isListed && len(lines) < maxErrors {
				lines = append(lines, Line{Text: c.Text, Path: c.Path, Line: c.Line.Line, Shape: c.Shape})
			}
		}
	}
	return lines
}
