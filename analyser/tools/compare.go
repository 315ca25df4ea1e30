package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/analyser/tree"
	"github.com/ci-analyser/ci-analyser/internal/fit"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
	"github.com/ci-analyser/ci-analyser/internal/prose"
)

const (
	// comparedPasses is how many recent passes tell what is usual.
	comparedPasses = 3
	// maxCompared bounds the files that are compared of each build.
	maxCompared = 200
	// maxQuoted bounds the lines of one kind that are quoted from one file.
	maxQuoted = 300
	// briefLines bounds them when no path is given. The failing step may show four times as many new lines.
	briefLines = 6
)

// compared is a build set beside its recent passes.
type compared struct {
	subject tree.Run
	passes  []tree.Run
	// consoleEnd is the step at which the console log is left, or "".
	consoleEnd string
	files      []differences
	// absent are the last pass's files that the build lacks.
	absent []string
	gaps   []string
}

// errNothingToCompare ends a sentence that says why.
var errNothingToCompare = errors.New("there is nothing to compare with; use `grep` and `show` on the build")

// compareFiles compares the files at a path in build/ or, if that is "", the logs up to the failing step.
func compareFiles(ctx context.Context, t *tree.Tree, where string) (compared, error) {
	c, err := chooseFiles(ctx, t, where)
	if err != nil {
		return compared{}, err
	}
	runs := append([]tree.Run{c.subject}, c.passes...)
	outlines, gaps := make([][]*outline, len(runs)), make([][]string, len(runs))
	var group errgroup.Group
	for i, run := range runs {
		group.Go(func() (err error) {
			outlines[i], gaps[i], err = c.outline(ctx, t, run)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return compared{}, err
	}
	c.gaps = slices.Concat(gaps...)
	for _, o := range slices.Concat(outlines...) {
		if o.isCut {
			c.gaps = append(c.gaps, fmt.Sprintf("%s past its first %d different lines", o.file.Path, maxShapes))
		}
	}
	for _, o := range outlines[1] {
		if counterpart(o, outlines[0]) == nil {
			c.absent = append(c.absent, o.file.Path)
		}
	}
	c.files = comparison{outlines[0], outlines[1:]}.differences()
	return c, nil
}

// outline reads the files of the build or of a pass.
func (c compared) outline(ctx context.Context, t *tree.Tree, run tree.Run) (outlines []*outline, gaps []string, err error) {
	sortByRank(run.Files, c.subject.FailedStep)
	outlines, gaps, err = tree.Read(ctx, t, list.First(run.Files, maxCompared), func(f tree.File, pages tree.Pages) *outline {
		if failure.RoleOf(f.Name()) == failure.ConsoleLog {
			return outlineOf(f, pages, c.consoleEnd)
		}
		return outlineOf(f, pages, "")
	})
	if len(run.Files) > maxCompared {
		gaps = append(gaps, fmt.Sprintf("all but %d of the %d files in %s; give a narrower path", maxCompared, len(run.Files), run.Path))
	}
	return outlines, gaps, err
}

// chooseFiles returns the build and its passes, each with only the files to compare. A pass without any is left out.
func chooseFiles(ctx context.Context, t *tree.Tree, where string) (c compared, err error) {
	passes, err := t.Passes(ctx, comparedPasses)
	if err != nil || len(passes) == 0 {
		return c, cmp.Or(err, fmt.Errorf("no earlier build is known to have passed, so %w", errNothingToCompare))
	}
	if c.subject, err = t.Subject(ctx); err != nil {
		return c, err
	}
	isCompared := func(f tree.File) bool { return where == "" && isLogUpTo(f, c.subject) }
	if where == "" {
		c.subject.Files = list.Where(c.subject.Files, isCompared)
		// From the failing step on, the console log only copies that step's own log, and says that it failed.
		if slices.ContainsFunc(c.subject.Files, func(f tree.File) bool {
			return f.Step() == c.subject.FailedStep && failure.RoleOf(f.Name()) == failure.StepLog
		}) {
			c.consoleEnd = c.subject.FailedStep
		}
	} else if c.subject.Files, err = t.Find(ctx, where); err != nil {
		return c, err
	}
	names := map[string]bool{}
	for _, name := range slices.Concat(list.Map(c.subject.Files, pairingNames)...) {
		names[name] = true
	}
	hasCounterpart := func(f tree.File) bool {
		return slices.ContainsFunc(pairingNames(f), func(name string) bool { return names[name] })
	}
	for _, pass := range passes {
		pass.Files = list.Where(pass.Files, func(f tree.File) bool { return f.Size != 0 && (isCompared(f) || hasCounterpart(f)) })
		if len(pass.Files) > 0 {
			c.passes = append(c.passes, pass)
		}
	}
	switch {
	case len(c.passes) > 0:
		return c, nil
	case where == "":
		return c, fmt.Errorf("the recent passes left no logs, so %w", errNothingToCompare)
	}
	return c, fmt.Errorf("the recent passes left no file like %s, so %w", where, errNothingToCompare)
}

// isLogUpTo reports whether a file is the console log, any log of the failing step, or the log of a step before it.
func isLogUpTo(f tree.File, subject tree.Run) bool {
	position := func(name string) int {
		return slices.IndexFunc(subject.Steps, func(s failure.Step) bool { return s.Name == name })
	}
	role := failure.RoleOf(f.Name())
	switch {
	case f.Step() == subject.FailedStep:
		return role.IsLog() && role != failure.OperatorLog || role == failure.Ignored && lex.ContainsAny(path.Base(f.Path), ".log", ".txt") && !f.IsArchive()
	case role == failure.StepLog:
		return subject.FailedStep == "" || position(f.Step()) >= 0 && position(f.Step()) < position(subject.FailedStep) || f.Step() == ""
	}
	return role == failure.ConsoleLog
}

func compare(ctx context.Context, t *tree.Tree, args Arguments, budget int) (string, error) {
	where := tree.Clean(args.Path)
	if where == "build" {
		where = ""
	}
	if where != "" && !strings.HasPrefix(where, "build/") {
		return "", errors.New("compare takes a path in build/, and finds its counterpart in pass/ itself")
	}
	c, err := compareFiles(ctx, t, where)
	if err != nil {
		return "", err
	}
	slow := fit.Group{Heading: "Slow:", Name: "what was slow", Favoured: true, Items: c.slowSteps()}
	moved := fit.Group{Heading: "Versions that moved:", Name: "versions", Favoured: true}
	numbers := fit.Group{Heading: "Numbers that moved:", Name: "numbers"}
	var added, missing []fit.Group
	for _, d := range c.files {
		quoted, err := d.quote(ctx, t)
		if err != nil {
			return "", err
		}
		slow.Items = append(slow.Items, d.slowItems(quoted)...)
		moved.Items = append(moved.Items, d.movedItems(quoted, len(moved.Items))...)
		numbers.Items = append(numbers.Items, d.numberItems(quoted, len(numbers.Items))...)
		newLines, lacked := d.addedGroup(quoted), d.missingGroups(quoted)
		newLines.Favoured = d.file.Step() == c.subject.FailedStep
		if where == "" {
			newLines = inBrief(newLines, func(number int) bool { return t.IsNoise(quoted.build[number]) })
			lacked = list.Map(lacked, func(g fit.Group) fit.Group { return g.First(briefLines) })
		}
		added = append(added, newLines)
		missing = append(missing, lacked...)
	}
	if where == "" {
		numbers = numbers.First(briefLines)
	}
	slices.SortStableFunc(slow.Items, func(a, b fit.Item) int { return a.Position - b.Position })

	heading := c.heading()
	footer := notRead(c.gaps)
	if len(c.absent) > 0 {
		footer = "The build has no file like " + fit.FirstOf(c.absent) + ".\n" + footer
	}
	text := fit.Share(slices.Concat([]fit.Group{slow, moved}, added, []fit.Group{numbers}, missing), budget-len(heading)-len(footer), "Compare one file for more of it.")
	return heading + cmp.Or(text, fmt.Sprintf("Nothing differs, in %s.\n", prose.Count(len(c.files), "file"))) + footer, nil
}

// heading names the passes, and the steps that failed in the last one, since those may have left something behind.
func (c compared) heading() string {
	heading := fmt.Sprintf("build/ against %s/ (%s)", c.passes[0].Path, c.passes[0].About)
	if older := len(c.passes) - 1; older > 0 {
		heading += fmt.Sprintf(" and %d before it", older)
	}
	heading += ". Times, ids and numbers that always vary are ignored.\n"
	failed := list.Where(c.passes[0].Steps, func(s failure.Step) bool { return s.Result == failure.StepFailed && s.Phase != "" })
	if len(failed) > 0 {
		heading += "Steps that failed in it are " + prose.List(list.Map(failed, func(s failure.Step) string { return s.Name })) + ".\n"
	}
	return heading
}

// slowSteps returns a line for each step that took far longer than in any of the passes.
func (c compared) slowSteps() []fit.Item {
	took := func(run tree.Run, name string) time.Duration {
		for _, step := range run.Steps {
			if step.Name == name && !step.Started.IsZero() && !step.Finished.IsZero() {
				return step.Finished.Sub(step.Started).Round(time.Second)
			}
		}
		return 0
	}
	var items []fit.Item
	for _, step := range c.subject.Steps {
		s := slowLine{timing: timing{took: took(c.subject, step.Name)}}
		for _, pass := range c.passes {
			s.usual = max(s.usual, took(pass, step.Name))
		}
		isWholeTest := slices.ContainsFunc(c.subject.Steps, func(part failure.Step) bool {
			return part.Phase != "" && step.Phase == "" && strings.HasPrefix(part.Name, step.Name+"-")
		})
		// A step is the sum of many things, so it varies less than a line does.
		if !isWholeTest && isFarLonger(s.took*3/2, s.usual) && s.excess() >= 2*time.Minute {
			items = append(items, fit.Item{Position: math.MinInt32, Text: fmt.Sprintf("  step %s took %s, and at most %s in the passes", step.Name, s.took, s.usual)})
		}
	}
	return items
}
