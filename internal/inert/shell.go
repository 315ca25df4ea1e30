package inert

import (
	"regexp"
	"strings"
)

var plainWord = regexp.MustCompile(`^[\w./][\w./:+@=,-]*$`)

// ShellWord returns text as one argument of a command that a report suggests. It leaves
// out what would end the line or the report's span of code.
func ShellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.NewReplacer("'", `'\''`, "`", "", "\n", "", "\r", "").Replace(text) + "'"
}
