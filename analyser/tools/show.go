package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/tree"
	"github.com/ci-analyser/ci-analyser/internal/fit"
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
	text, gaps, err := tree.ReadOne(ctx, t, args.Path, func(_ tree.File, pages tree.Pages) string {
		return numberLines(pages, from, cmp.Or(to, math.MaxInt), budget)
	})
	return text + notRead(gaps), err
}

func countLines(_ tree.File, pages tree.Pages) (total int) {
	for page := range pages {
		total = page.Last
	}
	return total
}

// numberLines returns as many of a range of lines as fit the budget.
func numberLines(pages tree.Pages, from, to, budget int) string {
	const footerSize = 300
	budget -= footerSize
	longest := 2 * maxLine
	if from == to {
		longest = budget
	}
	var text strings.Builder
	next, total, isFull := from, 0, false
	for page := range pages {
		total = page.Last
		for ; !isFull && next <= min(to, page.Last); next++ {
			line, _ := page.Line(next)
			line = fmt.Sprintf("%d: %s\n", next, fit.Excerpt(line, 0, longest))
			if isFull = text.Len() > 0 && text.Len()+len(line) > budget; isFull {
				break
			}
			text.WriteString(line)
		}
		if next > to {
			break
		}
	}
	switch {
	case isFull:
		fmt.Fprintf(&text, "The file has %d lines. Show from %d for more, or from a negative line for its end.\n", total, next)
	case text.Len() == 0:
		fmt.Fprintf(&text, "The file has %s.\n", prose.Count(total, "line"))
	}
	return text.String()
}
