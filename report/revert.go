package report

import (
	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/prose"
)

// maxCaveats is how many caveats of each kind are listed.
const maxCaveats = 30

// Commit shows a commit's message and patch.
func Commit(message, patch string) Document {
	var d Document
	d.add("Commit", verbatim{"", message}, verbatim{"diff", patch})
	return d
}

// Revert shows a patch with its caveats.
func Revert(r gitops.Revert) Document {
	d := Document{title: "Revert"}
	d.add("", verbatim{"diff", r.MaskedPatch})
	return d.Then(Caveats(r))
}

// Caveats tells what the reviewer of a revert should know. It may be empty.
func Caveats(r gitops.Revert) Document {
	var d Document
	d.add("", caveats(r).orNothing()...)
	return d
}

func caveats(r gitops.Revert) bullets {
	var items bullets
	note := func(format string, args ...any) { items = append(items, item{Line: Say(format, args...)}) }
	if !r.MovesOnlyImages() {
		note("This goes back on more than images. A database or a CRD may not survive the downgrade.")
	}
	for _, s := range list.First(r.Skipped, maxCaveats) {
		if s.Now == "" {
			note("Skipped %s in %s: %s.", namedValue(s.PinChange, s.After), Code(s.File), s.Reason)
		} else {
			note("Skipped %s in %s: %s, now %s.", namedValue(s.PinChange, s.After), Code(s.File), s.Reason, pinValue(s.Now))
		}
	}
	if len(r.LeftBehind) > 0 {
		note("The change's other edits stay, in %s.", Code(prose.List(r.LeftBehind)))
	}
	for _, file := range list.First(r.Unreadable, maxCaveats) {
		items = append(items, item{Line: unreadableLine(file)})
	}
	for _, other := range list.First(r.Elsewhere, maxCaveats) {
		note("%s also stands at %s, which is left as it is.", pinValue(other.Reference), Code(position(other.File, other.Line)))
	}
	for _, reference := range r.Mutable {
		note("%s is a tag that can move, so it may no longer be the image that passed.", pinValue(reference))
	}
	if len(r.Updaters) > 0 {
		note("%s is likely to make the change again, unless it is told to skip this version.", prose.List(r.Updaters))
	}
	return items
}

func revertPatch(a *analyser.Analysis) []block {
	if a.Revert == nil {
		return nil
	}
	return append([]block{verbatim{"diff", a.Revert.MaskedPatch}}, caveats(*a.Revert).orNothing()...)
}
