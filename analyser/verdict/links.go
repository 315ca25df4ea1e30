package verdict

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/conditions"
	"github.com/ci-analyser/ci-analyser/gitops"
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

// A clue is a key line, or a condition that was still unhealthy at the end.
type clue struct {
	Quote
	condition conditions.Observation
	hosted    bool
}

// maxClueLines is how far down the key lines a name still counts.
const maxClueLines = 5

// clues returns what may be held against a change. That leaves out whatever
// passing builds show too, and the lines of other failed tests.
func (r Run) clues() []clue {
	var clues []clue
	for _, t := range r.Timelines {
		for _, o := range t.Faults() {
			clues = append(clues, clue{Quote{strings.TrimSuffix(o.String()+": "+o.Message, ": "), o.Path, o.Line, t.Private}, o, t.Hosted()})
		}
	}
	if f := r.Record.Failure; f != nil {
		for _, line := range f.Lines[:min(len(f.Lines), maxClueLines)] {
			if !line.Usual && !line.Guess && (line.Test == "" || line.Test == f.Tests[0]) {
				clues = append(clues, clue{Quote: Quote{line.Text, line.Path, line.Line, r.Private}})
			}
		}
	}
	return clues
}

// Identifiers returns the distinctive words of the failure that c's diff adds.
func (e Evidence) Identifiers(c Change) []string {
	var found []string
	for _, clue := range e.Subject.clues() {
		for _, id := range e.identifiers(clue) {
			if _, adds := c.lineWith(id, added); adds && !slices.Contains(found, id) {
				found = append(found, id)
			}
		}
	}
	return found
}

// identifiers leaves out the words that conditions are made of, which belong to no change.
func (e Evidence) identifiers(clue clue) []string {
	return slices.DeleteFunc(identifiers(clue.Text), func(id string) bool {
		return slices.Contains(e.System.Kinds, id) || slices.ContainsFunc(e.Subject.Timelines, func(t conditions.Timeline) bool {
			return slices.ContainsFunc(t.Observations, func(o conditions.Observation) bool { return id == o.Type || id == o.Reason })
		})
	})
}

const namesImage = "names-image"

// linkRules are the ways in which a clue can point to a change, strongest first.
var linkRules = []struct {
	name  string
	link  Link
	apply func(*weighing, Change, clue) (Reason, bool)
}{
	{namesImage, Strong, (*weighing).namesImage},
	{"sets-condition", Strong, (*weighing).setsCondition},
	{"names-component", Strong, (*weighing).namesComponent},
	{"names-file", Strong, (*weighing).namesFile},
	{"names-new-identifier", Strong, (*weighing).namesNewIdentifier},
	{"part-of-system", Weak, (*weighing).partOfSystem},
	{"names-edited-identifier", Weak, (*weighing).namesEditedIdentifier},
}

// links returns each rule's first reason, of the strongest kind that there is.
func (w *weighing) links(c Change) []Reason {
	var reasons []Reason
	for _, rule := range linkRules {
		if len(reasons) > 0 && rule.link < reasons[0].Link {
			break
		}
		for _, clue := range w.clues {
			reason, ok := rule.apply(w, c, clue)
			if !ok {
				continue
			}
			reason.Rule, reason.Link, reason.Log = rule.name, rule.link, clue.Quote
			if !slices.ContainsFunc(reasons, func(r Reason) bool { return r.Log == reason.Log && r.Diff == reason.Diff }) {
				reasons = append(reasons, reason)
			}
			break
		}
	}
	return reasons
}

// aboutImage returns a reason about the first of c's images that fits; format takes its component.
func (w *weighing) aboutImage(c Change, format string, fits func(gitops.ImageChange) bool) (Reason, bool) {
	i := slices.IndexFunc(c.Images, fits)
	if i < 0 {
		return Reason{}, false
	}
	image := c.Images[i]
	return Reason{Text: fmt.Sprintf(format, w.component(image)), Image: image.After, Diff: Quote{Text: image.After, Path: image.File, Line: image.Line}}, true
}

func (w *weighing) namesImage(c Change, clue clue) (Reason, bool) {
	return w.aboutImage(c, "The failure names the new %s image in full.", func(i gitops.ImageChange) bool { return holdsReference(clue.Text, i.After) })
}

func (w *weighing) setsCondition(c Change, clue clue) (Reason, bool) {
	reason, ok := w.aboutImage(c, "It changes %s", func(i gitops.ImageChange) bool { return w.isOneOf(i, clue.condition.SetBy) })
	reason.Text += fmt.Sprintf(", which sets the failing condition %s.", clue.condition.Type)
	return reason, ok
}

func (w *weighing) namesComponent(c Change, clue clue) (Reason, bool) {
	if reason, ok := w.aboutImage(c, "The failure names %s, whose image it changes.", func(i gitops.ImageChange) bool { return mentions(clue.Text, w.component(i)) }); ok {
		return reason, true
	}
	for _, file := range c.Files {
		if chart := chartOf(file, w.charts); mentions(clue.Text, chart) {
			return Reason{Text: fmt.Sprintf("The failure names %s, whose files it edits.", chart), Diff: c.firstLine(file)}, true
		}
	}
	return Reason{}, false
}

// namesFile wants a file's folder as well as its name: every module has a main.tf.
func (w *weighing) namesFile(c Change, clue clue) (Reason, bool) {
	for _, file := range c.Files {
		if folder := path.Base(path.Dir(file)); folder != "." && strings.Contains(clue.Text, folder+"/"+path.Base(file)) {
			return Reason{Text: fmt.Sprintf("The failure names %s, which it edits.", file), Diff: c.firstLine(file)}, true
		}
	}
	return Reason{}, false
}

func (w *weighing) namesNewIdentifier(c Change, clue clue) (Reason, bool) {
	for _, id := range w.identifiers(clue) {
		if !slices.Contains(c.Introduced, id) {
			continue
		}
		if line, adds := c.lineWith(id, added); adds {
			return Reason{Text: fmt.Sprintf("The failure names %s, which it introduced.", id), Diff: line}, true
		}
	}
	return Reason{}, false
}

func (w *weighing) partOfSystem(c Change, clue clue) (Reason, bool) {
	// A test may say that it gave up on a cluster without printing any condition.
	if !clue.hosted && !slices.ContainsFunc(w.System.Kinds, func(kind string) bool { return mentions(clue.Text, kind) }) {
		return Reason{}, false
	}
	const failing = "A hosted cluster did not become healthy, and "
	if reason, ok := w.aboutImage(c, failing+"%s is one of HyperShift's images.", func(i gitops.ImageChange) bool { return w.isOneOf(i, w.System.Images) }); ok {
		return reason, true
	}
	for _, file := range c.Files {
		if slices.Contains(c.Templates, file) {
			return Reason{Text: failing + "it edits a template for such clusters.", Diff: c.firstLine(file)}, true
		}
		if slices.Contains(w.System.Images, chartOf(file, w.charts)) {
			return Reason{Text: failing + "it edits HyperShift's chart.", Diff: c.firstLine(file)}, true
		}
	}
	return Reason{}, false
}

func (w *weighing) namesEditedIdentifier(c Change, clue clue) (Reason, bool) {
	for _, id := range w.identifiers(clue) {
		for _, side := range []func(gitops.FileDiff) []gitops.DiffLine{added, removed} {
			// An image's line holds its registry and its key, which say nothing about this change.
			if line, edits := c.lineWith(id, side); edits && !slices.ContainsFunc(c.Images, func(i gitops.ImageChange) bool { return i.File == line.Path }) {
				return Reason{Text: fmt.Sprintf("The failure names %s, which is on a line that it edits.", id), Diff: line}, true
			}
		}
	}
	return Reason{}, false
}

func added(d gitops.FileDiff) []gitops.DiffLine   { return d.Added }
func removed(d gitops.FileDiff) []gitops.DiffLine { return d.Removed }

// lineWith returns the first line on one side of c's diff that uses an identifier outside a comment.
func (c Change) lineWith(id string, side func(gitops.FileDiff) []gitops.DiffLine) (Quote, bool) {
	for _, d := range c.Diff {
		for _, line := range side(d) {
			if code := withoutComment(line.Text); strings.Contains(code, id) && slices.Contains(word.FindAllString(code, -1), id) {
				return Quote{Text: strings.TrimSpace(line.Text), Path: d.File, Line: line.Line}, true
			}
		}
	}
	return Quote{}, false
}

// firstLine returns the first line of code that c edits in file.
func (c Change) firstLine(file string) Quote {
	for _, d := range c.Diff {
		for _, line := range slices.Concat(d.Added, d.Removed) {
			if d.File == file && strings.TrimSpace(withoutComment(line.Text)) != "" {
				return Quote{Text: strings.TrimSpace(line.Text), Path: file, Line: line.Line}
			}
		}
	}
	return Quote{Path: file}
}

func withoutComment(line string) string {
	for _, mark := range []string{" #", " //"} {
		line, _, _ = strings.Cut(" "+strings.TrimSpace(line), mark)
	}
	return line
}
