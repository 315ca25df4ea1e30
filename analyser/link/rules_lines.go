package link

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/suspect"
)

// namesFile holds if the failure cites the edited file, and either no line of it or one near the edit.
func (s *search) namesFile(e edit) (string, *clue) {
	const nearLines = 10
	text, clue := s.mentionsFile(e)
	if clue == nil {
		return "", nil
	}
	_, after, _ := strings.Cut(clue.Text, folderAndName(e.Path))
	if match := citedLine.FindStringSubmatch(after); match != nil {
		line, _ := strconv.Atoi(match[1]) // it has too few digits to fail
		if max(line-e.Line, e.Line-line) > nearLines {
			return "", nil
		}
	}
	return text, clue
}

// citedLine follows a file's name, as in "main.tf line 90" and "plan.go:31".
var citedLine = regexp.MustCompile(`^"?(?::|[:,]? line )(\d{1,7})`)

// mentionsFile leaves out the files that are named whatever has failed: a file of
// values by every command that reads it, and a test's by every failure in it.
func (s *search) mentionsFile(e edit) (string, *clue) {
	isNamedAnyway := strings.Contains(path.Base(e.Path), "values") || suspect.IsTest(e.Path)
	if e.pin != nil || path.Dir(e.Path) == "." || isNamedAnyway {
		return "", nil
	}
	cited := folderAndName(e.Path)
	clue := s.findClue(func(c *clue) bool { return strings.Contains(c.Text, cited) })
	if clue == nil {
		return "", nil
	}
	return fmt.Sprintf("The failure names %s, which it edits.", e.Path), clue
}

// folderAndName is what it takes to know a file, since every module has a main.tf.
func folderAndName(file string) string { return path.Base(path.Dir(file)) + "/" + path.Base(file) }

func (s *search) namesUniqueTerm(e edit) (string, *clue) {
	for _, term := range s.change.Unique {
		if !e.uses(term) {
			continue
		}
		text := fmt.Sprintf("The failure names %s, which it introduced.", term)
		switch {
		case isMessage(term):
			text = fmt.Sprintf("The failure quotes the message %q, which it introduced.", term)
		case e.removed:
			text = fmt.Sprintf("The failure names %s, which it removed.", term)
		}
		if clue := s.clueQuoting(term); clue != nil {
			return text, clue
		}
	}
	return "", nil
}

// editsFailingTest holds for an edit of the first failed test's own body, unless
// many tests that the change did not touch failed with it.
func (s *search) editsFailingTest(e edit) (string, *clue) {
	const fewOthers = 3
	tests := s.failure.Tests
	if e.test == "" || len(tests) == 0 || !isTitleOf(e.test, tests[0]) {
		return "", nil
	}
	untouched := slices.DeleteFunc(slices.Clone(tests), func(test string) bool {
		return slices.ContainsFunc(s.edits, func(other edit) bool { return other.test != "" && isTitleOf(other.test, test) })
	})
	if len(untouched) > fewOthers {
		return "", nil
	}
	return "It adds or edits the failing test itself.", s.clueOfTest(tests[0])
}

func (s *search) editsAnyFailingTest(e edit) (string, *clue) {
	for _, test := range s.failure.Tests {
		if e.test != "" && isTitleOf(e.test, test) {
			return "It adds or edits one of the failing tests.", s.clueOfTest(test)
		}
	}
	return "", nil
}

// clueOfTest returns a test's first key line or, if it has none, its name.
func (s *search) clueOfTest(test string) *clue {
	for _, line := range s.failure.Lines {
		if line.Test == test {
			return &clue{Quote: Quote{line.Text, line.Path, line.Line, s.private}}
		}
	}
	return &clue{Quote: Quote{Text: test}}
}

// assignment matches the key that a line sets, as in "max_connections = 5" or "maxConnections: 5".
var assignment = regexp.MustCompile(`^"?(\w+)"?\s*[:=]\s*\S`)

// namesSetting holds if the failure names a key whose value the change replaces.
func (s *search) namesSetting(e edit) (string, *clue) {
	match := assignment.FindStringSubmatch(e.Text)
	if match == nil || !e.removed {
		return "", nil
	}
	return fmt.Sprintf("The failure names %s, whose value it changes.", match[1]), s.clueQuoting(match[1])
}

func (s *search) mentionsIdentifier(e edit) (string, *clue) {
	isRareUse := func(identifier string) bool {
		return e.uses(identifier) && !slices.Contains(s.change.Common, identifier)
	}
	for i, c := range s.clues {
		if j := slices.IndexFunc(c.identifiers, isRareUse); j >= 0 {
			return fmt.Sprintf("The failure names %s, which is on a line that it edits.", c.identifiers[j]), &s.clues[i]
		}
	}
	return "", nil
}

// namesResource matches a resource that a change adds or edits by the parts of its
// type: aws_nat_gateway is in NatGatewayLimitExceeded.
func (s *search) namesResource(e edit) (string, *clue) {
	if !s.failure.Infrastructure || e.removed {
		return "", nil
	}
	resource := cmp.Or(declaredResource(e.Text), e.resource)
	phrase := strings.Join(words(resource), " ")
	if IsOrdinary(phrase) {
		return "", nil
	}
	namesIt := func(c *clue) bool {
		return strings.Contains(" "+strings.Join(words(c.subject), " ")+" ", " "+phrase+" ")
	}
	return fmt.Sprintf("The error is about a kind of resource that it adds or edits, %s.", resource), s.findClue(namesIt)
}
