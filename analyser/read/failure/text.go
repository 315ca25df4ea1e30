package failure

import (
	"slices"
	"strings"
)

// shorten cuts text to limit bytes. It keeps the beginning, and then either the
// text around the offset cause or the end, where a chain of errors has its root.
func shorten(text string, limit, cause int) string {
	if len(text) <= limit {
		return text
	}
	const gap = " … "
	startSize := limit * 3 / 5
	restSize := limit - startSize - len(gap)
	from := len(text) - restSize
	if cause >= startSize {
		from = min(from, max(startSize, cause-restSize/3))
	}
	// Cutting at spaces splits neither a character nor a secret.
	toLastSpace := func(part string) string { return part[:max(strings.LastIndexByte(part, ' '), 0)] }
	_, rest, _ := strings.Cut(text[from:from+restSize], " ")
	if from+restSize < len(text) {
		rest = toLastSpace(rest)
	}
	return strings.TrimSpace(toLastSpace(text[:startSize]) + gap + rest)
}

// appendNew appends the items that list does not hold yet.
func appendNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
