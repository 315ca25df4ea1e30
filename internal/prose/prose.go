// Package prose writes counts, lists and digests as an English sentence needs them.
package prose

import (
	"fmt"
	"regexp"
	"strings"
)

// List joins items as prose does, and counts those past the first few.
func List(items []string) string {
	const shown = 4
	switch n := len(items); {
	case n <= 1:
		return strings.Join(items, "")
	case n > shown+1:
		return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), n-shown)
	default:
		return strings.Join(items[:n-1], ", ") + " and " + items[n-1]
	}
}

// Count returns a number with its noun, which takes an s in the plural.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

var digest = regexp.MustCompile(`(sha\d+:[0-9a-f]{12})[0-9a-f]+`)

// ShortDigests cuts each image digest in text to twelve digits.
func ShortDigests(text string) string { return digest.ReplaceAllString(text, "$1…") }
