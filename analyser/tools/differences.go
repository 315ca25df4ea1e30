package tools

import (
	"path"
	"slices"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser/tree"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/logs"
)

// A comparison sets the outlines of a build's files beside those of recent passes. It does no I/O.
type comparison struct {
	build []*outline
	// passes are newest first. There is at least one.
	passes [][]*outline
}

// pairingNames are what a file's counterpart in another build may be known by, the surest first: its
// name, that without times and ids, and its base name alone, since another step may have collected it there.
func pairingNames(f tree.File) []string {
	shaped := logs.Shape(unmarked.Replace(f.Name()))
	names := []string{f.Name(), shaped}
	// A name such as current.log, without any time or id, is too common to go by.
	if base := path.Base(shaped); strings.Contains(base, "#") {
		names = append(names, "*/"+base)
	}
	return names
}

// unmarked drops what a file's name says of its own build's result or storage.
var unmarked = strings.NewReplacer(".FAILED", "", ".gz", "")

// counterpart returns the file of another build that stands for o, or nil.
func counterpart(o *outline, other []*outline) *outline {
	for _, name := range o.names {
		if found := list.Find(other, func(c *outline) bool { return slices.Contains(c.names, name) }); found != nil {
			return *found
		}
	}
	return nil
}

// holds reports whether any of some files has a line of a shape.
func holds(files []*outline, shape uint64) bool {
	return slices.ContainsFunc(files, func(o *outline) bool { return o.byShape[shape] != nil })
}

// differences are the ways in which one of the build's files is unlike the passes.
type differences struct {
	*outline
	// pass is its counterpart in the last pass, or nil.
	pass *outline
	// added are the build's events. missing are the pass's, from the part that ran, and unreached those after it.
	added, missing, unreached []*event
	slow                      []slowLine
	moved, numbers            []move // versions, and other numbers
}

// A slowLine states, or is followed by, a time far longer than any in the passes.
type slowLine struct {
	timing
	usual   time.Duration
	isPause bool
}

func (s slowLine) excess() time.Duration { return s.took - s.usual }

// A move is a value of the last pass, and the one that the build has in its place.
type move struct{ before, after value }

// differences returns those of each file. What an earlier file has told is not told again.
func (c comparison) differences() []differences {
	told := map[uint64]bool{}
	tells := func(e *event) bool {
		wasTold := told[e.shape]
		told[e.shape] = true
		return !wasTold
	}
	var all []differences
	for _, o := range c.build {
		counterparts := list.Map(c.passes, func(pass []*outline) *outline { return counterpart(o, pass) })
		d := differences{outline: o, pass: counterparts[0]}
		reached := 0 // the last line of the pass that the build printed too
		for _, e := range o.events {
			usual := eventsOf(counterparts, e.shape)
			if d.pass != nil && d.pass.byShape[e.shape] != nil {
				reached = max(reached, d.pass.byShape[e.shape].first)
			}
			if !tells(e) {
				continue
			}
			if !slices.ContainsFunc(c.passes, func(pass []*outline) bool { return holds(pass, e.shape) }) {
				d.added = append(d.added, e)
			}
			d.slow = appendSlow(d.slow, e, usual)
			if d.pass != nil && d.pass.byShape[e.shape] != nil {
				d.moved = append(d.moved, movedVersions(e, usual)...)
				d.numbers = append(d.numbers, list.First(movedNumbers(e, usual), maxQuoted-len(d.numbers))...)
			}
		}
		for _, e := range c.lacking(d.pass) {
			switch {
			case !tells(e):
			case e.first < reached:
				d.missing = append(d.missing, e)
			default:
				d.unreached = append(d.unreached, e)
			}
		}
		all = append(all, d)
	}
	return all
}

// lacking returns the events of a file of the last pass that every pass has, and the build has not.
func (c comparison) lacking(pass *outline) []*event {
	if pass == nil {
		return nil
	}
	return list.Where(pass.events, func(e *event) bool {
		return list.All(c.passes, func(files []*outline) bool { return holds(files, e.shape) }) && !holds(c.build, e.shape)
	})
}

// eventsOf returns the event of a shape from each of the files that has one. A file may be nil.
func eventsOf(files []*outline, shape uint64) []*event {
	var events []*event
	for _, o := range files {
		if o != nil && o.byShape[shape] != nil {
			events = append(events, o.byShape[shape])
		}
	}
	return events
}

// appendSlow adds the ways in which an event was slow. A line that ends a wait replaces the one that counted it up.
func appendSlow(slow []slowLine, e *event, usual []*event) []slowLine {
	stated := slowLine{timing: e.stated}
	pause := slowLine{timing: e.pause, isPause: true}
	for _, u := range usual {
		stated.usual = max(stated.usual, u.stated.took)
		pause.usual = max(pause.usual, u.pause.took, time.Second)
	}
	for _, found := range []slowLine{pause, stated} {
		if !isFarLonger(found.took, found.usual) {
			continue
		}
		const near = 20 // lines
		slow = slices.DeleteFunc(slow, func(s slowLine) bool {
			return s.line <= found.line && found.line-s.line <= near && (found.took-s.took).Abs() <= found.took/20
		})
		slow = append(slow, found)
	}
	return slow
}

// movedVersions pairs the versions that only the build has in an event with those that only the last
// pass has. It returns none for a value that is another in every pass.
func movedVersions(e *event, usual []*event) []move {
	if len(usual) > 2 && len(only(usual[0].versions, usual[1].versions)) > 0 && len(only(usual[1].versions, usual[2].versions)) > 0 {
		return nil
	}
	before, after := only(usual[0].versions, e.versions), only(e.versions, usual[0].versions)
	var moved []move
	for i := range min(len(before), len(after)) {
		moved = append(moved, move{before[i], after[i]})
	}
	return moved
}

// movedNumbers returns the first line of an event whose numbers no pass has, if the passes all have the same ones.
func movedNumbers(e *event, usual []*event) []move {
	before := usual[0].numbers
	isSteady := list.All(usual, func(u *event) bool { return len(u.numbers) == len(before) && len(only(u.numbers, before)) == 0 })
	after := only(e.numbers, before)
	if !isSteady || len(before) == 0 || len(before) == maxNumbers || len(after) == 0 {
		return nil
	}
	// The line that it replaces is one that the build lacks or, if it only went on, the last.
	replaced := append(only(before, e.numbers), before[len(before)-1])
	return []move{{replaced[0], after[0]}}
}

// only returns the values, each once, that others lack.
func only(values, others []value) (kept []value) {
	for _, v := range values {
		if !hasText(others, v) && !hasText(kept, v) {
			kept = append(kept, v)
		}
	}
	return kept
}
