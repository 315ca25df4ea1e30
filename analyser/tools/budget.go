package tools

import (
	"fmt"
	"slices"
	"strings"
)

// A group is the lines of an answer that belong together, such as the hits in one file.
type group struct {
	heading string
	// items are the most telling first. They are printed in the order of their positions.
	items []item
	// omitted counts the items that were left out beforehand.
	omitted int
	// favoured gives it a larger share of the budget.
	favoured bool
	// name is what a note calls it, if none of it fits.
	name string
}

// An item is one or more lines of an answer, without the last line feed.
type item struct {
	position int
	text     string
}

// share writes groups within a budget. They take turns at it, so that a long one
// does not crowd out the others. advice says how to get what is left out.
func share(groups []group, budget int, advice string) string {
	const (
		favouredTurn = 4 // items
		noteSize     = len("  … 1000 more\n")
		footerSize   = 400
	)
	budget -= footerSize
	taken := make([]int, len(groups))
	for progress := true; progress; {
		progress = false
		for i, g := range groups {
			turn := 1
			if g.favoured {
				turn = favouredTurn
			}
			for _, next := range g.items[taken[i]:min(len(g.items), taken[i]+turn)] {
				size := len(next.text) + 1
				if taken[i] == 0 {
					size += len(g.heading) + noteSize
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
		left := len(g.items) - taken[i] + g.omitted
		isWhole = isWhole && left == 0
		if taken[i] == 0 {
			if left > 0 {
				unseen = append(unseen, g.name)
			}
			continue
		}
		if g.heading != "" {
			lines = append(lines, g.heading)
		}
		for _, shown := range slices.SortedStableFunc(slices.Values(g.items[:taken[i]]), func(a, b item) int { return a.position - b.position }) {
			lines = append(lines, shown.text)
		}
		if left > 0 {
			lines = append(lines, fmt.Sprintf("  … %d more", left))
		}
	}
	if len(unseen) > 0 {
		lines = append(lines, "No room for "+firstOf(unseen)+".")
	}
	if !isWhole {
		lines = append(lines, advice)
	}
	return joinLines(lines)
}

// firstOf names the first of some things, and counts the rest.
func firstOf(names []string) string {
	if len(names) == 1 {
		return names[0]
	}
	return fmt.Sprintf("%s and %d more", names[0], len(names)-1)
}

// notRead returns a line for each of the first few gaps.
func notRead(gaps []string) string {
	const shown = 3
	var lines []string
	for _, gap := range gaps[:min(len(gaps), shown)] {
		lines = append(lines, "Not read: "+excerpt(gap, 0, maxLine))
	}
	if len(gaps) > shown {
		lines = append(lines, fmt.Sprintf("Not read: %d more files", len(gaps)-shown))
	}
	return joinLines(lines)
}

func joinLines(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return strings.Join(lines, "\n") + "\n"
}

// maxLine is about how many bytes are shown of a line.
const maxLine = 400

// excerpt returns about size bytes of a line, around an offset. It cuts between words, so that no
// version or duration is cut short, unless a word is too long to be either.
func excerpt(line string, at, size int) string {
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
