package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/ci-analyser/ci-analyser/analyser/tree"
	"github.com/ci-analyser/ci-analyser/internal/fit"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/prose"
)

func show(ctx context.Context, t *tree.Tree, args Arguments, budget int) (string, error) {
	if args.Path == "" {
		return "", errors.New("show needs the path of a file; `ls` lists them")
	}
	from, to := args.From, args.To
	if from < 0 || to < 0 {
		total, _, err := tree.ReadOne(ctx, t, args.Path, countLines)
		if err != nil {
			return "", err
		}
		fromEnd := func(number int) int {
			if number < 0 {
				return max(1, total+1+number)
			}
			return number
		}
		from, to = fromEnd(from), fromEnd(to)
	}
	from = max(from, 1)
	if to != 0 && to < from {
		return "", fmt.Errorf("the last line, %d, comes before the first, %d", to, from)
	}
	text, gaps, err := tree.ReadOne(ctx, t, args.Path, func(f tree.File, pages tree.Pages) string {
		return numberLines(f, pages, from, cmp.Or(to, math.MaxInt), budget)
	})
	return text + notRead(gaps), err
}

func countLines(_ tree.File, pages tree.Pages) (total int) {
	for page := range pages {
		total = page.Last
	}
	return total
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
