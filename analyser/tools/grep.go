package tools

import (
	"cmp"
	"context"
	"fmt"
	"html"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/analyser/tree"
	"github.com/ci-analyser/ci-analyser/internal/fit"
	"github.com/ci-analyser/ci-analyser/internal/list"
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
)

// A hit is a line that matches, with its repeats.
type hit struct {
	number        int
	text, message string // an excerpt of the line, and of the line without its prefixes
	before, after []string
	// count says how often the file has the message, and lastNumber where it last does.
	count, lastNumber int
	// alike counts the further lines of its shape that are not shown, and copies the further files that have it.
	alike, copies int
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
	text := fit.Share(groups, budget-len(notRead(gaps)), "Give a narrower pattern or path for the rest.")
	return cmp.Or(text, fmt.Sprintf("No line matches, in %s of %s.\n", prose.Count(len(found), "file"), where)) + notRead(gaps), nil
}

// sortFiles puts first the files that bear most on the failure. It returns the failed step, if that mattered.
func sortFiles(ctx context.Context, t *tree.Tree, files []tree.File) (failedStep string, err error) {
	if len(files) > 1 && slices.ContainsFunc(files, tree.File.InBuild) {
		subject, err := t.Subject(ctx)
		if err != nil {
			return "", err
		}
		failedStep = subject.FailedStep
	}
	ranks := map[string]int{}
	for _, f := range files {
		ranks[f.Path] = rank(f, failedStep)
	}
	slices.SortStableFunc(files, func(a, b tree.File) int { return ranks[a.Path] - ranks[b.Path] })
	return failedStep, nil
}

// rank is lower for a file that is the better source of a line.
func rank(f tree.File, failedStep string) int {
	const afterRoles = 100
	role := failure.RoleOf(f.Name())
	inFailedStep := failedStep != "" && f.Step() == failedStep
	switch {
	case !f.InBuild() && tree.IsMinor(f.Name()), f.IsArchive():
		return 2 * afterRoles
	case !f.InBuild():
		return 0
	case inFailedStep && role.IsLog():
		return int(role) - afterRoles
	case inFailedStep && role == failure.Ignored:
		return 0
	case role == failure.Ignored:
		return afterRoles
	}
	return int(role)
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
		for number := page.First; number <= page.Last; number++ {
			line, _ := page.Line(number)
			if !sieve.lets(line) || !p.MatchString(line) {
				continue
			}
			// In a log, lines that differ only by their times are repeats. In source, each line has its own place.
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
			h.before = linesOf(page, number-context, number-1)
			h.after = linesOf(page, number+1, number+context)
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

// linesOf returns the lines of a range as context.
func linesOf(page *tree.Page, from, to int) []string {
	var lines []string
	for number := from; number <= to; number++ {
		if line, exists := page.Line(number); exists {
			lines = append(lines, fmt.Sprintf("  %d- %s", number, fit.Excerpt(line, 0, maxLine/2)))
		}
	}
	return lines
}

// foldCopies drops the hits that a better file of the same build has too. A step's log
// is copied into the console log as it is, and into reports with escapes and other text around it.
func foldCopies(found []hits) {
	type key struct{ build, message string }
	first := map[key]*hit{}
	inLogs := map[string][]*hit{} // by build
	for i, h := range found {
		if !h.file.InBuild() {
			continue
		}
		build := h.file.Folder()
		isReport := failure.RoleOf(h.file.Name()) >= failure.TestJUnit
		found[i].lines = slices.DeleteFunc(h.lines, func(copied *hit) bool {
			original := first[key{build, copied.message}]
			if original == nil && isReport {
				original = quotedIn(copied.message, inLogs[build])
			}
			if original != nil {
				original.copies++
			}
			return original != nil
		})
		for _, kept := range found[i].lines {
			first[key{build, kept.message}] = kept
		}
		inLogs[build] = append(inLogs[build], found[i].lines...)
	}
}

var unescapeJSON = strings.NewReplacer(`\"`, `"`, `\\`, `\`, `\t`, "\t", `\u003c`, "<", `\u003e`, ">", `\u0026`, "&")

// quotedIn returns the first of some hits whose message a line of XML or JSON holds, or nil.
func quotedIn(line string, candidates []*hit) *hit {
	const enough, compared = 20, 500 // bytes of a message, and candidates
	inXML, inJSON := html.UnescapeString(line), unescapeJSON.Replace(line)
	for _, h := range list.First(candidates, compared) {
		if len(h.message) >= enough && (strings.Contains(inXML, h.message) || strings.Contains(inJSON, h.message)) {
			return h
		}
	}
	return nil
}

// group returns a file's hits. The first line of each shape comes before any other, and in a
// log the hits are taken from both ends, since its last lines are as likely to matter as its first.
func (h hits) group() fit.Group {
	byShape := map[string][]*hit{}
	var shapes []string
	for _, found := range h.lines {
		shape := logs.Shape(found.message)
		if byShape[shape] == nil {
			shapes = append(shapes, shape)
		}
		byShape[shape] = append(byShape[shape], found)
	}
	var firsts, others []fit.Item
	for i := range shapes {
		shape := shapes[i/2]
		if i%2 == 1 {
			shape = shapes[len(shapes)-1-i/2]
		}
		variants := byShape[shape]
		if last := len(variants) - 1; len(variants) > maxVariants {
			for _, hidden := range variants[1:last] {
				variants[0].alike += hidden.count
			}
			variants = []*hit{variants[0], variants[last]}
		}
		firsts = append(firsts, variants[0].item(h.file))
		for _, variant := range variants[1:] {
			others = append(others, variant.item(h.file))
		}
	}
	return fit.Group{Name: h.file.Path, Items: append(firsts, others...)}
}

func (h *hit) item(f tree.File) fit.Item {
	var notes []string
	if h.count > 1 {
		notes = append(notes, fmt.Sprintf("%d times, last at line %d", h.count, h.lastNumber))
	}
	if h.alike > 0 {
		notes = append(notes, fmt.Sprintf("%d more like it are left out", h.alike))
	}
	if h.copies > 0 {
		notes = append(notes, "also in "+prose.Count(h.copies, "other file"))
	}
	line := fmt.Sprintf("%s:%d: %s", f.Path, h.number, h.text)
	if len(notes) > 0 {
		line += "  (" + strings.Join(notes, "; ") + ")"
	}
	return fit.Item{Position: h.number, Text: strings.Join(slices.Concat(h.before, []string{line}, h.after), "\n")}
}
