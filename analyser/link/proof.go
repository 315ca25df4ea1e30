package link

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/whole"
)

// A Proof says how the failure's own words prove that a change is its cause.
type Proof int

const (
	// NoProof leaves a link a lead, however strong.
	NoProof Proof = iota
	// Refusal is an error which says that exactly the new version does not exist or is not allowed.
	Refusal
	// Quotation is an error about a name or message that only this change defined or removed.
	Quotation
)

// AllowsDraft is false for a lead that is too little for a pull request.
func (r Reason) AllowsDraft() bool { return !r.IsFaint }

// outsideCause matches the errors that need no change, and that name whichever image or service met them.
var outsideCause = regexp.MustCompile(`(?i)` + needsNoChange.String() +
	`|unauthorized|authentication (?:is )?required|docker login|no basic auth|access (?:to .{1,40} )?(?:is )?denied|401 |403 forbidden` +
	`|bad gateway|service unavailable|gateway time-?out|internal server error|(?:status|code)\W{1,3}(?:429|5\d\d)\b|too ?many ?requests` +
	`|i/o timeout|handshake timeout|deadline exceeded|connection (?:refused|reset)`)

// provingClue returns the first clue that matches, of those that can prove anything.
func (m *Matcher) provingClue(matches func(*clue) bool) *clue {
	return m.findClue(func(c *clue) bool {
		return c.origin <= stuckPod && matches(c) && !outsideCause.MatchString(c.Text)
	})
}

var (
	// unknownVersion is how a registry or a chart's repository says that it has no such version.
	unknownVersion = regexp.MustCompile(`(?i)manifest unknown|no matching manifest|no image found|invalid reference|` +
		`was deleted or has expired|code = NotFound.*failed to resolve|no match for platform|no (?:chart|matching) version`)
	unknownRepository = regexp.MustCompile(`(?i)name unknown|repository does not exist`)
	// refusedHere follows a version directly, as in `version "6.2.0" not found`. Without
	// a verb, the phrase must end there: `ledger:2: invalid certificate` refuses something else.
	refusedHere = regexp.MustCompile(`(?i)^["'\\:]* (?:(?:is|was) ` + refused + `|` + refused + `(?:$| ?[^\w ]| (?:in|by|for|on)\b))`)
	// otherCopy matches what an error says of a mirror or a cache, which may lack an image that its registry has.
	otherCopy = regexp.MustCompile(`(?i)\(mirrors also failed: .*?(?:\]\)|$)|not found (?:locally|(?:in|on) (?:the )?(?:local|cache|node))`)
)

const refused = `(?:not (?:found|supported|allowed|permitted)|unsupported|invalid|does not exist)`

// refusesPin wants an error about the version itself. A pull can also fail for a
// full disk or an expired token, which no revert mends.
func (s *search) refusesPin(e edit) (string, *clue) {
	_, version := e.pin.Versions()
	oldName, _, _ := gitops.SplitImage(e.pin.Before)
	newName, _, _ := gitops.SplitImage(e.pin.After)
	movedRepository := e.pin.Kind == gitops.KindImage && oldName != "" && oldName != newName
	clue := s.provingClue(func(c *clue) bool {
		text := otherCopy.ReplaceAllString(c.Text, "")
		at := strings.LastIndex(text, version)
		if at < 0 || !c.holdsPin(e, e.pin.After) {
			return false
		}
		saysUnknown := unknownVersion.MatchString(text) || movedRepository && unknownRepository.MatchString(text)
		return (saysUnknown || refusedHere.MatchString(text[at+len(version):])) && !s.refusesOtherImages()
	})
	return "The error refuses its new " + pinNoun(e) + " by name.", clue
}

// refusesOtherImages reports whether the failure also refuses an image that the change
// leaves alone. The fault may then be the registry's, or the error may be about that image.
func (s *search) refusesOtherImages() bool {
	isOther := func(ref reference) bool {
		name := path.Base(ref.repository)
		isImage := ref.host != "" && !strings.HasSuffix(name, ".go")
		return isImage && !slices.ContainsFunc(s.edits, func(e edit) bool {
			return e.pin != nil && (ref.isDeployedAs(parseReference(e.pin.After), e.allNames()) || name == e.pin.Component)
		})
	}
	return s.findClue(func(c *clue) bool {
		return slices.ContainsFunc(c.images, isOther) && (unknownVersion.MatchString(c.Text) || strings.Contains(c.Text, ": not found"))
	}) != nil
}

// quotesUniqueTerm is namesUniqueTerm for a term that the change defines, and that the error is about.
func (s *search) quotesUniqueTerm(e edit) (string, *clue) {
	for _, term := range s.change.Unique {
		if !e.uses(term) || !e.defines(term) {
			continue
		}
		clue := s.provingClue(func(c *clue) bool {
			return c.origin == ownError && c.quotes(term) && (isMessage(term) || c.complainsOf(term))
		})
		if clue != nil {
			return sayUniqueTerm(e, term), clue
		}
	}
	return "", nil
}

var (
	// declaration matches a line up to a name that it declares:
	//
	//	variable "audit_sink_arn" {
	//	func (c *Cursor) checkExpiry() error {
	//	- name: audit-relay
	//	flags.IntVar(&size, "page-size", 50, "rows on a page")
	declaration = regexp.MustCompile(`^(?:(?:variable|output|module|(?:resource|data) "\w+") "|(?:func(?: \([^)]*\))?|def|class|type|const|var|param|function) ` +
		`|(?:- )?"?name"?\s*[:=]\s*["']?|.*(?:[fF]lags?(?:\(\))?\.\w+|add_argument)\((?:&[\w.]+, )?["']-*)([\w-]+)`)
	// assignment matches the key that a line sets, as in "max_connections = 5" or "maxConnections: 5".
	assignment = regexp.MustCompile(`^"?([\w-]+)"?\s*[:=]`)
)

// defines reports whether an edited line gives a term its meaning. A flag does so, and a key in a team's
// own settings. In a Kubernetes object, a Terraform resource or code, the platform has chosen the key.
func (e edit) defines(term string) bool {
	if isMessage(term) {
		return e.addsError()
	}
	code := e.line.Code
	isSettings := e.isManifest && len(e.file.Objects()) == 0 || path.Ext(e.path) == ".tfvars"
	isOwnKey := isSettings && anyGroup(assignment, code) == term && !isStructural(hyphenated(term))
	return isOwnKey || anyGroup(declaration, code) == term || whole.Name.In(code, "--"+term)
}

var (
	// stops matches a line that ends a script, or passes an error or a call's result on.
	stops = regexp.MustCompile(`\b(?:exit|raise|throw)\b|\breturn\b.*(?:\berr|\)|\b[1-9];?)$`)
	// onlyPrints matches a line that writes a message and goes on.
	onlyPrints = regexp.MustCompile(`\becho\b|(?i:log\w*(?:\(\))?[._]error)`)
)

// addsError reports whether an edit that raises a message brings a new way to fail. New words for an
// old error do not: they replace or wrap a line that could fail already, or are printed on the way to one.
func (e edit) addsError() bool {
	added := list.Where(e.file.Lines(), func(l suspect.Line) bool { return !l.Removed })
	couldFail := func(old suspect.Line) bool {
		isWrapped := plainWord.MatchString(old.Code) && slices.ContainsFunc(added, func(l suspect.Line) bool { return strings.Contains(l.Code, old.Code) })
		return isWrapped || raising.MatchString(old.Code) || stops.MatchString(old.Code)
	}
	if slices.ContainsFunc(e.file.Lines(), func(l suspect.Line) bool { return l.Removed && couldFail(l) }) {
		return false
	}
	return !onlyPrints.MatchString(e.line.Code) || slices.ContainsFunc(added, func(l suspect.Line) bool { return stops.MatchString(l.Code) })
}

var (
	// complaintBefore and complaintAfter stand on either side of a name that an error finds
	// fault with, as in `unknown flag: --page-size` and `variable "audit_sink_arn" is not set`.
	complaintBefore = regexp.MustCompile(`(?i)(?:unknown|unrecogni[sz]ed|undefined|unsupported|unexpected|missing|invalid|no (?:such|attribute|value)|not defined|` +
		`(?:cannot|could not|failed to) (?:find|import|read|load|parse|resolve))(?: \w+){0,3}[ :"'\\-]+$`)
	complaintAfter = regexp.MustCompile(`(?i)^["'\\:]* (?:is |was |does )?(?:not (?:found|set|defined|exist|supported|allowed|valid)|missing|undefined|invalid|required|must|cannot be)\b`)
)

// complainsOf reports whether a clue is about a name, and does not just print it, as it may a field or an address.
func (c *clue) complainsOf(term string) bool {
	for m := range mentionsOf(term, c.Text) {
		if m.suffix == "" && (complaintBefore.MatchString(m.before) || complaintAfter.MatchString(m.after)) {
			return true
		}
	}
	return false
}
