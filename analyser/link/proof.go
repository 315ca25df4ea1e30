package link

import (
	"path"
	"regexp"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/gitops"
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

// Proof returns the kind of proof that the reason is.
func (r Reason) Proof() Proof { return r.Proves }

// AllowsDraft is false for a lead that is too little for a pull request: a test's title alone, or a likeness of phrases.
func (r Reason) AllowsDraft() bool { return !r.IsFaint }

// outsideCause matches the errors that need no change, and that name whichever image or service met them.
var outsideCause = regexp.MustCompile(`(?i)` + needsNoChange.String() +
	`|unauthorized|authentication (?:is )?required|docker login|no basic auth|access (?:to .{1,40} )?(?:is )?denied|401 |403 forbidden` +
	`|bad gateway|service unavailable|gateway time-?out|internal server error|(?:status|code)\W{1,3}(?:429|5\d\d)\b|too ?many ?requests` +
	`|i/o timeout|handshake timeout|connection (?:refused|reset)`)

// provingClue returns the first clue that matches, of those that can prove anything.
func (m *Matcher) provingClue(matches func(*clue) bool) *clue {
	return m.findClue(func(c *clue) bool {
		return c.origin <= stuckPod && matches(c) && !outsideCause.MatchString(c.Text)
	})
}

var (
	// unknownVersion is how a registry or a chart's repository says that it has no such version.
	unknownVersion = regexp.MustCompile(`(?i)manifest unknown|no matching manifest|no image found|invalid reference|` +
		`was deleted or has expired|code = NotFound|no (?:chart|matching) version`)
	unknownRepository = regexp.MustCompile(`(?i)name unknown|repository does not exist`)
	// refusedHere follows a version directly, as in `version "6.2.0" not found`.
	refusedHere = regexp.MustCompile(`(?i)^["'\\:]* (?:is |was )?(?:not (?:found|supported|allowed|permitted)|unsupported|invalid|does not exist)`)
)

// refusesPin wants an error about the version itself. A pull can also fail for a
// full disk or an expired token, which no revert mends.
func (s *search) refusesPin(e edit) (string, *clue) {
	_, version := e.pin.Versions()
	oldName, _, _ := gitops.SplitImage(e.pin.Before)
	newName, _, _ := gitops.SplitImage(e.pin.After)
	movedRepository := e.pin.Kind == gitops.KindImage && oldName != "" && oldName != newName
	clue := s.provingClue(func(c *clue) bool {
		at := strings.LastIndex(c.Text, version)
		if at < 0 || !c.holdsPin(e, e.pin.After) {
			return false
		}
		saysUnknown := unknownVersion.MatchString(c.Text) || movedRepository && unknownRepository.MatchString(c.Text)
		return saysUnknown && !c.namesSeveralImages() || refusedHere.MatchString(c.Text[at+len(version):])
	})
	return "The error refuses its new " + pinNoun(e) + " by name.", clue
}

// quotesUniqueTerm is namesUniqueTerm for a term that is the change's own. One that it
// only uses may be the platform's, unless the error is that nothing knows it.
func (s *search) quotesUniqueTerm(e edit) (string, *clue) {
	for _, term := range s.change.Unique {
		if !e.uses(term) {
			continue
		}
		clue := s.provingClue(func(c *clue) bool {
			return c.origin == ownError && c.quotes(term) && (e.defines(term) || c.saysIsMissing(term))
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

// defines reports whether an edited line gives a term its meaning. A key does so in a team's own
// settings. In a Kubernetes object, a Terraform resource or code, the platform has chosen it.
func (e edit) defines(term string) bool {
	if isMessage(term) || anyGroup(declaration, e.line.Code) == term {
		return true
	}
	isSettings := suspect.IsManifest(e.path) && len(e.file.Objects()) == 0 || path.Ext(e.path) == ".tfvars"
	return isSettings && anyGroup(assignment, e.line.Code) == term && !isStructural(hyphenated(term))
}

var (
	// missingBefore and missingAfter stand on either side of a name that is not known,
	// as in `unknown flag: --page-size` and `variable "audit_sink_arn" is not set`.
	missingBefore = regexp.MustCompile(`(?i)(?:unknown|unrecogni[sz]ed|undefined|unsupported|missing|no such|no attribute|not defined|cannot (?:find|import))(?: \w+){0,2}[ :"'\\-]+$`)
	missingAfter  = regexp.MustCompile(`(?i)^["'\\]* (?:is |was |does )?(?:not (?:found|set|defined|exist|supported)|missing|undefined)\b`)
)

func (c *clue) saysIsMissing(term string) bool {
	for m := range mentionsOf(term, c.Text) {
		if m.suffix == "" && (missingBefore.MatchString(m.before) || missingAfter.MatchString(m.after)) {
			return true
		}
	}
	return false
}
