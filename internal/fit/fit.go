// Package fit makes plain text fit a budget of bytes, and says what it left out.
package fit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/list"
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

// InOrder returns a group whose texts are printed, and given room, in the order in which they stand.
func InOrder(texts []string) (g Group) {
	for i, text := range texts {
		g.Items = append(g.Items, Item{Position: i, Text: text})
	}
	return g
}

// First returns the group with all but its first n items omitted.
func (g Group) First(n int) Group {
	g.Omitted += max(0, len(g.Items)-n)
	g.Items = list.First(g.Items, n)
	return g
}

// An Item is one or more lines of an answer, without the last line feed.
type Item struct {
	Position int
	Text     string
	// Context is the lines around it, the nearest first. One that several items share is printed once.
	Context []Item
}

// Share writes groups within a budget. They take turns at it, so that a long one
// does not crowd out the others. advice says how to get what is left out.
func Share(groups []Group, budget int, advice string) string {
	const footerSize = 400
	budget -= footerSize
	shares := list.Map(groups, func(g Group) *share { return &share{Group: g, context: map[int]Item{}} })
	for before := budget + 1; budget < before; {
		before = budget
		for _, s := range shares {
			budget = s.takeTurn(budget)
		}
	}

	var lines, unseen []string
	isWhole := true
	for _, s := range shares {
		isWhole = isWhole && s.left() == 0 && !s.lacksContext
		if s.taken > 0 {
			lines = append(lines, s.lines()...)
		} else if s.left() > 0 {
			unseen = append(unseen, s.Name)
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

// A share is the part of a group that there is room for.
type share struct {
	Group
	taken        int          // of the items
	context      map[int]Item // by position
	lacksContext bool
}

func (s *share) left() int { return len(s.Items) - s.taken + s.Omitted }

// takeTurn takes the group's next items that fit, and returns what is left of the budget.
func (s *share) takeTurn(budget int) int {
	const (
		favouredTurn = 4 // items
		noteSize     = len("  … 1000 more\n")
	)
	turn := 1
	if s.Favoured {
		turn = favouredTurn
	}
	for _, next := range list.First(s.Items[s.taken:], turn) {
		size := len(next.Text) + 1
		if s.taken == 0 {
			size += len(s.Heading) + noteSize
		}
		if size > budget {
			break
		}
		s.taken++
		budget = s.takeContext(next, budget-size)
	}
	return budget
}

func (s *share) takeContext(of Item, budget int) int {
	for _, line := range of.Context {
		if _, isTaken := s.context[line.Position]; isTaken {
			continue
		}
		if len(line.Text) >= budget {
			s.lacksContext = true
			break
		}
		s.context[line.Position] = line
		budget -= len(line.Text) + 1
	}
	return budget
}

func (s *share) lines() []string {
	for _, item := range s.Items[:s.taken] {
		delete(s.context, item.Position)
	}
	items := slices.AppendSeq(slices.Clone(s.Items[:s.taken]), maps.Values(s.context))
	slices.SortStableFunc(items, func(a, b Item) int { return a.Position - b.Position })
	lines := list.Map(items, func(item Item) string { return item.Text })
	if s.Heading != "" {
		lines = slices.Insert(lines, 0, s.Heading)
	}
	if s.left() > 0 {
		lines = append(lines, fmt.Sprintf("  … %d more", s.left()))
	}
	return lines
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
