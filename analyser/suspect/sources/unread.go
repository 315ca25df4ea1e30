package sources

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/read/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
	"github.com/ci-analyser/ci-analyser/internal/prose"
	"github.com/ci-analyser/ci-analyser/internal/redact"
	"github.com/ci-analyser/ci-analyser/internal/unread"
)

// errNotConfigured reports a repository that was not contacted.
var errNotConfigured = unread.ForGood(errors.New("it is not listed under sources"))

// An obstacle is an error that says why a move's ends are not known. It is a clause
// for the reader, and holds nothing private. Any other error is a failure to read.
type obstacle string

func (o obstacle) Error() string { return string(o) }

// Unwrap says that an obstacle lasts.
func (o obstacle) Unwrap() error { return fs.ErrNotExist }

// whyUnread says why a move's commits were not listed, as a clause that can be published.
func whyUnread(err error) string {
	if clause, ok := errors.AsType[obstacle](err); ok {
		return string(clause)
	}
	if refusal, ok := errors.AsType[registryError](err); ok {
		return "the image's labels could not be read, as " + refusal.Error()
	}
	switch {
	case errors.Is(err, errNotConfigured):
		return "no entry under sources lists it"
	case errors.Is(err, context.DeadlineExceeded):
		return "its repository did not answer in time"
	case errors.Is(err, gitops.ErrShallow):
		return "the clone of its repository is shallow"
	}
	return "its repository could not be read"
}

// noteUnreadCommits gives each suspect one note for each reason that kept its commits from being listed.
func (s *search) noteUnreadCommits(failed []result[interval]) {
	type cause struct {
		suspect int
		reason  string
	}
	var causes []cause
	subjects := map[cause][]string{}
	for _, r := range failed {
		c := cause{r.value.suspect, whyUnread(r.err)}
		if subjects[c] == nil {
			causes = append(causes, c)
		}
		if !slices.Contains(subjects[c], r.value.subject) {
			subjects[c] = append(subjects[c], r.value.subject)
		}
		if _, isObstacle := errors.AsType[obstacle](r.err); !isObstacle && !errors.Is(r.err, errNotConfigured) {
			s.notSeenOf(r.value, "the commits", r.err)
		}
	}
	for _, c := range causes {
		notes := &s.answer.Suspects[c.suspect].Notes
		*notes = withNotes(*notes, notReadNote(subjects[c], c.reason))
	}
}

func notReadNote(subjects []string, reason string) string {
	return fmt.Sprintf("The commits of %s were not read: %s.", prose.List(subjects), reason)
}

// notSeenOf reports that a part of an interval, such as "the diffs", could not be read.
func (s *search) notSeenOf(v interval, part string, err error) {
	origin := s.answer.Suspects[v.suspect].Private
	subject := origin.Say(v.subject, "another repository")
	detail := err.Error()
	if errors.Is(err, context.DeadlineExceeded) {
		detail = "Its repository did not answer in time."
	}
	s.noteIfPassing(err, part+" of "+subject+" could not be fetched")
	s.notSeen(part+" of "+subject, detail, origin || privacy.Origin(v.repo != nil && v.repo.Private()))
}

// noteIfPassing records a failure that a later run may not meet. The reason is published.
func (s *search) noteIfPassing(err error, reason string) {
	s.answer.Unread = unread.Join(s.answer.Unread, unread.IfPassing(err, reason))
}

// preferPassing returns the error that may pass, since a later run could then succeed, or else the first that is not nil.
func preferPassing(first, second error) error {
	if mayPass(second) && !mayPass(first) {
		return second
	}
	return cmp.Or(first, second)
}

func mayPass(err error) bool { return unread.Classify(err) == unread.Unavailable }

// notSeen reports missing evidence, once. The report publishes what, but not a private detail.
func (s *search) notSeen(what, detail string, private privacy.Origin) {
	finding := conditions.Finding{ID: suspect.MissingEvidence, Summary: "Not seen: " + what + ".", Detail: detail, Private: private}
	redact.Value(&finding, s.Secrets...)
	if !slices.Contains(s.answer.Findings, finding) {
		s.answer.Findings = append(s.answer.Findings, finding)
	}
}
