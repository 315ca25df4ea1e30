package failure

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

// maxJoined is how many lines of a message make up its statement.
const maxJoined = 8

var (
	// onlyLocation is a line that is only a place in Go source.
	onlyLocation = regexp.MustCompile(`^\S+\.go:\d+(?: \+0x.*)?$`)
	// stackFrame is a frame as Java, JavaScript, C#, Ruby, Elixir and Rust print it.
	stackFrame = regexp.MustCompile(`^(?:at (?:\S+ ?\(.*|\S+:\d+.*)|(?:from |# )?\S+:\d+:in .*|\(\w+[^)]*\) \S+:\d+: .*|\d+: +(?:0x\w+ - )?\S+::\S+|\.\.\. \d+ more)$`)
	// dumpField is a line of a dump of a struct or of JSON.
	dumpField = regexp.MustCompile(`^(?:"[^"]+": .*|\w+: .*[,{\[]|[\[\]{}(),|]+|<[^>]*0x\w+>: ?\{?)$`)
	// messageField is a field of JSON or YAML that holds a message.
	messageField = regexp.MustCompile(`^(?:"(?:msg|message|stderr|error)": "[^"]|(?:msg|stderr): (?:[^'"]|'[^']))`)
)

// join makes one line of a message. Of a long one it takes the opening, then
// what gives a cause or is not indented, since the rest is mostly a dump.
func (r *Rules) join(lines []logLine) string {
	var message strings.Builder
	for _, line := range lines {
		if line.indent > lines[0].indent {
			message.WriteString(" ")
		}
		message.WriteString(strings.TrimSpace(strings.TrimPrefix(strings.TrimPrefix(line.text, "│"), "E   ")) + "\n")
	}
	var parts []string
	var spare []int // the parts that can go
	for line := range strings.Lines(decodeValues(message.String())) {
		part := strings.TrimSpace(line)
		saysNothing := part == "" || len(parts) > 0 && isScaffolding(part)
		// After Gomega's "not to equal", the same value again is the point of the message.
		followsNegation := len(parts) > 0 && strings.HasPrefix(parts[len(parts)-1], "not to ")
		isRepeat := slices.Contains(parts, part) && !followsNegation
		if saysNothing || isRepeat {
			continue
		}
		if len(parts) >= maxJoined/2 && lex.HasAnyPrefix(line, " ") && !r.causes.match(newSearchText(part)) {
			spare = append(spare, len(parts))
		}
		parts = append(parts, part)
	}
	for _, i := range slices.Backward(spare) {
		if len(parts) > maxJoined {
			parts = slices.Delete(parts, i, i+1)
		}
	}
	if len(parts) > maxJoined {
		parts = slices.Delete(parts, maxJoined-2, len(parts)-2)
	}
	return strings.Join(parts, " ")
}

// isFrame recognises a line that is only a place in source code, as those of a stack trace are.
func isFrame(text string) bool {
	if strings.Contains(text, ".go:") {
		return onlyLocation.MatchString(text)
	}
	mayBeFrame := lex.HasAnyPrefix(text, "at ", "(", "...") || lex.ContainsAny(text, ":in ", "::")
	return mayBeFrame && stackFrame.MatchString(text)
}

// isScaffolding recognises the lines of a message that only locate it or dump its data.
func isScaffolding(text string) bool {
	switch {
	case text == "E", text == "occurred", strings.Trim(text, "-") == "", isFrame(text):
		return true
	case dumpField.MatchString(text):
		return !lex.HasAnyPrefix(text, `"`) || !messageField.MatchString(text)
	}
	return lex.HasAnyPrefix(text, "In [", "Error Trace:", "Test: ", "The function passed to ", "StdOut>", "StdErr>", "Stack Trace:", "stacktrace:",
		"Gomega truncated", "Consider having", "Learn more here", "Diff:", "--- Expected", "+++ Actual", "@@ ")
}
