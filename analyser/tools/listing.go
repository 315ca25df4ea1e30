package tools

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/tree"
	"github.com/ci-analyser/ci-analyser/internal/fit"
	"github.com/ci-analyser/ci-analyser/internal/logs"
)

// shortestRun is the fewest repeats in a row that are folded.
const shortestRun = 8

// A listing numbers lines until it has no room, and folds long runs of repeats.
type listing struct {
	lines []fit.Item
	// room is the bytes that are left, and longest those that one line may take.
	room, longest int
	// cutAt is the first line that there was no room for, or 0.
	cutAt int

	// followed holds the shapes of each two lines that came one after the other. A line is a repeat if it follows its
	// neighbour as it has before, so a block that repeats is folded too. If it is nil, nothing is folded.
	followed map[[2]string]bool
	previous string
	// run is the last few of the repeats in a row, which began at runStart.
	run      []pageLine
	runStart int
}

// A pageLine is a line that has not been masked yet.
type pageLine struct {
	page   *tree.Page
	number int
}

func (l *listing) add(line pageLine, unmasked string) {
	if !l.isRepeat(unmasked) {
		l.endRun()
		l.write(line)
		return
	}
	if len(l.run) == 0 {
		l.runStart = line.number
	}
	if len(l.run) == shortestRun {
		l.run = slices.Delete(l.run, 0, 1)
	}
	l.run = append(l.run, line)
}

func (l *listing) isRepeat(unmasked string) bool {
	if l.followed == nil {
		return false
	}
	pair := [2]string{l.previous, logs.Shape(unmasked)}
	isRepeat := l.followed[pair]
	l.followed[pair] = true
	l.previous = pair[1]
	return isRepeat
}

// endRun writes a short run whole, and of a long one only the last line.
func (l *listing) endRun() {
	if len(l.run) == shortestRun {
		l.run = l.run[shortestRun-1:]
		l.take(l.runStart, fmt.Sprintf("… lines %d to %d repeat those above, but for times, ids and numbers; a range of %d lines is never folded", l.runStart, l.run[0].number-1, maxUnfolded))
	}
	for _, line := range l.run {
		l.write(line)
	}
	l.run = nil
}

func (l *listing) write(line pageLine) {
	text, _ := line.page.Line(line.number)
	if len(text) > l.longest {
		// A test's output on one line has its error at the end.
		text = strings.TrimSuffix(fit.Excerpt(text, 0, l.longest/2), "…") + "… " + fit.Excerpt(text, len(text), l.longest/2)
	}
	l.take(line.number, fmt.Sprintf("%d: %s", line.number, text))
}

func (l *listing) take(number int, text string) {
	switch {
	case l.cutAt > 0:
	case len(l.lines) > 0 && len(text) >= l.room:
		l.cutAt = number
	default:
		l.lines = append(l.lines, fit.Item{Position: number, Text: text})
		l.room -= len(text) + 1
	}
}

// giveUp drops the last lines, to make room for some bytes.
func (l *listing) giveUp(size int) {
	for last := len(l.lines) - 1; l.room < size && last > 0; last-- {
		l.room += len(l.lines[last].Text) + 1
		l.cutAt = l.lines[last].Position
		l.lines = l.lines[:last]
	}
}
