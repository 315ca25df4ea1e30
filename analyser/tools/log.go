package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/tree"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/fit"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/logs"
	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

const (
	bytesPerCommit = 160
	maxCommits     = 200
	// maxEditedCommits bounds a search for a text, which masks the whole diff of each commit that it lists.
	maxEditedCommits = 25
)

func log(ctx context.Context, t *tree.Tree, args Arguments, budget int) (string, error) {
	limit := min(budget/bytesPerCommit, maxCommits)
	if args.Text != "" {
		limit = min(limit/3, maxEditedCommits) // each takes up to three lines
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
		lines := list.Map(history.Changes, describeChange)
		if args.Text != "" {
			var unread []string
			isWanted := func(file string) bool { return tree.Matches(where, history.Folder+"/"+file) }
			if lines, unread, err = describeEdits(ctx, t, history.Changes, args.Text, isWanted); err != nil {
				return "", err
			}
			gaps = append(gaps, unread...)
		}
		g := fit.InOrder(lines)
		g.Name = history.Folder
		groups = append(groups, g)
		if history.Partial {
			notes = append(notes, fmt.Sprintf("Only the newest %d commits there were searched in %s; a narrower path goes further back.", gitops.MaxUpstreamLog, history.Folder))
		} else if len(lines) == limit {
			notes = append(notes, "There may be older commits in "+history.Folder+"; a narrower path or a text goes further back.")
		}
	}
	footer := fit.Lines(notes) + notRead(gaps)
	text := fit.Share(groups, budget-len(footer), "Give a narrower path for the rest.")
	if text != "" {
		return text + footer, nil
	}
	text = fmt.Sprintf("No landed commit touched %s.\n", where)
	if args.Text != "" {
		text = fmt.Sprintf("No landed commit changed a line with that text in %s. It is no pattern, and letter case counts.\n", where)
	}
	if _, err := t.Find(ctx, where); errors.Is(err, fs.ErrNotExist) {
		text += err.Error() + "\n"
	}
	return text + footer, nil
}

func describeChange(c tree.Change) string {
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
	return strings.Join(append(words, fit.Excerpt(c.Title, 0, maxLine/2), "("+fit.Excerpt(c.Author, 0, maxLine/10)+")"), " ")
}

// describeEdits describes each change with its [firstEdit]. It drops one whose masked diff has none, so that no search can guess at a secret.
func describeEdits(ctx context.Context, t *tree.Tree, changes []tree.Change, text string, isWanted func(file string) bool) (described, gaps []string, err error) {
	diffs := list.Map(changes, func(c tree.Change) tree.File { return c.Diff })
	described, gaps, err = tree.Read(ctx, t, diffs, func(f tree.File, pages tree.Pages) string {
		edit := firstEdit(pages, text, isWanted)
		if edit == "" {
			return ""
		}
		change := list.Find(changes, func(c tree.Change) bool { return c.Diff.Path == f.Path })
		return describeChange(*change) + "\n" + edit
	})
	return list.Where(described, func(lines string) bool { return lines != "" }), gaps, err
}

// firstEdit returns the first line with text that a diff adds to or removes from a wanted file, with its number and
// file, or "". A removed line is followed by the first added one of its hunk that has the text too.
func firstEdit(pages tree.Pages, text string, isWanted func(file string) bool) (edit string) {
	var file string
	for page := range pages {
		for number, unmasked := range page.UnmaskedLines() {
			file = cmp.Or(fileOfDiff(page, number, unmasked), file)
			if edit != "" && lex.HasAnyPrefix(unmasked, "diff ", "@@ ") {
				return edit
			}
			isEdited := lex.HasAnyPrefix(unmasked, "+", "-") && !lex.HasAnyPrefix(unmasked, "--- a/", "+++ b/", "--- /dev/null", "+++ /dev/null")
			if !isEdited || !strings.Contains(unmasked, text) || !isWanted(file) {
				continue
			}
			line, _ := page.Line(number)
			at := strings.Index(line, text)
			switch isAdded := unmasked[0] == '+'; {
			case at < 0:
			case edit == "":
				edit = fmt.Sprintf("  line %d, in %s: %s", number, file, fit.Excerpt(line, at, maxLine/2))
				if isAdded {
					return edit
				}
			case isAdded:
				return edit + fmt.Sprintf("\n  line %d: %s", number, fit.Excerpt(line, at, maxLine/2))
			}
		}
	}
	return edit
}

// fileOfDiff returns the new name in a line "diff --git a/old b/new", and "" for any other line.
func fileOfDiff(page *tree.Page, number int, unmasked string) string {
	if !strings.HasPrefix(unmasked, "diff --git ") {
		return ""
	}
	line, _ := page.Line(number)
	// Git quotes a name with unusual characters.
	if at := strings.LastIndex(line, ` "b/`); at >= 0 {
		name, _ := strconv.Unquote(line[at+1:])
		return strings.ReplaceAll(logs.Plain(strings.TrimPrefix(name, "b/")), "\n", " ")
	}
	return line[strings.LastIndex(line, " b/")+len(" b/"):]
}
