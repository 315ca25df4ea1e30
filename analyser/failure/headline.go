package failure

import (
	"regexp"
	"strings"
)

// boilerplate is the text around an error that says nothing about its cause.
var boilerplate = regexp.MustCompile(strings.Join([]string{
	`^\[(?:FAILED|PANICKED)\] `, `^fail \[[^\]]*\]: `, `^[\w.-]+\.go:\d+: `,
	`Unexpected error: `, `<\*?[\w.]+(?: \| [^>]*)?>: `,
	`https response error StatusCode: \d+, `, `(?i:request ?id): [\w-]+,? ?`,
}, "|"))

// Headline returns the best line without its boilerplate, or "" if there is no line.
func (f Failure) Headline() string {
	if len(f.Lines) == 0 {
		return ""
	}
	return strings.TrimSpace(boilerplate.ReplaceAllString(f.Lines[0].Text, ""))
}
