package pins

import (
	"slices"
	"sort"
)

// A lineSpan is the lines from start up to end. It may be empty.
type lineSpan struct{ start, end int }

// A hunk is a run of lines that one version has in place of another's.
type hunk struct{ before, after lineSpan }

// diffLines returns the hunks that turn a into b, in order. It is a patience
// diff: lines that occur once on each side are kept, and split the rest.
func diffLines(a, b []string) []hunk {
	const maxDepth = 16
	var hunks []hunk
	var diff func(h hunk, depth int)
	diff = func(h hunk, depth int) {
		h = trimCommon(a, b, h)
		if h.before.start == h.before.end && h.after.start == h.after.end {
			return
		}
		var kept []linePair
		if depth < maxDepth {
			kept = uniqueLines(a, b, h)
		}
		if len(kept) == 0 {
			hunks = append(hunks, h)
			return
		}
		next := linePair{h.before.start, h.after.start}
		for _, line := range append(kept, linePair{h.before.end, h.after.end}) {
			diff(hunk{lineSpan{next.before, line.before}, lineSpan{next.after, line.after}}, depth+1)
			next = linePair{line.before + 1, line.after + 1}
		}
	}
	diff(hunk{lineSpan{0, len(a)}, lineSpan{0, len(b)}}, 0)
	return hunks
}

// A linePair is a line's number in two versions.
type linePair struct{ before, after int }

// trimCommon drops the equal lines at both ends of a hunk.
func trimCommon(a, b []string, h hunk) hunk {
	bothLeft := func() bool { return h.before.start < h.before.end && h.after.start < h.after.end }
	for bothLeft() && a[h.before.start] == b[h.after.start] {
		h.before.start++
		h.after.start++
	}
	for bothLeft() && a[h.before.end-1] == b[h.after.end-1] {
		h.before.end--
		h.after.end--
	}
	return h
}

// uniqueLines returns the longest run of a hunk's lines that occur once on each side, in the same order.
func uniqueLines(a, b []string, h hunk) []linePair {
	type occurrences struct{ inA, inB, lineInB int }
	seen := make(map[string]occurrences, h.before.end-h.before.start)
	for _, line := range a[h.before.start:h.before.end] {
		o := seen[line]
		o.inA++
		seen[line] = o
	}
	for i := h.after.start; i < h.after.end; i++ {
		if o, ok := seen[b[i]]; ok {
			seen[b[i]] = occurrences{o.inA, o.inB + 1, i}
		}
	}
	var pairs []linePair
	for i := h.before.start; i < h.before.end; i++ {
		if o := seen[a[i]]; o.inA == 1 && o.inB == 1 {
			pairs = append(pairs, linePair{i, o.lineInB})
		}
	}
	return longestIncreasing(pairs)
}

// longestIncreasing returns the longest subsequence of pairs whose second numbers increase.
func longestIncreasing(pairs []linePair) []linePair {
	var ends []int // ends[n] is the pair that ends the best subsequence of length n+1
	previous := make([]int, len(pairs))
	for i, p := range pairs {
		n := sort.Search(len(ends), func(n int) bool { return pairs[ends[n]].after > p.after })
		previous[i] = -1
		if n > 0 {
			previous[i] = ends[n-1]
		}
		if n == len(ends) {
			ends = append(ends, i)
		}
		ends[n] = i
	}
	if len(ends) == 0 {
		return nil
	}
	var longest []linePair
	for i := ends[len(ends)-1]; i >= 0; i = previous[i] {
		longest = append(longest, pairs[i])
	}
	slices.Reverse(longest)
	return longest
}

// keptLine returns the number that a line has after a diff, and false if the diff changed that line.
func keptLine(hunks []hunk, a, b []string, line int) (int, bool) {
	i := sort.Search(len(hunks), func(i int) bool { return hunks[i].before.end > line })
	if i < len(hunks) && hunks[i].before.start <= line {
		// A hunk may hold unchanged lines that occur more than once in it.
		h := hunks[i]
		same := h.after.start + line - h.before.start
		sameSize := h.before.end-h.before.start == h.after.end-h.after.start
		return same, sameSize && a[line] == b[same]
	}
	if i == 0 {
		return line, true
	}
	return line + hunks[i-1].after.end - hunks[i-1].before.end, true
}
