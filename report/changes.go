package report

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/inert"
)

const (
	// Suspects past the first few get a line each, and those past maxSuspects a count.
	detailedSuspects = 4
	maxSuspects      = 30
	maxImages        = 6
	maxTitle         = 120
)

// Changes lists the image changes that landed.
func Changes(changes []gitops.Change, origin analyser.Origin) Document {
	d := Document{title: "Image changes"}
	var items list
	for _, c := range changes {
		entry := item{Line: change(origin, c.Commit)}
		for _, image := range c.Images {
			entry.Below = append(entry.Below, verbatim{"diff", fmt.Sprintf("%s\n- %s\n+ %s", position(image.File, image.Line), orNone(image.Before), orNone(image.After))})
		}
		for _, u := range c.Unreadable {
			entry.Below = append(entry.Below, Say("%s could not be analysed: %s", Code(u.File), Code(u.Reason)))
		}
		if len(entry.Below) > 0 {
			items = append(items, entry)
		}
	}
	if len(items) == 0 {
		d.add("", Say("No image changed in %s.", verdict.Count(len(changes), "landed commit")))
	}
	d.add("", items.orNothing()...)
	return d
}

func orNone(reference string) string { return cmp.Or(reference, "(the chart's default)") }

// change names a commit as people do.
func change(origin analyser.Origin, c gitops.Commit) Line {
	name := Link(verdict.Name(c), origin.CommitLink(c.ID))
	name.Strong = true
	line := Say("%s %s by %s, landed %s", name, Code(inert.Line(c.Title, maxTitle)), Code(inert.Line(c.Author, maxTitle)), c.Landed.UTC().Format("2 Jan 2006 15:04 UTC"))
	if c.PullRequest != 0 {
		line = Say("%s as %s", line, verdict.Short(c.ID))
	}
	return line
}

var digest = regexp.MustCompile(`(sha\d+:[0-9a-f]{12})[0-9a-f]+`)

// image shortens a reference's digest, which a patch gives in full.
func image(reference string) Span { return Code(digest.ReplaceAllString(orNone(reference), "$1…")) }

func imageChanges(images []gitops.ImageChange) []block {
	var blocks []block
	var shown []string
	for _, i := range images {
		line := Say("%s → %s", image(i.Before), image(i.After))
		if !slices.Contains(shown, line.String()) && len(shown) < maxImages {
			blocks, shown = append(blocks, line), append(shown, line.String())
		}
	}
	return blocks
}

var linkNames = map[verdict.Link]string{verdict.Strong: "strong link", verdict.Weak: "weak link", verdict.Unlinked: "no link"}

func suspects(a *analyser.Analysis, suspects []verdict.Suspect) []block {
	var items list
	quoted := map[verdict.Quote]bool{}
	for i, s := range suspects[:min(len(suspects), maxSuspects)] {
		entry := item{Line: Say("%s (%s)", change(a.Repository, s.Commit), linkNames[s.Link])}
		if i < detailedSuspects {
			entry.Below = append(contents(s), evidence(a, s, quoted)...)
		}
		items = append(items, entry)
	}
	if more := len(suspects) - maxSuspects; more > 0 {
		items = append(items, item{Line: Say("and %s, listed in the JSON", verdict.Count(more, "more change"))})
	}
	return items.orNothing()
}

// contents tells what a suspect changed.
func contents(s verdict.Suspect) []block {
	var blocks []block
	if n := len(s.Commits); n > 1 {
		blocks = append(blocks, Say("It is the last of %s changes to the same image, from %s on.", n, verdict.Short(s.Commits[0])))
	}
	if len(s.Images) == 0 {
		return append(blocks, Say("No image changed. It edits %s.", Code(verdict.List(s.Files))))
	}
	return append(blocks, imageChanges(s.Images)...)
}

// evidence sets the log's line beside the diff's, and then what speaks against.
// A line that has been quoted already is only pointed to.
func evidence(a *analyser.Analysis, s verdict.Suspect, quoted map[verdict.Quote]bool) []block {
	var items list
	for _, r := range s.For {
		diff := Link(position(r.Diff.Path, r.Diff.Line), a.Repository.CommitLink(s.ID))
		log := excerpt{Source: source(a, r.Log.Path, r.Log.Line), Text: r.Log.Text}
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

func cleared(a *analyser.Analysis) []block {
	var items list
	for _, c := range a.Cleared[:min(len(a.Cleared), maxSuspects)] {
		why := Say("%s (%s)", c.Reason, Link(c.By.ID, c.By.URL))
		items = append(items, item{Tone: good, Line: change(a.Repository, c.Commit), Below: append(imageChanges(c.Images), why)})
	}
	return items.orNothing()
}

func revert(a *analyser.Analysis) []block {
	if a.Revert == nil {
		return nil
	}
	return append([]block{verbatim{"diff", a.Patch}}, caveats(*a.Revert).orNothing()...)
}

// Commit shows a commit's message and patch.
func Commit(message, patch string) Document {
	var d Document
	d.add("Commit", verbatim{"", message}, verbatim{"diff", patch})
	return d
}

// Titled shows a pull request's title above its description.
func Titled(title string, body Document) Document {
	return Note(Line{strong("Pull request: " + title)}).Then(body)
}

// Revert shows a patch with its caveats.
func Revert(r gitops.Revert) Document {
	d := Document{title: "Revert"}
	d.add("", verbatim{"diff", r.Patch})
	return d.Then(Caveats(r))
}

// Caveats tells what the reviewer of a revert should know. It may be empty.
func Caveats(r gitops.Revert) Document {
	var d Document
	d.add("", caveats(r).orNothing()...)
	return d
}

func caveats(r gitops.Revert) list {
	var items list
	note := func(format string, args ...any) { items = append(items, item{Line: Say(format, args...)}) }
	for _, s := range r.Skipped[:min(len(r.Skipped), maxSuspects)] {
		if s.Now == "" {
			note("Skipped %s in %s: %s.", image(s.After), Code(s.File), s.Reason)
		} else {
			note("Skipped %s in %s: %s, now %s.", image(s.After), Code(s.File), s.Reason, image(s.Now))
		}
	}
	if len(r.LeftBehind) > 0 {
		note("The change's other edits stay, in %s.", Code(verdict.List(r.LeftBehind)))
	}
	for _, i := range r.Elsewhere[:min(len(r.Elsewhere), maxSuspects)] {
		note("%s also stands at %s, which is left as it is.", image(i.Reference), Code(position(i.File, i.Line)))
	}
	for _, reference := range r.Mutable {
		note("%s is a tag that can move, so it may no longer be the image that passed.", image(reference))
	}
	if len(r.Updaters) > 0 {
		note("%s is likely to make the change again, unless the image is pinned there.", verdict.List(r.Updaters))
	}
	return items
}
