package failure

import (
	"slices"
)

// Against returns the record as it looks beside builds that passed its failing
// step: the lines that they print too are marked Usual and go last.
func (r Record) Against(passing ...Record) Record {
	if r.Failure != nil {
		r.Failure = new(r.Failure.against(passing))
	}
	r.Others = slices.Clone(r.Others)
	for i, other := range r.Others {
		r.Others[i] = other.against(passing)
	}
	return r
}

func (f Failure) against(passing []Record) Failure {
	var unusual, usual []Line
	for _, line := range f.Lines {
		line.Usual = slices.ContainsFunc(passing, func(r Record) bool { return r.hasShape(line.Shape) })
		if line.Usual {
			usual = append(usual, line)
		} else {
			unusual = append(unusual, line)
		}
	}
	if len(usual) == 0 {
		return f
	}
	showsOutage := func(line Line) bool { return line.Kind != "" }
	outageIsUsual := slices.ContainsFunc(usual, showsOutage) && !slices.ContainsFunc(unusual, showsOutage)
	if outageIsUsual && len(unusual) > 0 {
		f.Infrastructure, f.Kind, f.Check = false, "", ""
	}
	return f.withLines(slices.Concat(unusual, usual))
}

func (r Record) hasShape(shape uint64) bool {
	_, found := slices.BinarySearch(r.Shapes, shape)
	return found
}

// LeadingWith returns the failure with one of its tests, and that test's lines, first.
func (f Failure) LeadingWith(test string) Failure {
	isOwn := func(line Line) bool { return line.Test == test && !line.Usual }
	return f.withLines(slices.Concat(filter(f.Lines, isOwn), slices.DeleteFunc(slices.Clone(f.Lines), isOwn)))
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
	if len(f.Lines) > 0 && f.Lines[0].Shape != lines[0].Shape {
		f.LastProgress, f.SilentFor = nil, 0 // they were about the line that led before
	}
	f.Lines = lines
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
	return filter(r.errorsNotIn(earlier), func(line Line) bool {
		return buildsWithNewError[line.Path] <= max(len(earlier)/2, 1)
	})
}

func (r Record) errorsNotIn(others []Record) []Line {
	return filter(r.allErrors(), func(line Line) bool {
		sameShape := func(other Line) bool { return other.Shape == line.Shape }
		return !slices.ContainsFunc(others, func(other Record) bool {
			return other.hasShape(line.Shape) || slices.ContainsFunc(other.allErrors(), sameShape)
		})
	})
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
