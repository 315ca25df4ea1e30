package verdict

import (
	"slices"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser/link"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
)

// A Diagnosis is what a language model concluded, after code has checked its quotations. It is one more piece
// of evidence: it can put a suspect first and allow a draft, and never proves, clears or overrules anything.
type Diagnosis struct {
	Model string    `json:"model" privacy:"own"`
	Time  time.Time `json:"time,omitzero"`
	// Build is the id of the build that it looked into. Question is a digest of that
	// failure and its suspects; later builds with the same one share the diagnosis.
	Question string         `json:"question,omitempty" privacy:"own"`
	Build    string         `json:"build,omitempty" privacy:"own"`
	Cause    DiagnosedCause `json:"cause"`
	// Suspect is a commit of the GitOps repository, or another suspect's name. Kind is that suspect's, and Inside a commit within it.
	Suspect    string            `json:"suspect,omitempty" privacy:"own"`
	Kind       suspect.InputKind `json:"kind,omitempty"`
	Inside     string            `json:"inside,omitempty" privacy:"own"`
	Confidence Confidence        `json:"confidence"`
	// Title and URL are those of the blamed commit, which need not be a listed suspect.
	Title string `json:"title,omitempty"`
	URL   string `json:"url,omitempty"`

	// Summary and Next are the model's own words. They are private once it has read private text.
	Summary  string         `json:"summary" privacy:"quote"`
	Next     string         `json:"next"`
	Evidence []Quotation    `json:"evidence"`
	Private  privacy.Origin `json:"private,omitempty"`

	// Steps counts its requests, and Tokens what they cost.
	Steps  int `json:"steps"`
	Tokens int `json:"tokens"`
}

// A Quotation is text that stands at a line of the evidence.
type Quotation struct {
	Path string `json:"path"`
	Line int    `json:"line"`
	Text string `json:"text" privacy:"quote"`
	URL  string `json:"url,omitempty"`
}

// A DiagnosedCause is the kind of cause that a model found.
type DiagnosedCause string

// The causes. A change is something in the window, even if it is sound and was never applied.
const (
	DiagnosedChange  DiagnosedCause = "change"
	DiagnosedOldBug  DiagnosedCause = "old-bug"
	DiagnosedOutside DiagnosedCause = "outside"
	DiagnosedFlake   DiagnosedCause = "flake"
	DiagnosedUnknown DiagnosedCause = "unknown"
)

// A Confidence says how much of the mechanism the evidence shows: all, part or none.
type Confidence string

// The confidences.
const (
	High   Confidence = "high"
	Medium Confidence = "medium"
	Low    Confidence = "low"
)

// ToKeep returns what the cache or a marker may hold of a diagnosis, which may be nil.
// If the model has read private text, that is none of its words.
func (d *Diagnosis) ToKeep() *Diagnosis { return privacy.For(privacy.Policy{}, privacy.Log, d) }

// IsGuess reports whether the diagnosis is too unsure to open a report. A nil diagnosis is.
func (d *Diagnosis) IsGuess() bool {
	return d == nil || d.Confidence == Low || d.Cause == DiagnosedUnknown
}

// Blames reports whether the diagnosis is no guess, and names s as the change at fault.
func (d *Diagnosis) Blames(s suspect.Suspect) bool {
	if d.IsGuess() || d.Cause != DiagnosedChange {
		return false
	}
	return slices.Contains(s.Commits, d.Suspect) || s.Input != "" && s.Input == d.Suspect
}

// withDiagnosis returns the decision with the model's suspect first. What the rules have
// proven or would revert stays in front, so that a diagnosis withdraws nothing.
func (d decision) withDiagnosis() decision {
	if d.Diagnosis.IsGuess() || len(d.ranked) == 0 {
		return d
	}
	d.ranked = slices.Clone(d.ranked)
	action, _ := d.act()
	place := 0
	if action != None || d.kind == Culprit {
		place = 1
	}
	i := slices.IndexFunc(d.ranked, func(s Suspect) bool { return d.Diagnosis.Blames(s.Suspect) })
	if i < 0 {
		return d
	}
	blamed := d.ranked[i]
	blamed.Diagnosed = d.Diagnosis.Confidence
	if blamed.Link == link.None {
		others := list.Where(blamed.Against, func(remark string) bool { return remark != blamed.remarkOnLink() })
		blamed.Against = append([]string{"Only the model's reasoning ties it to the failure."}, others...)
	}
	blamed.PinsDiagnosed = blamed.Diagnosed == High && d.Diagnosis.isAboutPins(blamed, d.Subject.Paths)
	d.ranked = slices.Insert(slices.Delete(d.ranked, i, i+1), min(i, place), blamed)
	d.isOnlyLikeliest = blamed.Diagnosed == Medium && i > 0 && place == 0
	if blamed.Diagnosed == High {
		d.kind = d.classify()
	}
	return d
}

// isAboutPins reports whether reverting the pins of s would undo what the diagnosis blames.
func (d *Diagnosis) isAboutPins(s Suspect, paths []string) bool {
	quotesPin := slices.ContainsFunc(d.Evidence, func(c Quotation) bool {
		return slices.ContainsFunc(s.Pins, func(pin gitops.PinChange) bool { return pin.AfterIn(c.Text) })
	})
	return quotesPin || d.Inside != "" || len(s.leftBehind(paths)) == 0
}
