package plan

import (
	"slices"

	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/gitops/github"
	"github.com/ci-analyser/ci-analyser/report"
)

// A Write describes one change, which package bot makes. Making it twice is the same as once.
type Write interface {
	// text is what it would publish.
	text() report.Document
}

// PushBranch makes a branch one commit on the tip. Number and OldHead are the pull
// request and the head that it replaces; both are zero for a new branch.
type PushBranch struct {
	Branch  string
	Revert  gitops.Revert
	Message string
	Number  int
	OldHead string
}

// push returns the write that replaces p's branch.
func (p *Pull) push(revert gitops.Revert, message string) PushBranch {
	return PushBranch{Branch: p.Branch, Revert: revert, Message: message, Number: p.Number, OldHead: p.Head}
}

func (w PushBranch) text() report.Document { return report.Commit(w.Message, w.Revert.MaskedPatch) }

// CreatePull opens a pull request.
type CreatePull struct {
	Pull   github.Pull // without its body
	marker Marker
	body   report.Document
}

func (w CreatePull) text() report.Document {
	return report.Titled("Pull request", w.Pull.Title, fixNotice(w.marker.Fixes).Then(w.body))
}

// Wanted returns the pull request with its description.
func (w CreatePull) Wanted() github.Pull {
	d := description{marker: w.marker}
	d.setText(w.body)
	w.Pull.Body = d.String()
	return w.Pull
}

// EditPull changes a pull request of the bot's. Each of its optional parts is
// applied to the pull request as it is at that moment, so nobody's edit is lost.
type EditPull struct {
	Number int
	// The fields that differ between these markers are written.
	from, to Marker
	body     *report.Document
	title    string // without a prefix
}

// editMarker returns the write that makes update's changes to p's marker.
func (p *Pull) editMarker(update func(*Marker)) EditPull {
	edit := EditPull{Number: p.Number, from: p.Marker, to: p.Marker}
	update(&edit.to)
	return edit
}

func (p *Pull) editText(body report.Document) EditPull {
	return EditPull{Number: p.Number, from: p.Marker, to: p.Marker, body: &body}
}

func (w EditPull) text() report.Document {
	if w.body == nil {
		return report.Document{}
	}
	return *w.body
}

// Edited returns p with the edit made. It reports false if p has changed in a way that rules the edit out.
func (w EditPull) Edited(p github.Pull, titlePrefix string) (github.Pull, bool) {
	d, ok := parseDescription(p.Body)
	// A person's closing is a dismissal, and must not be recorded as a withdrawal.
	overrulesPerson := !p.Open && d.marker.Withdrawn == "" && w.to.Withdrawn != w.from.Withdrawn
	if !ok || overrulesPerson {
		return p, false
	}
	if d.marker, ok = d.marker.merged(w.from, w.to); !ok {
		return p, false
	}
	if w.body != nil {
		d.setText(*w.body)
	}
	p.Body = d.String()
	if w.title != "" {
		p.Title = retitle(p.Title, w.title, titlePrefix)
	}
	return p, true
}

// MarkReady takes a pull request out of draft, if its head is still the one that was judged.
type MarkReady struct {
	Number int
	Head   string
}

func (MarkReady) text() report.Document { return report.Document{} }

// MarkDraft makes a pull request a draft again, unless GitHub refuses that.
type MarkDraft struct{ Number int }

func (MarkDraft) text() report.Document { return report.Document{} }

// AwaitHead changes nothing. It holds up a step until GitHub and Prow know of a pull request's head.
type AwaitHead struct {
	Number int
	Head   string
}

func (AwaitHead) text() report.Document { return report.Document{} }

// ClosePull closes a pull request. If Head is set, it does so only while that is the head.
type ClosePull struct {
	Number int
	Head   string
}

func (ClosePull) text() report.Document { return report.Document{} }

// PostComment writes the bot's one comment with its marker's key. If that is there
// already, it is edited only to say something else or to cite another build.
type PostComment struct {
	Number int
	Marker Marker
	body   report.Document
	edits  bool // it was there when observed
}

func (p *Pull) comment(m Marker, body report.Document) PostComment {
	return PostComment{Number: p.Number, Marker: m, body: body, edits: p.HasComment(m.Key)}
}

// Covers reports whether a comment with marker m leaves nothing for one with marker wanted to add.
func (m Marker) Covers(wanted Marker) bool {
	uncited := func(id string) bool { return !slices.Contains(m.Cited, id) }
	return m.Says == wanted.Says && !slices.ContainsFunc(wanted.Cited, uncited)
}

func (w PostComment) text() report.Document { return w.body }

// Markdown returns the comment as it is posted.
func (w PostComment) Markdown() string { return w.Marker.String() + "\n" + w.body.Markdown(maxText) }

// AddTriage gives the revert on a branch its labels and reviewers, and then clears
// TriageDue in its marker. It leaves out whatever the pull request has ever had,
// so nothing that a person removed comes back.
type AddTriage struct {
	Branch string
	Revert gitops.Revert
}

func (AddTriage) text() report.Document { return report.Document{} }

// Triaged returns the write that records that p has its labels and reviewers.
func (p *Pull) Triaged() EditPull { return p.editMarker(func(m *Marker) { m.TriageDue = false }) }

// Hold returns the comment that asks Prow to hold p, for a bot that may not add labels.
func (p *Pull) Hold() PostComment {
	text := report.Note(report.Say("The bot's account may not add labels, so it asks Prow for the hold."), report.ProwCommand("/hold"))
	return p.comment(commentMarker("hold"), text)
}
