// Package fit makes plain text fit a budget of bytes, and says what it left out.
package fit

import (
	"fmt"
	"slices"
	"strings"
)

// A Group is the lines of an answer that belong together, such as the hits in one file.
type Group struct {
	Heading string
	// Items are the most telling first. They are printed in the order of their positions.
	Items []Item
	// Omitted counts the items that were left out beforehand.
	Omitted int
	// Favoured gives it a larger share of the budget.
	Favoured bool
	// Name is what a note calls it, if none of it fits.
	Name string
}

// An Item is one or more lines of an answer, without the last line feed.
type Item struct {
	Position int
	Text     string
}

// Share writes groups within a budget. They take turns at it, so that a long one
// does not crowd out the others. advice says how to get what is left out.
func Share(groups []Group, budget int, advice string) string {
	const (
		favouredTurn = 4 // Items
		noteSize     = len("  … 1000 more\n")
		footerSize   = 400
	)
	budget -= footerSize
	taken := make([]int, len(groups))
	for progress := true; progress; {
		progress = false
		for i, g := range groups {
			turn := 1
			if g.Favoured {
				turn = favouredTurn
			}
			for _, next := range g.Items[taken[i]:min(len(g.Items), taken[i]+turn)] {
				size := len(next.Text) + 1
				if taken[i] == 0 {
					size += len(g.Heading) + noteSize
				}
				if size > budget {
					break
				}
				budget -= size
				taken[i]++
				progress = true
			}
		}
	}

	var lines, unseen []string
	isWhole := true
	for i, g := range groups {
		left := len(g.Items) - taken[i] + g.Omitted
		isWhole = isWhole && left == 0
		if taken[i] == 0 {
			if left > 0 {
				unseen = append(unseen, g.Name)
			}
			continue
		}
		if g.Heading != "" {
			lines = append(lines, g.Heading)
		}
		for _, shown := range slices.SortedStableFunc(slices.Values(g.Items[:taken[i]]), func(a, b Item) int { return a.Position - b.Position }) {
			lines = append(lines, shown.Text)
		}
		if left > 0 {
			lines = append(lines, fmt.Sprintf("  … %d more", left))
		}
	}
	if len(unseen) > 0 {
		lines = append(lines, "No room for "+FirstOf(unseen)+".")
	}
	if !isWhole {
		lines = append(lines, advice)
	}
	return Lines(lines)
}

// FirstOf names the first of some things, and counts the rest.
func FirstOf(names []string) string {
	if len(names) == 1 {
		return names[0]
	}
	return fmt.Sprintf("%s and %d more", names[0], len(names)-1)
}

// Lines returns lines with a line feed after each.
func Lines(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return strings.Join(lines, "\n") + "\n"
}

// Excerpt returns about size bytes of a line, around an offset. It cuts between words, so that no
// version or duration is cut short, unless a word is too long to be either.
func Excerpt(line string, at, size int) string {
	const longestWord = 160
	if len(line) <= size {
		return line
	}
	start := max(0, min(at-size/3, len(line)-size))
	end := start + size
	isBreak := func(i int) bool { return strings.IndexByte(" \t,\"", line[i]) >= 0 }
	for limit := start - longestWord; start > 0 && start > limit && !isBreak(start-1); {
		start--
	}
	for limit := end + longestWord; end < len(line) && end < limit && !isBreak(end); {
		end++
	}
	text := strings.ToValidUTF8(line[start:end], "")
	if start > 0 {
		text = "…" + text
	}
	if end < len(line) {
		text += "…"
	}
	return text
}
