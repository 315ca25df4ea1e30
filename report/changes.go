package report

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/inert"
	"github.com/ci-analyser/ci-analyser/internal/prose"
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
		for _, image := range c.Pins {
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
		d.add("", Say("No image changed in %s.", prose.Count(len(changes), "landed commit")))
	}
	d.add("", items.orNothing()...)
	return d
}

func orNone(reference string) string { return cmp.Or(reference, "(the chart's default)") }

// change names a commit as people do.
func change(origin analyser.Origin, c gitops.Commit) Line {
	name := Link(c.Name(), origin.CommitLink(c.ID))
	name.Strong = true
	line := Say("%s %s by %s, landed %s", name, Code(inert.Line(c.Title, maxTitle)), Code(inert.Line(c.Author, maxTitle)), c.Landed.UTC().Format("2 Jan 2006 15:04 UTC"))
	if c.PullRequest != 0 {
		line = Say("%s as %s", line, gitops.Short(c.ID))
	}
	return line
}

var digest = regexp.MustCompile(`(sha\d+:[0-9a-f]{12})[0-9a-f]+`)

// image shortens a reference's digest, which a patch gives in full.
func image(reference string) Span { return Code(digest.ReplaceAllString(orNone(reference), "$1…")) }

func imageChanges(images []gitops.PinChange) []block {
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
		note("The change's other edits stay, in %s.", Code(prose.List(r.LeftBehind)))
	}
	for _, i := range r.Elsewhere[:min(len(r.Elsewhere), maxSuspects)] {
		note("%s also stands at %s, which is left as it is.", image(i.Reference), Code(position(i.File, i.Line)))
	}
	for _, reference := range r.Mutable {
		note("%s is a tag that can move, so it may no longer be the image that passed.", image(reference))
	}
	if len(r.Updaters) > 0 {
		note("%s is likely to make the change again, unless the image is pinned there.", prose.List(r.Updaters))
	}
	return items
}
