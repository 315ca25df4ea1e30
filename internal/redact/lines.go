package redact

import (
	"slices"
	"strings"
	"sync"
)

const (
	// nearby is how many bytes around a line can make it secret, outside YAML and private keys. See [label.pairedSecrecy].
	nearby = 400
	// fewLines is how many lines are masked one by one, before it is cheaper to mask all.
	fewLines = 100
)

// ByLine returns a function that gives line i of [String](text, known...), counting from 0, and
// the number of lines. Masking is slow, so it masks only a line's surroundings where that is enough.
func ByLine(text string, known ...string) (line func(i int) string, count int) {
	starts := []int{0}
	for raw := range strings.Lines(text) {
		starts = append(starts, starts[len(starts)-1]+len(raw))
	}
	count = len(starts) - 1
	all := sync.OnceValue(func() []string { return strings.Split(String(text, known...), "\n") })
	hasLongSecret := strings.Contains(text, "PRIVATE KEY") || slices.ContainsFunc(known, func(secret string) bool { return strings.Contains(secret, "\n") })
	hasSecretYAML := sync.OnceValue(func() bool { return len(findInYAML(text, lowerASCII(text))) > 0 })
	asked := 0
	return func(i int) string {
		asked++
		if asked > fewLines || hasLongSecret || mayBeNested(text[starts[i]:]) && hasSecretYAML() {
			return all()[i]
		}
		from, to := i, i+1
		for from > 0 && starts[i]-starts[from] < nearby {
			from--
		}
		for to < count && starts[to]-starts[i+1] < nearby {
			to++
		}
		return strings.Split(String(text[starts[from]:starts[to]], known...), "\n")[i-from]
	}, count
}

// mayBeNested reports whether the line that text starts with can be a value of a YAML key or a kind that is far from it.
func mayBeNested(text string) bool {
	start := strings.TrimLeft(text, `"'`)
	return strings.IndexByte(" \t-", text[0]) >= 0 || strings.HasPrefix(start, "data") || strings.HasPrefix(start, "stringData")
}
