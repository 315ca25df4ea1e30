package verdict

import (
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/conditions"
)

// A clue is a key line, or a condition that was still unhealthy at the end.
type clue struct {
	Quote
	said        string // its text, without what is beside the point
	identifiers []string
	condition   conditions.Observation
	hosted      bool
}

// maxClueLines is how far down the key lines a name still counts.
const maxClueLines = 5

// clues returns what may be held against a change. That leaves out whatever
// passing builds show too, and the lines of other failed tests.
func (e Evidence) clues() []clue {
	r := e.Subject
	var clues []clue
	for _, t := range r.Timelines {
		for _, o := range t.Faults() {
			clues = append(clues, clue{Quote: Quote{strings.TrimSuffix(o.String()+": "+o.Message, ": "), o.Path, o.Line, t.Private}, condition: o, hosted: t.Hosted()})
		}
	}
	if f := r.Record.Failure; f != nil {
		for _, line := range f.Lines[:min(len(f.Lines), maxClueLines)] {
			if !line.Usual && !line.Guess && (line.Test == "" || line.Test == f.Tests[0]) {
				clues = append(clues, clue{Quote: Quote{line.Text, line.Path, line.Line, r.Private}})
			}
		}
	}
	for i := range clues {
		clues[i].said = beside.ReplaceAllString(clues[i].Text, " $1")
		clues[i].identifiers = slices.DeleteFunc(identifiers(clues[i].said), e.isConditionWord)
	}
	return clues
}

// isConditionWord reports whether conditions are made of a word, which then belongs to no change.
func (e Evidence) isConditionWord(word string) bool {
	return slices.Contains(e.System.Kinds, word) || slices.ContainsFunc(e.Subject.Timelines, func(t conditions.Timeline) bool {
		return slices.ContainsFunc(t.Observations, func(o conditions.Observation) bool { return word == o.Type || word == o.Reason })
	})
}

// Identifiers returns the distinctive words of the failure that c's diff adds, and those that it removes.
func (e Evidence) Identifiers(c Change) (added, removed []string) {
	edits := (&weighing{}).edits(c)
	var ids []string
	for _, clue := range e.clues() {
		ids = append(ids, clue.identifiers...)
	}
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		adds := slices.ContainsFunc(edits, func(e edit) bool { return !e.removed && e.uses(id) })
		removes := slices.ContainsFunc(edits, func(e edit) bool { return e.removed && e.uses(id) })
		if adds && !removes {
			added = append(added, id)
		} else if removes && !adds {
			removed = append(removed, id)
		}
	}
	return added, removed
}

func (e edit) uses(identifier string) bool {
	return e.image == nil && strings.Contains(e.Text, identifier) && slices.Contains(word.FindAllString(e.Text, -1), identifier)
}
