package failure

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/prow"
)

const (
	maxOthers = 5
	maxShapes = 4000
	maxGaps   = 50
)

// A build is all its files' news in one.
type build struct {
	*Rules
	File
	flaky    roster
	stepLogs map[string]string // the path of each step's own log
}

// Assemble puts together what was learnt from one build's files, given in any order.
func (r *Rules) Assemble(files []File) Record {
	b := r.gather(files)
	record := Record{Result: cmp.Or(b.result, b.hint, prow.Unknown)}
	culprits := b.failedSteps(record.Result)
	if record.Result == prow.Unknown && len(culprits) > 0 && b.lateness(culprits[0]) == 0 {
		record.Result = prow.Failure
	}
	if record.Result != prow.Success {
		var first string
		if len(culprits) > 0 {
			first, culprits = culprits[0].Name, culprits[1:]
		}
		record.Failure = b.mainFailure(first, record.Result)
	}
	for _, step := range culprits[:min(len(culprits), maxOthers)] {
		own := b.passagesWhere(func(p passage) bool { return p.step == step.Name })
		record.Others = append(record.Others, explain(step.Name, own, &b.flaky, nil))
	}
	for _, news := range b.steps {
		news.Short, news.Result = b.short(news.Name), cmp.Or(news.Result, StepUnknown)
		record.Steps = append(record.Steps, news.Step)
	}
	record.Passed, record.Shapes = b.passedTests(), b.baseline(record.Result)
	record.Gaps = b.gaps[:min(len(b.gaps), maxGaps)]
	return record
}

func (r *Rules) gather(files []File) *build {
	b := &build{Rules: r, stepLogs: map[string]string{}}
	for _, f := range slices.SortedFunc(slices.Values(files), func(a, b File) int {
		return cmp.Or(cmp.Compare(a.role, b.role), strings.Compare(a.path, b.path))
	}) {
		b.absorb(f)
		for _, name := range f.excused {
			b.flaky.add(name)
		}
		if f.role == StepLog {
			b.stepLogs[StepOf(f.path)] = f.path
		}
		b.passed, b.gaps = append(b.passed, f.passed...), append(b.gaps, f.gaps...)
		b.result, b.hint, b.reason = cmp.Or(b.result, f.result), cmp.Or(b.hint, f.hint), cmp.Or(b.reason, f.reason)
	}
	slices.SortStableFunc(b.passages, func(a, b passage) int { return cmp.Compare(a.origin, b.origin) })
	// A step without times is known only from JUnit, so it ran before whatever is left of the log.
	slices.SortStableFunc(b.steps, func(a, b stepNews) int { return cmp.Or(a.Started, a.Finished).Compare(cmp.Or(b.Started, b.Finished)) })
	return b
}

// failedSteps returns the steps that failed or were cut short, the one that failed the job first.
func (b *build) failedSteps(result prow.Result) []stepNews {
	var steps []stepNews
	for _, s := range b.steps {
		cutShort := s.Result == "" && !s.Started.IsZero() && (result == prow.Aborted || result == prow.Failure)
		// Observers run beside the steps and are killed when those end.
		if (s.Result == StepFailed || cutShort) && (s.blamed || !strings.Contains(s.Name, "observer")) {
			steps = append(steps, s)
		}
	}
	// A multi-stage test fails with its step.
	all := slices.Clone(steps)
	steps = slices.DeleteFunc(steps, func(s stepNews) bool {
		return slices.ContainsFunc(all, func(other stepNews) bool { return b.isPartOf(other.Name, s.Name) && !other.optional })
	})
	blame := map[bool]int{true: 1}
	slices.SortStableFunc(steps, func(x, y stepNews) int {
		return cmp.Or(b.lateness(x)-b.lateness(y), blame[y.blamed]-blame[x.blamed])
	})
	return steps
}

// lateness orders failed steps by how unlikely they are to be the job's real failure.
func (b *build) lateness(s stepNews) int {
	switch {
	case s.optional:
		return 3
	case s.Phase == "post", s.Phase == "" && b.teardown.in(strings.ToLower(b.short(s.Name))):
		return 2
	case s.Result != StepFailed:
		return 1
	}
	return 0
}

// mainFailure explains the step that failed the job, with all that belongs to no other step.
func (b *build) mainFailure(step string, result prow.Result) *Failure {
	passages := b.passagesWhere(func(p passage) bool {
		s := b.step(p.step)
		return p.step == step || s == nil || b.isPartOf(step, p.step) || step == "" && s.Result == ""
	})
	if slices.ContainsFunc(passages, func(p passage) bool { return p.step == step && step != "" && p.hasOutput }) {
		// A tail that has lost its step's name may be another step's.
		passages = slices.DeleteFunc(passages, func(p passage) bool { return p.step == "" && p.origin == fromTail })
	}
	f := explain(step, passages, &b.flaky, b.outageFor(b.reason))
	b.noteBlindness(step, passages)
	if result == prow.Unknown && len(f.Lines)+len(f.Tests) == 0 && step == "" {
		return nil
	}
	return &f
}

func (b *build) passagesWhere(wanted func(passage) bool) []passage {
	return slices.DeleteFunc(slices.Clone(b.passages), func(p passage) bool { return !wanted(p) })
}

// noteBlindness adds a gap if the failing step's output was seen only in part, or not at all.
func (b *build) noteBlindness(step string, passages []passage) {
	var whole, part, removed, neverRan bool
	for _, p := range passages {
		whole = whole || p.hasOutput && p.origin == fromOutput
		part = part || p.hasOutput
		removed = removed || p.removed
		neverRan = neverRan || p.origin == fromOperator && len(p.clues) > 0
	}
	gap := Gap{Path: cmp.Or(b.stepLogs[step], b.logPath(step)), Blinding: !part}
	switch {
	case whole, neverRan && !removed:
		return
	case removed:
		gap.Reason = "the failing step's log was removed for holding sensitive information"
	case part:
		gap.Reason = "the failing step's log is missing; only its last lines or its test reports were seen"
	default:
		gap.Reason = "the failing step's log is missing or empty"
	}
	b.gaps = slices.Insert(slices.DeleteFunc(b.gaps, func(g Gap) bool { return g.Path == gap.Path && removed }), 0, gap)
}

// logPath returns where a step's log should be.
func (b *build) logPath(step string) string {
	if short := b.short(step); short != step {
		return "artifacts/" + strings.TrimSuffix(step, "-"+short) + "/" + short + "/build-log.txt"
	}
	return "build-log.txt"
}

// passedTests leaves out a name that also failed: some other test shares it, and a pass must be beyond doubt.
func (b *build) passedTests() []string {
	hasFailed := map[string]bool{}
	for _, p := range b.passages {
		for _, name := range p.failed {
			hasFailed[name] = hasFailed[name] || !b.flaky.has(name) || p.origin == fromCase
		}
	}
	names := slices.DeleteFunc(b.passed, func(name string) bool { return hasFailed[name] })
	slices.Sort(names)
	names = slices.Compact(names)
	return names[:min(len(names), maxPassedTests)]
}

// baseline returns the shapes of what was printed without harm.
func (b *build) baseline(result prow.Result) []uint64 {
	var shapes []uint64
	for _, p := range b.passages {
		harmless := result == prow.Success || result == prow.Unknown
		if s := b.step(p.step); s != nil {
			harmless = s.Result == StepPassed || s.Result == "" && result == prow.Success
		}
		for _, c := range p.clues {
			// The message of a test that was tried again is still a failure's.
			if harmless && p.origin == fromOutput && !c.asserted {
				shapes = append(shapes, c.Shape)
			}
		}
	}
	slices.Sort(shapes)
	shapes = slices.Compact(shapes)
	return shapes[:min(len(shapes), maxShapes)]
}
