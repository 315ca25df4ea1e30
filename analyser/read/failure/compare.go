package failure

import (
	"slices"

	"github.com/ci-analyser/ci-analyser/internal/list"
)

// Against returns the record as it looks beside builds that passed its failing
// step: its key lines are chosen again, from those that they do not print.
func (r Record) Against(passing ...Record) Record {
	if r.Failure != nil {
		r.Failure = new(r.chooseAgain(*r.Failure, passing))
	}
	r.Others = slices.Clone(r.Others)
	for i, other := range r.Others {
		r.Others[i] = r.chooseAgain(other, passing)
	}
	return r
}

func (r Record) chooseAgain(f Failure, passing passingBuilds) Failure {
	for _, shortlist := range r.Shortlists {
		if shortlist.Step == f.Step {
			f = shortlist.choose(passing)
			f.ByTest = shortlist.chooseByTest(f.Tests, passing)
		}
	}
	return f
}

type passingBuilds []Record

// print reports whether any of the builds printed a line of that shape.
func (p passingBuilds) print(shape uint64) bool {
	return slices.ContainsFunc(p, func(r Record) bool { return r.hasShape(shape) })
}

func (r Record) hasShape(shape uint64) bool {
	_, found := slices.BinarySearch(r.Shapes, shape)
	return found
}

// LeadingWith returns the failure as one of its Tests had it: with that test
// and its own lines first, and as an outage only if those show one.
func (f Failure) LeadingWith(test string) Failure {
	if !slices.Contains(f.Tests, test) {
		return f
	}
	own := list.Where(f.Lines, func(line Line) bool { return line.Test == test })
	for _, alone := range f.ByTest {
		if alone.Tests[0] == test && len(alone.Lines) > 0 {
			own = alone.Lines
			alone.Tests, alone.Lines, alone.ByTest = f.Tests, f.Lines, f.ByTest
			f = alone
		}
	}
	others := list.Where(f.Lines, func(line Line) bool {
		return !slices.ContainsFunc(own, func(l Line) bool { return l.Text == line.Text })
	})
	f = f.withLines(list.First(slices.Concat(own, others), maxLines))
	f.Tests = appendNew([]string{test}, f.Tests...)
	return f
}

// withLines returns the failure with these key lines, and with the fields that depend on their order.
func (f Failure) withLines(lines []Line) Failure {
	tests := make([]string, 0, len(f.Tests))
	for _, line := range lines {
		if slices.Contains(f.Tests, line.Test) {
			tests = appendNew(tests, line.Test)
		}
	}
	f.Tests = appendNew(tests, f.Tests...)
	f.Lines = append([]Line{}, lines...)
	f.Generic = len(lines) == 0 || lines[0].Generic || lines[0].Guess
	return f
}

// NewErrors returns the errors in a passing build that none of the job's earlier
// passing builds printed. Without an earlier build, nothing is known to be new.
func (r Record) NewErrors(earlier ...Record) []Line {
	if len(earlier) == 0 {
		return nil
	}
	// A log that has a new error in most passing builds is merely noisy.
	buildsWithNewError := map[string]int{}
	for i, build := range earlier {
		var paths []string
		for _, line := range build.errorsNotIn(slices.Concat(earlier[:i], earlier[i+1:])) {
			paths = appendNew(paths, line.Path)
		}
		for _, path := range paths {
			buildsWithNewError[path]++
		}
	}
	return list.Where(r.errorsNotIn(earlier), func(line Line) bool {
		return buildsWithNewError[line.Path] <= max(len(earlier)/2, 1)
	})
}

func (r Record) errorsNotIn(others []Record) []Line {
	return list.Where(r.allErrors(), func(line Line) bool {
		sameShape := func(other Line) bool { return other.Shape == line.Shape }
		return !slices.ContainsFunc(others, func(other Record) bool {
			return other.hasShape(line.Shape) || slices.ContainsFunc(other.allErrors(), sameShape)
		})
	})
}

// ErrorOfShape returns the error of a shape that did not fail the build, or nil.
func (r Record) ErrorOfShape(shape uint64) *Line {
	return list.Find(r.allErrors(), func(line Line) bool { return line.Shape == shape })
}

// allErrors returns the best line of each step that failed without failing the
// build, and then the errors of the steps that passed.
func (r Record) allErrors() []Line {
	var lines []Line
	for _, other := range r.Others {
		if len(other.Lines) > 0 && !other.Lines[0].Guess {
			lines = append(lines, other.Lines[0])
		}
	}
	return append(lines, r.Errors...)
}
