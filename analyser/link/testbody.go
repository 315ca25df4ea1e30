package link

import (
	"regexp"
	"slices"
	"strings"
)

var testSource = regexp.MustCompile(`(?i)(?:^|/)(?:tests?|e2e)/.*\.(?:go|py|js|ts|bats)$|_test\.(?:go|py)$|(?:^|/)test_\w+\.py$|\.(?:spec|test)\.[jt]s$`)

// IsTestSource reports whether a file is a test's code, going by its path.
func IsTestSource(file string) bool { return testSource.MatchString(file) }

// testDeclaration matches the first line of a test. Its groups are a function's name or a title:
//
//	func TestLogin(t *testing.T) {
//	def test_login(client):
//	g.It("rejects a wrong password", func() {
var testDeclaration = regexp.MustCompile(`^\s*(?:func (Test\w+)\(|(?:async )?def (test\w+)\(|(?:\w+\.)?(?:It|Specify|it|test)\(\s*["'` + "`" + `](.+?)["'` + "`" + `]\s*,)`)

// A testBody is the lines of one test in a source file, numbered from 1.
type testBody struct {
	title       string
	first, last int
}

// testBodies finds the tests in a source file. A body ends at the first line that
// is indented no deeper than its declaration, which holds for formatted code.
func testBodies(source string) []testBody {
	lines := strings.Split(source, "\n")
	var bodies []testBody
	for i, line := range lines {
		match := testDeclaration.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		rest := lines[i+1:]
		length := slices.IndexFunc(rest, func(next string) bool {
			return strings.TrimSpace(next) != "" && indentation(next) <= indentation(line)
		})
		if length < 0 {
			length = len(rest)
		}
		bodies = append(bodies, testBody{title: match[1] + match[2] + match[3], first: i + 1, last: i + 1 + length})
	}
	return bodies
}

func indentation(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// titleAt returns the title of the test that a line belongs to, or "".
func titleAt(bodies []testBody, line int) string {
	for _, body := range bodies {
		if body.first <= line && line <= body.last {
			return body.title
		}
	}
	return ""
}

var (
	testLabel     = regexp.MustCompile(`\[[^\]]*\]`)
	nameSeparator = regexp.MustCompile(`[/:. ]+`)
)

// isTitleOf reports whether a test that a report names is the one with that title in the source.
// A runner puts suites before a title, labels after it, and subtests after a function's name.
func isTitleOf(title, reported string) bool {
	unlabelled := func(text string) string {
		return strings.Join(strings.Fields(testLabel.ReplaceAllString(text, " ")), " ")
	}
	title, reported = unlabelled(title), unlabelled(reported)
	if strings.Contains(title, " ") {
		return strings.HasSuffix(" "+reported, " "+title)
	}
	isFunction := strings.HasPrefix(strings.ToLower(title), "test")
	return isFunction && slices.Contains(nameSeparator.Split(reported, -1), title)
}
