package pins

import (
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

// A word is a run of characters within a longer text, such as a command.
type word struct {
	text     string
	start    int    // its offset in that text
	previous string // the word before it on its line
	assigned bool   // it directly follows "="
}

// words yields the runs of characters that inWord accepts, outside comments and
// without the punctuation that ends a sentence. It leaves out a word that a
// variable completes, as in "web:1.${MINOR}".
func words(s string, inWord func(byte) bool) iter.Seq[word] {
	return func(yield func(word) bool) {
		previous := ""
		for i := 0; i < len(s); i++ {
			start := i
			for i < len(s) && inWord(s[i]) {
				i++
			}
			if text := strings.TrimRight(s[start:i], ".:"); text != "" {
				bare := strings.TrimPrefix(text, "docker://")
				w := word{text: bare, start: start + len(text) - len(bare), previous: previous}
				w.assigned = w.start > 0 && s[w.start-1] == '='
				complete := i == len(s) || s[i] != '$' && s[i] != '{'
				if complete && !yield(w) {
					return
				}
				previous = text
			}
			if i < len(s) && s[i] == '\n' {
				previous = ""
			}
			i = endOfSeparator(s, i)
		}
	}
}

// endOfSeparator returns the offset of the last byte of what separates words at
// offset i: an escape such as \n, a comment, or else that one byte.
func endOfSeparator(s string, i int) int {
	rest := s[i:]
	switch {
	case strings.HasPrefix(rest, `\`) && !strings.HasPrefix(rest, `\"`):
		return i + 1
	case strings.HasPrefix(rest, "#") && (i == 0 || s[i-1] <= ' '):
		comment, _, _ := strings.Cut(rest, "\n")
		return i + len(comment) - 1
	}
	return i
}

// inReference reports whether a byte can be part of an image's reference or of a key.
func inReference(c byte) bool { return inToken(c) || strings.IndexByte("/:@", c) >= 0 }

// inAddress reports whether a byte can be part of a URL.
func inAddress(c byte) bool { return inReference(c) || strings.IndexByte("?&=+~%", c) >= 0 }

// inToken reports whether a byte can be part of a version or a name.
func inToken(c byte) bool {
	isPunctuation := c == '.' || c == '_' || c == '-'
	return isPunctuation || lex.IsAlphanumeric(c)
}

// foldKey makes imageTag, image_tag, image.tag and IMAGE_TAG one key: "imagetag".
func foldKey(key string) string {
	return strings.Map(func(r rune) rune {
		switch r {
		case '_', '-', '.', '/':
			return -1
		}
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, key)
}

// commentMarks says what starts a comment, by a file's extension. It is "#" in all other files.
var commentMarks = map[string][]string{
	".tf": {"#", "//"}, ".tfvars": {"#", "//"}, ".hcl": {"#", "//"}, ".jsonnet": {"#", "//"}, ".libsonnet": {"#", "//"},
	".cue": {"//"}, ".bicep": {"//"}, ".bicepparam": {"//"}, ".json5": {"//"}, ".jsonc": {"//"},
	".go": {"//"}, ".js": {"//"}, ".ts": {"//"}, ".java": {"//"}, ".groovy": {"//"}, ".rs": {"//"},
	".json": {}, ".md": {},
}

// WithoutComment returns a line of the named file up to its comment. A comment
// starts the line or follows a space, outside quotes. "#!" starts none.
func WithoutComment(file, line string) string {
	if !lex.ContainsAny(line, "#", "//") || strings.HasPrefix(line, "#!") {
		return line
	}
	marks, listed := commentMarks[strings.ToLower(path.Ext(file))]
	if !listed {
		marks = []string{"#"}
	}
	for i := 0; i < len(line); i++ {
		afterSpace := i == 0 || line[i-1] == ' ' || line[i-1] == '\t'
		startsComment := func(mark string) bool { return strings.HasPrefix(line[i:], mark) }
		if afterSpace && slices.ContainsFunc(marks, startsComment) {
			return line[:i]
		}
		isQuote := line[i] == '"' || line[i] == '\''
		if isQuote && (i == 0 || !lex.IsAlphanumeric(line[i-1])) {
			i += quotedLength(line[i:]) - 1
		}
	}
	return line
}
