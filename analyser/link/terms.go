package link

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	plainWord = regexp.MustCompile(`[A-Za-z][\w-]*\w`)
	// compound finds two words that are joined by a mark or by a capital.
	compound = regexp.MustCompile(`[A-Za-z]{2}[_-][A-Za-z]{2}|[a-z][A-Z][a-z]`)
)

// identifiers returns the words of text that could be a variable, flag, key or resource name.
func identifiers(text string) []string {
	const shortest = 6
	return slices.DeleteFunc(plainWord.FindAllString(text, -1), func(word string) bool {
		return len(word) < shortest || !compound.MatchString(word) || IsOrdinary(word)
	})
}

var (
	// raising matches code that makes an error from a literal, as in `errors.New("cursor is stale")`.
	raising     = regexp.MustCompile(`(?:errors\.New|Errorf?|Fatalf?|Failf?|Wrapf?|panic|Exception|error_message *=) *\(? *(?:\w+, *)?f?"((?:[^"\\]|\\.)+)"`)
	placeholder = regexp.MustCompile(`%[-+#\d.]*[a-zA-Z]|\$?\{[^}]*\}|\\.`)
)

// raisedMessages returns the fixed parts of an error message that a line of code
// makes, if they are long enough to be particular to it.
func raisedMessages(code string) []string {
	const fewestWords = 4
	if !strings.Contains(code, `"`) {
		return nil
	}
	match := raising.FindStringSubmatch(code)
	if match == nil {
		return nil
	}
	var messages []string
	for _, part := range placeholder.Split(match[1], -1) {
		if len(strings.Fields(part)) >= fewestWords {
			messages = append(messages, strings.Trim(part, ` :,.'()[]`))
		}
	}
	return messages
}

// isMessage tells a message from an identifier.
func isMessage(term string) bool { return strings.Contains(term, " ") }

// holdsReference reports whether text holds an image reference, and not just one
// that begins alike. A tag that is written alone must follow one of the image's names.
func holdsReference(text, reference string, names []name) bool {
	if _, digest, pinned := strings.Cut(reference, "@"); pinned && strings.Contains(text, digest) {
		return true
	}
	if strings.HasPrefix(reference, ":") {
		return slices.ContainsFunc(names, func(n name) bool { return holdsWhole(text, "/"+n.text+reference) })
	}
	return strings.Contains(path.Base(reference), ":") && holdsWhole(text, reference)
}

// holdsWhole reports whether text holds a version that does not go on: 1.2 is not in 1.2.1.
func holdsWhole(text, version string) bool {
	return strings.Contains(text, version) && regexp.MustCompile(regexp.QuoteMeta(version)+`\.?(?:[^\w.-]|$)`).MatchString(text)
}
