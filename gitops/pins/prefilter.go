package pins

import (
	"slices"
	"sort"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

// Most changes move no pin, and parsing costs far more than a diff. The tests
// in this file look only at the text, and err on the side of parsing.

// mayChangePins reports whether two versions of a file are worth parsing.
func mayChangePins(before, after *File) bool {
	switch {
	case after.format == plainText || sameContent(before, after):
		return false
	case !before.isText() || !after.isText():
		return true // so that it is reported
	}
	if !after.format.isYAML() {
		return hasVersionPair(differingLines(before.src, after.src, mayPinInScript))
	}
	removed, added := differingLines(before.src, after.src, func(string) bool { return true })
	if hasVersionPair(removed, added) || mayChangeFluxRef(slices.Concat(removed, added), after) {
		return true
	}
	// An image can also change by its name alone, or by a line that is only added or only removed.
	onBothSides := func(test func(string) bool) bool {
		return slices.ContainsFunc(removed, test) && slices.ContainsFunc(added, test)
	}
	onOneSide := slices.ContainsFunc(removed, setsImagePart) || slices.ContainsFunc(added, setsImagePart)
	touchesImage := onOneSide || onBothSides(mayHoldImage) || IsOverrideFile(after.path)
	return touchesImage && (mentionsImage(before.src) || mentionsImage(after.src))
}

// mayChangeFluxRef reports whether the edited lines may change the keys of a Flux source's
// ref, as when "branch: main" becomes "tag: v2", or "commit: 0a1b2c3" is removed.
func mayChangeFluxRef(edited []string, after *File) bool {
	setsRef := func(line string) bool {
		mayHoldWholeRef := strings.Contains(line, "ref") // as "ref: {tag: v2}" does
		return mayHoldWholeRef || slices.Contains(refKeys, beginning(line))
	}
	return slices.ContainsFunc(edited, setsRef) && strings.Contains(after.src, "source.toolkit.fluxcd.io")
}

// mayPinInScript passes over the many lines of a script that have no digit.
func mayPinInScript(line string) bool {
	for i := range len(line) {
		if lex.IsDigit(line[i]) {
			return true
		}
	}
	return lex.ContainsAny(line, "latest", "?ref=", fromKey)
}

// hasVersionPair reports whether a removed and an added line begin alike and
// differ in more than their spacing, and one of them may hold a version.
func hasVersionPair(removed, added []string) bool {
	byBeginning := func(lines []string) map[string][]string {
		groups := map[string][]string{}
		for _, line := range lines {
			groups[beginning(line)] = append(groups[beginning(line)], line)
		}
		return groups
	}
	addedGroups := byBeginning(added)
	sameWords := func(a, b string) bool { return slices.Equal(strings.Fields(a), strings.Fields(b)) }
	for start, olds := range byBeginning(removed) {
		news := addedGroups[start]
		if len(news) == 0 || slices.EqualFunc(olds, news, sameWords) {
			continue
		}
		if slices.ContainsFunc(olds, mayHoldVersion) || slices.ContainsFunc(news, mayHoldVersion) {
			return true
		}
	}
	return false
}

// differingLines returns the wanted lines that a diff removes and adds.
func differingLines(before, after string, wanted func(line string) bool) (removed, added []string) {
	start, fromEnd := commonLines(before, after)
	lines := func(content string) []string {
		var lines []string
		for line := range strings.Lines(content[start : len(content)-fromEnd]) {
			if wanted(line) {
				lines = append(lines, line)
			}
		}
		return lines
	}
	a, b := lines(before), lines(after)
	for _, h := range diffLines(a, b) {
		removed = append(removed, a[h.before.start:h.before.end]...)
		added = append(added, b[h.after.start:h.after.end]...)
	}
	return removed, added
}

// commonLines returns how many bytes of whole lines two texts share at their start and at their end.
func commonLines(a, b string) (atStart, atEnd int) {
	// Comparing whole strings is so fast that a binary search beats a loop over lines.
	same := sort.Search(min(len(a), len(b)), func(i int) bool { return a[:i+1] != b[:i+1] })
	atStart = strings.LastIndexByte(a[:same], '\n') + 1

	a, b = a[atStart:], b[atStart:]
	same = sort.Search(min(len(a), len(b)), func(i int) bool { return a[len(a)-i-1:] != b[len(b)-i-1:] })
	_, wholeLines, _ := strings.Cut(a[len(a)-same:], "\n")
	return atStart, len(wholeLines)
}

// beginning returns a line up to its first "=", ":" or digit, without spaces around it.
// A base image's line begins "FROM", whatever the image.
func beginning(line string) string {
	line = strings.TrimLeft(line, " \t\"'-"+bom)
	if strings.HasPrefix(line, fromKey) {
		return fromKey
	}
	if end := strings.IndexAny(line, "=:0123456789"); end >= 0 {
		line = line[:end]
	}
	return strings.TrimRight(line, " \t\"'v")
}

// mayHoldVersion reports whether a line has a word for a version, or a number that could be one.
func mayHoldVersion(line string) bool {
	lower := strings.ToLower(strings.TrimSpace(line))
	if strings.HasPrefix(lower, "#") || strings.HasPrefix(strings.TrimLeft(lower, "- "), "apiversion") {
		return false
	}
	if lex.ContainsAny(lower, "version", "revision", "ref:", "ref=", "tag:", "tag=", "tag =", ":latest") {
		return true
	}
	if lex.ContainsAny(lower, "image", "from ") && hasTagColon(lower) {
		return true
	}
	hexDigits := 0
	for i := range len(lower) {
		c := lower[i]
		hexDigits++
		if !lex.IsDigit(c) && (c < 'a' || c > 'f') {
			hexDigits = 0
		}
		// As in "1.2", "v2" or "web:16".
		isInNumber := lex.IsDigit(c) && i > 0 && strings.IndexByte(".v:", lower[i-1]) >= 0
		if isInNumber || hexDigits == 7 {
			return true
		}
	}
	return false
}

// setsImagePart reports whether adding or removing just this line of YAML can
// change an image, as "tag: v2" and "- name: image.tag" can.
func setsImagePart(line string) bool {
	key, value, _ := strings.Cut(strings.ToLower(line), ":")
	key = strings.Trim(key, "\"'- \t")
	switch {
	case strings.HasPrefix(key, "#") || key == "apiversion":
		return false
	case lex.ContainsAny(value, `""`, "''"): // a blanked value
		return true
	case key == "name" || key == "image":
		return lex.ContainsAny(value, "tag", "digest", "registry", "repository") || strings.TrimSpace(value) == ""
	}
	return hasAnySuffix(key, "tag", "registry", "repository", "repo", "newname", "digest", "sha", "version")
}

// mayHoldImage reports whether a line of YAML may hold an image, its name, or a value that one refers to.
func mayHoldImage(line string) bool {
	if strings.HasPrefix(strings.TrimSpace(line), "#") {
		return false
	}
	return lex.ContainsAny(strings.ToLower(line), "image", "name:", `name"`, "value:", `value"`, ": &", ": *") || hasReference(line)
}

// imageSigns leave off first letters where that covers two spellings.
var imageSigns = []string{"image", "Image", "IMAGE", "tag:", "Tag:", `tag"`, `Tag"`, "tags:", "Tags:", "TAG", "sha256:", "epository", "EPOSITORY"}

// mentionsImage reports whether YAML may hold an image.
func mentionsImage(s string) bool {
	if lex.ContainsAny(s, imageSigns...) {
		return true
	}
	for line := range strings.Lines(s) {
		if hasReference(line) {
			return true
		}
	}
	return false
}

// hasReference reports whether a line has a word that is an image by itself.
func hasReference(line string) bool {
	if hasTagColon(line) {
		for w := range words(line, inReference) {
			if isReference(w.text, false) {
				return true
			}
		}
	}
	return false
}
