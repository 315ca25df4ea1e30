package link

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

var (
	plainWord = regexp.MustCompile(`[A-Za-z][\w-]*\w`)
	// compound finds two words that are joined by a mark or by a capital.
	compound   = regexp.MustCompile(`[A-Za-z]{2}[_-][A-Za-z]{2}|[a-z][A-Z][a-z]`)
	markedWord = regexp.MustCompile(`\w[\w./:~+-]*\w`)
	// particular finds a path of three parts, a host with three parts or a port, or a version with letters in it.
	particular = regexp.MustCompile(`/.+/|[a-z]:\d+$|\.[\w-]+\.(?:com|io|net|org|dev)$|\d\.\d.*[a-z]`)
)

// identifiers returns the words of text that could be a variable, flag, key or resource name, and then its literals.
func identifiers(text string) []string {
	const shortest = 6
	names := list.Where(plainWord.FindAllString(text, -1), func(word string) bool { return compound.MatchString(word) && !isOrdinary(word) })
	literals := list.Where(markedWord.FindAllString(text, -1), particular.MatchString)
	return list.Where(slices.Concat(names, literals), func(word string) bool { return len(word) >= shortest })
}

// isLiteral tells a path, an address or a version from a name.
func isLiteral(term string) bool { return !isMessage(term) && strings.ContainsAny(term, "./:") }

var (
	// raising matches code that makes or prints an error from a literal, as in `errors.New("cursor is stale")`.
	raising     = regexp.MustCompile(`(?:errors\.New|Errorf?|Fatalf?|Failf?|Wrapf?|panic|Exception|error_message *=|\becho|\bdie|\bfail|\w*error) *\(? *(?:\w+, *)?f?"((?:[^"\\]|\\.)+)"`)
	placeholder = regexp.MustCompile(`%[-+#\d.]*[a-zA-Z]|\$?\{[^}]*\}|\$\w+|\$\([^)]*\)|\\.`)
)

// raisedMessages returns the fixed parts of an error message that a line of code
// makes, if they are long enough to be particular to it.
func raisedMessages(code string) []string {
	const fewestWords = 4
	// Most lines are told apart far faster than the pattern could.
	mayRaise := strings.Contains(code, `"`) && lex.ContainsAny(code, "rror", "Fatal", "ail", "Wrap", "panic", "Exception", "echo", "die")
	if !mayRaise {
		return nil
	}
	match := raising.FindStringSubmatch(code)
	if match == nil {
		return nil
	}
	var messages []string
	for _, part := range placeholder.Split(match[1], -1) {
		if message := strings.Trim(part, ` :,.'()[]`); len(strings.Fields(message)) >= fewestWords {
			messages = append(messages, message)
		}
	}
	return messages
}

// isMessage tells a message from an identifier.
func isMessage(term string) bool { return strings.Contains(term, " ") }

// SharedTerms returns the failure's identifiers and messages that could link the lines which c edits.
func (m *Matcher) SharedTerms(c suspect.Change) suspect.Terms {
	edits := m.lineEdits(c)
	var terms []string
	for _, clue := range m.clues {
		terms = append(terms, clue.identifiers...)
	}
	for _, e := range edits {
		for _, message := range raisedMessages(e.line.Code) {
			if !e.line.Removed && m.clueQuoting(message) != nil {
				terms = append(terms, message)
			}
		}
	}
	var shared suspect.Terms
	for _, term := range list.SortedUnique(terms) {
		adds := slices.ContainsFunc(edits, func(e edit) bool { return !e.line.Removed && e.uses(term) })
		removes := slices.ContainsFunc(edits, func(e edit) bool { return e.line.Removed && e.uses(term) })
		switch {
		case adds && !removes:
			shared.Added = append(shared.Added, term)
		case removes && !adds && (!c.Upstream || m.complainsOf(term)):
			shared.Removed = append(shared.Removed, term)
		}
		if (adds || removes) && !isMessage(term) && !c.Upstream {
			shared.Names = append(shared.Names, term)
		}
	}
	return shared
}

// complainsOf is asked of a name that another repository dropped, since other parts of a system may print it too.
func (m *Matcher) complainsOf(term string) bool {
	return m.findClue(func(c *clue) bool { return c.complainsOf(term) }) != nil
}
