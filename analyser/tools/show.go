package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/tree"
	"github.com/ci-analyser/ci-analyser/internal/fit"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/prose"
)

func show(ctx context.Context, t *tree.Tree, args Arguments, budget int) (string, error) {
	args = withLines(args)
	if args.Path == "" {
		return "", errors.New("show needs the path of a file; `ls` lists them")
	}
	if args.To > 0 && args.To < args.From {
		return "", fmt.Errorf("the last line, %d, comes before the first, %d", args.To, args.From)
	}
	text, gaps, err := tree.ReadOne(ctx, t, args.Path, func(f tree.File, pages tree.Pages) string {
		from, to := args.From, math.MaxInt
		if args.From < 0 {
			count := -max(args.From, -maxFromEnd)
			pages, from = lastLines(pages, count)
			to = from + count + min(args.To, -1)
		}
		if args.To > 0 {
			to = args.To
		}
		return numberLines(f, pages, max(from, 1), to, budget)
	})
	return text + notRead(gaps), err
}

// lineRange matches the ":12", ":12-40" or ":-40" after a path, and the colon that ends a hit of grep.
var lineRange = regexp.MustCompile(`:(-?\d{1,9})(?:-(\d{1,9}))?:?$`)

// withLines moves a range of lines from the path to its own arguments, unless those are given.
func withLines(args Arguments) Arguments {
	if match := lineRange.FindStringSubmatch(args.Path); match != nil {
		args.Path = strings.TrimSuffix(args.Path, match[0])
		from, _ := strconv.Atoi(match[1])
		to, _ := strconv.Atoi(match[2])
		args.From, args.To = cmp.Or(args.From, from), cmp.Or(args.To, to)
	}
	return args
}

// maxFromEnd bounds a line that is counted from the end, since the lines after it are held in memory.
const maxFromEnd = 100_000

// lastLines returns the pages that hold a file's last lines, and the number of the first of those. That is under 1 if the file has fewer.
func lastLines(pages tree.Pages, count int) (_ tree.Pages, first int) {
	var kept []*tree.Page
	for page := range pages {
		first = page.Last - count + 1
		kept = slices.DeleteFunc(append(kept, page), func(p *tree.Page) bool { return p.Last < first })
	}
	return slices.Values(kept), first
}

// maxUnfolded is the length of a range in which no repeats are folded.
const maxUnfolded = 50

// numberLines returns as many of a range of lines as fit the budget.
func numberLines(f tree.File, pages tree.Pages, from, to, budget int) string {
	const footerSize = 300
	l := listing{room: budget - footerSize, longest: 2 * maxLine}
	if from == to {
		l.longest = l.room - footerSize
	}
	if f.IsOutput() && to-from >= maxUnfolded && budget != Unlimited {
		l.followed = map[[2]string]bool{}
	}
	var files []fit.Item // of a diff
	total := 0
	for page := range pages {
		total = page.Last
		if f.IsDiff() {
			files = append(files, filesOfDiff(page)...)
		} else if page.Last < from || l.cutAt > 0 {
			continue
		}
		for number, unmasked := range page.UnmaskedLines() {
			if from <= number && number <= to && l.cutAt == 0 {
				l.add(pageLine{page, number}, unmasked)
			}
		}
		if page.Last >= to && l.cutAt == 0 {
			break
		}
	}
	l.endRun()

	var index string
	if l.cutAt > 0 && len(files) > 1 && from == 1 {
		group := fit.Group{Heading: "Its " + prose.Count(len(files), "file") + ", each with its first line:", Items: files}
		index = fit.Share([]fit.Group{group}, budget/3, "`grep` for ^diff in it lists the rest.")
		l.giveUp(len(index))
	}
	text := fit.Lines(list.Map(l.lines, func(line fit.Item) string { return line.Text }))
	switch {
	case l.cutAt > 0:
		text += fmt.Sprintf("The file has %d lines. Show from %d for more, or from a negative line for its end.\n", total, l.cutAt)
	case text == "":
		text = fmt.Sprintf("The file has %s.\n", prose.Count(total, "line"))
	}
	return text + index
}

func filesOfDiff(page *tree.Page) (files []fit.Item) {
	for number, unmasked := range page.UnmaskedLines() {
		if name := fileOfDiff(page, number, unmasked); name != "" {
			files = append(files, fit.Item{Position: number, Text: fmt.Sprintf("  %d: %s", number, name)})
		}
	}
	return files
}
