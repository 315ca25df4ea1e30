package link

import (
	"slices"
	"sync"

	"github.com/ci-analyser/ci-analyser/analyser/suspect"
)

// NamesComponent is the rule of a failure that names a service which the change touches.
const NamesComponent = "names-component"

const (
	refusesPin      = "refuses-image"
	namesPin        = "names-image"
	namesIdentifier = "names-identifier"
)

// QuotesPin reports whether the failure holds the new value of a pin.
func (r Reason) QuotesPin() bool { return r.Rule == refusesPin || r.Rule == namesPin }

// QuotesChange reports whether the failure holds text that only this change has.
func (r Reason) QuotesChange() bool { return r.QuotesPin() || r.Rule == namesIdentifier }

// A rule is one way in which a clue can point to an edit.
type rule struct {
	name   string
	link   Strength
	proves Proof
	// edits are the kinds that it applies to.
	edits editKind
	// apply returns its sentence and its clue, or nil if it does not hold.
	apply  func(*search, edit) (string, *clue)
	traits trait
}

// A trait sets a rule apart from those that hold only for the deployed repository and a failure of the product. Traits combine as bits.
type trait int

const (
	upstream    trait = 1 << iota // it holds for a commit of another repository too
	inOutage                      // it holds for a failure of infrastructure too
	byPlainWord                   // see [Reason.IsPlainWord]
)

// rules are strongest first.
var rules = []rule{
	{refusesPin, Strong, Refusal, pinEdit, (*search).refusesPin, 0},
	{namesIdentifier, Strong, Quotation, lineEdit, (*search).quotesUniqueTerm, upstream},
	{namesPin, Strong, NoProof, pinEdit, (*search).namesPin, 0},
	{"names-version", Strong, NoProof, installEdit, (*search).namesVersion, 0},
	{"sets-condition", Strong, NoProof, pinEdit, (*search).setsCondition, 0},
	{"edits-test", Strong, NoProof, lineEdit, (*search).editsFailingTest, upstream},
	{NamesComponent, Strong, NoProof, pinEdit | lineEdit, (*search).namesComponent, inOutage},
	{"names-file", Strong, NoProof, lineEdit, (*search).namesFile, upstream},
	{namesIdentifier, Strong, NoProof, lineEdit, (*search).namesUniqueTerm, upstream | inOutage},
	{NamesComponent, Strong, NoProof, lineEdit, (*search).namesKey, inOutage | byPlainWord},
	{"names-version", Weak, NoProof, installEdit, (*search).mentionsVersion, 0},
	{"error-of-provider", Weak, NoProof, installEdit, (*search).isErrorOfProvider, 0},
	{"names-counterpart", Weak, NoProof, pinEdit | lineEdit, (*search).namesCounterpart, 0},
	{"names-setting", Weak, NoProof, lineEdit, (*search).namesSetting, inOutage | byPlainWord},
	{"mentions-file", Weak, NoProof, lineEdit, (*search).mentionsFile, upstream},
	{"part-of-system", Weak, NoProof, pinEdit | lineEdit, (*search).isPartOfSystem, 0},
	{"mentions-component", Weak, NoProof, pinEdit | lineEdit, (*search).mentionsComponent, 0},
	{"mentions-identifier", Weak, NoProof, lineEdit, (*search).mentionsIdentifier, inOutage | byPlainWord},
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
		if c.Upstream && r.traits&upstream == 0 || m.failure.Infrastructure && r.traits&inOutage == 0 {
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
				Proves: r.proves, IsFaint: clue.origin == testTitle, IsPlainWord: r.traits&byPlainWord != 0,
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
