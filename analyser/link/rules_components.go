package link

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/gitops"
)

func (s *search) namesComponent(e edit) (string, *clue) {
	// A registry that is down names whichever image was being pulled. That counts only if the change chose the registry.
	if s.failure.Infrastructure && e.pin != nil && !e.movesRegistry() {
		if _, clue := s.namesPin(e); clue != nil {
			return "", nil
		}
	}
	names := s.componentNames(e, Strong)
	if e.kind == lineEdit {
		names = names[len(e.names):] // only its chart's: its keys are for namesKey
	}
	return s.componentMention(e, names, Strong)
}

// namesKey holds if the failure names a service, and the edit is under a key or in a file of that name.
func (s *search) namesKey(e edit) (string, *clue) { return s.componentMention(e, e.names, Strong) }

// needsNoChange matches the errors that time alone brings, whichever component meets them first.
var needsNoChange = regexp.MustCompile(`(?i)(?:certificate|token|credentials?|password) (?:has |have |is )?expired|provide credentials|no space left`)

func (s *search) mentionsComponent(e edit) (string, *clue) {
	return s.componentMention(e, s.componentNames(e, Weak), Weak)
}

func (s *search) componentMention(e edit, names []name, least Strength) (string, *clue) {
	for _, n := range names {
		clue := s.mentioning(e, n, least)
		if clue != nil && (least == Weak || !needsNoChange.MatchString(clue.Text)) {
			return fmt.Sprintf("The failure names %s, whose %s it changes.", n.text, pinNoun(e)), clue
		}
	}
	return "", nil
}

// componentNames returns the names by which a mention links an edit that strongly.
// A chart's name is only a weak link to a sidecar's image.
func (s *search) componentNames(e edit, strength Strength) []name {
	hasOwnName := e.pin != nil && e.pin.Kind == gitops.KindImage && e.pin.Component != "" && e.pin.Component != e.chart.text
	isSidecar := hasOwnName && s.hasMainImage[e.chart.text]
	if s.umbrellas[e.chart.text] || isSidecar && strength == Strong {
		return e.names
	}
	return e.allNames()
}

// namesCounterpart ties a service to its operator, either of which can break the other.
func (s *search) namesCounterpart(e edit) (string, *clue) {
	for _, n := range s.componentNames(e, Strong) {
		if !n.declared || isOrdinary(n.text) {
			continue
		}
		other := n.counterpart()
		if clue := s.mentioning(e, other, Strong); clue != nil {
			return fmt.Sprintf("The failure names %s, and it changes the %s of %s.", other.text, pinNoun(e), n.text), clue
		}
	}
	return "", nil
}

func (s *search) isPartOfSystem(e edit) (string, *clue) {
	const failing = "A hosted cluster did not become healthy, and "
	isSystem := func(n name) bool { return slices.Contains(s.system.Images, n.text) }
	var text string
	switch image := s.roleName(e); {
	case playsRole(image, s.system.Images):
		text = failing + image + " is one of the images that make such clusters."
	case e.inTemplate:
		text = failing + "it edits a template for such clusters."
	case isSystem(e.chart), e.pin == nil && slices.ContainsFunc(e.names, isSystem):
		text = failing + "it edits the settings of what makes such clusters."
	default:
		return "", nil
	}
	// A test may say that it gave up on a cluster without printing any condition.
	return text, s.findClue(func(c *clue) bool {
		return c.hosted || slices.ContainsFunc(s.system.Kinds, func(kind string) bool { return strings.Contains(c.subject, kind+" ") })
	})
}
