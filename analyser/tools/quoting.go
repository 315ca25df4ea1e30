package tools

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser/tree"
	"github.com/ci-analyser/ci-analyser/internal/fit"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/logs"
)

// quotes are masked lines of a file and of its counterpart, by their numbers.
type quotes struct{ build, pass map[int]string }

// mostTelling returns the first events to quote: errors, the latest first, and then the lines nearest to an error.
func mostTelling(events []*event) []*event {
	errorLines := list.Map(list.Where(events, func(e *event) bool { return e.isError }), func(e *event) int { return e.first })
	distance := func(e *event) int {
		next, _ := slices.BinarySearch(errorLines, e.first)
		nearest := math.MaxInt32
		for _, line := range list.First(errorLines[max(next-1, 0):], 2) {
			nearest = min(nearest, max(line-e.first, e.first-line))
		}
		return nearest
	}
	sorted := slices.SortedFunc(slices.Values(events), func(a, b *event) int { return cmp.Or(distance(a)-distance(b), b.first-a.first) })
	return list.First(sorted, maxQuoted)
}

// maxUnreached is how many lines are shown of what a pass went on to print.
const maxUnreached = 3

// quote reads the lines that the differences point to.
func (d differences) quote(ctx context.Context, t *tree.Tree) (q quotes, err error) {
	var inBuild, inPass []int
	for _, e := range mostTelling(d.added) {
		inBuild = append(inBuild, e.first)
	}
	for _, s := range d.slow {
		inBuild = append(inBuild, s.line)
	}
	for _, m := range slices.Concat(d.moved, d.numbers) {
		inBuild = append(inBuild, m.after.line)
		inPass = append(inPass, m.before.line)
	}
	for _, e := range slices.Concat(list.First(d.missing, maxQuoted), list.First(d.unreached, maxUnreached)) {
		inPass = append(inPass, e.first)
	}
	if q.build, err = readLines(ctx, t, d.file, inBuild); err != nil || d.pass == nil {
		return q, err
	}
	q.pass, err = readLines(ctx, t, d.pass.file, inPass)
	return q, err
}

// readLines returns some of a file's lines, masked and trimmed.
func readLines(ctx context.Context, t *tree.Tree, f tree.File, numbers []int) (map[int]string, error) {
	if len(numbers) == 0 {
		return nil, nil
	}
	slices.Sort(numbers)
	lines, _, err := tree.ReadOne(ctx, t, f.Path, func(_ tree.File, pages tree.Pages) map[int]string {
		lines := map[int]string{}
		left := numbers
		for page := range pages {
			for ; len(left) > 0 && left[0] <= page.Last; left = left[1:] {
				line, _ := page.Line(left[0])
				lines[left[0]] = strings.Clone(strings.TrimSpace(line))
			}
			if len(left) == 0 {
				break
			}
		}
		return lines
	})
	return lines, err
}

// String says how slow the line was.
func (s slowLine) String() string {
	took, usual := s.took.Round(time.Second), s.usual.Round(time.Second)
	if s.isPause {
		return fmt.Sprintf("%s until the next line, and at most %s in the passes", took, usual)
	}
	return fmt.Sprintf("%s, and at most %s in the passes", took, usual)
}

// slowItems are positioned so that the slowest comes first.
func (d differences) slowItems(q quotes) []fit.Item {
	var items []fit.Item
	for _, s := range d.slow {
		text := fmt.Sprintf("  %s:\n    %s:%d: %s", s, d.file.Path, s.line, fit.Excerpt(q.build[s.line], 0, maxLine))
		items = append(items, fit.Item{Position: -int(s.excess().Seconds()), Text: text})
	}
	return items
}

func (d differences) movedItems(q quotes, position int) []fit.Item {
	var items []fit.Item
	for _, m := range d.moved {
		line := q.build[m.after.line]
		at := strings.Index(line, m.after.text)
		if isMasked := at < 0 || !strings.Contains(q.pass[m.before.line], m.before.text); !isMasked {
			text := fmt.Sprintf("  %s → %s:\n    %s:%d: %s", m.before.text, m.after.text, d.file.Path, m.after.line, fit.Excerpt(line, at, maxLine/2))
			items = append(items, fit.Item{Position: position, Text: text})
		}
	}
	return items
}

func (d differences) numberItems(q quotes, position int) []fit.Item {
	var items []fit.Item
	for _, m := range d.numbers {
		line, before := logs.Normalise(q.build[m.after.line]).Message, logs.Normalise(q.pass[m.before.line]).Message
		if isMasked := figuresIn(line).numbers == figuresIn(before).numbers; !isMasked {
			text := fmt.Sprintf("  %s:%d: %s\n    was: %s", d.file.Path, m.after.line, fit.Excerpt(line, 0, maxLine/2), fit.Excerpt(before, 0, maxLine/2))
			items = append(items, fit.Item{Position: position, Text: text})
		}
	}
	return items
}

func (d differences) addedGroup(q quotes) fit.Group {
	g := eventGroup("New in "+d.file.Path, mostTelling(d.added), q.build)
	g.Omitted = len(d.added) - len(g.Items)
	if d.pass == nil {
		g.Heading = "New in " + d.file.Path + ", a file that the pass lacks:"
		return g.First(briefLines)
	}
	return g
}

// inBrief keeps the most telling of a group of new lines, and no noise.
func inBrief(g fit.Group, isNoise func(number int) bool) fit.Group {
	kept := list.Where(g.Items, func(item fit.Item) bool { return !isNoise(item.Position) })
	if len(kept) == 0 {
		return fit.Group{}
	}
	g.Omitted += len(g.Items) - len(kept)
	g.Items = kept
	if g.Favoured {
		return g.First(4 * briefLines)
	}
	return g.First(briefLines)
}

func (d differences) missingGroups(q quotes) []fit.Group {
	if d.pass == nil {
		return nil
	}
	missing := eventGroup("Missing from the part that ran, of "+d.pass.file.Path, list.First(d.missing, maxQuoted), q.pass)
	missing.Omitted = len(d.missing) - len(missing.Items)
	return []fit.Group{missing, eventGroup("Never reached, of "+d.pass.file.Path, list.First(d.unreached, maxUnreached), q.pass)}
}

func eventGroup(title string, events []*event, lines map[int]string) fit.Group {
	g := fit.Group{Heading: title + ":", Name: `"` + title + `"`}
	for _, e := range events {
		text := fmt.Sprintf("  %d: %s", e.first, fit.Excerpt(lines[e.first], 0, maxLine))
		if e.count > 1 {
			text += fmt.Sprintf("  (%d like it, to line %d)", e.count, e.last)
		}
		g.Items = append(g.Items, fit.Item{Position: e.first, Text: text})
	}
	return g
}
