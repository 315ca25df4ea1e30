package dialect

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

// padding is the gap that kubectl leaves after a full cell. A wider one may hide blank cells.
const padding = 3

// A cell is a piece of a row, and the columns of characters from which and up to which it reaches.
type cell struct {
	text       string
	start, end int
}

// isStatus reports whether c is a status, alone or as in "Available: False".
func (c cell) isStatus() bool {
	_, stated, _ := strings.Cut(c.text, ": ")
	return statusOf(c.text) != "" || statusOf(stated) != ""
}

// blankOut replaces tabs, and the branches of clusterctl's tree.
var blankOut = strings.NewReplacer("\t", "  ", "│", " ", "├", " ", "└", " ", "─", " ")

func hasBars(text string) bool {
	return strings.Count(text, "|") >= 2 && (strings.HasPrefix(lex.SkipSpace(text), "|") || strings.Contains(text, " | "))
}

// splitRow splits a line at its bars or else at its gaps. If it has kept its
// spacing, a gap is two spaces or more; otherwise each word is a cell.
func splitRow(text string, isSpaced bool) (cells []cell) {
	if hasBars(text) {
		for part := range strings.SplitSeq(strings.TrimPrefix(lex.SkipSpace(text), "|"), "|") {
			cells = append(cells, cell{text: strings.Trim(part, " \t*`")})
		}
		return cells
	}
	gap := " "
	if isSpaced {
		gap = "  "
	}
	end := 0
	for text = blankOut.Replace(text); lex.SkipSpace(text) != ""; {
		trimmed := lex.SkipSpace(text)
		part, _, _ := strings.Cut(trimmed, gap)
		start := end + len(text) - len(trimmed)
		end = start + utf8.RuneCountInString(part)
		cells, text = append(cells, cell{part, start, end}), trimmed[len(part):]
	}
	return cells
}

// valuesIn returns what a row has under each column, or nothing if it is no row of this table.
func (h header) valuesIn(text string) []string {
	if h.hasBars != hasBars(text) || !hasStatus(text) && !lex.ContainsAny(text, "true", "false") {
		return nil
	}
	values := make([]string, len(h.columns))
	cells := splitRow(text, true)
	if h.hasBars {
		for i, c := range list.First(cells, len(values)) {
			values[i] = c.text
		}
		return values
	}
	if hasLostSpacing := !slices.ContainsFunc(cells[1:], cell.isStatus); hasLostSpacing {
		cells = splitRow(text, false)
		// With no columns to go by, one status among words is more likely prose.
		others := slices.DeleteFunc(slices.Clone(cells), cell.isStatus)
		if len(cells)-len(others) < min(2, h.types) {
			return nil
		}
	}
	// A long value pushes the rest of its row to the right of the header, by drift.
	at, drift := 0, cells[0].start-h.columns[0].start
	if strings.ContainsAny(text, "├└") {
		drift = 0
	}
	values[0] = cells[0].text
	for i, c := range cells[1:] {
		if at < len(h.columns)-1 {
			at = h.columnOf(c, at+1, drift, c.start-cells[i].end > padding)
			drift = c.start - h.columns[at].start
		}
		if c.text != "<none>" {
			values[at] = strings.TrimPrefix(values[at]+" "+c.text, " ")
		}
	}
	return values
}

// columnOf returns the column, from first on, that a cell belongs to: the one that
// it stands exactly under, or else the nearest that holds its sort of value.
func (h header) columnOf(c cell, first, drift int, mayFollowBlanks bool) int {
	distance := func(i int) int { return max(c.start-drift-h.columns[i].start, h.columns[i].start+drift-c.start) }
	best := -1
	for i := first; i < len(h.columns); i++ {
		if distance(i) == 0 && (mayFollowBlanks || i == first) {
			return i
		}
		suits := h.columns[i].holdsStatus == (statusOf(c.text) != "")
		isBetter := best < 0 || mayFollowBlanks && distance(i) < distance(best)
		if suits && isBetter {
			best = i
		}
	}
	if best < 0 {
		return len(h.columns) - 1
	}
	return best
}
