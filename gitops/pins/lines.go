package pins

import (
	"cmp"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/whole"
)

// A change often writes a pin's version elsewhere too: in a generator, a README,
// a label, a comment. This file finds such lines, in any text, by one rule: the
// line's only difference is that a restored pin's old value became its new one.

// A swapTable finds the swaps whose new value stands at some offset of a line.
type swapTable struct {
	olds    map[string][]string // by new value
	lengths []int               // of the new values, longest first
}

func newSwapTable(swaps ...swap) swapTable {
	t := swapTable{olds: map[string][]string{}}
	for _, s := range swaps {
		t.olds[s.new] = append(t.olds[s.new], s.old)
		t.lengths = append(t.lengths, len(s.new))
	}
	t.lengths = list.SortedUnique(t.lengths)
	slices.Reverse(t.lengths)
	return t
}

// at yields the swaps whose new value is at an offset of a line, longest first.
func (t swapTable) at(line string, offset int) iter.Seq[swap] {
	return func(yield func(swap) bool) {
		for _, length := range t.lengths {
			value := line[offset:min(offset+length, len(line))]
			for _, old := range t.olds[value] {
				if whole.Number.At(line, offset, value) && !yield(swap{old, value}) {
					return
				}
			}
		}
	}
}

// lineSwaps returns the swaps that explain a line which follows one of the changes.
func lineSwaps(changes []Change) []swap {
	seen := map[swap]bool{}
	for _, c := range changes {
		for _, s := range c.versionSwaps() {
			seen[s] = true
			seen[s.withoutV()] = true
			for _, short := range s.shorterForms() {
				seen[short] = true
			}
		}
		before, after := SplitReference(c.Before).Name, SplitReference(c.After).Name
		renamed := before != after && before != "" && after != ""
		if c.Kind == Image && renamed {
			seen[swap{before, after}] = true
		}
	}
	// The order decides between two old values of which one starts the other.
	return slices.SortedFunc(maps.Keys(seen), func(a, b swap) int { return strings.Compare(b.old, a.old) })
}

var commitID = regexp.MustCompile(`^[0-9a-f]{40}$`)

// shorterForms returns how else a version is written: a commit abbreviated, or
// "v20260301-1a2b3c4" for the variant "v20260301-1a2b3c4-master".
func (s swap) shorterForms() []swap {
	var forms []swap
	if commitID.MatchString(s.old) && commitID.MatchString(s.new) {
		for _, length := range []int{7, 8, 10, 12} {
			forms = append(forms, swap{s.old[:length], s.new[:length]})
		}
	}
	for {
		dash := strings.LastIndexByte(s.new, '-')
		if dash <= 0 || !strings.HasSuffix(s.old, s.new[dash:]) {
			return forms
		}
		s = swap{strings.TrimSuffix(s.old, s.new[dash:]), s.new[:dash]}
		if s.old != "" {
			forms = append(forms, s)
		}
	}
}

var (
	// couldBeQuantity matches a value that a count, a port or a limit might have too.
	couldBeQuantity = regexp.MustCompile(`^(\d{1,6}|\d\.\d|.{1,3})$`)
	speaksOfVersion = regexp.MustCompile(`(?i)version|revision|\bref\b|tag|image|chart`)
	speaksOfOthers  = regexp.MustCompile(`(?i)(api|schema|migration|resource|format)[_-]?(version|revision)`)
)

// appliesTo reports whether a swap in a line is likely to be the pin's, and no coincidence.
func (s swap) appliesTo(line string) bool {
	if !couldBeQuantity.MatchString(s.old) || !couldBeQuantity.MatchString(s.new) {
		return true
	}
	line = line[:min(len(line), maxLabel)] // a line may be long, and is asked about at each number
	return speaksOfVersion.MatchString(line) && !speaksOfOthers.MatchString(line)
}

// explain returns the edits, at offsets within the new line, that turn it into
// the old one by undoing swaps. It returns nil if the lines differ in any other way.
func (t swapTable) explain(oldLine, newLine string) []replacement {
	var edits []replacement
	for i, j := 0, 0; i < len(oldLine) || j < len(newLine); {
		if s, ok := t.between(oldLine, i, newLine, j); ok {
			edits = append(edits, replacement{byteRange{j, j + len(s.new)}, s.old})
			i += len(s.old)
			j += len(s.new)
			continue
		}
		if i == len(oldLine) || j == len(newLine) || oldLine[i] != newLine[j] {
			return nil
		}
		i++
		j++
	}
	return edits
}

// between returns a swap whose old value is at offset i of one line, and its new value at j of the other.
func (t swapTable) between(oldLine string, i int, newLine string, j int) (swap, bool) {
	for s := range t.at(newLine, j) {
		if whole.Number.At(oldLine, i, s.old) && s.appliesTo(newLine) {
			return s, true
		}
	}
	return swap{}, false
}

// A followingLine is a line that moved with a pin, and the edits within its trimmed text that take it back.
type followingLine struct {
	line  int // in the changed version
	edits []replacement
}

// maxPairingDistance is how far apart an old and a new line may stand within their hunk.
const maxPairingDistance = 50

// followingLines returns the changed lines that swaps explain, and the checksums beside a version.
func (r *reverter) followingLines(swaps swapTable) []followingLine {
	before, after := r.before.trimmedLines(), r.after.trimmedLines()
	var found []followingLine
	for _, h := range diffLines(before, after) {
		next := h.before.start // the first old line that has no partner yet
		sameSize := h.before.end-h.before.start == h.after.end-h.after.start
		for line := h.after.start; line < h.after.end; line++ {
			first, limit := next, min(next+maxPairingDistance, h.before.end)
			if sameSize {
				first = h.before.start + line - h.after.start
				limit = first + 1
			}
			isChecksum := isChecksumOfVersion(after, line, swaps)
			for old := first; old < limit; old++ {
				edits := swaps.explain(before[old], after[line])
				if edits == nil && isChecksum {
					edits = explainChecksum(before[old], after[line])
				}
				if edits != nil {
					found = append(found, followingLine{line, edits})
					next = old + 1
					break
				}
			}
		}
	}
	return found
}

func (f *File) trimmedLines() []string {
	f.indexLines()
	lines := make([]string, len(f.lines))
	for i := range lines {
		lines[i] = f.trimmedLine(i)
	}
	return lines
}

// checksum matches the value in a line such as "HELM_SHA256=9f86d0…" or `integrity = "sha256-n4bQ…="`.
var checksum = regexp.MustCompile(`(?i:sha\d*|sum|hash|integrity)\w*\W+(?:sha\d+[:-])?([0-9a-f]{32,}|[A-Za-z0-9+/]{43,}=*)`)

// explainChecksum is explain for two lines that differ only in a checksum.
func explainChecksum(oldLine, newLine string) []replacement {
	oldSum, newSum := checksum.FindStringSubmatch(oldLine), checksum.FindStringSubmatch(newLine)
	if oldSum == nil || newSum == nil || oldSum[1] == newSum[1] {
		return nil
	}
	return newSwapTable(swap{oldSum[1], newSum[1]}).explain(oldLine, newLine)
}

// isChecksumOfVersion reports whether a line has a checksum, and one within three of it a swap's new value.
func isChecksumOfVersion(lines []string, line int, swaps swapTable) bool {
	const reach = 3
	if !checksum.MatchString(lines[line]) {
		return false
	}
	nearby := strings.Join(lines[max(0, line-reach):min(len(lines), line+reach+1)], "\n")
	for offset := range len(nearby) {
		for s := range swaps.at(nearby, offset) {
			if s.appliesTo(nearby[strings.LastIndexByte(nearby[:offset], '\n')+1:]) {
				return true
			}
		}
	}
	return false
}

// restoreLines returns the edits that take back the following lines which are
// still as the change left them. It leaves alone what r.edits already cover.
func (r *reverter) restoreLines(swaps swapTable) []replacement {
	following := r.followingLines(swaps)
	if len(following) == 0 {
		return nil
	}
	edited := editedRanges(r.edits)
	guarded := r.now.valuesWithSources()
	currentLine := r.lineTracker()
	var edits []replacement
	for _, f := range following {
		line, ok := currentLine(f.line)
		if !ok || r.keptLines[f.line] {
			continue
		}
		start := r.now.lines[line].start + strings.Index(r.now.slice(r.now.lines[line]), r.now.trimmedLine(line))
		for _, e := range f.edits {
			e.byteRange = byteRange{start + e.start, start + e.end}
			if !edited.overlaps(e.byteRange) && !guarded.overlaps(e.byteRange) {
				edits = append(edits, e)
			}
		}
	}
	return edits
}

// valuesWithSources returns where the pins of several keys are written. One of
// those keys must not go back without the others, so no line may take it along.
func (f *File) valuesWithSources() rangeSet {
	_ = f.load() // a file that does not parse has no places
	var set rangeSet
	for _, p := range f.places {
		if len(p.fields) > 1 && !mayBeCopy(p.kind, f.path) {
			for _, field := range p.fields {
				set = append(set, field.value.written().token)
			}
		}
	}
	slices.SortFunc(set, compareRanges)
	return set
}

// lineTracker returns a function that finds a line of the changed version in
// the current one. In YAML it goes by the key that the line is under, which
// tells equal lines apart and survives reordering. Elsewhere it goes by a diff.
func (r *reverter) lineTracker() func(line int) (int, bool) {
	if r.now == r.after {
		return func(line int) (int, bool) { return line, true }
	}
	after, now := r.after.trimmedLines(), r.now.trimmedLines()
	hunks := diffLines(after, now)
	byDiff := func(line int) (int, bool) { return keptLine(hunks, after, now, line) }
	if !r.now.format.isYAML() || r.after.load() != nil || r.now.load() != nil {
		return byDiff
	}
	type keyedLine struct {
		key  *node
		text string
	}
	keysAfter, keysNow := r.after.keysByLine(), r.now.keysByLine()
	linesAfter, linesNow := map[keyedLine][]int{}, map[keyedLine][]int{}
	for line, key := range keysAfter {
		linesAfter[keyedLine{key, after[line]}] = append(linesAfter[keyedLine{key, after[line]}], line)
	}
	for line, key := range keysNow {
		linesNow[keyedLine{key, now[line]}] = append(linesNow[keyedLine{key, now[line]}], line)
	}
	nodes := newAlignment(r.after.root, r.now.root)
	return func(line int) (int, bool) {
		key, text := keysAfter[line], after[line]
		twins, candidates := linesAfter[keyedLine{key, text}], linesNow[keyedLine{nodes.other(key), text}]
		switch {
		case len(candidates) == len(twins):
			nth, _ := slices.BinarySearch(twins, line)
			return candidates[nth], true
		case len(candidates) > 0 || strings.HasPrefix(text, "#"): // a comment belongs to no key for certain
			return byDiff(line)
		}
		return 0, false
	}
}

// keysByLine returns, for each line, the last key that starts on or before it.
func (f *File) keysByLine() []*node {
	keys := make([]*node, len(f.lines))
	for n := range f.root.all() {
		if n.keyed() {
			keys[f.lineAt(n.start)] = n
		}
	}
	last := f.root
	for line, key := range keys {
		last = cmp.Or(key, last)
		keys[line] = last
	}
	return keys
}
