package redact

import (
	"strings"
	"sync"

	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

// ForFile returns a function that masks a line of a diff, given its number in the file with
// this content. A line alone may not show that it is secret:
//
//   - name: DB_PASSWORD      kind: Secret
//     value: hunter2         data:
//     dsn: cG9zdGdyZXM=
//
// content is "" for a file that could not be read. Then every line that could be one of those is masked.
func ForFile(content string) func(number int, line string) string {
	original := sync.OnceValue(func() []string { return strings.Split(content, "\n") })
	masked := sync.OnceValue(func() []string { return strings.Split(String(content), "\n") })
	return func(number int, line string) string {
		inFile := number >= 1 && number <= len(original()) && strings.HasPrefix(original()[number-1], line)
		if !inFile {
			return maskWithoutContext(line)
		}
		if masked()[number-1] == original()[number-1] {
			return line
		}
		// A diff cuts a long line short, and its mask should be no longer.
		result := strings.TrimSuffix(masked()[number-1], "\r")
		return strings.ToValidUTF8(result[:min(len(result), len(line)+2*len(Mask))], "")
	}
}

// bareValue matches a "value" of any text, or any key with a value in base64, and captures the value.
var bareValue = lazyRegexp(`^[\s-]*(?:["']?value["']?\s*[:=]\s*(\S.*)|["']?[\w./-]+["']?:\s+["']?([A-Za-z0-9+/]{7,}={0,2})["']?,?\s*)$`)

func maskWithoutContext(line string) string {
	spans := findSecrets(line)
	if match := bareValue().FindStringSubmatchIndex(line); match != nil {
		value := matchedGroup(match)
		text := line[value.start:value.end]
		isPairValue := match[2] >= 0
		// A commit has no capitals, and base64 nearly always has.
		isEncoded := len(text)%4 == 0 && count(text, lex.IsUpper) > 0 && !looksLikeWords(text)
		if isEncoded || isPairValue && !isReference(strings.Trim(text, `"',`)) {
			spans = append(spans, value)
		}
	}
	return mask(line, spans)
}
