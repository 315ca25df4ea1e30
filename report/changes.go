package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/prose"
)

const (
	maxTitle = 120

	maxMoves         = 6  // of one change, in a report
	maxListedCommits = 50 // of one bump
)

// Changes lists the pins that landed, and the commits inside them.
func Changes(changes []gitops.Change, bumps map[gitops.PinChange]suspect.Bump, origin analyser.Origin) Document {
	d := Document{title: "Changed versions"}
	var items bullets
	for _, c := range changes {
		entry := item{Line: changeLine(origin, c.Commit)}
		shown := map[string]bool{} // two images may be built from one range
		for _, move := range groupByMove(c.Pins) {
			entry.Below = append(entry.Below, moveDiff(move))
			if bump := bumps[move[0]]; !shown[bumpKey(bump)] {
				shown[bumpKey(bump)] = true
				entry.Below = append(entry.Below, bumpBlocks(bump)...)
			}
		}
		for _, file := range c.Unreadable {
			entry.Below = append(entry.Below, unreadableLine(file))
		}
		if len(entry.Below) > 0 {
			items = append(items, entry)
		}
	}
	switch {
	case len(changes) == 0:
		d.add("", Say("The range holds no commit. In A..B, A must be the older."))
	case len(items) == 0:
		d.add("", Say("No image or other version changed in %s.", prose.Count(len(changes), "landed commit")))
	}
	d.add("", items.orNothing()...)
	return d
}

func unreadableLine(file gitops.Unreadable) Line {
	return Say("%s is unreadable, and may hold a changed version: %s", Code(file.File), Code(file.Reason))
}

// groupByMove groups the pins that took the same thing from and to the same values, in their order.
func groupByMove(pins []gitops.PinChange) [][]gitops.PinChange {
	var groups [][]gitops.PinChange
	index := map[[3]string]int{}
	for _, pin := range pins {
		key := [3]string{pinName(pin), pin.Before, pin.After}
		i, seen := index[key]
		if !seen {
			i = len(groups)
			index[key] = i
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], pin)
	}
	return groups
}

// pinName returns "chart vault" or the like, and "" for an image, whose value names it.
func pinName(pin gitops.PinChange) string {
	if pin.Kind == gitops.KindImage {
		return ""
	}
	return strings.TrimSpace(string(pin.Kind) + " " + pin.Component)
}

// moveDiff shows where one move was made, and its old and new value.
func moveDiff(move []gitops.PinChange) block {
	var text strings.Builder
	for _, pin := range move {
		text.WriteString(position(pin.File, pin.Line) + "\n")
	}
	pin := move[0]
	named := func(value, revision string) string {
		if revision != "" {
			value += " # " + revision
		}
		return strings.TrimSpace(pinName(pin) + " " + orDefault(value))
	}
	fmt.Fprintf(&text, "- %s\n+ %s", named(pin.Before, pin.BeforeRevision), named(pin.After, pin.AfterRevision))
	return verbatim{"diff", text.String()}
}

func orDefault(value string) string { return cmp.Or(value, "(the default)") }

// bumpKey is equal for bumps that have the same to say.
func bumpKey(b suspect.Bump) string {
	if b.Range == nil {
		return b.Note
	}
	return b.Range.Repository + " " + b.Range.Before + " " + b.Range.After
}

// bumpBlocks lists the commits inside a bump.
func bumpBlocks(b suspect.Bump) []block {
	var blocks []block
	if r := b.Range; r != nil && r.Repository == "" {
		blocks = append(blocks, Say("Its commits are private, and are withheld."))
	} else if r != nil {
		verb := "Brings"
		if r.Direction == gitops.Backward {
			verb = "Takes out"
		}
		var commits bullets
		for _, c := range list.First(b.Inside, maxListedCommits) {
			commits = append(commits, item{Line: Say("%s %s", Link(c.Name(), c.URL), quoted(c.Title, maxTitle))})
		}
		if older := r.Commits - len(commits); older > 0 {
			commits = append(commits, item{Line: Say("and %s", prose.Count(older, "older commit"))})
		}
		blocks = append(blocks, Say("%s %s of %s:", verb, Link(prose.Count(r.Commits, "commit"), r.URL), Code(r.Repository)))
		blocks = append(blocks, commits.orNothing()...)
	}
	if b.Note != "" {
		blocks = append(blocks, splitAtBackticks(b.Note))
	}
	return blocks
}

// pinValue shows a pin's value with its digest shortened. A patch gives it in full.
func pinValue(value string) Span { return Code(prose.ShortDigests(orDefault(value))) }

// namedValue is pinValue after the name of a pin that is no image.
func namedValue(pin gitops.PinChange, value string) Line {
	if pin.Kind == gitops.KindImage || pin.Component == "" {
		return Line{pinValue(value)}
	}
	return Say("%s %s %s", string(pin.Kind), Code(pin.Component), pinValue(value))
}

// pinMoves gives a line to each of the first few distinct moves of pins.
func pinMoves(pins []gitops.PinChange) []block {
	moves := groupByMove(pins)
	var blocks []block
	for _, move := range list.First(moves, maxMoves) {
		blocks = append(blocks, Say("%s → %s", namedValue(move[0], move[0].Before), pinValue(move[0].After)))
	}
	if more := len(moves) - maxMoves; more > 0 {
		blocks = append(blocks, Say("and %s", prose.Count(more, "other version")))
	}
	return blocks
}
