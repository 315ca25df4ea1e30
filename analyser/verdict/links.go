package verdict

import (
	"fmt"
	"iter"
	"path"
	"regexp"
	"slices"
	"strings"
)

// A Link is how closely a change is tied to a failure.
type Link int

// The links, weakest first.
const (
	Unlinked Link = iota
	Weak
	Strong
)

func (l Link) String() string { return [...]string{"none", "weak", "strong"}[l] }

// MarshalText writes the link's name.
func (l Link) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// A Reason ties a change to the failure: a line of the log beside a line of the diff.
// Text quotes the repository but never the log, so it can be published.
type Reason struct {
	Rule string `json:"rule"`
	Link Link   `json:"link"`
	Text string `json:"text"`
	Log  Quote  `json:"log,omitzero"`
	Diff Quote  `json:"diff,omitzero"`
	// Image is the new value of the image that the reason is about, if it is about one.
	Image string `json:"image,omitempty"`
}

// A Quote is a line of a file.
type Quote struct {
	Text    string `json:"text"`
	Path    string `json:"path"`
	Line    int    `json:"line,omitempty"`
	Private bool   `json:"private,omitempty"`
}

const namesImage = "names-image"

// A lead is an edit of a change, held beside a clue.
type lead struct {
	*weighing
	change Change
	edit   edit
	clue   clue
}

// linkRules are the ways in which a clue can point to an edit, strongest first.
// Each returns its sentence, or "" if it does not hold.
var linkRules = []struct {
	name  string
	link  Link
	apply func(lead) string
}{
	{namesImage, Strong, lead.namesImage},
	{"sets-condition", Strong, lead.setsCondition},
	{"names-component", Strong, func(l lead) string { return l.namesComponent(Strong) }},
	{"names-file", Strong, lead.namesFile},
	{"names-identifier", Strong, lead.namesIdentifier},
	{"part-of-system", Weak, lead.partOfSystem},
	{"mentions-component", Weak, func(l lead) string { return l.namesComponent(Weak) }},
	{"mentions-identifier", Weak, lead.mentionsIdentifier},
}

// links returns each rule's first reason, of the strongest kind that there is.
func (w *weighing) links(c Change) []Reason {
	var reasons []Reason
	edits := w.edits(c)
	for _, rule := range linkRules {
		if len(reasons) > 0 && rule.link < reasons[0].Link {
			break
		}
		for l := range w.leads(c, edits) {
			text := rule.apply(l)
			if text == "" || l.namesOldImage() {
				continue
			}
			reason := Reason{Rule: rule.name, Link: rule.link, Text: text, Log: l.clue.Quote, Diff: l.edit.Quote}
			if l.edit.image != nil {
				reason.Image = l.edit.image.After
			}
			if !slices.ContainsFunc(reasons, func(r Reason) bool { return r.Diff == reason.Diff }) {
				reasons = append(reasons, reason)
			}
			break
		}
	}
	return reasons
}

func (w *weighing) leads(c Change, edits []edit) iter.Seq[lead] {
	return func(yield func(lead) bool) {
		for _, e := range edits {
			for _, clue := range w.clues {
				if !yield(lead{w, c, e, clue}) {
					return
				}
			}
		}
	}
}

func (l lead) holds(clue clue, reference string) bool {
	return holdsReference(clue.Text, reference, append(slices.Clone(l.edit.names), l.edit.chart))
}

// namesOldImage reports whether what failed is the image that a revert would bring back.
func (l lead) namesOldImage() bool {
	anywhere := func(reference string) bool {
		return slices.ContainsFunc(l.clues, func(c clue) bool { return l.holds(c, reference) })
	}
	return l.edit.image != nil && anywhere(l.edit.image.Before) && !anywhere(l.edit.image.After)
}

func (l lead) namesImage() string {
	if l.edit.image == nil || !l.holds(l.clue, l.edit.image.After) {
		return ""
	}
	return "The failure names its new image in full."
}

func (l lead) setsCondition() string {
	role := l.role(l.clue.condition.SetBy)
	if role == "" {
		return ""
	}
	return fmt.Sprintf("It changes %s, which sets the failing condition %s.", role, l.clue.condition.Type)
}

// roleKey is a key that says what its image is for, such as control-plane-operator-image.
var roleKey = regexp.MustCompile(`([a-z][a-z-]*)-image\W*$`)

// role returns the name of the edited image if it plays one of the roles, which
// are named after their usual images. A team's own build may put something before that name.
func (l lead) role(roles []string) string {
	if l.edit.image == nil {
		return ""
	}
	// The nearest telling name decides: another image in HyperShift's chart is not HyperShift.
	names := slices.DeleteFunc(append(slices.Clone(l.edit.names), l.edit.chart), func(n name) bool { return n.text == "" || !n.declared && ordinary(n.text) })
	if key := roleKey.FindStringSubmatch(l.edit.image.Place); key != nil && slices.Contains(l.System.Images, key[1]) {
		names = []name{{text: key[1]}}
	}
	if len(names) > 0 && slices.ContainsFunc(roles, func(role string) bool { return names[0].text == role || strings.HasSuffix(names[0].text, "-"+role) }) {
		return names[0].text
	}
	return ""
}

func (l lead) namesComponent(least Link) string {
	what := "settings"
	if l.edit.image != nil {
		what = "image"
	}
	names := l.edit.names
	if l.edit.chart.mention(l.clue.said) >= least && !l.umbrellas[l.edit.chart.text] {
		names = append(slices.Clone(names), l.edit.chart)
	}
	for _, n := range names {
		if n.mention(l.clue.said) >= least {
			return fmt.Sprintf("The failure names %s, whose %s it changes.", n.text, what)
		}
	}
	return ""
}

// findUmbrellas returns the charts in which the failure names one service among
// others. That it names such a chart too says nothing about the rest of it.
func (w *weighing) findUmbrellas() map[string]bool {
	umbrellas := map[string]bool{}
	for _, image := range w.Images {
		chart := w.chartOf(image.File).text
		umbrellas[chart] = umbrellas[chart] || slices.ContainsFunc(imageNames(image.File, image.Place, image.Component), func(n name) bool {
			return n.text != chart && w.names(n)
		})
	}
	return umbrellas
}

// names reports whether the failure surely speaks of n.
func (w *weighing) names(n name) bool {
	return slices.ContainsFunc(w.clues, func(c clue) bool { return n.mention(c.said) == Strong })
}

// namesFile wants a file's folder as well as its name, since every module has a
// main.tf. A file of values is named by every command that reads it, so it does not count.
func (l lead) namesFile() string {
	file := l.edit.Path
	if folder := path.Base(path.Dir(file)); l.edit.image != nil || folder == "." || strings.Contains(path.Base(file), "values") ||
		!strings.Contains(l.clue.Text, folder+"/"+path.Base(file)) {
		return ""
	}
	return fmt.Sprintf("The failure names %s, which it edits.", file)
}

func (l lead) namesIdentifier() string {
	for _, id := range l.change.Unique {
		if l.edit.uses(id) && slices.Contains(l.clue.identifiers, id) {
			return fmt.Sprintf("The failure names %s, which it %s.", id, map[bool]string{false: "introduced", true: "removed"}[l.edit.removed])
		}
	}
	return ""
}

func (l lead) partOfSystem() string {
	const failing = "A hosted cluster did not become healthy, and "
	// A test may say that it gave up on a cluster without printing any condition.
	if !l.clue.hosted && !slices.ContainsFunc(l.System.Kinds, func(kind string) bool { return strings.Contains(l.clue.said, kind+" ") }) {
		return ""
	}
	switch role := l.role(l.System.Images); {
	case role != "":
		return failing + role + " is one of HyperShift's images."
	case l.edit.template:
		return failing + "it edits a template for such clusters."
	case slices.Contains(l.System.Images, l.edit.chart.text),
		l.edit.image == nil && slices.ContainsFunc(l.edit.names, func(n name) bool { return slices.Contains(l.System.Images, n.text) }):
		return failing + "it edits HyperShift's settings."
	}
	return ""
}

func (l lead) mentionsIdentifier() string {
	if i := slices.IndexFunc(l.clue.identifiers, l.edit.uses); i >= 0 {
		return fmt.Sprintf("The failure names %s, which is on a line that it edits.", l.clue.identifiers[i])
	}
	return ""
}
