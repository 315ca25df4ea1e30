package link

import (
	"iter"
	"regexp"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/whole"
)

// A mention is a word of a line that starts with a name. In "pod ledger-0 crashed", that
// of ledger has "pod " before it, the suffix "-0", and " crashed" after it.
type mention struct{ before, suffix, after string }

// restOfWord matches what makes a name longer. A full stop at its end does not.
var restOfWord = regexp.MustCompile(`^(?:[\w.-]*\w)?`)

// mentionsOf yields each word of text that starts with a name, or with the dashes of a flag
// and then that name. The caller judges whether a suffix makes it the name of something else.
func mentionsOf(name, text string) iter.Seq[mention] {
	const context = 100
	return func(yield func(mention) bool) {
		for start := 0; name != ""; start++ {
			skipped := strings.Index(text[start:], name)
			if skipped < 0 {
				return
			}
			start += skipped
			before, rest := text[max(0, start-context):start], text[start+len(name):]
			lead := strings.TrimRight(before, "-")
			suffix := restOfWord.FindString(rest)
			if whole.Name.At(lead+name, len(lead), name) && !yield(mention{before, suffix, rest[len(suffix):]}) {
				return
			}
		}
	}
}

var (
	// podSuffix is what Kubernetes appends to a workload's name: -7d9f8b6c5d-xk2lp, -0 or -x2klp.
	podSuffix = regexp.MustCompile(`^(?:(?:-(?:[0-9a-f]{5,10}|[^aeiou_.-]{5,10})){2}|-\d+|-[^iou_.-]{0,4}\d[^iou_.-]{0,9})$`)
	// wordBefore skips any namespace, as in `deployment shop/`.
	wordBefore    = regexp.MustCompile(`([a-z]+?)s?(?:\.apps)?[ /=:"'\\]+(?:[\w-]+/)?$`)
	wordAfter     = regexp.MustCompile(`^["'\\]* ([a-z]+?)s?\b`)
	versionAfter  = regexp.MustCompile(`^[:@]\w`)
	foldersBefore = regexp.MustCompile(`\w/[\w.-]+/$`)
	saidToBeAlive = regexp.MustCompile(`^["'\\]*[=: ]+(?:is |synced, )?(?:healthy|running|ready|ok)\b`)
)

// speaksOf returns how surely a clue speaks of a component. Part of a longer name never
// counts, and a word that could be prose is sure only where it is used as a workload's name.
func (c *clue) speaksOf(n name) Strength {
	best := None
	for m := range mentionsOf(n.text, c.lowerSubject) {
		strength := m.ofComponent(n)
		if strength > None && m.isInLongList() {
			strength--
		}
		best = max(best, strength)
	}
	return best
}

var (
	itemsBefore = regexp.MustCompile(`(?:[\w.-]+, )*$`)
	itemsAfter  = regexp.MustCompile(`^(?:, [\w.-]+)*`)
)

// isInLongList reports whether a name is one of many, as in "console, dns, ingress, storage are
// not available". They are more likely to share a cause than each to be one.
func (m mention) isInLongList() bool {
	const fewestOthers = 3
	return strings.Count(itemsBefore.FindString(m.before)+itemsAfter.FindString(m.after), ",") >= fewestOthers
}

func (m mention) ofComponent(n name) Strength {
	suffix := m.suffix
	isServiceHost := strings.Contains(suffix, ".svc")
	if isServiceHost {
		suffix, _, _ = strings.Cut(suffix, ".")
	}
	isLongerName := suffix != "" && !podSuffix.MatchString(suffix)
	if isLongerName || saidToBeAlive.MatchString(m.after) {
		return None
	}
	followsWorkload := isWorkload(wordBefore, m.before)
	if followsWorkload && strings.HasPrefix(m.after, "/") {
		return None // it is the namespace in `deployment billing/shop`
	}
	isTemporaryFile := strings.HasSuffix(m.before, "/tmp/")
	isPod := len(suffix) > len("-12345") && !isTemporaryFile
	// Many unrelated images are called "release" or "server".
	isImage := strings.HasSuffix(m.before, "/") && versionAfter.MatchString(m.after) && !isOrdinary(n.text)
	if isServiceHost || isPod || isImage {
		return Strong
	}
	if foldersBefore.MatchString(m.before) {
		return None // many services have a folder of one name
	}
	// `the application server` is prose; `application "server"` and `Application server:` are not.
	standsBare := suffix == "" && strings.HasSuffix(m.before, " ") && !strings.HasPrefix(m.after, ":")
	isProse := standsBare && isOrdinary(n.text)
	if followsWorkload && !isProse {
		return Strong
	}
	if !n.declared || isOrdinary(n.text) {
		return None
	}
	looksLikeName := strings.ContainsAny(n.text+suffix, "-_") || strings.HasSuffix(m.before, `"`)
	if looksLikeName || isWorkload(wordAfter, m.after) {
		return Strong
	}
	return Weak
}

// isWorkload reports whether the word that neighbour finds in text is one such as "deployment".
func isWorkload(neighbour *regexp.Regexp, text string) bool {
	match := neighbour.FindStringSubmatch(text)
	return match != nil && vocabulary().Workloads[match[1]]
}
