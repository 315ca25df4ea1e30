package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/tree"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/fit"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

func log(ctx context.Context, t *tree.Tree, args Arguments, budget int) (string, error) {
	const bytesPerCommit, mostCommits = 160, 200
	limit := min(budget/bytesPerCommit, mostCommits)
	if args.Text != "" {
		limit /= 2 // each takes two lines
	}
	if strings.ContainsAny(args.Text, "\n\x00") {
		return "", errors.New("the text must be from one line")
	}
	where := cmp.Or(tree.Clean(args.Path), "repo")
	histories, gaps, err := t.Log(ctx, where, args.Text, max(limit, 1))
	if err != nil {
		return "", err
	}
	var groups []fit.Group
	var notes []string
	for _, history := range histories {
		g := changeGroup(history.Changes)
		g.Name = history.Folder
		if args.Text != "" {
			if g.Items, err = withEdits(ctx, t, g.Items, history.Changes, args.Text); err != nil {
				return "", err
			}
		}
		groups = append(groups, g)
		if history.Partial {
			notes = append(notes, fmt.Sprintf("Only the newest %d commits there were searched in %s; a narrower path goes further back.", gitops.MaxUpstreamLog, history.Folder))
		} else if len(g.Items) == limit {
			notes = append(notes, "There may be older commits in "+history.Folder+"; a narrower path or a text goes further back.")
		}
	}
	footer := fit.Lines(notes) + notRead(gaps)
	text := fit.Share(groups, budget-len(footer), "Give a narrower path for the rest.")
	if text == "" && args.Text != "" {
		text = fmt.Sprintf("No landed commit added or removed that text in %s. Letter case counts.\n", where)
	}
	return cmp.Or(text, fmt.Sprintf("No landed commit touched %s.\n", where)) + footer, nil
}

// changeGroup returns a line for each change.
func changeGroup(changes []tree.Change) fit.Group {
	var g fit.Group
	for i, c := range changes {
		words := []string{c.Diff.Path, c.Landed.Format("2006-01-02 15:04")}
		switch {
		case c.InWindow:
			words = append(words, "[in the window]")
		case c.Later:
			words = append(words, "[after this build]")
		}
		if c.Repository != "" {
			words = append(words, c.Repository)
		}
		if c.PullRequest != 0 {
			words = append(words, c.Name())
		}
		words = append(words, fit.Excerpt(c.Title, 0, maxLine/2), "("+fit.Excerpt(c.Author, 0, maxLine/10)+")")
		g.Items = append(g.Items, fit.Item{Position: i, Text: strings.Join(words, " ")})
	}
	return g
}

// withEdits adds to each change's item the first line by which its masked diff adds or
// removes text. It drops a change that has none, so that no search can guess at a secret.
func withEdits(ctx context.Context, t *tree.Tree, items []fit.Item, changes []tree.Change, text string) ([]fit.Item, error) {
	diffs := list.Map(changes, func(c tree.Change) tree.File { return c.Diff })
	type edit struct{ diff, line string }
	edits, gaps, err := tree.Read(ctx, t, diffs, func(f tree.File, pages tree.Pages) edit { return edit{f.Path, firstEdit(pages, text)} })
	if len(gaps) > 0 {
		return nil, cmp.Or(err, errors.New(gaps[0]))
	}
	var kept []fit.Item
	for i, it := range items {
		at := slices.IndexFunc(edits, func(e edit) bool { return e.diff == diffs[i].Path && e.line != "" })
		if at >= 0 {
			kept = append(kept, fit.Item{Position: it.Position, Text: it.Text + "\n  " + edits[at].line})
		}
	}
	return kept, err
}

// firstEdit returns the first added or removed line of a diff that holds text, with its number and file, or "".
func firstEdit(pages tree.Pages, text string) string {
	var file string
	for page := range pages {
		for number := page.First; number <= page.Last; number++ {
			line, _ := page.Line(number)
			switch at := strings.Index(line, text); {
			case lex.HasAnyPrefix(line, "--- a/", "+++ b/"):
				file = line[len("+++ b/"):]
			case at >= 0 && lex.HasAnyPrefix(line, "+", "-"):
				return fmt.Sprintf("line %d, in %s: %s", number, file, fit.Excerpt(line, at, maxLine/2))
			}
		}
	}
	return ""
}
