package tools

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/ci-analyser/ci-analyser/analyser/tree"
	"github.com/ci-analyser/ci-analyser/internal/fit"
	"github.com/ci-analyser/ci-analyser/internal/logs"
	"github.com/ci-analyser/ci-analyser/internal/prose"
)

const (
	maxContext = 20
	// maxHits is how many different lines are taken from one file, and maxTotalHits from all.
	maxHits      = 2_000
	maxTotalHits = 50_000
	// maxVariants is how many lines of one shape are all shown. Of more, the first and the last are.
	maxVariants = 4
	// maxCopies is how many of the files of a repository or a dump are shown to have the same line.
	maxCopies = 5
	// maxNamed is how many further files are named beside a line.
	maxNamed = 8
)

// A hit is a line that matches, with its repeats.
type hit struct {
	number        int
	text, message string // an excerpt of the line, and of the line without its prefixes
	context       []fit.Item
	// count says how often the file has the message, and lastNumber where it last does.
	count, lastNumber int
	// alike counts the further lines of its shape that are not shown.
	alike int
	// copies are the places in further files that have it.
	copies []place
}

// A place is a line of a file.
type place struct {
	path   string
	number int
}

// hits are those of one file.
type hits struct {
	file  tree.File
	lines []*hit
	// stoppedAt is the line after which the file was not searched, or 0.
	stoppedAt int
}

func grep(ctx context.Context, t *tree.Tree, args Arguments, budget int) (string, error) {
	p, err := compilePattern(args.Pattern)
	if err != nil {
		return "", err
	}
	where := cmp.Or(tree.Clean(args.Path), "build")
	files, err := t.Find(ctx, where)
	if err != nil {
		return "", err
	}
	failedStep, err := sortFiles(ctx, t, files)
	if err != nil {
		return "", err
	}
	var total atomic.Int64
	found, gaps, err := tree.Read(ctx, t, files, func(f tree.File, pages tree.Pages) hits {
		return search(f, pages, p, min(max(args.Context, 0), maxContext), &total)
	})
	if err != nil {
		return "", err
	}
	if len(found) == 0 && len(gaps) == 0 {
		_, err := t.List(ctx, where) // names the nearest entries of an archive
		return where + " holds no text.\n", err
	}

	foldCopies(found)
	var groups []fit.Group
	for _, h := range found {
		g := h.group()
		g.Favoured = failedStep != "" && h.file.Step() == failedStep
		groups = append(groups, g)
		if h.stoppedAt > 0 {
			gaps = append(gaps, fmt.Sprintf("%s after line %d, as the pattern matches too much", h.file.Path, h.stoppedAt))
		}
	}
	footer := notRead(gaps)
	if args.Context > maxContext {
		footer += fmt.Sprintf("The context is limited to %d lines on each side; `show` gives more.\n", maxContext)
	}
	text := fit.Share(groups, budget-len(footer), "Give a narrower pattern or path, or less context, for the rest.")
	return cmp.Or(text, fmt.Sprintf("No line matches, in %s of %s.\n", prose.Count(len(found), "file"), where)) + footer, nil
}

// search finds the hits in one file. Only masked lines are matched, so that no pattern can guess at a secret.
func search(f tree.File, pages tree.Pages, p pattern, context int, total *atomic.Int64) hits {
	found := hits{file: f}
	byMessage := map[string]*hit{}
	sieve := newSieve(p.literals)
	for page := range pages {
		if !sieve.lets(page.Unmasked) {
			continue
		}
		for number, unmasked := range page.UnmaskedLines() {
			if !sieve.lets(unmasked) {
				continue
			}
			line, _ := page.Line(number)
			if !p.MatchString(line) {
				continue
			}
			// In source, a line that repeats has another context each time.
			message := strings.TrimSpace(logs.Normalise(line).Message)
			if known := byMessage[message]; known != nil && (context == 0 || f.InBuild()) {
				known.count++
				known.lastNumber = number
				continue
			}
			if len(found.lines) == maxHits || total.Add(1) > maxTotalHits && len(found.lines) > 0 {
				found.stoppedAt = number - 1
				return found
			}
			h := &hit{number: number, count: 1, lastNumber: number, text: p.excerpt(line), message: p.excerpt(message)}
			h.context = around(page, number, context)
			byMessage[strings.Clone(message)] = h
			found.lines = append(found.lines, h)
		}
	}
	return found
}

// excerpt returns a copy of the part of a line that is around its first match.
func (p pattern) excerpt(line string) string {
	line = strings.TrimSpace(line)
	var at int
	if len(line) > maxLine {
		if match := p.FindStringIndex(line); match != nil {
			at = match[0]
		}
	}
	return strings.Clone(fit.Excerpt(line, at, maxLine))
}

// around returns the lines within a distance of one line, the nearest first.
func around(page *tree.Page, number, distance int) []fit.Item {
	var lines []fit.Item
	for away := 1; away <= distance; away++ {
		for _, near := range []int{number - away, number + away} {
			if line, exists := page.Line(near); exists {
				lines = append(lines, fit.Item{Position: near, Text: fmt.Sprintf("  %d- %s", near, fit.Excerpt(line, 0, maxLine/2))})
			}
		}
	}
	return lines
}
