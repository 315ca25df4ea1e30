package link

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/gitops"
)

// The rules that the verdict tells apart from the others.
const (
	RefusesPin       = "refuses-image"
	NamesPin         = "names-image"
	EditsTest        = "edits-test"
	NamesCounterpart = "names-counterpart"
)

// QuotesPin reports whether the failure holds the new value of a pin.
func (r Reason) QuotesPin() bool { return r.Rule == RefusesPin || r.Rule == NamesPin }

// A rule is one way in which a clue can point to an edit.
type rule struct {
	name string
	link Strength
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
	{RefusesPin, Strong, (*search).refusesPin, scope{}},
	{NamesPin, Strong, (*search).namesPin, scope{}},
	{"names-registry", Strong, (*search).namesNewRegistry, inOutage},
	{"sets-condition", Strong, (*search).setsCondition, scope{}},
	{EditsTest, Strong, (*search).editsFailingTest, inSource},
	{"names-component", Strong, (*search).namesComponent, inOutage},
	{"names-file", Strong, (*search).namesFile, inSource},
	{"names-identifier", Strong, (*search).namesUniqueTerm, everywhere},
	{NamesCounterpart, Weak, (*search).namesCounterpart, scope{}},
	{"part-of-system", Weak, (*search).isPartOfSystem, scope{}},
	{"edits-other-test", Weak, (*search).editsAnyFailingTest, inSource},
	{"mentions-component", Weak, (*search).mentionsComponent, scope{}},
	{"mentions-identifier", Weak, (*search).mentionsIdentifier, inOutage},
	{"names-resource", Weak, (*search).namesResource, inOutage},
}

// Reasons returns the links between the failure and a change to the deployed
// repository: each rule's first, of the greatest strength that there is.
func (m *Matcher) Reasons(c Change) []Reason {
	return m.reasons(c, func(rule) bool { return true })
}

// InnerReasons is [Matcher.Reasons] for a commit of another repository, such as an image's or the tests'.
func (m *Matcher) InnerReasons(c Change) []Reason {
	return m.reasons(c, func(r rule) bool { return r.scope.source })
}

func (m *Matcher) reasons(c Change, applies func(rule) bool) []Reason {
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
	change Change
	edits  []edit
	// mentions remembers clueNaming, as many lines have the same names.
	mentions map[mention]*clue
}

type mention struct {
	name  name
	least Strength
}

func (s *search) firstReason(r rule) (Reason, bool) {
	for _, e := range s.edits {
		if text, clue := r.apply(s, e); clue != nil {
			reason := Reason{Rule: r.name, Link: r.link, Text: text, Log: clue.Quote, Diff: e.Quote}
			if e.pin != nil {
				reason.Pin = e.pin.After
			}
			return reason, true
		}
	}
	return Reason{}, false
}

func (s *search) mentioning(n name, least Strength) *clue {
	key := mention{n, least}
	if _, known := s.mentions[key]; !known {
		s.mentions[key] = s.clueNaming(n, least)
	}
	return s.mentions[key]
}

// holdsPin reports whether a clue holds a value of an edit's pin. A version that
// is not an image's counts only beside the name of what it is the version of.
func holdsPin(c *clue, e edit, value string) bool {
	if e.pin.Kind == gitops.KindImage {
		return holdsReference(c.Text, value, e.allNames())
	}
	namesComponent := e.pin.Component != "" && strings.Contains(c.Text, e.pin.Component)
	return namesComponent && value != "" && holdsWhole(c.Text, value)
}

// namesOnlyOldPin reports whether what failed is the version that a revert would bring back.
func (s *search) namesOnlyOldPin(e edit) bool {
	isNamed := func(value string) bool {
		return s.findClue(func(c *clue) bool { return holdsPin(c, e, value) }) != nil
	}
	return e.pin != nil && isNamed(e.pin.Before) && !isNamed(e.pin.After)
}

var refusal = regexp.MustCompile(`(?i)(?:failed to|unable to|cannot|back-off|error) pull|ErrImagePull|ImagePullBackOff|manifest unknown|not found|no such|does not exist|invalid|unsupported|not supported|no matching|denied|unauthorized`)

func (s *search) refusesPin(e edit) (string, *clue) {
	if e.pin == nil {
		return "", nil
	}
	refuses := func(c *clue) bool { return holdsPin(c, e, e.pin.After) && refusal.MatchString(c.Text) }
	return "The error refuses its new " + pinNoun(e) + " by name.", s.findClue(refuses)
}

func (s *search) namesPin(e edit) (string, *clue) {
	if e.pin == nil {
		return "", nil
	}
	return "The failure names its new " + pinNoun(e) + " in full.", s.findClue(func(c *clue) bool { return holdsPin(c, e, e.pin.After) })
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

// namesNewRegistry is for an image that moved to a host which does not answer.
func (s *search) namesNewRegistry(e edit) (string, *clue) {
	if e.pin == nil || e.pin.Kind != gitops.KindImage {
		return "", nil
	}
	host, _, hasPath := strings.Cut(e.pin.After, "/")
	isNewHost := strings.Contains(host, ".") && !strings.HasPrefix(e.pin.Before, host+"/")
	if !hasPath || !isNewHost {
		return "", nil
	}
	return fmt.Sprintf("The failure names %s, to which it moves an image.", host), s.findClue(func(c *clue) bool { return holdsWhole(c.Text, host) })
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
		if n.text != "" && (n.declared || !IsOrdinary(n.text)) {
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

func (s *search) namesComponent(e edit) (string, *clue) {
	// A registry that is down names whichever image was being pulled.
	if s.failure.Infrastructure && e.pin != nil {
		if _, clue := s.namesPin(e); clue != nil {
			return "", nil
		}
	}
	return s.componentMention(e, Strong)
}

func (s *search) mentionsComponent(e edit) (string, *clue) { return s.componentMention(e, Weak) }

func (s *search) componentMention(e edit, least Strength) (string, *clue) {
	for _, n := range s.componentNames(e) {
		if clue := s.mentioning(n, least); clue != nil {
			return fmt.Sprintf("The failure names %s, whose %s it changes.", n.text, pinNoun(e)), clue
		}
	}
	return "", nil
}

func (s *search) componentNames(e edit) []name {
	if s.umbrellas[e.chart.text] {
		return e.names
	}
	return e.allNames()
}

// namesCounterpart ties a service to its operator, either of which can break the other.
func (s *search) namesCounterpart(e edit) (string, *clue) {
	for _, n := range s.componentNames(e) {
		if !n.declared || IsOrdinary(n.text) {
			continue
		}
		other := n.counterpart()
		if clue := s.mentioning(other, Strong); clue != nil {
			return fmt.Sprintf("The failure names %s, and it changes the %s of %s.", other.text, pinNoun(e), n.text), clue
		}
	}
	return "", nil
}

// namesFile wants a file's folder as well as its name, since every module has a main.tf.
// A file of values is named by every command that reads it, and a test's by every failure in it.
func (s *search) namesFile(e edit) (string, *clue) {
	folder, base := path.Base(path.Dir(e.Path)), path.Base(e.Path)
	isNamedAnyway := strings.Contains(base, "values") || IsTestSource(e.Path)
	if e.pin != nil || folder == "." || isNamedAnyway {
		return "", nil
	}
	clue := s.findClue(func(c *clue) bool { return strings.Contains(c.Text, folder+"/"+base) })
	if clue == nil {
		return "", nil
	}
	return fmt.Sprintf("The failure names %s, which it edits.", e.Path), clue
}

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

func (s *search) mentionsIdentifier(e edit) (string, *clue) {
	for i, c := range s.clues {
		if j := slices.IndexFunc(c.identifiers, e.uses); j >= 0 {
			return fmt.Sprintf("The failure names %s, which is on a line that it edits.", c.identifiers[j]), &s.clues[i]
		}
	}
	return "", nil
}

// declaration matches a line that declares a cloud or Kubernetes resource. Its group is the resource's type:
//
//	resource "aws_nat_gateway" "egress" {
//	kind: PersistentVolumeClaim
var declaration = regexp.MustCompile(`^(?:resource "[a-z]+_(\w+)"|(?:- )?kind: (\w+)$|Type: AWS::\w+::(\w+))`)

// namesResource matches a resource that a change adds by the parts of its type:
// aws_nat_gateway is in NatGatewayLimitExceeded.
func (s *search) namesResource(e edit) (string, *clue) {
	if !s.failure.Infrastructure || e.removed {
		return "", nil
	}
	match := declaration.FindStringSubmatch(e.Text)
	if match == nil {
		return "", nil
	}
	resource := match[1] + match[2] + match[3]
	phrase := strings.Join(words(resource), " ")
	if IsOrdinary(phrase) {
		return "", nil
	}
	namesIt := func(c *clue) bool {
		return strings.Contains(" "+strings.Join(words(c.subject), " ")+" ", " "+phrase+" ")
	}
	return fmt.Sprintf("The error is about the kind of resource that it adds, %s.", resource), s.findClue(namesIt)
}
