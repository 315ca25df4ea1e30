package link

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/gitops"
)

// namesOnlyOldPin reports whether what failed is the version that a revert would bring back.
func (s *search) namesOnlyOldPin(e edit) bool {
	isNamed := func(value string) bool {
		return s.findClue(func(c *clue) bool { return c.holdsPin(e, value) }) != nil
	}
	return e.pin != nil && isNamed(e.pin.Before) && !isNamed(e.pin.After)
}

func (s *search) namesPin(e edit) (string, *clue) {
	return "The failure names its new " + pinNoun(e) + " in full.", s.findClue(func(c *clue) bool { return c.holdsPin(e, e.pin.After) })
}

func pinNoun(e edit) string {
	switch {
	case e.pin == nil:
		return "settings"
	case e.pin.Kind == gitops.KindImage:
		return "image"
	}
	return "version"
}

func (s *search) setsCondition(e edit) (string, *clue) {
	image := s.roleName(e)
	clue := s.findClue(func(c *clue) bool { return playsRole(image, c.condition.SetBy) })
	if clue == nil {
		return "", nil
	}
	return fmt.Sprintf("It changes %s, which sets the failing condition %s.", image, clue.condition.Type), clue
}

// roleKey is a key that says what its image is for, such as control-plane-operator-image.
var roleKey = regexp.MustCompile(`([a-z][a-z-]*)-image\W*$`)

// roleName returns the name that says what an edited pin is for, or "". The nearest
// telling name decides: another image in HyperShift's chart is not HyperShift.
func (s *search) roleName(e edit) string {
	if e.pin == nil {
		return ""
	}
	if key := roleKey.FindStringSubmatch(e.pin.Place); key != nil && slices.Contains(s.system.Images, key[1]) {
		return key[1]
	}
	for _, n := range e.allNames() {
		if n.text != "" && (n.declared || !isOrdinary(n.text)) {
			return n.text
		}
	}
	return ""
}

// playsRole reports whether an image is one of the roles, which are named after
// their usual images. A team's own build may put something before that name.
func playsRole(image string, roles []string) bool {
	return image != "" && slices.ContainsFunc(roles, func(role string) bool { return strings.HasSuffix("-"+image, "-"+role) })
}
