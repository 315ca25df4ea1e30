package link

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/whole"
)

// namesFile holds if the failure cites the edited file, and either no line of it or one near the edit.
func (s *search) namesFile(e edit) (string, *clue) {
	const nearLines = 10
	text, clue := s.mentionsFile(e)
	if clue == nil {
		return "", nil
	}
	_, after, _ := strings.Cut(clue.Text, folderAndName(e.path))
	if match := citedLine.FindStringSubmatch(after); match != nil {
		line, _ := strconv.Atoi(match[1]) // it has too few digits to fail
		if max(line-e.line.Number, e.line.Number-line) > nearLines {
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
	if e.isTest || !strings.Contains(e.path, "/") || strings.Contains(path.Base(e.path), "values") {
		return "", nil
	}
	cited := folderAndName(e.path)
	clue := s.findClue(func(c *clue) bool { return whole.Name.In(c.Text, cited) })
	if clue == nil {
		return "", nil
	}
	return fmt.Sprintf("The failure names %s, which it edits.", e.path), clue
}

// folderAndName is what it takes to know a file, since every module has a main.tf.
func folderAndName(file string) string {
	folder := file[:strings.LastIndexByte(file, '/')]
	return file[strings.LastIndexByte(folder, '/')+1:]
}

func (s *search) namesUniqueTerm(e edit) (string, *clue) {
	for _, term := range s.change.Unique {
		if e.uses(term) {
			return sayUniqueTerm(e, term), s.clueQuoting(term)
		}
	}
	return "", nil
}

func sayUniqueTerm(e edit, term string) string {
	switch {
	case isMessage(term):
		return fmt.Sprintf("The failure quotes the message %q, which it introduced.", term)
	case e.line.Removed:
		return fmt.Sprintf("The failure names %s, which it removed.", term)
	}
	return fmt.Sprintf("The failure names %s, which it introduced.", term)
}

// editsFailingTest holds for an edit of the first failed test's own body, unless
// many tests that the change did not touch failed with it.
func (s *search) editsFailingTest(e edit) (string, *clue) {
	const fewOthers = 3
	failed := s.failure.Tests
	test := s.failedTestOf(e)
	if test == "" || test != failed[0] {
		return "", nil
	}
	untouched := list.Where(failed, func(test string) bool {
		return !slices.ContainsFunc(s.editedTests(), func(title string) bool { return isTitleOf(title, test) })
	})
	if len(untouched) > fewOthers {
		return "", nil
	}
	return "It adds or edits the failing test itself.", s.clueOfTest(test)
}

func (s *search) editsAnyFailingTest(e edit) (string, *clue) {
	if test := s.failedTestOf(e); test != "" {
		return "It adds or edits one of the failing tests.", s.clueOfTest(test)
	}
	return "", nil
}

// failedTestOf returns the first failed test whose body an edit is in, or "".
func (s *search) failedTestOf(e edit) string {
	if len(s.failure.Tests) == 0 {
		return ""
	}
	title := e.test()
	for _, test := range s.failure.Tests {
		if title != "" && isTitleOf(title, test) {
			return test
		}
	}
	return ""
}

// titlesOfTests returns those whose bodies the edits are in.
func titlesOfTests(edits []edit) []string {
	return slices.DeleteFunc(slices.Compact(list.Map(edits, edit.test)), func(title string) bool { return title == "" })
}

// clueOfTest returns a test's first key line or, if it has none, its name.
func (s *search) clueOfTest(test string) *clue {
	for _, line := range s.failure.Lines {
		if line.Test == test {
			return &clue{Quote: Quote{Text: line.Text, Path: line.Path, Line: line.Line, Private: s.private}}
		}
	}
	return &clue{Quote: Quote{Text: test}}
}

// namesSetting holds if the failure names a key whose value the change replaces.
func (s *search) namesSetting(e edit) (string, *clue) {
	if !e.line.Removed {
		return "", nil
	}
	for i, c := range s.clues {
		for _, key := range c.identifiers {
			if e.uses(key) && anyGroup(assignment, e.line.Code) == key {
				return fmt.Sprintf("The failure names %s, whose value it changes.", key), &s.clues[i]
			}
		}
	}
	return "", nil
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
	if !s.failure.Infrastructure || e.line.Removed {
		return "", nil
	}
	resource := e.resource()
	phrase := strings.Join(words(resource), " ")
	if isOrdinary(phrase) {
		return "", nil
	}
	namesIt := func(c *clue) bool {
		return strings.Contains(" "+strings.Join(words(c.subject), " ")+" ", " "+phrase+" ")
	}
	return fmt.Sprintf("The error is about a kind of resource that it adds or edits, %s.", resource), s.findClue(namesIt)
}
