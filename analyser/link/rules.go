package link

import (
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/suspect"
)

// The rules that the verdict tells apart from the others.
const (
	RefusesPin     = "refuses-image"
	EditsTest      = "edits-test"
	NamesComponent = "names-component"
)

const (
	namesPin         = "names-image"
	namesIdentifier  = "names-identifier"
	namesCounterpart = "names-counterpart"
	namesSetting     = "names-setting"
)

// QuotesPin reports whether the failure holds the new value of a pin.
func (r Reason) QuotesPin() bool { return r.Rule == RefusesPin || r.Rule == namesPin }

// QuotesChange reports whether the failure holds text that only this change has.
func (r Reason) QuotesChange() bool { return r.QuotesPin() || r.Rule == namesIdentifier }

// RivalsAName reports whether a weak link is as good a lead as another change's component being named.
func (r Reason) RivalsAName() bool { return r.Rule == namesCounterpart || r.Rule == namesSetting }

// A rule is one way in which a clue can point to an edit.
type rule struct {
	name string
	link Strength
	// edits are the kinds that it applies to.
	edits editKind
	// apply returns its sentence and its clue, or nil if it does not hold.
	apply func(*search, edit) (string, *clue)
	scope scope
}

// A scope says where a rule applies, besides a commit of the deployed repository and a failure of the product.
type scope struct {
	// source is for a commit of another repository, whose folders and keys name no deployed service.
	source bool
	// outage is for a failure of infrastructure, where a change needs more than a likeness.
	outage bool
}

var (
	everywhere = scope{source: true, outage: true}
	inSource   = scope{source: true}
	inOutage   = scope{outage: true}
)

// rules are strongest first.
var rules = []rule{
	{RefusesPin, Strong, pinEdit, (*search).refusesPin, scope{}},
	{namesPin, Strong, pinEdit, (*search).namesPin, scope{}},
	{"names-version", Strong, installEdit, (*search).namesVersion, scope{}},
	{"sets-condition", Strong, pinEdit, (*search).setsCondition, scope{}},
	{EditsTest, Strong, lineEdit, (*search).editsFailingTest, inSource},
	{NamesComponent, Strong, pinEdit | lineEdit, (*search).namesComponent, inOutage},
	{"names-file", Strong, lineEdit, (*search).namesFile, inSource},
	{namesIdentifier, Strong, lineEdit, (*search).namesUniqueTerm, everywhere},
	{"names-version", Weak, installEdit, (*search).mentionsVersion, scope{}},
	{"error-of-provider", Weak, installEdit, (*search).isErrorOfProvider, scope{}},
	{namesCounterpart, Weak, pinEdit | lineEdit, (*search).namesCounterpart, scope{}},
	{namesSetting, Weak, lineEdit, (*search).namesSetting, inOutage},
	{"mentions-file", Weak, lineEdit, (*search).mentionsFile, inSource},
	{"part-of-system", Weak, pinEdit | lineEdit, (*search).isPartOfSystem, scope{}},
	{"edits-other-test", Weak, lineEdit, (*search).editsAnyFailingTest, inSource},
	{"mentions-component", Weak, pinEdit | lineEdit, (*search).mentionsComponent, scope{}},
	{"mentions-identifier", Weak, lineEdit, (*search).mentionsIdentifier, inOutage},
	{"names-host", Weak, pinEdit | lineEdit, (*search).namesNewHost, inOutage},
	{"names-resource", Weak, lineEdit, (*search).namesResource, inOutage},
}

// IsLinked reports whether [Matcher.Reasons] finds any.
func (m *Matcher) IsLinked(c suspect.Change) bool { return len(m.Reasons(c)) > 0 }

// Reasons returns the links between the failure and a change to the deployed
// repository: each rule's first, of the greatest strength that there is.
func (m *Matcher) Reasons(c suspect.Change) []Reason {
	return m.reasons(c, func(rule) bool { return true })
}

// InnerReasons is [Matcher.Reasons] for a commit of another repository, such as an image's or the tests'.
func (m *Matcher) InnerReasons(c suspect.Change) []Reason {
	return m.reasons(c, func(r rule) bool { return r.scope.source })
}

func (m *Matcher) reasons(c suspect.Change, applies func(rule) bool) []Reason {
	s := &search{Matcher: m, change: c, mentions: map[mention]*clue{}}
	s.edits = slices.DeleteFunc(m.edits(c), s.namesOnlyOldPin)
	var reasons []Reason
	for _, r := range rules {
		if r.link < Strongest(reasons) {
			break
		}
		if !applies(r) || m.failure.Infrastructure && !r.scope.outage {
			continue
		}
		reason, found := s.firstReason(r)
		if found && !slices.ContainsFunc(reasons, func(known Reason) bool { return known.Diff == reason.Diff }) {
			reasons = append(reasons, reason)
		}
	}
	return reasons
}

// A search looks for the links of one change.
type search struct {
	*Matcher
	change suspect.Change
	edits  []edit
	// mentions remembers the answers of mentioning, as many lines have the same names.
	mentions map[mention]*clue
}

type mention struct {
	name        name
	least       Strength
	inTerraform bool
}

func (s *search) firstReason(r rule) (Reason, bool) {
	for _, e := range s.edits {
		if r.edits&e.kind == 0 {
			continue
		}
		if text, clue := r.apply(s, e); clue != nil {
			return Reason{Rule: r.name, Link: r.link, Text: text, Log: clue.Quote, Diff: e.Quote, Pin: e.newValue}, true
		}
	}
	return Reason{}, false
}

// mentioning returns the first clue that speaks of one of an edit's names at least that surely, or nil.
func (s *search) mentioning(e edit, n name, least Strength) *clue {
	key := mention{n, least, suspect.IsTerraform(e.Path)}
	if _, known := s.mentions[key]; !known {
		s.mentions[key] = s.findClue(func(c *clue) bool {
			// A database or a role is often named after the service that uses it, whose chart cannot break it.
			canBeAboutEdit := key.inTerraform || !c.isAboutCloudResource
			return canBeAboutEdit && n.mentionIn(c.subject) >= least
		})
	}
	return s.mentions[key]
}
