package link

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/internal/list"
)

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
	if len(failed) == 0 || !isTitleOf(e.test(), failed[0]) {
		return "", nil
	}
	untouched := list.Where(failed, func(test string) bool {
		return !slices.ContainsFunc(s.editedTests(), func(title string) bool { return isTitleOf(title, test) })
	})
	if len(untouched) > fewOthers {
		return "", nil
	}
	return "It adds or edits the failing test itself.", s.clueOfTest(failed[0])
}

// titlesOfTests returns those whose bodies the edits are in.
func titlesOfTests(edits []edit) []string {
	return slices.DeleteFunc(slices.Compact(list.Map(edits, edit.test)), func(title string) bool { return title == "" })
}

// clueOfTest returns a test's first key line or, if it has none, its name.
func (s *search) clueOfTest(test string) *clue {
	for _, line := range s.failure.Lines {
		if line.Test == test {
			return s.clueOfLine(line)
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

// resourceDeclaration matches the first line of a cloud or Kubernetes resource. Its groups are the resource's type:
//
//	resource "aws_nat_gateway" "egress" {
//	kind: PersistentVolumeClaim
var resourceDeclaration = regexp.MustCompile(`^(?:resource "[a-z]+_(\w+)"|(?:- )?kind: (\w+)$|Type: AWS::\w+::(\w+))`)

// declaredResource returns the type of the resource that a line declares, or "".
func declaredResource(line string) string { return anyGroup(resourceDeclaration, line) }

// resource returns the type of the resource that an edit declares or, in Terraform, is in. It may be "".
func (e edit) resource() string {
	if suspect.IsTerraform(e.path) && e.line.Block != nil {
		return e.line.Block.Title(declaredResource)
	}
	return declaredResource(e.line.Code)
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
