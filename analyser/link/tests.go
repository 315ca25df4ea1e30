package link

import (
	"regexp"
	"slices"
	"strings"
)

// testDeclaration matches the first line of a test. Its groups are a function's name or a title:
//
//	func TestLogin(t *testing.T) {
//	def test_login(client):
//	g.It("rejects a wrong password", func() {
var testDeclaration = regexp.MustCompile(`^(?:func (Test\w+)\(|(?:async )?def (test\w+)\(|(?:\w+\.)?(?:It|Specify|it|test)\(\s*["'` + "`" + `](.+?)["'` + "`" + `]\s*,)`)

// declaredTest returns the name or title of the test that a line declares, or "".
func declaredTest(line string) string { return anyGroup(testDeclaration, line) }

// narration matches a line of a test that only says what it is doing.
var narration = regexp.MustCompile(`^(?:\w+\.)*(?:By|Logf?|Print\w*|print)\(`)

// test returns the title of the test whose body an edit is in, or "".
func (e edit) test() string {
	if !e.isTest || narration.MatchString(e.line.Code) {
		return ""
	}
	return e.line.Block.Title(declaredTest)
}

// anyGroup returns the one group of pattern that matches in line, or "".
func anyGroup(pattern *regexp.Regexp, line string) string {
	match := pattern.FindStringSubmatch(line)
	if match == nil {
		return ""
	}
	return strings.Join(match[1:], "")
}

var (
	testLabel     = regexp.MustCompile(`\[[^\]]*\]`)
	nameSeparator = regexp.MustCompile(`[/:. ]+`)
)

// isTitleOf reports whether a test that a report names is the one with that title in the source.
// A runner puts suites before a title, labels after it, and subtests after a function's name.
func isTitleOf(title, reported string) bool {
	if title == "" {
		return false
	}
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
