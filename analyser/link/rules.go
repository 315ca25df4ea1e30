package link

import (
	"slices"
	"sync"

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
	name   string
	link   Strength
	proves Proof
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
	{RefusesPin, Strong, Refusal, pinEdit, (*search).refusesPin, scope{}},
	{namesIdentifier, Strong, Quotation, lineEdit, (*search).quotesUniqueTerm, inSource},
	{namesPin, Strong, NoProof, pinEdit, (*search).namesPin, scope{}},
	{"names-version", Strong, NoProof, installEdit, (*search).namesVersion, scope{}},
	{"sets-condition", Strong, NoProof, pinEdit, (*search).setsCondition, scope{}},
	{EditsTest, Strong, NoProof, lineEdit, (*search).editsFailingTest, inSource},
	{NamesComponent, Strong, NoProof, pinEdit | lineEdit, (*search).namesComponent, inOutage},
	{"names-file", Strong, NoProof, lineEdit, (*search).namesFile, inSource},
	{namesIdentifier, Strong, NoProof, lineEdit, (*search).namesUniqueTerm, everywhere},
	{"names-version", Weak, NoProof, installEdit, (*search).mentionsVersion, scope{}},
	{"error-of-provider", Weak, NoProof, installEdit, (*search).isErrorOfProvider, scope{}},
	{namesCounterpart, Weak, NoProof, pinEdit | lineEdit, (*search).namesCounterpart, scope{}},
	{namesSetting, Weak, NoProof, lineEdit, (*search).namesSetting, inOutage},
	{"mentions-file", Weak, NoProof, lineEdit, (*search).mentionsFile, inSource},
	{"part-of-system", Weak, NoProof, pinEdit | lineEdit, (*search).isPartOfSystem, scope{}},
	{"edits-other-test", Weak, NoProof, lineEdit, (*search).editsAnyFailingTest, inSource},
	{"mentions-component", Weak, NoProof, pinEdit | lineEdit, (*search).mentionsComponent, scope{}},
	{"mentions-identifier", Weak, NoProof, lineEdit, (*search).mentionsIdentifier, inOutage},
	{"names-host", Weak, NoProof, pinEdit | lineEdit, (*search).namesNewHost, inOutage},
	{"names-resource", Weak, NoProof, lineEdit, (*search).namesResource, inOutage},
}

// IsLinked reports whether [Matcher.Reasons] finds any.
func (m *Matcher) IsLinked(c suspect.Change) bool { return len(m.Reasons(c)) > 0 }

// Reasons returns the links between the failure and a change: each rule's first, of the greatest strength that there is.
func (m *Matcher) Reasons(c suspect.Change) []Reason {
	s := &search{Matcher: m, change: c, mentions: map[question]*clue{}}
	s.edits = slices.DeleteFunc(m.edits(c), s.namesOnlyOldPin)
	s.editedTests = sync.OnceValue(func() []string { return titlesOfTests(s.edits) })
	var reasons []Reason
	for _, r := range rules {
		if r.link < Strongest(reasons) {
			break
		}
		if c.Upstream && !r.scope.source || m.failure.Infrastructure && !r.scope.outage {
			continue
		}
		reason, found := s.firstReason(r)
		repeats := func(known Reason) bool { return known.Diff == reason.Diff || known.Rule == reason.Rule }
		if found && !slices.ContainsFunc(reasons, repeats) {
			reasons = append(reasons, reason)
		}
	}
	return reasons
}

// InnerReasons is [Matcher.Reasons] for a commit of another repository, such as an image's or the tests'.
func (m *Matcher) InnerReasons(c suspect.Change) []Reason {
	c.Upstream = true
	return m.Reasons(c)
}

// A search looks for the links of one change.
type search struct {
	*Matcher
	change      suspect.Change
	edits       []edit
	editedTests func() []string
	// mentions remembers the answers of mentioning, as many lines have the same names.
	mentions map[question]*clue
}

type question struct {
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
			return Reason{
				Rule: r.name, Link: r.link, Text: text, Log: clue.Quote, Diff: e.quote(), Pin: e.newValue,
				Proves: r.proves, IsFaint: clue.origin == testTitle,
			}, true
		}
	}
	return Reason{}, false
}

// mentioning returns the first clue that speaks of one of an edit's names at least that surely, or nil.
func (s *search) mentioning(e edit, n name, least Strength) *clue {
	key := question{n, least, suspect.IsTerraform(e.path)}
	if _, known := s.mentions[key]; !known {
		s.mentions[key] = s.findClue(func(c *clue) bool {
			// A database or a role is often named after the service that uses it, whose chart cannot break it.
			canBeAboutEdit := key.inTerraform || !c.isAboutCloudResource
			return canBeAboutEdit && c.speaksOf(n) >= least
		})
	}
	return s.mentions[key]
}
