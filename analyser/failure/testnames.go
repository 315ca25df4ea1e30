package failure

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

var (
	// nodeKind is the tag that Ginkgo puts in a spec's name, in a different place in each of its reports.
	nodeKind = regexp.MustCompile(`\[(?:It|(?:Just|Report|Synchronized)?(?:Before|After)(?:Each|All|Suite)|DeferCleanup[^\]]*)\]`)
	// tagList is a tag such as "[Slow]", or Ginkgo's labels, which its reports also move and merge.
	tagList = regexp.MustCompile(`\[[^\[\]]*\]`)
)

// A spelling is a test's name without what differs between the reports of one runner.
type spelling struct {
	words string
	tags  []string // sorted
}

func spell(name string) (s spelling) {
	if _, inFile, ok := strings.Cut(name, ".py::"); ok {
		name = strings.ReplaceAll(inFile, "::", ".")
	}
	words := tagList.ReplaceAllStringFunc(name, func(list string) string {
		if !nodeKind.MatchString(list) {
			s.tags = append(s.tags, strings.Split(strings.Trim(list, "[]"), ", ")...)
		}
		return " "
	})
	slices.Sort(s.tags)
	return spelling{cmp.Or(strings.Join(strings.Fields(words), " "), name), slices.Compact(s.tags)}
}

func (s spelling) equals(other spelling) bool {
	return s.words == other.words && slices.Equal(s.tags, other.tags)
}

// abridges reports whether s is long without some of its containers, class or tags.
func (s spelling) abridges(long spelling) bool {
	before, ok := strings.CutSuffix(long.words, s.words)
	return ok && (before == "" || strings.HasSuffix(before, " ") || strings.HasSuffix(before, ".")) &&
		!slices.ContainsFunc(s.tags, func(tag string) bool { return !slices.Contains(long.tags, tag) })
}

// A roster is a list of tests that knows each by any of its spellings.
type roster struct {
	names     []string
	spellings []spelling
}

// add returns the roster's name for a test, which is new to it unless it is spelt like another.
func (r *roster) add(name string) string {
	s := spell(name)
	if i := slices.IndexFunc(r.spellings, s.equals); i >= 0 {
		return r.names[i]
	}
	if name != "" && len(r.names) < maxFailedTests {
		r.names, r.spellings = append(r.names, name), append(r.spellings, s)
	}
	return name
}

// find returns the roster's name for a test, of which either may be the fuller.
func (r *roster) find(name string) (string, bool) {
	s := spell(name)
	i := slices.IndexFunc(r.spellings, s.equals)
	if i < 0 && name != "" {
		i = slices.IndexFunc(r.spellings, func(other spelling) bool { return s.abridges(other) || other.abridges(s) })
	}
	if i < 0 {
		return name, false
	}
	return r.names[i], true
}

func (r *roster) has(name string) bool {
	return len(r.names) > 0 && slices.ContainsFunc(r.spellings, spell(name).equals)
}

// isParent reports whether name is a Go test that failed because one of its subtests did.
func (r *roster) isParent(name string) bool {
	return slices.ContainsFunc(r.names, func(other string) bool {
		return len(other) > len(name) && other[len(name)] == '/' && strings.HasPrefix(other, name)
	})
}

// settle excuses the tests that passed when tried again, and returns the names of those that stay failed.
func (r *runner) settle() []string {
	var flaky, stillFailed roster
	lastFailed := map[string]int{}
	for _, t := range r.failed {
		lastFailed[t.name] = t.ended
	}
	for _, t := range r.failed {
		// Go's packages reuse names, so there a later pass may be another test's.
		if r.passed[t.name] > lastFailed[t.name] && strings.Contains(t.name, " ") {
			flaky.add(t.name)
		}
	}
	// A summary comes last and has the fullest names.
	for _, t := range slices.Backward(r.failed) {
		if flaky.has(t.name) {
			t.outcome = excused
		} else {
			t.name = stillFailed.add(t.name)
		}
	}
	slices.Reverse(stillFailed.names)
	return stillFailed.names
}
