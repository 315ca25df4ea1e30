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
var testDeclaration = regexp.MustCompile(`^\s*(?:func (Test\w+)\(|(?:async )?def (test\w+)\(|(?:\w+\.)?(?:It|Specify|it|test)\(\s*["'` + "`" + `](.+?)["'` + "`" + `]\s*,)`)

// declaredTest returns the name or title of the test that a line declares, or "".
func declaredTest(line string) string { return anyGroup(testDeclaration, line) }

// narration matches a line of a test that only says what it is doing.
var narration = regexp.MustCompile(`^(?:\w+\.)*(?:By|Logf?|Print\w*|print)\(`)

// resourceDeclaration matches the first line of a cloud or Kubernetes resource. Its groups are the resource's type:
//
//	resource "aws_nat_gateway" "egress" {
//	kind: PersistentVolumeClaim
var resourceDeclaration = regexp.MustCompile(`^(?:resource "[a-z]+_(\w+)"|(?:- )?kind: (\w+)$|Type: AWS::\w+::(\w+))`)

// declaredResource returns the type of the resource that a line declares, or "".
func declaredResource(line string) string { return anyGroup(resourceDeclaration, line) }

// anyGroup returns the one group of pattern that matches in line, or "".
func anyGroup(pattern *regexp.Regexp, line string) string {
	match := pattern.FindStringSubmatch(line)
	if match == nil {
		return ""
	}
	return strings.Join(match[1:], "")
}

// A block is the lines of one test or resource in a source file, numbered from 1.
type block struct {
	title       string
	first, last int
}

// blocks finds those whose first line declares a title. A block ends at the first
// line that is indented no deeper than that one, which holds for formatted code.
func blocks(source string, declared func(line string) string) []block {
	lines := strings.Split(source, "\n")
	var found []block
	for i, line := range lines {
		title := declared(line)
		if title == "" {
			continue
		}
		rest := lines[i+1:]
		length := slices.IndexFunc(rest, func(next string) bool {
			return strings.TrimSpace(next) != "" && indentation(next) <= indentation(line)
		})
		if length < 0 {
			length = len(rest)
		}
		found = append(found, block{title: title, first: i + 1, last: i + 1 + length})
	}
	return found
}

func indentation(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// titleAt returns the title of the block that a line is in, or "".
func titleAt(blocks []block, line int) string {
	for _, b := range blocks {
		if b.first <= line && line <= b.last {
			return b.title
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
