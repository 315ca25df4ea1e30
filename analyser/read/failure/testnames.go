package failure

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

var (
	// nodeKind is the tag that Ginkgo puts in a spec's name, in a different place in each of its reports.
	nodeKind = regexp.MustCompile(`\[(?:It|(?:Just|Report|Synchronized)?(?:Before|After)(?:Each|All|Suite)|DeferCleanup[^\]]*)\]`)
	// tagList is a tag such as "[Slow]", or Ginkgo's labels, which its reports also move and merge.
	tagList = regexp.MustCompile(`\[[^\[\]]*\]`)
)

// A testKey is a test's name without what differs between the reports of one runner.
// "Cart [It] pays [slow, shop]" and "[It] Cart [shop] pays [slow]" have the same key.
type testKey struct {
	words string
	tags  []string // sorted
}

func keyOf(name string) testKey {
	if _, inFile, ok := strings.Cut(name, ".py::"); ok {
		name = strings.ReplaceAll(inFile, "::", ".")
	}
	var tags []string
	words := tagList.ReplaceAllStringFunc(name, func(list string) string {
		if !nodeKind.MatchString(list) {
			tags = append(tags, strings.Split(strings.Trim(list, "[]"), ", ")...)
		}
		return " "
	})
	slices.Sort(tags)
	return testKey{cmp.Or(strings.Join(strings.Fields(words), " "), name), slices.Compact(tags)}
}

func (k testKey) equals(other testKey) bool {
	return k.words == other.words && slices.Equal(k.tags, other.tags)
}

// isShortFor reports whether k is long without some of its containers, class or tags.
func (k testKey) isShortFor(long testKey) bool {
	before, isSuffix := strings.CutSuffix(long.words, k.words)
	atWordStart := before == "" || strings.HasSuffix(before, " ") || strings.HasSuffix(before, ".")
	hasOtherTag := slices.ContainsFunc(k.tags, func(tag string) bool { return !slices.Contains(long.tags, tag) })
	return isSuffix && atWordStart && !hasOtherTag
}

// generatedID may be a run's own id in a test's name, as in "TestCreate/cluster-x7k2p".
var generatedID = regexp.MustCompile(`\b[a-z0-9]{5,}\b`)

// withoutIDs blanks the ids in a name. A word that ends in a number, such as "arm64", tells tests apart.
func withoutIDs(name string) string {
	return generatedID.ReplaceAllStringFunc(name, func(word string) string {
		stem := strings.TrimRight(word, "0123456789")
		isNumberedWord := len(word)-len(stem) <= 3 && strings.ContainsAny(stem, "aeiouy") && !strings.ContainsAny(stem, "0123456789")
		if isNumberedWord || !strings.ContainsAny(word, "0123456789") || meaningfulWord.MatchString(word) {
			return word
		}
		return "#"
	})
}

// meaningfulWord is an architecture, a version of an API or a size, which look like ids.
var meaningfulWord = regexp.MustCompile(`^(?:s390x|ppc64(?:le)?|riscv64|mips64\w*|v\d(?:alpha|beta)\d|\d+(?:[kmgt]i?b?|ms|x?large))$`)

// TestKey returns a test's name without a run's generated ids, and without what differs between a runner's reports.
func TestKey(name string) string {
	key := keyOf(withoutIDs(name))
	return strings.Join(append([]string{key.words}, key.tags...), "|")
}

// SameTest reports whether two names, from any builds or reports, are of one test.
// Either may leave out containers, a class or tags that the other has.
func SameTest(a, b string) bool {
	if a == b || a == "" || b == "" {
		return a == b
	}
	// Only a name's beginning and its tags can be left out, so its last plain word is in the other.
	words := a
	for strings.HasSuffix(words, "]") && strings.Contains(words, "[") {
		words = strings.TrimSpace(words[:strings.LastIndexByte(words, '[')])
	}
	last := lex.LastName(words)
	last = last[strings.LastIndexAny(last, "./")+1:]
	if !strings.ContainsAny(last, "0123456789") && !strings.Contains(b, last) {
		return false
	}
	x, y := keyOf(withoutIDs(a)), keyOf(withoutIDs(b))
	return x.isShortFor(y) || y.isShortFor(x)
}

// A testSet is a list of tests that knows each under any of its reports' names.
type testSet struct {
	names []string
	keys  []testKey
}

// index returns the position of the test with the same key as name, or -1.
func (s *testSet) index(name string) int {
	if len(s.names) == 0 {
		return -1
	}
	return slices.IndexFunc(s.keys, keyOf(name).equals)
}

// add adds a test unless it is in the set already, and returns the set's name for it.
func (s *testSet) add(name string) string {
	if i := s.index(name); i >= 0 {
		return s.names[i]
	}
	if name != "" && len(s.names) < maxFailedTests {
		s.names = append(s.names, name)
		s.keys = append(s.keys, keyOf(name))
	}
	return name
}

// find returns the set's name for a test, where either name may be short for the other.
func (s *testSet) find(name string) (string, bool) {
	i := s.index(name)
	if i < 0 && name != "" {
		key := keyOf(name)
		i = slices.IndexFunc(s.keys, func(other testKey) bool { return key.isShortFor(other) || other.isShortFor(key) })
	}
	if i < 0 {
		return name, false
	}
	return s.names[i], true
}

// hasSubtestOf reports whether name is a Go test that failed because one of its subtests did.
func (s *testSet) hasSubtestOf(name string) bool {
	prefix := name + "/"
	return slices.ContainsFunc(s.names, func(other string) bool { return strings.HasPrefix(other, prefix) })
}
