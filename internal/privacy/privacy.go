// Package privacy decides what a document may show in the place that it goes to.
//
// A struct that quotes text says where that came from, in a field of type [Origin]. The
// origin covers the struct's other fields, and all that they hold, down to the next struct
// with an origin. Text that no origin covers counts as private. Every document passes
// through [For] as it leaves the program, so a field that was forgotten is withheld.
//
// A field's tag says what is left of it where its origin may not go:
//
//	(none)                 nothing
//	privacy:"own"          all of it: it holds the program's own words, ids or links
//	privacy:"quote"        the words of [Withheld]
//	privacy:"word"         all of it if it is a single word, as a condition's reason should be
//	privacy:"path"         all of it if it names one of a build's own files, and so is a link
//	privacy:"like=Build"   what the origin of the neighbouring field Build allows
//
// The option "exact", as in privacy:"own,exact", neither masks nor looks into a field that is kept.
// It is for a patch, for an id that is looked up again, and for working data that nothing prints.
//
// Numbers, times and strings of a named type, which are the program's constants, are always kept.
package privacy

import (
	"fmt"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// An Origin says whether text came from where anyone can read it.
type Origin bool

// The origins. Text is private if it was read with credentials, or from the user's own dumps.
const (
	Public  Origin = false
	Private Origin = true
)

// Say chooses the words of a sentence that is published whatever its origin: quoting, which
// is made from text of this origin, or else plain, which holds none of it.
func (o Origin) Say(quoting, plain string) string {
	if o == Private {
		return plain
	}
	return quoting
}

// Withheld stands for a private line.
const Withheld = "(private text withheld)"

// A Place is where a document goes.
type Place string

// The places.
const (
	Terminal Place = "terminal" // a person's own, which may show everything
	Log      Place = "log"      // a CI system's log, step summary and artifacts
	Model    Place = "model"    // a language model, or an MCP client
	Slack    Place = "slack"
	Jira     Place = "jira"
	GitHub   Place = "github"
)

// Places is the value of the key publish_private.
type Places []Place

// listable are the places that publish_private can name. Only true includes [Log].
var listable = Places{Model, Slack, Jira, GitHub}

// UnmarshalYAML reads true, false, a list of places, or places separated by commas.
func (p *Places) UnmarshalYAML(node *yaml.Node) error {
	var everywhere bool
	if node.Decode(&everywhere) == nil {
		if everywhere {
			*p = append(Places{Log}, listable...)
		}
		return nil
	}
	var names []string
	if node.Decode(&names) != nil {
		names = strings.Split(node.Value, ",")
	}
	for _, name := range names {
		place := Place(strings.ToLower(strings.TrimSpace(name)))
		if !slices.Contains(listable, place) {
			mistake := fmt.Sprintf("line %d: publish_private has %q, but must be true, false or a list of model, slack, jira and github", node.Line, name)
			return &yaml.TypeError{Errors: []string{mistake}}
		}
		*p = append(*p, place)
	}
	return nil
}

// A Policy says where private text may go. The zero Policy keeps it to the terminal.
type Policy struct {
	PublishTo Places
	// Secrets are the program's own, which are masked by value.
	Secrets []string
}

// Allows reports whether text of an origin may go to a place.
func (p Policy) Allows(origin Origin, place Place) bool {
	return origin == Public || place == Terminal || slices.Contains(p.PublishTo, place)
}

// Reaching returns the most private origin that may go to a place, which is that of any text composed for it.
func (p Policy) Reaching(place Place) Origin { return Origin(p.Allows(Private, place)) }

// Strict returns the policy for what a stranger can ask for, which publishes no private text.
func (p Policy) Strict() Policy { return Policy{Secrets: p.Secrets} }
