package report

import (
	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/prose"
)

var linkNames = map[verdict.Link]string{verdict.Strong: "strong link", verdict.Weak: "weak link", verdict.Unlinked: "no link"}

func suspects(a *analyser.Analysis, suspects []verdict.Suspect) []block {
	var items list
	quoted := map[verdict.Quote]bool{}
	for i, s := range suspects[:min(len(suspects), maxSuspects)] {
		entry := item{Line: Say("%s (%s)", changeLine(a.Repository, s.Commit()), linkNames[s.Link])}
		if i < detailedSuspects {
			entry.Below = append(contents(s), evidence(a, s, quoted)...)
		}
		items = append(items, entry)
	}
	if more := len(suspects) - maxSuspects; more > 0 {
		items = append(items, item{Line: Say("and %s, listed in the JSON", prose.Count(more, "more change"))})
	}
	return items.orNothing()
}

// contents tells what a suspect changed.
func contents(s verdict.Suspect) []block {
	var blocks []block
	if n := len(s.Commits); n > 1 {
		blocks = append(blocks, Say("It is the last of %s changes to the same image, from %s on.", n, gitops.Short(s.Commits[0])))
	}
	if len(s.Pins) == 0 {
		return append(blocks, Say("No image changed. It edits %s.", Code(prose.List(s.Files))))
	}
	return append(blocks, imageChanges(s.Pins)...)
}

// evidence sets the log's line beside the diff's, and then what speaks against.
// A line that has been quoted already is only pointed to.
func evidence(a *analyser.Analysis, s verdict.Suspect, quoted map[verdict.Quote]bool) []block {
	var items list
	for _, r := range s.For {
		diff := Link(position(r.Diff.Path, r.Diff.Line), a.Repository.CommitLink(s.ID))
		log := excerpt{Source: fileLink(a, r.Log.Path, r.Log.Line), Text: r.Log.Text}
		if quoted[r.Log] {
			log = excerpt{Source: Say("%s, as above", log.Source)}
		}
		quoted[r.Log] = true
		items = append(items, item{Line: Say("%s %s", strong("For:"), r.Text), Below: []block{
			log,
			excerpt{Source: Line{diff}, Text: digest.ReplaceAllString(r.Diff.Text, "$1…")},
		}})
	}
	for _, against := range s.Against {
		items = append(items, item{Line: Say("%s %s", strong("Against:"), against)})
	}
	return items.orNothing()
}

func clearedChanges(a *analyser.Analysis) []block {
	var items list
	for _, c := range a.Cleared[:min(len(a.Cleared), maxSuspects)] {
		why := Say("%s (%s)", c.Reason, Link(c.By.ID, c.By.URL))
		items = append(items, item{Tone: good, Line: changeLine(a.Repository, c.Commit), Below: append(imageChanges(c.Pins), why)})
	}
	return items.orNothing()
}

func revertPatch(a *analyser.Analysis) []block {
	if a.Revert == nil {
		return nil
	}
	return append([]block{verbatim{"diff", a.Patch}}, caveats(*a.Revert).orNothing()...)
}

// changeLine names a landed change with its title, its author and when it landed.
func changeLine(origin analyser.Origin, c gitops.Commit) Line {
	name := changeLink(origin, c)
	name.Strong = true
	line := Say("%s %s by %s, landed %s", name, quoted(c.Title, maxTitle), quoted(c.Author, maxTitle), c.Landed.UTC().Format("2 Jan 2006 15:04 UTC"))
	if c.PullRequest != 0 {
		line = Say("%s as %s", line, commitLink(origin, c.ID))
	}
	return line
}
