package failure

import (
	"regexp"
	"slices"
	"strings"
)

// nodeKind is the tag that Ginkgo puts in a spec's name, in a different place in each of its reports.
var nodeKind = regexp.MustCompile(`\[(?:It|(?:Just|Report|Synchronized)?(?:Before|After)(?:Each|All|Suite)|DeferCleanup[^\]]*)\]`)

// spelling returns a test's name without what differs between the reports of one runner.
func spelling(name string) string {
	if strings.Contains(name, "[") {
		if bare := strings.Fields(nodeKind.ReplaceAllString(name, "")); len(bare) > 0 {
			return strings.Join(bare, " ")
		}
	}
	if _, inFile, ok := strings.Cut(name, ".py::"); ok {
		return strings.ReplaceAll(inFile, "::", ".")
	}
	return name
}

// A roster is a list of tests that knows each by any of its spellings.
type roster struct {
	names     []string
	spellings []string
}

// find returns the roster's name for a test.
func (r *roster) find(name string) (string, bool) {
	if i := slices.Index(r.spellings, spelling(name)); i >= 0 {
		return r.names[i], true
	}
	return name, false
}

// resembling is like find, but also takes a name with or without its containers, class or labels.
func (r *roster) resembling(name string) (string, bool) {
	if known, ok := r.find(name); ok || name == "" {
		return known, ok
	}
	spelt := spelling(name)
	for i, other := range r.spellings {
		if abridges(spelt, other) || abridges(other, spelt) {
			return r.names[i], true
		}
	}
	return name, false
}

func abridges(short, long string) bool {
	before, after, ok := strings.Cut(long, short)
	return ok && (before == "" || strings.HasSuffix(before, " ") || strings.HasSuffix(before, ".")) &&
		(after == "" || strings.HasPrefix(after, " ["))
}

func (r *roster) add(name string) {
	if _, known := r.find(name); !known && name != "" && len(r.names) < maxFailedTests {
		r.names, r.spellings = append(r.names, name), append(r.spellings, spelling(name))
	}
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
		if _, ok := flaky.resembling(t.name); ok {
			t.outcome = excused
			continue
		}
		stillFailed.add(t.name)
		t.name, _ = stillFailed.find(t.name)
	}
	slices.Reverse(stillFailed.names)
	return stillFailed.names
}
